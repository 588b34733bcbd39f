use crate::derivatives::jacobian_of;
use crate::engine::mode;
use crate::internal::{ensure, numbers};
use crate::{DType, Result, Tensor, no_grad};

/// Checks every derivative of `function` at `inputs` against central differences, in `f64`.
///
/// Modules inside `function` need `to_dtype` to `F64` first. It runs the function twice for each
/// input number and backward once for each output number, so keep both few. For second derivatives,
/// check a function that calls [`gradient`](crate::gradient).
pub fn gradcheck(function: impl Fn(&[Tensor]) -> Result<Tensor>, inputs: &[Tensor]) -> Result<()> {
    const STEP: f64 = 1e-6;
    let function = |inputs: &[Tensor]| mode::recording(true, || function(inputs));
    let inputs = inputs.iter().map(|x| x.to_dtype(DType::F64)?.with_grad());
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let outputs = function(&inputs)?;
    ensure!(
        !inputs.is_empty() && outputs.elem_count() > 0,
        "there is nothing to check; give an input and an output"
    );
    for (which, input) in inputs.iter().enumerate() {
        let jacobian = numbers::<f64>(&no_grad(|| jacobian_of(&outputs, input))?)?;
        for at in 0..input.elem_count() {
            let nudged = |by: f64| {
                let (mut inputs, mut values) = (inputs.clone(), numbers::<f64>(input)?);
                values[at] += by;
                inputs[which] =
                    Tensor::from_vec(values, input.shape(), input.device())?.with_grad()?;
                numbers::<f64>(&function(&inputs)?)
            };
            for (output, (above, below)) in
                nudged(STEP)?.into_iter().zip(nudged(-STEP)?).enumerate()
            {
                let taped = jacobian[output * input.elem_count() + at];
                let measured = (above - below) / (2. * STEP);
                ensure!(
                    (taped - measured).abs() <= 1e-6 + 1e-4 * measured.abs(),
                    "the derivative of output {output} by element {at} of input {which} is {taped} on the tape, but {measured} by finite differences"
                );
            }
        }
    }
    Ok(())
}
