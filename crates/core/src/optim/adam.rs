use super::rule::{average, decayed};
use super::{Optim, Rule, Step, settings::settings};
use crate::{Result, Tensor, internal::ensure};
use tealight_kernels::Update;

/// Adam. Its weight decay, 0 by default, is an L2 penalty added to the gradient.
///
/// ```
/// # use tealight_core::{Device, Parameter, Tensor, optim::{Adam, Optimizer}};
/// let w = Parameter::new(Tensor::new(&[3f32, -2.], &Device::Cpu)?)?;
/// let mut opt = Adam::new([w.clone()], 0.1)?.betas(0.9, 0.99);
/// for _ in 0..200 {
///     opt.step(&w.sqr()?.sum_all()?.backward()?)?;
/// }
/// assert!(w.norm()?.to_scalar::<f32>()? < 0.01);
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub type Adam = Optim<AdamRule<false>>;

/// Adam whose weight decay, 0.01 by default, shrinks the weights directly.
pub type AdamW = Optim<AdamRule<true>>;

settings! {
    /// The rule of [`Adam`] and, with `DECOUPLED` weight decay, of [`AdamW`].
    pub struct AdamRule<const DECOUPLED: bool> {
        beta1: f64 = 0.9,
        beta2: f64 = 0.999,
        /// Added to the denominator.
        pub eps: f64 = 1e-8,
        /// See [`Adam`] and [`AdamW`].
        pub weight_decay: f64 = if DECOUPLED { 0.01 } else { 0.0 },
        /// Divides by the largest mean square so far, and not by the latest.
        pub amsgrad: bool = false,
    }
}

impl<const DECOUPLED: bool> Optim<AdamRule<DECOUPLED>> {
    /// How slowly the means of the gradient and of its square move. The defaults are 0.9 and 0.999.
    pub fn betas(self, beta1: f64, beta2: f64) -> Self {
        self.beta1(beta1).beta2(beta2)
    }
}

impl<const DECOUPLED: bool> AdamRule<DECOUPLED> {
    /// The step size and the factor on √v, which make up for both means starting at zero.
    fn corrections(&self, step: Step) -> (f64, f64) {
        let bias = |beta: f64| {
            // A power that is too small to matter would be slow, as it goes through denormals.
            if step.count as f64 * (1. - beta) > 40. { 1. } else { 1. - power(beta, step.count) }
        };
        (step.lr / bias(self.beta1), bias(self.beta2).sqrt().recip())
    }

    /// The L2 penalty, and the factor on the weight.
    fn decay(&self, step: Step) -> (f64, f64) {
        if DECOUPLED { (0., 1. - step.lr * self.weight_decay) } else { (self.weight_decay, 1.) }
    }
}

/// Out of line, or the compiler would compute it even where it is not needed.
#[inline(never)]
fn power(base: f64, exponent: u64) -> f64 {
    base.powi(exponent.try_into().unwrap_or(i32::MAX))
}

impl<const DECOUPLED: bool> Rule for AdamRule<DECOUPLED> {
    fn name(&self) -> &'static str {
        if DECOUPLED { "AdamW" } else { "Adam" }
    }

    fn state(&self) -> &'static [&'static str] {
        match self.amsgrad != 0. {
            true => &["exp_avg", "exp_avg_sq", "max_exp_avg_sq"],
            false => &["exp_avg", "exp_avg_sq"],
        }
    }

    fn update(
        &self,
        step: Step,
        weight: &Tensor,
        grad: &Tensor,
        state: &mut [Tensor],
    ) -> Result<Tensor> {
        let ((step_size, correction), (penalty, shrink)) =
            (self.corrections(step), self.decay(step));
        let grad = decayed(grad, weight, penalty)?;
        state[0] = average(&state[0], &grad, self.beta1)?;
        state[1] = average(&state[1], &grad.sqr()?, self.beta2)?;
        if let [_, latest, largest] = state {
            *largest = largest.maximum(&*latest)?;
        }
        let mean_square = &state[state.len() - 1];
        let direction = (&state[0] / mean_square.sqrt()?.affine(correction, self.eps)?)?;
        (weight * shrink)? - (direction * step_size)?
    }

    fn settings(&mut self) -> Vec<(&'static str, &mut f64)> {
        self.named()
    }

    fn check(&self) -> Result<()> {
        let Self { beta1, beta2, .. } = *self;
        ensure!(
            beta1 < 1. && beta2 < 1.,
            "the betas are {beta1} and {beta2}; both must be below 1"
        );
        Ok(())
    }

    fn kernel(&self, step: Step) -> Option<Update> {
        let ((step_size, correction), (penalty, shrink)) =
            (self.corrections(step), self.decay(step));
        (self.amsgrad == 0.).then_some(Update::Adam(tealight_kernels::Adam {
            step_size: (step_size / correction) as f32,
            rates: ((1. - self.beta1) as f32, (1. - self.beta2) as f32),
            eps: (self.eps / correction) as f32,
            weight_decay: penalty as f32,
            shrink: shrink as f32,
        }))
    }
}
