//! The other families that nothing is tuned for. `peers/torch_others.py` and `peers/jax_others.py`
//! have the same.

use super::{JAX, Model, PYTORCH, Task};
use tealight::autograd::gradient;
use tealight::nn::Activation::{Relu, Tanh};
use tealight::nn::{Embedding, Linear, Mask, RmsNorm, Sequential};
use tealight::{Buffer, prelude::*, rand, randint, randn};

pub const LLAMA: Model = Model {
    name: "llama",
    net: || alone(Llama::new()?),
    batch: || Ok((randint(0, TOKENS as i64, (8, TIME))?, randint(0, TOKENS as i64, (8, TIME))?)),
    task: Task::Classify,
    peers: &[PYTORCH, JAX],
};
pub const GNN: Model = Model {
    name: "gnn",
    net: gnn,
    batch: || Ok((randn((NODES, 64))?, randint(0, 7, NODES)?)),
    ..LLAMA
};
pub const RECSYS: Model = Model {
    name: "recsys",
    net: recsys,
    batch: || Ok((randint(0, ROWS as i64, (1024, 2))?, randint(0, 2, 1024)?)),
    ..LLAMA
};
pub const PINN: Model = Model {
    name: "pinn",
    net: pinn,
    batch: || Ok((rand((1024, 2))?, randn((1024, 1))?)),
    task: Task::Regress,
    ..LLAMA
};
pub const CELL: Model = Model {
    name: "cell",
    net: || Ok(alone(Cell::new()?)?.add(Linear::new(STATE, 10)?)),
    batch: || Ok((randn((32, 50, STATE))?, randint(0, 10, 32)?)),
    ..LLAMA
};

fn alone(net: impl Module + Forward + 'static) -> Result<Sequential> {
    Ok(Sequential::new().add(net))
}

const TOKENS: usize = 512;
const TIME: usize = 64;
const WIDTH: usize = 128;
const HEAD: usize = 32;

#[derive(Module)]
struct Llama {
    tokens: Embedding,
    blocks: Vec<Block>,
    norm: RmsNorm,
}

impl Llama {
    fn new() -> Result<Self> {
        let (tokens, blocks) = (Embedding::new(TOKENS, WIDTH)?, vec![Block::new()?, Block::new()?]);
        tokens.weight.set(&(randn((TOKENS, WIDTH))? * 0.02)?)?;
        Ok(Self { tokens, blocks, norm: RmsNorm::new(WIDTH)? })
    }
}

impl Forward for Llama {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let count = |len: usize| Tensor::arange(0., len as f32, x.device());
        let angles =
            count(TIME)?.unsqueeze(1)?.broadcast_mul(&(count(HEAD / 2)? * -0.5)?.exp()?)?;
        let angles = Tensor::cat(&[&angles, &angles], 1)?;
        let (turn, mut x) = ([angles.cos()?, angles.sin()?], x.apply(&self.tokens)?);
        for block in &self.blocks {
            x = block.forward(&x, &turn)?;
        }
        F::linear(&x.apply(&self.norm)?, &self.tokens.weight, None)
    }
}

#[derive(Module)]
struct Block {
    norm1: RmsNorm,
    q: Linear,
    k: Linear,
    v: Linear,
    mix: Linear,
    norm2: RmsNorm,
    gate: Linear,
    up: Linear,
    down: Linear,
}

impl Block {
    fn new() -> Result<Self> {
        let from_width = |outputs| Linear::without_bias(WIDTH, outputs);
        Ok(Self {
            norm1: RmsNorm::new(WIDTH)?,
            q: from_width(WIDTH)?,
            k: from_width(WIDTH / 2)?,
            v: from_width(WIDTH / 2)?,
            mix: from_width(WIDTH)?,
            norm2: RmsNorm::new(WIDTH)?,
            gate: from_width(352)?,
            up: from_width(352)?,
            down: Linear::without_bias(352, WIDTH)?,
        })
    }

    fn forward(&self, x: &Tensor, [cos, sin]: &[Tensor; 2]) -> Result<Tensor> {
        let (batch, y) = (x.dim(0)?, x.apply(&self.norm1)?);
        let heads = |layer| y.apply(layer)?.reshape((batch, TIME, (), HEAD))?.transpose(1, 2);
        let rotated = |x: Tensor| {
            let halves = x.chunk(2, 3)?;
            (&x * cos)? + Tensor::cat(&[&halves[1].neg()?, &halves[0]], 3)? * sin
        };
        let shared =
            |x: Tensor| x.unsqueeze(2)?.broadcast_as((batch, 2, 2, TIME, HEAD))?.flatten(1, 2);
        let (q, k) = (rotated(heads(&self.q)?)?, shared(rotated(heads(&self.k)?)?)?);
        let y = F::scaled_dot_product_attention(&q, &k, &shared(heads(&self.v)?)?, Mask::Causal)?;
        let x = (x + y.transpose(1, 2)?.reshape(x.shape())?.apply(&self.mix))?;
        let y = x.apply(&self.norm2)?;
        x + (y.apply(&self.gate)?.silu()? * y.apply(&self.up))?.apply(&self.down)
    }
}

