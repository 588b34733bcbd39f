//! The network, and the pictures that are made of it.

mod descent;
mod model;
mod probe;
mod regions;
mod score;
mod trainer;
mod unfolding;
mod watch;

pub use model::Model;
pub use probe::Focus;
pub use trainer::{Memory, Trainer};

use crate::cloud::{Cloud, Window};
use anyhow::Result;
use serde::Serialize;

/// All that the page shows of the network at one moment.
#[derive(Serialize)]
pub struct Frame {
    progress: trainer::Progress,
    regions: regions::Regions,
    /// For each neuron of each layer, from the inputs to the outputs.
    maps: Vec<Vec<Vec<i8>>>,
    unfolding: unfolding::Unfolding,
    probe: probe::Probe,
    descent: Option<descent::Written>,
}

impl Trainer {
    pub fn frame(&mut self, cloud: &Cloud, focus: &Focus) -> Result<Frame> {
        let descent = self.descent.as_ref().map(|step| step.written(&self.model, focus.neuron));
        Ok(Frame {
            progress: self.progress.clone(),
            regions: regions::Regions::new(&self.model, &cloud.window)?,
            maps: maps(&self.model, &cloud.window)?,
            unfolding: unfolding::Unfolding::new(&self.model, cloud, &mut self.plane)?,
            probe: probe::Probe::new(&self.model, cloud, focus)?,
            descent: descent.transpose()?,
        })
    }
}

/// Each neuron's value all over the window, on a square grid and as a percentage of its largest.
/// The outputs are probabilities instead; a single one runs from -100 to 100.
fn maps(model: &Model, window: &Window) -> Result<Vec<Vec<Vec<i8>>>> {
    let grid = window.grid(if model.design.hidden.iter().sum::<usize>() > 40 { 20 } else { 36 });
    let mut maps = Vec::new();
    for layer in model.layers(&grid)? {
        let map = |unit: usize| {
            let values = layer.rows().map(|row| row[unit]);
            let largest =
                values.clone().fold(f32::MIN_POSITIVE, |most, value| value.abs().max(most));
            values.map(|value| (value / largest * 100.) as i8).collect()
        };
        maps.push((0..layer.width).map(map).collect());
    }
    let chances = model.chances(&grid)?;
    let map = |class: usize, low: f32| {
        chances.iter().map(|chances| (low + (100. - low) * chances[class]) as i8).collect()
    };
    maps.push(match model.classes {
        2 => vec![map(1, -100.)],
        classes => (0..classes).map(|class| map(class, 0.)).collect(),
    });
    Ok(maps)
}
