//! The tape as boxes and arrows.

mod sketch;

use crate::candle::TensorId;
use crate::engine::{Gradients, Node, Source, Tape, walk};
use crate::internal::{numbers, printable};
use crate::{Tensor, anomaly, no_grad};
pub(crate) use sketch::Sketch;
use sketch::{FEW, Glimpse};
use std::collections::{BTreeSet, HashSet};
use std::fmt;

/// More than this would not make a picture.
const MOST_BOXES: usize = 100;

/// The tape behind `loss`: each operation with its shape, each parameter under its name, and the
/// values and gradients of tensors with up to 8 numbers. Of a large tape it shows the 100 nearest boxes.
///
/// A parameter has a name once its module has been traversed, as by `parameters()`. Drawing frees
/// nothing. After `backward` the boxes and values remain, but the gradients cannot be found again.
///
/// ```
/// # use tealight_autograd::{Device, Tensor, graph};
/// let x = Tensor::new(3f32, &Device::Cpu)?.with_grad()?;
/// let graphviz = graph(&x.sqr()?).label(&x, "x").to_string();
/// assert!(graphviz.contains(r"x\nleaf []\nvalue 3\ngrad 6"));
/// # Ok::<(), tealight_autograd::Error>(())
/// ```
pub fn graph(loss: &Tensor) -> Graph {
    let mut graph = Graph { boxes: Vec::new(), arrows: BTreeSet::new() };
    let Some(root) = loss.tracked_source() else {
        graph.place(Key::Constant(loss.id()), || Item::constant(&Glimpse::of(loss)));
        return graph;
    };
    graph.place(Key::of(root), || Item::of(root));
    // Breadth first, so that what is cut off is furthest from the loss.
    let (mut shown, mut next) = (vec![(0, root)], 0);
    while let Some(&(to, source)) = shown.get(next) {
        let mut constants = source.node.sketch.constants.iter();
        for input in &source.node.inputs {
            let known = graph.boxes.len();
            let from = match input {
                Some(source) => graph.place(Key::of(source), || Item::of(source)),
                None => match constants.next() {
                    Some(it) => graph.place(Key::Constant(it.id), || Item::constant(it)),
                    None => continue,
                },
            };
            graph.arrows.insert((from, to));
            let is_new = from == known && graph.boxes[from].key != Key::Rest;
            shown.extend(input.as_ref().filter(|_| is_new).map(|source| (from, source)));
        }
        next += 1;
    }

    let ids = HashSet::<_>::from_iter(shown.iter().map(|(_, source)| source.node.id));
    if let Some(rest) = graph.boxes.get_mut(MOST_BOXES) {
        let hidden = Node::ancestry([root], 0).len() - ids.len();
        rest.lines = vec![format!("cut short: {hidden} more operations and leaves")];
    }
    shown.retain(|(_, source)| source.slot().dims.iter().product::<usize>() <= FEW);
    let small = HashSet::<_>::from_iter(shown.iter().map(|(_, source)| source.node.id));
    let oldest = small.iter().copied().min().unwrap_or(u64::MAX);
    let back = || {
        let seeds = [(root, loss.ones_like()?)];
        walk(seeds, |node| node.id >= oldest, |node| small.contains(&node.id), Tape::Whole)
    };
    let gradients = anomaly::unwatched(|| no_grad(back)).unwrap_or_else(|_| {
        let is_freed =
            |node: &&Node| !node.is_leaf() && node.rule.read().is_ok_and(|it| it.is_none());
        let why: &[&str] = match Node::ancestry([root], oldest).iter().any(is_freed) {
            true => &[
                "no gradients: backward has freed the tape",
                "draw it first, or use backward_retaining",
            ],
            false => &["backward fails, so no gradients are shown"],
        };
        graph.boxes[0].lines.extend(why.iter().copied().map(String::from));
        Gradients::default()
    });
    for (place, source) in shown {
        graph.boxes[place]
            .lines
            .extend(gradients.at(source).and_then(|grad| spelled("grad", grad)));
    }
    graph
}

/// What [`graph`] gives. It prints as Graphviz text, and `plot::Tape` draws it.
#[derive(Clone, Debug)]
#[must_use]
pub struct Graph {
    boxes: Vec<Item>,
    arrows: BTreeSet<(usize, usize)>,
}

#[derive(Clone, Debug)]
struct Item {
    key: Key,
    role: Role,
    name: Option<String>,
    lines: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Key {
    /// A node's id, and which of its outputs.
    Tracked(u64, u32),
    Constant(TensorId),
    /// All that is cut off.
    Rest,
}

/// What a box stands for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    /// Something that gets a gradient.
    Leaf,
    /// A result.
    Operation,
    /// An input that is not tracked, or a note.
    Constant,
}

