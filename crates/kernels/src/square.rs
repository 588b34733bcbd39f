//! As many vectors as one has lanes: a piece of a matrix that stays in registers.

use crate::isa::Isa;
use crate::vector::Vector;

/// Room for the widest instruction set. The compiler drops the vectors that a narrower one leaves unused.
#[derive(Clone, Copy)]
pub(crate) struct Square<S: Isa>([Vector<S>; 16]);

impl<S: Isa> Square<S> {
    #[inline(always)]
    pub fn zeros(simd: S) -> Self {
        Self([Vector::splat(simd, 0.); 16])
    }

    /// Reads `lines` of `length` numbers that start `stride` apart. The rest is zero.
    ///
    /// # Safety
    /// `from` holds those lines.
    #[inline(always)]
    pub unsafe fn read(
        simd: S,
        from: *const f32,
        stride: usize,
        (lines, length): (usize, usize),
    ) -> Self {
        let mut square = Self::zeros(simd);
        // With a mask even for whole lines, no line has to ask whether it is one.
        let mask = simd.first_lanes(length);
        // A loop of constant length unrolls into registers.
        for (line, vector) in square.lines().iter_mut().enumerate() {
            if line == lines {
                break;
            }
            // SAFETY: the caller's promise; masked lanes are not touched.
            vector.lanes =
                unsafe { simd.mask_load_ptr_f32s(mask, from.wrapping_add(line * stride)) };
        }
        square
    }

    /// Writes the first `length` lanes of the first `lines`, `stride` apart.
    ///
    /// # Safety
    /// `to` has room for those lines.
    #[inline(always)]
    pub unsafe fn write(mut self, to: *mut f32, stride: usize, (lines, length): (usize, usize)) {
        for (line, vector) in self.lines().iter().enumerate() {
            if line < lines {
                // SAFETY: the caller's promise.
                unsafe { vector.write(to.add(line * stride), length) }
            }
        }
    }

    #[inline(always)]
    pub fn lines(&mut self) -> &mut [Vector<S>] {
        &mut self.0[..S::LANES]
    }

    /// A whole square, transposed. Its first round is made by the loads.
    ///
    /// # Safety
    /// `from` holds the square's lines, which start `stride` apart.
    #[inline(always)]
    pub unsafe fn read_transposed(simd: S, from: *const f32, stride: usize) -> Self {
        if S::LANES == 1 {
            // SAFETY: the caller's promise.
            return unsafe { Self::read(simd, from, stride, (1, 1)) };
        }
        let mut square = Self::zeros(simd);
        for i in 0..S::LANES / 2 {
            // SAFETY: the caller's promise.
            [square.0[2 * i].lanes, square.0[2 * i + 1].lanes] = unsafe {
                simd.read_zipped(from.add(i * stride), from.add((i + S::LANES / 2) * stride))
            };
        }
        square.shuffled_from(1)
    }

    #[inline(always)]
    pub fn transposed(self) -> Self {
        self.shuffled_from(0)
    }

    /// The sum of each line, in that line's lane.
    #[inline(always)]
    pub fn totals(self) -> Vector<S> {
        self.folded(
            #[inline(always)]
            |a, b| a + b,
        )
    }

    /// A transposition that joins each line's numbers as it goes.
    #[inline(always)]
    pub fn folded(mut self, join: impl Fn(Vector<S>, Vector<S>) -> Vector<S>) -> Vector<S> {
        for round in 0..S::LANES.ilog2() {
            let half = S::LANES >> (round + 1);
            for i in 0..half {
                let (a, b) = (self.0[i], self.0[i + half]);
                let [low, high] = a.simd.zip(round, a.lanes, b.lanes);
                self.0[i] = join(a.with(low), a.with(high));
            }
        }
        self.0[0]
    }

    /// A perfect shuffle, repeated once for each bit of the index, swaps row and column.
    #[inline(always)]
    fn shuffled_from(mut self, first_round: u32) -> Self {
        for round in first_round..S::LANES.ilog2() {
            let before = self.0;
            for i in 0..S::LANES / 2 {
                let (a, b) = (before[i], before[i + S::LANES / 2]);
                [self.0[2 * i].lanes, self.0[2 * i + 1].lanes] =
                    a.simd.zip(round, a.lanes, b.lanes);
            }
        }
        self
    }
}
