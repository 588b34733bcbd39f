//! Writing the merged graph as the bytes of a file.

use crate::formula::{Real, Size, Whole};
use crate::graph::{ABSENT, Attribute, Definition, Id, Kind, signed};
use crate::merge::{Extent, Formula, Merged};
use crate::probe::Input;
use crate::proto;
use prost::Message;
use std::collections::HashMap;
use tealight_core::internal::{ensure, numbers};
use tealight_core::{DType, Result, Tensor};

/// The oldest that has all the operators used here, and the version of the format that came with it.
const OPERATOR_SET: i64 = 18;
const FORMAT: i64 = 8;
/// No reader of protocol buffers takes more.
const MOST_BYTES: usize = i32::MAX as usize;

/// ONNX's number for the type in which an input or an output is passed.
fn code(dtype: DType) -> i32 {
    match dtype {
        DType::U8 => 2,
        DType::I16 => 5,
        DType::I32 => 6,
        _ => Kind::of(dtype).code(),
    }
}

#[derive(Default)]
struct Writer {
    graph: proto::Graph,
    /// The settings and the steps of formulas that have been written, each under a key that says what it is.
    shared: HashMap<String, String>,
}

impl Writer {
    fn node(
        &mut self,
        operator: &str,
        input: Vec<String>,
        attributes: &[(&str, Attribute)],
        output: String,
    ) -> String {
        let attribute = |(name, value): &(&str, Attribute)| {
            let blank = proto::Attribute { name: (*name).into(), ..Default::default() };
            match value.clone() {
                Attribute::Float(it) => proto::Attribute { kind: 1, float: Some(it), ..blank },
                Attribute::Int(it) => proto::Attribute { kind: 2, int: Some(it), ..blank },
                Attribute::Text(it) => proto::Attribute { kind: 3, text: Some(it.into()), ..blank },
                Attribute::Ints(ints) => proto::Attribute { kind: 7, ints, ..blank },
                Attribute::Texts(all) => proto::Attribute {
                    kind: 8,
                    texts: all.into_iter().map(Into::into).collect(),
                    ..blank
                },
            }
        };
        let attribute = attributes.iter().map(attribute).collect();
        self.graph.node.push(proto::Node {
            input,
            output: vec![output.clone()],
            op_type: operator.into(),
            attribute,
        });
        output
    }

    fn cast(&mut self, value: String, code: i32, output: String) -> String {
        self.node("Cast", vec![value], &[("to", Attribute::Int(code.into()))], output)
    }

    /// What `write` gives under a new name, unless that has been written before.
    fn once(&mut self, key: String, write: impl FnOnce(&mut Self, String) -> String) -> String {
        if !self.shared.contains_key(&key) {
            let name = write(self, format!("/setting{}", self.shared.len()));
            self.shared.insert(key.clone(), name);
        }
        self.shared[&key].clone()
    }

    fn step(
        &mut self,
        operator: &str,
        inputs: Vec<String>,
        attributes: &[(&str, Attribute)],
    ) -> String {
        let key = format!("{operator}{inputs:?}{attributes:?}");
        self.once(key, |writer, name| writer.node(operator, inputs, attributes, name))
    }

    fn store(&mut self, name: String, dims: &[usize], kind: Kind, raw_data: Vec<u8>) -> String {
        let dims = signed(dims.iter().copied());
        self.graph.initializer.push(proto::Tensor {
            dims,
            data_type: kind.code(),
            name: name.clone(),
            raw_data,
        });
        name
    }

    fn ints(&mut self, values: &[i64], is_list: bool) -> String {
        let (dims, bytes) = (
            Vec::from_iter(is_list.then_some(values.len())),
            values.iter().flat_map(|it| it.to_le_bytes()),
        );
        self.once(format!("{dims:?}{values:?}"), |writer, name| {
            writer.store(name, &dims, Kind::Int, bytes.collect())
        })
    }

