use super::Isa;
use pulp::{Simd, cast, wasm::Simd128};
use std::arch::wasm32::{f32x4_le, f32x4_pmax, i32x4_bitmask, i32x4_shuffle, v128_andnot};

impl Isa for Simd128 {
    const FUSES: bool = false;

    /// The engine may be running on x86-64, with its 16 registers.
    const TILE_VECTORS: usize = 2;

    /// Not timed. NEON's, which has as many lanes.
    #[inline(always)]
    fn skip_below(self) -> f32 {
        0.3
    }

    #[inline(always)]
    fn enter<T>(self, body: impl FnOnce() -> T) -> T {
        self.vectorize(body)
    }

    #[inline(always)]
    fn zip(self, _: u32, a: Self::f32s, b: Self::f32s) -> [Self::f32s; 2] {
        let (a, b) = (cast(a), cast(b));
        cast([i32x4_shuffle::<0, 4, 1, 5>(a, b), i32x4_shuffle::<2, 6, 3, 7>(a, b)])
    }

    #[inline(always)]
    fn zeros(self, lanes: Self::f32s) -> u64 {
        i32x4_bitmask(cast(self.equal_f32s(lanes, self.splat_f32s(0.)))).into()
    }

    #[inline(always)]
    fn gated(self, lanes: Self::f32s, test: Self::f32s, bound: Self::f32s) -> Self::f32s {
        cast(v128_andnot(cast(lanes), f32x4_le(cast(test), cast(bound))))
    }

    /// This `max` gives its first operand if either is NaN.
    #[inline(always)]
    fn relu(self, lanes: Self::f32s) -> Self::f32s {
        cast(f32x4_pmax(cast(lanes), cast(self.splat_f32s(0.))))
    }
}
