use crate::panel::extent;
use base64::prelude::{BASE64_STANDARD, Engine};
use plotters::prelude::*;
use std::path::Path;
use tealight_core::internal::{ensure, error, numbers, printable, write_atomically};
use tealight_core::{Result, Tensor};

/// More than anyone can look at in one picture.
const MAX_IMAGES: usize = 1 << 14;
const TITLE: u32 = 36;
const GAP: u32 = 8;
const LINE: u32 = 14;

/// A batch of images side by side: samples, a layer's filters, or a model's mistakes.
///
/// Bytes, and numbers from 0 to 1, are drawn as they are. Others are stretched from the batch's
/// least to its greatest. A pixel that is not finite is red.
///
/// ```
/// # use tealight_core::nn;
/// # use tealight_plot::ImageGrid;
/// let layer = nn::Conv2d::new(3, 16, 5)?;
/// assert!(ImageGrid::new("Filters", &layer.weight)?.columns(8).svg()?.starts_with("<svg"));
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ImageGrid {
    title: String,
    /// Red, green and blue for each pixel of each image.
    pixels: Vec<u8>,
    size: (usize, usize),
    columns: usize,
    captions: Vec<String>,
}

impl ImageGrid {
    /// `images` are `[count, 1 or 3, height, width]` or `[count, height, width]`, and at most 16,384.
    pub fn new(title: &str, images: &Tensor) -> Result<Self> {
        let (count, channels, size) = match *images.dims() {
            [count, height, width] => (count, 1, (height, width)),
            [count, channels, height, width] => (count, channels, (height, width)),
            _ => (0, 0, (0, 0)),
        };
        ensure!(
            images.elem_count() > 0 && matches!(channels, 1 | 3),
            "an image grid takes [count, 1 or 3, height, width], but got {:?}; reshape it, or pick channels with narrow",
            images.dims()
        );
        ensure!(
            count <= MAX_IMAGES,
            "{count} images are past a grid's limit of {MAX_IMAGES}; pick some with narrow"
        );
        let values = numbers::<f32>(&images.detach().reshape((count, channels, ()))?.t()?)?;
        let finite =
            || values.iter().map(|&value| f64::from(value)).filter(|value| value.is_finite());
        let (middle, half) = match images.dtype() {
            tealight_core::DType::U8 if finite().any(|value| value > 1.) => (127.5, 127.5),
            _ if finite().all(|value| (0.0..=1.).contains(&value)) => (0.5, 0.5),
            _ => extent(finite()),
        };
        let shade = |value: f32| (((f64::from(value) - middle) / half + 1.) * 127.5).round() as u8;
        let colour = |pixel: &[f32]| match pixel.iter().all(|value| value.is_finite()) {
            true => [0, 1, 2].map(|channel| shade(pixel[channel % channels])),
            false => [255, 0, 0],
        };
        let (pixels, columns) =
            (values.chunks(channels).flat_map(colour).collect(), (count - 1).isqrt() + 1);
        Ok(Self { title: title.into(), pixels, size, columns, captions: Vec::new() })
    }

    /// How many images a row has. By default the grid is about square.
    pub fn columns(self, columns: usize) -> Self {
        Self { columns, ..self }
    }

    /// A text under each image, which may have several lines.
    pub fn captions(self, captions: impl IntoIterator<Item: ToString>) -> Self {
        Self { captions: captions.into_iter().map(|caption| caption.to_string()).collect(), ..self }
    }

    /// The picture as SVG text.
    pub fn svg(&self) -> Result<String> {
        let images = self.pixels.chunks(3 * self.size.0 * self.size.1);
        let (count, columns, captions) =
            (images.len(), self.columns.min(images.len()), &self.captions);
        ensure!(columns > 0, "the grid has no columns; give it at least one");
        ensure!(
            [0, count].contains(&captions.len()),
            "there are {} captions for {count} images; give one for each",
            captions.len()
        );
        // A whole factor keeps the pixels square and sharp.
        let zoom = 84usize.div_ceil(self.size.0.max(self.size.1));
        let [height, width] = [self.size.0, self.size.1].map(|side| (side * zoom) as u32);
        let lines =
            captions.iter().map(|caption| caption.lines().count()).fold(0, usize::max) as u32;
        let longest = captions
            .iter()
            .flat_map(|caption| caption.lines())
            .map(|line| line.chars().count())
            .fold(0, usize::max);
        let cell = (width.max(7 * longest as u32) + GAP, height + lines * LINE + GAP);
        let corner = |at: usize| {
            (GAP + (at % columns) as u32 * cell.0, TITLE + (at / columns) as u32 * cell.1)
        };
        let across =
            (GAP + columns as u32 * cell.0).max(2 * GAP + 9 * self.title.chars().count() as u32);

        let mut svg = String::new();
        let page = SVGBackend::with_string(&mut svg, (across, corner(count - 1).1 + cell.1))
            .into_drawing_area();
        let write = |text: &str, size: u32, (x, y): (u32, u32)| {
            page.draw_text(
                &printable(text),
                &("sans-serif", size).into_text_style(&page),
                (x as i32, y as i32),
            )
        };
        let caption = |(at, caption): (usize, &String)| {
            let (x, y) = corner(at);
            (0..)
                .zip(caption.lines())
                .try_for_each(|(row, line)| write(line, 14, (x, y + height + 3 + row * LINE)))
        };
        page.fill(&WHITE)
            .and_then(|()| write(&self.title, 17, (GAP, 10)))
            .and_then(|()| captions.iter().enumerate().try_for_each(caption))
            .and_then(|()| page.present())
            .map_err(|cause| error!("cannot draw the grid: {cause}"))?;
        drop(page);

        // Plotters would draw a rectangle for each pixel.
        svg.truncate(svg.rfind("</svg>").unwrap_or(svg.len()));
        for (at, image) in images.enumerate() {
            let ((x, y), png) = (
                corner(at),
                self.png(image).map_err(|cause| error!("cannot draw the grid: {cause}"))?,
            );
            svg += &format!(
                "<image x=\"{x}\" y=\"{y}\" width=\"{width}\" height=\"{height}\" style=\"image-rendering:pixelated\" href=\"data:image/png;base64,{}\"/>\n",
                BASE64_STANDARD.encode(png)
            );
        }
        Ok(svg + "</svg>\n")
    }

    /// Writes the SVG file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), self.svg()?.as_bytes())
    }

    fn png(&self, pixels: &[u8]) -> Result<Vec<u8>, png::EncodingError> {
        let mut bytes = Vec::new();
        let mut encoder = png::Encoder::new(&mut bytes, self.size.1 as u32, self.size.0 as u32);
        encoder.set_color(png::ColorType::Rgb);
        encoder.write_header()?.write_image_data(pixels)?;
        Ok(bytes)
    }
}
