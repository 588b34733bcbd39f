//! Training an `Mlp` with one call, through the compiled step.

use crate::Mlp;
use tealight_core::internal::{Pairs, check_data};
use tealight_core::{Epoch, Result, Tensor, Training, optim::Optimizer};

impl Mlp {
    /// Trains on shuffled minibatches through the compiled step, and returns each epoch's mean loss.
    ///
    /// It takes the targets that the loss does, and checks all the data before the first step. Dropout follows the network's mode, so a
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
        let mut compiled = self.compile(training.loss)?;
        self.check_batch(x)?;
        check_data(x, y, &[self.outputs()], training)?;
        let pairs = Pairs::new(self, training);
        let step = |(x, y): &(Tensor, Tensor), opt: &mut dyn Optimizer| match training.clip_norm {
            None => compiled.run(x, y, opt),
            // The compiled step does not clip.
            Some(_) => pairs.step(x, y, opt),
        };
        pairs.run(&mut training.loader(x, y)?, opt, step, &mut on_epoch)
    }
}
