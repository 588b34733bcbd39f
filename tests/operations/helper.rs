//! Runs one case in each dtype and layout, and compares its value and two derivatives with PyTorch's.

use crate::device::{DEVICE, assert_within, dtypes, numbers};
use std::sync::LazyLock;
use tealight::{Gradients, StateDict, autograd::gradient, checkpoint, prelude::*};

pub static RECORDED: LazyLock<StateDict> = LazyLock::new(|| {
    let committed = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/operations/recorded.safetensors");
    checkpoint::load_tensors(std::env::var("TEALIGHT_TEST_OPERATIONS").unwrap_or(committed.into()))
        .unwrap()
});

pub fn input(name: &str) -> Tensor {
    RECORDED[&format!("input/{name}")].to_device(&DEVICE).unwrap()
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Layout {
    Contiguous,
    Transposed,
    Sliced,
    /// The first slice stands for all, so the numbers are others.
    Broadcast,
}

pub const LAYOUTS: [Layout; 4] =
    [Layout::Contiguous, Layout::Transposed, Layout::Sliced, Layout::Broadcast];

impl Layout {
    pub fn of(self, x: &Tensor) -> Result<Tensor> {
        let last = x.rank() - 1;
        match self {
            Self::Contiguous => x.contiguous(),
            Self::Transposed => x.transpose(0, last)?.contiguous()?.transpose(0, last),
            Self::Sliced => {
                let padded = x.pad_with_zeros(0, 1, 0)?.pad_with_zeros(last, 2, 1)?;
                let start = if last == 0 { 3 } else { 1 };
                padded.narrow(0, start, x.dim(0)?)?.narrow(
                    last,
                    if last == 0 { 0 } else { 2 },
                    x.dim(last)?,
                )
            }
            Self::Broadcast if x.dtype().is_int() => Ok(x.clone()),
            Self::Broadcast => x.narrow(0, 0, 1)?.broadcast_as(x.shape()),
        }
    }
}

pub fn case(name: &str, call: impl Fn(&[Tensor]) -> Result<Tensor>) {
    check(name, &call)
}

fn check(name: &str, call: &dyn Fn(&[Tensor]) -> Result<Tensor>) {
    let found = RECORDED
        .iter()
        .find_map(|(key, rows)| Some((key.strip_prefix(name)?.strip_prefix('/')?, rows)));
    let (key, rows) = found.unwrap_or_else(|| panic!("{name} was not recorded"));
    let (inputs, shape) = key.split_once('/').unwrap();
    for (&dtype, layout) in dtypes().iter().flat_map(|dtype| LAYOUTS.map(|layout| (dtype, layout)))
    {
        let what = format!("{name} of {layout:?} {dtype:?}");
        let rtol = if dtype == DType::F64 { 1e-9 } else { 1e-4 };
        let prepare = |name| match input(name) {
            x if x.dtype().is_float() => layout.of(&x.to_dtype(dtype)?)?.with_grad(),
            x => layout.of(&x),
        };
        let inputs = inputs.split(' ').map(prepare).collect::<Result<Vec<_>>>().unwrap();
        let results =
            derivatives(call, &inputs, dtype).unwrap_or_else(|fault| panic!("{what}: {fault}"));
        assert_eq!(format!("{:?}", results[0].1.dims()), shape, "{what}");
        let mut expected = rows.get(usize::from(layout == Layout::Broadcast)).unwrap();
        for (part, own, twin) in results {
            let (count, left) = (own.elem_count(), expected.elem_count());
            let theirs = expected.narrow(0, 0, count).unwrap().reshape(own.shape()).unwrap();
            for own in [Some(own), twin].into_iter().flatten() {
                assert_within(&format!("{what}: {part}"), &own, &theirs, rtol, rtol / 10.);
            }
            expected = expected.narrow(0, count, left - count).unwrap();
        }
        assert_eq!(expected.elem_count(), 0, "{what}");
    }
    survives_odd_shapes(inputs, call);
}

/// Each result in the recorded order. A first derivative comes twice: from `gradient` and from `backward`.
fn derivatives(
    call: &dyn Fn(&[Tensor]) -> Result<Tensor>,
    inputs: &[Tensor],
    dtype: DType,
) -> Result<Vec<(String, Tensor, Option<Tensor>)>> {
    let weights = |like: &Tensor, start| {
        let numbers = RECORDED["pool"].narrow(0, start, like.elem_count())?;
        numbers.reshape(like.shape())?.to_dtype(dtype)?.to_device(&DEVICE)
    };
    let or_zeros = |grads: &Gradients, x: &Tensor| {
        grads.get(x).map_or_else(|| x.zeros_like(), |it| Ok(it.clone()))
    };
    let output = call(inputs)?.to_dtype(dtype)?;
    let mut leaves = Vec::from_iter(inputs.iter().filter(|x| x.requires_grad()));
    let upstream = weights(&output, 0)?.with_grad()?;
    let loss = (&output * &upstream)?.sum_all()?;
    let (mut results, grads) =
        (vec![("the value".into(), output, None)], loss.backward_retaining()?);
    let mut slope = (upstream.sum_all()? * 0.)?;
    for (index, x) in leaves.iter().enumerate() {
        let first = if grads.get(x).is_some() { gradient(&loss, x)? } else { x.zeros_like()? };
        slope = (slope + (&first * weights(x, 100 + 50 * index))?.sum_all())?;
        results.push((format!("the gradient of input {index}"), first, Some(or_zeros(&grads, x)?)));
    }
    leaves.push(&upstream);
    let grads = slope.backward()?;
    for (index, x) in leaves.iter().enumerate() {
        results.push((
            format!("the second derivative by leaf {index}"),
            or_zeros(&grads, x)?,
            None,
        ));
    }
    Ok(results)
}

/// With nothing in one dimension of each input, or with single numbers, it may fail but not panic.
fn survives_odd_shapes(inputs: &str, call: &dyn Fn(&[Tensor]) -> Result<Tensor>) {
    let shrinks: [fn(&Tensor) -> Result<Tensor>; 4] = [
        |x| x.narrow(0, x.dim(0)?, 0),
        |x| x.narrow(-1, x.dim(-1)?, 0),
        |x| x.narrow(0, 0, 0)?.t(),
        |x| x.flatten_all()?.get(-1),
    ];
    for (&dtype, layout) in dtypes().iter().flat_map(|dtype| LAYOUTS.map(|layout| (dtype, layout)))
    {
        for shrink in shrinks {
            let prepare = |name| match input(name) {
                x if x.dtype().is_float() => shrink(&layout.of(&x.to_dtype(dtype)?)?)?.with_grad(),
                x => shrink(&layout.of(&x)?),
            };
            let inputs = inputs.split(' ').map(prepare).collect::<Result<Vec<_>>>().unwrap();
            let Ok(y) = call(&inputs) else { continue };
            assert_eq!(numbers(&y).len(), y.elem_count(), "{y}");
            if y.requires_grad() {
                y.backward().unwrap();
            }
        }
    }
}
