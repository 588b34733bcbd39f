//! Getting numbers out of a tensor, and crossing to and from Candle's tensors.

use crate::candle::{self, WithDType};
use crate::internal::{check, ensure};
use crate::trace::{self, Effect};
use crate::{DType, Device, Error, Result, Tensor};
use std::fmt;

/// Shares the numbers, off the tape.
impl From<candle::Tensor> for Tensor {
    #[inline]
    fn from(data: candle::Tensor) -> Self {
        let data = match data.elem_count() {
            // An empty view can start past the end of its storage, where Candle's loops panic.
            0 => data.zeros_like().unwrap_or_else(|_| data.detach()),
            _ if data.track_op() => data.detach(),
            _ => data,
        };
        Self { data, source: None, hold: None }
    }
}

/// All the numbers, row after row, converted to `T` as Rust's `as` would.
#[track_caller]
pub fn numbers<T: WithDType>(tensor: &Tensor) -> Result<Vec<T>> {
    match tensor.elem_count() {
        0 => Ok(Vec::new()),
        // See `Tensor::to_dtype`.
        _ if tensor.dtype() == DType::F8E4M3 => numbers(&tensor.to_dtype(DType::F32)?),
        _ => {
            check::room(tensor.dims(), T::DTYPE, &Device::Cpu)?;
            tensor.read("a check or a loop on the host", |x| {
                x.to_dtype(T::DTYPE)?.flatten_all()?.to_vec1()
            })
        }
    }
}

/// `tensor` as contiguous `f32` on the CPU, off the tape. It is copied only if it has to be.
pub fn contiguous_f32(tensor: &Tensor) -> Result<Tensor> {
    tensor.detach().to_device(&Device::Cpu)?.to_dtype(DType::F32)?.contiguous()
}

impl Tensor {
    /// Lends out the numbers on the CPU. Whatever looks at values, and is no operation, comes through here.
    #[track_caller]
    pub(crate) fn read<T>(
        &self,
        name: &'static str,
        look: impl FnOnce(&candle::Tensor) -> Result<T>,
    ) -> Result<T> {
        trace::effect(Effect::Read(name, self))?;
        let _held = self.held()?;
        check::room(self.dims(), self.dtype(), &Device::Cpu)?;
        match self.device() {
            Device::Cpu => look(&self.data),
            _ => look(&self.detach().to_device(&Device::Cpu)?.data),
        }
    }

    /// Integers can be read as any type of integer that holds them.
    #[track_caller]
    fn read_as<S: WithDType, T>(
        &self,
        name: &'static str,
        look: fn(&candle::Tensor) -> Result<T>,
    ) -> Result<T> {
        match self.dtype() != S::DTYPE && self.dtype().is_int() && S::DTYPE.is_int() {
            true => self.to_device(&Device::Cpu)?.to_dtype(S::DTYPE)?.read(name, look),
            false => self.read(name, look),
        }
    }

    /// The only number in the tensor, like PyTorch's `item`. Here and in `to_vec1` and its like, a
    /// floating-point tensor is read as its own type, and an integer one as any that holds its values.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let hits = Tensor::new(&[0.5f32, -1., 2.], &Device::Cpu)?.gt(0)?;
    /// assert_eq!(hits.sum_all()?.to_scalar::<u32>()?, 2);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn to_scalar<S: WithDType>(&self) -> Result<S> {
        let dims = self.dims();
        ensure!(
            self.elem_count() == 1,
            "to_scalar got a tensor of shape {dims:?}; reduce it to one number, or use to_vec1"
        );
        self.read_as::<S, _>("to_scalar", |x| {
            if x.rank() == 0 { x.to_scalar() } else { x.reshape(())?.to_scalar() }
        })
    }

    /// The same as [`to_scalar`](Self::to_scalar).
    #[track_caller]
    pub fn to_vec0<S: WithDType>(&self) -> Result<S> {
        self.to_scalar()
    }

    /// The numbers of a vector.
    #[track_caller]
    pub fn to_vec1<S: WithDType>(&self) -> Result<Vec<S>> {
        self.read_as::<S, _>("to_vec1", candle::Tensor::to_vec1)
    }

    /// The rows of a matrix.
    #[track_caller]
    pub fn to_vec2<S: WithDType>(&self) -> Result<Vec<Vec<S>>> {
        self.read_as::<S, _>("to_vec2", candle::Tensor::to_vec2)
    }

    /// The numbers of a tensor with three dimensions.
    #[track_caller]
    pub fn to_vec3<S: WithDType>(&self) -> Result<Vec<Vec<Vec<S>>>> {
        self.read_as::<S, _>("to_vec3", candle::Tensor::to_vec3)
    }

    /// The numbers as Candle's tensor, with no copy. What Candle computes from it is off the tape.
    ///
    /// It is empty if this is a `&Tensor` that was borrowed from a parameter before its module moved.
    #[track_caller]
    pub fn to_candle(&self) -> candle::Tensor {
        _ = trace::effect(Effect::Read("to_candle", self));
        let Ok(held) = self.held() else {
            return candle::Tensor::from_storage(
                candle::Storage::Cpu(candle::CpuStorage::F32(Vec::new())),
                0,
                candle::op::BackpropOp::none(),
                false,
            );
        };
        held.inspect(|lease| lease.keep_for_good());
        self.data.clone()
    }
}

impl fmt::Debug for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.held() {
            Ok(_held) => fmt::Debug::fmt(&self.data, f),
            Err(fault) => write!(f, "Tensor[{fault}]"),
        }
    }
}

impl fmt::Display for Tensor {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.held() {
            Ok(_held) if self.elem_count() > 0 => fmt::Display::fmt(&self.data, f),
            Ok(_) => write!(f, "[]\nTensor[{:?}, {}]", self.dims(), self.dtype().as_str()),
            Err(_) => fmt::Debug::fmt(self, f),
        }
    }
}

macro_rules! conversions {
    ($($from:ty => $to:ty, |$it:ident| $body:expr;)*) => {$(
        impl TryFrom<$from> for $to {
            type Error = Error;

            fn try_from($it: $from) -> Result<Self> {
                $body
            }
        }
    )*};
}

macro_rules! numbers {
    ($($number:ty),*) => {$(
        conversions! {
            $number => Tensor, |number| Tensor::new(number, &Device::Cpu);
            &[$number] => Tensor, |numbers| Tensor::new(numbers, &Device::Cpu);
            Vec<$number> => Tensor, |numbers| Tensor::new(numbers, &Device::Cpu);
            &Tensor => $number, |x| x.to_scalar();
            &Tensor => Vec<$number>, |x| x.to_vec1();
            &Tensor => Vec<Vec<$number>>, |x| x.to_vec2();
            &Tensor => Vec<Vec<Vec<$number>>>, |x| x.to_vec3();
            Tensor => $number, |x| x.to_scalar();
            Tensor => Vec<$number>, |x| x.to_vec1();
            Tensor => Vec<Vec<$number>>, |x| x.to_vec2();
            Tensor => Vec<Vec<Vec<$number>>>, |x| x.to_vec3();
        }
    )*};
}

numbers!(u8, u32, i64, f32, f64);
