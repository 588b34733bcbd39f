//! Products along dimensions. They are made of multiplications alone, so their gradients are right at zeros too.

use super::convert::in_f32;
use super::sum::kept_dims;
use crate::{DType, Dim, Dims, Operation, Outputs, Result, Tensor};

/// Runs `body` with the most digits and range at hand, since a part of a product can overflow where
/// the whole does not.
#[track_caller]
pub(super) fn in_widest(
    x: &Tensor,
    body: impl FnOnce(&Tensor) -> Result<Tensor>,
) -> Result<Tensor> {
    in_f32(&x.to_summable()?, |x| match x.dtype() == DType::F32 && x.device().is_cpu() {
        true => body(&x.to_dtype(DType::F64)?)?.to_dtype(DType::F32),
        false => body(x),
    })
}

/// The product along a dimension, which keeps a size of 1.
pub struct Prod(pub usize);

impl Operation for Prod {
    fn name(&self) -> &'static str {
        "prod"
    }

    /// Each round multiplies one half by the other.
    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let product = in_widest(x[0], |x| {
            let mut x = x.clone();
            loop {
                x = match x.dims()[self.0] {
                    0 => return x.sum_keepdim(self.0)? + 1,
                    1 => return x.copy(),
                    len => {
                        let parts = x.split_with_sizes(&[len / 2, len / 2, len % 2], self.0)?;
                        Tensor::cat(&[&(&parts[0] * &parts[1])?, &parts[2]], self.0)?
                    }
                }
            }
        });
        Ok(product?.into())
    }
}

/// The products so far along a dimension.
pub struct Cumprod(pub usize);

impl Operation for Cumprod {
    fn name(&self) -> &'static str {
        "cumprod"
    }

    /// Each round takes in what lies twice as far back.
    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (dim, len) = (self.0, x[0].dims()[self.0]);
        let products = in_widest(x[0], |x| {
            let (mut x, mut reach) = (x.copy()?, 1);
            while reach < len {
                let later = (x.narrow(dim, reach, len - reach)? * x.narrow(dim, 0, len - reach))?;
                (x, reach) = (Tensor::cat(&[x.narrow(dim, 0, reach)?, later], dim)?, 2 * reach);
            }
            Ok(x)
        });
        Ok(products?.into())
    }
}

impl Tensor {
    /// The product over `dims`. That of integers is `i64`.
    #[track_caller]
    pub fn prod<D: Dims>(&self, dims: D) -> Result<Self> {
        let (x, dim) = match dims.to_indexes(self.shape(), "prod")?[..] {
            [dim] => (self, dim),
            ref dims => (&self.merged(dims)?, self.rank() - dims.len()),
        };
        Prod(dim).call(&[x])?.squeeze(dim)
    }

    /// [`prod`](Self::prod), leaving sizes of 1.
    #[track_caller]
    pub fn prod_keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
        let dims = dims.to_indexes(self.shape(), "prod")?;
        self.prod(&dims)?.reshape(kept_dims(self.dims(), &dims))
    }

    /// The product of all the numbers.
    #[track_caller]
    pub fn prod_all(&self) -> Result<Self> {
        self.prod(self.every_dim())
    }

    /// The products so far along `dim`. Those of integers are `i64`.
    #[track_caller]
    pub fn cumprod<D: Dim>(&self, dim: D) -> Result<Self> {
        self.along("cumprod", dim, |x, dim| Cumprod(dim).call(&[x]))
    }
}
