//! Picking and placing single numbers. Each keeps its own position, except along one dimension, where
//! an index gives its place.

use super::convert::in_f32;
use super::index::Indices;
use super::integers::check_summable;
use super::operand::promoted;
use crate::internal::{ensure, error, numbers};
use crate::{DType, Dim, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};

/// It takes a tensor and indices, whose shapes differ only in this dimension.
pub struct Gather(pub usize);

impl Operation for Gather {
    fn name(&self) -> &'static str {
        "gather"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let (x, places) = (inputs[0], inputs[1]);
        Ok(match places.elem_count() {
            0 => Tensor::zeros(places.shape(), x.dtype(), x.device())?.into(),
            _ => x.contiguous()?.data.gather(&places.contiguous()?.data, self.0)?.into(),
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, places) = (pass.grad(), pass.input(1)?);
        let zeros = Tensor::spread(0.into(), pass.dims(0), grad.dtype(), grad.device())?;
        pass.each(|_| Placing { dim: self.0, how: Some(Scatter::Sum) }.of(&zeros, &places, grad))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Integers
    }
}

/// What [`Tensor::scatter_reduce`] makes of the numbers that meet in one place.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Scatter {
    /// Their sum.
    Sum,
    /// Their product.
    Prod,
    /// Their mean, which is rounded down for integers.
    Mean,
    /// The greatest. Ties share the gradient.
    Amax,
    /// The least.
    Amin,
}

/// It takes a base, indices, and a source of the indices' shape.
#[derive(Clone, Copy)]
pub struct Placing {
    pub dim: usize,
    /// None if the last number to come stays. It is never the mean, which is composed.
    pub how: Option<Scatter>,
}

impl Operation for Placing {
    fn name(&self) -> &'static str {
        match self.how {
            None => "scatter",
            Some(Scatter::Sum) => "scatter_add",
            Some(_) => "scatter_reduce",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let [base, places, source] = [x[0].contiguous()?, x[1].contiguous()?, x[2].contiguous()?];
        Ok(match self.how {
            _ if source.elem_count() == 0 => base.copy()?,
            None => base.data.scatter(&places.data, &source.data, self.dim)?.into(),
            Some(Scatter::Sum) => {
                if base.dtype().is_int() {
                    let all = Tensor::cat(&[&base, &source], self.dim)?;
                    check_summable(self.name(), &all, all.dims()[self.dim])?;
                }
                base.data.scatter_add(&places.data, &source.data, self.dim)?.into()
            }
            Some(how) if base.dtype().is_int() => self.fold(x, |a: i64, b| match how {
                Scatter::Prod => a.checked_mul(b),
                _ => Some(if how == Scatter::Amax { a.max(b) } else { a.min(b) }),
            })?,
            Some(how) => self.fold(x, |a: f64, b| match how {
                Scatter::Prod => Some(a * b),
                _ => Some(if a.is_nan() || if how == Scatter::Amax { a > b } else { a < b } {
                    a
                } else {
                    b
                }),
            })?,
        }
        .into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, places) = (pass.grad(), &pass.input(1)?);
        let gathered = |x: &Tensor| Gather(self.dim).call(&[x, places]);
        let summed = |base: &Tensor, x: &Tensor| {
            Self { how: Some(Scatter::Sum), ..*self }.of(base, places, x)
        };
        pass.each(|input| match (self.how, input) {
            (Some(Scatter::Sum), 0) => Ok(grad.clone()),
            (Some(Scatter::Sum), _) => gathered(grad),
            (None, 0) => self.of(grad, places, &gathered(grad)?.filled(0)?),
            (None, _) => {
                let own = places.places(self.dim)?;
                let nobody = Tensor::spread(0.into(), grad.dims(), DType::U32, grad.device())?;
                let winners = gathered(&self.of(&nobody, places, &own)?)?;
                gathered(grad)?.masked_fill(&winners.ne(own)?, 0.)
            }
            (Some(Scatter::Prod), 0) => self.of(grad, places, &pass.input(2)?),
            // The product of the others, with no division by zero. One zero among them stays a factor.
            (Some(Scatter::Prod), _) => {
                let (source, none) = (pass.input(2)?, grad.filled(0)?);
                let others = |x: &Tensor| gathered(&summed(&none, x)?)? - x;
                let is_zero = source.eq(0)?;
                let safe = source.masked_fill(&is_zero, 1.)?;
                let zeros = others(&is_zero.to_dtype(source.dtype())?)?;
                let factor = others(&source.masked_fill(&source.ne(0)?, 0.)?)?;
                let factor =
                    factor.masked_fill(&zeros.gt(1)?, 0.)?.masked_fill(&zeros.eq(0)?, 1.)?;
                gathered(&self.of(&(grad * pass.input(0))?, places, &safe)?)? / safe * &factor
            }
            _ => {
                let y = pass.output(0)?;
                let stayed = pass.input(0)?.eq(&y)?.to_dtype(y.dtype())?;
                let came = pass.input(2)?.eq(gathered(&y))?.to_dtype(y.dtype())?;
                let share = (grad / summed(&stayed, &came))?;
                if input == 0 { share * stayed } else { gathered(&share)? * came }
            }
        })
    }

