//! Training or evaluating.

use std::cell::RefCell;
use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A field for a layer that behaves differently in training. [`train`](crate::Module::train) and
/// [`eval`](crate::Module::eval) switch it, and it starts in training mode.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    evaluating: Arc<AtomicBool>,
}

thread_local! {
    /// Whether each mode trains, by its address, for those that this thread sees in its own way.
    static OWN: RefCell<HashMap<usize, bool>> = RefCell::default();
}

impl Mode {
    /// False after [`eval`](crate::Module::eval), and within [`predict`](crate::predict).
    pub fn is_training(&self) -> bool {
        let own = OWN.with_borrow(|own| own.get(&self.address()).copied());
        own.unwrap_or_else(|| !self.evaluating.load(Relaxed))
    }

    pub(super) fn set(&self, training: bool) {
        OWN.with_borrow_mut(|own| match own.get_mut(&self.address()) {
            Some(own) => *own = training,
            None => self.evaluating.store(!training, Relaxed),
        })
    }

    fn address(&self) -> usize {
        Arc::as_ptr(&self.evaluating).addr()
    }
}

/// Runs `body` with `modes` evaluating on this thread alone.
pub(super) fn evaluating<T>(modes: &[Mode], body: impl FnOnce() -> T) -> T {
    struct Restore(HashMap<usize, bool>);

    impl Drop for Restore {
        fn drop(&mut self) {
            OWN.set(std::mem::take(&mut self.0));
        }
    }

    let _restore = Restore(OWN.with_borrow(HashMap::clone));
    OWN.with_borrow_mut(|own| own.extend(modes.iter().map(|mode| (mode.address(), false))));
    body()
}

/// Modes as they were, which come back when this is dropped.
pub(crate) struct SavedModes {
    saved: Vec<(Mode, bool)>,
    any_trained: bool,
}

impl SavedModes {
    pub(super) fn new(modes: Vec<Mode>) -> Self {
        let any_trained = modes.iter().any(Mode::is_training);
        let saved = modes.into_iter().map(|mode| (mode.clone(), mode.is_training())).collect();
        Self { saved, any_trained }
    }

    /// Training, but for parts that were set to evaluate while the rest trained, such as a frozen backbone.
    pub fn train(&self) {
        for (mode, trained) in &self.saved {
            mode.set(*trained || !self.any_trained);
        }
    }
}

impl Drop for SavedModes {
    fn drop(&mut self) {
        self.saved.iter().for_each(|(mode, trained)| mode.set(*trained));
    }
}
