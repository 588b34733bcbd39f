use super::dataset::{Dataset, InMemory};
use crate::internal::{check, ensure, permutation, with_rng};
use crate::{Result, Tensor};
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use std::{fmt, sync::Arc};

/// Minibatches of `x` and `y`, epoch after epoch. An epoch's last batch may be short.
///
/// ```
/// # use tealight_core::{data::Loader, randn};
/// let mut loader = Loader::new(&randn((10, 3))?, &randn((10, 1))?, 4)?.shuffle();
/// while loader.epoch() < 2 {
///     let (x, y) = loader.next_batch()?;
///     assert!(x.dim(0)? <= 4);
/// }
/// assert_eq!(loader.batches().count(), 3);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Loader {
    data: Arc<dyn Dataset>,
    at: Position,
    /// This epoch's order, if it is shuffled.
    order: Option<Vec<u32>>,
    /// A loop over `batches` has stopped in the middle of this epoch.
    abandoned: bool,
}

/// All that is needed to carry on, since an epoch's order follows from the seed and its number.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(crate) struct Position {
    rows: usize,
    batch_size: usize,
    drop_last: bool,
    seed: Option<u64>,
    epoch: usize,
    batch: usize,
}

impl Position {
    fn batches(&self) -> usize {
        if self.drop_last {
            self.rows / self.batch_size
        } else {
            self.rows.div_ceil(self.batch_size)
        }
    }
}

impl fmt::Debug for Loader {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Loader").field(&self.at).finish()
    }
}

impl Loader {
    /// Batches in the rows' own order.
    pub fn new(x: &Tensor, y: &Tensor, batch_size: usize) -> Result<Self> {
        check::rows(x, y)?;
        Self::from_dataset(InMemory(x.contiguous()?, y.contiguous()?), batch_size)
    }

    /// Batches that are read from `data` as they are needed.
    pub fn from_dataset(data: impl Dataset + 'static, batch_size: usize) -> Result<Self> {
        let rows = data.len();
        check::positive("the number of samples in the data set", rows)?;
        check::size(&[rows])?;
        check::positive("the batch size", batch_size)?;
        let at = Position {
            rows,
            batch_size: batch_size.min(rows),
            drop_last: false,
            seed: None,
            epoch: 0,
            batch: 0,
        };
        Ok(Self { data: Arc::new(data), at, order: None, abandoned: false })
    }

    /// Gives each epoch a new random order.
    #[must_use]
    pub fn shuffle(mut self) -> Self {
        self.leave_abandoned_epoch();
        self.seek(Position { seed: Some(with_rng(RngCore::next_u64)), ..self.at });
        self
    }

    /// Leaves out a short last batch, which batch normalisation may not be able to train on.
    #[must_use]
    pub fn drop_last(mut self) -> Self {
        self.at.drop_last = true;
        self.at.batch = self.at.batch.min(self.at.batches() - 1);
        self
    }

    /// How many epochs are over, finished or abandoned.
    pub fn epoch(&self) -> usize {
        self.at.epoch.saturating_add(self.abandoned.into())
    }

    /// How many batches an epoch has.
    pub fn batches_per_epoch(&self) -> usize {
        self.at.batches()
    }

    /// The next batch. After an epoch's last, the next epoch begins.
    pub fn next_batch(&mut self) -> Result<(Tensor, Tensor)> {
        self.leave_abandoned_epoch();
        let Position { rows, batch_size, batch, .. } = self.at;
        let start = batch * batch_size;
        let len = batch_size.min(rows - start);
        let row = |place: usize| self.order.as_ref().map_or(place, |order| order[place] as usize);
        let pair = self.data.batch(&Vec::from_iter((start..start + len).map(row)))?;
        self.at.batch += 1;
        if self.at.batch == self.at.batches() {
            self.next_epoch();
        }
        Ok(pair)
    }

    /// An epoch's batches: all of them, or the rest after [`next_batch`](Self::next_batch) or a load.
    ///
    /// A loop that stops early abandons its epoch, and the next begins a new one, whole. Saving the
    /// loader with [`Resume`](crate::checkpoint::Resume) makes that stop a pause: the run that
    /// saved and the run that loads both go on from there.
    ///
    /// ```
    /// # use tealight_core::{data::Loader, randn};
    /// let mut loader = Loader::new(&randn((10, 3))?, &randn((10, 1))?, 4)?;
    /// let _peek = loader.batches().next();
    /// assert_eq!(loader.batches().count(), 3);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    pub fn batches(&mut self) -> impl Iterator<Item = Result<(Tensor, Tensor)>> {
        self.leave_abandoned_epoch();
        (self.at.batch..self.at.batches()).map(|_| {
            self.abandoned = false;
            let batch = self.next_batch();
            // So it stands if the caller never comes back for another.
            self.abandoned = self.at.batch > 0;
            batch
        })
    }

    fn leave_abandoned_epoch(&mut self) {
        if self.abandoned {
            self.next_epoch();
        }
    }

    fn next_epoch(&mut self) {
        self.seek(Position { epoch: self.at.epoch.saturating_add(1), batch: 0, ..self.at });
    }

    /// The place to save. Leaving the loop is the only way to save in the middle of `batches`,
    /// so that does not cost the rest of the epoch.
    pub(crate) fn pause(&mut self) -> Position {
        self.abandoned = false;
        self.at
    }

    pub(crate) fn accepts(&self, saved: &Position) -> Result<()> {
        let describe = |p: &Position| {
            format!(
                "{} rows in batches of {} (shuffle {}, drop_last {})",
                p.rows,
                p.batch_size,
                p.seed.is_some(),
                p.drop_last
            )
        };
        let (own, theirs) = (describe(&self.at), describe(saved));
        ensure!(
            own == theirs,
            "its loader had {theirs}, but this one has {own}; make the same one"
        );
        ensure!(
            saved.batch < saved.batches(),
            "its loader is past the end of an epoch, so it is damaged"
        );
        Ok(())
    }

    pub(crate) fn seek(&mut self, to: Position) {
        (self.at, self.abandoned) = (to, false);
        self.order = to.seed.map(|seed| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(to.epoch as u64);
            permutation(to.rows, &mut rng)
        });
    }
}
