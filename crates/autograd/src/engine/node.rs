//! A node is one recorded operation. It owns its inputs' nodes, so a tape lives as long as a tensor
//! that was computed from it.

use super::Rule;
use super::mode::{self, Line};
use crate::graph::Sketch;
use crate::{DType, Device, Tensor};
use smallvec::SmallVec;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, RwLock};

pub(crate) struct Node {
    /// Higher than those of all the nodes that it was computed from.
    pub id: u64,
    pub name: &'static str,
    pub line: Line,
    /// Where each input comes from, or None for a constant. A leaf has no inputs.
    pub inputs: SmallVec<[Option<Source>; 3]>,
    pub outputs: SmallVec<[Slot; 1]>,
    /// None for a leaf, and once `backward` has freed it.
    pub rule: RwLock<Option<Rule>>,
    pub retained: AtomicBool,
    /// For `graph` alone.
    pub sketch: Sketch,
}

/// Which of a node's outputs a tensor is.
#[derive(Clone)]
pub(crate) struct Source {
    pub node: Arc<Node>,
    pub index: u32,
    /// For a frozen parameter, which is a constant but can still look up a gradient.
    pub is_muted: bool,
}

/// What a tensor and its gradient have in common.
pub(crate) struct Slot {
    pub dims: SmallVec<[usize; 4]>,
    pub dtype: DType,
    pub device: Device,
}

impl Node {
    /// A new leaf for the numbers of `x`.
    #[track_caller]
    pub fn leaf(x: &Tensor) -> Source {
        Source::new(&Self::new(None, mode::caller(), &[], std::slice::from_ref(x)), 0)
    }

    /// Makes `outputs` come from a new node. Integers stay constants.
    pub fn record(rule: Rule, line: Line, inputs: &[&Tensor], outputs: &mut [Tensor]) {
        let node = Self::new(Some(rule), line, inputs, outputs);
        for (index, y) in outputs.iter_mut().enumerate().filter(|(_, y)| y.dtype().is_float()) {
            y.source = Some(Source::new(&node, index));
        }
    }

    fn new(rule: Option<Rule>, line: Line, inputs: &[&Tensor], outputs: &[Tensor]) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let operation = rule.as_ref().map(|rule| &*rule.operation);
        let slot = |y: &Tensor| Slot {
            dims: SmallVec::from_slice(y.dims()),
            dtype: y.dtype(),
            device: y.device().clone(),
        };
        Arc::new(Self {
            id: COUNT.fetch_add(1, Relaxed),
            name: operation.map_or("leaf", |operation| operation.name()),
            line,
            inputs: inputs.iter().map(|x| x.tracked_source().cloned()).collect(),
            outputs: outputs.iter().map(slot).collect(),
            sketch: Sketch::new(operation, inputs, outputs),
            rule: RwLock::new(rule),
            retained: AtomicBool::new(false),
        })
    }

    pub fn is_leaf(&self) -> bool {
        self.inputs.is_empty()
    }

    /// Where its tracked inputs come from.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.inputs.iter().flatten()
    }

    fn take_sources(&mut self) -> impl Iterator<Item = Arc<Self>> {
        self.inputs.iter_mut().filter_map(|input| Some(input.take()?.node))
    }
}

/// In a loop, since dropping a long chain by recursion would overflow the stack.
impl Drop for Node {
    fn drop(&mut self) {
        let mut orphans: SmallVec<[_; 8]> = self.take_sources().collect();
        while let Some(node) = orphans.pop() {
            if let Some(mut node) = Arc::into_inner(node) {
                orphans.extend(node.take_sources());
            }
        }
    }
}

impl Source {
    pub fn new(node: &Arc<Node>, index: usize) -> Self {
        Self { node: node.clone(), index: index as u32, is_muted: false }
    }

    pub fn slot(&self) -> &Slot {
        &self.node.outputs[self.index as usize]
    }
}
