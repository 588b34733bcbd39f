//! The tensors that a module holds.

use crate::autograd::is_grad_enabled;
use crate::internal::{check, ensure};
use crate::{DType, Device, Result, Tensor};
use candle_core::{TensorId, Var, backprop::GradStore};
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, OnceLock};

/// A trainable tensor.
///
/// It derefs to a [`Tensor`], which is off the tape while the parameter is frozen or under
/// [`no_grad`](crate::no_grad). A clone is the same parameter, which is how weights are tied.
///
/// ```
/// # use tealight_core::{Device, Parameter, Tensor};
/// let w = Parameter::new(Tensor::new(&[1f32, 2.], &Device::Cpu)?)?;
/// let grads = w.sqr()?.sum_all()?.backward()?;
/// assert_eq!(w.grad(&grads).unwrap().to_vec1::<f32>()?, [2., 4.]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone)]
pub struct Parameter {
    shared: Arc<Shared>,
    /// That of the first home. A step compares it often, and would follow two pointers to get there.
    id: TensorId,
    /// Where a traversal found this handle, for messages.
    name: Option<Arc<str>>,
}

struct Shared {
    first: Home,
    /// How many links from `first` the current home is.
    current: AtomicUsize,
    frozen: Arc<AtomicBool>,
    /// Whether candle-nn's layers hold the variable too, and so would not follow a move.
    borrowed: bool,
}

/// The parameter's storage in one dtype on one device. `Deref` lends it out for as long as the
/// parameter lives, so a move adds a home, or returns to an earlier one, and never drops any.
struct Home {
    tracked: Var,
    untracked: Tensor,
    next: OnceLock<Box<Home>>,
}

impl Home {
    fn new(tracked: Var) -> Self {
        Self { untracked: tracked.as_detached_tensor(), tracked, next: OnceLock::new() }
    }
}

impl Parameter {
    /// A parameter that starts as a copy of `tensor`, which holds floating-point numbers.
    pub fn new(tensor: Tensor) -> Result<Self> {
        let dtype = tensor.dtype();
        ensure!(
            dtype.is_float(),
            "a parameter cannot be {dtype:?}; convert it to F32, or use a Buffer"
        );
        Ok(Self::around(Var::from_tensor(&tensor.detach())?, None))
    }

    /// With a flag from outside, the variable is taken to be borrowed from candle-nn.
    pub(crate) fn around(var: Var, frozen: Option<Arc<AtomicBool>>) -> Self {
        let (borrowed, frozen) = (frozen.is_some(), frozen.unwrap_or_default());
        let shared =
            Shared { first: Home::new(var), current: AtomicUsize::new(0), frozen, borrowed };
        Self { id: shared.first.tracked.id(), shared: Arc::new(shared), name: None }
    }

    /// This parameter's gradient among those that `backward` returned.
    pub fn grad<'a>(&self, grads: &'a GradStore) -> Option<&'a Tensor> {
        grads.get(self.var())
    }

    /// Overwrites the numbers with those of a tensor of the same shape, dtype and device.
    pub fn set(&self, values: &Tensor) -> Result<()> {
        let (own, new) = (self.dims(), values.dims());
        ensure!(
            own == new,
            "{} has shape {own:?}, but the new values have shape {new:?}",
            self.name()
        );
        check::alike((self.name(), self), ("the new value", values))?;
        // The copy lets `values` be a view of this very parameter.
        self.var().set(&values.detach().force_contiguous()?)
    }

    /// Whether training leaves this parameter alone; see [`Module::freeze`](crate::Module::freeze).
    #[inline]
    pub fn is_frozen(&self) -> bool {
        self.shared.frozen.load(SeqCst)
    }

    /// Whether the two are one parameter, as tied weights are.
    #[inline]
    pub fn is_same(&self, other: &Self) -> bool {
        self.id() == other.id()
    }

    pub(crate) fn set_frozen(&self, frozen: bool) {
        self.shared.frozen.store(frozen, SeqCst);
    }

    #[inline]
    pub(crate) fn id(&self) -> TensorId {
        self.id
    }

    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("(unnamed)")
    }

    pub(crate) fn named(&self, name: &str) -> Self {
        Self { shared: self.shared.clone(), id: self.id, name: Some(name.into()) }
    }

    pub(crate) fn can_move(&self) -> bool {
        !self.shared.borrowed
    }

    #[inline]
    pub(crate) fn var(&self) -> &Var {
        &self.home().tracked
    }

    #[inline]
    fn home(&self) -> &Home {
        let homes = std::iter::successors(Some(&self.shared.first), |home| {
            home.next.get().map(Box::as_ref)
        });
        match self.shared.current.load(SeqCst) {
            0 => &self.shared.first,
            links => homes.take(links + 1).last().unwrap_or(&self.shared.first),
        }
    }

    /// Takes the dtype and device of `values`, along with its numbers.
    pub(crate) fn move_to(&self, values: &Tensor) -> Result<()> {
        let fresh = Var::from_tensor(&values.detach())?;
        let (mut home, mut links) = (&self.shared.first, 0);
        while check::alike(("", &home.untracked), ("", values)).is_err() {
            home = home.next.get_or_init(|| Box::new(Home::new(fresh.clone())));
            links += 1;
        }
        if home.tracked.id() != fresh.id() {
            home.tracked.set(&fresh)?;
        }
        self.shared.current.store(links, SeqCst);
        Ok(())
    }
}

impl Deref for Parameter {
    type Target = Tensor;

    #[inline]
    fn deref(&self) -> &Tensor {
        let home = self.home();
        if is_grad_enabled() && !self.is_frozen() { &home.tracked } else { &home.untracked }
    }
}

impl std::fmt::Debug for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Parameter").field(&self.home().untracked).finish()
    }
}

/// A tensor that is saved and moved with its module but never trained, such as a running mean.
#[derive(Clone, Debug)]
pub struct Buffer(pub(crate) Parameter);

impl Buffer {
    /// A buffer that starts as a copy of `tensor`.
    pub fn new(tensor: Tensor) -> Result<Self> {
        Ok(Self(Parameter::around(Var::from_tensor(&tensor.detach())?, None)))
    }

    /// Overwrites the numbers with those of a tensor of the same shape, dtype and device.
    pub fn set(&self, values: &Tensor) -> Result<()> {
        self.0.set(values)
    }
}

impl Deref for Buffer {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.0.home().untracked
    }
}

/// Both are modules too, whose methods of these names would otherwise hide the tensor's.
macro_rules! convert_as_tensors {
    ($($holder:ty),*) => {$(
        impl $holder {
            /// The numbers in another dtype, as [`Tensor::to_dtype`] gives them.
            pub fn to_dtype(&self, dtype: DType) -> Result<Tensor> {
                Tensor::to_dtype(self, dtype)
            }

            /// The numbers on another device, as [`Tensor::to_device`] gives them.
            pub fn to_device(&self, device: &Device) -> Result<Tensor> {
                Tensor::to_device(self, device)
            }
        }
    )*};
}

convert_as_tensors!(Parameter, Buffer);
