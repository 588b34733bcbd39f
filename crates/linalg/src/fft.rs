//! Fourier transforms of real signals, along the last dimension. A spectrum is a pair of tensors, its real
//! and imaginary parts.
//!
//! ```
//! # use tealight_core::{Device, Tensor};
//! # use tealight_linalg::fft;
//! let (re, im) = fft::rfft(&Tensor::new(&[1f32, 2., 1., 0.], &Device::Cpu)?)?;
//! assert_eq!([re.to_vec1::<f32>()?, im.to_vec1()?], [[4., 0., 0.], [0., -2., 0.]]);
//! assert_eq!(fft::irfft(&re, &im, 4)?.to_vec1::<f32>()?, [1., 2., 1., 0.]);
//! # Ok::<(), tealight_core::Error>(())
//! ```

use crate::{check_precision, tensor_like};
use realfft::{RealFftPlanner, num_complex::Complex};
use tealight_core::autograd::{Keeps, Operation, Outputs, Parts, Pass};
use tealight_core::internal::{as_one_call, check, ensure, numbers};
use tealight_core::nn::functional as F;
use tealight_core::{Error, Result, Tensor};

/// The real and imaginary parts of the `n / 2 + 1` lowest frequencies of `n` numbers. The others mirror
/// these. Nothing is scaled.
#[track_caller]
pub fn rfft(x: &Tensor) -> Result<(Tensor, Tensor)> {
    check_signal("rfft", x)?;
    let parts = Rfft.call_all(&[x])?;
    Ok((parts[0].clone(), parts[1].clone()))
}

/// The `n` numbers whose [`rfft`] this is. The spectrum is first cut, or padded with zeros, to
/// `n / 2 + 1` frequencies.
#[track_caller]
pub fn irfft(re: &Tensor, im: &Tensor, n: usize) -> Result<Tensor> {
    check_signal("irfft", re)?;
    check::operands("irfft", re, im)?;
    check::positive("the length that irfft is to give", n)?;
    ensure!(
        re.dims() == im.dims(),
        "irfft got real parts of shape {:?} and imaginary parts of {:?}; make them equal",
        re.dims(),
        im.dims()
    );
    check::size(&with_last(re, n))?;
    let more = [0, (n / 2 + 1) as i64 - re.dim(-1)? as i64];
    as_one_call(|| Irfft { n }.call(&[&F::pad(re, &more)?, &F::pad(im, &more)?]))
}

fn check_signal(name: &str, x: &Tensor) -> Result<()> {
    ensure!(
        x.dims().last().is_some_and(|&len| len > 0),
        "{name} got the shape {:?}; put at least one number along the last dimension",
        x.dims()
    );
    check_precision(name, x)
}

fn with_last(x: &Tensor, len: usize) -> Vec<usize> {
    [&x.dims()[..x.rank() - 1], &[len]].concat()
}

/// Whether a frequency is its own mirror image, and so has no imaginary part.
fn is_real(bin: usize, n: usize) -> bool {
    bin == 0 || 2 * bin == n
}

/// Each frequency's weight in the inverse transform, where most also stand for their mirror images.
fn weights(n: usize, like: &Tensor) -> Result<Tensor> {
    let each = (0..=n / 2).map(|bin| if is_real(bin, n) { 1. } else { 2. } / n as f64);
    tensor_like(like, each.collect(), &[n / 2 + 1])
}

struct Rfft;

impl Operation for Rfft {
    fn name(&self) -> &'static str {
        "rfft"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let (x, n) = (x[0], x[0].dim(-1)?);
        let plan = RealFftPlanner::new().plan_fft_forward(n);
        let (mut bins, mut scratch) = (plan.make_output_vec(), plan.make_scratch_vec());
        let mut parts = (Vec::new(), Vec::new());
        for signal in numbers::<f64>(x)?.chunks_mut(n) {
            plan.process_with_scratch(signal, &mut bins, &mut scratch).map_err(Error::wrap)?;
            parts.extend(bins.iter().map(|bin| (bin.re, bin.im)));
        }
        let dims = with_last(x, bins.len());
        [parts.0, parts.1].into_iter().map(|part| tensor_like(x, part, &dims)).collect()
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        pass.each(|_| {
            let n = pass.dims(0)[pass.dims(0).len() - 1];
            let (grads, weights) = (pass.grads(), weights(n, pass.grad())?);
            Irfft { n }.call(&[&(&grads[0] / &weights)?, &(&grads[1] / &weights)?])
        })
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}

struct Irfft {
    n: usize,
}

impl Operation for Irfft {
    fn name(&self) -> &'static str {
        "irfft"
    }

    fn forward(&self, parts: &[&Tensor]) -> Result<Outputs> {
        let (n, re, im) = (self.n, numbers::<f64>(parts[0])?, numbers::<f64>(parts[1])?);
        let plan = RealFftPlanner::new().plan_fft_inverse(n);
        let (mut bins, mut scratch) = (plan.make_input_vec(), plan.make_scratch_vec());
        let mut signals = vec![0.; re.len() / bins.len() * n];
        for (row, signal) in signals.chunks_mut(n).enumerate() {
            for (bin, at) in (row * bins.len()..).take(bins.len()).enumerate() {
                let im = if is_real(bin, n) { 0. } else { im[at] };
                bins[bin] = Complex::new(re[at], im) / n as f64;
            }
            plan.process_with_scratch(&mut bins, signal, &mut scratch).map_err(Error::wrap)?;
        }
        Ok(tensor_like(parts[0], signals, &with_last(parts[0], n))?.into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (parts, weights) = (Rfft.call_all(&[pass.grad()])?, weights(self.n, pass.grad())?);
        pass.each(|part| &parts[part] * &weights)
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}
