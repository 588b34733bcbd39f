//! One of PyTorch's samples, and how its arguments become Rust's.

use serde_json::Value;
use tealight::nn::Reduction;
use tealight::{Error, Scatter, prelude::*};
use tealight_autograd::Subscript;

/// The message of the error for a sample that our signature has no way to say.
pub const INEXPRESSIBLE: &str = "the sample cannot be expressed";

pub fn inexpressible<T>() -> Result<T> {
    Err(Error::Msg(INEXPRESSIBLE.into()))
}

/// The sample can be expressed only if this holds.
pub fn only(holds: bool) -> Result<()> {
    if holds { Ok(()) } else { inexpressible() }
}

pub fn dtype_of(name: &Value) -> Option<DType> {
    Some(match name.as_str()?.strip_prefix("torch.")? {
        "float16" => DType::F16,
        "bfloat16" => DType::BF16,
        "float32" => DType::F32,
        "float64" => DType::F64,
        "bool" | "uint8" => DType::U8,
        "int32" => DType::I32,
        "int64" => DType::I64,
        _ => return None,
    })
}

/// Hands out a call's arguments as Python would bind them.
pub struct Sample<'a> {
    pub json: &'a Value,
    numbers: &'a Tensor,
    /// How many arguments by position, and how many by name, have been asked for.
    taken: (usize, usize),
    /// The tracked tensors, each with its place in PyTorch's order.
    pub leaves: Vec<(usize, Tensor)>,
}

impl<'a> Sample<'a> {
    pub fn new(json: &'a Value, numbers: &'a Tensor) -> Self {
        Self { json, numbers, taken: (0, 0), leaves: Vec::new() }
    }

    /// The next parameter's value. `None` in a call means the default, as it mostly does in PyTorch.
    fn next(&mut self, name: &str, default: Value) -> Value {
        let given = match self.json["args"].get(self.taken.0) {
            Some(value) => Some(value).inspect(|_| self.taken.0 += 1),
            None => {
                self.json["kwargs"].get(name.trim_start_matches('_')).inspect(|_| self.taken.1 += 1)
            }
        };
        given.filter(|value| !value.is_null()).cloned().unwrap_or(default)
    }

    pub fn take<A: Argument>(&mut self, name: &str, default: Value) -> Result<A> {
        let value = self.next(name, default);
        A::of(&value, self).map_or_else(inexpressible, Ok)
    }

    /// A parameter that we lack, and that must therefore have this value.
    pub fn fixed(&mut self, name: &str, wanted: Value) -> Result<()> {
        let given = self.next(name, wanted.clone());
        let is_wanted =
            |it: &Value| *it == wanted || it.is_number() && it.as_f64() == wanted.as_f64();
        only(is_wanted(&given) || given.as_array().is_some_and(|all| all.iter().all(is_wanted)))
    }

    /// No argument is left over.
    pub fn finish(&self) -> Result<()> {
        let (args, kwargs) = (self.json["args"].as_array(), self.json["kwargs"].as_object());
        only(self.taken == (args.unwrap().len(), kwargs.unwrap().len()))
    }

    pub fn tensor(&self, value: &Value) -> Option<Tensor> {
        let dims = Vec::from_iter(
            value["shape"].as_array()?.iter().map(|it| it.as_u64().unwrap() as usize),
        );
        let flat = self.numbers.narrow(
            0,
            value["start"].as_u64()? as usize,
            dims.iter().product::<usize>(),
        );
        Some(flat.unwrap().reshape(dims).unwrap().to_dtype(dtype_of(&value["dtype"])?).unwrap())
    }
}

pub struct Subscripts(pub Vec<Subscript>);

/// A type that some of Python's values can be read as.
pub trait Argument: Sized {
    fn of(value: &Value, sample: &mut Sample) -> Option<Self>;
}

macro_rules! arguments {
    ($($type:ty: |$value:ident, $sample:pat_param| $read:expr;)*) => {$(
        impl Argument for $type {
            fn of($value: &Value, $sample: &mut Sample) -> Option<Self> {
                $read
            }
        }
    )*};
}

