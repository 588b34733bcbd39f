use super::init;
use crate::internal::{check, ensure};
use crate::{Buffer, Device, Forward, Mode, Module, Parameter, Result, Tensor};

/// Normalises each feature of `[batch, features]` or `[batch, features, length]`: in training by
/// the batch's statistics, and after [`eval`](Module::eval) by their running averages.
#[derive(Clone, Debug, Module)]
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

    /// The mean and variance of each column of `rows`, which also go into the running averages.
    fn observe(&self, rows: &Tensor) -> Result<(Tensor, Tensor)> {
        let n = rows.dim(0)? as f64;
        ensure!(
            n > 1.,
            "BatchNorm1d cannot train on a batch of {n}, which has no variance; use more rows, or call eval()"
        );
        let mean = rows.mean(0)?;
        let variance = rows.broadcast_sub(&mean)?.sqr()?.mean(0)?;
        let blend = |old: &Buffer, new: Tensor| {
            old.set(&((&**old * (1. - self.momentum))? + (new * self.momentum)?)?)
        };
        blend(&self.running_mean, mean.detach())?;
        blend(&self.running_var, (variance.detach() * (n / (n - 1.)))?)?;
        let count = &self.num_batches_tracked;
        count.set(&Tensor::new(count.to_scalar::<i64>()?.saturating_add(1), count.device())?)?;
        Ok((mean, variance))
    }
}

impl Forward for BatchNorm1d {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        let features = self.weight.elem_count();
        ensure!(
            matches!(*x.dims(), [_, found] | [_, found, _] if found == features),
            "BatchNorm1d takes [batch, {features}] or [batch, {features}, length], but the input has shape {:?}",
            x.dims()
        );
        check::alike(("BatchNorm1d", &self.weight), ("the input", x))?;
        let last = x.rank() - 1;
        let x = x.transpose(1, last)?;
        let (mean, variance) = match self.mode.is_training() {
            true => self.observe(&x.flatten_to(last - 1)?)?,
            false => (self.running_mean.copy()?, self.running_var.copy()?),
        };
        let normal = x.broadcast_sub(&mean)?.broadcast_div(&(variance + self.eps)?.sqrt()?)?;
        normal.broadcast_mul(&self.weight)?.broadcast_add(&self.bias)?.transpose(1, last)
    }
}
