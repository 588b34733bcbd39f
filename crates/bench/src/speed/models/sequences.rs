//! The models of text. `peers/torch_sequences.py` and `peers/jax_sequences.py` have the same.

use super::{JAX, Model, PYTORCH, Task};
use tealight::nn::{Embedding, LayerNorm, Linear, Mask, Sequential};
use tealight::{prelude::*, randint};

const TOKENS: usize = 65;
const TIME: usize = 64;
const WIDTH: usize = 128;
const HEADS: usize = 4;

pub const LSTM: Model = Model {
    name: "lstm",
    net: lstm,
    batch: || batch(32),
    task: Task::Classify,
    peers: &[PYTORCH, JAX],
};
pub const GPT: Model = Model { name: "gpt", net: gpt, batch: || batch(12), ..LSTM };

fn batch(size: usize) -> Result<(Tensor, Tensor)> {
    Ok((randint(0, TOKENS as i64, (size, TIME))?, randint(0, TOKENS as i64, (size, TIME))?))
}

fn lstm() -> Result<Sequential> {
    let net = Sequential::new().add(Embedding::new(TOKENS, 64)?);
    Ok(net.add(nn::Lstm::new(64, WIDTH)?.batch_first()).add(Linear::new(WIDTH, TOKENS)?))
}

fn gpt() -> Result<Sequential> {
    let (tokens, positions) = (Embedding::new(TOKENS, WIDTH)?, Embedding::new(TIME, WIDTH)?);
    let mut net = Sequential::new().add(Input { tokens, positions });
    for _ in 0..4 {
        net = net.add(Block::new()?);
    }
    Ok(net.add(LayerNorm::new(WIDTH)?).add(Linear::new(WIDTH, TOKENS)?))
}

#[derive(Module)]
struct Input {
    tokens: Embedding,
    positions: Embedding,
}

impl Forward for Input {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let positions = Tensor::arange(0, TIME as u32, x.device())?;
        x.apply(&self.tokens)? + positions.apply(&self.positions)?
    }
}

#[derive(Module)]
struct Block {
    norm1: LayerNorm,
    qkv: Linear,
    mix: Linear,
    norm2: LayerNorm,
    up: Linear,
    down: Linear,
}

impl Block {
    fn new() -> Result<Self> {
        Ok(Self {
            norm1: LayerNorm::new(WIDTH)?,
            qkv: Linear::new(WIDTH, 3 * WIDTH)?,
            mix: Linear::new(WIDTH, WIDTH)?,
            norm2: LayerNorm::new(WIDTH)?,
            up: Linear::new(WIDTH, 4 * WIDTH)?,
            down: Linear::new(4 * WIDTH, WIDTH)?,
        })
    }
}

impl Forward for Block {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let parts = x.apply(&self.norm1)?.apply(&self.qkv)?.chunk(3, 2)?;
        let [q, k, v] = [0, 1, 2]
            .map(|part| parts[part].reshape(((), TIME, HEADS, WIDTH / HEADS))?.transpose(1, 2));
        let y = F::scaled_dot_product_attention(&q?, &k?, &v?, Mask::Causal)?;
        let x = (x + y.transpose(1, 2)?.reshape(x.shape())?.apply(&self.mix))?;
        &x + F::gelu(&x.apply(&self.norm2)?.apply(&self.up)?)?.apply(&self.down)
    }
}