impl Role {
    /// The colour of its boxes.
    pub fn fill(self) -> &'static str {
        match self {
            Self::Leaf => "#fdebc8",
            Self::Operation => "#dcebf7",
            Self::Constant => "#f2f2f2",
        }
    }
}

impl Key {
    fn of(source: &Source) -> Self {
        Self::Tracked(source.node.id, source.index)
    }
}

impl Item {
    fn of(source: &Source) -> Self {
        let (node, sketch) = (&source.node, &source.node.sketch);
        let what = if sketch.stamp.is_some() { "parameter" } else { node.name };
        let value = sketch.values[source.index as usize].as_ref();
        let value = value.filter(|kept| node.is_leaf() || !kept.is_stale());
        let value = value.and_then(|kept| spelled("value", &kept.tensor()));
        Self {
            key: Key::of(source),
            role: if node.is_leaf() { Role::Leaf } else { Role::Operation },
            name: sketch.stamp.as_ref().and_then(|stamp| stamp.name()),
            lines: [format!("{what} {:?}", source.slot().dims)].into_iter().chain(value).collect(),
        }
    }

    fn constant(x: &Glimpse) -> Self {
        let value = x.value.as_ref().filter(|kept| !kept.is_stale());
        let value = value.and_then(|kept| spelled("value", &kept.tensor()));
        Self {
            key: Key::Constant(x.id),
            role: Role::Constant,
            name: x.stamp.as_ref().and_then(|stamp| stamp.name()),
            lines: [format!("constant {:?}", x.dims)].into_iter().chain(value).collect(),
        }
    }
}

/// The numbers of a small tensor, to four digits.
fn spelled(what: &str, x: &Tensor) -> Option<String> {
    let short = |x: f64| match format!("{x:.3e}").parse().unwrap_or(x) + 0. {
        x if x == 0. || (1e-3..1e6).contains(&x.abs()) => format!(" {x}"),
        x => format!(" {x:e}"),
    };
    let all = (x.elem_count() <= FEW).then(|| numbers(x).ok())??;
    Some(what.to_owned() + &String::from_iter(all.into_iter().map(short)))
}

impl Graph {
    /// Writes `text` on the box of `x`, if it has one.
    pub fn label(mut self, x: &Tensor, text: impl fmt::Display) -> Self {
        let key = x.tracked_source().map_or(Key::Constant(x.id()), Key::of);
        if let Some(item) = self.boxes.iter_mut().find(|item| item.key == key) {
            item.name = Some(text.to_string());
        }
        self
    }

    /// Each box's role, name and other lines. The name is printable.
    #[doc(hidden)]
    pub fn boxes(&self) -> impl Iterator<Item = (Role, Option<String>, &[String])> {
        self.boxes.iter().map(|item| (item.role, item.name.as_deref().map(printable), &*item.lines))
    }

    /// From each input's box to its operation's.
    #[doc(hidden)]
    pub fn arrows(&self) -> impl Iterator<Item = (usize, usize)> {
        self.arrows.iter().copied()
    }

    /// The number of the box with this key. If it is new, it is made or else counted among the rest.
    fn place(&mut self, key: Key, make: impl FnOnce() -> Item) -> usize {
        let rest = || Item { key: Key::Rest, role: Role::Constant, name: None, lines: Vec::new() };
        match (self.boxes.iter().position(|item| item.key == key), self.boxes.len()) {
            (Some(place), _) => return place,
            (None, ..MOST_BOXES) => self.boxes.push(make()),
            (None, MOST_BOXES) => self.boxes.push(rest()),
            (None, _) => {}
        }
        self.boxes.len() - 1
    }
}

/// Graphviz's DOT language.
impl fmt::Display for Graph {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        // Graphviz reads backslashes and HTML's entities even within quotes.
        let quoted =
            |line: &String| line.replace('\\', r"\\").replace('"', "\\\"").replace('&', "&amp;");
        writeln!(f, "digraph tape {{")?;
        writeln!(f, r#"  node [shape=box, style="rounded,filled", fontname="sans-serif"];"#)?;
        for (place, (role, name, lines)) in self.boxes().enumerate() {
            let label = Vec::from_iter(name.iter().chain(lines).map(quoted)).join(r"\n");
            writeln!(f, r#"  n{place} [label="{label}", fillcolor="{}"];"#, role.fill())?;
        }
        self.arrows().try_for_each(|(from, to)| writeln!(f, "  n{from} -> n{to};"))?;
        writeln!(f, "}}")
    }
}
