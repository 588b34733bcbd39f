//! A model's sizes, from its `config.json`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;
use serde_json::Value;
use std::path::Path;

#[derive(Deserialize)]
pub struct Config {
    pub vocab_size: usize,
    pub hidden_size: usize,
    pub intermediate_size: usize,
    pub num_hidden_layers: usize,
    pub num_attention_heads: usize,
    pub num_key_value_heads: usize,
    pub rms_norm_eps: f64,
    pub rope_theta: f32,
}

impl Config {
    pub fn read(path: &Path) -> Result<Self> {
        let config = std::fs::read(path).map_err(Into::into).and_then(|text| Self::parse(&text));
        config.with_context(|| format!("cannot read {path:?}"))
    }

    fn parse(text: &[u8]) -> Result<Self> {
        let mut json: serde_json::Map<_, _> = serde_json::from_slice(text)?;
        // Newer files keep the rotary settings together.
        if let Some(Value::Object(rope)) = json.remove("rope_parameters") {
            json.extend(rope);
        }
        let json = Value::Object(json);
        // With another value of one of these, the weights would load and give wrong answers.
        for (key, wanted) in [
            ("model_type", Value::from("llama")),
            ("hidden_act", "silu".into()),
            ("rope_type", "default".into()),
            ("rope_scaling", Value::Null),
        ] {
            let given = json.get(key).unwrap_or(&wanted);
            ensure!(*given == wanted, "its {key} is {given}, but this example needs {wanted}");
        }
        let config = Self::deserialize(json)?;
        let Self { num_attention_heads: heads, num_key_value_heads: shared, .. } = config;
        ensure!(
            heads > 0 && heads.is_multiple_of(shared),
            "its {heads} heads cannot share {shared} heads of keys"
        );
        Ok(config)
    }

    pub fn head_size(&self) -> usize {
        self.hidden_size / self.num_attention_heads
    }
}
