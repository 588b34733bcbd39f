//! Which of the tensors on offer is which of a module's, going by keys, shapes and kinds of number.

use super::visitor::{Contents, Entry, Role};
use crate::internal::{bail, ensure};
use crate::{DType, Module, Parameter, Result};
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};

/// The keys that [`Module::load_partial`] did not load.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Skipped {
    /// In the module but not in the file.
    pub missing: Vec<String>,
    /// In the file but not in the module.
    pub unexpected: Vec<String>,
    /// In both, but with another shape or another kind of number.
    pub mismatched: Vec<String>,
}

/// A tensor from a state dict or a file.
pub(crate) struct Offer<'a, T> {
    pub key: String,
    /// Its dtype, its shape and the way to its numbers, or why it cannot be read.
    pub tensor: Result<(DType, &'a [usize], T), &'a str>,
}

/// How many of the keys must fit.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Demand {
    All,
    Some,
}

/// The tensors that a module saves.
pub(crate) struct Wanted {
    entries: Vec<Entry>,
    names: HashSet<String>,
}

pub(crate) struct Matching<T> {
    pub pairs: Vec<(Parameter, T)>,
    pub skipped: Skipped,
    /// What is wrong with each mismatched key.
    reasons: Vec<String>,
}

/// `key` without what PyTorch's wrappers add: each `_orig_mod.` of `torch.compile`, and so many
/// `module.` of the parallel ones. With None it stays as it is.
fn unwrapped(key: &str, wrappers: Option<usize>) -> String {
    let Some(wrappers) = wrappers else { return key.into() };
    let parts = Vec::from_iter(key.split('.').filter(|part| *part != "_orig_mod"));
    parts[parts.iter().take(wrappers).take_while(|part| **part == "module").count()..].join(".")
}

impl Wanted {
    pub fn of(module: &(impl Module + ?Sized)) -> Self {
        let entries = Contents::of(module).saved();
        Self { names: entries.iter().map(|entry| entry.name.clone()).collect(), entries }
    }

    /// The least unwrapping that gives the most of the module's names, and how many those are.
    fn unwrapping<T>(&self, offers: &[Offer<T>]) -> (Reverse<usize>, Option<usize>) {
        let known = |wrappers| {
            let names =
                offers.iter().filter_map(|it| self.names.get(&unwrapped(&it.key, wrappers)));
            (Reverse(names.collect::<HashSet<_>>().len()), wrappers)
        };
        match known(None) {
            all @ (Reverse(count), _) if count == offers.len() => all,
            some => (0..=2).map(Some).map(known).fold(some, Ord::min),
        }
    }

    pub fn has_any_of<T>(&self, offers: &[Offer<T>]) -> bool {
        self.unwrapping(offers).0 != Reverse(0)
    }

    pub fn matching<T: Copy>(&self, offers: Vec<Offer<T>>) -> Matching<T> {
        let (mut pairs, mut skipped, mut reasons) = (Vec::new(), Skipped::default(), Vec::new());
        let (wrappers, mut offered) = (self.unwrapping(&offers).1, BTreeMap::<_, Vec<_>>::new());
        for Offer { key, tensor } in offers {
            match self.names.get(&unwrapped(&key, wrappers)) {
                Some(name) => offered.entry(name).or_default().push(tensor),
                None => skipped.unexpected.push(key),
            }
        }
        let mut given = HashSet::new();
        for Entry { name, tensor, .. } in &self.entries {
            let Some(values) = offered.get(name) else { continue };
            given.insert(tensor.id());
            let (own_dtype, own_dims) = (tensor.dtype(), tensor.dims());
            reasons.push(match values[..] {
                [Ok((dtype, dims, value))] if dims == own_dims && dtype.is_float() == own_dtype.is_float() => {
                    pairs.push((tensor.clone(), value));
                    continue;
                }
                [Ok((dtype, dims, _))] => {
                    format!("{name:?} is {dtype:?} {dims:?} but the module has {own_dtype:?} {own_dims:?}")
                }
                [Err(fault)] => fault.into(),
                _ => format!("{} keys become {name:?}", values.len()),
            });
            skipped.mismatched.push(name.clone());
        }
        // One name is enough for a tied weight, and is all that PyTorch's `save_model` writes.
        let absent = self.entries.iter().filter(|entry| !given.contains(&entry.tensor.id()));
        // PyTorch does without this count, which its own older files lack.
        let is_count = |entry: &Entry| entry.name.rsplit('.').next() == Some("num_batches_tracked");
        let absent = absent.filter(|entry| !(entry.role == Role::Buffer && is_count(entry)));
        skipped.missing = absent.map(|entry| entry.name.clone()).collect();
        Matching { pairs, skipped, reasons }
    }
}

impl<T> Matching<T> {
    pub fn faults(&self) -> usize {
        self.skipped.missing.len() + self.skipped.unexpected.len() + self.reasons.len()
    }

    /// Fails, listing every key at fault, unless enough fits. To load nothing is never enough.
    pub fn check(&self, demand: Demand) -> Result<()> {
        if self.faults() == 0 || (demand == Demand::Some && !self.pairs.is_empty()) {
            return Ok(());
        }
        let Skipped { missing, unexpected, .. } = &self.skipped;
        let sample = |keys: &[String]| match keys {
            [] => "none".into(),
            [key] => format!("only {key:?}"),
            [key, ..] => format!("{} such as {key:?}", keys.len()),
        };
        ensure!(
            !self.pairs.is_empty() || !self.reasons.is_empty(),
            "no key is one of this module's, so nothing was loaded: the module has {}, and the weights have {}. Name the fields alike, or rename the keys with load_mapped",
            sample(missing),
            sample(unexpected)
        );
        let mut faults = Vec::new();
        for (what, keys) in [("missing", missing), ("unexpected", unexpected)] {
            faults.extend((!keys.is_empty()).then(|| format!("{what} keys {keys:?}")));
        }
        faults.extend(self.reasons.iter().cloned());
        bail!(
            "the weights do not fit this module, so none were loaded: {}. Build the module that saved them{}",
            faults.join("; "),
            if self.pairs.is_empty() { "" } else { ", or use load_mapped or load_partial" }
        )
    }
}

/// Two names of one tied weight were given the same numbers.
pub(crate) fn check_tied(a: &Parameter, b: &Parameter, are_equal: bool) -> Result<()> {
    ensure!(
        are_equal,
        "{:?} and {:?} are tied in the module but have different values; untie them, or drop one key",
        a.name(),
        b.name()
    );
    Ok(())
}
