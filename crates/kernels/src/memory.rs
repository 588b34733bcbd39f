//! Where large vectors come from. Nothing here changes a setting of the process.

use std::sync::Once;

/// An empty vector with room for `len` numbers. Every result starts as one.
///
/// A step frees its tensors and the next makes them again. If their memory has gone back to the system
/// meanwhile, faulting it in can take as long as the arithmetic, unless the pages are huge.
#[inline]
pub fn room<T>(len: usize) -> Vec<T> {
    const HUGE_PAGE: usize = 2 << 20;
    static FIRST: Once = Once::new();
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        // Once glibc has freed one large block, it keeps up to twice that much for reuse.
        FIRST.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20))));
    }
    let mut room = Vec::<T>::with_capacity(len);
    if len * size_of::<T>() >= HUGE_PAGE {
        ask_for_huge_pages(room.as_mut_ptr().cast(), len * size_of::<T>());
    }
    room
}

/// `len` zeros, in [`room`].
#[inline]
pub fn zeros(len: usize) -> Vec<f32> {
    let mut zeros = room(len);
    zeros.resize(len, 0.);
    zeros
}

/// Covers the pages at both ends too, so that neighbouring buffers make one range.
#[cold]
fn ask_for_huge_pages(_start: *mut u8, _bytes: usize) {
    #[cfg(target_os = "linux")]
    // SAFETY: the advice changes no contents, and a refusal does no harm.
    unsafe {
        let before = _start.addr() % libc::sysconf(libc::_SC_PAGESIZE) as usize;
        libc::madvise(_start.wrapping_sub(before).cast(), before + _bytes, libc::MADV_HUGEPAGE);
    }
}
