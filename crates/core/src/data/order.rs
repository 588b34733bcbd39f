//! Which rows make each batch, and how far a loader has come.

use crate::Result;
use crate::internal::{check, ensure, permutation, with_rng};
use rand::{RngCore, SeedableRng};
use rand_chacha::ChaCha8Rng;
use serde::{Deserialize, Serialize};
use std::ops::Range;

#[derive(Clone)]
pub(crate) struct Order {
    pub at: Position,
    /// This epoch's rows, if they are shuffled.
    shuffled: Option<Vec<u32>>,
    /// A loop has stopped in the middle of this epoch.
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
    /// Where in an epoch the rows of `batch` stand.
    pub fn places(&self, batch: usize) -> Range<usize> {
        batch * self.batch_size..self.rows.min((batch + 1) * self.batch_size)
    }

    pub fn batches(&self) -> usize {
        if self.drop_last {
            self.rows / self.batch_size
        } else {
            self.rows.div_ceil(self.batch_size)
        }
    }
}

impl Order {
    pub fn new(rows: usize, batch_size: usize) -> Result<Self> {
        check::positive("the number of samples in the data set", rows)?;
        check::size(&[rows])?;
        check::positive("the batch size", batch_size)?;
        let batch_size = batch_size.min(rows);
        let at = Position { rows, batch_size, drop_last: false, seed: None, epoch: 0, batch: 0 };
        Ok(Self { at, shuffled: None, abandoned: false })
    }

    pub fn shuffle(&mut self) {
        self.leave_abandoned_epoch();
        self.seek(Position { seed: Some(with_rng(RngCore::next_u64)), ..self.at });
    }

    pub fn drop_last(&mut self) {
        self.at.drop_last = true;
        self.at.batch = self.at.batch.min(self.at.batches() - 1);
    }

    pub fn epoch(&self) -> usize {
        self.at.epoch.saturating_add(self.abandoned.into())
    }

    /// How many batches a loop over the epoch would take from here.
    pub fn batches_left(&mut self) -> usize {
        self.leave_abandoned_epoch();
        self.at.batches() - self.at.batch
    }

    /// The rows of the next batch.
    pub fn take(&mut self) -> Vec<usize> {
        self.leave_abandoned_epoch();
        let row = |place| self.shuffled.as_ref().map_or(place, |rows| rows[place] as usize);
        let rows = self.at.places(self.at.batch).map(row).collect();
        self.at.batch += 1;
        if self.at.batch == self.at.batches() {
            self.next_epoch();
        }
        rows
    }

    /// [`take`](Self::take), in a loop that may never come back for more.
    pub fn take_in_loop(&mut self) -> Vec<usize> {
        self.abandoned = false;
        let rows = self.take();
        self.abandoned = self.at.batch > 0;
        rows
    }

    /// Ends a loop whose batch at `place` has failed. A save keeps that batch, for the run that resumes.
    pub fn abandon_at(&mut self, place: Position) {
        self.seek(place);
        self.abandoned = true;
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
    pub fn pause(&mut self) -> Position {
        self.abandoned = false;
        self.at
    }

    pub fn accepts(&self, saved: &Position) -> Result<()> {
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

    pub fn seek(&mut self, to: Position) {
        (self.at, self.abandoned) = (to, false);
        self.shuffled = to.seed.map(|seed| {
            let mut rng = ChaCha8Rng::seed_from_u64(seed);
            rng.set_stream(to.epoch as u64);
            permutation(to.rows, &mut rng)
        });
    }
}
