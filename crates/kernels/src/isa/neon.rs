use super::Isa;
use pulp::{aarch64::Neon, cast};

impl Isa for Neon {
    const TILE_VECTORS: usize = 4;

    /// Not timed. Under half of AVX2's, since many Arm cores have four units.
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
        let ([a0, a1, a2, a3], [b0, b1, b2, b3]): ([f32; 4], [f32; 4]) = (cast(a), cast(b));
        [cast([a0, b0, a1, b1]), cast([a2, b2, a3, b3])]
    }
}
