//! The layers that a traversal met, with their settings. A summary prints them.

use crate::internal::Identity;
use crate::nn::Activation;
use std::fmt::{self, Display};

/// A module's layers, in field order.
#[derive(Default)]
pub(super) struct Outline {
    pub layers: Vec<Layer>,
    /// The one whose fields are being visited.
    current: Option<usize>,
}

pub(super) struct Layer {
    pub path: String,
    pub identity: Identity,
    pub parent: Option<usize>,
    /// How many tensors come before it.
    pub tensors: usize,
    /// A tuple or a list has several values under one name.
    settings: Vec<(String, Vec<String>)>,
}

impl Outline {
    /// Returns what to [`leave`](Self::leave) with.
    pub fn enter(&mut self, path: &str, identity: Identity, tensors: usize) -> Option<usize> {
        let parent = self.current;
        // A flattened field is part of its owner.
        if parent.is_none_or(|parent| self.layers[parent].path != path) {
            self.current = Some(self.layers.len());
            self.layers.push(Layer {
                path: path.into(),
                identity,
                parent,
                tensors,
                settings: Vec::new(),
            });
        }
        parent
    }

    pub fn leave(&mut self, parent: Option<usize>) {
        self.current = parent;
    }

    pub fn set(&mut self, path: &str, value: &dyn Display) {
        let Some(layer) = self.current.map(|current| &mut self.layers[current]) else { return };
        let name =
            path[layer.path.len()..].split('.').find(|part| !part.is_empty()).unwrap_or_default();
        match layer.settings.last_mut() {
            Some((last, values)) if last == name => values.push(value.to_string()),
            _ => layer.settings.push((name.into(), vec![value.to_string()])),
        }
    }
}

/// As in `Dropout(p=0.5)`.
impl Display for Layer {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let setting = |(name, values): &(String, Vec<String>)| match &values[..] {
            [value] if name.is_empty() => value.clone(),
            [value] => format!("{name}={value}"),
            few if few.len() <= 8 => format!("{name}=({})", few.join(", ")),
            many => format!("{name}=({} values)", many.len()),
        };
        let settings = Vec::from_iter(self.settings.iter().map(setting)).join(", ");
        let kind =
            self.identity.type_name.split('<').next().and_then(|path| path.rsplit("::").next());
        match kind.unwrap_or_default() {
            _ if self.identity.type_name == std::any::type_name::<Activation>() => {
                f.write_str(&settings)
            }
            kind if settings.is_empty() => f.write_str(kind),
            kind => write!(f, "{kind}({settings})"),
        }
    }
}
