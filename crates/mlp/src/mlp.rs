use std::sync::Arc;
use tealight_core::internal::{as_layer, check, ensure};
use tealight_core::nn::{Activation, Dropout, Linear};
use tealight_core::{Forward, Module, Result, Tensor, Visitor};

/// Linear layers with an activation between each two. The last layer has none, so it gives logits.
///
/// Its keys are those of the same `torch.nn.Sequential`.
///
/// ```
/// # use tealight_core::{Forward, Module, nn, randn};
/// # use tealight_mlp::Mlp;
/// let net = Mlp::new(&[784, 256, 10], nn::Activation::Relu)?;
/// assert_eq!(net.forward(&randn((3, 784))?)?.dims(), [3, 10]);
/// assert!(net.state_dict()?.keys().eq(["0.bias", "0.weight", "2.bias", "2.weight"]));
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Mlp {
    pub(crate) layers: Vec<Linear>,
    pub(crate) widths: Vec<usize>,
    pub(crate) activation: Activation,
    pub(crate) dropout: Option<Arc<Dropout>>,
}

impl Mlp {
    /// `widths` runs from the inputs, through the hidden layers, to the outputs.
    pub fn new(widths: &[usize], activation: Activation) -> Result<Self> {
        ensure!(
            widths.len() >= 2,
            "an Mlp cannot have the widths {widths:?}; give at least its inputs and its outputs"
        );
        widths.windows(2).try_for_each(|pair| check::layer_size("Linear", &[pair[1], pair[0]]))?;
        let layers = widths.windows(2).map(|pair| Linear::new(pair[0], pair[1]));
        let layers = layers.collect::<Result<_>>()?;
        Ok(Self { layers, widths: widths.to_vec(), activation, dropout: None })
    }

    /// Adds dropout at this rate after each activation. It takes a place in the numbering, as it
    /// does in PyTorch, so the layers' keys start with 0, 3, 6 and so on.
    pub fn dropout(self, rate: f64) -> Result<Self> {
        Ok(Self { dropout: Some(Arc::new(Dropout::new(rate)?)), ..self })
    }

    /// The linear layers, first to last.
    pub fn layers(&self) -> &[Linear] {
        &self.layers
    }

    /// A second handle to the same weights and mode.
    pub(crate) fn tied(&self) -> Self {
        let (layers, widths) = (self.layers.iter().map(tied).collect(), self.widths.clone());
        Self { layers, widths, activation: self.activation, dropout: self.dropout.clone() }
    }

    pub(crate) fn outputs(&self) -> usize {
        self.widths[self.layers.len()]
    }

    /// What follows layer `index`: nothing, if it is the last.
    pub(crate) fn after(&self, index: usize) -> (Option<Activation>, Option<&Arc<Dropout>>) {
        match index + 1 < self.layers.len() {
            true => (Some(self.activation), self.dropout.as_ref()),
            false => (None, None),
        }
    }

    /// `x` is a batch that can be trained on.
    pub(crate) fn check_batch(&self, x: &Tensor) -> Result<()> {
        let (dims, inputs) = (x.dims(), self.widths[0]);
        ensure!(dims.len() == 2, "a batch has shape [rows, {inputs}], but x has shape {dims:?}");
        ensure!(dims[0] > 0, "the batch is empty (shape {dims:?}); give at least one row");
        check::input("the Mlp", x, inputs, &self.layers[0].weight)
    }
}

pub(crate) fn tied(layer: &Linear) -> Linear {
    Linear { weight: layer.weight.clone(), bias: layer.bias.clone() }
}

impl Module for Mlp {
    fn visit(&self, visitor: &mut Visitor) {
        let stride = if self.dropout.is_some() { 3 } else { 2 };
        visitor.layer(self, |visitor| {
            for (index, layer) in self.layers.iter().enumerate() {
                let (activation, dropout) = self.after(index);
                visitor.child(index * stride, layer);
                if activation.is_some() {
                    visitor.child(index * stride + 1, &self.activation);
                }
                dropout.inspect(|dropout| visitor.child(index * stride + 2, *dropout));
            }
        })
    }
}

impl Forward for Mlp {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || {
            let (hidden, last) = self.layers.split_at(self.layers.len() - 1);
            let mut h = None;
            for layer in hidden {
                let y = layer.activated(h.as_ref().unwrap_or(x), &self.activation)?;
                h = Some(if let Some(dropout) = &self.dropout { dropout.forward(&y)? } else { y });
            }
            last[0].forward(h.as_ref().unwrap_or(x))
        })
    }
}
