//! Families of image networks that nothing is tuned for. `peers/torch_vision.py` and
//! `peers/jax_vision.py` have the same.

use super::images::PEERS;
use super::{JAX, Model, PYTORCH, Task};
use tealight::nn::Activation::{Gelu, Relu, Sigmoid, Silu};
use tealight::nn::{Conv2d, GroupNorm, Linear, Sequential};
use tealight::{prelude::*, randint, randn};

pub const MOBILE: Model =
    Model { name: "mobile", net: mobile, batch: labelled, task: Task::Classify, peers: PEERS };
pub const VIT: Model = Model { name: "vit", net: vit, peers: &[PYTORCH, JAX], ..MOBILE };
pub const UNET: Model = Model {
    name: "unet",
    net: || Ok(Sequential::new().add(Unet::new()?)),
    batch: || Ok((randn((8, 4, 32, 32))?, randn((8, 3, 32, 32))?)),
    task: Task::Regress,
    peers: PEERS,
};

fn labelled() -> Result<(Tensor, Tensor)> {
    Ok((randn((16, 3, 32, 32))?, randint(0, 10, 16)?))
}

fn relu6(x: &Tensor) -> Result<Tensor> {
    x.clamp(0., 6.)
}

fn hardswish(x: &Tensor) -> Result<Tensor> {
    (x * relu6(&(x + 3.)?))? / 6.
}

fn normed(conv: Conv2d) -> Result<Sequential> {
    let norm = nn::BatchNorm2d::new(conv.weight.dim(0)?)?;
    Ok(Sequential::new().add(conv.without_bias()).add(norm))
}

fn mobile() -> Result<Sequential> {
    let mut net = Sequential::new().add(normed(Conv2d::new(3, 16, 3)?.padding(1))?).add(Relu);
    for (inputs, outputs, size, stride) in
        [(16, 24, 3, 2), (24, 24, 3, 1), (24, 40, 5, 2), (40, 40, 5, 1)]
    {
        net = net.add(InvertedResidual::new(inputs, outputs, size, stride)?);
    }
    Ok(net.add(nn::AdaptiveAvgPool2d::new(1)?).add(nn::Flatten).add(Linear::new(40, 10)?))
}

#[derive(Module)]
struct InvertedResidual {
    expand: Sequential,
    depthwise: Sequential,
    excite: Sequential,
    project: Sequential,
}

impl InvertedResidual {
    fn new(inputs: usize, outputs: usize, size: usize, stride: usize) -> Result<Self> {
        let wide = 4 * inputs;
        let squeeze = Sequential::new().add(Conv2d::new(wide, inputs, 1)?).add(Relu);
        let depthwise = Conv2d::grouped(wide, wide, size, wide)?.stride(stride).padding(size / 2);
        Ok(Self {
            expand: normed(Conv2d::new(inputs, wide, 1)?)?,
            depthwise: normed(depthwise)?,
            excite: squeeze.add(Conv2d::new(inputs, wide, 1)?).add(Sigmoid),
            project: normed(Conv2d::new(wide, outputs, 1)?)?,
        })
    }
}

impl Forward for InvertedResidual {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let y = hardswish(&relu6(&x.apply(&self.expand)?)?.apply(&self.depthwise)?)?;
        let y = (&y * y.mean_keepdim((2, 3))?.apply(&self.excite))?.apply(&self.project)?;
        if y.dims() == x.dims() { x + y } else { Ok(y) }
    }
}

/// The width of the time's embedding.
const TIME: usize = 64;

/// It predicts the noise in three channels. The first number of the fourth is the time.
#[derive(Module)]
struct Unet {
    time: Sequential,
    stem: Conv2d,
    above: Residual,
    down: Conv2d,
    below: Residual,
    up: nn::ConvTranspose2d,
    joined: Residual,
    head: Sequential,
}

impl Unet {
    fn new() -> Result<Self> {
        let time = Sequential::new().add(Linear::new(TIME, TIME)?).add(Silu);
        Ok(Self {
            time,
            stem: Conv2d::new(3, 16, 3)?.padding(1),
            above: Residual::new(16, 16)?,
            down: Conv2d::new(16, 32, 3)?.stride(2).padding(1),
            below: Residual::new(32, 32)?,
            up: nn::ConvTranspose2d::new(32, 16, 4)?.stride(2).padding(1),
            joined: Residual::new(32, 16)?,
            head: activated(16, 3)?,
        })
    }
}

impl Forward for Unet {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let rates = (Tensor::arange(0., TIME as f32 / 2., x.device())? * -0.2)?.exp()?;
        let angles = x.i((.., 3, 0, ..1))?.broadcast_mul(&rates)?;
        let time = Tensor::cat(&[angles.sin()?, angles.cos()?], 1)?.apply(&self.time)?;
        let skip = self.above.forward(&x.narrow(1, 0, 3)?.apply(&self.stem)?, &time)?;
        let y = self.below.forward(&skip.apply(&self.down)?, &time)?.apply(&self.up)?;
        self.joined.forward(&Tensor::cat(&[y, skip], 1)?, &time)?.apply(&self.head)
    }
}

fn activated(inputs: usize, outputs: usize) -> Result<Sequential> {
    let net = Sequential::new().add(GroupNorm::new(4, inputs)?).add(Silu);
    Ok(net.add(Conv2d::new(inputs, outputs, 3)?.padding(1)))
}

#[derive(Module)]
struct Residual {
    first: Sequential,
    time: Linear,
    second: Sequential,
    shortcut: Option<Conv2d>,
}

impl Residual {
    fn new(inputs: usize, outputs: usize) -> Result<Self> {
        Ok(Self {
            first: activated(inputs, outputs)?,
            time: Linear::new(TIME, outputs)?,
            second: activated(outputs, outputs)?,
            shortcut: (inputs != outputs).then(|| Conv2d::new(inputs, outputs, 1)).transpose()?,
        })
    }

    fn forward(&self, x: &Tensor, time: &Tensor) -> Result<Tensor> {
        let y = (x.apply(&self.first)? + time.apply(&self.time)?.unsqueeze(2)?.unsqueeze(3))?;
        y.apply(&self.second)? + x.apply(&self.shortcut.as_ref())
    }
}

const WIDTH: usize = 96;

#[derive(Module)]
struct Vit {
    patches: Conv2d,
    token: Parameter,
    positions: Parameter,
    layers: Sequential,
    head: Sequential,
}

fn vit() -> Result<Sequential> {
    let mut layers = Sequential::new();
    for _ in 0..3 {
        let layer = nn::TransformerEncoderLayer::new(WIDTH, 4, 2 * WIDTH)?.dropout(0.)?;
        layers = layers.add(layer.activation(Gelu).norm_first().batch_first());
    }
    Ok(Sequential::new().add(Vit {
        patches: Conv2d::new(3, WIDTH, 4)?.stride(4),
        token: Parameter::new(randn((1, 1, WIDTH))?)?,
        positions: Parameter::new(randn((65, WIDTH))?)?,
        layers,
        head: Sequential::new().add(nn::LayerNorm::new(WIDTH)?).add(Linear::new(WIDTH, 10)?),
    }))
}

impl Forward for Vit {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let patches = x.apply(&self.patches)?.flatten_from(2)?.transpose(1, 2)?;
        let class = self.token.broadcast_as((x.dim(0)?, 1, WIDTH))?;
        let tokens = (Tensor::cat(&[class, patches], 1)? + &*self.positions)?;
        tokens.apply(&self.layers)?.i((.., 0))?.apply(&self.head)
    }
}
