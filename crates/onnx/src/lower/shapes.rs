//! Operations that move, pick, sort and reduce numbers.

use super::{Call, Lower, Lowered, NO_FORM, one};
use crate::graph::{Attribute::Int, Attribute::Text, Definition, Id, Kind};
use tealight_core::Scatter;
use tealight_core::internal::ops::*;

impl Lower for View {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x, dims) = (call.g, call.values[0], call.dims(0));
        one(match *self {
            Self::Alias => x,
            Self::Reshape(ref to) => g.reshape(x, to.dims()),
            Self::Squeeze(dim) => g.op("Squeeze", [x, g.sizes(&[dim])]),
            Self::Unsqueeze(dim) => g.op("Unsqueeze", [x, g.sizes(&[dim])]),
            Self::Transpose(a, b) => g.permute(
                x,
                (0..dims.len()).map(|dim| {
                    if dim == a {
                        b
                    } else if dim == b {
                        a
                    } else {
                        dim
                    }
                }),
            ),
            Self::Permute(ref order) if order.is_sorted() => x,
            Self::Permute(ref order) => g.permute(x, order.iter().copied()),
            Self::Broadcast(ref to) => g.expand(x, to.dims()),
            Self::Cut(Cut::Ranges(ref ranges)) => {
                let list = |part: fn(&(usize, std::ops::Range<usize>)) -> usize| {
                    g.sizes(&Vec::from_iter(ranges.iter().map(part)))
                };
                g.op("Slice", [x, list(|it| it.1.start), list(|it| it.1.end), list(|it| it.0)])
            }
            Self::Cut(Cut::Windows { dim, size, step }) => {
                let starts = g.op("Unsqueeze", [g.range(dims[dim] + 1 - size, step), g.ints([1])]);
                let windows = g.along("Gather", &[x, g.op("Add", [starts, g.range(size, 1)])], dim);
                g.permute(windows, (0..=dims.len()).filter(|&it| it != dim + 1).chain([dim + 1]))
            }
        })
    }
}

impl Lower for Cat {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.along("Concat", &call.all(), self.dim))
    }
}

impl Lower for Flip {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, each) = (call.g, |value: i64| call.g.ints(vec![value; self.0.len()]));
        match self.0.is_empty() {
            true => one(call.x(0)),
            false => one(
                g.op("Slice", [call.x(0), each(-1), each(-i64::MAX), g.sizes(&self.0), each(-1)])
            ),
        }
    }
}

/// The runtime checks the range.
impl Lower for Indices {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x) = (call.g, call.x(0));
        if !self.wraps {
            return one(x);
        }
        one(g.op(
            "Where",
            [g.op("Less", [x, g.int(0)]), g.op("Add", [x, g.int(self.size as i64)]), x],
        ))
    }
}

impl Lower for IndexSelect {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.along("Gather", &call.all(), self.0))
    }
}

impl Lower for IndexSum {
    fn lower(&self, call: &Call) -> Lowered {
        let (g, x, mut dims) = (call.g, call.x(0), call.dims(0).to_vec());
        let line =
            Vec::from_iter((0..dims.len()).map(|dim| if dim == self.dim { dims[dim] } else { 1 }));
        let places = g.expand(g.reshape(call.x(1), &line), &dims);
        dims[self.dim] = self.size;
        let zeros = g.expand(g.cast(g.int(0), g.kind(x)), &dims);
        one(g.with(
            "ScatterElements",
            &[zeros, places, x],
            [("axis", Int(self.dim as i64)), ("reduction", Text("add"))],
        ))
    }
}

impl Lower for Gather {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.along("GatherElements", &call.all(), self.0))
    }
}

impl Lower for Placing {
    fn lower(&self, call: &Call) -> Lowered {
        let reduction = match self.how {
            None => "none",
            Some(Scatter::Sum) => "add",
            Some(Scatter::Prod) => "mul",
            Some(Scatter::Amax) => "max",
            Some(Scatter::Amin) => "min",
            Some(_) => return Err(NO_FORM),
        };
        one(call.g.with(
            "ScatterElements",
            &call.all(),
            [("axis", Int(self.dim as i64)), ("reduction", Text(reduction))],
        ))
    }
}

impl Lower for Order {
    fn lower(&self, call: &Call) -> Lowered {
        let settings = [("axis", Int(self.dim as i64)), ("largest", Int(self.descending.into()))];
        let values = call.g.with("TopK", &[call.x(0), call.g.sizes(&[self.count])], settings);
        one(call.g.add(Definition::Further(values), Kind::Int))
    }
}

impl Lower for Search {
    fn lower(&self, _: &Call) -> Lowered {
        Err(match self {
            Self::Sorted { .. } => NO_FORM,
            _ => {
                "the size of its result depends on the input's numbers, as with any mask in i or masked_select; keep all places, and use masked_fill or where_cond"
            }
        })
    }
}

fn reduced(call: &Call, operator: &'static str, over: &Over) -> Id {
    match over.dims.is_empty() {
        true => call.x(0),
        false => call.g.with(
            operator,
            &[call.x(0), call.g.sizes(&over.dims)],
            [("keepdims", Int(over.keep.into()))],
        ),
    }
}

impl Lower for Sum {
    fn lower(&self, call: &Call) -> Lowered {
        one(reduced(call, "ReduceSum", &self.0))
    }
}

impl Lower for Extreme {
    fn lower(&self, call: &Call) -> Lowered {
        one(reduced(call, if self.0 == End::Max { "ReduceMax" } else { "ReduceMin" }, &self.1))
    }
}

impl Lower for ArgExtreme {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.along(if self.0 == End::Max { "ArgMax" } else { "ArgMin" }, &call.all(), self.1))
    }
}

impl Lower for Cumsum {
    fn lower(&self, call: &Call) -> Lowered {
        one(call.g.op("CumSum", [call.x(0), call.g.int(self.0 as i64)]))
    }
}
