//! Sharing large work between the calling thread and a rayon pool, which sleeps when idle.

use rayon::{ThreadPool, ThreadPoolBuilder};
use std::cell::Cell;
use std::ops::Range;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError, RwLock};
use std::time::{Duration, Instant};

/// More threads than any machine that trains small networks has.
const MAX_THREADS: usize = 1024;

static THREADS: LazyLock<AtomicUsize> = LazyLock::new(|| AtomicUsize::new(default_threads()));
static HELPERS: Mutex<Option<Arc<ThreadPool>>> = Mutex::new(None);

thread_local! {
    static ALONE: Cell<bool> = const { Cell::new(false) };
}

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

/// Work is counted in multiply-adds. Reading a number from memory takes as long as so many.
pub(crate) const NUMBER: usize = 16;
/// And so does a number that takes an exponential, or the like.
pub(crate) const EXPONENTIAL: usize = 64;

/// How many threads should share `work`.
///
/// Waking a helper can take as long as several parts, so only large work does. The few jobs that
/// follow it find the helpers awake, with some of their input in cache, and are worth cutting too.
#[inline]
pub(crate) fn worth(work: usize) -> usize {
    /// The least that is worth handing over: about 10 µs.
    const PART: usize = 1 << 19;
    const LARGE: usize = 16 * PART;
    const FOLLOWERS: u8 = 8;
    thread_local! {
        static STILL_TO_CUT: Cell<u8> = const { Cell::new(0) };
    }
    if work < PART / 4 || ALONE.get() {
        return 1;
    }
    let jobs = if work >= LARGE { 1 + FOLLOWERS } else { STILL_TO_CUT.get() };
    STILL_TO_CUT.set(jobs.saturating_sub(1));
    if jobs == 0 { 1 } else { num_threads().min((work / PART).max(2)) }
}

/// Runs `job` on ranges that cover `0..len` and start at multiples of `unit`, on several threads if the
/// `work` is worth it.
#[inline]
pub(crate) fn in_parts(len: usize, unit: usize, work: usize, job: impl Fn(Range<usize>) + Sync) {
    match worth(work) {
        _ if len == 0 => {}
        threads @ 2.. if len > unit => from_both_ends(threads, len, unit, &job),
        _ => job(0..len),
    }
}

/// The caller works from the front and the helpers from the back. So a late helper holds nothing up,
/// and two cores each find the half that they wrote last in their caches.
fn from_both_ends(threads: usize, len: usize, unit: usize, job: &(dyn Fn(Range<usize>) + Sync)) {
    let size = len.div_ceil(8 * threads).next_multiple_of(unit);
    let starts = Mutex::new((0..len).step_by(size));
    on_threads(threads.min(len.div_ceil(size)), &|is_caller| {
        let next = || if is_caller { locked(&starts).next() } else { locked(&starts).next_back() };
        std::iter::from_fn(next).for_each(|start| job(start..len.min(start + size)))
    })
}

/// Runs `work`, and all that it would share, on this thread.
pub(crate) fn alone<T>(work: impl FnOnce() -> T) -> T {
    struct Restore(bool);
    impl Drop for Restore {
        fn drop(&mut self) {
            ALONE.set(self.0)
        }
    }
    let _restore = Restore(ALONE.replace(true));
    work()
}

/// The pool, or none if there is to be no helper or the system refuses to start one.
fn helpers() -> Option<Arc<ThreadPool>> {
    let wanted = num_threads() - 1;
    let mut pool = locked(&HELPERS);
    if wanted > 0 && pool.as_ref().is_none_or(|pool| pool.current_num_threads() != wanted) {
        let builder = ThreadPoolBuilder::new().num_threads(wanted);
        *pool = builder.thread_name(|i| format!("tealight-{i}")).build().ok().map(Arc::new);
    }
    pool.clone()
}

