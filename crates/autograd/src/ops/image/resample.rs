//! A new image whose pixels are weighted sums of the old one's: average pooling and upsampling.

use super::{from_pixels, pixels, size_of};
use crate::{Device, Form, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::image::{Blend, Size, resample};
use tealight_kernels::tensor::Strided;

pub(super) struct Resample {
    pub name: &'static str,
    /// Down, and across.
    pub blends: [Blend; 2],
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
            let terms = (x.take(self.name, dim, shares.iter().map(|share| share.from))? * weights)?;
            x = terms.put(self.name, dim, *to, shares.iter().map(|share| share.to))?;
        }
        Ok(x.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| {
            Self { name: self.name, blends: self.blends.each_ref().map(Blend::transposed) }
                .call(&[pass.grad()])
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        let (size, [down, across]) = (size_of(x[0].dims), &self.blends);
        let values = resample(&pixels(x[0]), size, [down, across]);
        Ok(from_pixels(values, Size { height: down.to, width: across.to, ..size })?.into())
    }
}
