//! The one traversal, and how it goes through the standard library's types.

use super::outline::Outline;
use crate::internal::Identity;
use crate::{Buffer, DType, Device, Mode, Module, Parameter, nn::Activation};
use std::collections::{BTreeMap, HashSet};
use std::fmt::{Display, Write};
use std::sync::Arc;

/// Walks a module's fields and keeps track of their dotted names.
#[derive(Default)]
pub struct Visitor {
    path: String,
    found: Contents,
    /// Only a summary asks for the layers.
    outline: Option<Outline>,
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

    /// Makes `layer` a row of the summary. `fields` visits what it holds.
    pub fn layer(&mut self, layer: &(impl Module + ?Sized), fields: impl FnOnce(&mut Self)) {
        let (path, tensors) = (&self.path, self.found.tensors.len());
        let outer = self.outline.as_mut().map(|it| it.enter(path, Identity::of(layer), tensors));
        fields(self);
        self.outline.iter_mut().zip(outer).for_each(|(outline, outer)| outline.leave(outer));
    }

    /// Shows `value` in the summary, as a setting of the enclosing layer under the current name.
    pub fn setting(&mut self, value: impl Display) {
        self.outline.iter_mut().for_each(|outline| outline.set(&self.path, &value));
    }

    fn tensor(&mut self, tensor: &Parameter, role: Role) {
        let (name, tensor) = (self.path.clone(), tensor.named(&self.path));
        self.found.modes.push(tensor.mode().clone());
        self.found.tensors.push(Entry { name, tensor, role });
    }
}

/// Everything that a module holds, in field order.
#[derive(Default)]
pub(crate) struct Contents {
    /// A tied tensor is here under each of its names.
    pub tensors: Vec<Entry>,
    /// The layers', and one for each tensor, so that a layer with no `Mode` still has its say.
    pub modes: Vec<Mode>,
}

pub(crate) struct Entry {
    pub name: String,
    pub tensor: Parameter,
    pub role: Role,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Role {
    Parameter,
    Buffer,
    UnsavedBuffer,
}

impl Contents {
    pub fn of(module: &(impl Module + ?Sized)) -> Self {
        let mut visitor = Visitor::default();
        module.visit(&mut visitor);
        visitor.found
    }

    pub(super) fn outlined(module: &(impl Module + ?Sized)) -> (Self, Outline) {
        let mut visitor = Visitor { outline: Some(Outline::default()), ..Visitor::default() };
        module.visit(&mut visitor);
        (visitor.found, visitor.outline.unwrap_or_default())
    }

    /// The tensors that a state dict has.
    pub fn saved(mut self) -> Vec<Entry> {
        self.tensors.retain(|entry| entry.role != Role::UnsavedBuffer);
        self.tensors
    }

    /// Each tensor once, under its first name.
    pub fn distinct(self) -> impl Iterator<Item = Entry> {
        let mut seen = HashSet::new();
        self.tensors.into_iter().filter(move |entry| seen.insert(entry.tensor.id()))
    }
}

impl Module for Mode {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.found.modes.push(self.clone());
    }
}

impl Module for Parameter {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.tensor(self, Role::Parameter);
    }
}

impl Module for Buffer {
    fn visit(&self, visitor: &mut Visitor) {
        visitor
            .tensor(&self.tensor, if self.is_saved { Role::Buffer } else { Role::UnsavedBuffer });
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

impl Module for () {
    fn visit(&self, _: &mut Visitor) {}
}

impl Module for Activation {
    fn visit(&self, visitor: &mut Visitor) {
        visitor.layer(self, |visitor| visitor.setting(format_args!("{self:?}")));
    }
}

macro_rules! settings {
    ($($plain:ty),*) => {$(
        impl Module for $plain {
            fn visit(&self, visitor: &mut Visitor) {
                visitor.setting(format_args!("{self:?}"));
            }
        }
    )*};
}
settings!(u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize, f32, f64);
settings!(bool, char, &str, String, DType, Device);
