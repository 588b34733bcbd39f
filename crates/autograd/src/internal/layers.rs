//! Lets a summary see the shape that each layer gives.

use super::as_one_call;
use crate::candle::TensorId;
use crate::{Result, Shape, Tensor};
use std::cell::RefCell;

/// Tells one layer from another. A struct and its first field have one address, but not one type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Identity {
    address: usize,
    /// The type's whole path.
    pub type_name: &'static str,
}

impl Identity {
    /// That of `layer`, for as long as it does not move.
    pub fn of<L: ?Sized>(layer: &L) -> Self {
        Self { address: std::ptr::from_ref(layer).addr(), type_name: std::any::type_name::<L>() }
    }
}

thread_local! {
    static SEEN: RefCell<Option<Vec<(Identity, TensorId, Shape)>>> = const { RefCell::new(None) };
}

/// Runs a layer's forward pass: its operations count as the caller's line, and its output as its own.
#[track_caller]
#[inline]
pub fn as_layer<L: ?Sized>(layer: &L, forward: impl FnOnce() -> Result<Tensor>) -> Result<Tensor> {
    as_one_call(forward).inspect(|y| note_output(Identity::of(layer), y))
}

/// Says that `layer` gave `y`. A layer and its container may both say so.
pub fn note_output(layer: Identity, y: &Tensor) {
    SEEN.with_borrow_mut(|seen| match seen {
        Some(seen) if seen.last().is_none_or(|last| (last.0, last.1) != (layer, y.id())) => {
            seen.push((layer, y.id(), y.shape().clone()))
        }
        _ => {}
    })
}

/// The outputs that layers gave during `body`, in order.
pub fn watch_layers(body: impl FnOnce() -> Result<Tensor>) -> Result<Vec<(Identity, Shape)>> {
    let outer = SEEN.replace(Some(Vec::new()));
    let (result, seen) = (body(), SEEN.replace(outer));
    result.map(|_| seen.into_iter().flatten().map(|(layer, _, shape)| (layer, shape)).collect())
}
