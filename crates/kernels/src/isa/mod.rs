//! The little that differs between instruction sets, beyond what `pulp` makes generic.

#[cfg(target_arch = "x86_64")]
mod avx2;
#[cfg(target_arch = "x86_64")]
mod avx512;
#[cfg(target_arch = "aarch64")]
mod neon;
#[cfg(target_arch = "wasm32")]
mod simd128;

use pulp::{MemMask, Simd};

pub(crate) trait Isa: Simd {
    const LANES: usize = Self::F32_LANES;

    /// The width of a matrix tile in vectors. Its six rows of sums, one row of `b` and one
    /// broadcast must stay in registers: 6×4 + 4 + 1 of 32, or 6×2 + 2 + 1 of 16.
    const TILE_VECTORS: usize;

    /// Whether a multiply-add is one instruction.
    const FUSES: bool = true;

    /// The same width in numbers.
    const PANEL: usize = Self::TILE_VECTORS * Self::LANES;

    /// The share of nonzero terms below which skipping zeros beats the tiles, if both must copy `b`.
    /// It loads a vector for each multiply-add, and its eight sums cannot fill more than two units.
    fn skip_below(self) -> f32;

    /// How many independent sums keep the multiply-add units busy: two, with a latency of four cycles.
    #[inline(always)]
    fn busy_sums(self) -> usize {
        8
    }

    /// Runs `body` with this instruction set enabled.
    fn enter<T>(self, body: impl FnOnce() -> T) -> T;

    /// One round of a transposition: the two vectors interleaved, as `[a0, b0, a1, b1, ..]`. Another
    /// shuffle for each `round` will do, if the rounds together have the same effect.
    fn zip(self, round: u32, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2];

    /// The first round of [`zip`](Self::zip), on two vectors in memory.
    ///
    /// # Safety
    /// Each is valid for a vector's worth of reads.
    #[inline(always)]
    unsafe fn read_zipped(self, a: *const f32, b: *const f32) -> [Self::f32s; 2] {
        // SAFETY: the caller's promise.
        let [a, b] = [a, b].map(|from| unsafe { from.cast::<Self::f32s>().read_unaligned() });
        self.zip(0, a, b)
    }

    /// A bit for each lane, set if it is zero.
    #[inline(always)]
    fn zeros(self, lanes: Self::f32s) -> u64 {
        let numbers: &[f32] = pulp::bytemuck::cast_slice(std::slice::from_ref(&lanes));
        numbers.iter().rfold(0, |bits, &lane| bits << 1 | u64::from(lane == 0.))
    }

    /// A mask of the first `count` lanes.
    #[inline(always)]
    fn first_lanes(self, count: usize) -> MemMask<Self::m32s> {
        // Rebuilding the mask drops pulp's function pointers, leaving a plain masked instruction.
        MemMask::new(self.mask_between_m32s(0, count as u32).mask())
    }

    /// `lanes`, but zero where `test <= bound`.
    #[inline(always)]
    fn gated(self, lanes: Self::f32s, test: Self::f32s, bound: Self::f32s) -> Self::f32s {
        self.select_f32s(self.less_than_or_equal_f32s(test, bound), self.splat_f32s(0.), lanes)
    }

    /// Keeps NaN, as PyTorch does.
    #[inline(always)]
    fn relu(self, lanes: Self::f32s) -> Self::f32s {
        self.gated(lanes, lanes, self.splat_f32s(0.))
    }

    /// Writes the first `count` lanes, which are fewer than all.
    ///
    /// # Safety
    /// `to` is valid for `count` writes.
    #[inline(always)]
    unsafe fn write_first(self, lanes: Self::f32s, to: *mut f32, count: usize) {
        // SAFETY: the caller's promise; masked lanes are not touched.
        unsafe { self.mask_store_ptr_f32s(self.first_lanes(count), to, lanes) }
    }
}

impl Isa for pulp::Scalar {
    const FUSES: bool = false;
    const TILE_VECTORS: usize = 2;

    /// Its eight sums are side by side, so the compiler vectorises them, unlike a tile's.
    #[inline(always)]
    fn skip_below(self) -> f32 {
        0.9
    }

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline(always)]
    fn zip(self, _: u32, a: f32, b: f32) -> [f32; 2] {
        [a, b]
    }
}
