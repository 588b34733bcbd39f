//! One of the cases that `sweep.py` recorded, as a tealight module.

use serde_json::Value;
use tealight::nn::{Activation, Loss, Mask, Reduction};
use tealight::{StateDict, prelude::*};

#[derive(Module)]
pub enum Layer {
    Rnn(#[module(flatten)] nn::Rnn),
    Gru(#[module(flatten)] nn::Gru),
    Lstm(#[module(flatten)] nn::Lstm),
    Multihead(#[module(flatten)] nn::MultiheadAttention),
    Encoder(#[module(flatten)] Box<nn::TransformerEncoderLayer>),
    Decoder(#[module(flatten)] Box<nn::TransformerDecoderLayer>),
    LayerNorm(#[module(flatten)] nn::LayerNorm),
    RmsNorm(#[module(flatten)] nn::RmsNorm),
    Embedding(#[module(flatten)] nn::Embedding),
    Function,
}

pub struct Settings(pub Value);

impl Settings {
    fn size(&self, name: &str) -> usize {
        self.0[name].as_u64().expect(name) as usize
    }

    pub fn list<T>(&self, name: &str, item: impl Fn(&Value) -> Option<T>) -> Option<Vec<T>> {
        self.0[name].as_array()?.iter().map(item).collect()
    }

    fn sizes(&self, name: &str) -> Option<Vec<usize>> {
        self.list(name, |size| Some(size.as_u64()? as usize))
    }

    /// `layer`, changed if the setting `name` is `value`.
    fn with<L>(&self, layer: L, name: &str, value: bool, change: impl FnOnce(L) -> L) -> L {
        if self.0[name] == value { change(layer) } else { layer }
    }

    /// In evaluation mode, with its own first weights.
    pub fn layer(&self) -> Result<Layer> {
        macro_rules! recurrent {
            ($layer:ident) => {{
                let layer = nn::$layer::new(self.size("inputs"), self.size("hidden"))?;
                let layer = self.with(layer, "bias", false, nn::$layer::without_bias);
                let layer = self.with(layer, "batch_first", true, nn::$layer::batch_first);
                let layer =
                    self.with(Ok(layer), "bidirectional", true, |it| it?.bidirectional())?;
                layer.layers(self.size("layers"))?.dropout(0.5)?
            }};
        }
        macro_rules! transformer {
            ($layer:ident) => {{
                let layer = nn::$layer::new(
                    self.size("width"),
                    self.size("heads"),
                    self.size("feedforward"),
                )?;
                let layer = self.with(layer, "batch_first", true, nn::$layer::batch_first);
                let layer = self.with(layer, "norm_first", true, nn::$layer::norm_first);
                Box::new(self.with(layer, "gelu", true, |it| it.activation(Activation::Gelu)))
            }};
        }
        let shape = self.sizes("shape").unwrap_or_default();
        let layer = match self.0["kind"].as_str().unwrap() {
            "rnn" => Layer::Rnn(self.with(recurrent!(Rnn), "relu", true, nn::Rnn::relu)),
            "gru" => Layer::Gru(recurrent!(Gru)),
            "lstm" => Layer::Lstm(recurrent!(Lstm)),
            "multihead" => {
                let layer = nn::MultiheadAttention::new(self.size("width"), self.size("heads"))?
                    .dropout(0.1)?;
                let layer = self.with(layer, "bias", false, nn::MultiheadAttention::without_bias);
                Layer::Multihead(self.with(
                    layer,
                    "batch_first",
                    true,
                    nn::MultiheadAttention::batch_first,
                ))
            }
            "encoder" => Layer::Encoder(transformer!(TransformerEncoderLayer)),
            "decoder" => Layer::Decoder(transformer!(TransformerDecoderLayer)),
            "layer_norm" if self.0["bias"] == true => Layer::LayerNorm(nn::LayerNorm::new(shape)?),
            "layer_norm" => Layer::LayerNorm(nn::LayerNorm::without_bias(shape)?),
            "rms_norm" => Layer::RmsNorm(nn::RmsNorm::new(shape)?),
            "embedding" => {
                let layer = nn::Embedding::new(self.size("count"), self.size("width"))?;
                Layer::Embedding(if self.0["padding"].is_null() {
                    layer
                } else {
                    layer.padding_idx(self.size("padding"))?
                })
            }
            _ => Layer::Function,
        };
        layer.eval();
        Ok(layer)
    }

    pub fn outputs(&self, layer: &Layer, inputs: &StateDict) -> Result<Vec<Tensor>> {
        let (input, lengths) = (|name: &str| &inputs[name], self.sizes("lengths"));
        let all;
        let mask = match self.0["mask"].as_str() {
            Some("causal") => Mask::Causal,
            Some("allow") => Mask::Allow(input("mask")),
            Some("hide") => Mask::Hide(input("mask")),
            Some("add") => Mask::Add(input("mask")),
            Some("padding") => Mask::Padding(input("mask")),
            Some("lengths") => Mask::Lengths(lengths.as_ref().unwrap()),
            Some("all") => {
                all = [
                    Mask::Lengths(lengths.as_ref().unwrap()),
                    Mask::Causal,
                    Mask::Hide(input("mask")),
                ];
                Mask::All(&all)
            }
            _ => Mask::None,
        };
        macro_rules! run {
            ($layer:expr, $state:expr) => {
                match &lengths {
                    Some(lengths) => $layer.run_padded(input("x"), lengths, $state)?,
                    None => $layer.run(input("x"), $state)?,
                }
            };
        }
        let h = inputs.get("h").cloned();
        Ok(match layer {
            Layer::Rnn(layer) => <[_; 2]>::from(run!(layer, h)).into(),
            Layer::Gru(layer) => <[_; 2]>::from(run!(layer, h)).into(),
            Layer::Lstm(layer) => {
                let (y, (h, c)) = run!(layer, h.zip(inputs.get("c").cloned()));
                vec![y, h, c]
            }
            Layer::Multihead(layer) => {
                let (q, k, v) = (input("x"), input("k"), inputs.get("v").unwrap_or(input("k")));
                let (y, weights) = layer.attend_with_weights(q, k, v, mask)?;
                vec![layer.attend(q, k, v, mask)?, y, weights]
            }
            Layer::Encoder(layer) => vec![layer.masked(input("x"), mask)?],
            Layer::Decoder(layer) => {
                vec![layer.masked(input("x"), input("k"), Mask::Causal, mask)?]
            }
            Layer::LayerNorm(layer) => vec![layer.forward(input("x"))?],
            Layer::RmsNorm(layer) => vec![layer.forward(input("x"))?],
            Layer::Embedding(layer) => vec![layer.forward(input("x"))?],
            Layer::Function => match self.0["kind"].as_str().unwrap() {
                "attention" => {
                    vec![F::scaled_dot_product_attention(input("q"), input("k"), input("v"), mask)?]
                }
                "softmax" => vec![
                    F::softmax(input("x"), self.size("dim"))?,
                    F::log_softmax(input("x"), self.size("dim"))?,
                ],
                kind => vec![self.loss(kind, input("x"), input("y"))?],
            },
        })
    }

    fn loss(&self, kind: &str, x: &Tensor, y: &Tensor) -> Result<Tensor> {
        let smoothing = self.0["label_smoothing"].as_f64().unwrap();
        let mut loss = if kind == "nll" {
            Loss::Nll.with()
        } else {
            Loss::CrossEntropy.with().label_smoothing(smoothing)
        };
        if let Some(weight) = self.list("weight", Value::as_f64) {
            loss = loss.weight(Tensor::new(weight, x.device())?.to_dtype(x.dtype())?);
        }
        if let Some(index) = self.0["ignore_index"].as_i64().filter(|&index| index != -100) {
            loss = loss.ignore_index(index);
        }
        let reduction = match self.0["reduction"].as_str() {
            Some("sum") => Reduction::Sum,
            Some("none") => Reduction::None,
            _ => Reduction::Mean,
        };
        loss.reduction(reduction).forward(x, y)
    }
}
