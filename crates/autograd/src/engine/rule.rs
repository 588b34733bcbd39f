//! What a node needs in order to send a gradient back: the operation, and the values that it kept.

use super::{Parts, Pass, mode};
use crate::kernels::{Shortcut, recorded_backward};
use crate::random::{self, Generator};
use crate::variable::Hold;
use crate::{Keeps, Operation, Result, Tensor, candle, trace};
use smallvec::SmallVec;

pub(crate) struct Rule {
    pub operation: Box<dyn Operation>,
    pub inputs: SmallVec<[Option<Kept>; 3]>,
    pub outputs: SmallVec<[Option<Kept>; 1]>,
    /// A kernel's faster way to the first derivative.
    shortcut: Option<Shortcut>,
    /// As it was before `forward`, if that drew random numbers.
    generator: Option<Box<Generator>>,
}

/// Numbers that will be read later.
pub(crate) struct Kept {
    pub data: candle::Tensor,
    pub hold: Option<Hold>,
    /// How often they had been written at the time.
    version: u64,
}

impl Rule {
    pub fn new(
        operation: Box<dyn Operation>,
        shortcut: Option<Shortcut>,
        generator: Option<Box<Generator>>,
        inputs: &[&Tensor],
        outputs: &[Tensor],
    ) -> Self {
        let keeps = operation.keeps();
        let input = |x: &&Tensor| match keeps {
            Keeps::Inputs | Keeps::Both => Some(Kept::new(x)),
            Keeps::Integers if x.dtype().is_int() => Some(Kept::new(x)),
            _ => None,
        };
        let output = |y| matches!(keeps, Keeps::Outputs | Keeps::Both).then(|| Kept::new(y));
        let (inputs, outputs) =
            (inputs.iter().map(input).collect(), outputs.iter().map(output).collect());
        Self { operation, inputs, outputs, shortcut, generator }
    }

    pub fn apply(&self, pass: &Pass) -> Result<Parts> {
        match (self.shortcut.as_ref().filter(|_| !trace::is_on()), &self.generator) {
            (Some(shortcut), _) if !mode::is_recording() => shortcut(pass),
            (Some(_), _) => recorded_backward(&*self.operation, pass)
                .unwrap_or_else(|| self.operation.backward(pass)),
            (_, Some(generator)) => random::redrawing(generator, || self.operation.backward(pass)),
            _ => self.operation.backward(pass),
        }
    }
}

impl Kept {
    pub fn new(x: &Tensor) -> Self {
        let hold = x.hold.clone();
        Self { data: x.data.clone(), version: hold.as_ref().map_or(0, Hold::version), hold }
    }

    /// Whether the numbers have been written since.
    pub fn is_stale(&self) -> bool {
        self.hold.as_ref().is_some_and(|hold| hold.version() != self.version)
    }

    pub fn tensor(&self) -> Tensor {
        Tensor { data: self.data.clone(), source: None, hold: self.hold.clone() }
    }
}
