use std::ops::{Deref, DerefMut, Range};

/// Numbers that start on a cache line, so that no vector load straddles two. Its memory only grows.
#[derive(Debug, Default)]
pub(crate) struct Buffer {
    memory: Vec<f32>,
    used: Range<usize>,
}

impl Buffer {
    /// Makes it `len` long, with unspecified contents.
    #[inline]
    pub fn resized(&mut self, len: usize) -> &mut [f32] {
        if self.used.start + len > self.memory.len() {
            self.grow(len);
        }
        self.used.end = self.used.start + len;
        self
    }

    #[cold]
    fn grow(&mut self, len: usize) {
        const LINE: usize = 64;
        self.memory = vec![0.; len + LINE / size_of::<f32>()];
        self.used.start = self.memory.as_ptr().align_offset(LINE);
    }
}

impl Deref for Buffer {
    type Target = [f32];

    #[inline]
    fn deref(&self) -> &[f32] {
        &self.memory[self.used.clone()]
    }
}

impl DerefMut for Buffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [f32] {
        &mut self.memory[self.used.clone()]
    }
}
