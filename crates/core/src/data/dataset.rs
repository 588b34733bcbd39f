use crate::internal::{ensure, error};
use crate::{Device, Result, Tensor};
use std::sync::Arc;

/// Samples that a [`Loader`](super::Loader) fetches by number, so that they need not fit in memory.
///
/// ```
/// # use tealight_core::{Device, Result, Tensor, data::{Dataset, Loader}};
/// struct Squares;
///
/// impl Dataset for Squares {
///     fn len(&self) -> usize {
///         1_000_000
///     }
///
///     fn get(&self, index: usize) -> Result<(Tensor, Tensor)> {
///         let x = Tensor::new(&[index as f32], &Device::Cpu)?;
///         Ok((x.clone(), x.sqr()?))
///     }
/// }
///
/// let (_, y) = Loader::from_dataset(Squares, 3)?.next_batch()?;
/// assert_eq!(y.to_vec2::<f32>()?, [[0.], [1.], [4.]]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[expect(clippy::len_without_is_empty, reason = "a loader refuses an empty data set")]
pub trait Dataset: Send + Sync {
    /// How many samples there are.
    fn len(&self) -> usize;

    /// One sample and its target, with no dimension for the batch.
    fn get(&self, index: usize) -> Result<(Tensor, Tensor)>;

    /// Several samples, stacked. Override it if they are cheaper to read together.
    fn batch(&self, indices: &[usize]) -> Result<(Tensor, Tensor)> {
        let (mut xs, mut ys) = (Vec::<Tensor>::new(), Vec::<Tensor>::new());
        for &index in indices {
            let (x, y) = self.get(index).map_err(|cause| error!("in sample {index}: {cause}"))?;
            for (own, all) in [(x, &mut xs), (y, &mut ys)] {
                let [found, first] =
                    [&own, all.first().unwrap_or(&own)].map(|it| (it.dtype(), it.dims()));
                ensure!(
                    found == first,
                    "sample {index} has {found:?}, but sample {} has {first:?}; give all samples one dtype and shape, or make the batches with Loader::from_fn and data::pad_sequence",
                    indices[0]
                );
                all.push(own);
            }
        }
        Ok((Tensor::stack(&xs, 0)?, Tensor::stack(&ys, 0)?))
    }
}

/// Another data set's samples, on this device.
pub(super) struct Moved(pub Arc<dyn Dataset>, pub Device);

impl Moved {
    fn both(&self, (x, y): (Tensor, Tensor)) -> Result<(Tensor, Tensor)> {
        Ok((x.to_device(&self.1)?, y.to_device(&self.1)?))
    }
}

impl Dataset for Moved {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn get(&self, index: usize) -> Result<(Tensor, Tensor)> {
        self.both(self.0.get(index)?)
    }

    fn batch(&self, indices: &[usize]) -> Result<(Tensor, Tensor)> {
        self.both(self.0.batch(indices)?)
    }
}

/// Contiguous samples and targets.
pub(super) struct InMemory(pub Tensor, pub Tensor);

impl Dataset for InMemory {
    fn len(&self) -> usize {
        self.0.dims()[0]
    }

    fn get(&self, index: usize) -> Result<(Tensor, Tensor)> {
        Ok((self.0.get(index)?, self.1.get(index)?))
    }

    fn batch(&self, indices: &[usize]) -> Result<(Tensor, Tensor)> {
        match *indices {
            [start, ..] if indices.iter().copied().eq(start..start + indices.len()) => Ok((
                self.0.narrow(0, start, indices.len())?,
                self.1.narrow(0, start, indices.len())?,
            )),
            _ => super::select(
                &self.0,
                &self.1,
                &Vec::from_iter(indices.iter().map(|&row| row as u32)),
            ),
        }
    }
}
