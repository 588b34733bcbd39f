//! What a table's columns are called.

use super::cell::{excerpt, fold, is_number};
use indexmap::IndexMap;
use std::collections::{BTreeMap, HashMap};
use tealight_core::Result;
use tealight_core::internal::{bail, ensure, list};

/// The other names that columns answer to, folded, each with its column's position.
pub(crate) type Aliases = BTreeMap<String, usize>;

#[derive(Debug)]
pub(crate) struct Header {
    /// Each name as it is written, under its folded form.
    pub names: IndexMap<String, String>,
    pub aliases: Aliases,
    /// Whether the names are only positions.
    pub numbered: bool,
}

/// How often each of the `names` comes, by its folded form.
fn tally<'a>(names: impl Iterator<Item = &'a str>) -> HashMap<String, usize> {
    let mut counts = HashMap::new();
    names.for_each(|name| *counts.entry(fold(name)).or_insert(0) += 1);
    counts
}

impl Header {
    /// Joins the rows of a header, which are of one length. An error follows the file's name.
    pub(super) fn stacked(mut rows: Vec<Vec<&str>>, line: u64) -> Result<Self> {
        let width = rows[0].len();
        // A name above others stands for the empty cells to its right.
        for column in 1..width {
            let top = rows.iter().position(|row| !row[column].is_empty()).unwrap_or(0);
            rows[..top].iter_mut().for_each(|row| row[column] = row[column - 1]);
        }
        let joined = |column: usize| {
            let mut parts: Vec<_> = rows.iter().map(|row| row[column]).collect();
            parts.retain(|part| !part.is_empty());
            parts.dedup();
            if parts.is_empty() { format!("column {}", column + 1) } else { parts.join(" ") }
        };
        let joined: Vec<_> = (0..width).map(joined).collect();
        let (counts, mut copies) = (tally(joined.iter().map(String::as_str)), HashMap::new());
        let mut names = IndexMap::new();
        for name in joined {
            let (key, mut own) = (fold(&name), name.clone());
            if counts[&key] > 1 {
                ensure!(
                    !is_number(&name),
                    "has {name:?} for the name of several columns on line {line}; rename them, or pass --no-header if that line is data"
                );
                let copy = copies.entry(key).or_insert(0);
                while counts.contains_key(&fold(&own)) {
                    *copy += 1;
                    own = format!("{name} ({copy})");
                }
            }
            names.insert(fold(&own), own);
        }
        let mut aliases = Aliases::new();
        for row in &rows {
            let counts = tally(row.iter().copied());
            for (position, key) in row.iter().map(|part| fold(part)).enumerate() {
                if !key.is_empty() && counts[&key] == 1 && !names.contains_key(&key) {
                    aliases.entry(key).or_insert(position);
                }
            }
        }
        Ok(Self { names, aliases, numbered: false })
    }

    pub fn numbered(width: usize) -> Self {
        let names = (1..=width).map(|position| (position.to_string(), position.to_string()));
        Self { names: names.collect(), aliases: Aliases::new(), numbered: true }
    }

    pub fn position(&self, name: &str) -> Option<usize> {
        let folded = fold(name);
        self.names.get_index_of(&folded).or_else(|| self.aliases.get(&folded).copied())
    }

    /// The position of a column. An error follows the file's name.
    pub fn find(&self, name: &str) -> Result<usize> {
        if let Some(position) = self.position(name) {
            return Ok(position);
        }
        let (folded, width) = (fold(name), self.names.len());
        ensure!(
            !self.numbered,
            "has no column {name:?}; without a header, give a position from 1 to {width}"
        );
        let likeness = |known: &str| strsim::jaro_winkler(excerpt(known), excerpt(&folded));
        let nearest = self.names.iter().max_by(|a, b| likeness(a.0).total_cmp(&likeness(b.0)));
        let names = list(self.names.values().map(|name| excerpt(name)));
        let remedy = match nearest {
            _ if self.names.keys().filter(|name| is_number(name)).count() * 3 > width => {
                "its first row looks like data, so pass --no-header and give positions from 1"
                    .into()
            }
            Some((known, name)) if likeness(known) > 0.75 => {
                format!("did you mean {:?}?", excerpt(name))
            }
            _ if width == 1 => {
                format!("its only column is {names}, so pass --delimiter if it has more")
            }
            _ => format!("its columns are {names}"),
        };
        bail!("has no column {:?}; {remedy}", excerpt(name))
    }
}
