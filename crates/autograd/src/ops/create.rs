//! New tensors, which are constants. The random ones are in `random.rs`.

use super::operand::Number;
use crate::candle::{self, FloatDType, NdArray, WithDType, op::CmpOp};
use crate::dims::fitted;
use crate::internal::{check, ensure, error};
use crate::{DType, Device, Operation, Outputs, Result, Shape, Sizes, Tensor};

/// One number everywhere.
pub struct Fill {
    pub value: Number,
    pub shape: Shape,
    pub dtype: DType,
    pub device: Device,
    /// Whether it is stored only once, and broadcast.
    pub is_spread: bool,
}

impl Operation for Fill {
    fn name(&self) -> &'static str {
        "full"
    }

    fn forward(&self, _: &[&Tensor]) -> Result<Outputs> {
        let Self { value: Number { value, whole }, ref shape, dtype, ref device, is_spread } =
            *self;
        ensure!(
            self.value.fits(dtype),
            "{dtype:?} cannot hold {value}; convert the tensor with to_dtype"
        );
        check::countable(shape.dims())?;
        let stored = if is_spread { &[] } else { shape.dims() };
        check::room(stored, dtype, device)?;
        let data = match (value.to_bits(), whole) {
            (0, _) => candle::Tensor::zeros(stored, dtype, device)?,
            (_, Some(1)) => candle::Tensor::ones(stored, dtype, device)?,
            _ if dtype == DType::F32 => candle::Tensor::full(value as f32, stored, device)?,
            _ => {
                let number = match whole.filter(|_| dtype.is_int()) {
                    Some(whole) => candle::Tensor::new(whole, &Device::Cpu)?,
                    None => candle::Tensor::new(value, &Device::Cpu)?,
                };
                number.to_dtype(dtype)?.to_device(device)?.broadcast_as(stored)?.contiguous()?
            }
        };
        Ok(if is_spread { data.broadcast_as(shape)? } else { data }.into())
    }
}

/// `count` numbers from `start`, `step` apart.
pub struct Arange {
    pub start: Number,
    pub step: Number,
    pub count: usize,
    pub dtype: DType,
    pub device: Device,
}

impl Operation for Arange {
    fn name(&self) -> &'static str {
        "arange"
    }

    fn forward(&self, _: &[&Tensor]) -> Result<Outputs> {
        let (Self { start, step, dtype, .. }, cpu) = (self, &Device::Cpu);
        let places = 0..check::room(&[self.count], DType::F64, cpu)?;
        let data = match (dtype.is_int(), start.whole, step.whole) {
            (true, Some(start), Some(step)) => {
                let value = |at: usize| start.wrapping_add((at as i64).wrapping_mul(step));
                candle::Tensor::from_iter(places.map(value), cpu)?
            }
            // Adding a fraction again and again would drift.
            _ => candle::Tensor::from_iter(
                places.map(|at| start.value + at as f64 * step.value),
                cpu,
            )?,
        };
        Ok(data.to_dtype(*dtype)?.to_device(&self.device)?.into())
    }
}

fn number<D: WithDType>(value: D) -> Number {
    match value.to_scalar() {
        candle::scalar::Scalar::I64(whole) => whole.into(),
        _ => value.to_f64().into(),
    }
}

fn fill(value: Number, shape: Shape, dtype: DType, device: &Device) -> Result<Tensor> {
    Fill { value, shape, dtype, device: device.clone(), is_spread: false }.call(&[])
}

fn shape_for(count: usize, sizes: &[i128]) -> Result<Shape> {
    fitted(sizes, count)
        .map_err(|fault| error!("cannot put {count} numbers in the shape {sizes:?}; {fault}"))
}

impl Tensor {
    /// From a number, or from arrays or vectors of numbers.
    ///
    /// ```
    /// # use tealight_autograd::{DType, Device, Tensor};
    /// let x = Tensor::new(&[[1f32, 2., 3.], [4., 5., 6.]], &Device::Cpu)?;
    /// assert_eq!((x.dims(), x.dtype()), (&[2, 3][..], DType::F32));
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    pub fn new<A: NdArray>(array: A, device: &Device) -> Result<Self> {
        Ok(candle::Tensor::new(array, device)?.into())
    }

