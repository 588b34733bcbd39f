//! Half precision, which is for storage: sums in it stop growing after a few hundred terms.

use super::locks::{Locked, from_packed};
use super::{Computed, Kernel, only};
use crate::candle::WithDType;
use crate::internal::check;
use crate::operation::run;
use crate::ops::{convert::Cast, matmul::product_dims};
use crate::{DType, Device, Operation, Outputs, Result, Tensor};
use half::slice::HalfFloatSliceExt;
use half::{bf16, f16};
use tealight_kernels::dense::{Half, Matrix};
use tealight_kernels::tensor::{self as loops, Packed, Strided};
use tealight_kernels::{Activation, activation};

/// Runs an operation again, on its inputs as `f32`.
pub(crate) fn widened(operation: Box<dyn Operation>, inputs: &[&Tensor]) -> Result<Outputs> {
    let convert =
        |x: &Tensor, dtype| x.to_dtype(if x.dtype().is_float() { dtype } else { x.dtype() });
    let narrow = inputs.iter().find(|x| x.is_half()).map_or(DType::F32, |x| x.dtype());
    let wide = inputs.iter().map(|x| convert(x, DType::F32)).collect::<Result<Vec<_>>>()?;
    run(operation, &Vec::from_iter(&wide))?.0.iter().map(|y| convert(y, narrow)).collect()
}

pub(super) fn has_16_bits(x: &Tensor) -> bool {
    matches!(x.dtype(), DType::F16 | DType::BF16)
}

impl Locked<'_> {
    /// The tensor at `index`, which has 16 bits to a number.
    fn bits(&self, index: usize) -> Result<(Half, Strided<'_, u16>)> {
        fn view<T: WithDType>(x: Strided<'_, T>) -> Strided<'_, u16>
        where
            [T]: HalfFloatSliceExt,
        {
            Strided { data: x.data.reinterpret_cast(), dims: x.dims, strides: x.strides }
        }
        Ok(match self.inputs[index].dtype() {
            DType::F16 => (Half::F16, view(self.typed::<f16>(index)?)),
            _ => (Half::Bf16, view(self.typed::<bf16>(index)?)),
        })
    }

    /// Its numbers as `f32`, row after row, or none if there are not so many tensors.
    fn wide(&self, index: usize) -> Result<Vec<f32>> {
        if index >= self.inputs.len() {
            return Ok(Vec::new());
        }
        let (half, bits) = self.bits(index)?;
        Ok(half.widened(bits, &[]))
    }
}

fn narrowed(values: &[f32], order: Vec<usize>, dims: &[usize], dtype: DType) -> Result<Tensor> {
    fn to<T: WithDType>(wide: &[f32]) -> Vec<T>
    where
        [T]: HalfFloatSliceExt,
    {
        let mut narrow = vec![T::zero(); wide.len()];
        narrow.convert_from_f32_slice(wide);
        narrow
    }
    match dtype {
        DType::F16 => from_packed(Packed { values: to::<f16>(values), order }, dims),
        _ => from_packed(Packed { values: to::<bf16>(values), order }, dims),
    }
}

/// `f(x Wᵀ + b)`, where the second input has the `outputs` rows of `W` one after another in memory.
pub(super) fn linear(all: &Locked, outputs: usize, f: Option<Activation>) -> Result<Tensor> {
    let (first, x, (half, weight)) = (all.inputs[0], all.wide(0)?, all.bits(1)?);
    let inputs = weight.count() / outputs;
    let x = Matrix::new(&x, x.len() / inputs, inputs);
    let z = half.linear(x, &weight.data[..weight.count()], &all.wide(2)?);
    let y = match f {
        Some(f) => activation::of(f, Strided { data: &z, dims: &[z.len()], strides: &[1] }).values,
        None => z,
    };
    narrowed(&y, Vec::new(), &product_dims(first.dims(), &[outputs]), first.dtype())
}

impl Kernel for Cast {
    fn run(&self, all: &Locked, _: bool) -> Result<Computed> {
        let dims = all.inputs[0].dims();
        check::room(dims, self.to, &Device::Cpu)?;
        only(match self.from {
            DType::F32 => {
                let (x, order) = (all.at(0)?, all.at(0)?.order());
                narrowed(&x.in_order(&order), order, dims, self.to)
            }
            DType::U8 => from_packed(loops::from_bytes(all.typed(0)?), dims),
            _ => {
                let (half, bits) = all.bits(0)?;
                let order = bits.order();
                from_packed(Packed { values: half.widened(bits, &order), order }, dims)
            }
        })
    }

    fn covers(&self, _: &[&Tensor]) -> bool {
        matches!(self.to, DType::F16 | DType::BF16)
    }

    fn covers_other(&self, x: &[&Tensor]) -> bool {
        self.to == DType::F32 && (has_16_bits(x[0]) || self.from == DType::U8)
    }

    fn widens(&self) -> bool {
        false
    }
}
