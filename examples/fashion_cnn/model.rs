//! Four convolutions, and two dense layers.

use tealight::prelude::*;

#[derive(Module)]
pub struct Net {
    pub first: nn::Conv2d,
    rest: nn::Sequential,
}

impl Net {
    pub fn new() -> Result<Self> {
        let conv = |inputs, outputs| {
            Ok::<_, tealight::Error>(nn::Conv2d::new(inputs, outputs, 3)?.padding(1).without_bias())
        };
        let normed = |channels| {
            Ok::<_, tealight::Error>(
                nn::Sequential::new()
                    .add(nn::BatchNorm2d::new(channels)?)
                    .add(nn::Activation::Relu),
            )
        };
        // Pooling straight after a convolution leaves a quarter of the work for the layers that follow.
        let rest = nn::Sequential::new()
            .add(nn::MaxPool2d::new(2)?)
            .add(normed(32)?)
            .add(conv(32, 32)?)
            .add(normed(32)?)
            .add(conv(32, 64)?)
            .add(nn::MaxPool2d::new(2)?)
            .add(normed(64)?)
            .add(conv(64, 64)?)
            .add(normed(64)?)
            .add(nn::Flatten)
            .add(nn::Dropout::new(0.2)?)
            .add(nn::Linear::without_bias(64 * 7 * 7, 128)?)
            .add(nn::BatchNorm1d::new(128)?)
            .add(nn::Activation::Relu)
            .add(nn::Linear::new(128, 10)?);
        Ok(Self { first: conv(1, 32)?, rest })
    }
}

impl Forward for Net {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        x.apply(&self.first)?.apply(&self.rest)
    }
}
