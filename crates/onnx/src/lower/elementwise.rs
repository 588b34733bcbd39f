//! Operations that go number by number, and those that make numbers.

use super::{Call, Lower, Lowered, NO_FORM, one};
use crate::graph::{Attribute, Graph, Id, Kind};
use std::f64::consts::{LN_2, LN_10, PI, SQRT_2};
use tealight_core::DType;
use tealight_core::candle::op::CmpOp;
use tealight_core::internal::ops::*;
use tealight_core::nn::Activation;

impl Lower for Arithmetic {
    fn lower(&self, call: &Call) -> Lowered {
        let operator = match self {
            Self::Add => "Add",
            Self::Sub => "Sub",
            Self::Mul => "Mul",
            Self::Div => "Div",
        };
        one(call.g.op(operator, [call.x(0), call.x(1)]))
    }
}

impl Lower for Unary {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x) = (call.g, call.x(0));
        let with = |operator, x, number| g.op(operator, [x, g.float(number)]);
        one(match *self {
            Self::Affine(factor, term) => with("Add", with("Mul", x, factor), term),
            Self::Over(divisor) => with("Div", x, divisor),
            Self::Power(exponent) => with("Pow", x, exponent),
            Self::Clamp(min, max) => g.op("Clip", [x, g.float(min), g.float(max)]),
            Self::Sqr => g.op("Mul", [x, x]),
            // Adding 1 rounds a small x. The ratio of x to what is left of it makes up for that.
            Self::Log1p => {
                let sum = with("Add", x, 1.);
                let log = g.op("Log", [sum]);
                let corrected = g.op("Mul", [log, g.op("Div", [x, with("Sub", sum, 1.)])]);
                g.op(
                    "Where",
                    [
                        with("Equal", sum, 1.),
                        x,
                        g.op("Where", [with("Less", x, 1.), corrected, log]),
                    ],
                )
            }
            Self::Recip => g.op("Reciprocal", [x]),
            Self::Sqrt => g.op("Sqrt", [x]),
            Self::Exp => g.op("Exp", [x]),
            Self::Log => g.op("Log", [x]),
            Self::Sin => g.op("Sin", [x]),
            Self::Cos => g.op("Cos", [x]),
            Self::Erf => g.op("Erf", [x]),
            Self::Abs => g.op("Abs", [x]),
            Self::Sign => g.op("Sign", [x]),
            Self::Floor => g.op("Floor", [x]),
            Self::Ceil => g.op("Ceil", [x]),
            Self::Round => g.op("Round", [x]),
        })
    }
}

impl Lower for Special {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x) = (call.g, call.x(0));
        let with = |operator, x, number| g.op(operator, [x, g.float(number)]);
        one(match self {
            // tanh(x / 2) (eˣ + 1), in which nothing cancels.
            Self::Expm1 => g.op(
                "Mul",
                [g.op("Tanh", [with("Mul", x, 0.5)]), with("Add", g.op("Exp", [x]), 1.)],
            ),
            Self::Log2 => with("Div", g.op("Log", [x]), LN_2),
            Self::Log10 => with("Div", g.op("Log", [x]), LN_10),
            Self::Tan => g.op("Tan", [x]),
            Self::Asin => g.op("Asin", [x]),
            Self::Acos => g.op("Acos", [x]),
            Self::Atan => g.op("Atan", [x]),
            Self::Sinh => g.op("Sinh", [x]),
            Self::Cosh => g.op("Cosh", [x]),
            Self::Asinh => g.op("Asinh", [x]),
            Self::Acosh => g.op("Acosh", [x]),
            Self::Atanh => g.op("Atanh", [x]),
            Self::Lgamma | Self::Polygamma(_) => return Err(NO_FORM),
        })
    }
}

