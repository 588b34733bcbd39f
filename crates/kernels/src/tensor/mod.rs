//! Kernels on whole tensors, whatever their strides: elementwise functions, reductions and copies.

mod elementwise;
mod functions;
mod reduce;
mod strided;

pub use elementwise::{Comparison, map, select, zip};
pub use functions::{Binary, Unary};
pub use reduce::{Reduce, running_sums};
pub use strided::{Packed, Strided, add_into};

use crate::threads;
use std::mem::MaybeUninit;

/// So many numbers of each operand fit in the L1 cache together.
pub(crate) const CHUNK: usize = 2048;
/// The fewest numbers worth a thread.
const LEAST_PART: usize = 1 << 15;

/// `len` numbers, from `work` numbers read. `fill` gets a start, and up to `chunk` zeros to overwrite.
fn build<T: Copy + Default + Send>(
    len: usize,
    work: usize,
    chunk: usize,
    fill: impl Fn(usize, &mut [T]) + Sync,
) -> Vec<T> {
    let fill_part = |start: usize, part: &mut [MaybeUninit<T>]| {
        for (index, chunk_room) in part.chunks_mut(chunk).enumerate() {
            // The zeros are still in the cache when `fill` comes, unlike those of a zeroed vector.
            chunk_room.fill(MaybeUninit::new(T::default()));
            // SAFETY: every place has just been written.
            fill(start + index * chunk, unsafe { chunk_room.assume_init_mut() });
        }
    };
    let mut values = Vec::with_capacity(len);
    let room = &mut values.spare_capacity_mut()[..len];
    match threads::parts_for(work, LEAST_PART) {
        1 => fill_part(0, room),
        parts => {
            let size = len.div_ceil(parts).max(1);
            let parts = room.chunks_mut(size).enumerate();
            threads::share(parts, |(index, part)| fill_part(index * size, part))
        }
    }
    // SAFETY: the parts cover all `len` places, and each has been filled.
    unsafe { values.set_len(len) };
    values
}