    fn float(&mut self, value: f64) -> String {
        let bytes = (value as f32).to_le_bytes();
        self.once(format!("{bytes:?}"), |writer, name| {
            writer.store(name, &[], Kind::Float, bytes.into())
        })
    }

    fn tensor(&mut self, name: String, tensor: &Tensor) -> Result<String> {
        let (kind, mut bytes) = (Kind::of(tensor.dtype()), Vec::new());
        match kind {
            Kind::Float => numbers::<f32>(tensor)?
                .iter()
                .for_each(|it| bytes.extend_from_slice(&it.to_le_bytes())),
            _ => numbers::<i64>(tensor)?
                .iter()
                .for_each(|it| bytes.extend_from_slice(&it.to_le_bytes())),
        }
        Ok(self.store(name, tensor.dims(), kind, bytes))
    }

    /// The number, as a list of one.
    fn whole(&mut self, formula: &Whole, names: &[String]) -> String {
        let join = |writer: &mut Self, operator, all: Vec<String>| {
            all.into_iter()
                .reduce(|a, b| writer.step(operator, vec![a, b], &[]))
                .unwrap_or_default()
        };
        let mut terms = Vec::new();
        for (factor, sizes) in &formula.terms {
            let mut factors = Vec::from_iter((*factor != 1).then(|| self.ints(&[*factor], true)));
            for Size { value, dim } in sizes {
                let all = self.step("Shape", vec![names[*value].clone()], &[]);
                let place = self.ints(&[*dim as i64], true);
                factors.push(self.step("Gather", vec![all, place], &[]));
            }
            terms.push(join(self, "Mul", factors));
        }
        if terms.is_empty() || formula.offset != 0 {
            terms.push(self.ints(&[formula.offset], true));
        }
        let mut number = join(self, "Add", terms);
        for (operator, other) in
            [("Div", formula.divisor), ("Max", formula.least), ("Min", formula.most)]
        {
            if let Some(other) = other.map(|other| self.ints(&[other], true)) {
                number = self.step(operator, vec![number, other], &[]);
            }
        }
        number
    }

    fn formula(&mut self, formula: &Formula, is_list: bool, names: &[String]) -> String {
        let alone = |writer: &mut Self, whole| {
            let inputs = vec![writer.whole(whole, names), writer.ints(&[0], true)];
            writer.step("Squeeze", inputs, &[])
        };
        match formula {
            Formula::Ints(all) if !is_list => alone(self, &all[0]),
            Formula::Ints(all) if all.iter().all(|it| it.terms.is_empty()) => {
                self.ints(&Vec::from_iter(all.iter().map(|it| it.offset)), true)
            }
            Formula::Ints(all) => {
                let parts = all.iter().map(|whole| self.whole(whole, names)).collect();
                self.step("Concat", parts, &[("axis", Attribute::Int(0))])
            }
            Formula::Float(Real { factor, base, power }) => {
                let base = alone(self, base);
                let mut number = self.step(
                    "Cast",
                    vec![base],
                    &[("to", Attribute::Int(Kind::Float.code().into()))],
                );
                for (operator, other) in
                    [("Pow", *power), ("Mul", *factor)].into_iter().filter(|it| it.1 != 1.)
                {
                    let other = self.float(other);
                    number = self.step(operator, vec![number, other], &[]);
                }
                number
            }
        }
    }
}

fn declared(
    name: &str,
    dtype: DType,
    dims: impl Iterator<Item = Result<usize, Option<String>>>,
) -> proto::ValueInfo {
    let dimension = |size: Result<usize, Option<String>>| match size {
        Ok(size) => proto::Dimension { value: Some(size as i64), name: None },
        Err(name) => proto::Dimension { value: None, name },
    };
    let tensor_type = proto::TensorType {
        elem_type: code(dtype),
        shape: proto::Shape { dim: dims.map(dimension).collect() },
    };
    proto::ValueInfo { name: name.into(), kind: proto::Type { tensor_type } }
}

fn check_size(bytes: usize) -> Result<()> {
    ensure!(
        bytes <= MOST_BYTES,
        "cannot export a model of {} MiB, since an ONNX file holds less than 2 GiB; export it in parts, or make it smaller",
        bytes >> 20
    );
    Ok(())
}

