//! From stacks of matrices to faer's matrices and back, and the checks on the way.

use crate::{check_precision, tensor_like};
use faer::{Mat, MatRef};
use tealight_core::autograd::Outputs;
use tealight_core::internal::{as_one_call, bail, check, ensure, error, numbers};
use tealight_core::{Result, Shape, Tensor};

/// What is wrong with one matrix, and the remedy: the end of a sentence about it.
pub(super) type Fault = String;

/// The sizes of the stack, and then the rows and columns of its matrices.
pub(super) fn sizes(x: &Tensor) -> (&[usize], usize, usize) {
    let (stack, matrix) = x.dims().split_at(x.rank() - 2);
    (stack, matrix[0], matrix[1])
}

/// The numbers of a stack, on the CPU.
struct Stack {
    values: Vec<f64>,
    rows: usize,
    columns: usize,
    /// Backward rules transpose a lot, and faer reads either order in place.
    is_transposed: bool,
}

impl Stack {
    fn of(x: &Tensor) -> Result<Self> {
        let ((_, rows, columns), is_transposed) = (sizes(x), !x.is_contiguous());
        let values = numbers(&if is_transposed { x.detach().t()? } else { x.detach() })?;
        Ok(Self { values, rows, columns, is_transposed })
    }

    fn matrix(&self, index: usize) -> MatRef<'_, f64> {
        let (rows, columns) = (self.rows, self.columns);
        let values = &self.values[index * rows * columns..][..rows * columns];
        match self.is_transposed {
            true => MatRef::from_column_major_slice(values, rows, columns),
            false => MatRef::from_row_major_slice(values, rows, columns),
        }
    }
}

/// Runs `compute` on each place of the `inputs`, which are stacked alike. Its results have these
/// `shapes`, a vector being a column. If the first of them is empty it is not run, and all are zeros.
pub(super) fn for_each_matrix<const I: usize, const O: usize>(
    name: &str,
    inputs: [&Tensor; I],
    shapes: [&[usize]; O],
    compute: impl Fn([MatRef<f64>; I]) -> Result<[Mat<f64>; O], Fault>,
) -> Result<Outputs> {
    let (stack, all) = (sizes(inputs[0]).0, inputs.map(Stack::of).into_iter());
    let (all, dims) = (all.collect::<Result<Vec<_>>>()?, shapes.map(|it| [stack, it].concat()));
    let counts = dims.iter().map(|dims| check::countable(dims)).collect::<Result<Vec<_>>>()?;
    let mut outputs = Vec::from_iter(counts.iter().map(|&count| Vec::with_capacity(count)));
    for index in 0..if counts[0] == 0 { 0 } else { stack.iter().product() } {
        let results = compute(std::array::from_fn(|input| all[input].matrix(index)))
            .map_err(|fault| error!("in {name}, {} {fault}", which(stack, index)))?;
        for (output, result) in outputs.iter_mut().zip(&results) {
            result.row_iter().for_each(|row| output.extend(row.iter()));
        }
    }
    let finished = outputs.into_iter().zip(counts).zip(dims).map(|((mut values, count), dims)| {
        values.resize(count, 0.);
        tensor_like(inputs[0], values, &dims)
    });
    finished.collect()
}

/// How a message calls the matrix at `index` of a stack.
pub(crate) fn which(stack: &[usize], mut index: usize) -> String {
    let mut place = stack.to_vec();
    for size in place.iter_mut().rev() {
        (*size, index) = (index % *size, index / *size);
    }
    if stack.is_empty() { "the matrix".into() } else { format!("matrix {place:?} of the stack") }
}

/// What a function reads of each matrix.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Shaped {
    Any,
    Square,
    Lower,
    Upper,
}

/// `x` is a stack of such matrices, and finite wherever it is read.
pub(crate) fn check_matrices(name: &str, x: &Tensor, shaped: Shaped) -> Result<()> {
    let dims = x.dims();
    ensure!(
        dims.len() >= 2,
        "{name} takes a matrix or a stack of them, but got the shape {dims:?}; add a dimension with unsqueeze"
    );
    check_precision(name, x)?;
    let (stack, rows, columns) = sizes(x);
    ensure!(
        shaped == Shaped::Any || rows == columns,
        "{name} takes square matrices, but got the shape {dims:?}; for others there are lstsq, qr and svd"
    );
    for (at, value) in numbers::<f64>(x)?.iter().enumerate().filter(|(_, it)| !it.is_finite()) {
        let (row, column) = (at / columns % rows, at % columns);
        if !(shaped == Shaped::Lower && column > row || shaped == Shaped::Upper && column < row) {
            bail!(
                "in {name}, {} has {value} in row {row}, column {column}; every number must be finite, and detect_anomaly finds where one stopped being so",
                which(stack, at / (rows * columns))
            )
        }
    }
    Ok(())
}

/// Whether `b` is to be taken as a vector for each matrix of `a`, by PyTorch's rule.
pub(super) fn is_vector(a: &Tensor, b: &Tensor) -> bool {
    b.rank() == 1 || b.dims() == &a.dims()[..a.rank() - 1]
}

/// Runs `solver` on `a` and its right-hand sides `b`, as matrices that are stacked alike.
#[track_caller]
pub(super) fn for_right_sides(
    name: &str,
    a: &Tensor,
    b: &Tensor,
    is_vector: bool,
    solver: impl FnOnce(&Tensor, &Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    as_one_call(|| {
        check::operands(name, a, b)?;
        let given = || format!("{name} got A of shape {:?} and B of {:?}", a.dims(), b.dims());
        let b = if is_vector { b.unsqueeze(b.rank())? } else { b.clone() };
        check_matrices(&format!("the right side of {name}"), &b, Shaped::Any)?;
        let ((left, rows, columns), (right, height, sides)) = (sizes(a), sizes(&b));
        ensure!(height == rows, "{}; B must have {rows} rows, as A has", given());
        let stack = (Shape::from(left).broadcast_shape_binary_op(&right.into(), ""))
            .map_err(|_| error!("{}; their stacks must broadcast", given()))?;
        let stacked = |rows, columns| [stack.dims(), &[rows, columns]].concat();
        let x = if left.is_empty() && !right.is_empty() {
            // One matrix is factorised once, for all the right sides together.
            let all = b.t()?.reshape((stack.elem_count() * sides, rows))?.t()?;
            solver(a, &all)?.t()?.reshape(stacked(sides, columns))?.t()?
        } else {
            solver(
                &a.broadcast_as(stacked(rows, columns))?,
                &b.broadcast_as(stacked(rows, sides))?,
            )?
        };
        if is_vector { x.squeeze(x.rank() - 1) } else { Ok(x) }
    })
}
