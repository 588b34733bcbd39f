//! A column's values, one for each row.

use crate::read::cell::text::{is_unspaced, words};
use crate::read::cell::{Form, Scale};
use indexmap::IndexSet;
use std::collections::HashMap;
use std::fmt;

/// The most words that a column of free text gives as inputs.
const MOST_WORDS: usize = 2_000;
/// A long table gets fewer, so that they come to no more numbers than this.
const WORD_NUMBERS: usize = 1 << 26;

#[derive(Debug)]
pub(crate) enum Values {
    Quantities(Quantities),
    Categories(Categories),
    Words(Words),
}

#[derive(Debug)]
pub(crate) struct Quantities {
    pub form: Form,
    /// NaN where missing.
    pub rows: Vec<f64>,
    /// For dates, how many days each row's own clock is ahead of its value.
    pub offsets: Vec<f64>,
}

#[derive(Debug)]
pub(crate) struct Categories {
    /// The key of a missing cell is empty.
    pub keys: IndexSet<String>,
    pub spellings: Vec<String>,
    /// Places in `keys` and `spellings`.
    pub rows: Vec<u32>,
}

#[derive(Debug)]
pub(crate) struct Words {
    /// Sorted.
    pub vocabulary: Vec<String>,
    /// Each different text's words, as places in `vocabulary`.
    pub texts: Vec<Vec<u32>>,
    /// Places in `texts`.
    pub rows: Vec<u32>,
}

impl Categories {
    pub fn missing(&self) -> usize {
        let gap = self.keys.get_index_of("");
        gap.map_or(0, |gap| self.rows.iter().filter(|&&key| key == gap as u32).count())
    }

    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.keys.len()];
        self.rows.iter().for_each(|&place| counts[place as usize] += 1);
        counts
    }

    /// The mean number of words in a text. Two characters of a script without spaces count as one.
    pub fn mean_words(&self) -> f64 {
        let count = |key: &String| key.split(' ').count() + key.matches(is_unspaced).count() / 2;
        self.keys.iter().map(count).sum::<usize>() as f64 / self.keys.len() as f64
    }

    /// The texts as their commonest words, if any is in two of them and not in all.
    pub fn words(&self) -> Option<Words> {
        let mut counts = HashMap::new();
        for key in &self.keys {
            let own: IndexSet<_> = words(key).collect();
            own.into_iter().for_each(|word| *counts.entry(word).or_insert(0) += 1);
        }
        let texts = self.keys.len() - usize::from(self.keys.contains(""));
        let telling = counts
            .into_iter()
            .filter(|(word, count)| (2..texts).contains(count) && word.len() <= 60);
        let mut commonest: Vec<_> = telling.map(|(word, count)| (count, word)).collect();
        commonest.sort_by(|a, b| b.cmp(a));
        commonest.truncate(MOST_WORDS.min(WORD_NUMBERS / self.rows.len()));
        let mut vocabulary: Vec<String> =
            commonest.into_iter().map(|(_, word)| word.into()).collect();
        vocabulary.sort();
        let texts = self.keys.iter().map(|key| known_words(&vocabulary, key)).collect();
        (!vocabulary.is_empty()).then(|| Words { vocabulary, texts, rows: self.rows.clone() })
    }
}

impl Words {
    /// How many of the different texts have each word.
    pub fn counts(&self) -> Vec<usize> {
        let mut counts = vec![0; self.vocabulary.len()];
        self.texts.iter().flatten().for_each(|&word| counts[word as usize] += 1);
        counts
    }
}

/// The places in a sorted `vocabulary` of the words of folded text.
pub(crate) fn known_words(vocabulary: &[String], folded: &str) -> Vec<u32> {
    words(folded).filter_map(|word| place(vocabulary, word)).collect()
}

/// The place of `key` among sorted `keys`.
pub(crate) fn place(keys: &[String], key: &str) -> Option<u32> {
    keys.binary_search_by(|known| known.as_str().cmp(key)).ok().map(|place| place as u32)
}

impl Values {
    /// A number that two rows share only if they have the same value. Quantities keep their order.
    pub fn rank(&self, row: usize) -> f64 {
        match self {
            Self::Quantities(quantities) => quantities.rows[row],
            Self::Categories(Categories { rows, .. }) | Self::Words(Words { rows, .. }) => {
                rows[row].into()
            }
        }
    }

    pub fn is_constant(&self) -> bool {
        match self {
            Self::Quantities(Quantities { rows, .. }) => {
                rows.iter().all(|value| value.to_bits() == rows[0].to_bits())
            }
            Self::Categories(categories) => categories.keys.len() < 2,
            Self::Words(_) => false,
        }
    }
}

/// What the column was taken for.
impl fmt::Display for Values {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let missing = match self {
            Self::Quantities(Quantities { form, rows, .. }) => {
                write!(f, "{}", form.scale)?;
                if let (Scale::Number, Some(unit)) = (form.scale, &form.unit) {
                    write!(f, " in {unit:?}")?;
                }
                rows.iter().filter(|value| value.is_nan()).count()
            }
            Self::Categories(categories) => {
                let missing = categories.missing();
                write!(f, "{} categories", categories.keys.len() - usize::from(missing > 0))?;
                missing
            }
            Self::Words(words) => {
                write!(f, "text of {} words", words.vocabulary.len()).map(|()| 0)?
            }
        };
        if missing > 0 { write!(f, ", {missing} missing") } else { Ok(()) }
    }
}
