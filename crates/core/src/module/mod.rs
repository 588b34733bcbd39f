//! The `Module` trait: everything that is done to a model as a whole, on top of one traversal.

mod copy;
pub(crate) mod matching;
mod mode;
mod outline;
pub(crate) mod state;
pub(crate) mod summary;
pub(crate) mod undo;
mod visitor;

pub use matching::Skipped;
pub use mode::Mode;
pub use state::StateDict;
pub use visitor::Visitor;

use crate::checkpoint::{index::Input, weights};
use crate::internal::{Checkpoint, as_layer, ensure, watch_layers};
use crate::{DType, Device, Forward, Parameter, Result, Tensor, no_grad};
use matching::Demand;
use mode::SavedModes;
use std::path::Path;
use visitor::{Contents, Role};

/// What a model holds: parameters, buffers and other modules. Derive it.
///
/// The derive visits every field, so a field that tealight does not know is a compile error and
/// never a layer that silently fails to train. Mark such a field `#[module(skip)]`. Where a key cannot
/// be a field's name, `#[module(rename = "..")]` gives it.
///
/// ```
/// # use tealight_core::{Module, nn};
/// #[derive(Module)]
/// struct Net {
///     layers: Vec<nn::Linear>,
///     #[module(rename = "self")]
///     norm: nn::RmsNorm,
///     temperature: f64,
/// }
///
/// let net = Net { layers: vec![nn::Linear::new(4, 2)?], norm: nn::RmsNorm::new(2)?, temperature: 1. };
/// let names: Vec<_> = net.named_parameters().into_iter().map(|(name, _)| name).collect();
/// assert_eq!(names, ["layers.0.weight", "layers.0.bias", "self.weight"]);
/// # Ok::<(), tealight_core::Error>(())
/// ```
///
/// ```compile_fail,E0277
/// #[derive(tealight_core::Module)]
/// struct Net {
///     weight: tealight_core::Tensor, // neither a Parameter nor a Buffer
/// }
/// ```
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a tealight `Module`",
    note = "derive `Module` for it, hold a tensor as a `Parameter` or a `Buffer`, or mark the field `#[module(skip)]`"
)]
pub trait Module: Send + Sync {
    /// Shows each field to `visitor`, with [`Visitor::child`].
    fn visit(&self, visitor: &mut Visitor);

    /// The parameters in field order, frozen ones included and tied ones once.
    fn parameters(&self) -> Vec<Parameter> {
        self.named_parameters().into_iter().map(|(_, parameter)| parameter).collect()
    }

    /// [`parameters`](Self::parameters), each with its dotted name.
    fn named_parameters(&self) -> Vec<(String, Parameter)> {
        let parameters =
            Contents::of(self).distinct().filter(|entry| entry.role == Role::Parameter);
        parameters.map(|entry| (entry.name, entry.tensor)).collect()
    }

    /// A copy of every parameter and buffer, which later training does not change.
    fn state_dict(&self) -> Result<StateDict> {
        state::snapshot(self)
    }

