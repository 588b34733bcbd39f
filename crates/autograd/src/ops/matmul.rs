//! Products of matrices and of vectors.

use super::convert::in_f32;
use super::operand::{common_shape, promoted};
use crate::internal::{check, ensure, error};
use crate::{Operation, Outputs, Parts, Pass, Result, Tensor};

/// `[.., m, k]` times `[.., k, n]`, with the same leading sizes.
pub struct Matmul;

pub fn product_dims(a: &[usize], b: &[usize]) -> Vec<usize> {
    [&a[..a.len() - 1], &b[b.len() - 1..]].concat()
}

impl Operation for Matmul {
    fn name(&self) -> &'static str {
        "matmul"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (a, b, dims) = (x[0], x[1], product_dims(x[0].dims(), x[1].dims()));
        if a.elem_count() == 0 || b.elem_count() == 0 {
            return Ok(Tensor::zeros(dims, a.dtype(), a.device())?.into());
        }
        // Candle multiplies no integers. Each term of the sums is a column times a row.
        if a.dtype().is_int() {
            let term = |k: usize| a.narrow(-1, k, 1)?.broadcast_mul(&b.narrow(-2, k, 1)?);
            return Ok((1..a.dim(-1)?).try_fold(term(0)?, |sum, k| sum + term(k))?.into());
        }
        // Candle is wrong for some strides, so it gets one contiguous stack of matrices on each side.
        let stacked = |x: &Tensor| x.contiguous()?.data.reshape(((), x.dim(-2)?, x.dim(-1)?));
        Ok(stacked(a)?.matmul(&stacked(b)?)?.reshape(dims)?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|input| match input {
            0 => pass.grad().matmul(&pass.input(1)?.t()?),
            _ => pass.input(0)?.t()?.matmul(pass.grad()),
        })
    }
}

impl Tensor {
    /// PyTorch's `@`: the product of two matrices, or of each pair in two stacks, which broadcast. A
    /// vector counts as a row on the left and as a column on the right.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let a = Tensor::new(&[[1f32, 2.], [3., 4.]], &Device::Cpu)?;
    /// assert_eq!(a.matmul(&a)?.to_vec2::<f32>()?, [[7., 10.], [15., 22.]]);
    /// assert_eq!(a.matmul(&a.get(0)?)?.to_vec1::<f32>()?, [5., 11.]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn matmul(&self, rhs: &Self) -> Result<Self> {
        let ([x, y], a, b) = (promoted("matmul", self, rhs)?, self.dims(), rhs.dims());
        ensure!(
            !a.is_empty() && a.last() == b.get(b.len().saturating_sub(2)),
            "matmul cannot multiply {a:?} by {b:?}; the first needs as many columns as the second has rows"
        );
        let (x, y) = (x.to_summable()?, y.to_summable()?);
        let (left, right) = match (a, b) {
            (_, [_]) => return x.matmul(&y.unsqueeze(1)?)?.squeeze(-1),
            ([_], _) => return x.unsqueeze(0)?.matmul(&y)?.squeeze(-2),
            _ => (&a[..a.len() - 2], &b[..b.len() - 2]),
        };
        check::countable(&product_dims(a, b))?;
        if crate::trace::skips(left == right) {
            return Matmul.call(&[&x, &y]);
        }
        if right.is_empty() {
            // One tall product, whose gradient needs no sum over the stack.
            return Matmul.call(&[&x.flatten_to(-2)?, &y])?.reshape(product_dims(a, b));
        }
        let stack = common_shape("", left, right).map_err(|_| {
            error!("matmul cannot pair the matrices in {a:?} and {b:?}; each two leading sizes must be equal, or one of them 1")
        })?;
        let (a, b) = (stack.clone().extend(&a[left.len()..]), stack.extend(&b[right.len()..]));
        Matmul.call(&[&x.broadcast_as(a)?, &y.broadcast_as(b)?])
    }

    /// The same as [`matmul`](Self::matmul).
    #[track_caller]
    pub fn broadcast_matmul(&self, rhs: &Self) -> Result<Self> {
        self.matmul(rhs)
    }

    /// A matrix times a vector.
    #[track_caller]
    pub fn mv(&self, rhs: &Self) -> Result<Self> {
        let (a, b) = (self.dims(), rhs.dims());
        ensure!(
            a.len() == 2 && a[1..] == *b,
            "mv cannot multiply {a:?} by {b:?}; it takes [m, n] and [n]"
        );
        self.matmul(rhs)
    }

    /// The dot product of two vectors.
    #[track_caller]
    pub fn dot(&self, rhs: &Self) -> Result<Self> {
        let (a, b) = (self.dims(), rhs.dims());
        ensure!(
            a.len() == 1 && a == b,
            "dot cannot multiply {a:?} by {b:?}; it takes two vectors of one length"
        );
        let [a, b] = promoted("dot", self, rhs)?;
        in_f32(&a.to_summable()?, |a| (a * b.to_dtype(a.dtype()))?.sum_all())
    }

    /// Each number of this vector times each of another, as a matrix.
    #[track_caller]
    pub fn outer(&self, rhs: &Self) -> Result<Self> {
        let (a, b) = (self.dims(), rhs.dims());
        ensure!(
            a.len() == 1 && b.len() == 1,
            "outer got the shapes {a:?} and {b:?}; it takes two vectors"
        );
        self.unsqueeze(1)?.broadcast_mul(rhs)
    }
}
