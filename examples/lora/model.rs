//! A Llama, such as SmolLM2, with the keys that `transformers` gives it and room for low-rank adapters.

use super::config::Config;
use std::path::Path;
use tealight::{Buffer, no_grad, prelude::*};

#[derive(Module)]
pub struct Llama {
    /// It reads the tokens, and also scores them.
    #[module(rename = "embed_tokens.weight")]
    table: Parameter,
    layers: Vec<Block>,
    norm: nn::RmsNorm,
    /// How far each pair of a head's numbers turns from one position to the next.
    frequencies: Buffer,
}

/// Each block's keys and values for the tokens so far.
#[derive(Default)]
pub struct Cache {
    tokens: usize,
    blocks: Vec<Option<[Tensor; 2]>>,
}

impl Llama {
    pub fn load(config: &Config, weights: &Path) -> Result<Self> {
        let (pairs, theta) = (config.head_size() / 2, config.rope_theta);
        let frequencies = (0..pairs).map(|pair| theta.powf(pair as f32 / pairs as f32).recip());
        let llama = Self {
            table: zeros(config.vocab_size, config.hidden_size)?,
            layers: (0..config.num_hidden_layers)
                .map(|_| Block::new(config))
                .collect::<Result<_>>()?,
            norm: norm(config)?,
            frequencies: Buffer::unsaved(Tensor::from_iter(frequencies, &Device::Cpu)?)?,
        };
        llama.load_mapped(weights, |key| Some(key.trim_start_matches("model.").into()))?;
        Ok(llama)
    }

    /// Freezes the model, and gives each projection an adapter, which at first changes nothing.
    pub fn add_adapters(&mut self, rank: usize) -> Result<()> {
        self.freeze();
        for Block { self_attn: attention, mlp, .. } in &mut self.layers {
            let Attention { q_proj, k_proj, v_proj, o_proj, .. } = attention;
            for layer in [
                q_proj,
                k_proj,
                v_proj,
                o_proj,
                &mut mlp.gate_proj,
                &mut mlp.up_proj,
                &mut mlp.down_proj,
            ] {
                let (outputs, inputs) = layer.weight.dims2()?;
                let down = nn::Linear::without_bias(inputs, rank)?.weight;
                layer.adapter = Some(Adapter { down, up: zeros(outputs, rank)? });
            }
        }
        Ok(())
    }

    /// The adapters' weights, by name.
    pub fn adapters(&self) -> Vec<(String, Parameter)> {
        self.named_parameters().into_iter().filter(|(_, it)| !it.is_frozen()).collect()
    }

    /// From `[batch, time]` tokens that follow those of `cache` to `[batch, time, vocabulary]` logits.
    pub fn logits(&self, tokens: &Tensor, cache: &mut Cache) -> Result<Tensor> {
        let end = cache.tokens + tokens.dim(1)?;
        let positions = Tensor::arange(cache.tokens as f32, end as f32, self.table.device())?;
        let angles = positions.unsqueeze(1)?.broadcast_mul(&self.frequencies)?;
        let turn = [angles.cos()?, angles.sin()?];
        cache.tokens = end;
        cache.blocks.resize(self.layers.len(), None);

        let mut x = F::embedding(tokens, &self.table, None)?;
        for (block, past) in self.layers.iter().zip(&mut cache.blocks) {
            x = (&x + block.self_attn.attend(&x.apply(&block.input_layernorm)?, &turn, past))?;
            x = (&x + x.apply(&block.post_attention_layernorm)?.apply(&block.mlp))?;
        }
        F::linear(&x.apply(&self.norm)?, &self.table, None)
    }

    /// The mean loss of guessing each token but the first, in `[batch, time]` windows.
    pub fn loss(&self, windows: &Tensor) -> Result<Tensor> {
        let time = windows.dim(1)? - 1;
        let logits = self.logits(&windows.narrow(1, 0, time)?, &mut Cache::default())?;
        F::cross_entropy(&logits.flatten_to(1)?, &windows.narrow(1, 1, time)?.flatten_all()?)
    }

