use super::init;
use crate::internal::{as_layer, check, ensure, image, in_f32, incremented};
use crate::{Buffer, Device, Forward, Mode, Module, Parameter, Result, Tensor};

/// The running averages of a batch norm, with its settings.
pub(super) struct Running<'a> {
    pub mean: &'a Buffer,
    pub variance: &'a Buffer,
    pub momentum: f64,
    pub eps: f64,
}

impl Running<'_> {
    /// In training by the batch's statistics, which it takes into the averages, and else by those.
    pub fn normalise(
        &self,
        name: &'static str,
        x: &Tensor,
        [weight, bias]: [&Tensor; 2],
        training: bool,
    ) -> Result<Tensor> {
        let all = [weight, bias, self.mean, self.variance];
        image::check_channels(name, x, &all, self.eps)?;
        if !training {
            return image::running_norm(name, x, all, self.eps);
        }
        // A variance can be too large for half precision, and yet leave the average within it.
        in_f32(x, |x| {
            let wide = |numbers: &Tensor| numbers.to_dtype(x.dtype());
            let [y, mean, variance] =
                image::batch_norm(name, x, &wide(weight)?, &wide(bias)?, self.eps)?;
            let n = (x.elem_count() / mean.elem_count()) as f64;
            for (old, new, unbias) in
                [(self.mean, mean, 1.), (self.variance, variance, n / (n - 1.))]
            {
                let blend =
                    ((wide(old)? * (1. - self.momentum))? + new * (self.momentum * unbias))?;
                old.set(&blend.to_dtype(old.dtype())?)?;
            }
            Ok(y)
        })
    }
}

macro_rules! batch_norm {
    ($(#[$doc:meta])* $name:ident takes ranks $ranks:pat, $shapes:literal) => {
        $(#[$doc])*
        #[derive(Debug, Module)]
        pub struct $name {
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

        impl $name {
            /// For inputs whose second size is `features`.
            pub fn new(features: usize) -> Result<Self> {
                check::layer_size(stringify!($name), &[features])?;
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

            /// With this `eps` in place of the default.
            #[must_use]
            pub fn eps(self, eps: f64) -> Self {
                Self { eps, ..self }
            }
        }

        impl Forward for $name {
            #[track_caller]
            fn forward(&self, x: &Tensor) -> Result<Tensor> {
                let (name, features) = (stringify!($name), self.weight.elem_count());
                ensure!(
                    matches!(x.rank(), $ranks) && x.dims()[1] == features,
                    "{name} takes {}, but the input has shape {:?}",
                    format_args!($shapes, features),
                    x.dims()
                );
                let Self { running_mean: mean, running_var: variance, num_batches_tracked: count, .. } = self;
                let running = Running { mean, variance, momentum: self.momentum, eps: self.eps };
                let training = self.mode.is_training();
                let y = as_layer(self, || running.normalise(name, x, [&self.weight, &self.bias], training))?;
                if training {
                    count.set(&incremented(count)?)?;
                }
                Ok(y)
            }
        }
    };
}

batch_norm! {
    /// Normalises each feature of `[batch, features]` or `[batch, features, length]`: in training by
    /// the batch's statistics, and after [`eval`](Module::eval) by their running averages.
    BatchNorm1d takes ranks 2 | 3, "[batch, {0}] or [batch, {0}, length]"
}

batch_norm! {
    /// Normalises each channel of `[batch, channels, height, width]`: in training by the batch's
    /// statistics, and after [`eval`](Module::eval) by their running averages.
    ///
    /// ```
    /// # use tealight_core::{Forward, nn, randn};
    /// let y = nn::BatchNorm2d::new(3)?.forward(&(randn((5, 3, 8, 8))? + 100.)?)?;
    /// assert!(y.mean_all()?.to_scalar::<f32>()?.abs() < 1e-4);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    BatchNorm2d takes ranks 4, "[batch, {0}, height, width]"
}
