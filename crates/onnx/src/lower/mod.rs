//! Each of tealight's operations as ONNX's operators.

mod elementwise;
mod layers;
mod shapes;

use crate::graph::{Graph, Id};
use std::any::Any;
use tealight_core::Tensor;
use tealight_core::autograd::Operation;
use tealight_core::internal::ops::*;

/// The outputs, or why there can be none. No outputs at all ask for a look into the `forward`.
type Lowered = Result<Option<Vec<Id>>, &'static str>;

const NO_FORM: &str =
    "ONNX has no operator for it; write it with other operations, or do it outside the model";

/// An operation's inputs, and the graph that it goes into.
struct Call<'a> {
    g: &'a Graph,
    tensors: &'a [&'a Tensor],
    values: &'a [Id],
}

impl Call<'_> {
    /// An input, as numbers even if it is a mask.
    fn x(&self, input: usize) -> Id {
        self.g.number(self.values[input])
    }

    fn all(&self) -> Vec<Id> {
        (0..self.values.len()).map(|input| self.x(input)).collect()
    }

    fn dims(&self, input: usize) -> &[usize] {
        self.tensors[input].dims()
    }
}

trait Lower {
    fn lower(&self, call: &Call) -> Lowered;
}

fn one(output: Id) -> Lowered {
    Ok(Some(vec![output]))
}

pub fn lower(g: &Graph, operation: &dyn Operation, tensors: &[&Tensor], values: &[Id]) -> Lowered {
    let (operation, call) = (operation as &dyn Any, Call { g, tensors, values });
    macro_rules! among {
        ($($kind:ty),*) => {$(
            if let Some(operation) = operation.downcast_ref::<$kind>() {
                return operation.lower(&call);
            }
        )*};
    }
    among!(Arithmetic, Unary, Binary, Special, Activate, Compare, Where, Cast, Fill, Arange);
    among!(View, Cat, Flip, Indices, IndexSelect, IndexSum, Gather, Placing, Order, Search);
    among!(Sum, Cumsum, Extreme, ArgExtreme, Softmax, Matmul, Dense, LookUp, LayerNorm);
    among!(Attention, Recurrence, Convolve, ChannelNorm, MaxPool, Resample);
    match operation {
        _ if operation.is::<Contiguous>() || operation.is::<Transfer>() => one(values[0]),
        _ if operation.is::<Assemble>() => Err(NO_FORM),
        _ => Ok(None),
    }
}
