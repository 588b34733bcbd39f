//! Reading and writing numbers through strides.

use super::build;
use std::borrow::Cow;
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

    /// Whether one number stands for several.
    pub(super) fn is_broadcast(&self) -> bool {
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

impl<'a> Strided<'a> {
    /// The numbers row after row. They are copied only if they have to be.
    #[inline]
    pub fn contiguous(self) -> Cow<'a, [f32]> {
        if self.is_contiguous() { self.data[..self.count()].into() } else { self.in_order(&[]) }
    }

    /// The numbers as a [`Packed`] of this `order` would hold them.
    pub fn in_order(self, order: &[usize]) -> Cow<'a, [f32]> {
        // A long chunk has many rows, which a transposition needs to use whole cache lines.
        const CHUNK: usize = 1 << 15;
        let (reader, len) = (Reader::new(self, order), self.count());
        match reader.axes.is_empty() {
            true => self.data[..len].into(),
            false => build(len, len, CHUNK, |start, out| reader.read(start, out)).into(),
        }
    }
}

fn by_stride(strides: &[usize]) -> Vec<usize> {
    let mut order = Vec::from_iter(0..strides.len());
    order.sort_by_key(|&dim| Reverse(strides[dim]));
    order
}

/// A dimension, or several that are as good as one, with its stride in each of `N` tensors.
#[derive(Clone, Copy)]
struct Axis<const N: usize> {
    len: usize,
    strides: [usize; N],
}

/// The fewest axes that walk the dimensions in `order`, innermost first. There are at least two.
fn axes<const N: usize>(dims: &[usize], strides: [&[usize]; N], order: &[usize]) -> Vec<Axis<N>> {
    let mut axes: Vec<Axis<N>> = Vec::with_capacity(dims.len().max(2));
    for place in (0..dims.len()).rev() {
        let dim = *order.get(place).unwrap_or(&place);
        let axis = Axis { len: dims[dim], strides: strides.map(|strides| strides[dim]) };
        match axes.last_mut() {
            _ if axis.len == 1 => {}
            Some(last) if last.strides.map(|it| it * last.len) == axis.strides => {
                last.len *= axis.len
            }
            _ => axes.push(axis),
        }
    }
    axes.resize(axes.len().max(2), Axis { len: 1, strides: [1; N] });
    axes
}

/// Where the number at `position` is, in each tensor.
fn offsets<const N: usize>(axes: &[Axis<N>], mut position: usize) -> [usize; N] {
    let mut offsets = [0; N];
    for axis in axes {
        let index = position % axis.len;
        position /= axis.len;
        offsets = std::array::from_fn(|which| offsets[which] + index * axis.strides[which]);
    }
    offsets
}

/// Hands out stretches of a tensor's numbers, in a chosen order.
pub(super) struct Reader<'a, T> {
    data: &'a [T],
    /// None if the numbers already lie in that order.
    axes: Vec<Axis<1>>,
}

impl<'a, T: Copy + Default> Reader<'a, T> {
    pub fn new(x: Strided<'a, T>, order: &[usize]) -> Self {
        let mut all = Vec::new();
        if !order.is_empty() || !x.is_contiguous() {
            all = axes(x.dims, [x.strides], order);
            if all[0].strides == [1] && all[1].len == 1 {
                all.clear();
            }
        }
        Self { data: x.data, axes: all }
    }

    pub fn stretch(&self, start: usize, len: usize) -> Cow<'a, [T]> {
        if self.axes.is_empty() {
            return self.data[start..][..len].into();
        }
        let mut copy = vec![T::default(); len];
        self.read(start, &mut copy);
        copy.into()
    }

    fn read(&self, mut position: usize, mut out: &mut [T]) {
        let [cols, rows] = [self.axes[0], self.axes[1]];
        while !out.is_empty() {
            // Whole rows up to the end of their matrix, or else a piece of one row.
            let (row, col) = (position / cols.len % rows.len, position % cols.len);
            let width = out.len().min(cols.len - col);
            let height =
                if width == cols.len { (rows.len - row).min(out.len() / width) } else { 1 };
            let (block, rest) = out.split_at_mut(height * width);
            let [start] = offsets(&self.axes, position);
            copy_block(&self.data[start..], (rows.strides[0], cols.strides[0]), block, width);
            (position, out) = (position + height * width, rest);
        }
    }
}

fn copy_block<T: Copy>(from: &[T], (stride, step): (usize, usize), block: &mut [T], width: usize) {
    // A transposition goes down strips that are a cache line wide.
    let strip = if step > 1 { 16 } else { width };
    for left in (0..width).step_by(strip) {
        for (row, to) in block.chunks_exact_mut(width).enumerate() {
            let (from, to) =
                (&from[row * stride + left * step..], &mut to[left..width.min(left + strip)]);
            match step {
                0 => to.fill(from[0]),
                1 => to.copy_from_slice(&from[..to.len()]),
                _ => to.iter_mut().enumerate().for_each(|(col, to)| *to = from[col * step]),
            }
        }
    }
}

/// Adds `terms` to the tensor of the same shape that `strides` see in `sums`. It may overlap itself.
pub fn add_into(sums: &mut [f32], strides: &[usize], terms: Strided) {
    if terms.count() == 0 {
        return;
    }
    let axes = axes(terms.dims, [strides, terms.strides], &by_stride(strides));
    let [cols, rows] = [axes[0], axes[1]];
    dispatch!(_simd => for corner in (0..terms.count()).step_by(rows.len * cols.len) {
        let [to, from] = offsets(&axes, corner);
        for row in 0..rows.len {
            let sums = &mut sums[to + row * rows.strides[0]..];
            let terms = &terms.data[from + row * rows.strides[1]..];
            match cols.strides {
                [1, 1] => for (sum, term) in sums[..cols.len].iter_mut().zip(&terms[..cols.len]) {
                    *sum += term
                },
                [to, from] => for col in 0..cols.len {
                    sums[col * to] += terms[col * from]
                },
            }
        }
    })
}
