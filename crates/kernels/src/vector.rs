//! A vector of `f32` with operators, so that a kernel reads as its formula.

use crate::isa::Isa;
use std::ops::{Add, Div, Mul, Neg, Range, Sub};

#[derive(Clone, Copy)]
pub(crate) struct Vector<S: Isa> {
    pub simd: S,
    pub lanes: S::f32s,
}

/// What an operator takes on its right: a vector, or a number for every lane.
pub(crate) trait Operand<S: Isa>: Copy {
    fn lanes(self, simd: S) -> S::f32s;
}

impl<S: Isa> Operand<S> for f32 {
    #[inline(always)]
    fn lanes(self, simd: S) -> S::f32s {
        simd.splat_f32s(self)
    }
}

impl<S: Isa> Operand<S> for Vector<S> {
    #[inline(always)]
    fn lanes(self, _: S) -> S::f32s {
        self.lanes
    }
}

macro_rules! operators {
    ($($trait:ident $method:ident $op:ident),*) => {$(
        impl<S: Isa, R: Operand<S>> $trait<R> for Vector<S> {
            type Output = Self;

            #[inline(always)]
            fn $method(self, other: R) -> Self {
                self.with(self.simd.$op(self.lanes, other.lanes(self.simd)))
            }
        }
    )*};
}
operators!(Add add add_f32s, Sub sub sub_f32s, Mul mul mul_f32s, Div div div_f32s);

impl<S: Isa> Neg for Vector<S> {
    type Output = Self;

    #[inline(always)]
    fn neg(self) -> Self {
        self.with(self.simd.neg_f32s(self.lanes))
    }
}

impl<S: Isa> Vector<S> {
    #[inline(always)]
    pub fn splat(simd: S, value: f32) -> Self {
        Self { simd, lanes: simd.splat_f32s(value) }
    }

    /// With `number(lane)` in each lane.
    #[inline(always)]
    pub fn from_fn(simd: S, number: impl Fn(usize) -> f32) -> Self {
        let mut lanes = [simd.splat_f32s(0.)];
        for (lane, place) in pulp::bytemuck::cast_slice_mut(&mut lanes).iter_mut().enumerate() {
            *place = number(lane);
        }
        Self { simd, lanes: lanes[0] }
    }

    #[inline(always)]
    pub fn with(self, lanes: S::f32s) -> Self {
        Self { lanes, ..self }
    }

    /// `value` in every lane.
    #[inline(always)]
    pub fn filled(self, value: f32) -> Self {
        Self::splat(self.simd, value)
    }

    /// Reads `count` numbers, at most a vector's worth; the other lanes are zero.
    ///
    /// # Safety
    /// `from` is valid for `count` reads.
    #[inline(always)]
    pub unsafe fn read(simd: S, from: *const f32, count: usize) -> Self {
        // SAFETY: the caller's promise; masked lanes are not touched.
        let lanes = unsafe {
            match count >= S::LANES {
                true => from.cast::<S::f32s>().read_unaligned(),
                false => simd.mask_load_ptr_f32s(simd.first_lanes(count), from),
            }
        };
        Self { simd, lanes }
    }

    /// Writes the first `count` lanes.
    ///
    /// # Safety
    /// `to` is valid for `count` writes.
    #[inline(always)]
    pub unsafe fn write(self, to: *mut f32, count: usize) {
        // SAFETY: the caller's promise; masked lanes are not touched.
        unsafe {
            match count >= S::LANES {
                true => to.cast::<S::f32s>().write_unaligned(self.lanes),
                false => self.simd.write_first(self.lanes, to, count),
            }
        }
    }

    /// `self * factor + term`, rounded once where the processor can.
    #[inline(always)]
    pub fn mul_add(self, factor: impl Operand<S>, term: impl Operand<S>) -> Self {
        let simd = self.simd;
        self.with(simd.mul_add_e_f32s(self.lanes, factor.lanes(simd), term.lanes(simd)))
    }

    #[inline(always)]
    pub fn abs(self) -> Self {
        self.with(self.simd.abs_f32s(self.lanes))
    }

    /// Either of the two if one is NaN.
    #[inline(always)]
    pub fn max(self, other: Self) -> Self {
        self.with(self.simd.max_f32s(self.lanes, other.lanes))
    }

    #[inline(always)]
    pub fn sqrt(self) -> Self {
        self.with(self.simd.sqrt_f32s(self.lanes))
    }

    /// `then` where `self < bound`, else `otherwise`. NaN takes `otherwise`.
    #[inline(always)]
    pub fn if_below(self, bound: f32, then: impl Operand<S>, otherwise: impl Operand<S>) -> Self {
        let simd = self.simd;
        let mask = simd.less_than_f32s(self.lanes, simd.splat_f32s(bound));
        self.with(simd.select_f32s(mask, then.lanes(simd), otherwise.lanes(simd)))
    }

