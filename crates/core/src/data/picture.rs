//! One PNG or JPEG file as numbers.

use crate::candle::ToUsize2;
use crate::internal::{check, ensure, error, from_floats};
use crate::{Result, Tensor};
use image::imageops::FilterType;
use image::{DynamicImage, ImageDecoder, ImageFormat, ImageReader};
use std::io::{Cursor, Read};
use std::path::Path;

/// Above the 200 megapixels of the largest phone cameras.
const MAX_PIXELS: u64 = 1 << 28;
const MAX_BYTES: u64 = 1 << 30;

/// Reads a PNG or JPEG file of at most 2²⁸ pixels, as red, green and blue from 0 to 1: `[3, height, width]`.
///
/// It is turned as its camera says, and laid on white if it is transparent. Then its middle is
/// scaled to fill `size`, which is `224` or `(height, width)`, and the rest is cut off.
pub fn read_image(path: impl AsRef<Path>, size: impl ToUsize2) -> Result<Tensor> {
    let (height, width) = size.to_usize2();
    check::layer_size("an image", &[3, height, width])?;
    let mut pixels = vec![0.; height * width * 3];
    read_into(path.as_ref(), (height, width), &mut pixels)?;
    from_floats(pixels, &[height, width, 3])?.permute((2, 0, 1))
}

/// Fills `[height, width, channels]`, with one channel for grey or else three.
pub(super) fn read_into(
    path: &Path,
    (height, width): (usize, usize),
    pixels: &mut [f32],
) -> Result<()> {
    let image = decode(path).map_err(|fault| error!("cannot read {path:?}: {fault}"))?;
    let image = fitted(&on_white(image), width as u32, height as u32);
    let bytes = match pixels.len() / (height * width) {
        1 => image.into_rgb8().pixels().map(|pixel| grey(pixel.0)).collect(),
        _ => image.into_rgb8().into_raw(),
    };
    pixels.iter_mut().zip(bytes).for_each(|(number, byte)| *number = f32::from(byte) / 255.);
    Ok(())
}

/// By the weights that Pillow and torchvision use, which are not those of the `image` crate.
fn grey(colours: [u8; 3]) -> u8 {
    let [red, green, blue] = colours.map(u32::from);
    ((299 * red + 587 * green + 114 * blue + 500) / 1000) as u8
}

fn decode(path: &Path) -> Result<DynamicImage> {
    let mut bytes = Vec::new();
    let read =
        std::fs::File::open(path).and_then(|file| file.take(MAX_BYTES).read_to_end(&mut bytes));
    let len = read.map_err(|cause| error!("{cause}; check the path"))?;
    ensure!((len as u64) < MAX_BYTES, "it is past the limit of 1 GiB; scale it down");
    // The contents decide, since a file's name is often wrong.
    let format = image::guess_format(&bytes)
        .ok()
        .filter(|it| [ImageFormat::Png, ImageFormat::Jpeg].contains(it));
    let format =
        format.ok_or_else(|| error!("it is not a PNG or JPEG image; convert it, or remove it"))?;
    let damaged = |cause| error!("it is cut short or damaged ({cause}); replace it, or remove it");
    let mut decoder =
        ImageReader::with_format(Cursor::new(&bytes), format).into_decoder().map_err(damaged)?;
    let (width, height) = decoder.dimensions();
    ensure!(
        (1..=MAX_PIXELS).contains(&(u64::from(width) * u64::from(height))),
        "it is {width} by {height} pixels, and the limit is {MAX_PIXELS} in all; scale it down"
    );
    ensure!(
        format != ImageFormat::Jpeg || jpeg_ends(&bytes),
        "it is cut short; replace it, or remove it"
    );
    let orientation = decoder.orientation().map_err(damaged)?;
    let mut image = DynamicImage::from_decoder(decoder).map_err(damaged)?;
    image.apply_orientation(orientation);
    Ok(image)
}

/// Whether the picture reaches its end marker. The decoder would fill in the rest of one that does not.
fn jpeg_ends(bytes: &[u8]) -> bool {
    const END: [u8; 2] = [0xff, 0xd9];
    // Metadata comes first, and may hold a thumbnail with an end of its own.
    let mut rest = &bytes[2..];
    while let [0xff, 0xe0..=0xef | 0xfe, high, low, ..] = *rest {
        rest = rest.get(2 + usize::from(u16::from_be_bytes([high, low]))..).unwrap_or_default();
    }
    rest.windows(2).rev().any(|pair| pair == END)
}

/// A transparent pixel still has a colour, which nobody is meant to see.
fn on_white(image: DynamicImage) -> DynamicImage {
    if !image.has_alpha() {
        return image;
    }
    let mut image = image.into_rgba8();
    for [colours @ .., alpha] in image.as_chunks_mut::<4>().0 {
        let ink = |colour: u8| (u32::from(255 - colour) * u32::from(*alpha) + 127) / 255;
        (*colours, *alpha) = (colours.map(|colour| 255 - ink(colour) as u8), 255);
    }
    image.into()
}

/// Cutting comes before scaling, so that a long strip is never enlarged whole.
fn fitted(image: &DynamicImage, width: u32, height: u32) -> DynamicImage {
    let scale = (f64::from(image.width()) / f64::from(width))
        .min(f64::from(image.height()) / f64::from(height));
    let [across, down] =
        [width, height].map(|side| ((f64::from(side) * scale).round() as u32).max(1));
    let middle =
        image.crop_imm((image.width() - across) / 2, (image.height() - down) / 2, across, down);
    middle.resize_exact(width, height, FilterType::Triangle)
}