/// Runs `work` on each of `parts`, for work that comes cut, as in a slice's chunks. The caller takes
/// parts too, and waits only for those under way. If there are several, each runs [`alone`], since the
/// other threads have their own.
pub(crate) fn share<T>(parts: impl ExactSizeIterator<Item = T> + Send, work: impl Fn(T) + Sync) {
    let threads = if ALONE.get() { 1 } else { parts.len().min(num_threads()) };
    let queue = Mutex::new(parts);
    let next = || locked(&queue).next();
    on_threads(threads, &|_| std::iter::from_fn(next).for_each(&work))
}

/// Runs `drain` here, and on as many of the other `threads` as start before that is done.
/// It is told whether it runs on the caller.
fn on_threads(threads: usize, drain: &(dyn Fn(bool) + Sync)) {
    let Some(pool) = (threads > 1).then(helpers).flatten() else { return drain(true) };
    let (drain, panic) = (|is_caller| alone(|| drain(is_caller)), Mutex::new(Ok(())));
    let help = || {
        if let failed @ Err(_) = catch_unwind(AssertUnwindSafe(|| drain(false))) {
            *locked(&panic) = failed;
        }
    };
    // SAFETY: helpers reach `help` only through the offer, which is dropped first, even on a panic.
    let help = unsafe { std::mem::transmute::<&(dyn Fn() + Sync), Help>(&help) };
    let offer = Offer(Arc::new(RwLock::new(Some(help))));
    for _ in 1..threads {
        let offer = Arc::clone(&offer.0);
        pool.spawn(move || {
            if let Ok(Some(help)) = offer.read().as_deref() {
                help()
            }
        });
    }
    drain(true);
    drop(offer);
    std::mem::replace(&mut *locked(&panic), Ok(())).unwrap_or_else(|panic| resume_unwind(panic))
}

type Help = &'static (dyn Fn() + Sync);

/// Work that helpers may join, under a read lock, until this is dropped. Rayon's scope would also
/// wait for a helper that has yet to start, which takes milliseconds when its core is busy.
struct Offer(Arc<RwLock<Option<Help>>>);

impl Drop for Offer {
    fn drop(&mut self) {
        // Any helper is on its last part, and a core that falls asleep can take longer to wake.
        let start = Instant::now();
        while self.0.try_write().is_err() && start.elapsed() < Duration::from_millis(10) {
            std::thread::yield_now();
        }
        *self.0.write().unwrap_or_else(PoisonError::into_inner) = None;
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::sync::{Barrier, mpsc};

    #[test]
    fn the_caller_does_without_a_busy_helper_and_hears_of_its_panic() {
        set_num_threads(2);
        let (release, held) = mpsc::channel();
        let (report, outcome) = mpsc::channel();
        // The limit only turns a deadlock into a failure.
        let hold = move || report.send(held.recv_timeout(Duration::from_secs(60))).unwrap();
        helpers().unwrap().spawn(hold);
        let sum = AtomicUsize::new(0);
        share(1..5, |part| _ = sum.fetch_add(part, Relaxed));
        release.send(()).unwrap();
        assert_eq!((sum.into_inner(), outcome.recv().unwrap()), (10, Ok(())));

        let both_have_a_part = Barrier::new(2);
        let fail_in_helper = |_| {
            both_have_a_part.wait();
            assert!(rayon::current_thread_index().is_none(), "in a helper");
        };
        let panic = catch_unwind(|| share(0..2, fail_in_helper)).unwrap_err();
        assert_eq!(panic.downcast_ref(), Some(&"in a helper"));
        assert_eq!(worth(1 << 30), 2, "a panic left the caller alone");
    }

    #[test]
    fn work_within_a_part_stays_on_its_thread() {
        set_num_threads(2);
        let sum = AtomicUsize::new(0);
        let nested = |_| {
            let thread = std::thread::current().id();
            assert_eq!(worth(1 << 30), 1);
            share(1..5, |part| {
                std::thread::sleep(Duration::from_millis(1));
                assert_eq!(std::thread::current().id(), thread);
                sum.fetch_add(part, Relaxed);
            })
        };
        share(0..3, nested);
        alone(|| nested(0));
        assert_eq!(sum.into_inner(), 40);
        share(0..1, |_| assert_eq!(worth(1 << 30), 2));
    }
}
