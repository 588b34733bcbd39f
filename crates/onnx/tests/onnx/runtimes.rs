//! Runs a file in rten, at once, and leaves it for `check.py` to run in ONNX Runtime.

use crate::device::{assert_within, numbers};
use rten_tensor::prelude::*;
use std::path::{Path, PathBuf};
use std::process::Command;
use tealight::{StateDict, checkpoint, prelude::*};
use tealight_onnx::Model;

/// Inputs, and the outputs that tealight gives for them.
pub type Trial = (Vec<Tensor>, Vec<Tensor>);

pub fn trials(net: &(impl Module + Forward), inputs: &[Tensor]) -> Result<Vec<Trial>> {
    net.eval();
    inputs.iter().map(|x| Ok((vec![x.clone()], vec![net.forward(x)?.detach()]))).collect()
}

/// Where the files go, if ONNX Runtime is to see them.
fn folder() -> Option<PathBuf> {
    std::env::var_os("TEALIGHT_TEST_ONNX").map(PathBuf::from)
}

pub fn for_onnx_runtime(name: &str, model: &Model, trials: &[Trial]) -> Result<()> {
    folder().map_or(Ok(()), |folder| leave(&folder, name, model, trials))
}

pub fn leave(folder: &Path, name: &str, model: &Model, trials: &[Trial]) -> Result<()> {
    let mut all = StateDict::new();
    for (turn, (inputs, outputs)) in trials.iter().enumerate() {
        for (side, tensors) in [("input", inputs), ("output", outputs)] {
            all.extend(
                tensors
                    .iter()
                    .enumerate()
                    .map(|(place, x)| (format!("{turn}.{side}.{place}"), x.detach())),
            );
        }
    }
    checkpoint::save_tensors(&all, folder.join(format!("{name}.safetensors")))?;
    model.save(folder.join(format!("{name}.onnx")))
}

/// What a script prints of this file or folder.
pub fn python(script: &str, argument: &Path) -> String {
    let script = format!("{}/tests/onnx/{script}", env!("CARGO_MANIFEST_DIR"));
    let output = Command::new("python").arg(script).arg(argument).output().unwrap();
    let [printed, faults] = [&output.stdout, &output.stderr].map(|it| String::from_utf8_lossy(it));
    assert!(output.status.success(), "{printed}{faults}");
    println!("{printed}");
    printed.into()
}

pub fn in_both(name: &str, model: &Model, trials: &[Trial]) -> anyhow::Result<()> {
    let runtime = rten::Model::load(model.bytes().to_vec())?;
    for (inputs, expected) in trials {
        let value = |x: &Tensor| match x.dtype().is_float() {
            true => rten::Value::from_shape(
                x.dims(),
                numbers(x).into_iter().map(|it| it as f32).collect::<Vec<_>>(),
            )
            .unwrap(),
            false => rten::Value::from_shape(
                x.dims(),
                numbers(x).into_iter().map(|it| it as i32).collect::<Vec<_>>(),
            )
            .unwrap(),
        };
        let given = runtime.input_ids().iter().zip(inputs).map(|(&id, x)| (id, value(x).into()));
        let outputs = runtime.run(given.collect(), runtime.output_ids(), None)?;
        assert_eq!(outputs.len(), expected.len());
        for (output, expected) in outputs.into_iter().zip(expected) {
            let output = output.into_tensor::<f32>().unwrap();
            let (dims, values) = (output.shape().to_vec(), output.to_vec());
            assert_within(
                name,
                &Tensor::from_vec(values, dims, &Device::Cpu)?,
                expected,
                1e-4,
                1e-4,
            );
        }
    }
    Ok(for_onnx_runtime(name, model, trials)?)
}

/// It runs all the other tests again, in a process that leaves their files.
#[test]
#[ignore = "needs Python with onnx and onnxruntime"]
fn every_file_passes_the_checker_and_gives_our_numbers_in_onnx_runtime() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let output =
        Command::new(std::env::current_exe()?).env("TEALIGHT_TEST_ONNX", folder.path()).output()?;
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stdout));
    let files: usize =
        python("check.py", folder.path()).split(' ').next().unwrap().parse().unwrap();
    assert!(files > 600, "{files}");
    Ok(())
}
