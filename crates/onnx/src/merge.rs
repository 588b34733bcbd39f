//! Making one graph of the traces: what they share, less what does nothing, with formulas for the rest.

use crate::formula::{self, Real, Size, Whole, is_constant};
use crate::graph::{ABSENT, Definition, Id, Node, Value, signed};
use crate::tracer::Trace;
use std::collections::HashMap;
use tealight_core::internal::numbers;
use tealight_core::{DType, Result, Shape, Tensor};

pub struct Merged {
    /// None for those that no output needs.
    pub values: Vec<Option<Value>>,
    /// For the settings that follow the sizes.
    pub formulas: HashMap<Id, Formula>,
    /// Each with its dimensions.
    pub outputs: Vec<(Id, DType, Vec<Extent>)>,
}

pub enum Formula {
    Ints(Vec<Whole>),
    Float(Real),
}

pub enum Extent {
    Fixed(usize),
    Like(Size),
    Other,
}

/// The traces, which have been found to be alike.
#[derive(Clone, Copy)]
struct Traces<'a>(&'a [Trace]);

impl Traces<'_> {
    fn dims(self, value: Id) -> Option<Vec<Vec<usize>>> {
        self.0.iter().map(|trace| trace.values[value].dims.clone()).collect()
    }

    /// Each number of a setting, in each trace.
    fn ints(self, value: Id) -> Vec<Vec<i64>> {
        let mut all: Vec<Vec<i64>> = Vec::new();
        for trace in self.0 {
            if let Definition::Ints { values, .. } = &trace.values[value].definition {
                all.resize(values.len(), Vec::new());
                all.iter_mut().zip(values).for_each(|(series, &value)| series.push(value));
            }
        }
        all
    }

    fn floats(self, value: Id) -> Vec<f64> {
        let float = |trace: &Trace| match trace.values[value].definition {
            Definition::Float(float) => Some(float),
            Definition::Ints { ref values, is_list: false } => Some(values[0] as f64),
            _ => None,
        };
        self.0.iter().filter_map(float).collect()
    }

    /// The first place where each series of sizes is found. The inputs come first.
    fn known(self) -> Vec<(Size, Vec<i64>)> {
        let mut known: Vec<(Size, Vec<i64>)> = Vec::new();
        for (value, all) in
            (0..self.0[0].values.len()).filter_map(|value| Some((value, self.dims(value)?)))
        {
            for dim in 0..all[0].len() {
                let series = signed(all.iter().map(|dims| dims[dim]));
                if !is_constant(&series) && known.iter().all(|it| it.1 != series) {
                    known.push((Size { value, dim }, series));
                }
            }
        }
        known
    }

    /// The input that a node always gives back as it is.
    fn passes_on(self, value: Id, Node { operator, inputs, .. }: &Node) -> Option<Id> {
        let always = |number: f64| {
            inputs.get(1).is_some_and(|&it| {
                self.floats(it).iter().filter(|&&it| it == number).count() == self.0.len()
            })
        };
        let keeps_shape =
            || self.dims(value).is_some_and(|dims| Some(dims) == self.dims(inputs[0]));
        let is_idle = match *operator {
            "Reshape" | "Expand" => keeps_shape(),
            // With steps, it may be a reversal.
            "Slice" => inputs.len() == 4 && keeps_shape(),
            "Add" => always(0.),
            "Mul" => always(1.),
            _ => false,
        };
        is_idle.then(|| inputs[0])
    }

    /// Lets an operator that broadcasts by itself do without the `Expand` before it.
    fn unexpand(self, node: &mut Node, values: &[Value]) {
        const BROADCASTING: [&str; 13] = [
            "Add",
            "Sub",
            "Mul",
            "Div",
            "Pow",
            "Max",
            "Min",
            "Where",
            "Equal",
            "Less",
            "LessOrEqual",
            "Greater",
            "GreaterOrEqual",
        ];
        for place in (0..node.inputs.len()).filter(|_| BROADCASTING.contains(&node.operator)) {
            let Definition::Node(Node { operator: "Expand", inputs, .. }) =
                &values[node.inputs[place]].definition
            else {
                continue;
            };
            let expanded = std::mem::replace(&mut node.inputs[place], inputs[0]);
            let fills = |trace: &Trace| {
                let mut shapes =
                    node.inputs.iter().filter_map(|&input| trace.values[input].dims.clone());
                let met = shapes.try_fold(Shape::from(()), |met, dims| {
                    met.broadcast_shape_binary_op(&dims.into(), "").ok()
                });
                met.is_some_and(|met| Some(met.dims()) == trace.values[expanded].dims.as_deref())
            };
            if !self.0.iter().all(fills) {
                node.inputs[place] = expanded;
            }
        }
    }
}