    /// `prompt` and `count` more tokens, each of which `pick` chooses by its logits.
    pub fn generate(
        &self,
        prompt: &[u32],
        count: usize,
        pick: impl Fn(&Tensor) -> Result<Tensor>,
    ) -> Result<Vec<u32>> {
        let (mut text, mut cache) = (prompt.to_vec(), Cache::default());
        for _ in 0..count {
            let new = Tensor::new(&text[cache.tokens..], &Device::Cpu)?.unsqueeze(0)?;
            let logits = no_grad(|| self.logits(&new, &mut cache))?.get(0)?.get(new.dim(1)? - 1)?;
            text.push(pick(&logits)?.reshape(())?.to_scalar()?);
        }
        Ok(text)
    }
}

#[derive(Module)]
struct Block {
    input_layernorm: nn::RmsNorm,
    self_attn: Attention,
    post_attention_layernorm: nn::RmsNorm,
    mlp: Mlp,
}

impl Block {
    fn new(config: &Config) -> Result<Self> {
        let (width, inner, head_size) =
            (config.hidden_size, config.intermediate_size, config.head_size());
        let keys = config.num_key_value_heads * head_size;
        let dense = |inputs, outputs| {
            zeros(outputs, inputs).map(|weight| Projection { weight, adapter: None })
        };
        Ok(Self {
            input_layernorm: norm(config)?,
            self_attn: Attention {
                q_proj: dense(width, width)?,
                k_proj: dense(width, keys)?,
                v_proj: dense(width, keys)?,
                o_proj: dense(width, width)?,
                head_size,
            },
            post_attention_layernorm: norm(config)?,
            mlp: Mlp {
                gate_proj: dense(width, inner)?,
                up_proj: dense(width, inner)?,
                down_proj: dense(inner, width)?,
            },
        })
    }
}

#[derive(Module)]
struct Attention {
    q_proj: Projection,
    k_proj: Projection,
    v_proj: Projection,
    o_proj: Projection,
    head_size: usize,
}

impl Attention {
    fn attend(
        &self,
        x: &Tensor,
        turn: &[Tensor; 2],
        past: &mut Option<[Tensor; 2]>,
    ) -> Result<Tensor> {
        let (batch, time, _) = x.dims3()?;
        let heads =
            |layer| x.apply(layer)?.reshape((batch, time, (), self.head_size))?.transpose(1, 2);
        let q = rotated(&heads(&self.q_proj)?, turn)?;
        let (k, v) = (rotated(&heads(&self.k_proj)?, turn)?, heads(&self.v_proj)?);
        let all = match past.take() {
            Some([keys, values]) => [Tensor::cat(&[keys, k], 2)?, Tensor::cat(&[values, v], 2)?],
            None => [k, v],
        };
        let [k, v] = past.insert(all);
        let y = F::scaled_dot_product_attention(&q, k, v, nn::Mask::CausalFromEnd)?;
        y.transpose(1, 2)?.flatten_from(2)?.apply(&self.o_proj)
    }
}

/// Turns each number of a head's first half with its partner in the second, by its position's angle.
fn rotated(x: &Tensor, [cos, sin]: &[Tensor; 2]) -> Result<Tensor> {
    let halves = x.chunk(2, 3)?;
    let (a, b) = (&halves[0], &halves[1]);
    Tensor::cat(&[((a * cos)? - b * sin)?, ((b * cos)? + a * sin)?], 3)
}

#[derive(Module)]
struct Mlp {
    gate_proj: Projection,
    up_proj: Projection,
    down_proj: Projection,
}

impl Forward for Mlp {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        (F::silu(&x.apply(&self.gate_proj)?)? * x.apply(&self.up_proj))?.apply(&self.down_proj)
    }
}

/// A dense layer whose weight is, in effect, `weight + up × down`.
#[derive(Module)]
struct Projection {
    weight: Parameter,
    #[module(flatten)]
    adapter: Option<Adapter>,
}

#[derive(Module)]
struct Adapter {
    #[module(rename = "lora_A.weight")]
    down: Parameter,
    #[module(rename = "lora_B.weight")]
    up: Parameter,
}

impl Forward for Projection {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let y = F::linear(x, &self.weight, None)?;
        let Some(Adapter { down, up }) = &self.adapter else { return Ok(y) };
        y + F::linear(&F::linear(x, down, None)?, up, None)
    }
}

fn norm(config: &Config) -> Result<nn::RmsNorm> {
    Ok(nn::RmsNorm::new(config.hidden_size)?.eps(config.rms_norm_eps))
}

/// Random first weights would only be overwritten.
fn zeros(rows: usize, columns: usize) -> Result<Parameter> {
    Parameter::new(Tensor::zeros((rows, columns), DType::F32, &Device::Cpu)?)
}
