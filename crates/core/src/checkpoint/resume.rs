//! A whole training run in one file.

use crate::data::Loader;
use crate::data::order::{Order, Position};
use crate::internal::{Checkpoint, bail, with_rng};
use crate::module::state::Plan;
use crate::optim::{Optimizer, Scheduler, stage::Stage, store};
use crate::{Module, Result, StateDict};
use rand::SeedableRng;
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use std::path::Path;

const KIND: &str = "resume";

/// Saves or restores a run, so that it ends with the same bits as one that never stopped.
///
/// The file holds the weights, the optimizer, the calling thread's random state and, if given, the
/// schedule and the loader's position. To resume, build them all as the first run did, then load.
///
/// ```
/// # use tealight_core::{Module, checkpoint::Resume, nn, optim};
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("run.safetensors");
/// let net = nn::Linear::new(2, 1)?;
/// let mut opt = optim::Adam::new(net.parameters(), 0.01)?;
/// let mut schedule = optim::Scheduler::cosine(&mut opt, 100, 0.)?;
/// Resume::new(&net, &mut opt).scheduler(&mut schedule).save(&path)?;
/// Resume::new(&net, &mut opt).scheduler(&mut schedule).load(&path)?;
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[must_use = "nothing happens until save or load is called"]
pub struct Resume<'a> {
    module: &'a dyn Module,
    optimizer: &'a mut dyn Optimizer,
    pub(crate) scheduler: Option<&'a mut Scheduler>,
    pub(crate) loader: Option<&'a mut Order>,
}

#[derive(Serialize, Deserialize)]
struct Details<S = Vec<Stage>> {
    optimizer: store::Saved,
    scheduler: Option<S>,
    loader: Option<Position>,
    /// ChaCha8's key, and how many words it has given.
    random: ([u8; 32], u64),
}

impl Details {
    fn of(file: &Checkpoint) -> Result<Self> {
        if file.version() != Some(1) {
            return file.details(KIND);
        }
        // Version 1 has one stage, and no list around it.
        let Details::<Stage> { optimizer, scheduler, loader, random } = file.details(KIND)?;
        Ok(Self { optimizer, scheduler: scheduler.map(|stage| vec![stage]), loader, random })
    }
}

impl<'a> Resume<'a> {
    /// A run of this module and optimizer.
    pub fn new(module: &'a dyn Module, optimizer: &'a mut dyn Optimizer) -> Self {
        Self { module, optimizer, scheduler: None, loader: None }
    }

    /// Includes the learning-rate schedule. Join several with [`Scheduler::chain`] or [`Scheduler::then`].
    pub fn scheduler(self, scheduler: &'a mut Scheduler) -> Self {
        Self { scheduler: Some(scheduler), ..self }
    }

    /// Includes the loader's order and position.
    pub fn loader<S: ?Sized>(self, loader: &'a mut Loader<S>) -> Self {
        Self { loader: Some(&mut loader.order), ..self }
    }

    /// Writes the file, atomically.
    pub fn save(self, path: impl AsRef<Path>) -> Result<()> {
        let (tensors, details) = self.export()?;
        Checkpoint::write(path.as_ref(), KIND, &tensors, &details)
    }

    /// Restores everything or, on an error, nothing.
    pub fn load(self, path: impl AsRef<Path>) -> Result<()> {
        Checkpoint::open(path.as_ref(), |file| self.import(file))
    }

    /// The bytes of the file that [`save`](Self::save) writes, for where there is no file system.
    pub fn to_bytes(self) -> Result<Vec<u8>> {
        let (tensors, details) = self.export()?;
        Checkpoint::to_bytes(KIND, &tensors, &details)
    }

    /// [`load`](Self::load), from a file's bytes.
    pub fn load_bytes(self, bytes: &[u8]) -> Result<()> {
        Checkpoint::from_bytes(bytes, |file| self.import(file))
    }

    fn export(self) -> Result<(StateDict, Details)> {
        let (optimizer, state) = store::export(self.optimizer.engine())?;
        let mut tensors = StateDict::new();
        for (prefix, part) in [("model", self.module.state_dict()?), ("optimizer", state)] {
            tensors.extend(
                part.into_iter().map(|(name, tensor)| (format!("{prefix}.{name}"), tensor)),
            );
        }
        let details = Details {
            optimizer,
            scheduler: self.scheduler.map(|scheduler| scheduler.stages.clone()),
            loader: self.loader.map(Order::pause),
            random: with_rng(|rng| (rng.get_seed(), rng.get_word_pos() as u64)),
        };
        Ok((tensors, details))
    }

    fn import(self, mut file: Checkpoint) -> Result<()> {
        let details = Details::of(&file)?;
        let weights = Plan::new(self.module, &file.take("model."))?;
        let scheduler = pair("scheduler", self.scheduler, details.scheduler)?;
        let loader = pair("loader", self.loader, details.loader)?;
        scheduler.iter().try_for_each(|(own, saved)| own.accepts(saved))?;
        loader.iter().try_for_each(|(own, saved)| own.accepts(saved))?;
        // The last step that can refuse the file, and itself all or nothing.
        store::import(self.optimizer.engine_mut(), details.optimizer, &file.take("optimizer."))?;

        scheduler.into_iter().for_each(|(own, saved)| own.seek(saved));
        loader.into_iter().for_each(|(own, saved)| own.seek(saved));
        with_rng(|rng| {
            *rng = ChaCha8Rng::from_seed(details.random.0);
            rng.set_word_pos(details.random.1.into());
        });
        weights.commit()
    }
}

/// A part of the run with its saved state. Having only one of the two would not be the same run.
fn pair<A, B>(part: &str, own: Option<A>, saved: Option<B>) -> Result<Option<(A, B)>> {
    match (own, saved) {
        (Some(_), None) => bail!("it was saved without a {part}; load it without .{part}(..)"),
        (None, Some(_)) => bail!("it was saved with a {part}; pass one with .{part}(..)"),
        (own, saved) => Ok(own.zip(saved)),
    }
}
