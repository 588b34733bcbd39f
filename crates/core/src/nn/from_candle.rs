//! A candle-nn model as one node on our tape, with Candle's own tape inside.

use crate::candle::{self, Var};
use crate::internal::{as_layer, bail, ensure, is_recording};
use crate::{Buffer, Forward, Module, Parameter, Result, Tensor, Visitor};
use std::collections::BTreeMap;
use std::sync::{Arc, OnceLock, PoisonError};
use tealight_autograd::{Keeps, Operation, Outputs, Part, Parts, Pass};

type Model = Arc<dyn candle::Module + Send + Sync>;

/// A model written for candle-nn, as a module. Its parameters are those of its `VarMap`, under the
/// same names.
///
/// Its gradients are Candle's own, which are first derivatives only, and not all PyTorch's.
///
/// ```
/// # use tealight_core::{DType, Device, Forward, Module, nn, randn};
/// let vars = candle_nn::VarMap::new();
/// let builder = candle_nn::VarBuilder::from_varmap(&vars, DType::F32, &Device::Cpu);
/// let net = nn::FromCandle::new(candle_nn::linear(3, 2, builder.pp("fc"))?, &vars)?;
/// let grads = net.forward(&randn((5, 3))?)?.sum_all()?.backward()?;
/// assert!(net.parameters().iter().all(|parameter| parameter.grad(&grads).is_some()));
/// # Ok::<(), tealight_core::Error>(())
/// ```
pub struct FromCandle {
    model: Model,
    parameters: Vec<(String, Parameter, Var)>,
    buffers: Vec<(String, Buffer)>,
}

impl FromCandle {
    /// `vars` holds the weights of `model`, which is built already.
    pub fn new(
        model: impl candle::Module + Send + Sync + 'static,
        vars: &candle_nn::VarMap,
    ) -> Result<Self> {
        let (mut parameters, mut buffers) = (Vec::new(), Vec::new());
        let vars = vars.data().lock().unwrap_or_else(PoisonError::into_inner);
        for (name, var) in BTreeMap::from_iter(vars.iter()) {
            let parameter = Parameter::borrowing(var)?;
            // candle-nn's batch norm keeps its statistics among the variables.
            let is_statistic =
                matches!(name.rsplit('.').next(), Some("running_mean" | "running_var"));
            match is_statistic || !var.dtype().is_float() {
                true => buffers.push((name.clone(), Buffer { tensor: parameter, is_saved: true })),
                false => parameters.push((name.clone(), parameter, var.clone())),
            }
        }
        Ok(Self { model: Arc::new(model), parameters, buffers })
    }
}

impl Module for FromCandle {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.layer(self, |visitor| {
            self.parameters.iter().for_each(|(name, parameter, _)| visitor.child(name, parameter));
            self.buffers.iter().for_each(|(name, buffer)| visitor.child(name, buffer));
        })
    }
}

impl std::fmt::Debug for FromCandle {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("FromCandle ")?;
        f.debug_map().entries(self.named_parameters()).finish()
    }
}

impl Forward for FromCandle {
    #[track_caller]
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        as_layer(self, || {
            let input = match x.requires_grad() && is_recording() {
                true => Var::from_tensor(&x.to_candle())?.into_inner(),
                false => x.to_candle(),
            };
            let (mut ours, mut theirs) = (vec![x], vec![input]);
            for (_, parameter, var) in &self.parameters {
                ours.push(parameter);
                theirs.push(var.as_tensor().clone());
            }
            Call { model: self.model.clone(), inputs: theirs, output: OnceLock::new() }.call(&ours)
        })
    }
}

struct Call {
    model: Model,
    /// The node's inputs and its output, as they are on Candle's tape.
    inputs: Vec<candle::Tensor>,
    output: OnceLock<candle::Tensor>,
}

impl Operation for Call {
    fn name(&self) -> &'static str {
        "FromCandle"
    }

    fn forward(&self, _: &[&Tensor]) -> Result<Outputs> {
        let output = self.model.forward(&self.inputs[0])?;
        Ok(self.output.get_or_init(|| output).clone().into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        // Candle's tape reads the weights as they are now, and this fails if they have changed.
        let mut sources = pass.inputs()?;
        sources.push(pass.grad().clone());
        let grads = (self.output.wait() * pass.grad().to_candle())?.sum_all()?.backward()?;
        pass.each(|input| {
            let grad = grads.get(&self.inputs[input]);
            ensure!(
                grad.is_some() || input > 0,
                "no gradient passes through FromCandle to its input: one of the model's operations has none in Candle. Use tealight's own layer for it, or detach the input"
            );
            let Some(grad) = grad else { return Ok(Part::Nothing) };
            FirstDerivative(grad.clone().into()).call(&Vec::from_iter(&sources)).map(Part::Whole)
        })
    }
}

/// A gradient that comes from the node's inputs, and refuses to be differentiated by them.
struct FirstDerivative(Tensor);

impl Operation for FirstDerivative {
    fn name(&self) -> &'static str {
        "FromCandle"
    }

    fn forward(&self, _: &[&Tensor]) -> Result<Outputs> {
        Ok(self.0.clone().into())
    }

    fn backward(&self, _: &Pass) -> Result<Parts> {
        bail!(
            "FromCandle has no second derivative, since Candle's tape has none; build that part of the model from tealight's layers"
        )
    }

    fn keeps(&self) -> Keeps {
        Keeps::Nothing
    }
}
