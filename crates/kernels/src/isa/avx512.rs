use super::Isa;
use pulp::{Simd, cast, x86::V4};
use std::arch::x86_64::_CMP_NLE_UQ;

/// Intel's processors have no SSE4a.
#[inline(always)]
fn is_amd() -> bool {
    is_x86_feature_detected!("sse4a")
}

impl Isa for V4 {
    const TILE_VECTORS: usize = 4;

    /// Where the two tie on Zen 4, and on Ice Lake, which does two multiply-adds in the time of a load.
    #[inline(always)]
    fn skip_below(self) -> f32 {
        if is_amd() { 0.77 } else { 0.4 }
    }

    /// Zen 4 spends both of its units on one vector. Zen 5, which has this extension, does not.
    #[inline(always)]
    fn busy_sums(self) -> usize {
        if is_amd() && !is_x86_feature_detected!("avx512vp2intersect") { 4 } else { 8 }
    }

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    /// Halves are exchanged, then quarters, and the last two rounds stay within a quarter.
    #[inline(always)]
    fn zip(self, round: u32, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
        let (avx, a, b) = (self.avx512f, cast(a), cast(b));
        cast(match round {
            0 => [avx._mm512_shuffle_f32x4::<0x44>(a, b), avx._mm512_shuffle_f32x4::<0xee>(a, b)],
            1 => [
                avx._mm512_mask_shuffle_f32x4::<0xb1>(a, 0xf0f0, b, b),
                avx._mm512_mask_shuffle_f32x4::<0xb1>(b, 0x0f0f, a, a),
            ],
            _ => [avx._mm512_unpacklo_ps(a, b), avx._mm512_unpackhi_ps(a, b)],
        })
    }

    /// Loading by halves spares a round of shuffles.
    #[inline(always)]
    unsafe fn read_zipped(self, a: *const f32, b: *const f32) -> [Self::f32s; 2] {
        // SAFETY: the caller's promise.
        let (a, b) = unsafe { (*a.cast::<[[f32; 8]; 2]>(), *b.cast::<[[f32; 8]; 2]>()) };
        let (avx, dq) = (self.avx512f, self.avx512dq);
        cast([
            dq._mm512_insertf32x8::<1>(avx._mm512_castps256_ps512(cast(a[0])), cast(b[0])),
            dq._mm512_insertf32x8::<1>(avx._mm512_castps256_ps512(cast(a[1])), cast(b[1])),
        ])
    }

    #[inline(always)]
    fn gated(self, lanes: Self::f32s, test: Self::f32s, bound: Self::f32s) -> Self::f32s {
        let open = self.avx512f._mm512_cmp_ps_mask::<_CMP_NLE_UQ>(cast(test), cast(bound));
        cast(self.avx512f._mm512_maskz_mov_ps(open, cast(lanes)))
    }

    /// This `max` gives its second operand if either is NaN.
    #[inline(always)]
    fn relu(self, lanes: Self::f32s) -> Self::f32s {
        cast(self.avx512f._mm512_max_ps(self.avx512f._mm512_setzero_ps(), cast(lanes)))
    }

    #[inline(always)]
    fn zeros(self, lanes: Self::f32s) -> u64 {
        self.equal_f32s(lanes, self.splat_f32s(0.)).0.into()
    }
}
