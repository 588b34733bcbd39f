//! From a file of weights into a module: everything is checked, and then each tensor is read into place.

use super::contents::Contents;
use super::index::Input;
use super::stored::{Reader, Stored};
use crate::internal::{bail, error, list};
use crate::module::matching::{Demand, Matching, Offer, Wanted, check_tied};
use crate::module::state::KIND;
use crate::{DType, Module, Parameter, Result, Skipped};
use safetensors::View;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// A file's key as the module has it, or None to leave it out.
pub(crate) type Rename<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) fn load(
    module: &(impl Module + ?Sized),
    input: Input,
    rename: Option<Rename>,
    demand: Demand,
) -> Result<Skipped> {
    let wanted = Wanted::of(module);
    input.load(|index, mut reader| {
        index.stamp.iter().try_for_each(|stamp| stamp.expect(KIND))?;
        index.contents.check_has_any()?;
        let best = choose(&wanted, &index.contents, rename.unwrap_or(&|key| Some(key.into())))?;
        best.check(demand).map_err(|fault| match &index.contents.left_out {
            Some(object) if best.pairs.is_empty() => error!("{fault}. Besides, {object}"),
            _ => fault,
        })?;
        for (parameter, stored) in distinct(&best.pairs, &mut reader)? {
            reader.read_into(stored, parameter).map_err(|cause| {
                error!("reading it broke off ({cause}), and the module is now partly loaded; load it again")
            })?;
        }
        Ok(best.skipped)
    })
}

/// The state dict that fits best. Any dictionary may be one, with or without those within it.
fn choose<'a>(
    wanted: &Wanted,
    contents: &'a Contents,
    rename: Rename,
) -> Result<Matching<&'a Stored>> {
    let mut sizes = BTreeMap::from([("", 0)]);
    for (name, found) in &contents.tensors {
        *sizes.entry(&name[..found.parent]).or_default() += 1;
    }
    // If no key fits anywhere, the error is about the largest.
    let largest = sizes.iter().max_by_key(|(_, size)| **size).map_or("", |(prefix, _)| prefix);

    let mut candidates = Vec::new();
    for (&prefix, is_deep) in sizes.keys().flat_map(|prefix| [(prefix, false), (prefix, true)]) {
        let within = contents.tensors.range(prefix.to_owned()..);
        let within = within.map_while(|(name, found)| Some((name.strip_prefix(prefix)?, found)));
        let within = within.filter(|(_, found)| is_deep || found.parent == prefix.len());
        let offers = Vec::from_iter(within.filter_map(|(key, found)| {
            let tensor = found.stored.as_ref().map(|it| (it.dtype, &it.dims[..], it));
            Some(Offer { key: rename(key)?, tensor: tensor.map_err(String::as_str) })
        }));
        if (prefix == largest && !is_deep) || wanted.has_any_of(&offers) {
            candidates.push((prefix, wanted.matching(offers)));
        }
    }
    let rank = |it: &Matching<_>| {
        (it.faults() == 0, it.pairs.len(), it.skipped.mismatched.len(), Reverse(it.faults()))
    };
    candidates.sort_by_key(|(_, it)| Reverse(rank(it)));
    let (prefix, best) = candidates.remove(0);

    // Two ways to the very same tensors are no choice.
    let sources =
        |it: &Matching<&Stored>| Vec::from_iter(it.pairs.iter().map(|it| &raw const *it.1));
    let rivals = candidates
        .iter()
        .filter(|(_, it)| rank(it) == rank(&best) && sources(it) != sources(&best));
    let mut places = Vec::from_iter(rivals.map(|(prefix, _)| *prefix));
    if places.is_empty() {
        return Ok(best);
    }
    places.insert(0, prefix);
    places.dedup();
    bail!(
        "it holds several state dicts that fit ({}); pick one, as with load_mapped(path, |key| Some(key.strip_prefix({:?})?.into()))",
        list(places.iter().map(|place| place.strip_suffix('.').unwrap_or("the outermost"))),
        places[1]
    )
}

/// Each parameter once, in the file's order. Whatever could fail on its way in is tried here first.
fn distinct<'a>(
    pairs: &'a [(Parameter, &Stored)],
    reader: &mut Reader,
) -> Result<Vec<(&'a Parameter, &'a Stored)>> {
    let (mut firsts, mut distinct) = (HashMap::new(), Vec::new());
    for &(ref parameter, stored) in pairs {
        let dtype = parameter.dtype();
        if let Some((twin, other)) = firsts.insert(parameter.id(), (parameter, stored)) {
            let are_equal = checksum(reader, stored, dtype)? == checksum(reader, other, dtype)?;
            check_tied(twin, parameter, are_equal)?;
            continue;
        }
        if dtype.is_int() && dtype != stored.dtype {
            checksum(reader, stored, dtype)?;
        }
        distinct.push((parameter, stored));
    }
    distinct.sort_by_key(|(_, stored)| stored.storage.start);
    Ok(distinct)
}

/// Of the numbers as they would be in `dtype`.
fn checksum(reader: &mut Reader, stored: &Stored, dtype: DType) -> Result<u32> {
    let mut crc = crc32fast::Hasher::new();
    reader.in_pieces(stored, dtype, |_, piece| {
        crc.update(&View::data(&piece.to_candle()));
        Ok(())
    })?;
    Ok(crc.finalize())
}
