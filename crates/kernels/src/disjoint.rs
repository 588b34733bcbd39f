//! An output whose rows belong to different threads, and interleave.

use crate::matmul::MatrixMut;
use crate::tensor::{Packed, Strided};
use std::marker::PhantomData;

/// A `&mut [f32]` that several threads write, each in its own places.
#[derive(Clone, Copy)]
pub(crate) struct Disjoint<'a> {
    start: *mut f32,
    len: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: it stands for a `&mut [f32]`, and only its unsafe methods reach the numbers.
unsafe impl Send for Disjoint<'_> {}
// SAFETY: as above.
unsafe impl Sync for Disjoint<'_> {}

impl<'a> Disjoint<'a> {
    pub fn new(all: &'a mut [f32]) -> Self {
        Self { start: all.as_mut_ptr(), len: all.len(), borrow: PhantomData }
    }

    /// Asks for `len` numbers from `start` to be brought into the cache.
    #[inline(always)]
    pub fn prefetch(self, start: usize, len: usize) {
        crate::address::prefetch_from(self.start.wrapping_add(start), len)
    }

    /// `len` numbers from `start`.
    ///
    /// # Safety
    /// Nothing else uses them while the slice lives.
    #[inline(always)]
    pub unsafe fn slice(self, start: usize, len: usize) -> &'a mut [f32] {
        assert!(start <= self.len && len <= self.len - start);
        // SAFETY: they are within the slice, and the caller's alone.
        unsafe { std::slice::from_raw_parts_mut(self.start.add(start), len) }
    }

    /// Rows that are `stride` apart, from `start`. There is at least one.
    ///
    /// # Safety
    /// Nothing else uses those rows while the matrix lives.
    #[inline(always)]
    pub unsafe fn rows(
        self,
        start: usize,
        (rows, cols): (usize, usize),
        stride: usize,
    ) -> MatrixMut<'a> {
        assert!(stride >= cols && start + (rows - 1) * stride + cols <= self.len);
        // SAFETY: they are within the slice, do not overlap, and are the caller's alone.
        unsafe { MatrixMut::from_raw(self.start.add(start), rows, cols, stride) }
    }
}

/// The outputs of a kernel whose last dimension has no gaps, and whose others keep the order in memory
/// of an input's. What was a transposed view going in is then as good as one coming out.
pub(crate) struct Layout<const N: usize> {
    pub strides: [usize; N],
    order: Vec<usize>,
    len: usize,
}

impl<const N: usize> Layout<N> {
    /// For the leading dimensions of `x`, which has one more, and a last one of `width`.
    pub fn like(x: Strided, width: usize) -> Self {
        assert_eq!(x.dims.len(), N + 1);
        let mut order = Vec::from_iter(0..N);
        if !x.strides.contains(&0) {
            order.sort_by_key(|&dim| std::cmp::Reverse(x.strides[dim]));
        }
        let (mut strides, mut len) = ([0; N], width);
        for &dim in order.iter().rev() {
            strides[dim] = len;
            len = len.checked_mul(x.dims[dim]).expect("the output fits in memory");
        }
        order.push(N);
        Self { strides, order: if order.is_sorted() { Vec::new() } else { order }, len }
    }

    pub fn zeros(&self) -> Packed {
        Packed { values: vec![0.; self.len], order: self.order.clone() }
    }
}
