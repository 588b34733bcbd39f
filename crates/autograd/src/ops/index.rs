//! Picking and adding whole slices by position. Each of the two is the other's gradient.

use super::convert::in_f32;
use super::integers::check_summable;
use super::operand::promoted;
use crate::internal::{check, ensure, error, numbers};
use crate::{DType, Dim, Dims, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};

/// Integers as contiguous `u32`, once they are known to be below `size`. Every operation that takes
/// indices from a user gets them from this one.
pub struct Indices {
    /// What a message calls one of them.
    pub what: &'static str,
    pub size: usize,
    /// Whether negative ones count from the end.
    pub wraps: bool,
}

impl Operation for Indices {
    fn name(&self) -> &'static str {
        "indices"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (&Self { what, size, wraps }, mut x, mut list) = (self, x[0].clone(), Vec::new());
        if wraps && x.dtype().is_int() && x.dtype() != DType::U32 {
            let from_end =
                |at: i64| if (-(size as i64)..0).contains(&at) { at + size as i64 } else { at };
            x = x.to_summable()?.with_numbers(numbers(&x)?.into_iter().map(from_end).collect())?;
        }
        check::indices(what, &x, size, &mut list)?;
        Ok(crate::candle::Tensor::from_vec(list, x.shape(), x.device())?.into())
    }
}

impl Indices {
    /// `indexes`, checked, on the device of `x`.
    #[track_caller]
    pub fn of(self, name: &str, indexes: &Tensor, x: &Tensor) -> Result<Tensor> {
        self.call(&[indexes]).map_err(|fault| error!("in {name}, {fault}"))?.to_device(x.device())
    }

    pub fn below(size: usize) -> Self {
        Self { what: "index", size, wraps: false }
    }
}

/// It takes a tensor and a vector of places along this dimension.
pub struct IndexSelect(pub usize);

impl Operation for IndexSelect {
    fn name(&self) -> &'static str {
        "index_select"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let (x, places) = (inputs[0], inputs[1]);
        let dims = x.dims_with(self.0, places.elem_count());
        Ok(match check::room(&dims, x.dtype(), x.device())? {
            0 => Tensor::zeros(dims, x.dtype(), x.device())?.into(),
            _ => x.contiguous()?.data.index_select(&places.data, self.0)?.into(),
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let sums = IndexSum { dim: self.0, size: pass.dims(0)[self.0] };
        pass.each(|_| sums.of(pass.grad(), &pass.input(1)?))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Integers
    }
}

/// Zeros that are `size` long in `dim`, with each slice of the first input added at its place in the second.
#[derive(Clone, Copy)]
pub struct IndexSum {
    pub dim: usize,
    pub size: usize,
}

impl Operation for IndexSum {
    fn name(&self) -> &'static str {
        "index_add"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        let (x, places) = (inputs[0], inputs[1]);
        check_summable(self.name(), x, places.elem_count())?;
        let zeros = Tensor::zeros(x.dims_with(self.dim, self.size), x.dtype(), x.device())?;
        Ok(match x.elem_count() {
            0 => zeros.into(),
            _ => zeros.data.index_add(&places.data, &x.contiguous()?.data, self.dim)?.into(),
        })
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| IndexSelect(self.dim).call(&[pass.grad(), &pass.input(1)?]))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Integers
    }
}

impl IndexSum {
    #[track_caller]
    pub fn of(self, x: &Tensor, places: &Tensor) -> Result<Tensor> {
        in_f32(&x.to_summable()?, |x| self.call(&[x, places]))
    }
}

/// Reverses these dimensions.
#[derive(Clone)]
pub struct Flip(pub Vec<usize>);

impl Operation for Flip {
    fn name(&self) -> &'static str {
        "flip"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let reversed = |x: Tensor, &dim: &usize| x.take(dim, (0..x.dims()[dim]).rev());
        Ok(self.0.iter().try_fold(x[0].clone(), reversed)?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| self.clone().call(&[pass.grad()]))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

impl Tensor {
    fn list(&self, places: impl IntoIterator<Item = usize>) -> Result<Self> {
        Self::from_iter(places.into_iter().map(|place| place as u32), self.device())
    }

    /// The given places of `dim`, which are within its size.
    #[track_caller]
    pub(crate) fn take(&self, dim: usize, places: impl IntoIterator<Item = usize>) -> Result<Self> {
        IndexSelect(dim).call(&[self, &self.list(places)?])
    }

    /// Zeros that are `size` long in `dim`, with this tensor added at the given places of it.
    #[track_caller]
    pub(super) fn put(
        &self,
        dim: usize,
        size: usize,
        places: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        IndexSum { dim, size }.of(self, &self.list(places)?)
    }

    /// The places of `dim` that the vector `indexes` lists.
    #[track_caller]
    pub fn index_select<D: Dim>(&self, indexes: &Self, dim: D) -> Result<Self> {
        let given = indexes.dims();
        ensure!(
            given.len() <= 1,
            "index_select got indices of shape {given:?}; flatten them to a vector"
        );
        self.along("index_select", dim, |x, dim| {
            let places = Indices::below(x.dims()[dim]).of("index_select", indexes, x)?;
            IndexSelect(dim).call(&[x, &places.flatten_all()?])
        })
    }

    /// The rows of this matrix that the vector `ids` lists.
    #[track_caller]
    pub fn embedding(&self, ids: &Self) -> Result<Self> {
        ensure!(
            self.rank() == 2,
            "embedding got a table of shape {:?}; it must be a matrix",
            self.dims()
        );
        self.index_select(ids, 0)
    }

    /// A copy with each slice of `source` added at the place of `dim` that the vector `indexes` gives it.
    #[track_caller]
    pub fn index_add<D: Dim>(&self, indexes: &Self, source: &Self, dim: D) -> Result<Self> {
        let [base, source] = promoted("index_add", self, source)?;
        base.along("index_add", dim, |x, dim| {
            let (dims, given, size) = (x.dims(), indexes.dims(), x.dims()[dim]);
            let source = if source.rank() == 0 { source.reshape(1)? } else { source };
            ensure!(
                given.len() <= 1 && source.dims() == x.dims_with(dim, indexes.elem_count()),
                "index_add got indices of shape {given:?} and a source of {:?} for dimension {dim} of {dims:?}; give a vector, and a slice of the source for each",
                source.dims()
            );
            let places = Indices::below(size).of("index_add", indexes, x)?.flatten_all()?;
            (x + IndexSum { dim, size }.of(&source, &places))?.to_dtype(x.to_signed()?.dtype())
        })
    }

    /// Reverses each of `dims`.
    #[track_caller]
    pub fn flip<D: Dims>(&self, dims: D) -> Result<Self> {
        Flip(dims.to_indexes(self.shape(), "flip")?).call(&[self])
    }
}
