use super::Isa;
use pulp::{Simd, cast, x86::V3};
use std::arch::x86_64::{__m128, _CMP_NLE_UQ};

impl Isa for V3 {
    const TILE_VECTORS: usize = 2;

    /// Zen 3 ties a little lower, and Zen 4 a little higher.
    #[inline(always)]
    fn skip_below(self) -> f32 {
        0.72
    }

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    #[inline(always)]
    fn zeros(self, lanes: Self::f32s) -> u64 {
        let zeros = self.equal_f32s(lanes, self.splat_f32s(0.));
        (self.avx._mm256_movemask_ps(cast(zeros)) as u8).into()
    }

    /// AVX interleaves only within each 128-bit half, so the first round exchanges the halves.
    #[inline(always)]
    fn zip(self, round: u32, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
        let (avx, a, b) = (self.avx, cast(a), cast(b));
        cast(match round {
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
        cast(unsafe { [avx._mm256_loadu2_m128(b, a), avx._mm256_loadu2_m128(b.add(4), a.add(4))] })
    }

    #[inline(always)]
    fn gated(self, lanes: Self::f32s, test: Self::f32s, bound: Self::f32s) -> Self::f32s {
        let open = self.avx._mm256_cmp_ps::<_CMP_NLE_UQ>(cast(test), cast(bound));
        cast(self.avx._mm256_and_ps(open, cast(lanes)))
    }

    /// This `max` gives its second operand if either is NaN.
    #[inline(always)]
    fn relu(self, lanes: Self::f32s) -> Self::f32s {
        cast(self.avx._mm256_max_ps(self.avx._mm256_setzero_ps(), cast(lanes)))
    }

    /// In pieces of four, two and one, since AMD's processors take a dozen cycles over a masked store.
    #[inline(always)]
    unsafe fn write_first(self, lanes: Self::f32s, mut to: *mut f32, count: usize) {
        let [mut four, high]: [__m128; 2] = cast(lanes);
        // SAFETY: the caller's promise, and the pieces add up to `count`.
        unsafe {
            if count & 4 != 0 {
                to.cast::<__m128>().write_unaligned(four);
                (four, to) = (high, to.add(4));
            }
            if count & 2 != 0 {
                to.cast::<f64>().write_unaligned(self.sse2._mm_cvtsd_f64(cast(four)));
            }
            if count & 1 != 0 {
                let last = self.avx._mm_permutevar_ps(four, cast([count as u32 & 2, 0, 0, 0]));
                to.add(count & 2).write(self.sse._mm_cvtss_f32(last));
            }
        }
    }
}
