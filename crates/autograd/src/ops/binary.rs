//! The other functions of two numbers.

use super::Operand;
use super::integers::exactly;
use super::operand::{Growth, Side, paired};
use crate::internal::{check, numbers};
use crate::{Keeps, Operation, Outputs, Part, Parts, Pass, Result, Tensor};

/// The two inputs have one shape and one dtype.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    Maximum,
    Minimum,
    Pow,
    FloorDivide,
    Remainder,
    Atan2,
}

impl Operation for Binary {
    fn name(&self) -> &'static str {
        match self {
            Self::Maximum => "maximum",
            Self::Minimum => "minimum",
            Self::Pow => "pow",
            Self::FloorDivide => "floor_divide",
            Self::Remainder => "remainder",
            Self::Atan2 => "atan2",
        }
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        check::rank_for_candle(self.name(), x[0])?;
        let (a, b) = (x[0], x[1]);
        Ok(match self {
            Self::Maximum => a.isnan()?.where_cond(a, &a.gt(b)?.where_cond(a, b)?)?,
            Self::Minimum => a.isnan()?.where_cond(a, &a.lt(b)?.where_cond(a, b)?)?,
            _ if a.dtype().is_int() => exactly(self.name(), a, b, |a, b| self.of_integers(a, b))?,
            // Candle has none of these but a power through the logarithm, which not every base has.
            _ => {
                let pairs = numbers(a)?.into_iter().zip(numbers(b)?);
                a.with_numbers(pairs.map(|(a, b)| self.of_floats(a, b)).collect())?
            }
        }
        .into())
    }

    fn backward(&self, pass: &Pass) -> Result<Parts> {
        if *self == Self::FloorDivide {
            return pass.each(|_| Ok(Part::Zero));
        }
        let (grad, a, b) = (pass.grad(), || pass.input(0), || pass.input(1));
        pass.each(|input| match (self, input) {
            (Self::Maximum | Self::Minimum, _) => {
                let (own, other) = (pass.input(input)?, pass.input(1 - input)?);
                let lost = if *self == Self::Maximum { own.lt(&other)? } else { own.gt(&other)? };
                own.eq(&other)?.where_cond(&(grad * 0.5)?, grad)?.masked_fill(&lost, 0.)
            }
            // a⁰ and 0ᵇ are constants, though the formulas give NaN there.
            (Self::Pow, 0) => (grad * (b()? * a()?.pow(b()? - 1.)))?.masked_fill(&b()?.eq(0.)?, 0.),
            (Self::Pow, _) => {
                let is_flat = a()?.eq(0.)?.logical_and(&b()?.ge(0.)?)?;
                grad * (a()?.pow(b())? * a()?.log())?.masked_fill(&is_flat, 0.)
            }
            (Self::Atan2, _) => {
                let square = (a()?.sqr()? + b()?.sqr())?;
                let other = if input == 0 { b()? } else { a()?.neg()? };
                grad * other / square.masked_fill(&square.eq(0.)?, 1.)?
            }
            (_, 0) => Ok(grad.clone()),
            (_, _) => grad.neg()? * a()?.floor_divide(b()),
        })
    }

    fn keeps(&self) -> Keeps {
        if *self == Self::FloorDivide { Keeps::Nothing } else { Keeps::Inputs }
    }
}

impl Binary {
    pub(crate) fn of_floats(self, a: f64, b: f64) -> f64 {
        let remainder = || match a % b {
            rest if rest != 0. && (rest < 0.) != (b < 0.) => rest + b,
            rest => rest,
        };
        match self {
            Self::Pow => a.powf(b),
            Self::Atan2 => a.atan2(b),
            Self::Remainder => remainder(),
            _ if b == 0. => a / b,
            // The quotient itself can round up to a whole number that it does not reach.
            _ => ((a - a % b) / b).round() - f64::from(u8::from(remainder() != a % b)),
        }
    }

    fn of_integers(self, a: i128, b: i128) -> Option<i128> {
        let quotient = || (a * b.signum()).checked_div_euclid(b.abs());
        match self {
            Self::Pow if a.abs() == 1 => Some(if b % 2 == 0 { 1 } else { a }),
            Self::Pow if b < 0 => (a != 0).then_some(0),
            Self::Pow => a.checked_pow(b.min(128) as u32),
            Self::Remainder => Some(a - quotient()? * b),
            _ => quotient(),
        }
    }

    #[track_caller]
    fn of(self, [a, b]: [Tensor; 2]) -> Result<Tensor> {
        match self {
            Self::Maximum | Self::Minimum => self.call(&[&a, &b]),
            Self::Atan2 => self.call(&[&a.to_float()?, &b.to_float()?]),
            _ => self.call(&[&a.to_signed()?, &b.to_signed()?]),
        }
    }
}

macro_rules! methods {
    ($($(#[$doc:meta])* $name:ident, $broadcast:ident => $function:ident;)*) => {$(
        $(#[$doc])*
        #[track_caller]
        pub fn $name<T: Operand>(&self, rhs: T) -> Result<Self> {
            Binary::$function.of(rhs.side()?.beside(stringify!($name), self)?)
        }

        #[doc = concat!("[`", stringify!($name), "`](Self::", stringify!($name), "), where both sides may broadcast.")]
        #[track_caller]
        pub fn $broadcast(&self, rhs: &Self) -> Result<Self> {
            Binary::$function.of(paired(stringify!($broadcast), self, rhs, Growth::BothSides)?)
        }
    )*};
}

impl Tensor {
    methods! {
        /// The greater of the two, or NaN if either is. Equal ones share the gradient.
        maximum, broadcast_maximum => Maximum;
        /// The lesser of the two, or NaN if either is. Equal ones share the gradient.
        minimum, broadcast_minimum => Minimum;
        /// ⌊a / b⌋, which is Python's `//`.
        floor_divide, broadcast_floor_divide => FloorDivide;
        /// What [`floor_divide`](Self::floor_divide) leaves, with the sign of b. It is Python's `%`.
        remainder, broadcast_remainder => Remainder;
        /// The angle of the point whose y is this tensor, and whose x is `rhs`.
        atan2, broadcast_atan2 => Atan2;
    }

    /// aᵇ, for a tensor or a number b. Integers stay integers, unless b is a fraction or a negative number.
    #[track_caller]
    pub fn pow<T: Operand>(&self, rhs: T) -> Result<Self> {
        match rhs.side()? {
            Side::Number(b) if self.dtype().is_float() || b.value < 0. || b.whole.is_none() => {
                self.powf(b.value)
            }
            b => Binary::Pow.of(b.beside("pow", self)?),
        }
    }

    /// [`pow`](Self::pow), where both sides may broadcast.
    #[track_caller]
    pub fn broadcast_pow(&self, rhs: &Self) -> Result<Self> {
        Binary::Pow.of(paired("broadcast_pow", self, rhs, Growth::BothSides)?)
    }
}
