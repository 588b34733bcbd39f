use super::{one, two};
use crate::candle::ToUsize2;
use crate::internal::image::{Pooling, adaptive_avg_pool};
use crate::internal::{as_layer, check};
use crate::{Forward, Module, Result, Tensor};

macro_rules! pooling {
    ($(#[$doc:meta])* $name:ident: $pool:ident on $axes:literal axes from $size:ty, by $to_axes:ident) => {
        $(#[$doc])*
        #[derive(Debug, Module)]
        pub struct $name {
            kernel: [usize; $axes],
            stride: [usize; $axes],
            padding: [usize; $axes],
        }

        impl $name {
            /// Windows of this size, side by side.
            pub fn new(kernel: $size) -> Result<Self> {
                let kernel = $to_axes(kernel);
                check::layer_size(concat!("the kernel of ", stringify!($name)), &kernel)?;
                Ok(Self { kernel, stride: kernel, padding: [0; $axes] })
            }

            /// How far the window moves at a time.
            #[must_use]
            pub fn stride(self, stride: $size) -> Self {
                Self { stride: $to_axes(stride), ..self }
            }

            /// How far it reaches past each side: at most half of the kernel.
            #[must_use]
            pub fn padding(self, padding: $size) -> Self {
                Self { padding: $to_axes(padding), ..self }
            }
        }

        impl Forward for $name {
            #[track_caller]
            fn forward(&self, x: &Tensor) -> Result<Tensor> {
                let Self { kernel, stride, padding } = *self;
                as_layer(self, || Pooling { kernel, stride, padding }.$pool(stringify!($name), x))
            }
        }
    };
}

pooling! {
    /// The greatest number in each window of `[batch, channels, length]`.
    MaxPool1d: max on 1 axes from usize, by one
}

pooling! {
    /// The greatest number in each window of an image. The first of a tie gets the whole gradient.
    ///
    /// ```
    /// # use tealight_core::{Forward, nn, randn};
    /// let pool = nn::MaxPool2d::new(3)?.stride(2).padding(1);
    /// assert_eq!(pool.forward(&randn((5, 3, 28, 28))?)?.dims(), [5, 3, 14, 14]);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    MaxPool2d: max on 2 axes from impl ToUsize2, by two
}

pooling! {
    /// The mean of each window of `[batch, channels, length]`. The padding counts as zeros.
    AvgPool1d: mean on 1 axes from usize, by one
}

pooling! {
    /// The mean of each window of an image. The padding counts as zeros.
    AvgPool2d: mean on 2 axes from impl ToUsize2, by two
}

macro_rules! adaptive {
    ($(#[$doc:meta])* $name:ident: $axes:literal axes from $size:ty, by $to_axes:ident) => {
        $(#[$doc])*
        #[derive(Debug, Module)]
        pub struct $name {
            size: [usize; $axes],
        }

        impl $name {
            /// `size` is that of the output.
            pub fn new(size: $size) -> Result<Self> {
                let size = $to_axes(size);
                check::layer_size(concat!("the output of ", stringify!($name)), &size)?;
                Ok(Self { size })
            }
        }

        impl Forward for $name {
            #[track_caller]
            fn forward(&self, x: &Tensor) -> Result<Tensor> {
                as_layer(self, || adaptive_avg_pool(stringify!($name), x, self.size))
            }
        }
    };
}

adaptive! {
    /// Averages a signal of any length down to a fixed one.
    AdaptiveAvgPool1d: 1 axes from usize, by one
}

adaptive! {
    /// Averages an image of any size down to a fixed one. A size of 1 gives each channel's mean.
    AdaptiveAvgPool2d: 2 axes from impl ToUsize2, by two
}
