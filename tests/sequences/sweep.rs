//! Values, gradients and state dicts against PyTorch's, on the cases that `sweep.py` draws.

use crate::case::Settings;
use crate::device::DEVICE;
use crate::{assert_close, at_every_level, probe, python};
use std::path::Path;
use tealight::{StateDict, checkpoint, prelude::*};

struct Case {
    name: String,
    settings: Settings,
    tensors: StateDict,
}

fn group(tensors: &StateDict, prefix: &str) -> StateDict {
    tensors
        .iter()
        .filter_map(|(name, x)| Some((name.strip_prefix(prefix)?.into(), x.clone())))
        .collect()
}

fn cases(file: &Path) -> Result<Vec<Case>> {
    let all = checkpoint::load_tensors(file)?;
    let case = |name: &str| {
        let tensors = group(&all, &format!("{name}/"));
        let settings = Settings(serde_json::from_slice(&tensors["settings"].to_vec1()?).unwrap());
        Ok(Case { name: name.into(), settings, tensors })
    };
    all.keys().filter_map(|name| name.strip_suffix("/settings")).map(case).collect()
}

impl Case {
    /// In `f32` this tests the kernels, and in `f64` the plain forms.
    fn check(&self, dtype: DType, mask_learns: bool) -> Result<()> {
        let (Self { name, settings, tensors }, mut layer) = (self, self.settings.layer()?);
        // The default follows the dtype, and the recording is with that of `f32`.
        if let (crate::case::Layer::RmsNorm(norm), DType::F64) = (&mut layer, dtype) {
            norm.eps = Some(f32::EPSILON.into());
        }
        let (mut inputs, mut leaves) = (group(tensors, "input."), StateDict::new());
        layer.load_state_dict(&group(tensors, "state."))?;
        layer.to_dtype(dtype)?;
        layer.to_device(&DEVICE)?;
        for x in inputs.values_mut() {
            *x = x.to_device(&DEVICE)?;
        }
        let keys = Vec::from_iter(layer.named_parameters().into_iter().map(|(key, _)| key));
        assert_eq!(
            Some(keys),
            settings.list("keys", |key| key.as_str().map(String::from)),
            "{name}"
        );
        for (key, x) in inputs.iter_mut().filter(|(_, x)| x.dtype().is_float()) {
            *x = x.to_dtype(dtype)?;
            if mask_learns || !["mask", "y"].contains(&&**key) {
                *x = x.with_grad()?;
                leaves.insert(key.clone(), x.clone());
            }
        }
        leaves
            .extend(layer.named_parameters().into_iter().map(|(key, p)| (key, Tensor::clone(&p))));

        let outputs = settings.outputs(&layer, &inputs)?;
        let compare = |part: String, own: &Tensor| {
            assert_close(&format!("{part} of {name}, {}", settings.0), own, &tensors[&part])
        };
        assert_eq!(outputs.len(), group(tensors, "output.").len());
        outputs.iter().enumerate().for_each(|(index, y)| compare(format!("output.{index}"), y));
        let grads = probe(&outputs)?.backward()?;
        leaves.iter().for_each(|(key, x)| compare(format!("grad.{key}"), grads.get(x).expect(key)));
        Ok(())
    }
}

fn check_all(cases: &[Case]) -> Result<()> {
    let all = || cases.iter().try_for_each(|case| case.check(DType::F32, false));
    if DEVICE.is_cpu() { at_every_level(all) } else { all() }?;
    // A tracked mask or target takes another route.
    let mut with_more = cases.iter().filter(|case| {
        case.settings.0["mask"] == "add" || case.settings.0["kind"] == "probabilities"
    });
    with_more.try_for_each(|case| case.check(DType::F32, true))
}

/// `sweep.py record tests/sequences/small.safetensors small` makes the file.
#[test]
fn recorded_cases_match_pytorch() -> Result<()> {
    let cases =
        cases(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/sequences/small.safetensors").as_ref())?;
    assert!(cases.len() > 40);
    cases.iter().try_for_each(|case| case.check(DType::F64, true))?;
    check_all(&cases)
}

#[test]
#[ignore = "needs Python with PyTorch"]
fn a_large_sweep_matches_pytorch_and_weights_go_both_ways() -> Result<()> {
    let folder = tempfile::tempdir()?;
    let file = folder.path().join("sweep.safetensors");
    python("sweep.py", &["record".as_ref(), file.as_ref(), "large".as_ref()]);
    let (cases, mut own) = (cases(&file)?, StateDict::new());
    assert!(cases.len() > 150);
    check_all(&cases)?;

    tealight::manual_seed(0);
    for Case { name, settings, tensors } in &cases {
        let layer = settings.layer()?;
        own.extend(
            layer.state_dict()?.into_iter().map(|(key, x)| (format!("{name}/state.{key}"), x)),
        );
        let outputs = settings.outputs(&layer, &group(tensors, "input."))?.into_iter().enumerate();
        own.extend(outputs.map(|(index, y)| (format!("{name}/output.{index}"), y)));
    }
    checkpoint::save_tensors(&own, &file)?;
    python("sweep.py", &["check".as_ref(), file.as_ref(), "large".as_ref()]);
    Ok(())
}
