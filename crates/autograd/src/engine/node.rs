//! A node is one recorded operation. It owns its inputs' nodes, so a tape lives as long as a tensor
//! that was computed from it.

use super::mode::{self, Line};
use crate::internal::Stamp;
use crate::{DType, Device, Keeps, Operation, Result, Tensor, candle};
use smallvec::SmallVec;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64, Ordering::Relaxed};

pub(crate) struct Node {
    /// Higher than those of all the nodes that it was computed from.
    pub id: u64,
    /// None for a leaf.
    pub operation: Option<Box<dyn Operation>>,
    pub on_kernels: bool,
    pub line: Line,
    pub inputs: SmallVec<[Input; 3]>,
    pub outputs: SmallVec<[Output; 1]>,
    pub retained: AtomicBool,
}

/// One of a node's outputs.
#[derive(Clone)]
pub(crate) struct Source {
    pub node: Arc<Node>,
    pub index: u32,
    /// For a frozen parameter, which is a constant but can still look up a gradient.
    pub is_muted: bool,
}

pub(crate) struct Input {
    /// None for a constant.
    pub source: Option<Source>,
    pub kept: Option<Kept>,
}

pub(crate) struct Output {
    pub dims: SmallVec<[usize; 4]>,
    pub dtype: DType,
    pub device: Device,
    pub kept: Option<Kept>,
}

/// Numbers that a backward rule will read.
pub(crate) struct Kept {
    pub data: candle::Tensor,
    /// False if they are kept only because they are few, for a picture of the tape.
    pub is_read: bool,
    /// If they can be written, how often they had been at the time.
    pub version: Option<(Arc<Stamp>, u64)>,
}

impl Node {
    /// A new leaf for the numbers of `x`.
    #[track_caller]
    pub fn leaf(x: &Tensor) -> Source {
        let outputs = [Output::new(x, true)].into();
        Source::new(&Self::new(None, false, mode::caller(), SmallVec::new(), outputs), 0)
    }

    /// Makes `outputs` come from a new node. Integers stay constants.
    pub fn record(
        operation: Box<dyn Operation>,
        on_kernels: bool,
        line: Line,
        inputs: &[&Tensor],
        outputs: &mut [Tensor],
    ) {
        let keeps = |what| [what, Keeps::Both].contains(&operation.keeps());
        let (keeps_inputs, keeps_outputs) = (keeps(Keeps::Inputs), keeps(Keeps::Outputs));
        let input = |x: &&Tensor| Input {
            source: x.tracked_source().cloned(),
            kept: (keeps_inputs || !x.requires_grad())
                .then(|| Kept::new(x, keeps_inputs))
                .flatten(),
        };
        let recorded = outputs.iter().map(|y| Output::new(y, keeps_outputs)).collect();
        let node = Self::new(
            Some(operation),
            on_kernels,
            line,
            inputs.iter().map(input).collect(),
            recorded,
        );
        for (index, y) in outputs.iter_mut().enumerate().filter(|(_, y)| y.dtype().is_float()) {
            y.source = Some(Source::new(&node, index));
        }
    }

    fn new(
        operation: Option<Box<dyn Operation>>,
        on_kernels: bool,
        line: Line,
        inputs: SmallVec<[Input; 3]>,
        outputs: SmallVec<[Output; 1]>,
    ) -> Arc<Self> {
        static COUNT: AtomicU64 = AtomicU64::new(0);
        let (id, retained) = (COUNT.fetch_add(1, Relaxed), AtomicBool::new(false));
        Arc::new(Self { id, operation, on_kernels, line, inputs, outputs, retained })
    }

    pub fn is_leaf(&self) -> bool {
        self.operation.is_none()
    }

    pub fn name(&self) -> &'static str {
        self.operation.as_ref().map_or("leaf", |operation| operation.name())
    }

    /// Where its tracked inputs come from.
    pub fn sources(&self) -> impl Iterator<Item = &Source> {
        self.inputs.iter().filter_map(|input| input.source.as_ref())
    }

    fn take_sources(&mut self) -> impl Iterator<Item = Arc<Self>> {
        self.inputs.iter_mut().filter_map(|input| Some(input.source.take()?.node))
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

    pub fn output(&self) -> &Output {
        &self.node.outputs[self.index as usize]
    }
}

impl Output {
    fn new(y: &Tensor, keep: bool) -> Self {
        let (dims, kept) = (SmallVec::from_slice(y.dims()), Kept::new(y, keep));
        Self { dims, dtype: y.dtype(), device: y.device().clone(), kept }
    }

    /// A gradient of zeros, which takes no memory.
    pub fn zeros(&self) -> Result<Tensor> {
        Ok(candle::Tensor::zeros((), self.dtype, &self.device)?.broadcast_as(&*self.dims)?.into())
    }
}

impl Kept {
    /// The most numbers that a picture shows of one tensor.
    pub const FEW: usize = 8;

    fn new(x: &Tensor, is_read: bool) -> Option<Self> {
        let version = || x.stamp.as_ref().map(|stamp| (stamp.clone(), stamp.version()));
        let is_kept = is_read || x.elem_count() <= Self::FEW;
        is_kept.then(|| Self { data: x.data.clone(), is_read, version: version() })
    }

    /// Whether the numbers have been written since.
    pub fn is_stale(&self) -> bool {
        self.version.as_ref().is_some_and(|(stamp, version)| stamp.version() != *version)
    }
}