    fn keeps(&self) -> Keeps {
        if matches!(self.how, None | Some(Scatter::Sum)) { Keeps::Integers } else { Keeps::Both }
    }
}

impl Placing {
    #[track_caller]
    pub fn of(self, base: &Tensor, places: &Tensor, source: &Tensor) -> Result<Tensor> {
        if self.how.is_none() {
            return self.call(&[base, places, source]);
        }
        let y = in_f32(&base.to_summable()?, |base| {
            self.call(&[base, places, &source.to_dtype(base.dtype())?])
        });
        y?.to_dtype(if base.dtype() == DType::U32 { DType::I64 } else { base.dtype() })
    }

    /// Candle only adds and overwrites.
    fn fold<T: crate::candle::WithDType>(
        self,
        x: &[&Tensor],
        join: impl Fn(T, T) -> Option<T>,
    ) -> Result<Tensor> {
        let (size, len) = (x[0].dims()[self.dim], x[1].dims()[self.dim]);
        let (mut all, inner) =
            (numbers(x[0])?, x[0].dims()[self.dim + 1..].iter().product::<usize>());
        for (at, (place, term)) in numbers::<u32>(x[1])?.into_iter().zip(numbers(x[2])?).enumerate()
        {
            let result = &mut all[(at / inner / len * size + place as usize) * inner + at % inner];
            *result = join(*result, term).ok_or_else(|| {
                error!("scatter_reduce multiplies {result} by {term}, which I64 cannot hold; convert the tensors with to_dtype")
            })?;
        }
        x[0].with_numbers(all)
    }
}

