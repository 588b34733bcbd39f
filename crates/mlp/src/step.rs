//! The compiled step: forward, loss, backward and update, with no tape.

use crate::{Mlp, stage::Stage};
use std::cell::Cell;
use tealight_core::internal::{Floats, Gradient, KernelLoss, Pairs, diverged};
use tealight_core::internal::{bail, check, ensure, error, fits_kernels, snapshot};
use tealight_core::{
    DType, Module, Parameter, Result, Tensor, Training, nn::Loss, optim::Optimizer,
};
use tealight_kernels::first_non_finite;

/// Trains an [`Mlp`] with no tape and, once it has seen its largest batch, no allocation.
///
/// It works on the network's own weights and any optimizer, so it can be mixed with eager steps.
///
/// ```
/// # use tealight_core::{Module, nn, optim, randn};
/// # use tealight_mlp::Mlp;
/// # tealight_core::manual_seed(0);
/// let net = Mlp::new(&[3, 16, 1], nn::Activation::Relu)?;
/// let mut opt = optim::Sgd::new(net.parameters(), 0.01)?;
/// let mut step = net.compile(nn::Loss::Mse)?;
/// let (x, y) = (randn((8, 3))?, randn((8, 1))?);
/// let first = step.run(&x, &y, &mut opt)?;
/// assert!(step.run(&x, &y, &mut opt)? < first);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Debug)]
pub struct Step {
    net: Mlp,
    loss: Loss,
    kernel: KernelLoss,
    stages: Vec<Stage>,
    /// Room to check a batch's labels in.
    labels: Vec<u32>,
    next: Phase,
}

/// Which of the parts can be called apart now.
#[derive(Debug)]
enum Phase {
    Forward,
    /// With the batch that went forward, and how often each layer's weight had been written.
    Backward(Tensor, Vec<u64>),
    Update,
}

impl Mlp {
    /// Makes the training step for this network and `loss`.
    pub fn compile(&self, loss: Loss) -> Result<Step> {
        let kernel = KernelLoss::new(loss).ok_or_else(|| {
            error!(
                "an Mlp gives logits, which {loss:?} does not take; use Loss::CrossEntropy or Loss::BceWithLogits"
            )
        })?;
        let stages = (0..self.layers.len()).map(|index| Stage::new(self, index)).collect();
        Ok(Step {
            net: self.tied(),
            loss,
            kernel,
            stages,
            labels: Vec::new(),
            next: Phase::Forward,
        })
    }
}

impl Step {
    /// Takes one step on a batch, and returns the loss from before the update.
    ///
    /// On an error the weights and the optimizer are as they were. A loss or a gradient that is not
    /// finite is one. With probabilities as targets, or labels of -100, cross-entropy steps on the tape.
    pub fn run(&mut self, x: &Tensor, y: &Tensor, opt: &mut dyn Optimizer) -> Result<f32> {
        self.next = Phase::Forward;
        self.net.check_batch(x)?;
        let rows = check::rows(x, y)?;
        // The kernels do not cover f64, or another device.
        if !fits_kernels(x) || !self.has_kernel_for(y, rows) {
            check::finite_tensor("x", x)?;
            let training = Training { loss: self.loss, ..Default::default() };
            return Pairs::new(&self.net, &training).step(x, y, opt);
        }
        // Only a strided batch is left to fail here, and it goes round again as a copy.
        let Ok(inputs) = Floats::of(x) else { return self.run(&x.contiguous()?, y, opt) };
        self.propagate(&inputs, rows)?;
        let top = &mut self.stages[self.net.layers.len() - 1];
        let loss = top.loss(&mut self.kernel, y, rows)?;
        self.backpropagate(&inputs, rows)?;
        if !loss.is_finite() || self.faulty().is_some() || self.stages[0].hides_a_fault_in(&inputs)
        {
            return self.explain(x, y, loss);
        }
        drop(inputs);
        self.apply(opt).map(|()| loss)
    }

    /// For a loss of your own: the outputs for a batch, off the tape.
    ///
    /// ```
    /// # use tealight_core::{Module, autograd, nn, optim, randn};
    /// # let net = tealight_mlp::Mlp::new(&[3, 16, 1], nn::Activation::Relu)?;
    /// # let mut opt = optim::Sgd::new(net.parameters(), 0.01)?;
    /// # let mut step = net.compile(nn::Loss::Mse)?;
    /// # let (x, y) = (randn((8, 3))?, randn((8, 1))?);
    /// let outputs = step.forward(&x)?;
    /// let gradient = autograd::grad(|z| (z - &y)?.sqr()?.sqr()?.mean_all(), &outputs)?;
    /// step.backward(&gradient)?;
    /// step.update(&mut opt)?;
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    pub fn forward(&mut self, x: &Tensor) -> Result<Tensor> {
        self.next = Phase::Forward;
        self.net.check_batch(x)?;
        let (x, rows) = (snapshot(x)?.contiguous()?, x.dim(0)?);
        check::finite("x", &Floats::of(&x)?, self.net.widths[0], 0)?;
        self.propagate(&Floats::of(&x)?, rows)?;
        let top = &self.stages[self.net.layers.len() - 1];
        let outputs = Tensor::from_slice(top.output(), (rows, self.net.outputs()), x.device());
        self.next = Phase::Backward(x, self.versions().collect());
        outputs
    }