fn is_same(a: &Tensor, b: &Tensor) -> Result<bool> {
    let bits = |x| numbers::<f64>(x).map(|all| all.into_iter().map(f64::to_bits));
    Ok(a.id() == b.id() || (a.dims() == b.dims() && bits(a)?.eq(bits(b)?)))
}

/// The two are one graph, but for their settings and the numbers in their constants.
fn check_alike(first: &Trace, other: &Trace) -> Result<()> {
    let is_alike = |a: &Value, b: &Value| {
        a.dims.as_ref().map(Vec::len) == b.dims.as_ref().map(Vec::len)
            && match (&a.definition, &b.definition) {
                (Definition::Node(a), Definition::Node(b)) => a == b,
                (Definition::Constant { name: a, .. }, Definition::Constant { name: b, .. }) => {
                    a == b
                }
                (Definition::Ints { values: a, .. }, Definition::Ints { values: b, .. }) => {
                    a.len() == b.len()
                }
                (a, b) => std::mem::discriminant(a) == std::mem::discriminant(b),
            }
    };
    let shared = first.values.iter().zip(&other.values).take_while(|(a, b)| is_alike(a, b)).count();
    let mut ends =
        first.outputs.iter().zip(&other.outputs).filter(|(a, b)| (a.0, a.1) != (b.0, b.1));
    let odd = first
        .values
        .get(shared)
        .or(other.values.get(shared))
        .or_else(|| Some(&first.values[ends.next()?.0.0]));
    let Some(odd) = odd else { return Ok(()) };
    Err(odd.origin.refuse(format_args!(
        "the operations change from here on, between a run with {} and one with {}; leave that size fixed with onnx::Export, or do without the loop or the branch on it",
        first.sizes, other.sizes
    )))
}

