//! SmolLM2 writes greedily, a token at a time, in each dtype. `peers/with_transformers.py` has the same.

use crate::workload::Step;
use anyhow::Result;
use std::path::{Path, PathBuf};
use tealight::{StateDict, checkpoint, prelude::*};

#[path = "../../../../examples/common/hub.rs"]
mod hub;

pub const OWN: [&str; 3] = ["SmolLM2 in bf16", "SmolLM2 in f32", "SmolLM2 in f16"];
pub const PEERS: [&str; 2] = ["transformers in bfloat16", "transformers in float32"];
const PROMPT: [u32; 4] = [6403, 1980, 253, 655];
pub const TOKENS: usize = 32;

const LAYERS: usize = 30;
const HEAD: usize = 64;

pub fn fetch() -> Result<PathBuf> {
    hub::fetch("HuggingFaceTB/SmolLM2-135M-Instruct", &["config.json", "model.safetensors"])
}

/// The first token that it writes, and a step that writes them all.
pub fn enter(name: &str, folder: &Path) -> Result<(f64, Step)> {
    let dtype = name.rsplit(' ').next().unwrap_or_default().parse()?;
    let mut weights = checkpoint::load_tensors(folder.join("model.safetensors"))?;
    for weight in weights.values_mut() {
        *weight = weight.to_dtype(dtype)?
    }
    let write = move |count: usize| {
        let (mut new, mut cache) = (PROMPT.to_vec(), Vec::new());
        for _ in 0..count {
            new = vec![next_token(&weights, &new, &mut cache)?]
        }
        anyhow::Ok(new[0])
    };
    Ok((write(1)?.into(), Box::new(move |_| write(TOKENS).map(drop))))
}

/// `cache` has each layer's keys and values.
fn next_token(weights: &StateDict, new: &[u32], cache: &mut Vec<[Tensor; 2]>) -> Result<u32> {
    let (table, cpu) = (&weights["model.embed_tokens.weight"], &Device::Cpu);
    let seen = cache.first().map_or(0, |[keys, _]| keys.dims()[2]);
    let rates =
        (Tensor::arange(0., HEAD as f32 / 2., cpu)? * (-2. * 1e5f64.ln() / HEAD as f64))?.exp()?;
    let angles = Tensor::arange(seen as f32, (seen + new.len()) as f32, cpu)?.outer(&rates)?;
    let (cos, sin) =
        (angles.cos()?.to_dtype(table.dtype())?, angles.sin()?.to_dtype(table.dtype())?);
    let rotated = |x: Tensor| {
        let [a, b] = [x.narrow(3, 0, HEAD / 2)?, x.narrow(3, HEAD / 2, HEAD / 2)?];
        Tensor::cat(&[((&a * &cos)? - &b * &sin)?, ((&b * &cos)? + &a * &sin)?], 3)
    };
    let norm =
        |x: &Tensor, weight: &Tensor| F::rms_norm(x, weight.shape(), Some(weight), Some(1e-5));
    let mut x = F::embedding(&Tensor::new(new, cpu)?.unsqueeze(0)?, table, None)?;
    for layer in 0..LAYERS {
        let weight = |name| &weights[&format!("model.layers.{layer}.{name}.weight")];
        let dense = |name, x: &Tensor| F::linear(x, weight(name), None);
        let y = norm(&x, weight("input_layernorm"))?;
        let heads = |name| dense(name, &y)?.reshape((1, new.len(), (), HEAD))?.transpose(1, 2);
        let (k, v) = (rotated(heads("self_attn.k_proj")?)?, heads("self_attn.v_proj")?);
        match cache.get_mut(layer) {
            Some([keys, values]) => {
                (*keys, *values) =
                    (Tensor::cat(&[&*keys, &k], 2)?, Tensor::cat(&[&*values, &v], 2)?)
            }
            None => cache.push([k, v]),
        }
        let (q, [k, v]) = (rotated(heads("self_attn.q_proj")?)?, &cache[layer]);
        let y = F::scaled_dot_product_attention(&q, k, v, nn::Mask::CausalFromEnd)?;
        x = (x + dense("self_attn.o_proj", &y.transpose(1, 2)?.flatten_from(2)?))?;
        let y = norm(&x, weight("post_attention_layernorm"))?;
        x = (x + dense(
            "mlp.down_proj",
            &(dense("mlp.gate_proj", &y)?.silu()? * dense("mlp.up_proj", &y))?,
        ))?;
    }
    let last = norm(&x.i((0, -1))?, &weights["model.norm.weight"])?;
    Ok(F::linear(&last, table, None)?.argmax(0)?.to_scalar()?)
}