    /// From numbers that go row after row. One size may be -1 or `()`, which takes the rest.
    ///
    /// ```
    /// # use tealight_autograd::{Device, Tensor};
    /// let rows = Tensor::from_vec(vec![1f32, 2., 3., 4.], (-1, 2), &Device::Cpu)?;
    /// assert_eq!(rows.to_vec2::<f32>()?, [[1., 2.], [3., 4.]]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[inline]
    pub fn from_vec<S: Sizes, D: WithDType>(
        data: Vec<D>,
        shape: S,
        device: &Device,
    ) -> Result<Self> {
        let shape = shape_for(data.len(), &shape.sizes())?;
        Ok(candle::Tensor::from_vec(data, shape, device)?.into())
    }

    /// [`from_vec`](Self::from_vec) with a copy.
    pub fn from_slice<S: Sizes, D: WithDType>(
        array: &[D],
        shape: S,
        device: &Device,
    ) -> Result<Self> {
        Ok(candle::Tensor::from_slice(array, shape_for(array.len(), &shape.sizes())?, device)?
            .into())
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
        fill(number(value), shape.into(), D::DTYPE, device)
    }

    /// 0 everywhere.
    pub fn zeros<S: Into<Shape>>(shape: S, dtype: DType, device: &Device) -> Result<Self> {
        fill(0.into(), shape.into(), dtype, device)
    }

    /// 1 everywhere.
    pub fn ones<S: Into<Shape>>(shape: S, dtype: DType, device: &Device) -> Result<Self> {
        fill(1.into(), shape.into(), dtype, device)
    }

    /// Zeros with this tensor's shape, dtype and device.
    pub fn zeros_like(&self) -> Result<Self> {
        Self::zeros(self.shape(), self.dtype(), self.device())
    }

    /// Ones with this tensor's shape, dtype and device.
    pub fn ones_like(&self) -> Result<Self> {
        Self::ones(self.shape(), self.dtype(), self.device())
    }

    /// `value` everywhere, with the memory of one number.
    pub(crate) fn spread(
        value: Number,
        dims: &[usize],
        dtype: DType,
        device: &Device,
    ) -> Result<Self> {
        Fill { value, shape: dims.into(), dtype, device: device.clone(), is_spread: true }.call(&[])
    }

    /// The same in this tensor's shape, dtype and device.
    pub(crate) fn filled(&self, value: impl Into<Number>) -> Result<Self> {
        Self::spread(value.into(), self.dims(), self.dtype(), self.device())
    }

    /// Each number's place (`u32`) along `dim`, in this tensor's shape.
    pub(super) fn places(&self, dim: usize) -> Result<Self> {
        let (len, mut line) = (self.dims()[dim], vec![1; self.rank()]);
        line[dim] = len;
        Self::arange(0, len as u32, self.device())?.reshape(line)?.broadcast_as(self.shape())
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
        let (start, step, count) = (number(start), number(step), count as usize);
        Arange { start, step, count, dtype: D::DTYPE, device: device.clone() }.call(&[])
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
        Self::from_iter(
            (0..check::room(&[count], D::DTYPE, &Device::Cpu)?).map(|at| value(at as f64 / gaps)),
            device,
        )
    }

    /// The identity matrix.
    pub fn eye(n: usize, dtype: DType, device: &Device) -> Result<Self> {
        Self::diagonals([n, n], 0, CmpOp::Eq, device)?.to_dtype(dtype)
    }

    /// Ones on and below the diagonal, and zeros above.
    pub fn tril2(n: usize, dtype: DType, device: &Device) -> Result<Self> {
        Self::diagonals([n, n], 0, CmpOp::Ge, device)?.to_dtype(dtype)
    }

    /// Ones on and above the diagonal, and zeros below.
    pub fn triu2(n: usize, dtype: DType, device: &Device) -> Result<Self> {
        Self::diagonals([n, n], 0, CmpOp::Le, device)?.to_dtype(dtype)
    }

    /// A mask that compares each place's row, plus `offset`, with its column.
    pub(super) fn diagonals(
        dims: [usize; 2],
        offset: i64,
        how: CmpOp,
        device: &Device,
    ) -> Result<Self> {
        check::room(&dims, DType::U8, device)?;
        let [rows, columns] = dims.map(|len| len as i64);
        let offset = offset.clamp(-(1 << 40), 1 << 40);
        let row = Self::arange(offset, offset + rows, device)?.unsqueeze(1)?.broadcast_as(dims)?;
        row.cmp(Self::arange(0, columns, device), how)
    }
}
