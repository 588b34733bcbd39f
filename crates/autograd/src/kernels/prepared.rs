//! Copies of a parameter in the form that a kernel reads, kept from one inference to the next.

use crate::Tensor;
use crate::candle::Layout;
use std::any::Any;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// For the whole process. Past it, a weight is prepared anew for each call.
const MOST_BYTES: usize = 128 << 20;
/// For one parameter, which may be used in pieces, or on inputs of several sizes.
const MOST_COPIES: usize = 4;
static BYTES: AtomicUsize = AtomicUsize::new(0);

/// A parameter's copies. They go when it is written or dropped.
#[derive(Default)]
pub(crate) struct Prepared {
    /// Whether every write comes past [`forget`](Self::forget). One through Candle does not.
    is_watched: AtomicBool,
    /// Whether inference has read it since the last write. A single use would not repay a copy.
    was_used: AtomicBool,
    copies: Mutex<Vec<Entry>>,
}

struct Entry {
    /// Which view of the parameter it is of.
    layout: Layout,
    numbers: Arc<dyn Any + Send + Sync>,
    bytes: usize,
}

impl Drop for Entry {
    fn drop(&mut self) {
        BYTES.fetch_sub(self.bytes, Relaxed);
    }
}

impl Prepared {
    pub fn set_watched(&self, is_watched: bool) {
        self.is_watched.store(is_watched, Relaxed);
        self.forget()
    }

    #[inline]
    pub fn forget(&self) {
        if self.was_used.load(Relaxed) {
            self.was_used.store(false, Relaxed);
            self.copies().clear()
        }
    }

    fn copies(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.copies.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// A copy of `weight` that `suits`, if one is worth keeping. `make` makes one of about so many `numbers`.
/// The caller has locked `weight` against writing.
pub(super) fn copy_of<T: Any + Send + Sync>(
    weight: &Tensor,
    numbers: usize,
    suits: impl Fn(&T) -> bool,
    make: impl FnOnce() -> T,
) -> Option<Arc<T>> {
    let stamp = weight.stamp()?;
    let (prepared, layout) = (&stamp.prepared, weight.layout());
    let mut copies = prepared.copies();
    if !prepared.is_watched.load(Relaxed) || !prepared.was_used.swap(true, Relaxed) {
        return None;
    }
    let of_view = copies.iter().filter(|entry| entry.layout == *layout);
    let mut found = of_view.filter_map(|entry| entry.numbers.clone().downcast::<T>().ok());
    if let Some(copy) = found.find(|copy| suits(copy)) {
        return Some(copy);
    }
    let bytes = numbers * size_of::<f32>();
    let more = |all: usize| {
        Some(all + bytes).filter(|&all| all <= MOST_BYTES && copies.len() < MOST_COPIES)
    };
    BYTES.fetch_update(Relaxed, Relaxed, more).ok()?;
    let copy = Arc::new(make());
    copies.push(Entry { layout: layout.clone(), numbers: copy.clone(), bytes });
    Some(copy)
}