arguments! {
    Value: |value, _| Some(value.clone());
    bool: |value, _| value.as_bool();
    String: |value, _| value.as_str().map(String::from);
    usize: |value, sample| i64::of(value, sample)?.try_into().ok();
    i32: |value, sample| i64::of(value, sample)?.try_into().ok();
    i64: |value, sample| lone(value, sample)?.as_i64();
    f64: |value, sample| {
        let value = lone(value, sample)?;
        value.as_f64().or_else(|| value.as_str()?.parse().ok())
    };
    (usize, usize): |value, sample| match *Vec::of(value, sample)? {
        [both] => Some((both, both)),
        [first, second] => Some((first, second)),
        _ => None,
    };
    Reduction: |value, _| match value.as_str()? {
        "mean" => Some(Reduction::Mean),
        "sum" => Some(Reduction::Sum),
        "none" => Some(Reduction::None),
        "batchmean" => Some(Reduction::BatchMean),
        _ => None,
    };
    DType: |value, _| dtype_of(value);
    Scatter: |value, _| match value.as_str()? {
        "sum" => Some(Scatter::Sum),
        "prod" => Some(Scatter::Prod),
        "mean" => Some(Scatter::Mean),
        "amin" => Some(Scatter::Amin),
        "amax" => Some(Scatter::Amax),
        _ => None,
    };
    Subscripts: |value, sample| match value.as_array() {
        Some(all) => all.iter().map(|part| Subscript::of(part, sample)).collect(),
        None => Subscript::of(value, sample).map(|only| vec![only]),
    }.map(Subscripts);
    Subscript: |value, sample| Some(match value {
        Value::Null => Subscript::NewAxis,
        Value::String(_) => Subscript::Ellipsis,
        Value::Number(at) => Subscript::At(at.as_i128()?),
        Value::Array(_) => Subscript::Tensor(Tensor::new(Vec::<i64>::of(value, sample)?, &Device::Cpu).ok()?),
        _ if value["slice"].is_null() => Subscript::Tensor(sample.tensor(value)?),
        _ => {
            let [start, end, step] = [0, 1, 2].map(|at| value["slice"][at].as_i64().map(i128::from));
            Subscript::Slice { start, end, step: step.unwrap_or(1) }
        }
    });
    Result<Tensor, f64>: |value, sample| Tensor::of(value, sample).map(Ok).or(value.as_f64().map(Err));
    Result<Tensor, i64>: |value, sample| Tensor::of(value, sample).map(Ok).or(value.as_i64().map(Err));
    Tensor: |value, sample| {
        let x = sample.tensor(value)?;
        if value["tracked"] == false {
            return Some(x);
        }
        sample.leaves.push((value["order"].as_u64()? as usize, x.with_grad().unwrap()));
        sample.leaves.last().map(|(_, x)| x.clone())
    };
}

/// PyTorch takes `(3,)` or an integer tensor wherever it takes 3.
fn lone(value: &Value, sample: &mut Sample) -> Option<Value> {
    match &*list(value, sample) {
        [only] => Some(only.clone()),
        _ => None,
    }
}

fn list(value: &Value, sample: &mut Sample) -> Vec<Value> {
    match (value, sample.tensor(value)) {
        (Value::Array(all), _) => all.clone(),
        (_, Some(x)) if x.dtype() == DType::I64 => x
            .flatten_all()
            .unwrap()
            .to_vec1::<i64>()
            .unwrap()
            .into_iter()
            .map(Value::from)
            .collect(),
        _ => vec![value.clone()],
    }
}

impl<A: Argument> Argument for Vec<A> {
    fn of(value: &Value, sample: &mut Sample) -> Option<Self> {
        list(value, sample).iter().map(|item| A::of(item, sample)).collect()
    }
}

impl<A: Argument> Argument for Option<A> {
    fn of(value: &Value, sample: &mut Sample) -> Option<Self> {
        if value.is_null() { Some(None) } else { A::of(value, sample).map(Some) }
    }
}
