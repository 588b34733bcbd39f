//! Held-out rows that training sees anyway, because the table has them more than once.

use crate::Table;
use crate::column::Values;
use std::collections::HashSet;
use std::hash::{DefaultHasher, Hasher};

/// Copies in a smaller share of the held-out rows hardly move the score.
const TELLING_SHARE: f64 = 0.1;

impl Table {
    /// It only tells, and leaves the split alone: in a table of a few categories every row repeats,
    /// as new ones will, and holding out all of a row's copies would hide that case from training.
    pub(crate) fn copies_notice(&self, training: &[usize], held_out: &[usize]) -> Option<String> {
        let seen: HashSet<u64> = training.iter().map(|&row| self.fingerprint(row)).collect();
        let copies = held_out.iter().filter(|&&row| seen.contains(&self.fingerprint(row))).count();
        (copies as f64 >= TELLING_SHARE * held_out.len() as f64).then(|| {
            format!(
                "{copies} of the {} held-out rows are also training rows; unless new rows will repeat these too, the validation score is too good, so remove the copies or evaluate on other rows",
                held_out.len()
            )
        })
    }

    /// Of the target and the inputs, so that a row counter does not hide a copy.
    fn fingerprint(&self, row: usize) -> u64 {
        let mut hasher = DefaultHasher::new();
        hasher.write_u64(self.target.rows[row].to_bits());
        for (_, values) in &self.inputs {
            match values {
                Values::Quantities { rows, .. } => hasher.write_u64(rows[row].to_bits()),
                Values::Categories { rows, .. } => hasher.write_u32(rows[row]),
            }
        }
        hasher.finish()
    }
}
