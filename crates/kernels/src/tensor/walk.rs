//! The one loop over strides: it cuts tensors of one shape into small matrices.

use super::strided::outwards;
use smallvec::SmallVec;
use std::ops::Range;

/// A dimension, or several that are as good as one, with its stride in each of `N` tensors.
#[derive(Clone, Copy)]
pub(super) struct Axis<const N: usize> {
    pub len: usize,
    pub strides: [usize; N],
}

/// The fewest axes that go through some dimensions, innermost first. There are at least two.
pub(super) struct Walk<const N: usize>(pub SmallVec<[Axis<N>; 4]>);

/// Whole rows of the first two axes, or a piece of one row.
#[derive(Clone, Copy)]
pub(super) struct Block<const N: usize> {
    /// How many numbers of the range come before it.
    pub before: usize,
    /// Where it starts in each tensor.
    pub starts: [usize; N],
    pub height: usize,
    pub width: usize,
}

impl<const N: usize> Walk<N> {
    /// `order` is as in a `Packed`.
    pub fn new(dims: &[usize], strides: [&[usize]; N], order: &[usize]) -> Self {
        let mut axes = SmallVec::<[Axis<N>; 4]>::new();
        for dim in outwards(dims.len(), order) {
            let axis = Axis { len: dims[dim], strides: strides.map(|strides| strides[dim]) };
            match axes.last_mut() {
                _ if axis.len == 1 => {}
                Some(last) if last.strides.map(|it| it * last.len) == axis.strides => {
                    last.len *= axis.len
                }
                _ => axes.push(axis),
            }
        }
        while axes.len() < 2 {
            axes.push(Axis { len: 1, strides: [1; N] })
        }
        Self(axes)
    }

    #[inline(always)]
    pub fn cols(&self) -> Axis<N> {
        self.0[0]
    }

    #[inline(always)]
    pub fn rows(&self) -> Axis<N> {
        self.0[1]
    }

    /// Visits the numbers whose places in the walk are in `range`.
    #[inline(always)]
    pub fn blocks(&self, range: Range<usize>, mut visit: impl FnMut(Block<N>)) {
        let (axes, mut index) = (&self.0[..], SmallVec::<[usize; 6]>::from_elem(0, self.0.len()));
        let (index, mut rest, mut before) = (&mut index[..], range.start, 0);
        for (index, axis) in index.iter_mut().zip(axes) {
            if rest > 0 {
                (*index, rest) = (rest % axis.len, rest / axis.len);
            }
        }
        while before < range.len() {
            let (left, below) = (range.len() - before, axes[1].len - index[1]);
            let width = left.min(axes[0].len - index[0]);
            let height = match width == axes[0].len {
                true if below * width <= left => below,
                true => left / width,
                false => 1,
            };
            let mut starts = [0; N];
            for (index, axis) in index.iter().zip(axes) {
                for (start, stride) in starts.iter_mut().zip(axis.strides) {
                    *start += index * stride;
                }
            }
            visit(Block { before, starts, height, width });
            (before, index[0], index[1]) = (before + height * width, 0, index[1] + height);
            for outer in 2..axes.len() {
                if index[outer - 1] < axes[outer - 1].len {
                    break;
                }
                (index[outer - 1], index[outer]) = (0, index[outer] + 1);
            }
        }
    }
}
