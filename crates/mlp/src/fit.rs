//! The training loop.

use crate::Mlp;
use tealight_core::internal::{check, error};
use tealight_core::{Result, Tensor, data::Loader, nn::Loss, optim::Optimizer};

/// The settings of [`Mlp::fit`]. End the literal with `..Default::default()`.
#[derive(Clone, Debug)]
pub struct Training {
    /// What to minimise: cross-entropy by default.
    pub loss: Loss,
    /// The most passes over the data: 10.
    pub epochs: usize,
    /// The rows in a step: 128.
    pub batch_size: usize,
    #[doc(hidden)]
    pub __non_exhaustive: (),
}

impl Default for Training {
    fn default() -> Self {
        Self { loss: Loss::CrossEntropy, epochs: 10, batch_size: 128, __non_exhaustive: () }
    }
}

/// An epoch that has just ended.
pub struct Epoch<'a> {
    /// Counted from 1.
    pub number: usize,
    /// The mean training loss.
    pub loss: f32,
    /// For a schedule to step.
    pub optimizer: &'a mut dyn Optimizer,
    last: bool,
}

impl Epoch<'_> {
    /// Makes this epoch the last.
    pub fn stop(&mut self) {
        self.last = true;
    }
}

impl Mlp {
    /// Trains on shuffled minibatches through the compiled step, and returns each epoch's mean loss.
    ///
    /// All the data is checked before the first step. Dropout follows the network's mode, so a
    /// callback that calls `eval` should call `train` again; a [`predictor`](Self::predictor) needs neither.
    ///
    /// ```
    /// # use tealight_core::{Module, data::toy, nn, optim};
    /// # use tealight_mlp::{Mlp, Training};
    /// # tealight_core::manual_seed(0);
    /// let (x, y) = toy::moons(200, 0.05)?;
    /// let net = Mlp::new(&[2, 32, 1], nn::Activation::Relu)?;
    /// let mut opt = optim::Adam::new(net.parameters(), 0.02)?;
    /// let training = Training { loss: nn::Loss::BceWithLogits, epochs: 500, ..Default::default() };
    /// let losses = net.fit(&x, &y, &mut opt, &training, |epoch| {
    ///     if epoch.loss < 0.05 {
    ///         epoch.stop();
    ///     }
    ///     Ok(())
    /// })?;
    /// assert!(losses.len() < 500);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    pub fn fit(
        &self,
        x: &Tensor,
        y: &Tensor,
        opt: &mut dyn Optimizer,
        training: &Training,
        mut on_epoch: impl FnMut(&mut Epoch) -> Result<()>,
    ) -> Result<Vec<f32>> {
        let mut step = self.compile(training.loss)?;
        let rows = self.check_data(x, y, training.loss)?;
        let mut loader = Loader::new(&x.detach(), &y.detach(), training.batch_size)?.shuffle();
        let mut losses = Vec::new();
        for number in 1..=training.epochs {
            let mut total = 0.;
            for batch in loader.batches() {
                let (x, y) = batch?;
                let loss = step.run(&x, &y, opt).map_err(|e| error!("in epoch {number}: {e}"))?;
                total += f64::from(loss) * x.dim(0)? as f64;
            }
            let loss = (total / rows as f64) as f32;
            losses.push(loss);
            let mut epoch = Epoch { number, loss, optimizer: opt, last: false };
            on_epoch(&mut epoch)?;
            if epoch.last {
                break;
            }
        }
        Ok(losses)
    }

    /// Checked whole, so that an error names the row as the caller knows it, and nothing has changed.
    fn check_data(&self, x: &Tensor, y: &Tensor, loss: Loss) -> Result<usize> {
        self.check_batch(x)?;
        let outputs = [check::rows(x, y)?, self.outputs()];
        check::finite_tensor("x", x)?;
        if loss == Loss::CrossEntropy {
            check::labels(&outputs, y, &mut Vec::new())?;
        } else {
            check::same_shape(&outputs, y.dims())?;
            check::alike(("x", x), ("y", y))?;
            check::finite_tensor("y", y)?;
            if loss == Loss::BceWithLogits {
                check::probabilities("y", y)?;
            }
        }
        Ok(outputs[0])
    }
}
