//! One trace, as ONNX's operators.

use std::cell::{Cell, RefCell};
use tealight_core::internal::{Line, error};
use tealight_core::{DType, Error, Tensor};

/// A value's place in its graph, after all that it is computed from.
pub type Id = usize;

/// In place of an optional input.
pub const ABSENT: Id = usize::MAX;

/// Every runtime has these three types for every operator that takes them, so no others are used inside.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    Float,
    Int,
    Bool,
}

impl Kind {
    pub fn of(dtype: DType) -> Self {
        if dtype.is_float() { Self::Float } else { Self::Int }
    }

    /// ONNX's number for it.
    pub fn code(self) -> i32 {
        match self {
            Self::Float => 1,
            Self::Int => 7,
            Self::Bool => 9,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Attribute {
    Int(i64),
    Ints(Vec<i64>),
    Float(f32),
    Text(&'static str),
    Texts(Vec<&'static str>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Node {
    pub operator: &'static str,
    pub inputs: Vec<Id>,
    pub attributes: Vec<(&'static str, Attribute)>,
}

#[derive(Clone)]
pub enum Definition {
    Input(usize),
    /// A weight, or a tensor that was made before the trace or out of its sight.
    Constant {
        name: Option<String>,
        tensor: Tensor,
    },
    /// Settings, which may follow the free sizes. One that is not a list has no dimension.
    Ints {
        values: Vec<i64>,
        is_list: bool,
    },
    Float(f64),
    Node(Node),
    /// A further output of the node before it.
    Further(Id),
}

/// The operation that a value was made for.
#[derive(Clone, Copy)]
pub struct Origin {
    pub name: &'static str,
    pub line: Line,
}

impl Origin {
    pub fn refuse(self, why: impl std::fmt::Display) -> Error {
        error!("cannot export {} at {}: {why}", self.name, self.line)
    }
}

#[derive(Clone)]
pub struct Value {
    pub definition: Definition,
    pub kind: Kind,
    /// Known for those that a tensor stood for.
    pub dims: Option<Vec<usize>>,
    pub origin: Origin,
}

/// Its methods take `&self`, so that calls nest as a formula does.
pub struct Graph {
    pub values: RefCell<Vec<Value>>,
    pub origin: Cell<Origin>,
}

pub fn signed(sizes: impl IntoIterator<Item = usize>) -> Vec<i64> {
    sizes.into_iter().map(|size| size as i64).collect()
}

impl Graph {
    pub fn add(&self, definition: Definition, kind: Kind) -> Id {
        let mut values = self.values.borrow_mut();
        values.push(Value { definition, kind, dims: None, origin: self.origin.get() });
        values.len() - 1
    }

    pub fn kind(&self, value: Id) -> Kind {
        self.values.borrow()[value].kind
    }

    pub fn op<const N: usize>(&self, operator: &'static str, inputs: [Id; N]) -> Id {
        self.with(operator, &inputs, [])
    }

    pub fn with<const N: usize>(
        &self,
        operator: &'static str,
        inputs: &[Id],
        attributes: [(&'static str, Attribute); N],
    ) -> Id {
        let kind = match operator {
            "Equal" | "Less" | "LessOrEqual" | "Greater" | "GreaterOrEqual" => Kind::Bool,
            "ArgMax" | "ArgMin" | "Shape" => Kind::Int,
            "Where" => self.kind(inputs[1]),
            _ => self.kind(inputs[0]),
        };
        self.add(
            Definition::Node(Node {
                operator,
                inputs: inputs.into(),
                attributes: attributes.into(),
            }),
            kind,
        )
    }

    /// A conversion to the type that ONNX gives this number, which counts as `kind` from then on.
    pub fn cast_to(&self, value: Id, code: i32, kind: Kind) -> Id {
        let attributes = vec![("to", Attribute::Int(code.into()))];
        self.add(Definition::Node(Node { operator: "Cast", inputs: vec![value], attributes }), kind)
    }

    pub fn cast(&self, value: Id, kind: Kind) -> Id {
        if self.kind(value) == kind { value } else { self.cast_to(value, kind.code(), kind) }
    }

    /// A mask as integers, and anything else as it is.
    pub fn number(&self, value: Id) -> Id {
        if self.kind(value) == Kind::Bool { self.cast(value, Kind::Int) } else { value }
    }

    pub fn float(&self, value: f64) -> Id {
        self.add(Definition::Float(value), Kind::Float)
    }

    pub fn int(&self, value: i64) -> Id {
        self.add(Definition::Ints { values: vec![value], is_list: false }, Kind::Int)
    }

    pub fn ints(&self, values: impl Into<Vec<i64>>) -> Id {
        self.add(Definition::Ints { values: values.into(), is_list: true }, Kind::Int)
    }

    pub fn sizes(&self, sizes: &[usize]) -> Id {
        self.ints(signed(sizes.iter().copied()))
    }

    /// A table that belongs to an operation.
    pub fn table(&self, tensor: Tensor) -> Id {
        let kind = Kind::of(tensor.dtype());
        self.add(Definition::Constant { name: None, tensor }, kind)
    }

    /// 0, `step` and so on, below `end`.
    pub fn range(&self, end: usize, step: usize) -> Id {
        let step = i64::try_from(step).unwrap_or(i64::MAX).min(u32::MAX.into());
        self.op("Range", [self.int(0), self.int(end as i64), self.int(step)])
    }

    pub fn reshape(&self, x: Id, dims: &[usize]) -> Id {
        self.with("Reshape", &[x, self.sizes(dims)], [("allowzero", Attribute::Int(1))])
    }

    pub fn expand(&self, x: Id, dims: &[usize]) -> Id {
        self.op("Expand", [x, self.sizes(dims)])
    }

    pub fn permute(&self, x: Id, order: impl IntoIterator<Item = usize>) -> Id {
        self.with("Transpose", &[x], [("perm", Attribute::Ints(signed(order)))])
    }

    /// An operator whose only attribute is the dimension that it goes along.
    pub fn along(&self, operator: &'static str, inputs: &[Id], dim: usize) -> Id {
        self.with(operator, inputs, [("axis", Attribute::Int(dim as i64))])
    }
}
