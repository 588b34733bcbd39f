//! Training or evaluating.

use super::visitor::Contents;
use crate::Module;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// A field for a layer that behaves differently in training. [`Module::train`] and
/// [`Module::eval`] switch it, and it starts in training mode.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    evaluating: Arc<AtomicBool>,
}

impl Mode {
    /// False after [`Module::eval`].
    pub fn is_training(&self) -> bool {
        !self.evaluating.load(Relaxed)
    }

    pub(super) fn set(&self, training: bool) {
        self.evaluating.store(!training, Relaxed);
    }
}

/// The modes of a module's layers as they were, which come back when this is dropped.
pub(crate) struct SavedModes(Vec<(Mode, bool)>);

impl SavedModes {
    pub fn of(module: &(impl Module + ?Sized)) -> Self {
        Self(
            Contents::of(module)
                .modes
                .into_iter()
                .map(|mode| (mode.clone(), mode.is_training()))
                .collect(),
        )
    }

    /// Evaluating, until the result is dropped.
    pub fn evaluating(module: &(impl Module + ?Sized)) -> Self {
        let saved = Self::of(module);
        module.eval();
        saved
    }

    /// Training, but for parts that were set to evaluate while the rest trained, such as a frozen backbone.
    pub fn train(&self) {
        let any_trained = self.0.iter().any(|&(_, was_training)| was_training);
        self.0.iter().for_each(|(mode, was_training)| mode.set(*was_training || !any_trained));
    }
}

impl Drop for SavedModes {
    fn drop(&mut self) {
        self.0.iter().for_each(|(mode, was_training)| mode.set(*was_training));
    }
}
