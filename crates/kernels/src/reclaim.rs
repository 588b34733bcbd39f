//! Taking numbers back from a distant core's cache, before they are overwritten.
//!
//! An AMD processor is several dies. To overwrite what a core on another die has read takes six times
//! as long as to evict it first. Within a die, evicting only costs time, and a virtual machine does not
//! say where its cores are. So a few writes are timed to find out.

/// Readies `rows` rows of `cols` numbers, which start `stride` apart, to be overwritten by this core.
///
/// # Safety
/// The numbers can be written, and no other thread uses them meanwhile. They need hold no values yet.
#[cfg(target_arch = "x86_64")]
pub(crate) unsafe fn reclaim(start: *mut f32, stride: usize, (rows, cols): (usize, usize)) {
    use std::mem::MaybeUninit;
    use std::sync::atomic::{Ordering::SeqCst, fence};
    use std::time::{Duration, Instant};

    const SAMPLES: usize = 4;
    /// The samples take up to 70 ns to rewrite within a die, and from 160 between dies.
    const DISTANT: Duration = Duration::from_nanos(110);

    let is_zen = is_x86_feature_detected!("sse4a") && is_x86_feature_detected!("sha");
    if !is_zen || rows == 0 || cols == 0 {
        return;
    }
    let samples: [_; SAMPLES] = std::array::from_fn(|sample| {
        let along = |len| len * (2 * sample + 1) / (2 * SAMPLES);
        start.wrapping_add(along(rows) * stride + along(cols)).cast::<MaybeUninit<f32>>()
    });
    // SAFETY: the samples are among the caller's numbers, and every Zen has `clflushopt`, which
    // changes no value.
    unsafe {
        let values = samples.map(|at| at.read_volatile());
        fence(SeqCst);
        let clock = Instant::now();
        samples.iter().zip(values).for_each(|(at, value)| at.write_volatile(value));
        fence(SeqCst);
        if clock.elapsed() < DISTANT {
            return;
        }
        for row in 0..rows {
            for col in (0..cols).step_by(crate::Buffer::LINE) {
                let line = start.add(row * stride + col);
                std::arch::asm!("clflushopt [{}]", in(reg) line, options(nostack, preserves_flags))
            }
        }
    }
}

/// # Safety
/// Nothing is asked, since nothing is done.
#[cfg(not(target_arch = "x86_64"))]
pub(crate) unsafe fn reclaim(_: *mut f32, _: usize, _: (usize, usize)) {}
