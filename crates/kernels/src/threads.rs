//! Sharing large work between the calling thread and a rayon pool, which sleeps when idle.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// More threads than any machine that trains small networks has.
const MAX_THREADS: usize = 1024;

static THREADS: LazyLock<AtomicUsize> = LazyLock::new(|| AtomicUsize::new(default_threads()));
static HELPERS: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

fn default_threads() -> usize {
    let chosen = std::env::var("TEALIGHT_NUM_THREADS").ok().and_then(|text| text.parse().ok());
    let threads = chosen.or_else(|| std::thread::available_parallelism().ok());
    threads.map_or(1, usize::from).min(MAX_THREADS)
}

/// How many threads share large work, the caller included.
#[inline]
pub fn num_threads() -> usize {
    THREADS.load(Relaxed)
}

/// Sets [`num_threads`] for the process. Zero restores the default.
pub fn set_num_threads(threads: usize) {
    THREADS.store(if threads == 0 { default_threads() } else { threads.min(MAX_THREADS) }, Relaxed);
}

/// Into how many parts to cut `work`, if a part smaller than `least` is not worth handing over.
///
/// Waking a helper can take as long as several such parts, so only large work does. The few jobs that
/// follow it find the helpers awake, with some of their input in cache, and are worth cutting too.
#[inline]
pub(crate) fn parts_for(work: usize, least: usize) -> usize {
    const LARGE: usize = 16;
    const FOLLOWERS: u8 = 4;
    thread_local! {
        static STILL_TO_CUT: Cell<u8> = const { Cell::new(0) };
    }
    if work < least / 2 {
        return 1;
    }
    let jobs = if work >= LARGE * least { 1 + FOLLOWERS } else { STILL_TO_CUT.get() };
    STILL_TO_CUT.set(jobs.saturating_sub(1));
    if jobs == 0 { 1 } else { num_threads().min((work / least).max(2)) }
}

/// The pool, or none if there is to be no helper or the system refuses to start one.
fn helpers() -> Option<Arc<ThreadPool>> {
    let wanted = num_threads() - 1;
    let mut pool = HELPERS.lock().unwrap_or_else(PoisonError::into_inner);
    if wanted > 0 && pool.as_ref().is_none_or(|pool| pool.current_num_threads() != wanted) {
        let builder = ThreadPoolBuilder::new().num_threads(wanted);
        *pool = builder.thread_name(|i| format!("tealight-{i}")).build().ok().map(Arc::new);
    }
    pool.clone()
}

/// Runs `work` on each of `parts`. The caller takes parts too, so a late helper delays nothing.
pub(crate) fn share<T>(parts: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let count = parts.len().min(num_threads());
    let Some(pool) = helpers() else { return parts.for_each(work) };
    let (queue, busy) = (Mutex::new(parts), AtomicUsize::new(count.saturating_sub(1)));
    let next = || queue.lock().unwrap_or_else(PoisonError::into_inner).next();
    let drain = || std::iter::from_fn(next).for_each(&work);
    pool.in_place_scope(|scope| {
        for _ in 1..count {
            scope.spawn(|_| {
                drain();
                busy.fetch_sub(1, Relaxed);
            });
        }
        drain();
        // The helpers are about to finish, and falling asleep to wait would take longer than they do.
        let start = Instant::now();
        while busy.load(Relaxed) > 0 && start.elapsed() < Duration::from_micros(200) {
            std::thread::yield_now();
        }
    });
}
