//! A small GPT: it scores each possible next character, given those before it.

use tealight::prelude::*;

/// How many characters it can look back.
pub const CONTEXT: usize = 64;
const LAYERS: usize = 4;
const HEADS: usize = 4;
const WIDTH: usize = 128;
/// The standard deviation of the first weights.
const SPREAD: f64 = 0.02;

#[derive(Module)]
pub struct Gpt {
    characters: nn::Embedding,
    positions: nn::Embedding,
    blocks: Vec<Block>,
    norm: nn::LayerNorm,
}

impl Gpt {
    pub fn new(alphabet: usize) -> Result<Self> {
        let characters = nn::Embedding::new(alphabet, WIDTH)?;
        let positions = nn::Embedding::new(CONTEXT, WIDTH)?;
        nn::init::normal(&characters.weight, 0., SPREAD)?;
        nn::init::normal(&positions.weight, 0., SPREAD)?;
        let blocks = (0..LAYERS).map(|_| Block::new()).collect::<Result<_>>()?;
        Ok(Self { characters, positions, blocks, norm: nn::LayerNorm::without_bias(WIDTH)? })
    }
}

impl Forward for Gpt {
    /// From `[batch, time]` characters to `[batch, time, alphabet]` logits.
    fn forward(&self, text: &Tensor) -> Result<Tensor> {
        let positions = self.positions.weight.narrow(0, 0, text.dim(1)?)?;
        let mut x = (text.apply(&self.characters)? + positions)?;
        for block in &self.blocks {
            x = block.forward(&x)?;
        }
        // The table that read the characters also scores them.
        F::linear(&x.apply(&self.norm)?, &self.characters.weight, None)
    }
}

/// Each position gathers from those before it, and then works on what it has.
#[derive(Module)]
struct Block {
    norm1: nn::LayerNorm,
    qkv: nn::Linear,
    mix: nn::Linear,
    norm2: nn::LayerNorm,
    up: nn::Linear,
    down: nn::Linear,
}

impl Block {
    fn new() -> Result<Self> {
        // All the branches add to one sum, so each starts smaller.
        let last = SPREAD / (2. * LAYERS as f64).sqrt();
        Ok(Self {
            norm1: nn::LayerNorm::without_bias(WIDTH)?,
            qkv: linear(WIDTH, 3 * WIDTH, SPREAD)?,
            mix: linear(WIDTH, WIDTH, last)?,
            norm2: nn::LayerNorm::without_bias(WIDTH)?,
            up: linear(WIDTH, 4 * WIDTH, SPREAD)?,
            down: linear(4 * WIDTH, WIDTH, last)?,
        })
    }

    fn attend(&self, x: &Tensor) -> Result<Tensor> {
        let ((batch, time, _), parts) = (x.dims3()?, x.apply(&self.qkv)?.chunk(3, 2)?);
        let heads =
            |part: &Tensor| part.reshape((batch, time, HEADS, WIDTH / HEADS))?.transpose(1, 2);
        let (q, k, v) = (heads(&parts[0])?, heads(&parts[1])?, heads(&parts[2])?);
        let y = F::scaled_dot_product_attention(&q, &k, &v, nn::Mask::Causal)?;
        y.transpose(1, 2)?.reshape(x.shape())?.apply(&self.mix)
    }
}

impl Forward for Block {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let x = (x + self.attend(&x.apply(&self.norm1)?))?;
        &x + F::gelu(&x.apply(&self.norm2)?.apply(&self.up)?)?.apply(&self.down)
    }
}

fn linear(inputs: usize, outputs: usize, spread: f64) -> Result<nn::Linear> {
    let layer = nn::Linear::without_bias(inputs, outputs)?;
    nn::init::normal(&layer.weight, 0., spread)?;
    Ok(layer)
}
