use super::{one, two};
use crate::candle::ToUsize2;
use crate::internal::image::Filtering;
use crate::internal::{as_layer, check, ensure};
use crate::nn::init;
use crate::{Forward, Module, Parameter, Result, Tensor};

/// The first weight and bias, which are uniform within ±1/√fan-in.
fn initial(
    name: &str,
    [inputs, outputs]: [usize; 2],
    kernel: &[usize],
    groups: usize,
    transposed: bool,
) -> Result<[Parameter; 2]> {
    ensure!(
        groups > 0 && inputs.is_multiple_of(groups) && outputs.is_multiple_of(groups),
        "{name} cannot cut {inputs} input and {outputs} output channels into {groups} groups; the groups must divide both"
    );
    let channels = if transposed { [inputs, outputs / groups] } else { [outputs, inputs / groups] };
    let dims = [&channels, kernel].concat();
    check::layer_size(name, &dims)?;
    check::size(&[outputs])?;
    let bound = (dims[1..].iter().product::<usize>() as f64).sqrt().recip();
    let uniform = |dims: &[usize]| Parameter::new(init::between(dims, -bound, bound)?);
    Ok([uniform(&dims)?, uniform(&[outputs])?])
}

macro_rules! convolution {
    ($(#[$doc:meta])* $name:ident: $axes:literal axes from $size:ty, by $to_axes:ident, weight $weight:literal $(, $extra:ident)?) => {
        $(#[$doc])*
        #[derive(Debug, Module)]
        pub struct $name {
            #[doc = concat!("`", $weight, "`")]
            pub weight: Parameter,
            /// `[outputs]`
            pub bias: Option<Parameter>,
            stride: [usize; $axes],
            padding: [usize; $axes],
            $($extra: [usize; $axes],)?
            dilation: [usize; $axes],
            groups: usize,
        }

        impl $name {
            /// From so many channels to so many, with a stride of 1 and no padding.
            pub fn new(inputs: usize, outputs: usize, kernel: $size) -> Result<Self> {
                Self::grouped(inputs, outputs, kernel, 1)
            }

            /// Each group of outputs reads only its own group of inputs. With a group for each input
            /// channel, it is a depthwise convolution.
            pub fn grouped(inputs: usize, outputs: usize, kernel: $size, groups: usize) -> Result<Self> {
                let transposed = stringify!($name).contains("Transpose");
                let [weight, bias] = initial(stringify!($name), [inputs, outputs], &$to_axes(kernel), groups, transposed)?;
                let (ones, zeros) = ([1; $axes], [0; $axes]);
                Ok(Self { weight, bias: Some(bias), stride: ones, padding: zeros, $($extra: zeros,)? dilation: ones, groups })
            }

            /// How far the filters move at a time.
            #[must_use]
            pub fn stride(self, stride: $size) -> Self {
                Self { stride: $to_axes(stride), ..self }
            }

            /// The zeros around the input. A transposed convolution cuts as much off its output.
            #[must_use]
            pub fn padding(self, padding: $size) -> Self {
                Self { padding: $to_axes(padding), ..self }
            }

            $(
                /// Makes the output larger at its far end, by less than the stride.
                #[must_use]
                pub fn $extra(self, padding: $size) -> Self {
                    Self { $extra: $to_axes(padding), ..self }
                }
            )?

            /// How far apart a filter's taps are.
            #[must_use]
            pub fn dilation(self, dilation: $size) -> Self {
                Self { dilation: $to_axes(dilation), ..self }
            }

            /// PyTorch's `bias=False`.
            #[must_use]
            pub fn without_bias(self) -> Self {
                Self { bias: None, ..self }
            }
        }

        impl Forward for $name {
            #[track_caller]
            fn forward(&self, x: &Tensor) -> Result<Tensor> {
                let Self { stride, padding, dilation, groups, .. } = *self;
                let settings = Filtering { stride, padding, dilation, groups, output_padding: None$(.or(Some(self.$extra)))? };
                as_layer(self, || settings.apply(stringify!($name), x, &self.weight, self.bias.as_deref()))
            }
        }
    };
}

convolution! {
    /// Slides filters along `[batch, channels, length]`.
    Conv1d: 1 axes from usize, by one, weight "[outputs, inputs / groups, size]"
}

convolution! {
    /// Slides filters over `[batch, channels, height, width]`. Sizes are `3` or `(3, 2)`.
    ///
    /// ```
    /// # use tealight_core::{Forward, nn, randn};
    /// let layer = nn::Conv2d::new(3, 8, 3)?.stride(2).padding(1);
    /// assert_eq!(layer.forward(&randn((5, 3, 28, 28))?)?.dims(), [5, 8, 14, 14]);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    Conv2d: 2 axes from impl ToUsize2, by two, weight "[outputs, inputs / groups, height, width]"
}

convolution! {
    /// The transpose of a [`Conv1d`], whose stride makes a signal longer.
    ConvTranspose1d: 1 axes from usize, by one, weight "[inputs, outputs / groups, size]", output_padding
}

convolution! {
    /// The transpose of a [`Conv2d`], whose stride makes an image larger.
    ///
    /// ```
    /// # use tealight_core::{Forward, nn, randn};
    /// let layer = nn::ConvTranspose2d::new(8, 3, 3)?.stride(2).padding(1).output_padding(1);
    /// assert_eq!(layer.forward(&randn((5, 8, 14, 14))?)?.dims(), [5, 3, 28, 28]);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    ConvTranspose2d: 2 axes from impl ToUsize2, by two, weight "[inputs, outputs / groups, height, width]", output_padding
}
