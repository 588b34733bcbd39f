//! Faster ways to the same numbers, for `f32` on the CPU. Nothing here says what an operation means:
//! each kernel stands in for a `forward` in `ops`, which the tests hold it to.

mod elementwise;
mod half;
mod images;
mod layers;
mod locks;
mod positions;
mod prepared;
mod products;
mod recorded;
mod reductions;
mod sequences;

pub(crate) use self::{half::widened, prepared::Prepared, recorded::recorded_backward};
use crate::internal::check;
use crate::ops::{self, image};
use crate::{DType, Operation, Outputs, Parts, Pass, Result, Tensor};
use locks::Locked;
pub use locks::{Floats, from_floats};
pub(crate) use locks::{add_in_place, write};
use smallvec::SmallVec;
use std::any::{Any, TypeId};

/// Gives the first derivative faster than `backward` would. It holds what the kernel saved for that.
pub(crate) type Shortcut = Box<dyn Fn(&Pass) -> Result<Parts> + Send + Sync>;

/// A kernel's outputs, and its backward pass if it has one of its own.
pub(crate) type Computed = (Outputs, Option<Shortcut>);

type Sizes = SmallVec<[usize; 6]>;

pub(crate) trait Kernel {
    /// The inputs are on the CPU and not empty, and are `f32` unless they are masks or
    /// indices, or it [covers others](Self::covers_other).
    fn run(&self, x: &Locked, is_tracked: bool) -> Result<Computed>;

    /// Whether it covers these settings and inputs.
    fn covers(&self, _: &[&Tensor]) -> bool {
        true
    }

    /// Whether it also covers these inputs, which are not `f32`.
    fn covers_other(&self, _: &[&Tensor]) -> bool {
        false
    }

    /// Whether `forward` is composed of other operations, with no backward rule of its own. Where the
    /// kernel does not apply, those go on the tape.
    fn is_composed(&self) -> bool {
        false
    }

    /// Whether half precision is to be computed in `f32`. What only moves numbers needs no more digits.
    fn widens(&self) -> bool {
        true
    }

    /// The shape of the largest thing that it makes, if not that of the first input.
    fn largest(&self, _: &[&Tensor]) -> Option<Sizes> {
        None
    }
}

fn kernel_of(operation: &dyn Any) -> Option<&dyn Kernel> {
    let id = operation.type_id();
    macro_rules! among {
        ($($kind:ty),*) => {$(
            if id == TypeId::of::<$kind>() {
                return Some(operation.downcast_ref::<$kind>()?);
            }
        )*};
    }
    among!(
        ops::arithmetic::Arithmetic,
        ops::unary::Unary,
        ops::binary::Binary,
        ops::activation::Activate
    );
    among!(
        ops::compare::Compare,
        ops::compare::Where,
        ops::shape::Contiguous,
        ops::pieces::Assemble
    );
    among!(
        ops::sum::Sum,
        ops::sum::Cumsum,
        ops::extreme::Extreme,
        ops::extreme::ArgExtreme,
        ops::softmax::Softmax
    );
    among!(ops::matmul::Matmul, ops::dense::Dense, ops::loss::Pointwise, ops::loss::CrossEntropy);
    among!(tealight_kernels::Dropout, ops::embedding::LookUp, ops::layer_norm::LayerNorm);
    among!(ops::join::Cat, ops::convert::Cast, ops::special::Special, ops::sort::Order);
    among!(ops::index::IndexSelect, ops::index::IndexSum, ops::index::Flip);
    among!(ops::scatter::Gather, ops::scatter::Placing);
    among!(recorded::BackThrough, recorded::TripleProduct);
    among!(ops::product::Prod, ops::product::Cumprod);
    among!(ops::attention::Attention, ops::recurrent::Recurrence);
    among!(
        image::convolution::Convolve,
        image::norm::ChannelNorm,
        image::pooling::MaxPool,
        image::resample::Resample
    );
    None
}

/// How an operation runs.
pub(crate) enum Route<'a> {
    /// Its `forward`, as one node.
    Forward,
    Kernel(&'a dyn Kernel),
    /// Its `forward`, with a node for each operation in that.
    Composed,
    /// Again, on its inputs as `f32`.
    Widened,
}

/// Whether the kernels cover this tensor.
#[inline]
pub fn fits_kernels(tensor: &Tensor) -> bool {
    tensor.dtype() == DType::F32 && tensor.device().is_cpu()
}

/// The one choice between a kernel and the plain form. It refuses a result that there is no room for.
pub(crate) fn route<'a>(operation: &'a dyn Operation, inputs: &[&Tensor]) -> Result<Route<'a>> {
    let Some(kernel) = kernel_of(operation) else { return Ok(Route::Forward) };
    let lead = inputs.iter().find(|x| x.dtype().is_float()).unwrap_or(&inputs[0]);
    let are_at_hand = inputs.iter().all(|x| x.elem_count() > 0 && x.device().is_cpu());
    // A tracer that does not take an operation whole wants to see its `forward`.
    let is_covered = are_at_hand
        && !crate::trace::is_on()
        && match lead.dtype() {
            DType::F32 => {
                inputs.iter().all(|x| fits_kernels(x) || x.dtype().is_int())
                    && kernel.covers(inputs)
            }
            _ => kernel.covers_other(inputs),
        };
    if !is_covered && lead.is_half() && kernel.widens() {
        return Ok(Route::Widened);
    }
    let largest = kernel.largest(inputs);
    check::room(largest.as_deref().unwrap_or(lead.dims()), lead.dtype(), lead.device())?;
    Ok(match is_covered {
        true => Route::Kernel(kernel),
        false if kernel.is_composed() => Route::Composed,
        false => Route::Forward,
    })
}

pub(crate) fn launch(
    kernel: &dyn Kernel,
    inputs: &[&Tensor],
    is_tracked: bool,
) -> Result<Computed> {
    kernel.run(&Locked::of_inputs(inputs), is_tracked)
}

/// The result of a kernel whose operation's own backward rule is fast enough.
fn only(y: Result<impl Into<Outputs>>) -> Result<Computed> {
    Ok((y?.into(), None))
}

/// The result of a kernel with a backward pass of its own.
fn with_backward(
    y: Result<impl Into<Outputs>>,
    backward: impl Fn(&Pass) -> Result<Parts> + Send + Sync + 'static,
) -> Result<Computed> {
    Ok((y?.into(), Some(Box::new(backward))))
}
