//! PyTorch's own samples, from its `op_db`, for every entry that has a counterpart here.
//!
//! `TEALIGHT_TEST_ENTRIES="sum mean"` runs only those.

#[macro_use]
mod entry;
mod differences;
mod functional;
mod linalg;
mod sample;
mod tensors;

use entry::Call;
use sample::{INEXPRESSIBLE, Sample, dtype_of};
use serde_json::Value;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::Command;
use tealight::{Error, checkpoint, prelude::*};

const PAGE: &str = include_str!("../../docs/pytorch.md");

fn entries() -> Vec<(String, Call)> {
    let groups =
        [("", tensors::ENTRIES), ("nn.functional.", functional::ENTRIES), ("", linalg::ENTRIES)];
    let mut all = Vec::new();
    for (prefix, entries) in groups {
        for (names, call) in entries {
            all.extend(names.split(' ').map(|name| (format!("{prefix}{name}"), *call)));
        }
    }
    all
}

#[test]
#[ignore = "needs Python with PyTorch"]
fn pytorchs_own_samples_pass() -> anyhow::Result<()> {
    let (mut entries, chosen) = (entries(), std::env::var("TEALIGHT_TEST_ENTRIES").ok());
    entries
        .retain(|(name, _)| chosen.as_ref().is_none_or(|all| all.split(' ').any(|it| it == name)));
    let (folder, script) =
        (tempfile::tempdir()?, concat!(env!("CARGO_MANIFEST_DIR"), "/tests/op_db/record.py"));
    let names = entries.iter().map(|(name, _)| name);
    let status = Command::new("python").arg(script).arg(folder.path()).args(names).status();
    assert!(
        status.is_ok_and(|it| it.success()),
        "Python failed; is the folder that scripts/python-env prints on PATH?"
    );
    let recorded: Value =
        serde_json::from_slice(&std::fs::read(folder.path().join("samples.json"))?)?;
    let numbers = &checkpoint::load_tensors(folder.path().join("numbers.safetensors"))?["all"];

    let (mut passed, mut different, mut inexpressible, mut faults) = (0, 0, 0, Vec::new());
    for (name, call) in &entries {
        let before = passed;
        for json in recorded["entries"][name].as_array().unwrap() {
            let outcome =
                catch_unwind(AssertUnwindSafe(|| check(*call, Sample::new(json, numbers))));
            let outcome =
                outcome.map_or(Err("a panic".into()), |it| it.map_err(|it| it.to_string()));
            let listed = differences::listed(name, json, outcome.as_ref().err().map(|it| &**it));
            match outcome {
                _ if listed.is_some_and(|words| PAGE.contains(words)) => different += 1,
                Ok(()) => passed += 1,
                Err(fault) if fault == INEXPRESSIBLE => inexpressible += 1,
                Err(fault) => {
                    faults.push(format!("{name}: {fault}\n    {} {}", json["args"], json["kwargs"]))
                }
            }
        }
        faults.extend((passed == before).then(|| format!("{name}: no sample passes")));
    }
    assert!(faults.is_empty(), "{} faults:\n{}", faults.len(), faults.join("\n"));

    // Another release of PyTorch has other samples, and so other counts.
    let version = format!("| PyTorch {} |", recorded["version"].as_str().unwrap());
    let row = format!("{version} {} | {passed} | {different} | {inexpressible} |", entries.len());
    println!("{row}");
    assert!(
        chosen.is_some() || !PAGE.contains(&version) || PAGE.contains(&row),
        "docs/pytorch.md needs {row}"
    );
    Ok(())
}

/// Compares the outputs, and the gradients of the sum that `record.py` takes.
fn check(call: Call, mut sample: Sample) -> Result<()> {
    let outputs = call(&mut sample)?;
    let [theirs, grads] = ["outputs", "grads"].map(|key| sample.json[key].as_array().unwrap());
    if outputs.len() != theirs.len() {
        return Err(Error::Msg(format!("{} outputs, not {}", outputs.len(), theirs.len())));
    }
    let mut loss = Tensor::new(0f64, &Device::Cpu)?;
    for (index, (own, theirs)) in outputs.iter().zip(theirs).enumerate() {
        compare(&sample, &format!("output {index}"), own, theirs)?;
        if theirs["tracked"] == true {
            let weights = Tensor::arange(0., own.elem_count() as f64, &Device::Cpu)?.cos()?;
            loss =
                (loss + (own.to_dtype(DType::F64)? * weights.reshape(own.shape())?)?.sum_all()?)?;
        }
    }
    if grads.is_empty() {
        return Ok(());
    }
    assert_eq!(sample.leaves.len(), grads.len());
    sample.leaves.sort_by_key(|(order, _)| *order);
    // PyTorch tracks some outputs whose gradient is always zero, and we need not.
    let found = loss.requires_grad().then(|| loss.backward()).transpose()?;
    for (index, ((_, leaf), theirs)) in sample.leaves.iter().zip(grads).enumerate() {
        let own = found.as_ref().and_then(|found| found.get(leaf).cloned());
        compare(
            &sample,
            &format!("gradient {index}"),
            &own.map_or_else(|| leaf.zeros_like(), Ok)?,
            theirs,
        )?;
    }
    Ok(())
}

fn compare(sample: &Sample, what: &str, own: &Tensor, json: &Value) -> Result<()> {
    let theirs = sample.tensor(json).unwrap();
    let dtype = if own.dtype() == DType::U32 { DType::I64 } else { own.dtype() };
    if (own.dims(), dtype) != (theirs.dims(), theirs.dtype()) {
        return Err(Error::Msg(format!("{what} is {own:?}, not {theirs:?}")));
    }
    let (relative, absolute) = match dtype_of(&sample.json["dtype"]) {
        _ if dtype.is_int() => (0., 0.),
        Some(DType::F64) => (1e-7, 1e-8),
        _ => (1e-4, 1e-5 + 4. * json["rounding"].as_f64().unwrap()),
    };
    let numbers = |x: &Tensor| x.detach().to_dtype(DType::F64)?.flatten_all()?.to_vec1::<f64>();
    for (at, (a, b)) in numbers(own)?.into_iter().zip(numbers(&theirs)?).enumerate() {
        let is_near = b.is_finite() && (a - b).abs() <= absolute + relative * b.abs();
        if !(is_near || a == b || a.is_nan() && b.is_nan()) {
            return Err(Error::Msg(format!("{what}[{at}] in {dtype:?} is {a}, not {b}")));
        }
    }
    Ok(())
}
