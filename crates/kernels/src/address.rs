//! Hints about addresses, for the processor and for the compiler. None changes a result.

/// Asks for the start of `values` to be brought into the cache. The processor's own prefetcher takes
/// over from there, and asking for all of a long row would only block the loads that are needed now.
#[inline]
pub fn prefetch(values: &[f32]) {
    prefetch_from(values.as_ptr(), values.len().min(64))
}

/// Asks for `len` numbers from `start`, which need not be a valid address.
#[inline(always)]
pub(crate) fn prefetch_from(start: *const f32, len: usize) {
    for _line in (0..len).step_by(16).map(|at| start.wrapping_add(at)) {
        #[cfg(target_arch = "x86_64")]
        // SAFETY: every x86-64 processor has the instruction, and it is only a hint.
        unsafe {
            use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
            _mm_prefetch::<_MM_HINT_T1>(_line.cast())
        }
    }
}

/// Keeps the compiler from repeating the sum that made `address` at each use.
#[inline(always)]
pub(crate) fn in_register(address: *const f32) -> *const f32 {
    #[cfg(target_arch = "x86_64")]
    let address = {
        let mut address = address;
        // SAFETY: the template is a comment, so no instruction runs.
        unsafe {
            std::arch::asm!("/* {} */", inout(reg) address, options(pure, readonly, nostack, preserves_flags))
        };
        address
    };
    address
}
