//! Where a small decision tree on one column alone would cut it.
//!
//! A network is slow to find a sharp step, such as a tax band, that a tree finds at once. Each cut
//! becomes an input that says which side of it a row is on.

use std::ops::Range;

const LEAST_LEAF: usize = 8;
/// A cut must remove this share of the impurity that all the rows would have if they varied as its
/// leaf's do. A share, and not a test of significance, so that more rows do not bring more inputs.
const LEAST_GAIN: f64 = 1. / 2500.;
/// The best cut of pure noise removes about the impurity of this many rows.
const CHANCE_GAIN: f64 = 8.;
/// So few values may be codes that matter only beside another column, so each gets its own cut.
const FEW_VALUES: usize = 12;

/// The cuts that each of these `columns` may have. A wide table gets fewer, or it would swell.
pub(crate) fn most_cuts(columns: usize) -> usize {
    (2048 / columns.max(1)).min(48)
}

/// The cuts, in order. Each sample is a value and its target: a class below `classes`, or a number
/// if there are none.
pub(crate) fn thresholds(samples: &[(f64, f64)], classes: usize, most: usize) -> Vec<f64> {
    debug_assert!(samples.is_sorted_by_key(|sample| sample.0));
    let steps = samples.windows(2).filter(|pair| pair[0].0 < pair[1].0);
    let all: Vec<_> = steps.map(|pair| pair[0].0.midpoint(pair[1].0)).take(FEW_VALUES).collect();
    match all.len() {
        ..2 => return Vec::new(),
        count if count < FEW_VALUES.min(most) => return all,
        _ => {}
    }
    let tree = Tree { samples, classes };
    let mut leaves: Vec<_> = tree.best_cut(0..samples.len()).into_iter().collect();
    let mut cuts = Vec::new();
    while cuts.len() < most {
        leaves.sort_by(|a, b| a.gain.total_cmp(&b.gain));
        let Some(Cut { rows, at, .. }) = leaves.pop() else { break };
        cuts.push(samples[at - 1].0.midpoint(samples[at].0));
        leaves.extend(
            [rows.start..at, at..rows.end].into_iter().filter_map(|rows| tree.best_cut(rows)),
        );
    }
    cuts.sort_by(f64::total_cmp);
    cuts
}

struct Tree<'a> {
    samples: &'a [(f64, f64)],
    classes: usize,
}

struct Cut {
    rows: Range<usize>,
    at: usize,
    gain: f64,
}

/// The sum of some rows' targets, with a class as a one-hot vector. Gini impurity is then variance.
#[derive(Clone)]
struct Sum {
    parts: Vec<f64>,
    squared_length: f64,
}

impl Sum {
    fn add(&mut self, part: usize, amount: f64) {
        self.squared_length += amount * (2. * self.parts[part] + amount);
        self.parts[part] += amount;
    }
}

impl Tree<'_> {
    fn best_cut(&self, rows: Range<usize>) -> Option<Cut> {
        let samples = &self.samples[rows.clone()];
        let (count, origin) = (samples.len() as f64, samples.first()?.1);
        let vector = |target: f64| {
            if self.classes == 0 { (0, target - origin) } else { (target as usize, 1.) }
        };
        let mut left = Sum { parts: vec![0.; self.classes.max(1)], squared_length: 0. };
        let (mut right, mut squares) = (left.clone(), 0.);
        for (part, amount) in samples.iter().map(|sample| vector(sample.1)) {
            right.add(part, amount);
            squares += amount * amount;
        }
        let uncut = right.squared_length / count;
        let least = (LEAST_GAIN * self.samples.len() as f64).max(CHANCE_GAIN);
        let (mut best, mut to_beat) = (None, least * (squares - uncut) / count + 1e-9 * squares);
        for (at, pair) in (1..).zip(samples.windows(2)) {
            let (part, amount) = vector(pair[0].1);
            left.add(part, amount);
            right.add(part, -amount);
            if pair[0].0 < pair[1].0 && at.min(samples.len() - at) >= LEAST_LEAF {
                let gain = left.squared_length / at as f64
                    + right.squared_length / (count - at as f64)
                    - uncut;
                if gain > to_beat {
                    (best, to_beat) =
                        (Some(Cut { rows: rows.clone(), at: rows.start + at, gain }), gain);
                }
            }
        }
        best
    }
}
