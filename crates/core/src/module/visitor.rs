//! The one traversal, and how it goes through the standard library's types.

use crate::{Buffer, DType, Device, Module, Parameter};
use std::collections::{BTreeMap, HashSet};
use std::fmt::{Display, Write};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

/// Walks a module's fields and keeps track of their dotted names.
#[derive(Default)]
pub struct Visitor {
    path: String,
    found: Contents,
}

impl Visitor {
    /// Visits `module` under `name`.
    pub fn child(&mut self, name: impl Display, module: &(impl Module + ?Sized)) {
        let parent = self.path.len();
        let dot = if parent == 0 { "" } else { "." };
        // Writing to a string cannot fail.
        let _ = write!(self.path, "{dot}{name}");
        module.visit(self);
        self.path.truncate(parent);
    }

    fn tensor(&mut self, tensor: &Parameter, is_buffer: bool) {
        self.found.tensors.push(Entry {
            name: self.path.clone(),
            tensor: tensor.named(&self.path),
            is_buffer,
        });
    }
}

/// Everything that a module holds, in field order.
#[derive(Default)]
pub(super) struct Contents {
    /// A tied tensor is here under each of its names.
    pub tensors: Vec<Entry>,
    pub modes: Vec<Mode>,
}

pub(super) struct Entry {
    pub name: String,
    pub tensor: Parameter,
    pub is_buffer: bool,
}

impl Contents {
    pub fn of(module: &(impl Module + ?Sized)) -> Self {
        let mut visitor = Visitor::default();
        module.visit(&mut visitor);
        visitor.found
    }

    /// Each tensor once, under its first name.
    pub fn distinct(self) -> impl Iterator<Item = Entry> {
        let mut seen = HashSet::new();
        self.tensors.into_iter().filter(move |entry| seen.insert(entry.tensor.id()))
    }
}

/// A field for a layer that behaves differently in training. [`Module::train`] and
/// [`Module::eval`] switch it, and it starts in training mode.
#[derive(Clone, Debug, Default)]
pub struct Mode {
    evaluating: Arc<AtomicBool>,
}

impl Mode {
    /// False after [`Module::eval`].
    pub fn is_training(&self) -> bool {
        !self.evaluating.load(Relaxed)
    }

    pub(super) fn set(&self, training: bool) {
        self.evaluating.store(!training, Relaxed);
    }
}

impl Module for Mode {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.found.modes.push(self.clone());
    }
}

impl Module for Parameter {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.tensor(self, false);
    }
}

impl Module for Buffer {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.tensor(&self.0, true);
    }
}

impl<M: Module> Module for Option<M> {
    fn visit(&self, visitor: &mut Visitor) {
        self.iter().for_each(|module| module.visit(visitor));
    }
}

impl<M: Module> Module for [M] {
    fn visit(&self, visitor: &mut Visitor) {
        self.iter().enumerate().for_each(|(index, module)| visitor.child(index, module));
    }
}

impl<M: Module, const N: usize> Module for [M; N] {
    fn visit(&self, visitor: &mut Visitor) {
        self.as_slice().visit(visitor);
    }
}

impl<M: Module> Module for Vec<M> {
    fn visit(&self, visitor: &mut Visitor) {
        self.as_slice().visit(visitor);
    }
}

impl<M: Module> Module for BTreeMap<String, M> {
    fn visit(&self, visitor: &mut Visitor) {
        self.iter().for_each(|(name, module)| visitor.child(name, module));
    }
}

impl<A: Module, B: Module> Module for (A, B) {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.child(0, &self.0);
        visitor.child(1, &self.1);
    }
}

impl<M: Module + ?Sized> Module for Box<M> {
    fn visit(&self, visitor: &mut Visitor) {
        M::visit(self, visitor);
    }
}

/// A layer that is shared. Its parameters count once, under each name.
impl<M: Module + ?Sized> Module for Arc<M> {
    fn visit(&self, visitor: &mut Visitor) {
        M::visit(self, visitor);
    }
}

impl<T: Send + Sync + ?Sized> Module for std::marker::PhantomData<T> {
    fn visit(&self, _: &mut Visitor) {}
}

macro_rules! holds_nothing {
    ($($plain:ty),*) => {$(
        impl Module for $plain {
            fn visit(&self, _: &mut Visitor) {}
        }
    )*};
}
holds_nothing!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
holds_nothing!((), bool, char, &str, String, DType, Device, crate::nn::Activation);
