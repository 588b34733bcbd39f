//! Products along dimensions. They are made of multiplications alone, so their gradients are right at zeros too.

use super::convert::in_f32;
use super::sum::kept_dims;
use crate::{DType, Dim, Dims, Result, Tensor};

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

impl Tensor {
    /// The product over `dims`. That of integers is `i64`.
    #[track_caller]
    pub fn prod<D: Dims>(&self, dims: D) -> Result<Self> {
        in_widest(&self.merged(&dims.to_indexes(self.shape(), "prod")?)?, |x| {
            let mut x = x.clone();
            loop {
                x = match x.dim(-1)? {
                    0 => return x.sum(-1)? + 1,
                    1 => return x.squeeze(-1),
                    len => {
                        let parts = x.split_with_sizes(&[len / 2, len / 2, len % 2], -1)?;
                        Self::cat(&[&(&parts[0] * &parts[1])?, &parts[2]], -1)?
                    }
                }
            }
        })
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
        self.along("cumprod", dim, |x, dim| {
            in_widest(x, |x| {
                // Each round takes in what lies twice as far back.
                let (mut x, len, mut reach) = (x.copy()?, x.dims()[dim], 1);
                while reach < len {
                    let later =
                        (x.narrow(dim, reach, len - reach)? * x.narrow(dim, 0, len - reach))?;
                    (x, reach) = (Self::cat(&[x.narrow(dim, 0, reach)?, later], dim)?, 2 * reach);
                }
                Ok(x)
            })
        })
    }
}
