//! Lets a tracer see a whole computation: each operation, and whatever gets round them.

use crate::engine::mode::{self, Line, scoped};
use crate::{Operation, Outputs, Result, Tensor};
use std::cell::{Cell, RefCell};
use std::rc::Rc;

/// What a computation does that is no operation.
pub enum Effect<'a> {
    /// It looks at the numbers of this tensor, through the function with this name.
    Read(&'static str, &'a Tensor),
    /// It writes a parameter or a buffer.
    Write,
    /// It draws random numbers.
    Draw,
}

/// Whatever it computes itself is not traced.
pub trait Tracer {
    /// An operation is about to run. True takes it whole, and false asks to see those in its `forward`.
    fn enter(&mut self, operation: &dyn Operation, inputs: &[&Tensor], line: Line) -> Result<bool>;

    /// The innermost one has run, or has failed.
    fn leave(&mut self, outputs: Option<&[Tensor]>) -> Result<()>;

    /// Some callers cannot fail, so a tracer must also remember what it refuses.
    fn effect(&mut self, effect: Effect, line: Line) -> Result<()>;
}

type Shared = Rc<RefCell<dyn Tracer>>;

thread_local! {
    static IS_ON: Cell<bool> = const { Cell::new(false) };
    static TRACER: RefCell<Option<Shared>> = const { RefCell::new(None) };
}

/// Shows `tracer` what `body` does on this thread.
pub fn tracing<T>(tracer: Shared, body: impl FnOnce() -> T) -> T {
    struct Restore(Option<Shared>);

    impl Drop for Restore {
        fn drop(&mut self) {
            TRACER.set(self.0.take());
        }
    }

    let _restore = Restore(TRACER.replace(Some(tracer)));
    scoped(&IS_ON, true, body)
}

/// Whether a tracer is watching.
#[inline]
pub fn is_on() -> bool {
    IS_ON.get()
}

/// Whether to leave out a step that `is_idle` at these sizes. A trace must be the same at all sizes.
#[inline]
pub(crate) fn skips(is_idle: bool) -> bool {
    is_idle && !is_on()
}

fn tell<T: Default>(call: impl FnOnce(&mut dyn Tracer) -> Result<T>) -> Result<T> {
    let Some(tracer) = TRACER.with_borrow(Option::clone) else { return Ok(T::default()) };
    scoped(&IS_ON, false, || call(&mut *tracer.borrow_mut()))
}

#[track_caller]
#[inline]
pub(crate) fn effect(effect: Effect) -> Result<()> {
    if !is_on() {
        return Ok(());
    }
    let line = mode::caller();
    tell(|tracer| tracer.effect(effect, line))
}

type Compute = fn(Box<dyn Operation>, &[&Tensor], Line) -> Result<Outputs>;

#[cold]
pub(crate) fn around(
    compute: Compute,
    operation: Box<dyn Operation>,
    inputs: &[&Tensor],
    line: Line,
) -> Result<Outputs> {
    let is_whole = tell(|tracer| tracer.enter(&*operation, inputs, line))?;
    let mut outputs =
        scoped(&IS_ON, !is_whole, || mode::called_from(line, || compute(operation, inputs, line)));
    // Candle gives back the very tensor for a view that changes nothing, and a tracer knows tensors by their ids.
    for y in outputs.iter_mut().flat_map(|outputs| &mut outputs.0) {
        if is_whole && inputs.iter().any(|x| x.id() == y.id()) {
            y.data = y.data.broadcast_as(y.shape())?;
        }
    }
    tell(|tracer| tracer.leave(outputs.as_ref().ok().map(|outputs| &*outputs.0)))?;
    outputs
}
