//! State dicts: copying a module's tensors out, and back in after every check has passed.

use super::visitor::{Contents, Entry, Role};
use crate::candle::TensorId;
use crate::internal::{bail, ensure};
use crate::{DType, Module, Parameter, Result, Tensor};
use std::collections::{BTreeMap, HashMap, HashSet};

/// What a file of a module's tensors calls itself.
pub(crate) const KIND: &str = "weights";

/// A module's tensors under their dotted names, which are PyTorch's.
pub type StateDict = BTreeMap<String, Tensor>;

/// The keys that [`Module::load_partial`] did not load.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// In the module but not in the file.
    pub missing: Vec<String>,
    /// In the file but not in the module.
    pub unexpected: Vec<String>,
    /// In both, but with another shape, or integers for floating-point numbers.
    pub mismatched: Vec<String>,
}

pub(super) fn snapshot(module: &(impl Module + ?Sized)) -> Result<StateDict> {
    let mut state = StateDict::new();
    for Entry { name, tensor, .. } in Contents::of(module).saved() {
        ensure!(
            !state.contains_key(&name),
            "two tensors are named {name:?}; rename one, or do not flatten it"
        );
        state.insert(name, tensor.detach().force_contiguous()?);
    }
    Ok(state)
}

/// A load that has been checked and converted, but has changed nothing yet.
pub(crate) struct Plan {
    values: HashMap<TensorId, (Parameter, Tensor)>,
    pub skipped: Skipped,
    /// What is wrong with each mismatched key.
    reasons: Vec<String>,
}

impl Plan {
    pub fn new(module: &(impl Module + ?Sized), state: &StateDict) -> Result<Self> {
        let mut plan =
            Self { values: HashMap::new(), skipped: Skipped::default(), reasons: Vec::new() };
        let entries = Contents::of(module).saved();
        let mut given = HashSet::new();
        for Entry { name, tensor, .. } in &entries {
            let Some(value) = state.get(name) else { continue };
            given.insert(tensor.id());
            if value.dims() == tensor.dims()
                && value.dtype().is_float() == tensor.dtype().is_float()
            {
                plan.add(tensor, value)?;
            } else {
                let describe = |t: &Tensor| format!("{:?} {:?}", t.dtype(), t.dims());
                plan.reasons.push(format!(
                    "{name:?} is {} but the module has {}",
                    describe(value),
                    describe(tensor)
                ));
                plan.skipped.mismatched.push(name.clone());
            }
        }
        // One name is enough for a tied weight, and is all that PyTorch's `save_model` writes.
        let absent = entries.iter().filter(|entry| !given.contains(&entry.tensor.id()));
        // PyTorch does without this count, which its own older files lack.
        let is_count = |entry: &Entry| entry.name.rsplit('.').next() == Some("num_batches_tracked");
        let absent = absent.filter(|entry| !(entry.role == Role::Buffer && is_count(entry)));
        plan.skipped.missing = absent.map(|entry| entry.name.clone()).collect();
        let names: HashSet<_> = entries.iter().map(|entry| &entry.name).collect();
        plan.skipped.unexpected =
            state.keys().filter(|key| !names.contains(key)).cloned().collect();
        Ok(plan)
    }

    fn add(&mut self, parameter: &Parameter, value: &Tensor) -> Result<()> {
        // The copy keeps the value safe if it is a view of another of the module's tensors.
        let value = value
            .detach()
            .to_dtype(parameter.dtype())?
            .to_device(parameter.device())?
            .force_contiguous()?;
        if let Some((twin, other)) =
            self.values.insert(parameter.id(), (parameter.clone(), value.clone()))
        {
            let numbers = |t: &Tensor| t.flatten_all()?.to_dtype(DType::F64)?.to_vec1::<f64>();
            ensure!(
                numbers(&value)?
                    .iter()
                    .zip(numbers(&other)?)
                    .all(|(a, b)| a.to_bits() == b.to_bits()),
                "{:?} and {:?} are tied in the module but have different values; untie them, or drop one key",
                twin.name(),
                parameter.name()
            );
        }
        Ok(())
    }

    /// Fails, listing every key at fault, unless everything fits.
    pub fn strict(self) -> Result<Self> {
        let Skipped { missing, unexpected, .. } = &self.skipped;
        let mut faults = Vec::new();
        for (what, keys) in [("missing", missing), ("unexpected", unexpected)] {
            faults.extend((!keys.is_empty()).then(|| format!("{what} keys {keys:?}")));
        }
        faults.extend(self.reasons.iter().cloned());
        if faults.is_empty() {
            return Ok(self);
        }
        bail!(
            "the weights do not fit this module, so none were loaded: {}. Build the module that saved them, or use load_partial",
            faults.join("; ")
        )
    }

    pub fn commit(&self) -> Result<()> {
        self.values.values().try_for_each(|(parameter, value)| parameter.variable().set(value))
    }
}
