//! Dropout masks that are computed, not stored.

/// How far apart neighbouring positions are before they are hashed: 2³² over the golden ratio.
const STRIDE: u32 = 0x9e37_79b9;

/// One mask. Whether a position is dropped is a hash of the position and the key, so the backward
/// pass applies the same mask by calling [`apply`](Self::apply) again.
#[derive(Clone, Copy, Debug, Default)]
pub struct Dropout {
    /// The chance that a position is dropped.
    pub rate: f64,
    /// Fresh random bits for each mask.
    pub key: u64,
}

impl Dropout {
    /// Zeroes the dropped positions and scales the others by `1 / (1 - rate)`.
    pub fn apply(self, values: &mut [f32]) {
        let scale = if self.rate < 1. { (1. / (1. - self.rate)) as f32 } else { 0. };
        let threshold = (self.rate * 2f64.powi(32)) as u32;
        // Plain integer code, which the compiler vectorises for each level.
        dispatch!(_simd => for (position, value) in values.iter_mut().enumerate() {
            *value *= if self.hash(position as u32) < threshold { 0. } else { scale };
        })
    }

    /// The rest of the mask, from `position` on.
    pub(crate) fn from(self, position: usize) -> Self {
        let low = (position as u32).wrapping_mul(STRIDE).wrapping_add(self.key as u32);
        Self { key: self.key >> 32 << 32 | u64::from(low), ..self }
    }

    /// MurmurHash3's finaliser, with half of the key mixed in before each multiplication.
    #[inline(always)]
    fn hash(self, position: u32) -> u32 {
        let h = position.wrapping_mul(STRIDE).wrapping_add(self.key as u32);
        let h = (h ^ (h >> 16)).wrapping_mul(0x85eb_ca6b) ^ (self.key >> 32) as u32;
        let h = (h ^ (h >> 13)).wrapping_mul(0xc2b2_ae35);
        h ^ (h >> 16)
    }
}