pub fn merge(all: &[Trace]) -> Result<Merged> {
    all[1..].iter().try_for_each(|other| check_alike(&all[0], other))?;
    let (traces, mut values) = (Traces(all), all[0].values.clone());
    let mut stands_for = Vec::from_iter(0..values.len());
    for id in 0..values.len() {
        let (earlier, later) = values.split_at_mut(id);
        if let Definition::Node(node) = &mut later[0].definition {
            node.inputs
                .iter_mut()
                .filter(|it| **it != ABSENT)
                .for_each(|input| *input = stands_for[*input]);
            traces.unexpand(node, earlier);
            stands_for[id] = traces.passes_on(id, node).unwrap_or(id);
        }
    }

    let known = traces.known();
    let extents = |place: usize| {
        let series = |dim| signed(all.iter().map(|trace| trace.outputs[place].2[dim]));
        let extent =
            |(dim, &size): (usize, &usize)| match known.iter().find(|it| it.1 == series(dim)) {
                _ if is_constant(&series(dim)) => Extent::Fixed(size),
                like => like.map_or(Extent::Other, |it| Extent::Like(it.0)),
            };
        all[0].outputs[place].2.iter().enumerate().map(extent).collect()
    };
    let outputs = all[0].outputs.iter().enumerate();
    let outputs = Vec::from_iter(
        outputs.map(|(place, (value, dtype, _))| (stands_for[*value], *dtype, extents(place))),
    );

    // From the end, since a formula needs the earlier values whose sizes it reads.
    let (mut is_needed, mut formulas) = (vec![false; values.len()], HashMap::new());
    outputs.iter().for_each(|output| is_needed[output.0] = true);
    for id in (0..values.len()).rev() {
        if !is_needed[id] {
            continue;
        }
        let needs = match &values[id].definition {
            Definition::Input(_) => Vec::new(),
            Definition::Further(first) => vec![*first],
            Definition::Node(node) => {
                Vec::from_iter(node.inputs.iter().copied().filter(|&it| it != ABSENT))
            }
            Definition::Constant { tensor, .. } => {
                check_constant(all, id, tensor).map(|()| Vec::new())?
            }
            Definition::Ints { .. } | Definition::Float(_) => {
                let earlier = &known[..known.partition_point(|it| it.0.value < id)];
                let Some(formula) = formula_for(traces, &values, id, earlier)? else { continue };
                let needs = match &formula {
                    Formula::Ints(all) => {
                        all.iter().flat_map(Whole::sizes).map(|it| it.value).collect()
                    }
                    Formula::Float(real) => real.base.sizes().map(|it| it.value).collect(),
                };
                formulas.insert(id, formula);
                needs
            }
        };
        needs.into_iter().for_each(|value| is_needed[value] = true);
    }
    let values =
        values.into_iter().zip(is_needed).map(|(value, is_needed)| is_needed.then_some(value));
    Ok(Merged { values: values.collect(), formulas, outputs })
}

fn check_constant(all: &[Trace], id: Id, tensor: &Tensor) -> Result<()> {
    for other in &all[1..] {
        if let Definition::Constant { tensor: theirs, .. } = &other.values[id].definition
            && !is_same(tensor, theirs)?
        {
            return Err(all[0].values[id].origin.refuse(format_args!(
                "it uses a table of shape {:?} that was not made by tensor operations on this thread, and is another in a run with {}; build it from arange, cut it from a buffer, or leave the sizes fixed with onnx::Export",
                tensor.dims(),
                other.sizes
            )));
        }
    }
    Ok(())
}

/// None for a setting that never changes.
fn formula_for(
    traces: Traces,
    values: &[Value],
    id: Id,
    known: &formula::Known,
) -> Result<Option<Formula>> {
    let refuse = |series: &dyn std::fmt::Debug| {
        values[id].origin.refuse(format_args!(
            "it takes a number that is {series:?} in runs of several sizes, and no simple formula of those; compute it with tensor operations, or leave the sizes fixed with onnx::Export"
        ))
    };
    if let Definition::Float(_) = values[id].definition {
        let series = traces.floats(id);
        if is_constant(&Vec::from_iter(series.iter().map(|it| it.to_bits()))) {
            return Ok(None);
        }
        return formula::real(&series, known)
            .map(|it| Some(Formula::Float(it)))
            .ok_or_else(|| refuse(&series));
    }
    let all = traces.ints(id);
    let varying = all.iter().filter(|series| !is_constant(series)).count();
    // A shape with one size that varies needs no formula, and runtimes optimise it best that way.
    let is_shape = matches!(
        values.get(id + 1),
        Some(Value { definition: Definition::Node(Node { operator: "Reshape", .. }), .. })
    );
    let is_open =
        is_shape && varying == 1 && all.iter().all(|series| series.iter().any(|&size| size > 0));
    let fit = |series: &Vec<i64>| match is_open && !is_constant(series) {
        true => Ok(Whole::constant(-1)),
        false => formula::whole(series, known).ok_or_else(|| refuse(series)),
    };
    (varying > 0).then(|| all.iter().map(fit).collect::<Result<_>>().map(Formula::Ints)).transpose()
}
