//! Functions of two numbers.

use super::TensorOrScalar;
use crate::internal::{bail, check, ensure, from_packed, numbers};
use crate::{Form, Keeps, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::tensor::{Binary, Strided, zip};

/// The inputs have one shape.
impl Operation for Binary {
    fn name(&self) -> &'static str {
        match self {
            Self::Add => "add",
            Self::Sub => "sub",
            Self::Mul => "mul",
            Self::Div => "div",
            Self::Maximum => "maximum",
            Self::Minimum => "minimum",
            Self::Pow => "pow",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        check::rank_for_candle(self.name(), x[0])?;
        if x[0].dtype().is_int() {
            return on_integers(*self, x[0], x[1]).map(Outputs::from);
        }
        let (a, b) = (&x[0].data, &x[1].data);
        Ok(match self {
            Self::Add => a.add(b)?,
            Self::Sub => a.sub(b)?,
            Self::Mul => a.mul(b)?,
            Self::Div => a.div(b)?,
            // Only NaN differs from itself.
            Self::Maximum => a.ne(a)?.where_cond(a, &a.gt(b)?.where_cond(a, b)?)?,
            Self::Minimum => a.ne(a)?.where_cond(a, &a.lt(b)?.where_cond(a, b)?)?,
            // Candle goes through the logarithm, which a negative number or zero does not have.
            Self::Pow => {
                let powers =
                    numbers::<f64>(x[0])?.into_iter().zip(numbers(x[1])?).map(|(a, b)| a.powf(b));
                shaped_like(x[0], powers.collect())?.data
            }
        }
        .into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        let (grad, a, b) = (pass.grad(), || pass.input(0), || pass.input(1));
        pass.each(|input| match (self, input) {
            (Self::Add, _) | (Self::Sub, 0) => Ok(grad.clone()),
            (Self::Sub, _) => grad.neg(),
            (Self::Mul, _) => grad * pass.input(1 - input),
            (Self::Div, 0) => grad / b(),
            (Self::Div, _) => grad.neg()? * (a()? / b() / b()?),
            (Self::Maximum | Self::Minimum, _) => {
                let (own, other) = (pass.input(input)?, pass.input(1 - input)?);
                let lost = if *self == Self::Maximum { own.lt(&other)? } else { own.gt(&other)? };
                own.eq(&other)?.where_cond(&(grad * 0.5)?, grad)?.masked_fill(&lost, 0.)
            }
            // a⁰ and 0ᵇ are constants, though the formulas give NaN there.
            (Self::Pow, 0) => {
                (grad * (b()? * a()?.pow(&(b()? - 1.)?)))?.masked_fill(&b()?.eq(0.)?, 0.)
            }
            (Self::Pow, _) => {
                let is_flat = (a()?.eq(0.)? * b()?.ge(0.))?;
                grad * (a()?.pow(&b()?)? * a()?.log())?.masked_fill(&is_flat, 0.)
            }
        })
    }

    fn keeps(&self) -> Keeps {
        if matches!(self, Self::Add | Self::Sub) { Keeps::Nothing } else { Keeps::Inputs }
    }

    fn form(&self) -> Form {
        Form::Primitive
    }

    fn kernel(&mut self, x: &[Strided]) -> Result<Outputs> {
        Ok(from_packed(zip(x[0], x[1], &|a, b, y| self.apply(a, b, y)), x[0].dims)?.into())
    }
}

/// Results wrap around, as in PyTorch. Candle would panic on that in a debug build, and on `x / 0` in any.
fn on_integers(function: Binary, a: &Tensor, b: &Tensor) -> Result<Tensor> {
    let (left, right) = (numbers::<i64>(a)?, numbers::<i64>(b)?);
    let exact: fn(i64, i64) -> i64 = match function {
        Binary::Add => i64::wrapping_add,
        Binary::Sub => i64::wrapping_sub,
        Binary::Mul => i64::wrapping_mul,
        Binary::Div => match right.iter().position(|&divisor| divisor == 0) {
            None => i64::wrapping_div,
            Some(at) => bail!(
                "div got the integer divisor 0 at position {at}; convert the tensors with to_dtype"
            ),
        },
        Binary::Maximum => i64::max,
        Binary::Minimum => i64::min,
        Binary::Pow => return check::floating("pow", a).map(|()| a.clone()),
    };
    shaped_like(a, left.into_iter().zip(right).map(|(a, b)| exact(a, b)).collect())
}

fn shaped_like<T: crate::candle::WithDType>(x: &Tensor, values: Vec<T>) -> Result<Tensor> {
    Tensor::from_vec(values, x.shape(), &crate::Device::Cpu)?
        .to_dtype(x.dtype())?
        .to_device(x.device())
}

/// The two in one shape, which one of them has already. If both grew, as `[n, 1]` and `[n]` would
/// to `[n, n]`, it would more often be a slip than meant.
#[track_caller]
pub(super) fn matched(name: &str, a: &Tensor, b: &Tensor) -> Result<[Tensor; 2]> {
    let (both, dims) = (broadcast(name, a, b)?, [a.dims(), b.dims()]);
    ensure!(
        dims.contains(&both[0].dims()),
        "{name} got the shapes {:?} and {:?}, which would both grow, to {:?}; reshape one, or call broadcast_{name} if that is meant",
        dims[0],
        dims[1],
        both[0].dims()
    );
    Ok(both)
}

/// The two in one shape, by NumPy's rule.
#[track_caller]
pub(super) fn broadcast(name: &str, a: &Tensor, b: &Tensor) -> Result<[Tensor; 2]> {
    check::operands(name, a, b)?;
    if a.dims() == b.dims() {
        return Ok([a.clone(), b.clone()]);
    }
    let Ok(shape) = a.shape().broadcast_shape_binary_op(b.shape(), "") else {
        bail!(
            "{name} got the shapes {:?} and {:?}; counted from the end, each two sizes must be equal, or one of them 1",
            a.dims(),
            b.dims()
        )
    };
    Ok([a.broadcast_as(&shape)?, b.broadcast_as(shape)?])
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident, $broadcast:ident => $function:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// One side may broadcast to the shape of the other.
        #[track_caller]
        pub fn $name(&self, rhs: &Self) -> Result<Self> {
            Binary::$function.call(&matched(stringify!($name), self, rhs)?.each_ref())
        }

        $(#[$doc])*
        ///
        /// Both sides may broadcast.
        #[track_caller]
        pub fn $broadcast(&self, rhs: &Self) -> Result<Self> {
            Binary::$function.call(&broadcast(stringify!($broadcast), self, rhs)?.each_ref())
        }
    )*};
}

impl Tensor {
    methods! {
        /// a + b
        add, broadcast_add => Add;
        /// a - b
        sub, broadcast_sub => Sub;
        /// a b, number by number.
        mul, broadcast_mul => Mul;
        /// a / b. Integers round towards zero.
        div, broadcast_div => Div;
        /// aᵇ
        pow, broadcast_pow => Pow;
    }

    /// The greater of the two, or NaN if either is. Equal ones share the gradient.
    #[track_caller]
    pub fn maximum<T: TensorOrScalar>(&self, rhs: T) -> Result<Self> {
        Binary::Maximum.call(&rhs.beside("maximum", self)?.each_ref())
    }

    /// The lesser of the two, or NaN if either is. Equal ones share the gradient.
    #[track_caller]
    pub fn minimum<T: TensorOrScalar>(&self, rhs: T) -> Result<Self> {
        Binary::Minimum.call(&rhs.beside("minimum", self)?.each_ref())
    }

    /// [`maximum`](Self::maximum), where both sides may broadcast.
    #[track_caller]
    pub fn broadcast_maximum(&self, rhs: &Self) -> Result<Self> {
        Binary::Maximum.call(&broadcast("broadcast_maximum", self, rhs)?.each_ref())
    }

    /// [`minimum`](Self::minimum), where both sides may broadcast.
    #[track_caller]
    pub fn broadcast_minimum(&self, rhs: &Self) -> Result<Self> {
        Binary::Minimum.call(&broadcast("broadcast_minimum", self, rhs)?.each_ref())
    }
}
