//! The tensors that a module holds.

mod as_tensor;

use crate::candle::{TensorId, Var};
use crate::internal::{Variable, check, ensure, is_recording};
use crate::module::undo;
use crate::{Gradients, Mode, Result, Tensor};
use std::collections::HashMap;
use std::ops::Deref;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock, Mutex, OnceLock, PoisonError, Weak};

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
    /// That of the first variable. A step compares it often, and would follow two pointers to get there.
    id: TensorId,
    /// Where a traversal found this handle, for messages.
    name: Option<Arc<str>>,
}

struct Shared {
    /// `Deref` lends out a variable's tensors for as long as the parameter lives. So a move to another
    /// dtype or device adds a variable, and leaves the last one in place, emptied.
    first: Variable,
    later: OnceLock<Box<boxcar::Vec<Box<Variable>>>>,
    /// 0 for the first, and the later ones from 1.
    current: AtomicUsize,
    frozen: AtomicBool,
    /// That of the layer that holds it, which may have no mode of its own. Only `fit` asks.
    mode: Mode,
    /// Whether candle-nn's layers hold the variable too, and so would not follow a move.
    borrowed: bool,
}

impl Parameter {
    /// A parameter that starts as a copy of `tensor`, which holds floating-point numbers.
    pub fn new(tensor: Tensor) -> Result<Self> {
        let dtype = tensor.dtype();
        ensure!(
            dtype.is_float(),
            "a parameter cannot be {dtype:?}; convert it to F32, or use a Buffer"
        );
        Ok(Self::around(Variable::new(&tensor)?, false))
    }

    fn around(variable: Variable, borrowed: bool) -> Self {
        let (current, frozen) = (AtomicUsize::new(0), AtomicBool::new(false));
        let (later, mode) = (OnceLock::new(), Mode::default());
        Self::handle(Arc::new(Shared { first: variable, later, current, frozen, mode, borrowed }))
    }

    fn handle(shared: Arc<Shared>) -> Self {
        Self { id: shared.first.tracked().id(), shared, name: None }
    }

    /// Shares the numbers of a variable that candle-nn's layers hold.
    pub(crate) fn borrowing(var: &Var) -> Result<Self> {
        // Two modules around one variable must see one parameter, or each would get half its gradient.
        static BORROWED: LazyLock<Mutex<HashMap<TensorId, Weak<Shared>>>> =
            LazyLock::new(Mutex::default);
        let mut borrowed = BORROWED.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(shared) = borrowed.get(&var.id()).and_then(Weak::upgrade) {
            return Ok(Self::handle(shared));
        }
        borrowed.retain(|_, shared| shared.strong_count() > 0);
        let parameter = Self::around(Variable::around(var.clone())?, true);
        borrowed.insert(var.id(), Arc::downgrade(&parameter.shared));
        Ok(parameter)
    }

    /// This parameter's gradient among those that `backward` returned.
    #[inline]
    pub fn grad<'a>(&self, grads: &'a Gradients) -> Option<&'a Tensor> {
        grads.get(self.variable().tracked())
    }

    /// Overwrites the numbers with those of a tensor of the same shape, dtype and device.
    #[track_caller]
    pub fn set(&self, values: &Tensor) -> Result<()> {
        let (own, new) = (self.dims(), values.dims());
        ensure!(
            own == new,
            "{} has shape {own:?}, but the new values have shape {new:?}",
            self.name()
        );
        check::alike((self.name(), self), ("the new value", values))?;
        undo::note(self)?;
        self.variable().set(values)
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

    pub(crate) fn mode(&self) -> &Mode {
        &self.shared.mode
    }

    #[inline]
    pub(crate) fn id(&self) -> TensorId {
        self.id
    }

    pub(crate) fn name(&self) -> &str {
        self.name.as_deref().filter(|name| !name.is_empty()).unwrap_or("(unnamed)")
    }

    pub(crate) fn named(&self, name: &str) -> Self {
        self.variable().suggest_name(name);
        Self { shared: self.shared.clone(), id: self.id, name: Some(name.into()) }
    }

    pub(crate) fn can_move(&self) -> bool {
        !self.shared.borrowed
    }

    #[doc(hidden)]
    #[inline]
    pub fn variable(&self) -> &Variable {
        self.variable_at(self.shared.current.load(SeqCst))
    }

    #[inline]
    fn variable_at(&self, place: usize) -> &Variable {
        match place {
            0 => &self.shared.first,
            _ => &self.shared.later.wait()[place - 1],
        }
    }

    /// Takes the dtype and device of `values`, along with its numbers.
    pub(crate) fn move_to(&self, values: &Tensor) -> Result<()> {
        let variable = Variable::new(values)?;
        variable.suggest_name(self.name.as_deref().unwrap_or_default());
        let place = 1 + self.shared.later.get_or_init(Box::default).push(Box::new(variable));
        self.variable_at(self.shared.current.swap(place, SeqCst)).retire();
        Ok(())
    }
}

impl Deref for Parameter {
    type Target = Tensor;

    #[inline]
    fn deref(&self) -> &Tensor {
        let variable = self.variable();
        if is_recording() && !self.is_frozen() { variable.tracked() } else { variable.untracked() }
    }
}

impl std::fmt::Debug for Parameter {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.debug_tuple("Parameter").field(self.variable().untracked()).finish()
    }
}

/// A tensor that is saved and moved with its module but never trained, such as a running mean.
#[derive(Clone, Debug)]
pub struct Buffer {
    pub(crate) tensor: Parameter,
    pub(crate) is_saved: bool,
}

impl Buffer {
    /// A buffer that starts as a copy of `tensor`.
    pub fn new(tensor: Tensor) -> Result<Self> {
        Ok(Self { tensor: Parameter::around(Variable::new(&tensor)?, false), is_saved: true })
    }

    /// A buffer that moves with its module, but is in no state dict or file: PyTorch's
    /// `persistent=False`. It suits what the constructor can compute again, such as a mask.
    pub fn unsaved(tensor: Tensor) -> Result<Self> {
        Ok(Self { is_saved: false, ..Self::new(tensor)? })
    }

    /// Overwrites the numbers with those of a tensor of the same shape, dtype and device.
    #[track_caller]
    pub fn set(&self, values: &Tensor) -> Result<()> {
        self.tensor.set(values)
    }
}

impl Deref for Buffer {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        self.tensor.variable().untracked()
    }
}