impl Lower for Binary {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, a, b) = (call.g, call.x(0), call.x(1));
        let to_zero = |operator, x| g.op(operator, [x, g.float(0.)]);
        // ONNX's remainder has the sign of b for integers, and that of a for other numbers.
        let remainder = || match g.kind(a) {
            Kind::Float => {
                let rest = g.with("Mod", &[a, b], [("fmod", Attribute::Int(1))]);
                let is_opposed = to_zero("Less", g.op("Mul", [g.op("Sign", [rest]), b]));
                g.op("Where", [is_opposed, g.op("Add", [rest, b]), rest])
            }
            _ => g.op("Mod", [a, b]),
        };
        one(match self {
            Self::Maximum => g.op("Max", [a, b]),
            Self::Minimum => g.op("Min", [a, b]),
            Self::Pow => g.op("Pow", [a, b]),
            Self::Remainder => remainder(),
            Self::FloorDivide => match g.op("Div", [g.op("Sub", [a, remainder()]), b]) {
                quotient if g.kind(a) == Kind::Float => g.op("Round", [quotient]),
                quotient => quotient,
            },
            Self::Atan2 => {
                let angle =
                    g.op("Atan", [g.op("Where", [to_zero("Equal", a), a, g.op("Div", [a, b])])]);
                let half_turn = g.op("Where", [to_zero("Less", a), g.float(-PI), g.float(PI)]);
                let is_left =
                    g.op("Or", [to_zero("Less", b), to_zero("Less", g.op("Reciprocal", [b]))]);
                g.op("Where", [is_left, g.op("Add", [angle, half_turn]), angle])
            }
        })
    }
}

pub(super) fn activated(g: &Graph, function: Activation, x: Id) -> Lowered {
    let alpha = |value: f64| [("alpha", Attribute::Float(value as f32))];
    one(match function {
        Activation::Relu => g.op("Relu", [x]),
        Activation::LeakyRelu(slope) => g.with("LeakyRelu", &[x], alpha(slope)),
        Activation::Elu(scale) => g.with("Elu", &[x], alpha(scale)),
        Activation::Tanh => g.op("Tanh", [x]),
        Activation::Sigmoid => g.op("Sigmoid", [x]),
        Activation::Silu => g.op("Mul", [x, g.op("Sigmoid", [x])]),
        Activation::Softplus => g.op("Softplus", [x]),
        // In the very form that runtimes recognise, and fuse.
        Activation::Gelu => {
            let erf = g.op("Erf", [g.op("Div", [x, g.float(SQRT_2)])]);
            g.op("Mul", [g.op("Mul", [x, g.op("Add", [erf, g.float(1.)])]), g.float(0.5)])
        }
        _ => return Ok(None),
    })
}

impl Lower for Activate {
    fn lower(&self, call: &Call) -> Lowered {
        activated(call.g, self.0, call.x(0))
    }
}

impl Lower for Compare {
    fn lower(&self, call: &Call) -> Lowered {
        let compare = |operator| call.g.op(operator, [call.x(0), call.x(1)]);
        one(match self.0 {
            CmpOp::Eq => compare("Equal"),
            CmpOp::Ne => call.g.op("Not", [compare("Equal")]),
            CmpOp::Lt => compare("Less"),
            CmpOp::Le => compare("LessOrEqual"),
            CmpOp::Gt => compare("Greater"),
            CmpOp::Ge => compare("GreaterOrEqual"),
        })
    }
}

impl Lower for Where {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.op("Where", [call.g.cast(call.values[0], Kind::Bool), call.x(1), call.x(2)]))
    }
}

impl Lower for Cast {
    fn lower(&self, call: &Call) -> Lowered {
        match self.to {
            DType::F32 | DType::F64 => one(call.g.cast(call.values[0], Kind::Float)),
            to if to.is_int() => one(call.g.cast(call.values[0], Kind::Int)),
            _ => Err("few runtimes compute in half precision; keep the model in F32"),
        }
    }
}

fn literal(g: &Graph, number: Number, dtype: DType) -> Id {
    number
        .whole
        .filter(|_| dtype.is_int())
        .map_or_else(|| g.float(number.value), |whole| g.int(whole))
}

impl Lower for Fill {
    fn lower(&self, call: &Call) -> Lowered {
        let number = literal(call.g, self.value, self.dtype);
        one(if self.shape.rank() == 0 { number } else { call.g.expand(number, self.shape.dims()) })
    }
}

impl Lower for Arange {
    fn lower(&self, call: &Call) -> Lowered {
        let g = call.g;
        let places = g.cast(g.range(self.count, 1), Kind::of(self.dtype));
        let steps = g.op("Mul", [places, literal(g, self.step, self.dtype)]);
        one(g.op("Add", [steps, literal(g, self.start, self.dtype)]))
    }
}
