//! A published language model, built from tealight's parts.

use crate::python;
use tealight::{StateDict, checkpoint, no_grad, prelude::*};

const WIDTH: usize = 768;
const HEADS: usize = 12;

#[derive(Module)]
struct Gpt2 {
    wte: nn::Embedding,
    wpe: nn::Embedding,
    h: Vec<Block>,
    ln_f: nn::LayerNorm,
}

#[derive(Module)]
struct Block {
    ln_1: nn::LayerNorm,
    attn: nn::MultiheadAttention,
    ln_2: nn::LayerNorm,
    c_fc: nn::Linear,
    c_proj: nn::Linear,
}

impl Gpt2 {
    /// Drawing 80 million first weights would take most of the test's time, so they start as zeros.
    fn new() -> Result<Self> {
        let zeros = |dims: &[usize]| Parameter::new(Tensor::zeros(dims, DType::F32, &Device::Cpu)?);
        let linear = |inputs, outputs| -> Result<_> {
            Ok(nn::Linear { weight: zeros(&[outputs, inputs])?, bias: Some(zeros(&[outputs])?) })
        };
        let block = |_| {
            Ok(Block {
                ln_1: nn::LayerNorm::new(WIDTH)?,
                attn: nn::MultiheadAttention::new(WIDTH, HEADS)?.batch_first(),
                ln_2: nn::LayerNorm::new(WIDTH)?,
                c_fc: linear(WIDTH, 4 * WIDTH)?,
                c_proj: linear(4 * WIDTH, WIDTH)?,
            })
        };
        let (mut wte, wpe) = (nn::Embedding::new(1, WIDTH)?, nn::Embedding::new(1024, WIDTH)?);
        wte.weight = zeros(&[50257, WIDTH])?;
        Ok(Self {
            wte,
            wpe,
            h: (0..6).map(block).collect::<Result<_>>()?,
            ln_f: nn::LayerNorm::new(WIDTH)?,
        })
    }
}

impl Forward for Gpt2 {
    fn forward(&self, tokens: &Tensor) -> Result<Tensor> {
        let mut x = (tokens.apply(&self.wte)? + self.wpe.weight.narrow(0, 0, tokens.dim(1)?))?;
        for block in &self.h {
            let normal = x.apply(&block.ln_1)?;
            x = (x + block.attn.attend(&normal, &normal, &normal, nn::Mask::Causal))?;
            x = (&x + x.apply(&block.ln_2)?.apply(&block.c_fc)?.gelu_tanh()?.apply(&block.c_proj))?;
        }
        F::linear(&x.apply(&self.ln_f)?, &self.wte.weight, None)
    }
}

/// The published weights under this module's keys. They store dense layers transposed, and a causal mask.
fn renamed(published: StateDict) -> Result<StateDict> {
    let entry = |(key, x): (String, Tensor)| {
        let x = if key.contains(".c_") && x.rank() == 2 { x.t()? } else { x };
        let names = [
            ("transformer.", ""),
            ("mlp.", ""),
            ("c_attn.", "in_proj_"),
            ("attn.c_proj", "attn.out_proj"),
        ];
        Ok((names.iter().fold(key, |key, (theirs, own)| key.replace(theirs, own)), x))
    };
    published.into_iter().filter(|(key, _)| !key.ends_with(".attn.bias")).map(entry).collect()
}

#[test]
#[ignore = "needs Python with PyTorch, and downloads 350 MB from huggingface.co"]
fn distilgpt2_gives_pytorchs_logits() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("logits.safetensors");
    python("distilgpt2.py", &[file.as_ref()]);
    let (theirs, model) = (checkpoint::load_tensors(&file)?, Gpt2::new()?);
    let weights = String::from_utf8(theirs["weights"].to_vec1()?).unwrap();
    model.load_state_dict(&renamed(checkpoint::load_tensors(weights)?)?)?;

    let logits = no_grad(|| model.forward(&theirs["tokens"]))?;
    assert_eq!(logits.dims(), [2, 37, 50257]);
    let furthest = (logits - &theirs["logits"])?.abs()?.max_all()?.to_scalar::<f32>()?;
    println!("the logits differ by at most {furthest:e}");
    assert!(furthest < 1e-3, "{furthest}");
    Ok(())
}
