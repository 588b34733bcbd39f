//! MiniLM, a small BERT, with the keys that `transformers` gives it.

use std::path::Path;
use tealight::prelude::*;

const WIDTH: usize = 384;

#[derive(Module)]
pub struct Bert {
    embeddings: Embeddings,
    #[module(rename = "encoder.layer")]
    layers: Vec<Layer>,
}

#[derive(Module)]
struct Embeddings {
    word_embeddings: nn::Embedding,
    position_embeddings: nn::Embedding,
    token_type_embeddings: nn::Embedding,
    #[module(rename = "LayerNorm")]
    norm: nn::LayerNorm,
}

#[derive(Module)]
struct Layer {
    attention: Attention,
    #[module(rename = "intermediate.dense")]
    up: nn::Linear,
    output: Output,
}

#[derive(Module)]
struct Attention {
    #[module(rename = "self")]
    own: Projections,
    output: Output,
}

#[derive(Module)]
struct Projections {
    query: nn::Linear,
    key: nn::Linear,
    value: nn::Linear,
}

#[derive(Module)]
struct Output {
    dense: nn::Linear,
    #[module(rename = "LayerNorm")]
    norm: nn::LayerNorm,
}

impl Output {
    fn onto(&self, x: &Tensor, branch: &Tensor) -> Result<Tensor> {
        (x + branch.apply(&self.dense))?.apply(&self.norm)
    }
}

impl Bert {
    /// With the weights in this folder.
    pub fn load(folder: &Path) -> Result<Self> {
        let bert = Self::new()?;
        bert.load_mapped(folder.join("model.safetensors"), |key| {
            (!key.starts_with("pooler.") && key != "embeddings.position_ids").then(|| key.into())
        })?;
        Ok(bert)
    }

    fn new() -> Result<Self> {
        let norm = || nn::LayerNorm::new(WIDTH).map(|norm| norm.eps(1e-12));
        let output = |inputs| {
            Result::<_>::Ok(Output { dense: nn::Linear::new(inputs, WIDTH)?, norm: norm()? })
        };
        let square = || nn::Linear::new(WIDTH, WIDTH);
        let layer = |_| {
            let own = Projections { query: square()?, key: square()?, value: square()? };
            let attention = Attention { own, output: output(WIDTH)? };
            Ok(Layer {
                attention,
                up: nn::Linear::new(WIDTH, 4 * WIDTH)?,
                output: output(4 * WIDTH)?,
            })
        };
        let embeddings = Embeddings {
            word_embeddings: nn::Embedding::new(30522, WIDTH)?,
            position_embeddings: nn::Embedding::new(512, WIDTH)?,
            token_type_embeddings: nn::Embedding::new(2, WIDTH)?,
            norm: norm()?,
        };
        Ok(Self { embeddings, layers: (0..6).map(layer).collect::<Result<_>>()? })
    }

    pub fn states(&self, tokens: &Tensor, padding: &Tensor) -> Result<Tensor> {
        let ((batch, time), tables) = (tokens.dims2()?, &self.embeddings);
        let places = tables.position_embeddings.weight.narrow(0, 0, time)?;
        let words =
            (tokens.apply(&tables.word_embeddings)? + tables.token_type_embeddings.weight.get(0))?;
        let mut x = (words + places)?.apply(&tables.norm)?;
        for Layer { attention: Attention { own, output: mix }, up, output } in &self.layers {
            let heads =
                |layer| x.apply(layer)?.reshape((batch, time, 12, WIDTH / 12))?.transpose(1, 2);
            let (q, k, v) = (heads(&own.query)?, heads(&own.key)?, heads(&own.value)?);
            let y = F::scaled_dot_product_attention(&q, &k, &v, nn::Mask::Padding(padding))?;
            x = mix.onto(&x, &y.transpose(1, 2)?.flatten_from(2)?)?;
            x = output.onto(&x, &F::gelu(&x.apply(up)?)?)?;
        }
        Ok(x)
    }
}
