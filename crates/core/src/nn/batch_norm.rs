use super::init;
use crate::internal::{check, ensure, in_f32};
use crate::{Buffer, Device, Forward, Mode, Module, Parameter, Result, Tensor};

/// Normalises each feature of `[batch, features]` or `[batch, features, length]`: in training by
/// the batch's statistics, and after [`eval`](Module::eval) by their running averages.
#[derive(Debug, Module)]
pub struct BatchNorm1d {
    /// `[features]`, starting at 1.
    pub weight: Parameter,
    /// `[features]`, starting at 0.
    pub bias: Parameter,
    /// The running average of the batches' means.
    pub running_mean: Buffer,
    /// The running average of the batches' unbiased variances.
    pub running_var: Buffer,
    /// How many batches the averages have seen.
    pub num_batches_tracked: Buffer,
    /// The weight of a new batch in the averages: 0.1.
    pub momentum: f64,
    /// Added to the variance: 1e-5.
    pub eps: f64,
    mode: Mode,
}

impl BatchNorm1d {
    /// For inputs whose second size is `features`.
    pub fn new(features: usize) -> Result<Self> {
        check::layer_size("BatchNorm1d", &[features])?;
        Ok(Self {
            weight: Parameter::new(init::filled(features, 1.)?)?,
            bias: Parameter::new(init::filled(features, 0.)?)?,
            running_mean: Buffer::new(init::filled(features, 0.)?)?,
            running_var: Buffer::new(init::filled(features, 1.)?)?,
            num_batches_tracked: Buffer::new(Tensor::new(0i64, &Device::Cpu)?)?,
            momentum: 0.1,
            eps: 1e-5,
            mode: Mode::default(),
        })
    }

    /// Takes the means and variances of a batch with `n` numbers a feature into the running averages.
    fn observe(&self, mean: &Tensor, variance: &Tensor, n: f64) -> Result<()> {
        let blend = |old: &Buffer, new: Tensor| {
            let kept = (old.to_dtype(new.dtype())? * (1. - self.momentum))?;
            old.set(&(kept + new.flatten_all()? * self.momentum)?.to_dtype(old.dtype())?)
        };
        blend(&self.running_mean, mean.detach())?;
        blend(&self.running_var, (variance.detach() * (n / (n - 1.)))?)?;
        let count = &self.num_batches_tracked;
        count.set(&Tensor::new(count.to_scalar::<i64>()?.saturating_add(1), count.device())?)
    }
}

impl Forward for BatchNorm1d {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let features = self.weight.elem_count();
        ensure!(
            matches!(*x.dims(), [_, found] | [_, found, _] if found == features),
            "BatchNorm1d takes [batch, {features}] or [batch, {features}, length], but the input has shape {:?}",
            x.dims()
        );
        check::alike(("BatchNorm1d", &self.weight), ("the input", x))?;
        let (others, n) = (&[0, 2][..x.rank() - 1], x.elem_count() / features);
        ensure!(
            n > 1 || !self.mode.is_training(),
            "BatchNorm1d cannot train on a batch of {n}, which has no variance; use more rows, or call eval()"
        );
        in_f32(x, |x| {
            let spread =
                |it: &Tensor| it.to_dtype(x.dtype())?.reshape(&[features, 1][..x.rank() - 1]);
            let (centred, variance) = if self.mode.is_training() {
                let centred = x.centred(others)?;
                let variance = centred.sqr()?.mean_keepdim(others)?;
                self.observe(&x.detach().mean(others)?, &variance, n as f64)?;
                (centred, variance)
            } else {
                ((x - spread(&self.running_mean))?, spread(&self.running_var)?)
            };
            (centred / (variance + self.eps)?.sqrt() * &spread(&self.weight)?)? + spread(&self.bias)
        })
    }
}
