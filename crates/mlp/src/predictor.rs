//! Inference on slices.

use crate::Mlp;
use std::cell::RefCell;
use tealight_core::internal::{Floats, check, contiguous_f32, ensure};
use tealight_core::{Result, Tensor};
use tealight_kernels::dense::{self, Matrix, Prepared, Room};
use tealight_kernels::{Activation, Buffer};

/// The most rows that go through the layers together, which bounds a thread's scratch memory.
const ROWS: usize = 384;

thread_local! {
    static SCRATCH: RefCell<[Buffer; 3]> = RefCell::default();
}

/// A copy of an [`Mlp`]'s weights, laid out for inference: no tape, no dropout, no lock, and no
/// allocation on a warm thread. Any number of threads can share one.
///
/// A row's outputs have the same bits whatever else is in its batch.
///
/// ```
/// # use tealight_core::nn;
/// let predictor = tealight_mlp::Mlp::new(&[3, 8, 2], nn::Activation::Relu)?.predictor()?;
/// let mut logits = [0.; 2];
/// predictor.predict(&[0.1, 0.2, 0.3], &mut logits)?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Predictor {
    /// Each layer's weight and bias.
    layers: Vec<(Prepared, Vec<f32>)>,
    widths: Vec<usize>,
    activation: Activation,
}

impl Mlp {
    /// Copies the weights as they are now, in `f32`. Later training does not change the copy.
    pub fn predictor(&self) -> Result<Predictor> {
        let numbers =
            |tensor: &Tensor| Result::<_>::Ok(Floats::of(&contiguous_f32(tensor)?)?.to_vec());
        let mut layers = Vec::new();
        for layer in &self.layers {
            let (outputs, inputs) = layer.weight.dims2()?;
            let weight = Prepared::new(Matrix::new(&numbers(&layer.weight)?, outputs, inputs));
            layers.push((weight, layer.bias.as_deref().map_or(Ok(Vec::new()), numbers)?));
        }
        Ok(Predictor { layers, widths: self.widths.clone(), activation: self.activation })
    }
}

impl Predictor {
    /// Writes the outputs for any number of rows. Both slices hold one row after another.
    pub fn predict(&self, x: &[f32], y: &mut [f32]) -> Result<()> {
        let (inputs, outputs) = (self.widths[0], self.widths[self.layers.len()]);
        let rows = x.len() / inputs;
        ensure!(
            x.len() == rows * inputs && y.len() == rows * outputs,
            "a row has {inputs} inputs and {outputs} outputs, but the slices hold {} and {} numbers; give whole rows, as many in each",
            x.len(),
            y.len()
        );
        check::finite("x", x, inputs, 0)?;
        SCRATCH.with_borrow_mut(|scratch| {
            for start in (0..rows).step_by(ROWS) {
                let rows = ROWS.min(rows - start);
                let y = &mut y[start * outputs..][..rows * outputs];
                self.forward(&x[start * inputs..][..rows * inputs], rows, y, scratch);
            }
        });
        Ok(())
    }

    fn forward(&self, x: &[f32], rows: usize, y: &mut [f32], [input, z, output]: &mut [Buffer; 3]) {
        for (index, (weight, bias)) in self.layers.iter().enumerate() {
            let x = Matrix::new(if index == 0 { x } else { input }, rows, self.widths[index]);
            let (weight, z) = (weight.matrix(), Room::Reused(z));
            if index + 1 == self.layers.len() {
                return dense::forward(x, weight, bias, None, z, Room::Slice(y));
            }
            dense::forward(x, weight, bias, Some(self.activation), z, Room::Reused(output));
            std::mem::swap(input, output);
        }
    }
}