    /// Copies in a [`StateDict`], or any map like it, that has exactly this module's keys and shapes.
    /// The `module.` and `_orig_mod.` that PyTorch's wrappers add are passed by. On an error nothing
    /// has changed.
    fn load_state_dict<'a>(
        &self,
        state: impl IntoIterator<Item = (&'a String, &'a Tensor)>,
    ) -> Result<()>
    where
        Self: Sized,
    {
        let state = state.into_iter().map(|(key, value)| (key.clone(), value.clone())).collect();
        state::Plan::new(self, &state)?.commit()
    }

    /// Writes a safetensors file under PyTorch's keys. The path holds the old file or the new one,
    /// whole, whatever happens meanwhile.
    ///
    /// ```
    /// # use tealight_core::{Module, nn};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("net.safetensors");
    /// let (trained, fresh) = (nn::Linear::new(4, 2)?, nn::Linear::new(4, 2)?);
    /// trained.save(&path)?;
    /// fresh.load(&path)?;
    /// assert_eq!(fresh.weight.to_vec2::<f32>()?, trained.weight.to_vec2::<f32>()?);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn save(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        Checkpoint::write(path.as_ref(), state::KIND, &self.state_dict()?, &())
    }

    /// Loads a file that tealight or PyTorch saved, as [`load_state_dict`](Self::load_state_dict) would,
    /// and with little memory beside the module's own. From a training checkpoint it takes the state
    /// dict that fits.
    ///
    /// ```
    /// # use tealight_core::{Module, nn};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("net.safetensors");
    /// nn::Linear::new(4, 2)?.save(&path)?;
    /// nn::Linear::new(4, 2)?.load(&path)?;
    /// let error = nn::Linear::new(5, 2)?.load(&path).unwrap_err();
    /// assert!(error.to_string().contains("[2, 4] but the module has F32 [2, 5]"));
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn load(&self, path: impl AsRef<Path>) -> Result<()>
    where
        Self: Sized,
    {
        weights::load(self, Input::Path(path.as_ref()), None, Demand::All).map(drop)
    }

    /// [`load`](Self::load), for a file with other keys. `rename` gives the module's name for each,
    /// or None to leave it out.
    ///
    /// ```
    /// # use tealight_core::{Module, nn};
    /// # let folder = tempfile::tempdir()?;
    /// # let path = folder.path().join("net.safetensors");
    /// (nn::Linear::new(4, 8)?, nn::Linear::new(8, 2)?).save(&path)?;
    /// nn::Linear::new(4, 8)?.load_mapped(&path, |key| Some(key.strip_prefix("0.")?.into()))?;
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn load_mapped(
        &self,
        path: impl AsRef<Path>,
        rename: impl Fn(&str) -> Option<String>,
    ) -> Result<()>
    where
        Self: Sized,
    {
        weights::load(self, Input::Path(path.as_ref()), Some(&rename), Demand::All).map(drop)
    }

    /// The bytes of the file that [`save`](Self::save) writes, for where there is no file system.
    ///
    /// ```
    /// # use tealight_core::{Module, nn};
    /// let bytes = nn::Linear::new(2, 1)?.to_bytes()?;
    /// nn::Linear::new(2, 1)?.load_bytes(&bytes)?;
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn to_bytes(&self) -> Result<Vec<u8>> {
        Checkpoint::to_bytes(state::KIND, &self.state_dict()?, &())
    }

    /// [`load`](Self::load), from a file's bytes.
    fn load_bytes(&self, bytes: &[u8]) -> Result<()> {
        weights::load(self, Input::Bytes(bytes), None, Demand::All).map(drop)
    }

    /// Loads the keys that fit, by name and shape, and returns the others. If none fits, it fails.
    fn load_partial(&self, path: impl AsRef<Path>) -> Result<Skipped>
    where
        Self: Sized,
    {
        weights::load(self, Input::Path(path.as_ref()), None, Demand::Some)
    }

    /// Copies the parameters and buffers of a module of the same design, as a target network needs.
    /// The two stay apart. On an error nothing has changed.
    ///
    /// ```
    /// # use tealight_core::{Module, nn};
    /// let (online, target) = (nn::Linear::new(4, 2)?, nn::Linear::new(4, 2)?);
    /// target.copy_from(&online)?;
    /// assert_eq!(target.weight.to_vec2::<f32>()?, online.weight.to_vec2::<f32>()?);
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn copy_from(&self, other: &(impl Module + ?Sized)) -> Result<()>
    where
        Self: Sized,
    {
        copy::blend(self, other, 1.)
    }

    /// Moves each number this `share` of the way to that of `other`: a moving average, or a target
    /// network's soft update. Integer buffers are copied.
    fn lerp_from(&self, other: &(impl Module + ?Sized), share: f64) -> Result<()>
    where
        Self: Sized,
    {
        copy::blend(self, other, share)
    }

    /// Turns dropout and batch statistics on, as they are in a new module.
    fn train(&self) {
        Contents::of(self).modes.iter().for_each(|mode| mode.set(true));
    }

    /// Turns dropout off and makes batch normalisation use its running statistics.
    fn eval(&self) {
        Contents::of(self).modes.iter().for_each(|mode| mode.set(false));
    }

    /// Takes the parameters off the tape, and makes optimizers pass them by.
    fn freeze(&self) {
        self.parameters().iter().for_each(|parameter| parameter.set_frozen(true));
    }

    /// Undoes [`freeze`](Self::freeze). Optimizers that hold the parameters train them again.
    fn unfreeze(&self) {
        self.parameters().iter().for_each(|parameter| parameter.set_frozen(false));
    }

    /// Moves every tensor to `device`. Tied weights stay tied, and optimizers follow.
    fn to_device(&self, device: &Device) -> Result<()> {
        convert(self, |tensor| tensor.to_device(device))
    }

    /// Converts every floating-point tensor to `dtype`. Tied weights stay tied, and optimizers follow.
    fn to_dtype(&self, dtype: DType) -> Result<()> {
        ensure!(
            matches!(dtype, DType::F16 | DType::BF16 | DType::F32 | DType::F64),
            "a module cannot be {dtype:?}; use F16, BF16, F32 or F64"
        );
        convert(self, |tensor| {
            tensor.to_dtype(if tensor.dtype().is_float() { dtype } else { tensor.dtype() })
        })
    }

    /// A table to print: each layer with its type and settings, and each tensor with its shape.
    fn summary(&self) -> String {
        summary::table(self, Vec::new())
    }

    /// [`summary`](Self::summary) with the shape that each layer gives for `x`. It changes nothing.
    ///
    /// A module of your own has a shape there if it is the whole model, or in a `Sequential`.
    ///
    /// ```
    /// # use tealight_core::{Module, nn, randn};
    /// let net = nn::Sequential::new().add(nn::Linear::new(4, 8)?).add(nn::Dropout::new(0.1)?);
    /// let summary = net.summary_for(&randn((5, 4))?)?;
    /// assert!(summary.lines().any(|row| row.contains("Dropout(p=0.1)") && row.ends_with("[5, 8]")));
    /// # Ok::<(), tealight_core::Error>(())
    /// ```
    fn summary_for(&self, x: &Tensor) -> Result<String>
    where
        Self: Forward + Sized,
    {
        let outputs = watch_layers(|| evaluating(self, || as_layer(self, || self.forward(x))))?;
        Ok(summary::table(self, outputs))
    }
}

