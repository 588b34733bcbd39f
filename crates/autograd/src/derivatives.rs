//! Derivatives as values, which can be differentiated again.

use crate::engine::{Node, gradients_at, mode};
use crate::internal::{check, ensure, error};
use crate::{Keeps, Operation, Outputs, Part, Parts, Pass, Result, Tensor};

/// The gradient of `loss(x)`, a single number, with respect to `x`.
///
/// It is tracked if `x` or something that `loss` uses is, so calls nest, and it can be part of a loss.
/// Under [`no_grad`](crate::no_grad) it is a constant.
///
/// ```
/// # use tealight_autograd::{Device, Tensor, grad};
/// let slope = |x: &Tensor| grad(|x| x.powf(3.), x);
/// let x = Tensor::new(2f32, &Device::Cpu)?;
/// assert_eq!(slope(&x)?.to_scalar::<f32>()?, 12.);
/// assert_eq!(grad(slope, &(x * 2.)?)?.to_scalar::<f32>()?, 24.);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[track_caller]
pub fn grad(loss: impl FnOnce(&Tensor) -> Result<Tensor>, x: &Tensor) -> Result<Tensor> {
    differentiate(|x| one_number(loss(x)?), x, gradient)
}

/// The gradient of `y`, or of its sum, with respect to the tracked `x` that it was computed from.
///
/// It is on the tape, as with PyTorch's `create_graph=True`, except under [`no_grad`](crate::no_grad).
///
/// ```
/// # use tealight_autograd::{Device, Tensor, gradient};
/// let t = Tensor::new(&[0f32, 1.], &Device::Cpu)?.with_grad()?;
/// let speed = gradient(&t.powf(3.)?, &t)?;
/// assert_eq!(gradient(&speed, &t)?.to_vec1::<f32>()?, [0., 6.]);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[track_caller]
pub fn gradient(y: &Tensor, x: &Tensor) -> Result<Tensor> {
    ensure!(
        x.requires_grad(),
        "gradient got an x that is not tracked ({x:?}); compute y from x.with_grad()?"
    );
    pulled_back(y, &y.ones_like()?, x)?.ok_or_else(|| {
        error!("no gradient reaches the input: y does not come from it, or detach, no_grad or a comparison lies between them")
    })
}

/// The derivative of each number of `function(x)` by each of `x`. Its shape is the output's and then
/// the input's, and it is tracked when [`grad`] would be. It takes a backward pass for each output.
///
/// ```
/// # use tealight_autograd::{Device, Tensor, jacobian};
/// let x = Tensor::new(&[1f32, 2.], &Device::Cpu)?;
/// assert_eq!(jacobian(|x| x.sqr(), &x)?.to_vec2::<f32>()?, [[2., 0.], [0., 4.]]);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[track_caller]
pub fn jacobian(function: impl FnOnce(&Tensor) -> Result<Tensor>, x: &Tensor) -> Result<Tensor> {
    differentiate(function, x, jacobian_of)
}

/// The second derivatives of `loss(x)`, a single number. Its shape is that of `x`, twice.
///
/// ```
/// # use tealight_autograd::{Device, Tensor, hessian};
/// let x = Tensor::new(&[1f32, 2.], &Device::Cpu)?;
/// assert_eq!(hessian(|x| x.get(0)? * x.get(1), &x)?.to_vec2::<f32>()?, [[0., 1.], [1., 0.]]);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[track_caller]
pub fn hessian(loss: impl FnOnce(&Tensor) -> Result<Tensor>, x: &Tensor) -> Result<Tensor> {
    jacobian(|x| jacobian(|x| one_number(loss(x)?)?.reshape(()), x), x)
}

