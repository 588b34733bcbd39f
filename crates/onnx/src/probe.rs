//! Choosing the sizes and the numbers that a model is traced on.

use crate::tracer::{Failure, Forward, Trace, trace};
use std::collections::{BTreeMap, HashSet};
use std::panic::{AssertUnwindSafe, catch_unwind};
use tealight_core::internal::{bail, ensure, error};
use tealight_core::{DType, Result, Tensor};

pub struct Input {
    pub name: String,
    pub example: Tensor,
    /// Dimensions, each with the name of its size.
    pub free: Vec<(usize, String)>,
}

type Sizes<'a> = BTreeMap<&'a str, usize>;

/// Two sizes fix how a number follows them, and the others confirm it.
const ENOUGH: usize = 4;

pub fn check_names(inputs: &[Input], outputs: &[&str], weights: &[(String, Tensor)]) -> Result<()> {
    ensure!(!outputs.is_empty(), "an export needs an output; name at least one");
    let mut taken = HashSet::<&str>::from_iter(weights.iter().map(|(name, _)| &**name));
    for name in inputs.iter().map(|input| &*input.name).chain(outputs.iter().copied()) {
        ensure!(
            !name.is_empty() && !name.starts_with('/') && taken.insert(name),
            "cannot export with the name {name:?}; each input, output and weight needs one of its own, which is not empty and does not start with /"
        );
    }
    Ok(())
}

fn example_sizes(inputs: &[Input]) -> Result<Sizes<'_>> {
    let mut sizes = Sizes::new();
    for Input { name, example, free } in inputs {
        let (dims, dtype) = (example.dims(), example.dtype());
        ensure!(
            dtype.is_int() || dtype == DType::F32,
            "cannot export the input {name:?} as {dtype:?}, which few runtimes compute in; convert it and the model to F32"
        );
        for (place, (dim, label)) in free.iter().enumerate() {
            ensure!(
                dims.get(*dim).is_some_and(|&size| size > 0)
                    && !label.is_empty()
                    && free[..place].iter().all(|it| it.0 != *dim),
                "dimension {dim} of the input {name:?} cannot be free as {label:?}; its example, of shape {dims:?}, must have that dimension and something in it, and it takes one name"
            );
            let known = *sizes.entry(label).or_insert(dims[*dim]);
            ensure!(
                known == dims[*dim],
                "the size {label:?} is {known} in one place, and {} in the input {name:?}; make them equal, or give them two names",
                dims[*dim]
            );
        }
    }
    Ok(sizes)
}

impl Input {
    /// The example at other sizes, and with other numbers, so that a trace that holds on to some is found out.
    fn varied(&self, sizes: &Sizes) -> Result<Tensor> {
        let mut x = self.example.flatten_all()?.flip(0)?.reshape(self.example.shape())?;
        for (dim, label) in &self.free {
            let places = (0..sizes[&**label]).map(|place| (place % x.dims()[*dim]) as u32);
            x = x.index_select(&Tensor::from_iter(places, x.device())?, *dim)?;
        }
        // Integers may be indices, so only their order changes. This keeps a probability one.
        if x.dtype().is_int() { Ok(x) } else { x.affine(0.75, 0.0625) }
    }
}

/// The example's trace, and then those at other sizes that the model takes.
pub fn traces(
    inputs: &[Input],
    weights: &[(String, Tensor)],
    forward: &Forward,
) -> Result<Vec<Trace>> {
    let own = example_sizes(inputs)?;
    let spelled = |sizes: &Sizes| match sizes.is_empty() {
        true => "other numbers".into(),
        false => Vec::from_iter(
            sizes.iter().map(|(name, size)| format!("{} = {size}", name.escape_debug())),
        )
        .join(", "),
    };
    let examples = inputs.iter().map(|input| input.example.copy()).collect::<Result<Vec<_>>>()?;
    let first = trace(&examples, weights, forward, spelled(&own));
    let mut all = vec![first.map_err(|(Failure::Refused(fault) | Failure::Failed(fault))| fault)?];

    // Gives the model's own error, if it does not take these sizes.
    let mut attempt = |sizes: &Sizes| -> Result<Result<()>> {
        let varied = inputs.iter().map(|input| input.varied(sizes)).collect::<Result<Vec<_>>>()?;
        match catch_unwind(AssertUnwindSafe(|| trace(&varied, weights, forward, spelled(sizes)))) {
            Ok(Ok(trace)) => all.push(trace),
            Ok(Err(Failure::Refused(fault))) => return Err(fault),
            Ok(Err(Failure::Failed(fault))) => return Ok(Err(fault)),
            Err(_) => return Ok(Err(error!("it panics"))),
        }
        Ok(Ok(()))
    };
    _ = attempt(&own)?;

    let mut taken = BTreeMap::new();
    for (&label, &n) in &own {
        let (mut tried, mut good, mut last) = (vec![0, n], vec![n], None);
        // The later ones are for a model that takes only multiples of something.
        let usual = [1, 2, 3, 5, 8, n / 2, n - 1, n + 1, n + n / 2, 2 * n + 3];
        for (turn, size) in usual.into_iter().chain([2 * n, n / 4, 3 * n, 4 * n]).enumerate() {
            if tried.contains(&size) || (turn >= usual.len() && good.len() >= ENOUGH) {
                continue;
            }
            tried.push(size);
            let mut sizes = own.clone();
            sizes.insert(label, size);
            match attempt(&sizes)? {
                Ok(()) => good.push(size),
                Err(fault) => _ = last.get_or_insert((size, fault)),
            }
        }
        if let Some((size, fault)) = last.filter(|_| good.len() < ENOUGH) {
            bail!(
                "cannot export with a free {label:?}: the model runs only where that is one of {good:?}, of the sizes tried. Leave it fixed with onnx::Export, or mend what fails at {size}: {fault}"
            )
        }
        taken.insert(label, good);
    }

    // Sizes that change together tell a product from a sum, and one size from its equal.
    for turn in (1..=3).filter(|_| own.len() > 1) {
        let sizes = taken.iter().enumerate();
        _ = attempt(
            &sizes
                .map(|(place, (&label, good))| (label, good[(2 * turn + place) % good.len()]))
                .collect(),
        )?;
    }
    Ok(all)
}