pub fn encode(merged: &Merged, inputs: &[Input], outputs: &[&str]) -> Result<Vec<u8>> {
    let stored = merged.values.iter().flatten().map(|value| match &value.definition {
        Definition::Constant { tensor, .. } => {
            tensor.elem_count().saturating_mul(if value.kind == Kind::Float { 4 } else { 8 })
        }
        _ => 0,
    });
    check_size(stored.fold(0, usize::saturating_add))?;

    let (mut writer, mut names) = (Writer::default(), Vec::<String>::new());
    let mut nodes = HashMap::<Id, usize>::new();
    for (id, value) in merged.values.iter().enumerate() {
        let Some(value) = value else {
            names.push(String::new());
            continue;
        };
        let own = format!(
            "/{}{id}",
            value.origin.name.replace(|c: char| !c.is_ascii_alphanumeric(), "_") + "_"
        );
        let name = match (&value.definition, merged.formulas.get(&id)) {
            (&Definition::Input(place), _) => match &inputs[place] {
                Input { name, example, .. } if code(example.dtype()) == value.kind.code() => {
                    name.clone()
                }
                Input { name, .. } => writer.cast(name.clone(), value.kind.code(), own),
            },
            (Definition::Constant { name, tensor }, _) => {
                writer.tensor(name.clone().filter(|it| !it.is_empty()).unwrap_or(own), tensor)?
            }
            (setting, Some(formula)) => writer.formula(
                formula,
                matches!(setting, Definition::Ints { is_list: true, .. }),
                &names,
            ),
            (Definition::Ints { values, is_list }, None) => writer.ints(values, *is_list),
            (Definition::Float(value), None) => writer.float(*value),
            (Definition::Node(node), None) => {
                let inputs = node
                    .inputs
                    .iter()
                    .map(|&it| if it == ABSENT { String::new() } else { names[it].clone() });
                nodes.insert(id, writer.graph.node.len());
                writer.node(node.operator, inputs.collect(), &node.attributes, own)
            }
            (Definition::Further(first), None) => {
                let all = &mut writer.graph.node[nodes[first]].output;
                all.extend((all.len()..id - first).map(|place| format!("{own}_{place}")));
                all.push(own.clone());
                own
            }
        };
        names.push(name);
    }

    let label =
        |input: &Input, dim: usize| input.free.iter().find(|it| it.0 == dim).map(|it| it.1.clone());
    for input @ Input { name, example, .. } in inputs {
        let size = |(dim, &size): (usize, &usize)| {
            label(input, dim).map_or(Ok(size), |name| Err(Some(name)))
        };
        writer.graph.input.push(declared(
            name,
            example.dtype(),
            example.dims().iter().enumerate().map(size),
        ));
    }
    for (&name, (id, dtype, extents)) in outputs.iter().zip(&merged.outputs) {
        match merged.values[*id].as_ref().is_some_and(|value| value.kind.code() == code(*dtype)) {
            true => writer.node("Identity", vec![names[*id].clone()], &[], name.into()),
            false => writer.cast(names[*id].clone(), code(*dtype), name.into()),
        };
        let size = |extent: &Extent| match *extent {
            Extent::Fixed(size) => Ok(size),
            Extent::Like(Size { value, dim }) => {
                Err(inputs.get(value).and_then(|input| label(input, dim)))
            }
            Extent::Other => Err(None),
        };
        writer.graph.output.push(declared(name, *dtype, extents.iter().map(size)));
    }

    let model = proto::Model {
        ir_version: FORMAT,
        producer_name: "tealight".into(),
        producer_version: env!("CARGO_PKG_VERSION").into(),
        graph: proto::Graph { name: "model".into(), ..writer.graph },
        opset_import: proto::OperatorSet { domain: String::new(), version: OPERATOR_SET },
    };
    check_size(model.encoded_len()).map(|()| model.encode_to_vec())
}
