//! New tensors, which are constants. The random ones are in `random.rs`.

use crate::candle::{self, FloatDType, NdArray, WithDType, shape::ShapeWithOneHole};
use crate::internal::{check, ensure};
use crate::{DType, Device, Result, Shape, Tensor};

fn checked(shape: impl Into<Shape>) -> Result<Shape> {
    let shape = shape.into();
    check::countable(shape.dims()).map(|_| shape)
}

impl Tensor {
    /// From a number, or from arrays or vectors of numbers.
    pub fn new<A: NdArray>(array: A, device: &Device) -> Result<Self> {
        Ok(candle::Tensor::new(array, device)?.into())
    }

    /// From numbers that go row after row. One size may be `()`, which takes the rest.
    #[inline]
    pub fn from_vec<S: ShapeWithOneHole, D: WithDType>(
        data: Vec<D>,
        shape: S,
        device: &Device,
    ) -> Result<Self> {
        Ok(candle::Tensor::from_vec(data, shape, device)?.into())
    }

    /// [`from_vec`](Self::from_vec) with a copy.
    pub fn from_slice<S: ShapeWithOneHole, D: WithDType>(
        array: &[D],
        shape: S,
        device: &Device,
    ) -> Result<Self> {
        Ok(candle::Tensor::from_slice(array, shape, device)?.into())
    }

    /// A vector.
    pub fn from_iter<D: WithDType>(
        iter: impl IntoIterator<Item = D>,
        device: &Device,
    ) -> Result<Self> {
        Ok(candle::Tensor::from_iter(iter, device)?.into())
    }

    /// `value` everywhere.
    pub fn full<D: WithDType, S: Into<Shape>>(value: D, shape: S, device: &Device) -> Result<Self> {
        Ok(candle::Tensor::full(value, checked(shape)?, device)?.into())
    }

    /// 0 everywhere.
    pub fn zeros<S: Into<Shape>>(shape: S, dtype: DType, device: &Device) -> Result<Self> {
        Ok(candle::Tensor::zeros(checked(shape)?, dtype, device)?.into())
    }

    /// 1 everywhere.
    pub fn ones<S: Into<Shape>>(shape: S, dtype: DType, device: &Device) -> Result<Self> {
        Ok(candle::Tensor::ones(checked(shape)?, dtype, device)?.into())
    }

    /// Zeros with this tensor's shape, dtype and device.
    pub fn zeros_like(&self) -> Result<Self> {
        Self::zeros(self.shape(), self.dtype(), self.device())
    }

    /// Ones with this tensor's shape, dtype and device.
    pub fn ones_like(&self) -> Result<Self> {
        Self::ones(self.shape(), self.dtype(), self.device())
    }

    /// `value` in this tensor's shape, dtype and device, with the memory of one number.
    pub(crate) fn filled(&self, value: f64) -> Result<Self> {
        let number = candle::Tensor::new(value, &Device::Cpu)?.to_dtype(self.dtype())?;
        Ok(number.to_device(self.device())?.broadcast_as(self.shape())?.into())
    }

    /// From `start` up to but not including `end`, in steps of 1.
    pub fn arange<D: WithDType>(start: D, end: D, device: &Device) -> Result<Self> {
        Self::arange_step(start, end, D::one(), device)
    }

    /// From `start` up to but not including `end`, in steps of `step`.
    pub fn arange_step<D: WithDType>(start: D, end: D, step: D, device: &Device) -> Result<Self> {
        let count = ((end.to_f64() - start.to_f64()) / step.to_f64()).ceil();
        ensure!(
            count.is_finite(),
            "arange cannot go from {start} to {end} in steps of {step}; give finite numbers, and a step that is not 0"
        );
        let count = check::countable(&[count as usize])?;
        // Adding a fraction again and again would drift. Integers are added, since `f64` rounds large ones.
        let mut last = start;
        let value = |index: usize| {
            last = match D::DTYPE.is_int() {
                true if index > 0 => last + step,
                true => start,
                false => D::from_f64(start.to_f64() + index as f64 * step.to_f64()),
            };
            last
        };
        Self::from_iter((0..count).map(value), device)
    }

    /// `count` evenly spaced numbers from `start` to `end`, with both.
    pub fn linspace<D: FloatDType>(
        start: D,
        end: D,
        count: usize,
        device: &Device,
    ) -> Result<Self> {
        let (start, end, gaps) = (start.to_f64(), end.to_f64(), count.max(2) as f64 - 1.);
        ensure!(
            (end - start).is_finite(),
            "linspace cannot go from {start} to {end}; give finite numbers"
        );
        let value = |share: f64| D::from_f64(start * (1. - share) + end * share);
        Self::from_iter((0..check::countable(&[count])?).map(|at| value(at as f64 / gaps)), device)
    }

    /// The identity matrix.
    pub fn eye(n: usize, dtype: DType, device: &Device) -> Result<Self> {
        checked((n, n)).and_then(|_| Ok(candle::Tensor::eye(n, dtype, device)?.into()))
    }

    /// Ones on and below the diagonal, and zeros above.
    pub fn tril2(n: usize, dtype: DType, device: &Device) -> Result<Self> {
        checked((n, n)).and_then(|_| Ok(candle::Tensor::tril2(n, dtype, device)?.into()))
    }

    /// Ones on and above the diagonal, and zeros below.
    pub fn triu2(n: usize, dtype: DType, device: &Device) -> Result<Self> {
        checked((n, n)).and_then(|_| Ok(candle::Tensor::triu2(n, dtype, device)?.into()))
    }
}