    /// Backpropagates the loss's gradient with respect to what [`forward`](Self::forward) returned.
    pub fn backward(&mut self, gradient: &Tensor) -> Result<()> {
        let Phase::Backward(x, versions) = &self.next else {
            bail!("backward has no batch to go back through; call forward first")
        };
        // No gradient goes back through the first layer's weight.
        if let Some(layer) =
            self.versions().zip(versions).skip(1).position(|(now, &then)| now != then)
        {
            bail!(
                "the weight of layer {} has been changed since forward used it, and backward needs its old value. Call backward before the step, set or load, or call forward again",
                layer + 1
            )
        }
        let (x, outputs, given) = (x.clone(), [x.dim(0)?, self.net.outputs()], gradient.dims());
        ensure!(
            given == outputs,
            "the outputs have shape {outputs:?}, but their gradient has shape {given:?}"
        );
        let gradient = gradient.contiguous()?;
        let gradient = Floats::of(&gradient)?;
        ensure!(
            first_non_finite(&gradient).is_none(),
            "training diverged: the loss's gradient is not finite; lower the learning rate"
        );
        self.stages[self.net.layers.len() - 1].dz.copy_from_slice(&gradient);
        self.backpropagate(&Floats::of(&x)?, outputs[0])?;
        if let Some(name) = self.name_of_faulty() {
            self.next = Phase::Forward;
            bail!(
                "training diverged: the gradient of {name:?} is not finite; lower the learning rate"
            )
        }
        self.next = Phase::Update;
        Ok(())
    }

    /// Moves the weights along the gradients that [`backward`](Self::backward) found.
    pub fn update(&mut self, opt: &mut dyn Optimizer) -> Result<()> {
        ensure!(
            matches!(self.next, Phase::Update),
            "update has no gradients to follow; call forward and backward first"
        );
        self.apply(opt)?;
        self.next = Phase::Forward;
        Ok(())
    }

    /// Whether the loss's kernel can take `y`. If not, the tape either does or says what is wrong.
    fn has_kernel_for(&mut self, y: &Tensor, rows: usize) -> bool {
        self.loss != Loss::CrossEntropy
            || y.dtype() == DType::U32
            || check::labels(&[rows, self.net.outputs()], y, &mut self.labels).is_ok()
    }

    /// A parameter that trains, and whose gradient is not finite.
    #[inline]
    fn faulty(&self) -> Option<&Parameter> {
        self.stages.iter().find_map(Stage::faulty)
    }

    fn name_of_faulty(&self) -> Option<String> {
        let faulty = self.faulty()?;
        self.net.named_parameters().into_iter().find(|(_, it)| it.is_same(faulty)).map(|it| it.0)
    }

    /// Why a step stopped being finite: the data, or else the weights.
    #[cold]
    fn explain(&self, x: &Tensor, y: &Tensor, loss: f32) -> Result<f32> {
        check::finite_tensor("x", x)?;
        check::finite_tensor("y", y)?;
        diverged(loss, self.name_of_faulty().as_deref())
    }

    fn versions(&self) -> impl Iterator<Item = u64> {
        self.net.layers.iter().map(|layer| layer.weight.variable().version())
    }

    fn propagate(&mut self, x: &[f32], rows: usize) -> Result<()> {
        let mut input = x;
        for stage in &mut self.stages {
            stage.forward(input, rows)?;
            input = stage.output();
        }
        Ok(())
    }

    fn backpropagate(&mut self, x: &[f32], rows: usize) -> Result<()> {
        let mut stages = &mut self.stages[..];
        while let [.., below, stage] = stages {
            stage.find_gradients(below.output(), rows);
            stage.pass_back(below, rows)?;
            stages.split_off_last_mut();
        }
        self.stages[0].find_gradients(x, rows);
        Ok(())
    }

    fn apply(&self, opt: &mut dyn Optimizer) -> Result<()> {
        // Optimizers nearly always ask in the layers' order, so each search starts where the last ended.
        let latest = Cell::new(0);
        opt.engine_mut().step(|parameter| {
            for _ in &self.stages {
                if let Some(gradient) = self.stages[latest.get()].gradient(parameter) {
                    return Some(Gradient::Slice(gradient));
                }
                latest.update(|index| if index + 1 < self.stages.len() { index + 1 } else { 0 });
            }
            None
        })
    }
}
