//! A result that is written once, with no zeros first. [`Fresh`] is the memory. [`build`] hands it out
//! in stretches, for the kernels that write in order and so need no unsafe code of their own.

use crate::isa::Isa;
use crate::matmul::MatrixMut;
use crate::vector::{Span, Vector, for_spans};
use crate::{room, threads};
use std::mem::MaybeUninit;
use std::ops::Range;

/// Room that several threads write, each in places of its own.
pub(crate) struct Fresh<T = f32> {
    memory: Vec<T>,
    start: *mut T,
    len: usize,
}

// SAFETY: only unsafe code reaches the numbers through a shared reference.
unsafe impl<T: Send> Sync for Fresh<T> {}

impl<T: Copy + Default> Fresh<T> {
    #[inline]
    pub fn new(len: usize) -> Self {
        let mut memory = room(len);
        Self { start: memory.as_mut_ptr(), memory, len }
    }

    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn at(&self, offset: usize) -> *mut T {
        self.start.wrapping_add(offset)
    }

    /// # Safety
    /// Nothing else uses `range` while the stretch lives.
    #[inline(always)]
    pub unsafe fn stretch(&self, range: Range<usize>) -> Stretch<'_, T> {
        assert!(range.start <= range.end && range.end <= self.len);
        // SAFETY: it is within the room, and the caller's alone.
        Stretch(unsafe { std::slice::from_raw_parts_mut(self.at(range.start).cast(), range.len()) })
    }

    /// # Safety
    /// Every number has been written.
    #[inline]
    pub unsafe fn finish(mut self) -> Vec<T> {
        // SAFETY: the caller's promise.
        unsafe { self.memory.set_len(self.len) };
        self.memory
    }
}

impl Fresh {
    /// Rows that are `stride` apart, from `start`.
    ///
    /// # Safety
    /// Nothing else uses them while the matrix lives. They hold numbers if a product is to accumulate.
    #[inline(always)]
    pub unsafe fn rows(&self, start: usize, size: (usize, usize), stride: usize) -> MatrixMut<'_> {
        let (rows, cols) = size;
        assert!(stride >= cols && (rows == 0 || start + (rows - 1) * stride + cols <= self.len));
        // SAFETY: they are within the room, do not overlap, and are the caller's alone.
        unsafe { MatrixMut::from_raw(self.at(start), rows, cols, stride) }
    }
}

/// `len` numbers, which take as long as `work` multiply-adds. `fill` gets ranges that start at
/// multiples of `unit`, on any thread.
#[inline]
pub(crate) fn build<T: Copy + Default + Send>(
    len: usize,
    unit: usize,
    work: usize,
    fill: impl Fn(Range<usize>, Stretch<T>) -> Filled + Sync,
) -> Vec<T> {
    let out = Fresh::new(len);
    // SAFETY: the ranges cover the result and do not overlap, and each has been filled.
    unsafe {
        threads::in_parts(len, unit, work, |range| _ = fill(range.clone(), out.stretch(range)));
        out.finish()
    }
}

/// Numbers that are yet to be written. Each method writes them all.
pub(crate) struct Stretch<'a, T = f32>(&'a mut [MaybeUninit<T>]);

/// Shows that a [`Stretch`] was written.
pub(crate) struct Filled(());

impl<'a, T: Copy + Default> Stretch<'a, T> {
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.0.len()
    }

    /// In pieces of `size`. `fill` is told how far into the stretch each starts.
    #[inline(always)]
    pub fn pieces(self, size: usize, mut fill: impl FnMut(usize, Stretch<T>) -> Filled) -> Filled {
        let (mut start, mut rest) = (0, self.0);
        while !rest.is_empty() {
            let piece;
            (piece, rest) = rest.split_at_mut(size.min(rest.len()));
            fill(start, Stretch(piece));
            start += size;
        }
        Filled(())
    }

    /// The same, with a short piece first if that lets the others start on a cache line. A vector
    /// that lies across two takes twice as long to store.
    #[inline(always)]
    pub fn aligned_pieces(
        self,
        size: usize,
        mut fill: impl FnMut(usize, Stretch<T>) -> Filled,
    ) -> Filled {
        const LONG: usize = 4096;
        let before = if self.len() < LONG { 0 } else { self.0.as_ptr().align_offset(64).min(LONG) };
        let (first, rest) = self.0.split_at_mut(before);
        Stretch(first).pieces(size, &mut fill);
        Stretch(rest).pieces(size, |start, piece| fill(before + start, piece))
    }

    /// With `number(index)` at each index.
    #[inline(always)]
    pub fn each(self, mut number: impl FnMut(usize) -> T) -> Filled {
        for (index, place) in self.0.iter_mut().enumerate() {
            place.write(number(index));
        }
        Filled(())
    }

    /// With a function of the numbers at the same index, in a loop that the compiler vectorises.
    #[inline(always)]
    pub fn map<X: Copy, const N: usize>(
        self,
        x: [&[X]; N],
        number: impl Fn([X; N]) -> T,
    ) -> Filled {
        assert!(x.iter().all(|x| x.len() == self.len()));
        self.each(
            #[inline(always)]
            // SAFETY: each is as long as the stretch.
            |index| number(x.map(|x| unsafe { *x.get_unchecked(index) })),
        )
    }

    #[inline(always)]
    pub fn copy(self, from: &[T]) -> Filled {
        self.0.write_copy_of_slice(from);
        Filled(())
    }

    /// For numbers that are sums, or are not written in order.
    #[inline(always)]
    pub fn zeroed(self) -> &'a mut [T] {
        self.0.fill(MaybeUninit::new(T::default()));
        // SAFETY: every place has just been written.
        unsafe { self.0.assume_init_mut() }
    }

    /// Fills it in one way, and lets `change` work on that.
    #[inline(always)]
    pub fn then(
        self,
        fill: impl FnOnce(Stretch<T>) -> Filled,
        change: impl FnOnce(&mut [T]),
    ) -> Filled {
        let filled = fill(Stretch(self.0));
        // SAFETY: it has been filled.
        change(unsafe { self.0.assume_init_mut() });
        filled
    }

    /// Lets `change` work on zeros.
    #[inline(always)]
    pub fn over_zeros(self, change: impl FnOnce(&mut [T])) -> Filled {
        change(self.zeroed());
        Filled(())
    }
}

impl Stretch<'_> {
    /// With a vector for each span.
    #[inline(always)]
    pub fn vectors<S: Isa>(self, simd: S, mut vector: impl FnMut(Span<S>) -> Vector<S>) -> Filled {
        let start = self.0.as_mut_ptr().cast();
        // SAFETY: the spans cover the stretch.
        for_spans!(simd, at in self.0.len() => unsafe { at.write(start, vector(at)) });
        Filled(())
    }
}

/// Numbers that are to be replaced.
impl<'a, T: Copy> From<&'a mut [T]> for Stretch<'a, T> {
    #[inline(always)]
    fn from(old: &'a mut [T]) -> Self {
        // SAFETY: the layouts are the same, and a stretch writes nothing but numbers.
        Self(unsafe { &mut *(std::ptr::from_mut(old) as *mut [MaybeUninit<T>]) })
    }
}
