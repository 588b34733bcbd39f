//! A model's weights, and programs that load them.

use crate::cloud::Cloud;
use crate::network::Model;
use crate::setup::{Activation, Input};
use anyhow::Result;
use serde::Serialize;
use tealight::{perceptron::Perceptron, prelude::*};

#[derive(Serialize)]
pub struct Export {
    weights: Vec<u8>,
    rust: String,
    python: String,
    /// What the programs print, as the page works it out: a point, and the model's answer.
    expected: Vec<([f64; 2], Vec<f32>)>,
}

/// The points that the programs try.
struct Samples<'a> {
    cloud: &'a Cloud,
    /// In the user's units.
    values: Vec<[f64; 2]>,
}

impl Export {
    /// The programs try the point in `focus` first.
    pub fn of_network(model: &Model, cloud: &Cloud, focus: usize) -> Result<Self> {
        let samples = Samples::new(cloud, focus);
        let single = model.classes == 2;
        let chances = model.chances(&samples.places())?;
        let answers = chances.into_iter().map(|chances| chances[usize::from(single)..].to_vec());

        let [rust_inputs, python_inputs] = [0, 1].map(|language| {
            let inputs = model.design.inputs.iter().map(|&input| formulas(input)[language]);
            inputs.collect::<Vec<_>>().join(", ")
        });
        let between = format!("    nn.{}(),\n", python_name(model.design.activation));
        let layers = model
            .widths
            .windows(2)
            .map(|pair| format!("    nn.Linear({}, {}),\n", pair[0], pair[1]));
        let [rust_chances, python_chances] = match single {
            true => ["sigmoid(&net.forward(&inputs)?)", "sigmoid()"],
            false => ["softmax(&net.forward(&inputs)?, 0)", "softmax(0)"],
        };
        let rust = include_str!("network.rs.txt")
            .replace("$WIDTHS", &format!("{:?}", model.widths))
            .replace("$ACTIVATION", &format!("{:?}", model.design.activation.layer()))
            .replace("$INPUTS", &rust_inputs)
            .replace("$CHANCES", rust_chances);
        let python = include_str!("network.py.txt")
            .replace("$LAYERS", &layers.collect::<Vec<_>>().join(&between))
            .replace("$INPUTS", &python_inputs)
            .replace("$CHANCES", python_chances);
        let classes = &cloud.classes[usize::from(single)..];
        samples.export(&model.net, [&rust, &python], classes, answers.collect())
    }

    pub fn of_perceptron(perceptron: &Perceptron, cloud: &Cloud, positive: usize) -> Result<Self> {
        let samples = Samples::new(cloud, 0);
        let x = samples.places().into_flattened();
        let x = Tensor::from_vec(x, (samples.values.len(), 2), &Device::Cpu)?;
        let programs = [include_str!("perceptron.rs.txt"), include_str!("perceptron.py.txt")];
        let class = &cloud.classes[positive..=positive];
        samples.export(perceptron, programs, class, perceptron.forward(&x)?.to_vec2()?)
    }
}

impl<'a> Samples<'a> {
    /// Four points from all over the list.
    fn new(cloud: &'a Cloud, first: usize) -> Self {
        let (len, [across, up]) = (cloud.points.len(), &cloud.axes);
        // An odd stride does not fall in step with two classes that take turns.
        let stride = (len / 5) | 1;
        let points = (0..len.min(4)).map(|n| cloud.points[(first + n * stride) % len]);
        Self {
            cloud,
            values: points.map(|point| [across.value(point.x), up.value(point.y)]).collect(),
        }
    }

    fn places(&self) -> Vec<[f32; 2]> {
        let [across, up] = &self.cloud.axes;
        self.values.iter().map(|&[x, y]| [across.coordinate(x), up.coordinate(y)]).collect()
    }

    /// Names go in last and only into comments, escaped, so that none can become code.
    fn export(
        self,
        model: &impl Module,
        [rust, python]: [&str; 2],
        classes: &[String],
        answers: Vec<Vec<f32>>,
    ) -> Result<Export> {
        let quoted = |name: &String| format!("{name:?}").replace('$', "\\u{24}");
        let classes = classes.iter().map(quoted).collect::<Vec<_>>().join(", ");
        let [across, up] = &self.cloud.axes;
        let scaled = |variable: &str, centre: f64, scale: f64| {
            let sign = if centre < 0. { '+' } else { '-' };
            format!("({variable} {sign} {:?}) / {scale:?}", centre.abs())
        };
        let (x, y) = (scaled("x", across.centre, across.scale), scaled("y", up.centre, up.scale));
        let note =
            format!("{} and {}, scaled as in training.", quoted(&across.name), quoted(&up.name));
        let is_scaled = [across, up].iter().any(|axis| (axis.centre, axis.scale) != (0., 1.));
        let fill = |program: &str, scaling: String| {
            program
                .replace("$POINTS", &format!("{:?}", self.values))
                .replace("$SCALING", if is_scaled { &scaling } else { "" })
                .replace("$CLASSES", &format!("class {classes}"))
        };
        Ok(Export {
            weights: model.to_bytes()?,
            rust: fill(rust, format!("\n        // {note}\n        let (x, y) = ({x}, {y});")),
            python: fill(python, format!("\n    # {note}\n    x, y = {x}, {y}")),
            expected: self.values.into_iter().zip(answers).collect(),
        })
    }
}

/// In Rust and in Python.
fn formulas(input: Input) -> [&'static str; 2] {
    match input {
        Input::X => ["x"; 2],
        Input::Y => ["y"; 2],
        Input::Xx => ["x * x"; 2],
        Input::Yy => ["y * y"; 2],
        Input::Xy => ["x * y"; 2],
        Input::SinX => ["(std::f64::consts::PI * x).sin()", "(torch.pi * x).sin()"],
        Input::SinY => ["(std::f64::consts::PI * y).sin()", "(torch.pi * y).sin()"],
    }
}

fn python_name(activation: Activation) -> &'static str {
    match activation {
        Activation::Tanh => "Tanh",
        Activation::Relu => "ReLU",
        Activation::Sigmoid => "Sigmoid",
        Activation::Gelu => "GELU",
        Activation::Silu => "SiLU",
        Activation::LeakyRelu => "LeakyReLU",
    }
}
