"""Draws the files in `shapes/` with Pillow, which is needed for nothing else.

Each shows one picture as it should be seen: white, with its top left or bottom right quarter black.
Each is stored in another of the ways that cameras and editors have.
"""

from pathlib import Path

from PIL import Image, ImageOps

for name, box in {"bottom right": (24, 16, 48, 32), "top left": (0, 0, 24, 16)}.items():
    folder = Path(__file__).with_name("shapes") / name
    folder.mkdir(parents=True, exist_ok=True)
    picture = Image.new("RGB", (48, 32), "white")
    picture.paste("black", box)
    ink = ImageOps.invert(picture.convert("L"))
    on_nothing = Image.new("RGBA", picture.size, "black")
    on_nothing.putalpha(ink)
    if name == "top left":
        exif = Image.Exif()
        exif[0x0112] = 6
        sideways = picture.transpose(Image.Transpose.ROTATE_90)
        sideways.save(folder / "camera.JPG", exif=exif, optimize=True)
        picture.convert("CMYK").save(folder / "print.jpeg", optimize=True)
        picture.convert("L").save(folder / "grey.jpg", progressive=True)
        picture.save(folder / "really a png.jpg", format="PNG")
        on_nothing.convert("LA").save(folder / "grey on nothing.png")
    else:
        on_nothing.save(folder / "on nothing.png")
        indexed = ink.point(lambda shade: shade // 255).convert("P")
        indexed.putpalette([0] * 6)
        indexed.save(folder / "palette.png", transparency=0)
        picture.convert("1").save(folder / "one bit.png")
        deep = picture.convert("L").convert("I").point(lambda shade: shade * 257)
        deep.convert("I;16").save(folder / "sixteen bits.png")
        picture.resize((144, 96), Image.Resampling.NEAREST).save(folder / "large.png")
