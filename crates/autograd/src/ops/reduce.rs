//! Sums and extremes along dimensions.

use crate::candle::{self, shape::Dim, shape::Dims};
use crate::internal::{Locked, ensure, fits_kernels, from_floats, from_packed};
use crate::{DType, Form, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::tensor::{Reduce, Strided, running_sums};

struct Reduction {
    how: Reduce,
    /// In rising order.
    dims: Vec<usize>,
    /// Whether they stay, with a size of 1.
    keep: bool,
}

impl Reduction {
    fn squeezed(&self, y: candle::Tensor) -> Result<Outputs> {
        let gone = self.dims.iter().rev().filter(|_| !self.keep);
        Ok(gone.into_iter().try_fold(y, |y, &dim| y.squeeze(dim))?.into())
    }

    fn unsqueezed(&self, y: &Tensor) -> Result<Tensor> {
        self.dims.iter().filter(|_| !self.keep).try_fold(y.clone(), |y, &dim| y.unsqueeze(dim))
    }

    fn kept_dims(&self, dims: &[usize]) -> Vec<usize> {
        (0..dims.len()).map(|dim| if self.dims.contains(&dim) { 1 } else { dims[dim] }).collect()
    }
}

impl Operation for Reduction {
    fn name(&self) -> &'static str {
        match self.how {
            Reduce::Sum => "sum",
            Reduce::Max => "max",
            Reduce::Min => "min",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let x = x[0];
        let extreme = |y: candle::Tensor, &dim: &usize| {
            let extreme =
                if self.how == Reduce::Max { y.max_keepdim(dim)? } else { y.min_keepdim(dim)? };
            // Candle passes NaN by.
            let nan = Tensor::from(extreme.clone()).filled(f64::NAN)?.data;
            y.ne(&y)?.max_keepdim(dim)?.where_cond(&nan, &extreme)
        };
        self.squeezed(match self.how {
            _ if x.elem_count() == 0 => {
                candle::Tensor::zeros(self.kept_dims(x.dims()), x.dtype(), x.device())?
            }
            Reduce::Sum => x.data.force_contiguous()?.sum_keepdim(&*self.dims)?,
            Reduce::Max | Reduce::Min => {
                self.dims.iter().try_fold(x.data.force_contiguous()?, extreme)?
            }
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let grad = self.unsqueezed(pass.grad())?;
        pass.each(|_| {
            if self.how == Reduce::Sum {
                return grad.broadcast_as(pass.dims(0));
            }
            // Ties share the gradient equally.
            let x = pass.input(0)?;
            let hits = (x.eq(&self.unsqueezed(&pass.output(0)?)?)?.to_dtype(x.dtype())?
                + x.ne(&x)?.to_dtype(x.dtype()))?;
            &grad / hits.sum_keepdim(&*self.dims) * &hits
        })
    }

    fn keeps(&self) -> Keeps {
        if self.how == Reduce::Sum { Keeps::Nothing } else { Keeps::Both }
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        self.squeezed(
            from_packed(self.how.over(x[0], &self.dims), &self.kept_dims(x[0].dims))?.data,
        )
    }
}

/// The sums so far along a dimension.
struct Cumsum(usize);

impl Operation for Cumsum {
    fn name(&self) -> &'static str {
        "cumsum"
    }

    /// Each round adds what lies twice as far back.
    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (mut sums, len, mut reach) = (x[0].force_contiguous()?, x[0].dims()[self.0], 1);
        while reach < len {
            sums = (&sums + sums.narrow(self.0, 0, len - reach)?.pad_with_zeros(self.0, reach, 0))?;
            reach *= 2;
        }
        Ok(sums.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| pass.grad().flip(&[self.0])?.cumsum(self.0)?.flip(&[self.0]))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        Ok(from_floats(running_sums(x[0], self.0), x[0].dims)?.into())
    }
}

macro_rules! extremes {
    ($how:ident, $word:literal: $one:ident, $keepdim:ident, $all:ident, $position:ident, $position_keepdim:ident) => {
        #[doc = concat!("The ", $word, " along `dim`, or NaN if there is one. Ties share the gradient.")]
        #[track_caller]
        pub fn $one<D: Dim>(&self, dim: D) -> Result<Self> {
            self.reduce(Reduce::$how, vec![dim.to_index(self.shape(), stringify!($one))?], false)
        }

        #[doc = concat!("[`", stringify!($one), "`](Self::", stringify!($one), "), leaving a size of 1.")]
        #[track_caller]
        pub fn $keepdim<D: Dim>(&self, dim: D) -> Result<Self> {
            self.reduce(Reduce::$how, vec![dim.to_index(self.shape(), stringify!($one))?], true)
        }

        #[doc = concat!("The ", $word, " of all the numbers.")]
        #[track_caller]
        pub fn $all(&self) -> Result<Self> {
            self.reduce(Reduce::$how, (0..self.rank()).collect(), false)
        }

        #[doc = concat!("Where the ", $word, " is along `dim`, as `u32`: the first of a tie.")]
        pub fn $position<D: Dim>(&self, dim: D) -> Result<Self> {
            let dim = dim.to_index(self.shape(), stringify!($position))?;
            self.$position_keepdim(dim)?.squeeze(dim)
        }

        #[doc = concat!("[`", stringify!($position), "`](Self::", stringify!($position), "), leaving a size of 1.")]
        pub fn $position_keepdim<D: Dim>(&self, dim: D) -> Result<Self> {
            self.detach().position(Reduce::$how, dim.to_index(self.shape(), stringify!($position))?)
        }
    };
}

impl Tensor {
    extremes!(Max, "greatest": max, max_keepdim, max_all, argmax, argmax_keepdim);
    extremes!(Min, "least": min, min_keepdim, min_all, argmin, argmin_keepdim);

    /// The sum over `dims`. That of integers is `i64`.
    #[track_caller]
    pub fn sum<D: Dims>(&self, dims: D) -> Result<Self> {
        self.reduce(Reduce::Sum, dims.to_indexes(self.shape(), "sum")?, false)
    }

    /// [`sum`](Self::sum), leaving sizes of 1.
    #[track_caller]
    pub fn sum_keepdim<D: Dims>(&self, dims: D) -> Result<Self> {
        self.reduce(Reduce::Sum, dims.to_indexes(self.shape(), "sum")?, true)
    }

    /// The sum of all the numbers.
    #[track_caller]
    pub fn sum_all(&self) -> Result<Self> {
        self.reduce(Reduce::Sum, (0..self.rank()).collect(), false)
    }

    /// The sums so far along `dim`. Those of integers are `i64`.
    #[track_caller]
    pub fn cumsum<D: Dim>(&self, dim: D) -> Result<Self> {
        Cumsum(dim.to_index(self.shape(), "cumsum")?).call(&[&self.summable()?])
    }

    fn summable(&self) -> Result<Self> {
        if self.dtype().is_int() { self.to_dtype(DType::I64) } else { Ok(self.clone()) }
    }

    #[track_caller]
    pub(super) fn reduce(&self, how: Reduce, mut dims: Vec<usize>, keep: bool) -> Result<Self> {
        dims.sort_unstable();
        let reduction = Reduction { how, dims, keep };
        if how == Reduce::Sum {
            return reduction.call(&[&self.summable()?]);
        }
        self.check_has_extreme(reduction.name(), &reduction.dims)?;
        reduction.call(&[self])
    }

    fn check_has_extreme(&self, name: &str, dims: &[usize]) -> Result<()> {
        let sizes = self.dims();
        ensure!(
            dims.iter().all(|&dim| sizes[dim] > 0),
            "{name} over {dims:?} of the shape {sizes:?} has no numbers to choose from; give it at least one"
        );
        Ok(())
    }

    fn position(&self, how: Reduce, dim: usize) -> Result<Self> {
        self.check_has_extreme(if how == Reduce::Max { "argmax" } else { "argmin" }, &[dim])?;
        let (mut dims, len) = (self.dims().to_vec(), self.dims()[dim]);
        dims[dim] = 1;
        if fits_kernels(self) && self.elem_count() > 0 {
            let positions = how.positions(Locked::new([&self.data]).of(&self.data)?, dim);
            return Self::from_vec(positions, dims, self.device());
        }
        let hits = self
            .ne(self)?
            .where_cond(&self.ne(self)?, &self.eq(&self.reduce(how, vec![dim], true)?)?)?;
        let mut line = vec![1; dims.len()];
        line[dim] = len;
        let positions = Self::arange(0, len as u32, self.device())?.reshape(line)?;
        hits.where_cond(&positions, &positions.filled(len as f64)?)?.min_keepdim(dim)
    }
}