    /// `then` where `self <= 0`, else `otherwise`. NaN takes `otherwise`.
    #[inline(always)]
    pub fn if_not_positive(self, then: impl Operand<S>, otherwise: impl Operand<S>) -> Self {
        let simd = self.simd;
        let mask = simd.less_than_or_equal_f32s(self.lanes, simd.splat_f32s(0.));
        self.with(simd.select_f32s(mask, then.lanes(simd), otherwise.lanes(simd)))
    }

    #[inline(always)]
    pub fn relu(self) -> Self {
        self.with(self.simd.relu(self.lanes))
    }

    /// Zero where `gate <= 0`.
    #[inline(always)]
    pub fn where_positive(self, gate: Self) -> Self {
        self.with(self.simd.gated(self.lanes, gate.lanes, self.simd.splat_f32s(0.)))
    }

    /// Zero for what is about to become denormal, which many processors handle a hundred times
    /// more slowly. Doing it by hand leaves the caller's floating-point mode alone.
    #[inline(always)]
    pub fn flushed(self) -> Self {
        self.flushed_by(self.abs())
    }

    /// The same, where the absolute value is at hand.
    #[inline(always)]
    pub fn flushed_by(self, size: Self) -> Self {
        self.with(self.simd.gated(self.lanes, size.lanes, self.simd.splat_f32s(1e-32)))
    }

    #[inline(always)]
    pub fn sum(self) -> f32 {
        self.simd.reduce_sum_f32s(self.lanes)
    }

    /// The sum of `terms`, which are a power of two and are used up. Adding them in pairs spares the
    /// processor a long chain.
    #[inline(always)]
    pub fn total(terms: &mut [Self]) -> Self {
        for bit in (0..terms.len().ilog2()).rev() {
            for i in 0..1 << bit {
                terms[i] = terms[i] + terms[i + (1 << bit)];
            }
        }
        terms[0]
    }

    #[inline(always)]
    pub fn numbers(&self) -> &[f32] {
        pulp::bytemuck::cast_slice(std::slice::from_ref(&self.lanes))
    }
}

/// One vector's worth of positions in a slice, or fewer at its end.
#[derive(Clone, Copy)]
pub(crate) struct Span<S> {
    simd: S,
    start: usize,
    count: usize,
}

impl<S: Isa> Span<S> {
    #[inline(always)]
    pub fn load(self, from: &[f32]) -> Vector<S> {
        let from = &from[self.start..][..self.count];
        // SAFETY: the slice has `count` numbers.
        unsafe { Vector::read(self.simd, from.as_ptr(), self.count) }
    }

    /// [`load`](Self::load) with no check, for a loop over more slices than the compiler can follow.
    ///
    /// # Safety
    /// `from` starts a slice of the length that the spans cover.
    #[inline(always)]
    pub unsafe fn read(self, from: *const f32) -> Vector<S> {
        // SAFETY: the caller's promise.
        unsafe { Vector::read(self.simd, from.add(self.start), self.count) }
    }

    #[inline(always)]
    pub fn store(self, to: &mut [f32], values: Vector<S>) {
        let to = &mut to[self.start..][..self.count];
        // SAFETY: the slice has `count` numbers.
        unsafe { values.write(to.as_mut_ptr(), self.count) }
    }

    /// [`store`](Self::store) with no check, to memory that may hold no values yet.
    ///
    /// # Safety
    /// `to` has room for the length that the spans cover.
    #[inline(always)]
    pub unsafe fn write(self, to: *mut f32, values: Vector<S>) {
        // SAFETY: the caller's promise.
        unsafe { values.write(to.add(self.start), self.count) }
    }

    /// `values` with the lanes past the slice's end zeroed, ready to be summed.
    #[inline(always)]
    pub fn only(self, values: Vector<S>) -> Vector<S> {
        self.or(values, values.filled(0.))
    }

    /// `values`, with `otherwise` in the lanes past the slice's end.
    #[inline(always)]
    pub fn or(self, values: Vector<S>, otherwise: Vector<S>) -> Vector<S> {
        if self.count >= S::LANES {
            return values;
        }
        let inside = self.simd.first_lanes(self.count).mask();
        values.with(self.simd.select_f32s(inside, values.lanes, otherwise.lanes))
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.count
    }

    /// The whole vector at `index`, counted in vectors.
    #[inline(always)]
    pub fn whole(simd: S, index: usize) -> Self {
        Self { simd, start: index * S::LANES, count: S::LANES }
    }

    #[inline(always)]
    pub fn each(simd: S, Range { mut start, end }: Range<usize>, mut body: impl FnMut(Self)) {
        while end - start >= S::LANES {
            body(Self { simd, start, count: S::LANES });
            start += S::LANES;
        }
        if start < end {
            body(Self { simd, start, count: (end - start) % S::LANES });
        }
    }
}

/// A loop over `0..$len`, a [`Span`] at a time.
macro_rules! for_spans {
    ($simd:expr, $span:ident in $len:expr => $body:expr) => {
        $crate::vector::Span::each(
            $simd,
            0..$len,
            #[inline(always)]
            |$span| $body,
        )
    };
}
pub(crate) use for_spans;
