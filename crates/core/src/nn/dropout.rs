use crate::internal::{as_layer, check, with_rng};
use crate::{Forward, Mode, Module, Result, Tensor};
use rand::RngCore;
use tealight_autograd::Operation;

/// In training, zeroes each element with probability `p` and scales the rest by `1 / (1 - p)`.
#[derive(Debug, Module)]
pub struct Dropout {
    p: f64,
    mode: Mode,
}

impl Dropout {
    /// `p` is from 0 to 1.
    pub fn new(p: f64) -> Result<Self> {
        check::fraction("the dropout rate", p)?;
        Ok(Self { p, mode: Mode::default() })
    }

    /// Draws the next mask, if one applies. The compiled step calls this too, and so drops the same units.
    #[doc(hidden)]
    pub fn next_mask(&self) -> Option<tealight_kernels::Dropout> {
        let active = self.p > 0. && self.mode.is_training();
        active.then(|| tealight_kernels::Dropout { rate: self.p, key: with_rng(RngCore::next_u64) })
    }
}

impl Forward for Dropout {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        check::floating("Dropout", x)?;
        as_layer(self, || match self.next_mask() {
            Some(mask) => mask.call(&[x]),
            None => x.reshape(x.shape()),
        })
    }
}
