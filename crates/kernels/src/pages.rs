//! Keeping a training step's memory for the next step.

use std::sync::Once;

/// Has the allocator keep freed memory, now that a kernel has made a result of `len` numbers.
///
/// By default glibc hands a step's tensors back to the system, and the next step faults every page in
/// again, which can take as long as its arithmetic. The setting is the whole process's, so small work
/// asks for little.
#[inline]
pub fn keep_pages(len: usize) {
    static SMALL: Once = Once::new();
    static LARGE: Once = Once::new();
    if cfg!(all(target_os = "linux", target_env = "gnu")) {
        // Once glibc has freed one large block, it keeps up to twice that much.
        SMALL.call_once(|| drop(std::hint::black_box(Vec::<u8>::with_capacity(31 << 20))));
    }
    if len >= 1 << 18 {
        LARGE.call_once(|| {
            #[cfg(all(target_os = "linux", target_env = "gnu"))]
            // SAFETY: the calls take no pointers, and change only where later blocks come from and go.
            unsafe {
                libc::mallopt(libc::M_MMAP_THRESHOLD, 256 << 20);
                libc::mallopt(libc::M_TRIM_THRESHOLD, 1 << 30);
            }
        })
    }
}
