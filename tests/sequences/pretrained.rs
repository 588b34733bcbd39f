//! The `lora` example's model and a BERT, with their published weights, against `transformers`.

#[path = "../../examples/lora/config.rs"]
mod config;
#[path = "../../examples/common/hub.rs"]
mod hub;
#[path = "../../examples/lora/model.rs"]
mod model;

use crate::bert::Bert;
use crate::{numbers, python};
use model::{Cache, Llama};
use std::path::PathBuf;
use tealight::{StateDict, checkpoint, no_grad, prelude::*};
use tempfile::NamedTempFile;

/// The model's folder, and the file of what `transformers` makes of it.
fn recorded(case: &str, model: &str) -> anyhow::Result<(PathBuf, NamedTempFile, StateDict)> {
    let files = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"];
    let (folder, file) = (hub::fetch(model, &files)?, NamedTempFile::new()?);
    python("pretrained.py", &[case.as_ref(), folder.as_ref(), file.path().as_ref()]);
    let record = checkpoint::load_tensors(&file)?;
    Ok((folder, file, record))
}

#[track_caller]
fn assert_near(what: &str, own: &Tensor, theirs: &Tensor, most: f32) -> Result<()> {
    assert_eq!(own.dims(), theirs.dims());
    let furthest = (own - theirs)?.abs()?.max_all()?.to_scalar::<f32>()?;
    println!("{what} differ by at most {furthest:e}");
    assert!(furthest < most, "{what}");
    Ok(())
}

#[test]
#[ignore = "needs Python with transformers, and downloads 270 MB from huggingface.co"]
fn smollm2_gives_pytorchs_logits_tokens_and_adapter_losses() -> anyhow::Result<()> {
    let (folder, file, theirs) = recorded("smollm2", "HuggingFaceTB/SmolLM2-135M-Instruct")?;
    let ids = |key: &str| Vec::from_iter(numbers(&theirs[key]).into_iter().map(|id| id as u32));
    let tokenizer = tokenizers::Tokenizer::from_file(folder.join("tokenizer.json")).unwrap();
    let text = String::from_utf8(theirs["text"].to_vec1()?)?;
    assert_eq!(tokenizer.encode_fast(text, false).unwrap().get_ids(), ids("tokens"));

    let config = config::Config::read(&folder.join("config.json"))?;
    let mut llama = Llama::load(&config, &folder.join("model.safetensors"))?;
    let (windows, mut cache) = (&theirs["windows"], Cache::default());
    let logits = no_grad(|| llama.logits(windows, &mut Cache::default()))?;
    assert_near("the logits", &logits, &theirs["logits"], 1e-3)?;
    let parts = windows.split(7, 1)?;
    let parts = parts.iter().map(|part| no_grad(|| llama.logits(part, &mut cache)));
    let logits = Tensor::cat(&parts.collect::<Result<Vec<_>>>()?, 1)?;
    assert_near("the logits in three parts", &logits, &theirs["logits"], 1e-3)?;

    let (prompt, best) = (&ids("tokens")[..6], |logits: &Tensor| logits.argmax(0));
    // Each call starts with an empty cache, and so reads the whole text again.
    let uncached = (0..20).try_fold(prompt.to_vec(), |text, _| llama.generate(&text, 1, best))?;
    assert_eq!([llama.generate(prompt, 20, best)?, uncached], [ids("greedy"), ids("greedy")]);

    llama.add_adapters(4)?;
    let missing = llama.load_partial(&file)?.missing;
    assert!(
        llama.adapters().len() == 30 * 7 * 2 && !missing.iter().any(|key| key.contains("lora"))
    );
    let (mut opt, mut losses) = (optim::AdamW::new(llama.parameters(), 1e-3)?, Vec::new());
    for _ in 0..3 {
        let loss = llama.loss(windows)?;
        opt.step(&loss.backward()?)?;
        losses.push(loss.detach());
    }
    losses.push(no_grad(|| llama.loss(windows))?);
    println!("PyTorch's losses are {:?}", numbers(&theirs["losses"]));
    Ok(assert_near("the losses", &Tensor::stack(&losses, 0)?, &theirs["losses"], 1e-3)?)
}

#[test]
#[ignore = "needs Python with transformers, and downloads 90 MB from huggingface.co"]
fn minilm_loads_into_a_derived_module_and_gives_pytorchs_states() -> anyhow::Result<()> {
    let (folder, _, theirs) = recorded("minilm", "sentence-transformers/all-MiniLM-L6-v2")?;
    let bert = Bert::load(&folder)?;
    let padding = theirs["mask"].eq(0i64)?;
    assert!(numbers(&padding).contains(&1.));
    let states = no_grad(|| bert.states(&theirs["tokens"], &padding))?;
    Ok(assert_near("the states", &states, &theirs["states"], 1e-4)?)
}
