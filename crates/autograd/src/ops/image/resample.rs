//! A new image whose pixels are weighted sums of the old one's: average pooling and upsampling.

use super::Interpolation;
use crate::{Device, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::image::{Blend, Sweep};

pub struct Resample {
    pub name: &'static str,
    /// Down, and across.
    pub blends: [Blend; 2],
    pub how: Resampling,
}

/// What the blends were made from.
#[derive(Clone, Copy)]
pub enum Resampling {
    /// The means of these windows.
    Pooled([Sweep; 2]),
    /// To a size, or else by these factors.
    Resized(Interpolation, Option<[f64; 2]>),
    /// The means of windows that cover the image.
    Adaptive,
    Transposed,
}

impl Operation for Resample {
    fn name(&self) -> &'static str {
        self.name
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let mut x = x[0].clone();
        for (dim, Blend { to, shares, .. }) in (2..).zip(&self.blends) {
            let weights = Tensor::from_iter(shares.iter().map(|share| share.weight), &Device::Cpu)?;
            let weights = weights.to_dtype(x.dtype())?.to_device(x.device())?;
            let weights = if dim == 2 { weights.unsqueeze(1)? } else { weights };
            let terms = (x.take(dim, shares.iter().map(|share| share.from))? * weights)?;
            x = terms.put(dim, *to, shares.iter().map(|share| share.to))?;
        }
        Ok(x.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| {
            let blends = self.blends.each_ref().map(Blend::transposed);
            Self { name: self.name, blends, how: Resampling::Transposed }.call(&[pass.grad()])
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}
