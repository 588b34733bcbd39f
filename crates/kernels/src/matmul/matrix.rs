//! Slices seen as matrices. The constructors check the bounds that every unsafe loop relies on.

use std::marker::PhantomData;
use std::ops::Range;

/// A slice seen as a matrix.
#[derive(Clone, Copy, Debug)]
pub struct Matrix<'a> {
    /// Starts at the first element, and holds all the others.
    data: &'a [f32],
    rows: usize,
    cols: usize,
    strides: (usize, usize),
}

impl<'a> Matrix<'a> {
    /// A matrix stored row after row.
    #[inline]
    pub fn new(data: &'a [f32], rows: usize, cols: usize) -> Self {
        assert!(Some(data.len()) == rows.checked_mul(cols));
        Self { data, rows, cols, strides: (cols, 1) }
    }

    /// The matrix with `data[row * strides.0 + col * strides.1]` at each row and column. Elements may
    /// repeat, and `data` may go on after the last. Unless a stride is 1, each product copies it first.
    #[inline]
    pub fn strided(data: &'a [f32], rows: usize, cols: usize, strides: (usize, usize)) -> Self {
        let fits = extent(rows, cols, strides).is_some_and(|extent| extent <= data.len());
        assert!(fits, "{} numbers do not hold {rows} by {cols} at strides {strides:?}", data.len());
        // A stride that is never taken may be any number, even one that would overflow.
        let taken = |len, stride| if len > 1 && rows > 0 && cols > 0 { stride } else { 1 };
        Self { data, rows, cols, strides: (taken(rows, strides.0), taken(cols, strides.1)) }
    }

    /// The transpose, without a copy.
    #[inline]
    pub fn t(self) -> Self {
        Self { rows: self.cols, cols: self.rows, strides: (self.strides.1, self.strides.0), ..self }
    }

    #[inline(always)]
    pub(crate) fn data(self) -> &'a [f32] {
        self.data
    }

    #[inline(always)]
    pub(crate) fn rows(self) -> usize {
        self.rows
    }

    #[inline(always)]
    pub(crate) fn cols(self) -> usize {
        self.cols
    }

    /// How far apart the rows are, and the columns.
    #[inline(always)]
    pub(crate) fn strides(self) -> (usize, usize) {
        self.strides
    }

    /// Whether the numbers of each row lie side by side.
    #[inline(always)]
    pub(crate) fn is_row_major(self) -> bool {
        self.strides.1 == 1
    }

    /// Whether the numbers of each row lie side by side, or those of each column.
    #[inline(always)]
    pub(crate) fn has_unit_stride(self) -> bool {
        self.is_row_major() || self.t().is_row_major()
    }

    /// The matrix or its transpose, whichever has the runs in memory as its rows.
    #[inline(always)]
    pub(crate) fn as_stored(self) -> Self {
        if self.is_row_major() { self } else { self.t() }
    }

    /// What it has of those rows and columns.
    #[inline(always)]
    pub(crate) fn block(self, rows: Range<usize>, cols: Range<usize>) -> Self {
        let (top, left) = (rows.start, cols.start);
        let (rows, cols) = (top..rows.end.min(self.rows), left..cols.end.min(self.cols));
        let data = match rows.is_empty() || cols.is_empty() {
            true => &[],
            false => &self.data[top * self.strides.0 + left * self.strides.1..],
        };
        Self { data, rows: rows.len(), cols: cols.len(), ..self }
    }

    /// The elements, row after row.
    pub(crate) fn elements(self) -> impl Iterator<Item = f32> {
        let Self { data, rows, cols, strides: (down, across) } = self;
        (0..rows).flat_map(move |row| (0..cols).map(move |col| data[row * down + col * across]))
    }

    /// The same matrix with a unit stride, which may take a `copy`.
    pub(crate) fn gathered(self, copy: &'a mut Vec<f32>) -> Self {
        if self.has_unit_stride() {
            return self;
        }
        *copy = crate::room(self.rows * self.cols);
        self.elements().for_each(|element| copy.push(element));
        Self::new(copy, self.rows, self.cols)
    }
}

/// The matrix that a product writes. Each row's numbers lie side by side, and no two rows overlap.
pub(crate) struct MatrixMut<'a> {
    start: *mut f32,
    rows: usize,
    cols: usize,
    stride: usize,
    borrow: PhantomData<&'a mut [f32]>,
}

// SAFETY: it stands for a `&mut [f32]`, and a shared reference to it gives only a raw pointer.
unsafe impl Send for MatrixMut<'_> {}
// SAFETY: as above.
unsafe impl Sync for MatrixMut<'_> {}

impl<'a> MatrixMut<'a> {
    /// A matrix stored row after row.
    #[inline(always)]
    pub fn new(data: &'a mut [f32], rows: usize, cols: usize) -> Self {
        assert!(Some(data.len()) == rows.checked_mul(cols));
        // SAFETY: the slice holds the rows.
        unsafe { Self::from_raw(data.as_mut_ptr(), rows, cols, cols) }
    }

    /// Rows that start `stride` apart. What lies between and after them is left alone.
    #[inline(always)]
    pub fn strided(data: &'a mut [f32], rows: usize, cols: usize, stride: usize) -> Self {
        let fits = extent(rows, cols, (stride, 1)).is_some_and(|extent| extent <= data.len());
        assert!(fits && stride >= cols);
        let stride = if rows > 1 && cols > 0 { stride } else { cols };
        // SAFETY: the slice holds the rows, and they do not overlap.
        unsafe { Self::from_raw(data.as_mut_ptr(), rows, cols, stride) }
    }

    /// For threads whose rows interleave, and for memory that holds no values yet.
    ///
    /// # Safety
    /// `stride >= cols`. For `'a`, the rows can be written and nothing else uses them. They hold
    /// values if a product is to accumulate.
    #[inline(always)]
    pub unsafe fn from_raw(start: *mut f32, rows: usize, cols: usize, stride: usize) -> Self {
        Self { start, rows, cols, stride, borrow: PhantomData }
    }

    /// The rows and the columns.
    #[inline(always)]
    pub fn size(&self) -> (usize, usize) {
        (self.rows, self.cols)
    }

    #[inline(always)]
    pub fn stride(&self) -> usize {
        self.stride
    }

    pub fn zero(self) {
        // SAFETY: it may write its rows.
        (0..self.rows).for_each(|row| unsafe { self.at(row, 0).write_bytes(0, self.cols) })
    }

    /// The address of an element.
    #[inline(always)]
    pub fn at(&self, row: usize, col: usize) -> *mut f32 {
        self.start.wrapping_add(row * self.stride + col)
    }
}

/// How many numbers there are from a matrix's first element to its last, unless a size overflows.
#[inline(always)]
fn extent(rows: usize, cols: usize, strides: (usize, usize)) -> Option<usize> {
    if rows.checked_mul(cols)? == 0 {
        return Some(0);
    }
    let (down, across) = ((rows - 1).checked_mul(strides.0)?, (cols - 1).checked_mul(strides.1)?);
    down.checked_add(across)?.checked_add(1)
}

/// `range` in pieces of `size`, the last one shorter.
#[inline(always)]
pub(super) fn pieces(mut range: Range<usize>, size: usize) -> impl Iterator<Item = Range<usize>> {
    std::iter::from_fn(move || {
        let piece = range.start..range.end.min(range.start.saturating_add(size));
        range.start = piece.end;
        (!piece.is_empty()).then_some(piece)
    })
}