const NODES: usize = 2000;
const EDGES: usize = 16_000;

/// Four heads of attention over each node's incoming edges.
#[derive(Module)]
struct GraphAttention {
    edges: Buffer,
    project: Linear,
    sender: Parameter,
    receiver: Parameter,
}

fn gnn() -> Result<Sequential> {
    let edges = randint(0, NODES as i64, (2, EDGES))?.to_dtype(DType::I64)?;
    let layer = || -> Result<_> {
        let head = || Parameter::new((randn((4, 16))? * 0.2)?);
        let (edges, project) = (Buffer::new(edges.clone())?, Linear::without_bias(64, 64)?);
        Ok(GraphAttention { edges, project, sender: head()?, receiver: head()? })
    };
    Ok(alone(layer()?)?.add(layer()?).add(Linear::new(64, 7)?))
}

impl Forward for GraphAttention {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let (from, to) = (self.edges.get(0)?, self.edges.get(1)?);
        let h = x.apply(&self.project)?.reshape((NODES, 4, 16))?;
        let score = |head: &Tensor, ends| (&h * head)?.sum(2)?.index_select(ends, 0);
        let scores =
            F::leaky_relu(&(score(&self.sender, &from)? + score(&self.receiver, &to))?, 0.2)?;
        let powers = (&scores - scores.detach().max_all())?.exp()?;
        let totals =
            Tensor::zeros((NODES, 4), x.dtype(), x.device())?.index_add(&to, &powers, 0)?;
        let messages =
            (h.index_select(&from, 0)? * (powers / totals.index_select(&to, 0))?.unsqueeze(2))?;
        h.zeros_like()?.index_add(&to, &messages, 0)?.flatten_from(1)?.elu(1.)
    }
}

const ROWS: usize = 100_000;

#[derive(Module)]
struct Pairs {
    users: Embedding,
    items: Embedding,
}

fn recsys() -> Result<Sequential> {
    let net = alone(Pairs { users: Embedding::new(ROWS, 32)?, items: Embedding::new(ROWS, 32)? })?;
    let net = net.add(Linear::new(64, 128)?).add(Relu).add(Linear::new(128, 64)?).add(Relu);
    Ok(net.add(Linear::new(64, 2)?))
}

impl Forward for Pairs {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        Tensor::cat(&[x.i((.., 0))?.apply(&self.users)?, x.i((.., 1))?.apply(&self.items)?], 1)
    }
}

/// The Laplacian of a field in the plane.
#[derive(Module)]
struct Laplacian {
    field: Sequential,
}

fn pinn() -> Result<Sequential> {
    let mut field = Sequential::new();
    for inputs in [2, 64, 64] {
        field = field.add(Linear::new(inputs, 64)?).add(Tanh);
    }
    alone(Laplacian { field: field.add(Linear::new(64, 1)?) })
}

impl Forward for Laplacian {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let x = x.with_grad()?;
        let slopes = gradient(&x.apply(&self.field)?, &x)?;
        let bend = |axis| gradient(&slopes.narrow(1, axis, 1)?, &x)?.narrow(1, axis, 1);
        bend(0)? + bend(1)?
    }
}

const STATE: usize = 32;

/// A gated recurrent unit, written out.
#[derive(Module)]
struct Cell {
    of_input: Vec<Linear>,
    of_state: Vec<Linear>,
}

impl Cell {
    fn new() -> Result<Self> {
        let three = || (0..3).map(|_| Linear::new(STATE, STATE)).collect::<Result<_>>();
        Ok(Self { of_input: three()?, of_state: three()? })
    }
}

impl Forward for Cell {
    fn forward(&self, all: &Tensor) -> Result<Tensor> {
        let mut h = Tensor::zeros((all.dim(0)?, STATE), all.dtype(), all.device())?;
        for step in 0..all.dim(1)? {
            let x = all.i((.., step))?;
            let sum = |gate: usize, h: &Tensor| {
                x.apply(&self.of_input[gate])? + h.apply(&self.of_state[gate])
            };
            let (reset, keep) = (sum(0, &h)?.sigmoid()?, sum(1, &h)?.sigmoid()?);
            let new = sum(2, &(reset * &h)?)?.tanh()?;
            let mixed = ((&keep * &h)? + (1. - keep)? * new)?;
            h = (&mixed / (mixed.sqr()?.mean_keepdim(1)? + 1.)?.sqrt())?;
        }
        Ok(h)
    }
}
