//! Picking and adding by position. Two primitives, each the other's gradient, make all the rest.

use super::in_f32;
use crate::candle::{self, shape::Dim};
use crate::internal::{check, ensure};
use crate::{Result, Tensor};

/// Places along one dimension, all within its size.
#[derive(Clone)]
struct Places {
    list: candle::Tensor,
    dim: usize,
    size: usize,
}

impl Places {
    fn new(
        x: &Tensor,
        dim: usize,
        size: usize,
        places: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        let list =
            candle::Tensor::from_iter(places.into_iter().map(|place| place as u32), x.device())?;
        Ok(Self { list, dim, size })
    }

    fn zeros(&self, like: &Tensor, len: usize) -> Result<Tensor> {
        let mut dims = like.dims().to_vec();
        dims[self.dim] = len;
        Tensor::zeros(dims, like.dtype(), like.device())
    }

    /// What `x` has at each place.
    #[track_caller]
    fn take(self, name: &'static str, x: &Tensor) -> Result<Tensor> {
        let back = self.clone();
        let forward = move |x: &Tensor| match x.elem_count().min(self.list.elem_count()) {
            0 => self.zeros(x, self.list.elem_count()),
            _ => Ok(x.contiguous()?.data.index_select(&self.list, self.dim)?.into()),
        };
        x.mapped(name, forward, move |grad| back.clone().put("index_add", grad))
    }

    /// Zeros, with each of `x` added at its place.
    #[track_caller]
    fn put(self, name: &'static str, x: &Tensor) -> Result<Tensor> {
        let back = self.clone();
        let forward = move |x: &Tensor| match (self.zeros(x, self.size)?, x.elem_count()) {
            (zeros, 0) => Ok(zeros),
            (zeros, _) => {
                Ok(zeros.data.index_add(&self.list, &x.contiguous()?.data, self.dim)?.into())
            }
        };
        let dtype = x.dtype();
        let x = if dtype.is_int() { &x.to_dtype(crate::DType::I64)? } else { x };
        in_f32(x, |x| x.mapped(name, forward, move |grad| back.clone().take("index_select", grad)))?
            .to_dtype(dtype)
    }
}

/// The numbers of `indexes`, which are all below `size`.
fn checked(
    name: &str,
    indexes: &Tensor,
    size: usize,
) -> Result<impl Iterator<Item = usize> + use<>> {
    let mut list = Vec::new();
    check::indices("index", indexes, size, &mut list)
        .map_err(|fault| crate::internal::error!("in {name}, {fault}"))?;
    Ok(list.into_iter().map(|index| index as usize))
}

impl Tensor {
    /// The given places of `dim`, which are within its size.
    #[track_caller]
    pub(super) fn take(
        &self,
        name: &'static str,
        dim: usize,
        places: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        Places::new(self, dim, self.dims()[dim], places)?.take(name, self)
    }

    /// Zeros that are `size` long in `dim`, with this tensor added at the given places of it.
    #[track_caller]
    pub(super) fn put(
        &self,
        name: &'static str,
        dim: usize,
        size: usize,
        places: impl IntoIterator<Item = usize>,
    ) -> Result<Self> {
        Places::new(self, dim, size, places)?.put(name, self)
    }

    /// The places of `dim` that the vector `indexes` lists.
    #[track_caller]
    pub fn index_select<D: Dim>(&self, indexes: &Self, dim: D) -> Result<Self> {
        let (dim, given) = (dim.to_index(self.shape(), "index_select")?, indexes.dims());
        ensure!(
            given.len() == 1,
            "index_select got indices of shape {given:?}; flatten them to a vector"
        );
        self.take("index_select", dim, checked("index_select", indexes, self.dims()[dim])?)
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
        check::operands("index_add", self, source)?;
        let dim = dim.to_index(self.shape(), "index_add")?;
        let (dims, given, size) = (self.dims(), indexes.dims(), self.dims()[dim]);
        let wanted = [&dims[..dim], given, &dims[dim + 1..]].concat();
        ensure!(
            given.len() == 1 && source.dims() == wanted,
            "index_add got indices of shape {given:?} and a source of {:?} for dimension {dim} of {dims:?}; give a vector, and a slice of the source for each",
            source.dims()
        );
        self + source.put("index_add", dim, size, checked("index_add", indexes, size)?)
    }

    /// Each number comes from its own position, except along `dim`, where `indexes` gives the place.
    #[track_caller]
    pub fn gather<D: Dim>(&self, indexes: &Self, dim: D) -> Result<Self> {
        let positions = self.positions("gather", indexes, dim)?;
        self.flatten_all()?.take("gather", 0, positions)?.reshape(indexes.shape())
    }

    /// A copy with each number of `source` added where [`gather`](Self::gather) would take it from.
    #[track_caller]
    pub fn scatter_add<D: Dim>(&self, indexes: &Self, source: &Self, dim: D) -> Result<Self> {
        let positions = self.positions("scatter_add", indexes, dim)?;
        let terms = self.scattered("scatter_add", indexes, source)?;
        self + terms.put("scatter_add", 0, self.elem_count(), positions)?.reshape(self.shape())
    }

    /// A copy with each number of `source` put where [`gather`](Self::gather) would take it from. Of
    /// several for one place, the last stays.
    #[track_caller]
    pub fn scatter<D: Dim>(&self, indexes: &Self, source: &Self, dim: D) -> Result<Self> {
        let mut origins = Vec::from_iter(0..self.elem_count());
        for (origin, position) in
            (self.elem_count()..).zip(self.positions("scatter", indexes, dim)?)
        {
            origins[position] = origin;
        }
        let both =
            Self::cat(&[self.flatten_all()?, self.scattered("scatter", indexes, source)?], 0)?;
        both.take("scatter", 0, origins)?.reshape(self.shape())
    }

    #[track_caller]
    fn scattered(&self, name: &str, indexes: &Self, source: &Self) -> Result<Self> {
        check::operands(name, self, source)?;
        let (given, wanted) = (source.dims(), indexes.dims());
        ensure!(
            given == wanted,
            "{name} got a source of shape {given:?} for indices of {wanted:?}; make them equal"
        );
        source.flatten_all()
    }

    /// Where each of `indexes` points in this tensor, counted row after row.
    fn positions(&self, name: &'static str, indexes: &Self, dim: impl Dim) -> Result<Vec<usize>> {
        let (dim, dims, given) = (dim.to_index(self.shape(), name)?, self.dims(), indexes.dims());
        ensure!(
            given.len() == dims.len()
                && (0..dims.len()).all(|it| it == dim || given[it] <= dims[it]),
            "{name} got indices of shape {given:?} for the shape {dims:?}; they need as many dimensions, and no larger sizes except in dimension {dim}"
        );
        let strides = candle::Layout::contiguous(dims).stride().to_vec();
        let mut positions = vec![0];
        for (other, &len) in given.iter().enumerate() {
            let stride = if other == dim { 0 } else { strides[other] };
            positions = positions
                .iter()
                .flat_map(|start| (0..len).map(move |at| start + at * stride))
                .collect();
        }
        let places = checked(name, indexes, dims[dim])?;
        Ok(positions
            .iter()
            .zip(places)
            .map(|(start, place)| start + place * strides[dim])
            .collect())
    }

    /// Reverses each of `dims`.
    #[track_caller]
    pub fn flip(&self, dims: &[usize]) -> Result<Self> {
        let mut flipped = self.unchanged();
        for &dim in dims {
            let dim = dim.to_index(self.shape(), "flip")?;
            flipped = flipped.take("flip", dim, (0..self.dims()[dim]).rev())?;
        }
        Ok(flipped)
    }
}
