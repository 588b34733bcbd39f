//! A column's cells, and the kind of values that they are.

use crate::cell::{self, Convention, Scale, excerpt};
use crate::limits;
use indexmap::{IndexMap, IndexSet};
use tealight_core::Result;
use tealight_core::internal::{ensure, error};

/// With fewer rows than this, a column that never repeats is no surprise.
const TELLING_ROWS: usize = 10;

/// A column as it was read. Each different text is kept, and later typed, once.
#[derive(Debug)]
pub(crate) struct Cells {
    pub name: String,
    /// Missing cells are the empty text.
    texts: IndexMap<Box<str>, Occurrences>,
    /// Each row's place in `texts`.
    rows: Vec<u32>,
}

#[derive(Debug)]
struct Occurrences {
    first_line: u64,
    count: usize,
}

/// A column's values, one for each row.
#[derive(Debug)]
pub(crate) enum Values {
    /// NaN where missing.
    Quantities { scale: Scale, convention: Convention, rows: Vec<f64> },
    /// `rows` are places in `keys` and `spellings`. The key of a missing cell is empty.
    Categories { keys: IndexSet<String>, spellings: Vec<String>, rows: Vec<u32> },
}

impl Cells {
    pub fn new(name: &str) -> Self {
        Self { name: name.into(), texts: IndexMap::new(), rows: Vec::new() }
    }

    pub fn push(&mut self, text: &str, line: u64) {
        let first = Occurrences { first_line: line, count: 0 };
        let place = self
            .texts
            .get_index_of(text)
            .unwrap_or_else(|| self.texts.insert_full(text.into(), first).0);
        self.texts[place].count += 1;
        self.rows.push(place as u32);
    }

    /// The different texts, gaps aside.
    pub fn texts(&self) -> impl Iterator<Item = &str> {
        self.texts.keys().map(|text| &**text).filter(|text| !cell::is_gap(text))
    }

    /// The scale that the cells are on, a few stray words aside, or none if they are categories.
    pub fn scale(&self) -> Option<Scale> {
        Scale::ALL.into_iter().find(|scale| {
            // Each as (cells, different texts).
            let (mut fitting, mut other) = ((0, 0), (0, 0));
            for (text, Occurrences { count, .. }) in
                self.texts.iter().filter(|(text, _)| !cell::is_gap(text))
            {
                let tally = if scale.fits(text) { &mut fitting } else { &mut other };
                *tally = (tally.0 + count, tally.1 + 1);
            }
            let few_strays = other.0 <= (fitting.0 / 50).max(2) || (other.1 <= 5 && fitting.1 > 10);
            fitting.0 > other.0 && few_strays
        })
    }

    /// An error starts with the line.
    pub fn quantities(
        &self,
        scale: Scale,
        convention: Convention,
        otherwise: &str,
    ) -> Result<Values> {
        let value = |(text, seen): (&str, &Occurrences)| {
            scale.value(text, convention).map(|value| value.unwrap_or(f64::NAN)).map_err(|cause| {
                let otherwise = if scale.fits(text) { "" } else { otherwise };
                error!(
                    "line {}, column {:?}: {cause}{otherwise}",
                    seen.first_line,
                    excerpt(&self.name)
                )
            })
        };
        let values = self
            .texts
            .iter()
            .map(|(text, seen)| value((text, seen)))
            .collect::<Result<Vec<_>>>()?;
        let rows = self.rows.iter().map(|&place| values[place as usize]).collect();
        Ok(Values::Quantities { scale, convention, rows })
    }

    pub fn categories(&self) -> Values {
        let (mut keys, mut spellings) = (IndexSet::new(), Vec::new());
        let places: Vec<_> = (self.texts.keys())
            .map(|text| {
                let (place, new) = keys.insert_full(cell::category(text));
                if new {
                    spellings.push(text.split_whitespace().collect::<Vec<_>>().join(" "));
                }
                place as u32
            })
            .collect();
        let rows = self.rows.iter().map(|&text| places[text as usize]).collect();
        Values::Categories { keys, spellings, rows }
    }

    /// How many different texts there are, the missing one included.
    pub fn variety(&self) -> usize {
        self.texts.len()
    }
}

impl Values {
    pub fn missing(&self) -> usize {
        match self {
            Self::Quantities { rows, .. } => rows.iter().filter(|value| value.is_nan()).count(),
            Self::Categories { keys, rows, .. } => keys
                .get_index_of("")
                .map_or(0, |gap| rows.iter().filter(|&&key| key == gap as u32).count()),
        }
    }

    pub fn is_constant(&self) -> bool {
        match self {
            Self::Quantities { rows, .. } => {
                rows.iter().all(|value| value.to_bits() == rows[0].to_bits())
            }
            Self::Categories { keys, .. } => keys.len() < 2,
        }
    }

    /// Why the column only tells rows apart, if it does. A model would learn such a column by heart.
    pub fn identifies_rows(&self, name: &str) -> Option<&'static str> {
        match self {
            Self::Quantities { scale: Scale::Number, rows, .. } => {
                counts(name, rows).then_some("it counts the rows")
            }
            Self::Quantities { .. } => None,
            Self::Categories { keys, rows, .. } => {
                let present = rows.len() - self.missing();
                (present >= TELLING_ROWS && keys.len() * 10 > present * 9)
                    .then_some("its text is different in nearly every row")
            }
        }
    }

    pub fn check_limit(&self, name: &str) -> Result<()> {
        let Self::Categories { keys, .. } = self else { return Ok(()) };
        ensure!(
            keys.len() <= limits::CATEGORIES,
            "column {name:?}: its {} categories are past the limit of {}; group them, or pass --ignore {name:?}",
            keys.len(),
            limits::CATEGORIES
        );
        Ok(())
    }
}

/// Whether `rows` are a counter, which may since have been shuffled or have lost some rows.
fn counts(name: &str, rows: &[f64]) -> bool {
    if rows.len() < TELLING_ROWS || rows.iter().any(|value| value.fract() != 0.) {
        return false;
    }
    let mut sorted = rows.to_vec();
    sorted.sort_by(f64::total_cmp);
    let (span, count) = (sorted[rows.len() - 1] - sorted[0] + 1., rows.len() as f64);
    let last_word = name.rsplit([' ', '_', '-', '.']).next().unwrap_or(name).to_lowercase();
    let named = ["id", "index", "row", "#"].contains(&&*last_word)
        || name.ends_with("Id")
        || name == "column 1";
    sorted.is_sorted_by(|a, b| a < b)
        && (named || span == count || (span < 2. * count && sorted == rows))
}
