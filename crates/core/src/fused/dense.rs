use super::{activation::through_relu, filled, floats, keep_pages};
use crate::internal::{Floats, check, ensure, fits_kernels};
use crate::{Result, Tensor, nn::Activation};
use candle_core::{CpuStorage, CustomOp2, CustomOp3, Layout, Module, Shape};
use std::borrow::Cow;
use tealight_kernels::dense::{self, Matrix};

/// `activation(x Wᵀ + b)`, as one operation on the tape where the kernels can make it one.
pub fn dense(
    x: &Tensor,
    weight: &Tensor,
    bias: Option<&Tensor>,
    activation: Option<Activation>,
) -> Result<Tensor> {
    let (outputs, inputs) = weight.dims2()?;
    check::input("Linear", x, inputs, weight)?;
    if let Some(bias) = bias {
        ensure!(
            bias.dims() == [outputs],
            "Linear has {outputs} outputs, but its bias has shape {:?}",
            bias.dims()
        );
        check::alike(("the weight", weight), ("the bias", bias))?;
    }
    let kernel = fits_kernels(x) && weight.elem_count() > 0;
    let op = Dense { inputs, outputs, relu: kernel && activation == Some(Activation::Relu) };
    let y = match bias {
        _ if !kernel => plain(x, weight, bias)?,
        Some(bias) => contiguous(x)?.apply_op3(&*contiguous(weight)?, &*contiguous(bias)?, op)?,
        None => contiguous(x)?.apply_op2(&*contiguous(weight)?, op)?,
    };
    match activation {
        Some(activation) if !op.relu => activation.forward(&y),
        _ => Ok(y),
    }
}

fn plain(x: &Tensor, weight: &Tensor, bias: Option<&Tensor>) -> Result<Tensor> {
    let (outputs, inputs) = weight.dims2()?;
    let leading = &x.dims()[..x.rank() - 1];
    let y = x.reshape((leading.iter().product::<usize>(), inputs))?.matmul(&weight.t()?)?;
    let y = y.reshape([leading, &[outputs]].concat())?;
    bias.map_or(Ok(y.clone()), |bias| y.broadcast_add(bias))
}

fn contiguous(tensor: &Tensor) -> Result<Cow<'_, Tensor>> {
    Ok(if tensor.is_contiguous() {
        Cow::Borrowed(tensor)
    } else {
        Cow::Owned(tensor.contiguous()?)
    })
}

#[derive(Clone, Copy)]
struct Dense {
    inputs: usize,
    outputs: usize,
    relu: bool,
}

type Gradient = Option<Tensor>;

impl Dense {
    fn forward(
        &self,
        x: &[f32],
        x_shape: &Shape,
        weight: &[f32],
        bias: &[f32],
    ) -> (CpuStorage, Shape) {
        let rows = x.len() / self.inputs;
        let (x, weight) =
            (Matrix::new(x, rows, self.inputs), Matrix::new(weight, self.outputs, self.inputs));
        keep_pages();
        let y = dense::new::forward(x, weight, bias, self.relu);
        let mut dims = x_shape.dims().to_vec();
        dims[x_shape.rank() - 1] = self.outputs;
        (CpuStorage::F32(y), dims.into())
    }

    fn backward(
        &self,
        x: &Tensor,
        weight: &Tensor,
        bias: Option<&Tensor>,
        y: &Tensor,
        dy: &Tensor,
    ) -> Result<(Gradient, Gradient, Gradient)> {
        let dy = contiguous(dy)?;
        let dy = Floats::of(&dy)?;
        let dz: Cow<[f32]> = match self.relu {
            true => through_relu(&Floats::of(y)?, &dy).into(),
            false => Cow::Borrowed(&dy),
        };
        let rows = dz.len() / self.outputs;
        let (xs, ws, dzs) =
            (Floats::of(x)?, Floats::of(weight)?, Matrix::new(&dz, rows, self.outputs));
        // What is not on the tape, such as the data or a frozen weight, costs nothing.
        let gradient = |of: Option<&Tensor>, kernel: &dyn Fn() -> Vec<f32>| {
            let of = of.filter(|of| of.track_op());
            of.map(|of| Tensor::from_vec(kernel(), of.shape(), of.device())).transpose()
        };
        Ok((
            gradient(Some(x), &|| {
                dense::new::input_gradient(dzs, Matrix::new(&ws, self.outputs, self.inputs))
            })?,
            gradient(Some(weight), &|| {
                dense::new::weight_gradient(dzs, Matrix::new(&xs, rows, self.inputs))
            })?,
            gradient(bias, &|| filled(self.outputs, |db| dense::bias_gradient(&dz, db)))?,
        ))
    }
}

impl CustomOp2 for Dense {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn cpu_fwd(
        &self,
        x: &CpuStorage,
        xl: &Layout,
        w: &CpuStorage,
        wl: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        Ok(self.forward(floats(x, xl)?, xl.shape(), floats(w, wl)?, &[]))
    }

    fn bwd(&self, x: &Tensor, w: &Tensor, y: &Tensor, dy: &Tensor) -> Result<(Gradient, Gradient)> {
        self.backward(x, w, None, y, dy).map(|(dx, dw, _)| (dx, dw))
    }
}

impl CustomOp3 for Dense {
    fn name(&self) -> &'static str {
        "dense"
    }

    fn cpu_fwd(
        &self,
        x: &CpuStorage,
        xl: &Layout,
        w: &CpuStorage,
        wl: &Layout,
        b: &CpuStorage,
        bl: &Layout,
    ) -> Result<(CpuStorage, Shape)> {
        Ok(self.forward(floats(x, xl)?, xl.shape(), floats(w, wl)?, floats(b, bl)?))
    }

    fn bwd(
        &self,
        x: &Tensor,
        w: &Tensor,
        b: &Tensor,
        y: &Tensor,
        dy: &Tensor,
    ) -> Result<(Gradient, Gradient, Gradient)> {
        self.backward(x, w, Some(b), y, dy)
    }
}
