//! Everything about a model but its weights: the details in its file. See `docs/table-models.md`.

use super::encoder::Encoder;
use super::network::Plan;
use super::outputs::Outputs;
use super::spread::Spread;
use super::validation::Validation;
use crate::limits;
use crate::read::{Aliases, Notation};
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use tealight_core::Result;
use tealight_core::internal::{Checkpoint, check, ensure};

pub(crate) const KIND: &str = "table model";
const DAMAGED: &str =
    "its description does not fit its tensors, so it is damaged; save or copy it again";

#[derive(Debug, Serialize, Deserialize)]
pub(crate) struct Design {
    /// All the training file's columns, and whether their names are only positions.
    pub columns: Vec<String>,
    pub numbered: bool,
    #[serde(default)]
    pub aliases: Aliases,
    #[serde(default)]
    pub reading: Notation,
    /// Positions in `columns`.
    pub target: usize,
    pub inputs: Vec<(usize, Encoder)>,
    pub outputs: Outputs,
    /// Whether a softmax of the outputs means anything. A perceptron's does not.
    pub probabilities: bool,
    /// Which of two classes is the one that is looked for.
    pub positive: Option<usize>,
    #[serde(default)]
    pub members: Vec<Plan>,
    pub validation: Option<Validation>,
    pub spread: Option<Spread>,
}

/// What format version 1 has in place of `members`: networks that are all alike.
#[derive(Deserialize)]
struct Alike {
    inputs: Vec<(IgnoredAny, Cuts)>,
    hidden: Vec<usize>,
    networks: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Cuts {
    Quantity { thresholds: Vec<f64> },
    OneHot(IgnoredAny),
}

impl Design {
    /// Checked before any network is built, so that a file cannot claim more memory than its own size.
    pub fn read(file: &Checkpoint) -> Result<Self> {
        let mut design: Self = file.details(KIND)?;
        let numbers = file.tensors.values().map(|tensor| tensor.elem_count()).sum::<usize>() as f64;
        if file.version() == Some(1) {
            let Alike { inputs, hidden, networks } = file.details(KIND)?;
            let cuts = |(_, cuts)| {
                if let Cuts::Quantity { thresholds } = cuts { thresholds } else { Vec::new() }
            };
            let thresholds = inputs.into_iter().map(cuts).collect();
            let plan = Plan { weight: 1., hidden, straight: false, thresholds, logarithm: None };
            ensure!(
                design.fits(&plan) && networks as f64 * design.size(&plan) == numbers,
                "{DAMAGED}"
            );
            design.members = vec![plan; networks];
            design.positive = (design.outputs.count() == 2).then_some(1);
        }
        let tensors: usize = design.members.iter().map(|plan| 2 * plan.hidden.len() + 2).sum();
        let sound = !design.members.is_empty()
            && design.members.iter().all(|plan| design.fits(plan))
            && design.members.iter().map(|plan| design.size(plan)).sum::<f64>() == numbers
            && tensors == file.tensors.len()
            && design.target < design.columns.len()
            && design.inputs.is_sorted_by(|a, b| a.0 < b.0)
            && design.inputs.iter().all(|(column, _)| *column < design.columns.len())
            && design.spread.as_ref().is_none_or(|spread| spread.is_sound(design.inputs.len()))
            && design.positive.is_none_or(|class| class < 2 && design.outputs.count() == 2)
            && !matches!(design.outputs, Outputs::Number { deviation, .. } if deviation <= 0.);
        ensure!(sound, "{DAMAGED}");
        for (name, tensor) in &file.tensors {
            check::finite_tensor(&format!("{name:?}"), tensor)?;
        }
        Ok(design)
    }

    pub fn widths(&self, plan: &Plan) -> Vec<usize> {
        plan.widths(&self.inputs, &self.outputs)
    }

    fn fits(&self, plan: &Plan) -> bool {
        let mut columns = self.inputs.iter().zip(&plan.thresholds);
        plan.weight > 0.
            && plan.thresholds.len() == self.inputs.len()
            && columns.all(|((_, encoder), cuts)| encoder.is_sound() && cuts.is_sorted())
            && self.widths(plan)[0] <= limits::INPUTS
            && !self.widths(plan).contains(&0)
    }

    /// How many weights and biases a network has.
    fn size(&self, plan: &Plan) -> f64 {
        self.widths(plan).windows(2).map(|pair| (pair[0] as f64 + 1.) * pair[1] as f64).sum()
    }
}
