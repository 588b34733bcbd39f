//! The tensors that a file holds, by name.

use super::stored::Stored;
use crate::Result;
use crate::internal::{bail, error};
use std::collections::BTreeMap;

#[derive(Default)]
pub(super) struct Contents {
    /// In a `.pt` file, a name is the dotted path through its dictionaries and lists.
    pub tensors: BTreeMap<String, Found>,
    /// What to say of a Python object whose tensors are out of reach, should they be missed.
    pub left_out: Option<String>,
}

pub(super) struct Found {
    /// Or why it cannot be read, which matters only to a load that wants it.
    pub stored: Result<Stored, String>,
    /// How much of its name, with the dot, leads to the dictionary or the list that holds it.
    pub parent: usize,
}

impl Contents {
    /// Fails if all the tensors are within an object.
    pub fn check_has_any(&self) -> Result<()> {
        match &self.left_out {
            Some(object) if self.tensors.is_empty() => bail!("{object}"),
            _ => Ok(()),
        }
    }

    /// Every tensor, or the fault of one.
    pub fn readable(&self) -> Result<Vec<(&str, &Stored)>> {
        self.check_has_any()?;
        let all = self.tensors.iter().map(|(name, found)| Ok((&**name, found.stored.as_ref()?)));
        all.collect::<Result<_, &String>>().map_err(|fault| error!("{fault}"))
    }
}