/// Runs `body` off the tape and with `module` in evaluation mode. No other thread sees either.
pub fn evaluating<T>(module: &(impl Module + ?Sized), body: impl FnOnce() -> T) -> T {
    mode::evaluating(&Contents::of(module).modes, || no_grad(body))
}

/// Each parameter and buffer once, under its first name.
pub fn named_tensors(module: &(impl Module + ?Sized)) -> Vec<(String, Tensor)> {
    Contents::of(module).distinct().map(|entry| (entry.name, entry.tensor.detach())).collect()
}

/// The modes of `module`, which it has again when the result is dropped.
pub(crate) fn saved_modes(module: &(impl Module + ?Sized)) -> SavedModes {
    SavedModes::new(Contents::of(module).modes)
}

fn convert(
    module: &(impl Module + ?Sized),
    convert: impl Fn(&Tensor) -> Result<Tensor>,
) -> Result<()> {
    let mut moves = Vec::new();
    for entry in Contents::of(module).distinct() {
        let before = entry.tensor.detach();
        let after = convert(&before)?;
        // Candle returns the same tensor when there is nothing to do.
        if after.id() != before.id() {
            let name = entry.name;
            ensure!(
                entry.tensor.can_move(),
                "{name} is in a VarMap, which cannot move; choose its dtype and device in the VarBuilder"
            );
            moves.push((entry.tensor, after));
        }
    }
    moves.iter().try_for_each(|(parameter, values)| parameter.move_to(values))
}
