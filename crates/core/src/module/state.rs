//! State dicts: copying a module's tensors out, and back in after every check has passed.

use super::matching::{Demand, Offer, Wanted, check_tied};
use super::visitor::{Contents, Entry};
use crate::candle::TensorId;
use crate::internal::{self, ensure, numbers};
use crate::{Module, Parameter, Result, Tensor};
use std::collections::{BTreeMap, HashMap};

/// What a file of a module's tensors calls itself.
pub(crate) const KIND: &str = "weights";

/// A module's tensors under their dotted names, which are PyTorch's.
pub type StateDict = BTreeMap<String, Tensor>;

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
pub(crate) struct Plan(HashMap<TensorId, (Parameter, Tensor)>);

impl Plan {
    /// Fails unless every key fits.
    pub fn new(module: &(impl Module + ?Sized), state: &StateDict) -> Result<Self> {
        let offers = state
            .iter()
            .map(|(key, it)| Offer { key: key.clone(), tensor: Ok((it.dtype(), it.dims(), it)) });
        let (matching, mut values) =
            (Wanted::of(module).matching(offers.collect()), HashMap::new());
        matching.check(Demand::All)?;
        let bits =
            |x: &Tensor| numbers(x).map(|all| Vec::from_iter(all.into_iter().map(f64::to_bits)));
        for (parameter, value) in matching.pairs {
            let value =
                value.detach().to_dtype(parameter.dtype())?.to_device(parameter.device())?;
            // It may be a view of another of the module's tensors, which is about to be written.
            let value = internal::snapshot(&value)?;
            if let Some((twin, other)) = values.get(&parameter.id()) {
                check_tied(twin, &parameter, bits(&value)? == bits(other)?)?;
            }
            values.insert(parameter.id(), (parameter, value));
        }
        Ok(Self(values))
    }

    pub fn commit(&self) -> Result<()> {
        self.0.values().try_for_each(|(parameter, value)| parameter.set(value))
    }
}
