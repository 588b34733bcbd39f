//! The tensor itself: what it holds, and what can be asked of it without computing.

use crate::engine::{Node, Source, mode};
use crate::internal::{Stamp, ensure};
use crate::{DType, Device, Result, Shape, candle};
use candle::{Layout, TensorId, WithDType, shape::Dim};
use std::fmt;
use std::sync::{Arc, atomic::Ordering::Relaxed};

/// An array of numbers, which remembers how it was computed if it is tracked.
///
/// Its methods have the names and signatures of [Candle's](candle::Tensor), and give PyTorch's values
/// and gradients. A clone is cheap, and is the same tensor.
///
/// ```
/// # use tealight_autograd::{Device, Tensor};
/// let x = Tensor::new(&[1f32, 2., 3.], &Device::Cpu)?.with_grad()?;
/// let grads = x.sqr()?.sum_all()?.backward()?;
/// assert_eq!(grads.get(&x).unwrap().to_vec1::<f32>()?, [2., 4., 6.]);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[derive(Clone)]
pub struct Tensor {
    /// Never on Candle's own tape.
    pub(crate) data: candle::Tensor,
    /// Where on the tape it comes from.
    pub(crate) source: Option<Source>,
    /// Counts the writes, if the numbers are those of a parameter or a buffer.
    pub(crate) stamp: Option<Arc<Stamp>>,
}

/// Shares the numbers, off the tape.
impl From<candle::Tensor> for Tensor {
    #[inline]
    fn from(data: candle::Tensor) -> Self {
        Self { data: if data.track_op() { data.detach() } else { data }, source: None, stamp: None }
    }
}

/// Methods that only pass the question on to Candle.
macro_rules! ask_candle {
    ($($(#[$doc:meta])* $name:ident $(<$generic:ident>)? -> $answer:ty;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name $(<$generic: WithDType>)? (&self) -> $answer {
            self.data.$name()
        }
    )*};
}

impl Tensor {
    /// A tracked leaf with these numbers, like `x.detach().requires_grad_()`.
    #[track_caller]
    pub fn with_grad(&self) -> Result<Self> {
        let dtype = self.dtype();
        ensure!(dtype.is_float(), "{dtype:?} has no gradient; convert the input to F32");
        Ok(Self { source: Some(Node::leaf(self)), ..self.detach() })
    }

    /// Whether the tensor is tracked: a leaf, or computed from one.
    #[inline]
    pub fn requires_grad(&self) -> bool {
        self.tracked_source().is_some()
    }

    /// Candle's name for [`requires_grad`](Self::requires_grad).
    #[inline]
    pub fn track_op(&self) -> bool {
        self.requires_grad()
    }

    /// Whether the tensor is a tracked leaf.
    pub fn is_variable(&self) -> bool {
        self.tracked_source().is_some_and(|source| source.node.is_leaf())
    }

    /// Makes [`backward`](Self::backward) keep this tensor's gradient, as it does a leaf's.
    pub fn retain_grad(&self) {
        if let Some(source) = self.tracked_source() {
            source.node.retained.store(true, Relaxed);
        }
    }

    /// The same numbers as a constant, with no copy.
    #[inline]
    pub fn detach(&self) -> Self {
        Self { data: self.data.clone(), source: None, stamp: self.stamp.clone() }
    }

    /// The numbers as Candle's tensor, with no copy. What Candle computes from it is off the tape.
    pub fn to_candle(&self) -> candle::Tensor {
        self.data.clone()
    }

    #[inline]
    pub(crate) fn tracked_source(&self) -> Option<&Source> {
        self.source.as_ref().filter(|source| !source.is_muted)
    }

    /// The result of an operation that has nothing to do. Under `no_grad` that too is a constant.
    #[inline]
    pub(crate) fn unchanged(&self) -> Self {
        if mode::is_recording() { self.clone() } else { self.detach() }
    }

    /// The size of one dimension.
    pub fn dim<D: Dim>(&self, dim: D) -> Result<usize> {
        self.data.dim(dim)
    }

    /// A dimension's number, given one that counts from the end if it is negative.
    pub fn normalize_axis(&self, axis: i64) -> Result<usize> {
        self.data.normalize_axis(axis)
    }

    ask_candle! {
        /// The type of the numbers.
        dtype -> DType;
        /// Where the numbers are.
        device -> &Device;
        /// The sizes, as a [`Shape`].
        shape -> &Shape;
        /// The size of each dimension.
        dims -> &[usize];
        /// Fails unless there are no dimensions.
        dims0 -> Result<()>;
        /// The size of a vector.
        dims1 -> Result<usize>;
        /// The sizes of a matrix.
        dims2 -> Result<(usize, usize)>;
        /// The sizes of a tensor with three dimensions.
        dims3 -> Result<(usize, usize, usize)>;
        /// The sizes of a tensor with four dimensions.
        dims4 -> Result<(usize, usize, usize, usize)>;
        /// The sizes of a tensor with five dimensions.
        dims5 -> Result<(usize, usize, usize, usize, usize)>;
        /// How many dimensions there are.
        rank -> usize;
        /// How many numbers there are.
        elem_count -> usize;
        /// Candle's identity for the numbers, which clones and [`detach`](Self::detach) share.
        id -> TensorId;
        /// How the numbers lie in memory.
        layout -> &Layout;
        /// How far apart neighbours are in each dimension.
        stride -> &[usize];
        /// Whether the numbers lie row after row, with no gaps.
        is_contiguous -> bool;
        /// Whether the numbers lie column after column, with no gaps.
        is_fortran_contiguous -> bool;
        /// The number in a tensor with no dimensions.
        to_scalar<S> -> Result<S>;
        /// The same as [`to_scalar`](Self::to_scalar).
        to_vec0<S> -> Result<S>;
        /// The numbers of a vector.
        to_vec1<S> -> Result<Vec<S>>;
        /// The rows of a matrix.
        to_vec2<S> -> Result<Vec<Vec<S>>>;
        /// The numbers of a tensor with three dimensions.
        to_vec3<S> -> Result<Vec<Vec<Vec<S>>>>;
    }
}

impl AsRef<Self> for Tensor {
    fn as_ref(&self) -> &Self {
        self
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Debug::fmt(&self.data, f)
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        fmt::Display::fmt(&self.data, f)
    }
}
