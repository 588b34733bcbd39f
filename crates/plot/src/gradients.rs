use crate::{Curves, Panel};
use tealight_core::internal::numbers;
use tealight_core::{Gradients, Module, Result};

/// How large the gradient is in each layer, on a logarithmic scale. A line that falls towards the
/// first layer shows a gradient that vanishes, and one that rises a gradient that explodes.
///
/// ```
/// # use tealight_core::{Forward, nn, randn};
/// # use tealight_plot::{Figure, GradientSizes};
/// let net = nn::Sequential::new().add(nn::Linear::new(4, 4)?).add(nn::Linear::new(4, 1)?);
/// let grads = net.forward(&randn((8, 4))?)?.sqr()?.mean_all()?.backward()?;
/// let sizes = GradientSizes::new("At the start").curve("linear", &net, &grads)?;
/// assert!(Figure::new(1).panel(sizes).svg()?.contains("At the start"));
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct GradientSizes(Curves);

impl GradientSizes {
    /// No curves yet.
    pub fn new(title: &str) -> Self {
        Self(Curves::new(
            title,
            "layer with parameters, from the first",
            "log₁₀ of the gradient's RMS",
        ))
    }

    /// Adds the root mean square of each layer's gradients, in field order. The curve has a gap where
    /// a layer's gradient is missing, zero or not finite.
    pub fn curve(self, name: &str, net: &impl Module, grads: &Gradients) -> Result<Self> {
        let parameters = net.named_parameters();
        let layer = |name: &'_ String| {
            name.rsplit_once('.').map_or(name.clone(), |(layer, _)| layer.into())
        };
        let mut sizes = Vec::new();
        for own in parameters.chunk_by(|a, b| layer(&a.0) == layer(&b.0)) {
            let (mut squares, mut count) = (0., 0);
            for grad in own.iter().filter_map(|(_, parameter)| parameter.grad(grads)) {
                squares += numbers::<f64>(grad)?.iter().map(|x| x * x).sum::<f64>();
                count += grad.elem_count();
            }
            sizes.push((squares / count as f64).sqrt().log10());
        }
        Ok(Self(self.0.curve(name, sizes)))
    }
}

impl From<GradientSizes> for Panel {
    fn from(sizes: GradientSizes) -> Self {
        sizes.0.into()
    }
}
