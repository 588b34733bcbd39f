//! Slices seen as tensors.

use crate::fresh::Fresh;
use std::cmp::Reverse;

/// A slice seen as a tensor. `data` starts at its first number.
#[derive(Clone, Copy, Debug)]
pub struct Strided<'a, T = f32> {
    /// The numbers, and perhaps others between and after them.
    pub data: &'a [T],
    /// The size of each dimension.
    pub dims: &'a [usize],
    /// How far apart neighbours are in each dimension.
    pub strides: &'a [usize],
}

/// A result with no gaps. It keeps its input's order in memory, so a channels-last image stays one.
#[derive(Debug, Default)]
pub struct Packed<T = f32> {
    /// The numbers.
    pub values: Vec<T>,
    /// The dimensions from the outermost in memory to the innermost, or none for their own order.
    pub order: Vec<usize>,
}

impl<T> Strided<'_, T> {
    /// How many numbers there are.
    #[inline]
    pub fn count(&self) -> usize {
        self.dims.iter().product()
    }

    /// Whether the numbers lie row after row, with no gaps.
    #[inline]
    pub fn is_contiguous(&self) -> bool {
        let mut expected = 1;
        self.dims.iter().zip(self.strides).rev().all(|(&len, &stride)| {
            let fits = len == 1 || stride == expected;
            expected *= len;
            fits
        })
    }

    /// Panics unless `data` holds every number. The unsafe loops rely on it.
    #[inline]
    pub(super) fn check(&self) {
        let reach = |last: usize, (&len, &stride): (&usize, &usize)| {
            last.checked_add((len - 1).checked_mul(stride)?)
        };
        let count = self.dims.iter().try_fold(1, |count: usize, &len| count.checked_mul(len));
        let last = || self.dims.iter().zip(self.strides).try_fold(0, reach);
        assert!(self.dims.len() == self.strides.len() && count.is_some());
        assert!(count == Some(0) || last().is_some_and(|last| last < self.data.len()));
    }

    /// Whether one number stands for several.
    pub fn is_broadcast(&self) -> bool {
        self.dims.iter().zip(self.strides).any(|(&len, &stride)| len > 1 && stride == 0)
    }

    /// The order in memory, as in [`Packed`].
    pub fn order(&self) -> Vec<usize> {
        if self.is_contiguous() || self.is_broadcast() {
            Vec::new()
        } else {
            by_stride(self.strides)
        }
    }
}

pub(super) fn by_stride(strides: &[usize]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..strides.len());
    order.sort_by_key(|&dim| Reverse(strides[dim]));
    order
}

/// The dimensions from the innermost in memory to the outermost, given an `order` as in [`Packed`].
pub(super) fn outwards(rank: usize, order: &[usize]) -> impl Iterator<Item = usize> {
    let is_whole = order.len() == rank && (0..rank).all(|dim| order.contains(&dim));
    assert!(order.is_empty() || is_whole, "{order:?} is no order of {rank} dimensions");
    (0..rank).rev().map(|place| *order.get(place).unwrap_or(&place))
}

/// One dimension of a [`Packed`], which is then blocks of `[len, inner]`. Each has `inner` lines.
#[derive(Clone, Copy)]
pub(crate) struct Lines {
    pub len: usize,
    pub inner: usize,
}

impl Lines {
    pub fn of(dims: &[usize], order: &[usize], dim: usize) -> Self {
        let within = outwards(dims.len(), order).take_while(|&other| other != dim);
        Self { len: dims[dim], inner: within.map(|dim| dims[dim]).product() }
    }

    #[inline(always)]
    pub fn block(self) -> usize {
        self.len * self.inner
    }

    /// How many numbers lie side by side.
    pub fn lanes(self) -> usize {
        if self.inner == 1 { self.len } else { self.inner }
    }
}

/// The outputs of a kernel whose last dimension has no gaps, and whose others keep the order in memory
/// of an input's. What was a transposed view going in is then as good as one coming out.
pub(crate) struct Layout<const N: usize> {
    pub numbers: Fresh,
    pub strides: [usize; N],
    pub width: usize,
    order: Vec<usize>,
}

impl<const N: usize> Layout<N> {
    /// For the leading dimensions of `x`, which has one more, and a last one of `width`.
    pub fn like(x: Strided, width: usize) -> Self {
        assert_eq!(x.dims.len(), N + 1);
        let mut order =
            if x.strides.contains(&0) { (0..N).collect() } else { by_stride(&x.strides[..N]) };
        let (mut strides, mut len) = ([0; N], width);
        for &dim in order.iter().rev() {
            strides[dim] = len;
            len = len.checked_mul(x.dims[dim]).expect("the output fits in memory");
        }
        order.push(N);
        let order = if order.is_sorted() { Vec::new() } else { order };
        Self { numbers: Fresh::new(len), strides, width, order }
    }

    /// # Safety
    /// Every number has been written.
    pub unsafe fn finish(self) -> Packed {
        // SAFETY: the caller's promise.
        Packed { values: unsafe { self.numbers.finish() }, order: self.order }
    }
}
