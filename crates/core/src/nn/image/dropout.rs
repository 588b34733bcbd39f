use super::functions::dropout2d;
use crate::internal::{as_layer, check};
use crate::{Forward, Mode, Module, Result, Tensor};

/// In training, zeroes each whole channel of each image with probability `p`, and scales the rest by
/// `1 / (1 - p)`.
#[derive(Debug, Module)]
pub struct Dropout2d {
    p: f64,
    mode: Mode,
}

impl Dropout2d {
    /// `p` is from 0 to 1.
    pub fn new(p: f64) -> Result<Self> {
        check::fraction("the dropout rate", p)?;
        Ok(Self { p, mode: Mode::default() })
    }
}

impl Forward for Dropout2d {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || dropout2d(x, self.p, self.mode.is_training()))
    }
}
