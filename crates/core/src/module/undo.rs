//! Taking back what a failed step wrote on its way, such as a batch norm's statistics.

use crate::{Parameter, Result, Tensor};
use std::cell::RefCell;

/// Each write in order, with the numbers that it replaced.
type Notes = Vec<(Parameter, Tensor)>;

thread_local! {
    static NOTES: RefCell<Option<Notes>> = const { RefCell::new(None) };
}

/// Keeps the numbers of `tensor`, which is about to be written, if that may have to be undone.
pub(crate) fn note(tensor: &Parameter) -> Result<()> {
    NOTES.with_borrow_mut(|notes| {
        if let Some(notes) = notes {
            // It has its storage to itself, and a copy of that costs less than an operation.
            notes.push((tensor.clone(), tensor.to_candle().copy()?.into()));
        }
        Ok(())
    })
}

/// Puts the old numbers back when it is dropped, so a panic does that too.
pub(crate) struct Undo(Notes);

impl Undo {
    /// Runs `body`, and notes each parameter and buffer that it sets on this thread.
    pub fn recording<T>(body: impl FnOnce() -> Result<T>) -> Result<(T, Self)> {
        /// Holds the notes of an enclosing step, until it trades them back for this one's.
        struct Outer<'a>(&'a mut Undo, Option<Notes>);

        impl Drop for Outer<'_> {
            fn drop(&mut self) {
                self.0.0 = NOTES.replace(self.1.take()).unwrap_or_default();
            }
        }

        let mut undo = Self(Notes::new());
        let outer = Outer(&mut undo, NOTES.replace(Some(Notes::new())));
        let result = body();
        drop(outer);
        Ok((result?, undo))
    }

    /// The step went through, so what it wrote stays.
    pub fn cancel(mut self) {
        self.0.clear();
    }
}

impl Drop for Undo {
    fn drop(&mut self) {
        // The step's own error is the one to report.
        self.0.iter().rev().for_each(|(tensor, old)| drop(tensor.variable().set(old)));
    }
}
