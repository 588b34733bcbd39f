//! The only numbers that are ever written in place: those of parameters and buffers.

use super::slices::{Floats, write};
use crate::candle::{self, Storage, Var};
use crate::engine::{Node, Source};
use crate::{Result, Tensor};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError};

/// Goes with a variable's numbers into every view of them, so that the tape can tell of a write.
#[derive(Default)]
pub(crate) struct Stamp {
    writes: AtomicU64,
    name: Mutex<String>,
}

impl Stamp {
    #[inline]
    pub fn version(&self) -> u64 {
        self.writes.load(Relaxed)
    }

    /// The name that a traversal gave it, if any has.
    pub fn name(&self) -> Option<String> {
        Some(self.name.lock().unwrap_or_else(PoisonError::into_inner).clone())
            .filter(|it| !it.is_empty())
    }

    pub fn describe(&self, dims: &[usize]) -> String {
        self.name().map_or_else(
            || format!("a parameter or buffer of shape {dims:?}"),
            |name| format!("{name:?}"),
        )
    }
}

/// A leaf of the tape whose numbers can be written.
pub struct Variable {
    tracked: Tensor,
    untracked: Tensor,
    var: Var,
    stamp: Arc<Stamp>,
    /// A view of the first number alone. It locks the same storage, and spares the check for
    /// overlap that Candle makes on any larger view, which allocates.
    corner: candle::Tensor,
    /// Tells this storage from any other.
    address: usize,
}

fn address(storage: &Storage) -> usize {
    std::ptr::from_ref(storage).addr()
}

impl Variable {
    /// Starts as a copy of `values`.
    pub fn new(values: &Tensor) -> Result<Self> {
        Self::around(Var::from_tensor(&values.data)?)
    }

    /// Shares the numbers of Candle's variable.
    pub fn around(var: Var) -> Result<Self> {
        let (data, stamp) = (var.as_detached_tensor(), Arc::<Stamp>::default());
        let (all, address) = (data.flatten_all()?, address(&data.storage_and_layout().0));
        let corner = if all.elem_count() == 0 { all } else { all.get(0)? };
        let constant = Tensor { data, source: None, stamp: Some(stamp.clone()) };
        let leaf = constant.dtype().is_float().then(|| Node::leaf(&constant));
        let muted = leaf.clone().map(|leaf| Source { is_muted: true, ..leaf });
        let (tracked, untracked) =
            (Tensor { source: leaf, ..constant.clone() }, Tensor { source: muted, ..constant });
        Ok(Self { tracked, untracked, var, stamp, corner, address })
    }

    /// The leaf.
    #[inline]
    pub fn tracked(&self) -> &Tensor {
        &self.tracked
    }

    /// The same numbers as a constant.
    #[inline]
    pub fn untracked(&self) -> &Tensor {
        &self.untracked
    }

    /// How often it has been written.
    #[inline]
    pub fn version(&self) -> u64 {
        self.stamp.version()
    }

    /// Names it in messages. A model's name for it goes before that of a part of the model.
    pub fn suggest_name(&self, name: &str) {
        let mut own = self.stamp.name.lock().unwrap_or_else(PoisonError::into_inner);
        if own.is_empty() || name.matches('.').count() > own.matches('.').count() {
            name.clone_into(&mut own);
        }
    }

    /// Overwrites the numbers with those of a tensor of the same shape, dtype and device.
    pub fn set(&self, values: &Tensor) -> Result<()> {
        // The copy lets `values` be a view of this very variable.
        let values = values.detach().force_contiguous()?;
        self.stamp.writes.fetch_add(1, Relaxed);
        self.var.set(&values.data)
    }

    /// Lends out the numbers, which are `f32` on the CPU.
    #[inline]
    pub fn write(&self, change: impl FnOnce(&mut [f32])) -> Result<()> {
        write(&self.corner, |numbers| {
            // The lock is held, so no other writer comes between the two.
            self.stamp.writes.store(self.stamp.version() + 1, Relaxed);
            change(numbers)
        })
    }

    /// [`write`](Self::write), with the numbers of `other` at hand, which may be a view of these.
    pub fn write_with(
        &self,
        other: &Tensor,
        change: impl FnOnce(&mut [f32], &[f32]),
    ) -> Result<()> {
        if let Some(other) =
            Floats::of(other).ok().filter(|it| address(&it.storage) != self.address)
        {
            return self.write(|numbers| change(numbers, &other));
        }
        let copy = other.detach().force_contiguous()?;
        let copy = Floats::of(&copy)?;
        self.write(|numbers| change(numbers, &copy))
    }
}

/// The numbers as they are now, off the tape. Only a variable's have to be copied for that.
pub fn snapshot(x: &Tensor) -> Result<Tensor> {
    if x.stamp.is_some() { x.detach().force_contiguous() } else { Ok(x.detach()) }
}
