//! Which rows each network is not shown.
//!
//! Every row is held out from exactly two networks. How far those two disagree on it tells how much
//! the mean of all the networks gains over the mean of two, so the saved model can be scored.

use crate::columns::Table;
use crate::columns::splits::{Groups, Times};
use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use tealight_core::Result;
use tealight_core::internal::{ensure, permutation, with_rng};

const LEAST_ROWS: usize = 10;
/// One row in this many is among the latest, and one group in this many is new at a time.
const PARTS: usize = 5;
/// Rows that are close in time err together, so the latest count as this many units.
const PERIODS: usize = 20;
/// No more groups are tried as new ones once this many rows of this many groups have been.
const ENOUGH: [usize; 2] = [1_500, 30];
/// With fewer different rows than this, a table is a list of cases that will come again.
const FEW_CASES: usize = 30;

#[derive(Clone, Debug, Default)]
pub(crate) struct Fold {
    pub training: Vec<usize>,
    pub held: Vec<usize>,
    /// Cuts the held-out rows into a few parts that share no unit.
    pub parts: Vec<usize>,
}

#[derive(Debug)]
pub(crate) struct Folds {
    pub folds: Vec<Fold>,
    /// For each of the table's rows, the first row of those that are held out with it.
    pub units: Vec<usize>,
    /// How many networks the saved model is the mean of.
    pub members: usize,
    pub notice: Option<String>,
}

/// On few rows, networks differ more from each other, cost little, and need the most rows each.
fn networks(rows: usize) -> usize {
    match rows {
        ..5_000 => 10,
        5_000..20_000 => 8,
        _ => 6,
    }
}

/// Every pair of an even number of networks, in rounds in which each network plays once.
fn tournament(networks: usize) -> Vec<[usize; 2]> {
    let last = networks - 1;
    let pair = move |round, i| {
        if i == 0 { [round, last] } else { [(round + i) % last, (round + last - i) % last] }
    };
    (0..last).flat_map(|round| (0..networks / 2).map(move |i| pair(round, i))).collect()
}

impl Folds {
    pub fn new(table: &Table) -> Result<Self> {
        let (rows, classes) = (table.target.known_rows(), table.target.classes.len());
        let (name, count) = (&table.name, rows.len());
        ensure!(
            count >= LEAST_ROWS,
            "{name} has too few rows: {count} with a target, where training needs at least {LEAST_ROWS}; add more"
        );
        ensure!(
            classes * 3 <= count * 2,
            "{name} has too few rows for its classes: {count} rows and {classes} classes; check that --target names the right column"
        );
        let (units, notice) = match &table.splits.groups {
            Some(Groups(_, groups)) => (firsts(table, &rows, |row| groups[row]), None),
            None => copies(table, &rows),
        };
        // Dealt in the order of the target, so that each fold has its share of every class or range.
        let leaders: Vec<_> = rows.iter().copied().filter(|&row| units[row] == row).collect();
        ensure!(
            leaders.len() > 1,
            "{name} has one group only, so none can be held out; leave --group out"
        );
        let order = with_rng(|rng| permutation(leaders.len(), rng));
        let mut leaders: Vec<_> = order.into_iter().map(|at| leaders[at as usize]).collect();
        leaders.sort_by(|&a, &b| table.target.rows[a].total_cmp(&table.target.rows[b]));
        let networks = networks(count).min(2 * leaders.len());
        let mut pairs = vec![[0; 2]; units.len()];
        leaders
            .iter()
            .zip(tournament(networks).iter().cycle())
            .for_each(|(&row, pair)| pairs[row] = *pair);

        let fold = |network| {
            let (held, training): (Vec<_>, _) =
                rows.iter().partition(|&&row| pairs[units[row]].contains(&network));
            let partner = |&row: &usize| pairs[units[row]].iter().sum::<usize>() - network;
            Fold { parts: held.iter().map(partner).collect(), training, held }
        };
        Ok(Self { folds: (0..networks).map(fold).collect(), units, members: networks, notice })
    }

