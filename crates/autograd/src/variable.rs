//! The only numbers that are ever written in place: those of parameters and buffers.

use crate::candle::backend::{BackendDevice, BackendStorage};
use crate::candle::{
    self, CpuStorage, CudaStorage, InplaceOp1, Layout, MetalStorage, Storage, Var,
};
use crate::engine::{Node, Source};
use crate::internal::{check, error};
use crate::kernels::{Floats, Prepared, write};
use crate::trace::{self, Effect};
use crate::{Error, Result, Shape, Tensor};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A variable's name, and its count of writes.
#[derive(Default)]
pub(crate) struct Stamp {
    writes: AtomicU64,
    name: Mutex<String>,
    pub prepared: Prepared,
}

impl Stamp {
    /// The name that a traversal gave it, if any has.
    pub fn name(&self) -> Option<String> {
        Some(self.name.lock().unwrap_or_else(PoisonError::into_inner).clone())
            .filter(|it| !it.is_empty())
    }
}

/// Keeps a variable's numbers alive. A parameter lends out `&Tensor`s for as long as it lives, so
/// after a move to another dtype or device the old tensors must stay. Their storage is emptied instead,
/// once the last clone, view or tape has let go of this.
pub(crate) struct Lease {
    stamp: Arc<Stamp>,
    /// A view of the first number alone. It locks the same storage, and spares the check for
    /// overlap that Candle makes on any larger view, which allocates.
    corner: candle::Tensor,
    has_moved: AtomicBool,
    /// Candle's tensors take no lease, so once one is out there is no telling when it is gone.
    is_for_good: AtomicBool,
}

impl Lease {
    pub fn keep_for_good(&self) {
        self.is_for_good.store(true, Relaxed);
        self.stamp.prepared.set_watched(false)
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        if *self.has_moved.get_mut() && !*self.is_for_good.get_mut() {
            // If it fails, the numbers merely stay.
            _ = self.corner.inplace_op1(&Emptying);
        }
    }
}

struct Emptying;

impl InplaceOp1 for Emptying {
    fn name(&self) -> &'static str {
        "empty"
    }

    fn cpu_fwd(&self, storage: &mut CpuStorage, _: &Layout) -> Result<()> {
        *storage = CpuStorage::U8(Vec::new());
        Ok(())
    }

    fn cuda_fwd(&self, storage: &mut CudaStorage, _: &Layout) -> Result<()> {
        shrink(storage)
    }

    fn metal_fwd(&self, storage: &mut MetalStorage, _: &Layout) -> Result<()> {
        shrink(storage)
    }
}

fn shrink<S: BackendStorage<Device: BackendDevice<Storage = S>>>(storage: &mut S) -> Result<()> {
    *storage = storage.device().zeros_impl(&Shape::from(()), storage.dtype())?;
    Ok(())
}

/// Goes with a variable's numbers into every view of them, so that the tape can tell of a write.
pub(crate) enum Hold {
    Firm(Arc<Lease>),
    /// That of the tensors that a parameter lends out. A clone of it is firm, if it comes in time.
    Lent(Weak<Lease>),
}

impl Hold {
    #[inline]
    fn lease(&self) -> Option<Arc<Lease>> {
        match self {
            Self::Firm(lease) => Some(lease.clone()),
            Self::Lent(lease) => lease.upgrade(),
        }
    }

    /// How often the numbers have been written.
    #[inline]
    pub fn version(&self) -> u64 {
        match self {
            Self::Firm(lease) => lease.stamp.writes.load(Relaxed),
            Self::Lent(lease) => lease.upgrade().map_or(0, |it| it.stamp.writes.load(Relaxed)),
        }
    }
}

impl Clone for Hold {
    #[inline]
    fn clone(&self) -> Self {
        self.lease().map_or_else(|| Self::Lent(Weak::new()), Self::Firm)
    }
}

#[cold]
pub(crate) fn moved_away(dims: &[usize]) -> Error {
    error!(
        "a tensor of shape {dims:?} was borrowed from a parameter or buffer before to_dtype or to_device freed its numbers; borrow it again, or clone it before the move"
    )
}

impl Tensor {
    /// Keeps the numbers from being freed by a move, if they still exist.
    #[inline]
    pub(crate) fn held(&self) -> Result<Option<Arc<Lease>>> {
        match &self.hold {
            None => Ok(None),
            Some(hold) => hold.lease().ok_or_else(|| moved_away(self.dims())).map(Some),
        }
    }

