use super::dataset::{Dataset, InMemory, Moved};
use super::order::Order;
use crate::internal::check;
use crate::{Device, Result, Tensor};
use std::{fmt, sync::Arc};

/// Minibatches, epoch after epoch. An epoch's last batch may be short.
///
/// A plain `Loader` gives pairs of `x` and `y`, and [`from_fn`](Self::from_fn) gives any other type.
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
pub struct Loader<S: ?Sized = Arc<dyn Dataset>> {
    pub(crate) order: Order,
    pub(crate) source: S,
}

/// What makes a [`Loader`]'s batches: a [`Dataset`], or the closure of [`Loader::from_fn`].
///
/// A function that returns such a loader writes its type as `Loader<impl Source<Batch = MyBatch>>`.
pub trait Source {
    /// What the loader gives.
    type Batch;

    /// The batch of these rows.
    fn read(&mut self, rows: &[usize]) -> Result<Self::Batch>;
}

impl Source for Arc<dyn Dataset> {
    type Batch = (Tensor, Tensor);

    fn read(&mut self, rows: &[usize]) -> Result<Self::Batch> {
        self.batch(rows)
    }
}

impl<B, F: FnMut(&[usize]) -> Result<B>> Source for F {
    type Batch = B;

    fn read(&mut self, rows: &[usize]) -> Result<B> {
        self(rows)
    }
}

impl<S: ?Sized> fmt::Debug for Loader<S> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.debug_tuple("Loader").field(&self.order.at).finish()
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
        Ok(Self { order: Order::new(data.len(), batch_size)?, source: Arc::new(data) })
    }

    /// Moves each batch to `device` as it is read. The data set stays where it is.
    #[must_use]
    pub fn to_device(self, device: &Device) -> Self {
        Self { source: Arc::new(Moved(self.source, device.clone())), ..self }
    }
}

impl<B, F: FnMut(&[usize]) -> Result<B>> Loader<F> {
    /// Batches of any type, which `make` puts together from the numbers of their rows, each below `len`.
    ///
    /// ```
    /// # use tealight_core::{data::{Loader, pad_sequence}, randn};
    /// let sequences = [randn(3)?, randn(5)?, randn(2)?];
    /// let mut loader = Loader::from_fn(sequences.len(), 2, |rows: &[usize]| {
    ///     let chosen = Vec::from_iter(rows.iter().map(|&row| &sequences[row]));
    ///     let lengths = Vec::from_iter(chosen.iter().map(|it| it.elem_count()));
    ///     Ok((pad_sequence(&chosen, true, 0.)?, lengths))
    /// })?;
    /// let (x, lengths) = loader.next_batch()?;
    /// assert_eq!((x.dims(), lengths), (&[2, 5][..], vec![3, 5]));
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    pub fn from_fn(len: usize, batch_size: usize, make: F) -> Result<Self> {
        Ok(Self { order: Order::new(len, batch_size)?, source: make })
    }
}

impl<S> Loader<S> {
    /// Gives each epoch a new random order.
    #[must_use]
    pub fn shuffle(mut self) -> Self {
        self.order.shuffle();
        self
    }

    /// Leaves out a short last batch, which batch normalisation may not be able to train on.
    #[must_use]
    pub fn drop_last(mut self) -> Self {
        self.order.drop_last();
        self
    }
}

impl<S: Source + ?Sized> Loader<S> {
    /// How many epochs are over, finished or abandoned.
    pub fn epoch(&self) -> usize {
        self.order.epoch()
    }

    /// How many batches an epoch has.
    pub fn batches_per_epoch(&self) -> usize {
        self.order.at.batches()
    }

    /// The next batch. After an epoch's last, the next epoch begins. A batch that cannot be read is an
    /// error, and the next call goes on with the one after it.
    pub fn next_batch(&mut self) -> Result<S::Batch> {
        self.source.read(&self.order.take())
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
    pub fn batches(&mut self) -> impl Iterator<Item = Result<S::Batch>> {
        (0..self.order.batches_left()).map(|_| self.source.read(&self.order.take_in_loop()))
    }
}