    /// Folds that hold out the latest rows, or new groups, or the latest rows of new groups, each from
    /// this many `networks`. There are none if the rows cannot be parted so.
    pub fn shifted(
        &self,
        table: &Table,
        times: Option<&Times>,
        groups: Option<&Groups>,
        networks: usize,
    ) -> Option<Self> {
        let rows = table.target.known_rows();
        let (earlier, later) = match times {
            Some(Times(_, times)) => by_time(rows, times)?,
            None => (rows.clone(), rows),
        };
        let (mut units, mut parts) = (Vec::from_iter(0..table.lines.len()), Vec::new());
        if let Some(Groups(_, groups)) = groups {
            units = firsts(table, &later, |row| groups[row]);
            let leaders = Vec::from_iter(later.iter().filter(|&&row| units[row] == row));
            let (order, mut tried) = (with_rng(|rng| permutation(leaders.len(), rng)), [0; 2]);
            for part in 0..PARTS.min(leaders.len()) {
                let new: HashSet<_> = order
                    .iter()
                    .skip(part)
                    .step_by(PARTS)
                    .map(|&at| groups[*leaders[at as usize]])
                    .collect();
                let those = |rows: &[usize], are_new: bool| {
                    Vec::from_iter(
                        rows.iter().copied().filter(|&row| new.contains(&groups[row]) == are_new),
                    )
                };
                let held = those(&later, true);
                tried = [tried[0] + held.len(), tried[1] + new.len()];
                parts.push((those(&earlier, false), held));
                if tried[0] >= ENOUGH[0] && tried[1] >= ENOUGH[1] {
                    break;
                }
            }
        } else {
            let period = later.len().div_ceil(PERIODS);
            later.chunks(period).for_each(|rows| rows.iter().for_each(|&row| units[row] = rows[0]));
            parts.push((earlier, later));
        }
        parts.retain(|(training, _)| training.len() > 1);
        let folds = parts.into_iter().flat_map(|(training, held)| {
            vec![Fold { training, held, parts: Vec::new() }; networks]
        });
        Some(Self { folds: folds.collect(), units, members: self.members, notice: None })
            .filter(|own| !own.folds.is_empty())
    }
}

/// The rows before the latest, with any that have no time, and the latest in order.
fn by_time(rows: Vec<usize>, times: &[f64]) -> Option<(Vec<usize>, Vec<usize>)> {
    let (mut earlier, mut rows): (Vec<_>, Vec<_>) =
        rows.into_iter().partition(|&row| times[row].is_nan());
    rows.sort_by(|&a, &b| times[a].total_cmp(&times[b]));
    // Rows of one moment stay on one side.
    let moment = times[*rows.get(rows.len() - rows.len() / PARTS)?];
    let before = |is_early: fn(&f64, &f64) -> bool| {
        rows.partition_point(|&row| is_early(&times[row], &moment))
    };
    let cut =
        [before(f64::lt), before(f64::le)].into_iter().find(|cut| (1..rows.len()).contains(cut))?;
    earlier.extend(rows.drain(..cut));
    Some((earlier, rows))
}

/// For each row, the first of `rows` that has its `key`.
fn firsts<K: Hash + Eq>(table: &Table, rows: &[usize], key: impl Fn(usize) -> K) -> Vec<usize> {
    let (mut seen, mut firsts) = (HashMap::new(), Vec::from_iter(0..table.lines.len()));
    rows.iter().for_each(|&row| firsts[row] = *seen.entry(key(row)).or_insert(row));
    firsts
}

/// Joins the rows that have the same inputs, since a network that had seen one would know the rest.
///
/// Repeats that new rows will have too stay apart: holding them all out would hide a common case.
fn copies(table: &Table, rows: &[usize]) -> (Vec<usize>, Option<String>) {
    let mut units = firsts(table, rows, |row| {
        let mut hasher = DefaultHasher::new();
        table.inputs.iter().for_each(|(_, values)| hasher.write_u64(values.rank(row).to_bits()));
        hasher.finish()
    });
    let mut sizes = vec![0usize; units.len()];
    rows.iter().for_each(|&row| sizes[units[row]] += 1);
    let cases: Vec<_> = rows.iter().copied().filter(|&row| sizes[row] > 0).collect();
    if cases.len() == rows.len() {
        return (units, None);
    }
    // The chance that two rows agree, were their columns drawn apart.
    let agreement = table.inputs.iter().map(|(_, values)| {
        let mut keys: Vec<_> = cases.iter().map(|&row| values.rank(row).to_bits()).collect();
        keys.sort_unstable();
        keys.chunk_by(|a, b| a == b)
            .map(|run| (run.len() as f64 / keys.len() as f64).powi(2))
            .sum::<f64>()
    });
    let by_chance =
        cases.len() < FEW_CASES || agreement.product::<f64>() * cases.len() as f64 > 0.25;
    let mut counts: Vec<_> = cases.iter().map(|&row| sizes[row]).collect();
    let usual = *counts.select_nth_unstable(cases.len() / 2).1;
    for &row in rows {
        let size = sizes[units[row]];
        if by_chance || (size > 10 * usual && size * 100 > rows.len()) {
            units[row] = row;
        }
    }
    let copies = rows.iter().filter(|&&row| units[row] != row).count();
    let notice = (copies * 10 >= rows.len()).then(|| {
        format!("{copies} of the {} rows repeat another's inputs; they were held out together, so the score is that for new rows", rows.len())
    });
    (units, notice)
}
