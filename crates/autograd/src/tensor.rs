//! The tensor itself: what it holds, and what can be asked of it without computing.

use crate::engine::{Node, Source, mode};
use crate::internal::ensure;
use crate::variable::Hold;
use crate::{DType, Device, Dim, Result, Shape, candle};
use candle::{Layout, TensorId};
use std::sync::atomic::Ordering::Relaxed;

/// An array of numbers, which remembers how it was computed if it is tracked.
///
/// Its methods mean what PyTorch's of those names do. A clone is cheap, and is the same tensor.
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
    /// Only if the numbers are those of a parameter or a buffer, and so can be written.
    pub(crate) hold: Option<Hold>,
}

/// Methods that only pass the question on to Candle.
macro_rules! ask_candle {
    ($($(#[$doc:meta])* $name:ident -> $answer:ty;)*) => {$(
        $(#[$doc])*
        #[inline]
        pub fn $name(&self) -> $answer {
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

    /// Makes [`backward`](Self::backward) keep this tensor's gradient, as it does a leaf's.
    pub fn retain_grad(&self) {
        if let Some(source) = self.tracked_source() {
            source.node.retained.store(true, Relaxed);
        }
    }

    /// The same numbers as a constant, with no copy.
    ///
    /// ```
    /// # use tealight_autograd::randn;
    /// let x = randn(3)?.with_grad()?;
    /// assert!(x.exp()?.requires_grad() && !x.exp()?.detach().requires_grad());
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[inline]
    pub fn detach(&self) -> Self {
        Self { data: self.data.clone(), source: None, hold: self.hold.clone() }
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

    /// The size of one dimension. -1 is the last.
    pub fn dim<D: Dim>(&self, dim: D) -> Result<usize> {
        Ok(self.dims()[dim.to_index(self.shape(), "dim")?])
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
    }
}

impl AsRef<Self> for Tensor {
    fn as_ref(&self) -> &Self {
        self
    }
}