impl Tensor {
    /// Each number comes from its own position, except along `dim`, where `indexes` gives the place.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let x = Tensor::new(&[[1f32, 2.], [3., 4.]], &Device::Cpu)?;
    /// let picks = Tensor::new(&[[1u32], [0]], &Device::Cpu)?;
    /// assert_eq!(x.gather(&picks, 1)?.to_vec2::<f32>()?, [[2.], [3.]]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn gather<D: Dim>(&self, indexes: &Self, dim: D) -> Result<Self> {
        let picked = self.along("gather", dim, |x, dim| {
            // As in PyTorch, no indices at all may have any shape.
            if indexes.elem_count() == 0 {
                return x.narrow(dim, 0, 0);
            }
            let places = x.checked_places("gather", indexes, dim)?;
            Gather(dim).call(&[&x.corner(&places.dims_with(dim, x.dims()[dim]))?, &places])
        });
        picked?.reshape(indexes.shape())
    }

    /// A copy with each number of `source` put where [`gather`](Self::gather) would take it from. Of
    /// several for one place, the last stays.
    #[track_caller]
    pub fn scatter<D: Dim>(&self, indexes: &Self, source: &Self, dim: D) -> Result<Self> {
        self.scattered("scatter", indexes, source, dim, |dim, [x, places, source]| {
            Placing { dim, how: None }.of(x, places, source)
        })
    }

    /// A copy with each number of `source` added where [`gather`](Self::gather) would take it from.
    #[track_caller]
    pub fn scatter_add<D: Dim>(&self, indexes: &Self, source: &Self, dim: D) -> Result<Self> {
        self.scattered("scatter_add", indexes, source, dim, |dim, [x, places, source]| {
            Placing { dim, how: Some(Scatter::Sum) }.of(x, places, source)
        })
    }

    /// [`scatter_add`](Self::scatter_add) with another way to join the numbers, this tensor's own among them.
    #[track_caller]
    pub fn scatter_reduce<D: Dim>(
        &self,
        indexes: &Self,
        source: &Self,
        dim: D,
        how: Scatter,
    ) -> Result<Self> {
        self.scattered("scatter_reduce", indexes, source, dim, |dim, all| {
            reduced(dim, all, how, true)
        })
    }

    /// [`scatter_reduce`](Self::scatter_reduce) with `include_self=False`: this tensor's numbers
    /// stay only where no other comes.
    #[track_caller]
    pub fn scatter_reduce_without_self<D: Dim>(
        &self,
        indexes: &Self,
        source: &Self,
        dim: D,
        how: Scatter,
    ) -> Result<Self> {
        self.scattered("scatter_reduce", indexes, source, dim, |dim, all| {
            reduced(dim, all, how, false)
        })
    }

    /// Runs `place` on the parts of this tensor and of `source` that `indexes` covers.
    #[track_caller]
    fn scattered(
        &self,
        name: &str,
        indexes: &Self,
        source: &Self,
        dim: impl Dim,
        place: impl FnOnce(usize, [&Self; 3]) -> Result<Self>,
    ) -> Result<Self> {
        let [base, source] = promoted(name, self, source)?;
        base.along(name, dim, |x, dim| {
            let places = x.checked_places(name, indexes, dim)?;
            let source = if source.rank() == 0 { source.reshape(1)? } else { source };
            let (given, wanted) = (source.dims(), places.dims());
            ensure!(
                given.len() == wanted.len() && given.iter().zip(wanted).all(|(a, b)| a >= b),
                "{name} got a source of shape {given:?} for indices of {wanted:?}; it needs a number for each"
            );
            let block = places.dims_with(dim, x.dims()[dim]);
            let y = place(dim, [&x.corner(&block)?, &places, &source.corner(wanted)?])?;
            match block == x.dims() {
                true => Ok(y),
                false => x.slice_assign(&Vec::from_iter(block.iter().map(|&len| 0..len)), &y),
            }
        })
    }

    /// The first places of each dimension.
    fn corner(&self, dims: &[usize]) -> Result<Self> {
        (0..dims.len()).try_fold(self.clone(), |x, dim| x.narrow(dim, 0, dims[dim]))
    }

    fn checked_places(&self, name: &str, indexes: &Self, dim: usize) -> Result<Self> {
        let indexes = if indexes.rank() == 0 { &indexes.reshape(1)? } else { indexes };
        let (dims, given) = (self.dims(), indexes.dims());
        ensure!(
            given.len() == dims.len()
                && (0..dims.len()).all(|it| it == dim || given[it] <= dims[it]),
            "{name} got indices of shape {given:?} for the shape {dims:?}; they need as many dimensions, and no larger sizes except in dimension {dim}"
        );
        Indices::below(dims[dim]).of(name, indexes, self)
    }
}

fn reduced(
    dim: usize,
    [x, places, source]: [&Tensor; 3],
    how: Scatter,
    with_self: bool,
) -> Result<Tensor> {
    let placing = |how| Placing { dim, how };
    let start = match how {
        _ if with_self => x.clone(),
        Scatter::Sum | Scatter::Mean => placing(None).of(x, places, &source.filled(0)?)?,
        Scatter::Prod => placing(None).of(x, places, &source.filled(1)?)?,
        // A start that no number can lose to, and that ties with none but the very end of the range.
        Scatter::Amax | Scatter::Amin => {
            let range = super::integers::range(x.dtype());
            let end = match (x.dtype().is_int(), how == Scatter::Amax) {
                (true, true) => source.filled(*range.start() as i64)?,
                (true, false) => source.filled(*range.end() as i64)?,
                (false, is_max) => {
                    source.filled(if is_max { f64::NEG_INFINITY } else { f64::INFINITY })?
                }
            };
            placing(None).of(x, places, &end)?
        }
    };
    if how != Scatter::Mean {
        return placing(Some(how)).of(&start, places, source);
    }
    let sum = placing(Some(Scatter::Sum));
    let y = in_f32(&start.to_summable()?, |start| {
        let ones = Tensor::spread(1.into(), places.dims(), start.dtype(), start.device())?;
        let counts = sum.of(&start.filled(u8::from(with_self))?, places, &ones)?.maximum(1)?;
        let sums = sum.of(start, places, source)?;
        if sums.dtype().is_int() { sums.floor_divide(counts) } else { sums / counts }
    });
    y?.to_dtype(x.to_signed()?.dtype())
}