/// `function(x)`, and its derivative along `v`, which has the shape of `x`. It takes two backward passes,
/// however many outputs there are. Both are tracked when [`grad`] would be, or when `v` is.
///
/// ```
/// # use tealight_autograd::{Device, Tensor, jvp};
/// let (x, v) = (Tensor::new(&[1f32, 2.], &Device::Cpu)?, Tensor::new(&[0f32, 10.], &Device::Cpu)?);
/// let (y, slope) = jvp(|x| x.sqr(), &x, &v)?;
/// assert_eq!([y.to_vec1::<f32>()?, slope.to_vec1()?], [[1., 4.], [0., 40.]]);
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
#[track_caller]
pub fn jvp(
    function: impl FnOnce(&Tensor) -> Result<Tensor>,
    x: &Tensor,
    v: &Tensor,
) -> Result<(Tensor, Tensor)> {
    check::operands("jvp", x, v)?;
    let (dims, given) = (x.dims(), v.dims());
    ensure!(dims == given, "jvp got x of shape {dims:?} and v of {given:?}; make them equal");
    let follows_v = mode::is_recording() && v.requires_grad();
    differentiate(function, x, |y, x| {
        // The gradient at x is Jᵀ seed. That is linear in the seed, so pulling v back to it gives J v.
        let seed = y.ones_like()?.with_grad()?;
        let is_tracked = mode::is_recording() || follows_v;
        let slope = match mode::recording(true, || pulled_back(y, &seed, x))? {
            Some(at_x) => mode::recording(is_tracked, || pulled_back(&at_x, v, &seed))?,
            None => None,
        };
        let slope = slope.map_or_else(|| y.zeros_like(), Ok)?;
        Ok(if is_tracked { (y.clone(), slope) } else { (y.detach(), slope.detach()) })
    })
}

fn one_number(loss: Tensor) -> Result<Tensor> {
    let dims = loss.dims();
    ensure!(loss.elem_count() == 1, "the loss has shape {dims:?}; reduce it to one number");
    Ok(loss)
}

/// Runs `function` on the tape, and then `derivative` on its output and its input.
#[track_caller]
fn differentiate<T>(
    function: impl FnOnce(&Tensor) -> Result<Tensor>,
    x: &Tensor,
    derivative: impl FnOnce(&Tensor, &Tensor) -> Result<T>,
) -> Result<T> {
    // With a node of its own, `x` as the argument is told from `x` as something that a closure holds.
    let x = if mode::is_recording() && x.requires_grad() { x.alias()? } else { x.with_grad()? };
    let y = mode::recording(true, || function(&x))?;
    let start = x.tracked_source().map_or(0, |source| source.node.id);
    let reaches_further = |node: &&Node| {
        (node.is_leaf() && node.id != start) || node.sources().any(|source| source.node.id < start)
    };
    let is_tracked = mode::is_recording()
        && Node::ancestry(y.tracked_source(), start).iter().any(reaches_further);
    mode::as_one_call(|| mode::recording(is_tracked, || derivative(&y, &x)))
}

pub(crate) fn jacobian_of(y: &Tensor, x: &Tensor) -> Result<Tensor> {
    let (dims, outputs) = ([y.dims(), x.dims()].concat(), y.elem_count());
    if check::size(&dims)? == 0 {
        return Tensor::zeros(dims, x.dtype(), x.device());
    }
    let one = Tensor::ones(1, y.dtype(), y.device())?;
    let row = |output: usize| {
        let seed = one.pad_with_zeros(0, output, outputs - output - 1)?.reshape(y.shape())?;
        pulled_back(y, &seed, x)?.map_or_else(|| x.zeros_like(), Ok)
    };
    Tensor::stack(&(0..outputs).map(row).collect::<Result<Vec<_>>>()?, 0)?.reshape(dims)
}

/// The gradient at `x`, if that of `y` is `seed`.
#[track_caller]
fn pulled_back(y: &Tensor, seed: &Tensor, x: &Tensor) -> Result<Option<Tensor>> {
    let Some(found) = gradients_at(&[(y, seed)], &[x])?.remove(x) else { return Ok(None) };
    Derivative.call(&[&found, y]).map(Some)
}

/// Makes a derivative come from all that `y` comes from, even where it is a constant. So the second
/// derivative of a straight line is zero and not an error, and so is a bias's share in a slope.
struct Derivative;

impl Operation for Derivative {
    fn name(&self) -> &'static str {
        "gradient"
    }

    fn forward(&self, inputs: &[&Tensor]) -> Result<Outputs> {
        Ok(inputs[0].clone().into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|input| Ok(if input == 0 { pass.grad().clone().into() } else { Part::Zero }))
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}
