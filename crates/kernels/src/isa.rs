//! The little that differs between instruction sets, beyond what `pulp` makes generic.

use crate::vector::Vector;
use pulp::{MemMask, Simd};

pub(crate) trait Isa: Simd {
    const LANES: usize = Self::F32_LANES;

    /// The width of a matrix tile in vectors. Its six rows of sums, one row of `b` and one
    /// broadcast must stay in registers: 6×4 + 4 + 1 of 32, or 6×2 + 2 + 1 of 16.
    const TILE_VECTORS: usize;

    /// The same width in numbers.
    const PANEL: usize = Self::TILE_VECTORS * Self::LANES;

    /// The share of nonzero terms below which a product that skips zeros beats the tiles. It loads
    /// a vector for each multiply-add, and its eight sums cannot fill more than two units.
    const SKIP_BELOW: f32;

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
        let [a, b] =
            unsafe { [Vector::read(self, a, Self::LANES), Vector::read(self, b, Self::LANES)] };
        self.zip(0, a.lanes, b.lanes)
    }

    /// A bit for each lane, set if it is zero.
    #[inline(always)]
    fn zeros(self, lanes: Self::f32s) -> u64 {
        let vector = Vector { simd: self, lanes };
        vector.numbers().iter().rfold(0, |bits, &lane| bits << 1 | u64::from(lane == 0.))
    }

    /// A mask of the first `count` lanes.
    #[inline(always)]
    fn first_lanes(self, count: usize) -> MemMask<Self::m32s> {
        // Rebuilding the mask drops pulp's function pointers, leaving a plain masked instruction.
        MemMask::new(self.mask_between_m32s(0, count as u32).mask())
    }

    /// Zero in the lanes of `mask`.
    #[inline(always)]
    fn except(self, mask: Self::m32s, lanes: Self::f32s) -> Self::f32s {
        self.select_f32s(mask, self.splat_f32s(0.), lanes)
    }

    /// Keeps NaN, as PyTorch does.
    #[inline(always)]
    fn relu(self, lanes: Self::f32s) -> Self::f32s {
        self.except(self.less_than_or_equal_f32s(lanes, self.splat_f32s(0.)), lanes)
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
    const TILE_VECTORS: usize = 2;
    /// Its eight sums are side by side, so the compiler vectorises them, unlike a tile's.
    const SKIP_BELOW: f32 = 0.9;

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        body()
    }

    #[inline(always)]
    fn zip(self, _: u32, a: f32, b: f32) -> [f32; 2] {
        [a, b]
    }
}

#[cfg(target_arch = "x86_64")]
impl Isa for pulp::x86::V4 {
    const TILE_VECTORS: usize = 4;
    /// Not timed. Below AVX2's, since a block of `b` takes twice as much of the L1 cache.
    const SKIP_BELOW: f32 = 0.57;

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    #[inline(always)]
    fn zip(self, _: u32, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
        const LOW: [u32; 16] = [0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5, 21, 6, 22, 7, 23];
        const HIGH: [u32; 16] = [8, 24, 9, 25, 10, 26, 11, 27, 12, 28, 13, 29, 14, 30, 15, 31];
        let (a, b) = (pulp::cast(a), pulp::cast(b));
        [
            pulp::cast(self.avx512f._mm512_permutex2var_ps(a, pulp::cast(LOW), b)),
            pulp::cast(self.avx512f._mm512_permutex2var_ps(a, pulp::cast(HIGH), b)),
        ]
    }

    #[inline(always)]
    fn zeros(self, lanes: Self::f32s) -> u64 {
        self.equal_f32s(lanes, self.splat_f32s(0.)).0.into()
    }
}

#[cfg(target_arch = "x86_64")]
impl Isa for pulp::x86::V3 {
    const TILE_VECTORS: usize = 2;
    /// Where the two tie on Zen 3.
    const SKIP_BELOW: f32 = 0.67;

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    #[inline(always)]
    fn zeros(self, lanes: Self::f32s) -> u64 {
        let zeros = self.equal_f32s(lanes, self.splat_f32s(0.));
        (self.avx._mm256_movemask_ps(pulp::cast(zeros)) as u8).into()
    }

    /// AVX interleaves only within each 128-bit half, so the first round exchanges the halves.
    #[inline(always)]
    fn zip(self, round: u32, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
        let (avx, a, b) = (self.avx, pulp::cast(a), pulp::cast(b));
        pulp::cast(match round {
            0 => {
                [avx._mm256_permute2f128_ps::<0x20>(a, b), avx._mm256_permute2f128_ps::<0x31>(a, b)]
            }
            _ => [avx._mm256_unpacklo_ps(a, b), avx._mm256_unpackhi_ps(a, b)],
        })
    }

    /// Loading by halves spares the slowest shuffle, and a half seldom crosses a cache line.
    #[inline(always)]
    unsafe fn read_zipped(self, a: *const f32, b: *const f32) -> [Self::f32s; 2] {
        let avx = self.avx;
        // SAFETY: the caller's promise.
        pulp::cast(unsafe {
            [avx._mm256_loadu2_m128(b, a), avx._mm256_loadu2_m128(b.add(4), a.add(4))]
        })
    }

    #[inline(always)]
    fn except(self, mask: Self::m32s, lanes: Self::f32s) -> Self::f32s {
        pulp::cast(self.avx._mm256_andnot_ps(pulp::cast(mask), pulp::cast(lanes)))
    }

    /// This `max` gives its second operand if either is NaN.
    #[inline(always)]
    fn relu(self, lanes: Self::f32s) -> Self::f32s {
        pulp::cast(self.avx._mm256_max_ps(self.avx._mm256_setzero_ps(), pulp::cast(lanes)))
    }

    /// In pieces of four, two and one, since AMD's processors take a dozen cycles over a masked store.
    #[inline(always)]
    unsafe fn write_first(self, lanes: Self::f32s, mut to: *mut f32, count: usize) {
        use std::arch::x86_64::__m128;
        let lanes = pulp::cast(lanes);
        let mut four = self.avx._mm256_castps256_ps128(lanes);
        // SAFETY: the caller's promise, and the pieces add up to `count`.
        unsafe {
            if count & 4 != 0 {
                to.cast::<__m128>().write_unaligned(four);
                (four, to) = (self.avx._mm256_extractf128_ps::<1>(lanes), to.add(4));
            }
            if count & 2 != 0 {
                to.cast::<f64>().write_unaligned(self.sse2._mm_cvtsd_f64(pulp::cast(four)));
                (four, to) = (self.sse._mm_movehl_ps(four, four), to.add(2));
            }
            if count & 1 != 0 {
                to.write(self.sse._mm_cvtss_f32(four));
            }
        }
    }
}

#[cfg(target_arch = "aarch64")]
impl Isa for pulp::aarch64::Neon {
    const TILE_VECTORS: usize = 4;
    /// Not timed. Half of AVX2's, since many Arm cores have four units.
    const SKIP_BELOW: f32 = 0.3;

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    #[inline(always)]
    fn zip(self, _: u32, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
        let ([a0, a1, a2, a3], [b0, b1, b2, b3]): ([f32; 4], [f32; 4]) =
            (pulp::cast(a), pulp::cast(b));
        [pulp::cast([a0, b0, a1, b1]), pulp::cast([a2, b2, a3, b3])]
    }
}
