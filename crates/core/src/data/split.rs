use super::select;
use crate::internal::{check, ensure, numbers, permutation, with_rng};
use crate::{Result, Tensor};
use std::collections::BTreeMap;

/// Rows divided at random into two sets, each an `(x, y)`.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Split {
    /// The rows to train on.
    pub train: (Tensor, Tensor),
    /// The rows held out.
    pub validation: (Tensor, Tensor),
}

/// Holds out `fraction` of the rows.
///
/// ```
/// # use tealight_core::{data, randn};
/// let split = data::split(&randn((10, 3))?, &randn(10)?, 0.2)?;
/// assert_eq!(split.validation.0.dims(), [2, 3]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub fn split(x: &Tensor, y: &Tensor, fraction: f64) -> Result<Split> {
    split_by(x, y, &vec![0; check::rows(x, y)?], fraction)
}

/// Holds out `fraction` of each class in `y`. Every class keeps at least one row to train on.
pub fn split_stratified(x: &Tensor, y: &Tensor, fraction: f64) -> Result<Split> {
    ensure!(
        check::rows(x, y)? == y.elem_count(),
        "stratifying needs one label a row, but the labels have shape {:?}",
        y.dims()
    );
    let labels = numbers::<f64>(y)?;
    split_by(x, y, &labels.iter().map(|label| (label + 0.).to_bits()).collect::<Vec<_>>(), fraction)
}

fn split_by(x: &Tensor, y: &Tensor, classes: &[u64], fraction: f64) -> Result<Split> {
    let (train, validation) = split_rows(classes, fraction)?;
    Ok(Split { train: select(x, y, &train)?, validation: select(x, y, &validation)? })
}

/// The numbers of the training and validation rows, given each row's class.
pub fn split_rows(classes: &[u64], fraction: f64) -> Result<(Vec<u32>, Vec<u32>)> {
    ensure!(
        fraction > 0. && fraction < 1.,
        "the fraction to hold out is {fraction}; it must be between 0 and 1"
    );
    let order = with_rng(|rng| permutation(classes.len(), rng));
    let mut sizes = BTreeMap::new();
    classes.iter().for_each(|class| *sizes.entry(class).or_insert(0usize) += 1);
    // Rounding the running total, and not each class, keeps the whole as near the fraction as it can be.
    let (mut seen, mut held) = (0, 0);
    for size in sizes.values_mut() {
        seen += *size;
        *size = ((seen as f64 * fraction).round() as usize)
            .saturating_sub(held)
            .min(*size - 1)
            .min((*size as f64 * fraction).ceil() as usize);
        held += *size;
    }
    ensure!(
        held > 0,
        "holding out {fraction} of {} rows in {} classes leaves none to validate on; add rows or hold out more",
        classes.len(),
        sizes.len()
    );
    Ok(order.into_iter().partition(|&row| match sizes.get_mut(&classes[row as usize]) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    }))
}
