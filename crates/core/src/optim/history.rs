//! What L-BFGS remembers: its last moves, and how the gradient changed over each.

use crate::internal::{bail, ensure, numbers};
use crate::{DType, Device, Result, StateDict, Tensor};
use std::collections::VecDeque;

/// The key in a file whose presence says that there is a history.
const POSITIONS: &str = "history.positions";

#[derive(Clone, Default)]
pub(super) struct History {
    /// The parameters that the vectors cover.
    positions: Vec<u32>,
    /// Oldest first.
    pairs: VecDeque<Pair>,
    /// The latest move, and the gradient where it began.
    last: Option<(Tensor, Tensor)>,
}

/// A move, and the change of the gradient over it. The literature calls them s and y.
#[derive(Clone)]
struct Pair {
    shift: Tensor,
    change: Tensor,
    curvature: f64,
}

impl Pair {
    fn new(shift: Tensor, change: Tensor) -> Result<Self> {
        Ok(Self { curvature: dot(&shift, &change)?, shift, change })
    }
}

impl History {
    /// A copy in the dtype and on the device of `weights`, or a fresh start if other parameters train now.
    pub fn for_weights(&self, positions: &[u32], weights: &Tensor) -> Result<Self> {
        if self.positions != positions {
            return Ok(Self { positions: positions.to_vec(), ..Self::default() });
        }
        let mut copy = self.clone();
        let pairs = copy.pairs.iter_mut().map(|pair| [&mut pair.shift, &mut pair.change]);
        for vector in pairs.chain(copy.last.as_mut().map(|(a, b)| [a, b])).flatten() {
            *vector = vector.to_dtype(weights.dtype())?.to_device(weights.device())?;
        }
        Ok(copy)
    }

    pub fn is_empty(&self) -> bool {
        self.last.is_none()
    }

    pub fn note(&mut self, shift: Tensor, gradient_before: Tensor) {
        self.last = Some((shift, gradient_before));
    }

    /// Keeps the latest move if the loss curves upwards along it, given the gradient where it ended.
    pub fn learn(&mut self, gradient: &Tensor, most: usize) -> Result<()> {
        if let Some((shift, before)) = &self.last {
            let pair = Pair::new(shift.clone(), (gradient - before)?)?;
            self.pairs.extend((pair.curvature > 1e-10).then_some(pair));
            self.pairs.drain(..self.pairs.len().saturating_sub(most));
        }
        Ok(())
    }

    /// Minus the gradient times the estimate of the inverse Hessian, by Nocedal's two loops.
    pub fn direction(&self, gradient: &Tensor) -> Result<Tensor> {
        let (mut direction, mut shares) = (gradient.neg()?, Vec::new());
        for Pair { shift, change, curvature } in self.pairs.iter().rev() {
            let share = dot(shift, &direction)? / curvature;
            direction = (direction - change * share)?;
            shares.push(share);
        }
        if let Some(Pair { change, curvature, .. }) = self.pairs.back() {
            direction = (direction * (curvature / dot(change, change)?))?;
        }
        for (Pair { shift, change, curvature }, share) in self.pairs.iter().zip(shares.iter().rev())
        {
            let correction = share - dot(change, &direction)? / curvature;
            direction = (direction + shift * correction)?;
        }
        Ok(direction)
    }

    /// Adds the tensors that a file needs.
    pub fn export(&self, tensors: &mut StateDict) -> Result<()> {
        let Some((shift, gradient)) = self.last.clone() else { return Ok(()) };
        tensors.insert(POSITIONS.into(), Tensor::new(&self.positions[..], &Device::Cpu)?);
        tensors.extend([(key("last", "shift"), shift), (key("last", "gradient"), gradient)]);
        for (index, Pair { shift, change, .. }) in self.pairs.iter().cloned().enumerate() {
            tensors.extend([(key(index, "shift"), shift), (key(index, "change"), change)]);
        }
        Ok(())
    }

    /// The history in a file's tensors, checked against the parameters' `sizes`.
    pub fn import(tensors: &StateDict, sizes: &[usize]) -> Result<Self> {
        let Some(positions) = tensors.get(POSITIONS) else { return Ok(Self::default()) };
        let positions = numbers::<u32>(positions)?;
        ensure!(
            positions.iter().all(|&position| (position as usize) < sizes.len()),
            "its history is for parameters that it does not have, so it is damaged"
        );
        let len: usize = positions.iter().map(|&position| sizes[position as usize]).sum();
        let vector = |key: String| match tensors.get(&key) {
            Some(it) if it.dims() == [len] && matches!(it.dtype(), DType::F32 | DType::F64) => {
                Ok(it.clone())
            }
            _ => bail!("it has no {key} of shape [{len}], so it is damaged"),
        };
        let indices = (0..).take_while(|index| tensors.contains_key(&key(index, "shift")));
        let pair = |index| Pair::new(vector(key(index, "shift"))?, vector(key(index, "change"))?);
        let last = (vector(key("last", "shift"))?, vector(key("last", "gradient"))?);
        Ok(Self { positions, pairs: indices.map(pair).collect::<Result<_>>()?, last: Some(last) })
    }
}

fn key(pair: impl std::fmt::Display, vector: &str) -> String {
    format!("history.{pair}.{vector}")
}

pub(super) fn number(scalar: &Tensor) -> Result<f64> {
    Ok(numbers::<f64>(scalar)?[0])
}

pub(super) fn dot(a: &Tensor, b: &Tensor) -> Result<f64> {
    number(&(a * b)?.sum_all()?)
}