    #[inline]
    pub(crate) fn all_held(all: &[&Self]) -> Result<SmallVec<[Arc<Lease>; 2]>> {
        all.iter().filter_map(|x| x.held().transpose()).collect()
    }

    pub(crate) fn stamp(&self) -> Option<Arc<Stamp>> {
        Some(self.hold.as_ref()?.lease()?.stamp.clone())
    }

    /// What messages call a variable.
    pub(crate) fn describe(&self) -> String {
        self.stamp().and_then(|stamp| stamp.name()).map_or_else(
            || format!("a parameter or buffer of shape {:?}", self.dims()),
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
    /// None once it has moved.
    lease: Mutex<Option<Arc<Lease>>>,
    /// As the lease's.
    corner: candle::Tensor,
    /// Tells this storage from any other.
    address: usize,
}

fn address(storage: &Storage) -> usize {
    std::ptr::from_ref(storage).addr()
}

impl Variable {
    /// Starts as a copy of `values`.
    #[track_caller]
    pub fn new(values: &Tensor) -> Result<Self> {
        trace::effect(Effect::Read("a new parameter or buffer", values))?;
        let _held = values.held()?;
        check::room(values.dims(), values.dtype(), values.device())?;
        // A GPU cannot gather the numbers of a view in every dtype.
        let values =
            if values.device().is_cpu() { values } else { &values.detach().contiguous()? };
        let variable = Self::around(Var::from_tensor(&values.data)?)?;
        variable.stamp.prepared.set_watched(true);
        Ok(variable)
    }

    /// Shares the numbers of Candle's variable.
    pub fn around(var: Var) -> Result<Self> {
        let (data, stamp) = (var.as_detached_tensor(), Arc::<Stamp>::default());
        let (all, address) = (data.flatten_all()?, address(&data.storage_and_layout().0));
        let corner = if all.elem_count() == 0 { all } else { all.get(0)? };
        let lease = Arc::new(Lease {
            stamp: stamp.clone(),
            corner: corner.clone(),
            has_moved: false.into(),
            is_for_good: false.into(),
        });
        let lent = |source| Tensor {
            data: data.clone(),
            source,
            hold: Some(Hold::Lent(Arc::downgrade(&lease))),
        };
        let leaf = data.dtype().is_float().then(|| Node::leaf(&lent(None)));
        let muted = leaf.clone().map(|leaf| Source { is_muted: true, ..leaf });
        let (tracked, untracked) = (lent(leaf), lent(muted));
        Ok(Self { tracked, untracked, var, stamp, lease: Some(lease).into(), corner, address })
    }

    /// Frees the numbers as soon as no clone, view or tape holds them.
    pub fn retire(&self) {
        let lease = self.lease.lock().unwrap_or_else(PoisonError::into_inner).take();
        lease.inspect(|lease| lease.has_moved.store(true, Relaxed));
        self.stamp.prepared.set_watched(false)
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
        self.stamp.writes.load(Relaxed)
    }

    /// Names it in messages. A model's name for it goes before that of a part of the model.
    pub fn suggest_name(&self, name: &str) {
        let mut own = self.stamp.name.lock().unwrap_or_else(PoisonError::into_inner);
        if own.is_empty() || name.matches('.').count() > own.matches('.').count() {
            name.clone_into(&mut own);
        }
    }

    /// Overwrites the numbers with those of a tensor of the same shape, dtype and device.
    #[track_caller]
    pub fn set(&self, values: &Tensor) -> Result<()> {
        trace::effect(Effect::Write)?;
        // The copy lets `values` be a view of this very variable.
        let values = values.detach().force_contiguous()?;
        let _held = self.untracked.held()?;
        self.stamp.writes.fetch_add(1, Relaxed);
        self.var.set(&values.data).inspect(|()| self.stamp.prepared.forget())
    }

    /// Lends out the numbers, which are `f32` on the CPU.
    #[inline]
    pub fn write(&self, change: impl FnOnce(&mut [f32])) -> Result<()> {
        trace::effect(Effect::Write)?;
        write(&self.corner, |numbers| {
            // The lock is held, so no other writer comes between the two.
            self.stamp.writes.store(self.version() + 1, Relaxed);
            self.stamp.prepared.forget();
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
    if x.hold.is_some() { x.detach().force_contiguous() } else { Ok(x.detach()) }
}
