//! Following one run of a model.

use crate::graph::{Definition, Graph, Id, Kind, Origin, Value};
use crate::lower::lower;
use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::rc::Rc;
use tealight_core::autograd::Operation;
use tealight_core::candle::TensorId;
use tealight_core::internal::trace::{Effect, Tracer, tracing};
use tealight_core::internal::{Line, error};
use tealight_core::{DType, Error, Result, Tensor};

pub struct Trace {
    /// The inputs come first.
    pub values: Vec<Value>,
    pub outputs: Vec<(Id, DType, Vec<usize>)>,
    /// The free sizes of this run, for messages.
    pub sizes: String,
}

pub type Forward<'a> = dyn Fn(&[Tensor]) -> Result<Vec<Tensor>> + 'a;

pub enum Failure {
    /// The model does something that cannot be exported.
    Refused(Error),
    /// The model itself fails, as it may at a size that it does not take.
    Failed(Error),
}

/// An operation that is under way.
struct Frame {
    origin: Origin,
    follows_input: bool,
    /// None if it is seen through its `forward`.
    outputs: Option<Vec<Id>>,
}

struct Follower {
    graph: Graph,
    names: HashMap<TensorId, String>,
    known: HashMap<TensorId, Id>,
    /// The tensors whose numbers depend on those of an input.
    following: HashSet<TensorId>,
    frames: Vec<Frame>,
    refusal: Option<String>,
}

pub fn trace(
    inputs: &[Tensor],
    weights: &[(String, Tensor)],
    forward: &Forward,
    sizes: String,
) -> Result<Trace, Failure> {
    let origin = Origin { name: "the model's result", line: std::panic::Location::caller() };
    let mut follower = Follower {
        graph: Graph { values: RefCell::default(), origin: origin.into() },
        names: weights.iter().map(|(name, tensor)| (tensor.id(), name.clone())).collect(),
        known: HashMap::new(),
        following: inputs.iter().map(Tensor::id).collect(),
        frames: Vec::new(),
        refusal: None,
    };
    for (place, x) in inputs.iter().enumerate() {
        let value = follower.graph.add(Definition::Input(place), Kind::of(x.dtype()));
        follower.bind(x, value);
    }
    let shared = Rc::new(RefCell::new(follower));
    let outputs = tracing(shared.clone(), || forward(inputs));
    let follower = &mut *shared.borrow_mut();
    // The model may have made light of the error.
    if let Some(refusal) = follower.refusal.take() {
        return Err(Failure::Refused(error!("{refusal}")));
    }
    let output = |y: &Tensor| Ok((follower.value_of(y)?, y.dtype(), y.dims().to_vec()));
    let outputs = outputs.map_err(Failure::Failed)?.iter().map(output).collect::<Result<_>>();
    Ok(Trace {
        outputs: outputs.map_err(Failure::Refused)?,
        values: follower.graph.values.take(),
        sizes,
    })
}

impl Follower {
    fn bind(&mut self, x: &Tensor, value: Id) {
        self.graph.values.get_mut()[value].dims = Some(x.dims().into());
        self.known.insert(x.id(), value);
    }

    fn value_of(&mut self, x: &Tensor) -> Result<Id> {
        if let Some(&value) = self.known.get(&x.id()) {
            return Ok(value);
        }
        let (name, dtype) = (self.names.get(&x.id()).cloned(), x.dtype());
        if let Some(name) = name.as_ref().filter(|_| dtype.is_float() && dtype != DType::F32) {
            let why = format!(
                "the weight {name:?} is {dtype:?}, which few runtimes compute in; call to_dtype(DType::F32) on the model first"
            );
            return Err(self.graph.origin.get().refuse(why));
        }
        let value =
            self.graph.add(Definition::Constant { name, tensor: x.detach() }, Kind::of(dtype));
        self.bind(x, value);
        Ok(value)
    }

    fn remember<T>(&mut self, result: Result<T>) -> Result<T> {
        result.inspect_err(|fault| _ = self.refusal.get_or_insert_with(|| fault.to_string()))
    }
}

impl Tracer for Follower {
    fn enter(&mut self, operation: &dyn Operation, inputs: &[&Tensor], line: Line) -> Result<bool> {
        let origin = Origin { name: operation.name(), line };
        let follows_input = inputs.iter().any(|x| self.following.contains(&x.id()));
        self.graph.origin.set(origin);
        let values = inputs.iter().map(|x| self.value_of(x)).collect::<Result<Vec<_>>>();
        let outputs = match lower_or_fold(&self.graph, operation, inputs, values, follows_input) {
            Ok(outputs) => outputs,
            Err(fault) => return self.remember(Err(fault)),
        };
        let is_whole = outputs.is_some();
        self.frames.push(Frame { origin, follows_input, outputs });
        Ok(is_whole)
    }

    fn leave(&mut self, tensors: Option<&[Tensor]>) -> Result<()> {
        let (Some(frame), Some(tensors)) = (self.frames.pop(), tensors) else { return Ok(()) };
        let Some(values) = frame.outputs else {
            let is_seen =
                !frame.follows_input || tensors.iter().all(|y| self.known.contains_key(&y.id()));
            let why = "it has no ONNX form, and its forward is not made of tensor operations; write it with those";
            return self.remember(if is_seen { Ok(()) } else { Err(frame.origin.refuse(why)) });
        };
        for (y, value) in tensors.iter().zip(values) {
            self.bind(y, value);
            self.following.extend(frame.follows_input.then(|| y.id()));
        }
        Ok(())
    }

    fn effect(&mut self, effect: Effect, line: Line) -> Result<()> {
        let (name, why) = match effect {
            Effect::Read(_, x) if !self.following.contains(&x.id()) => return Ok(()),
            Effect::Read(name, _) => (
                name,
                "it reads numbers that depend on the input, which the file would have only from this example; keep them in tensors, and choose with where_cond",
            ),
            Effect::Write => (
                "set",
                "it writes a parameter or a buffer, and a file has no state; make that tensor an input and an output",
            ),
            Effect::Draw => (
                "a random draw",
                "the file would repeat these very numbers; draw only in training mode, or make the noise an input",
            ),
        };
        let fault = match self.frames.last() {
            Some(frame) => {
                frame.origin.refuse(format_args!("its forward calls {name} at {line}, and {why}"))
            }
            None => Origin { name, line }.refuse(why),
        };
        self.remember(Err(fault))
    }
}

/// What has no ONNX form may still work on constants. Its results are then constants too.
fn lower_or_fold(
    graph: &Graph,
    operation: &dyn Operation,
    inputs: &[&Tensor],
    values: Result<Vec<Id>>,
    follows_input: bool,
) -> Result<Option<Vec<Id>>> {
    match lower(graph, operation, inputs, &values?) {
        Err(_) if !follows_input => Ok(Some(Vec::new())),
        lowered => lowered.map_err(|why| graph.origin.get().refuse(why)),
    }
}
