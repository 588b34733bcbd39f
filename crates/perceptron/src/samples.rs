//! Labelled rows, checked.

use tealight_core::internal::{check, ensure, error, list};
use tealight_core::{DType, Device, Result, Tensor};

/// The position of each row's label among `labels`.
pub(crate) fn classes(x: &Tensor, y: &Tensor, labels: &[f64]) -> Result<Vec<usize>> {
    let class = |(row, label): (usize, f64)| {
        labels.iter().position(|&known| known == label).ok_or_else(|| {
            let known = list(labels.iter().map(|&label| label as i64));
            error!(
                "the label in row {row} is {label}, but the classes are {known}; relabel the row"
            )
        })
    };
    given_labels(x, y)?.into_iter().enumerate().map(class).collect()
}

fn given_labels(x: &Tensor, y: &Tensor) -> Result<Vec<f64>> {
    let rows = check::rows(x, y)?;
    ensure!(
        matches!(x.dims(), [_, (1..)]) && matches!(y.dims(), [_] | [_, 1]),
        "expected x of shape [{rows}, features] and y of shape [{rows}] or [{rows}, 1], but got {:?} and {:?}",
        x.dims(),
        y.dims()
    );
    in_f64(y)?.flatten_all()?.to_vec1()
}

fn in_f64(tensor: &Tensor) -> Result<Tensor> {
    tensor.detach().to_device(&Device::Cpu)?.to_dtype(DType::F64)
}

/// Two classes of points in `f64`, for geometry.
pub(crate) struct Points {
    pub x: Vec<Vec<f64>>,
    /// 1 for the positive class and -1 for the other.
    pub signs: Vec<f64>,
}

impl Points {
    /// The labels are 0 and 1, or -1 and 1.
    pub fn new(x: &Tensor, y: &Tensor) -> Result<Self> {
        let off = given_labels(x, y)?.into_iter().find(|&label| label == 0. || label == -1.);
        let signs =
            classes(x, y, &[off.unwrap_or(0.), 1.])?.into_iter().map(|class| [-1., 1.][class]);
        check::finite_tensor("x", x)?;
        Ok(Self { x: in_f64(x)?.to_vec2()?, signs: signs.collect() })
    }

    pub fn width(&self) -> usize {
        self.x[0].len()
    }

    /// The least and the greatest value of a column among `rows`.
    pub fn range(&self, rows: &[usize], column: usize) -> (f64, f64) {
        let values = rows.iter().map(|&row| self.x[row][column]);
        values.fold((f64::INFINITY, f64::NEG_INFINITY), |(low, high), v| (low.min(v), high.max(v)))
    }
}
