use std::ops::{Deref, DerefMut, Range};

/// Numbers that start on a cache line, so that no vector load straddles two. Its memory only grows.
#[derive(Debug, Default)]
pub struct Buffer {
    memory: Vec<f32>,
    used: Range<usize>,
}

impl Buffer {
    /// The numbers in a cache line.
    pub(crate) const LINE: usize = 16;

    /// `len` zeros.
    #[cold]
    pub fn zeros(len: usize) -> Self {
        let memory = crate::zeros(len.saturating_add(Self::LINE));
        let start = Self::to_next_line(&memory);
        Self { memory, used: start..start + len }
    }

    /// How many numbers come before the first cache line.
    pub(crate) fn to_next_line(memory: &[f32]) -> usize {
        (memory.as_ptr().addr() / size_of::<f32>()).wrapping_neg() % Self::LINE
    }

    /// Makes it `len` long, with unspecified contents.
    #[inline]
    pub fn resized(&mut self, len: usize) -> &mut [f32] {
        if len > self.memory.len() - self.used.start {
            *self = Self::zeros(len);
        }
        self.used.end = self.used.start + len;
        self
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        // SAFETY: `zeros` and `resized` keep `used` within the memory.
        unsafe { self.memory.get_unchecked(self.used.clone()) }
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        // SAFETY: as in `deref`.
        unsafe { self.memory.get_unchecked_mut(self.used.clone()) }
    }
}
