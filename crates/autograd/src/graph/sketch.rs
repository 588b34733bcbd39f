//! What the picture notes of each operation as it is recorded. It holds no large tensor, so it can
//! outlast `backward`.

use crate::candle::TensorId;
use crate::engine::Kept;
use crate::ops::view::View;
use crate::variable::Stamp;
use crate::{Operation, Tensor};
use smallvec::SmallVec;
use std::any::Any;
use std::sync::Arc;

/// The most numbers that a picture shows of one tensor.
pub(super) const FEW: usize = 8;

pub(crate) struct Sketch {
    /// Those of the outputs that are small.
    pub(super) values: SmallVec<[Option<Kept>; 1]>,
    /// The inputs that are not tracked, and so have no node to speak for them.
    pub(super) constants: Vec<Glimpse>,
    /// For the leaf of a parameter, which has its name.
    pub(super) stamp: Option<Arc<Stamp>>,
}

pub(super) struct Glimpse {
    pub id: TensorId,
    pub dims: SmallVec<[usize; 4]>,
    pub stamp: Option<Arc<Stamp>>,
    pub value: Option<Kept>,
}

impl Sketch {
    pub fn new(operation: Option<&dyn Operation>, inputs: &[&Tensor], outputs: &[Tensor]) -> Self {
        let value = |y: &Tensor| match operation {
            _ if y.elem_count() > FEW => None,
            // A small view would keep all of a large tensor alive.
            Some(operation) if (operation as &dyn Any).is::<View>() => {
                y.data.force_contiguous().ok().map(|copy| Kept::new(&copy.into()))
            }
            _ => Some(Kept::new(y)),
        };
        let constants = inputs.iter().filter(|x| !x.requires_grad());
        Self {
            values: outputs.iter().map(value).collect(),
            constants: constants.map(|x| Glimpse::of(x)).collect(),
            stamp: if operation.is_none() { outputs[0].stamp() } else { None },
        }
    }
}

impl Glimpse {
    pub fn of(x: &Tensor) -> Self {
        let value = (x.elem_count() <= FEW).then(|| Kept::new(x));
        Self { id: x.id(), dims: SmallVec::from_slice(x.dims()), stamp: x.stamp(), value }
    }
}
