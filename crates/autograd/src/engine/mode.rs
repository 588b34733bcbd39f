//! What a thread's operations need to know besides their inputs.

use std::cell::Cell;
use std::panic::Location;
use std::sync::LazyLock;
use std::thread::LocalKey;

/// A place in the source code.
pub type Line = &'static Location<'static>;

thread_local! {
    static RECORDING: Cell<bool> = const { Cell::new(true) };
    /// The user's line that called into tealight.
    static CALLER: Cell<Option<Line>> = const { Cell::new(None) };
}

/// Runs `body` with `key` set to `value`, and restores it even after a panic.
#[inline]
pub(crate) fn scoped<V: Copy, T>(
    key: &'static LocalKey<Cell<V>>,
    value: V,
    body: impl FnOnce() -> T,
) -> T {
    struct Restore<V: Copy + 'static>(&'static LocalKey<Cell<V>>, V);

    impl<V: Copy> Drop for Restore<V> {
        fn drop(&mut self) {
            self.0.set(self.1);
        }
    }

    let _restore = Restore(key, key.replace(value));
    body()
}

/// False under [`no_grad`].
#[inline]
pub fn is_recording() -> bool {
    RECORDING.get()
}

#[inline]
pub(crate) fn recording<T>(on: bool, body: impl FnOnce() -> T) -> T {
    scoped(&RECORDING, on, body)
}

/// Runs `body` with the tape off on the calling thread: all that it computes is a constant.
///
/// ```
/// # use tealight_autograd::{no_grad, randn};
/// let x = randn(3)?.with_grad()?;
/// assert!(!no_grad(|| &x * 0.5)?.requires_grad());
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
pub fn no_grad<T>(body: impl FnOnce() -> T) -> T {
    recording(false, body)
}

/// The innermost line outside tealight. `#[track_caller]` carries it through our own functions, and
/// [`as_one_call`] through our closures and trait objects, which that attribute does not cross.
#[track_caller]
#[inline]
pub(crate) fn caller() -> Line {
    // Our crates are side by side, as `crates/NAME` in a checkout or `tealight-NAME` in a registry.
    static OURS: LazyLock<&str> =
        LazyLock::new(|| file!().rsplit_once("autograd").map_or(file!(), |(start, _)| start));
    let line = Location::caller();
    CALLER.get().filter(|_| line.file().starts_with(*OURS)).unwrap_or(line)
}

#[inline]
pub(crate) fn called_from<T>(line: Line, body: impl FnOnce() -> T) -> T {
    scoped(&CALLER, Some(line), body)
}

/// Puts the operations that tealight runs within `body` down to the caller's line.
#[track_caller]
#[inline]
pub fn as_one_call<T>(body: impl FnOnce() -> T) -> T {
    called_from(caller(), body)
}
