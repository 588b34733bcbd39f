use super::two;
use crate::candle::ToUsize2;
use crate::internal::image::{Interpolation, Resize};
use crate::internal::{as_layer, check, ensure};
use crate::{Forward, Module, Result, Tensor};

/// Resizes images, by repeating their pixels or by blending them.
///
/// ```
/// # use tealight_core::{Forward, nn, randn};
/// let layer = nn::Upsample::new(2)?.bilinear();
/// assert_eq!(layer.forward(&randn((5, 3, 7, 4))?)?.dims(), [5, 3, 14, 8]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug, Module)]
pub struct Upsample {
    scale_factor: f64,
    size: Option<[usize; 2]>,
    bilinear: bool,
    align_corners: bool,
}

impl Upsample {
    /// By PyTorch's `scale_factor`, which also serves `[batch, channels, length]`. Sizes are rounded down.
    pub fn new(scale_factor: impl Into<f64>) -> Result<Self> {
        let scale_factor = scale_factor.into();
        ensure!(
            scale_factor > 0. && scale_factor.is_finite(),
            "the scale factor of Upsample is {scale_factor}; it must be above 0"
        );
        Ok(Self { scale_factor, size: None, bilinear: false, align_corners: false })
    }

    /// To one height and width, whatever the input's.
    pub fn to_size(size: impl ToUsize2) -> Result<Self> {
        let size = two(size);
        check::layer_size("the output of Upsample", &size)?;
        Ok(Self { size: Some(size), ..Self::new(1)? })
    }

    /// Blends the four nearest pixels.
    #[must_use]
    pub fn bilinear(self) -> Self {
        Self { bilinear: true, ..self }
    }

    /// Blends them so that the corner pixels keep their values.
    #[must_use]
    pub fn align_corners(self) -> Self {
        Self { align_corners: true, ..self.bilinear() }
    }
}

impl Forward for Upsample {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let mode = match (self.bilinear, self.align_corners) {
            (false, _) => Interpolation::Nearest,
            (true, false) => Interpolation::Bilinear,
            (true, true) => Interpolation::BilinearAligned,
        };
        as_layer(self, || match self.size {
            Some(size) => Resize::To(size).apply("Upsample", x, mode),
            None if x.rank() == 3 && !self.bilinear => {
                Resize::By([self.scale_factor]).apply("Upsample", x, mode)
            }
            None => Resize::By([self.scale_factor; 2]).apply("Upsample", x, mode),
        })
    }
}
