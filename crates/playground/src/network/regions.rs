//! Which class wins where, and the borders between them.

use super::model::{Model, winner};
use crate::cloud::Window;
use anyhow::Result;
use serde::Serialize;

const SIDE: usize = 80;

/// On a square grid, row after row from the top left.
#[derive(Serialize)]
pub struct Regions {
    winners: Vec<usize>,
    /// From 0 where the two best classes tie, to 100 where the winner is sure.
    leads: Vec<u8>,
    borders: Vec<[[f32; 2]; 2]>,
}

impl Regions {
    pub fn new(model: &Model, window: &Window) -> Result<Self> {
        let scores = model.scores(&window.grid(SIDE))?;
        let scores: Vec<_> = scores.rows().collect();
        let winners: Vec<_> = scores.iter().map(|scores| winner(scores)).collect();
        let lead = |(scores, &best): (&&[f32], &usize)| {
            let others = (0..scores.len()).filter(|&class| class != best);
            let lead = others.map(|class| scores[best] - scores[class]).fold(f32::MAX, f32::min);
            (100. * (lead / 2.).tanh()) as u8
        };
        let leads = scores.iter().zip(&winners).map(lead).collect();

        // Marching squares: a border crosses each side of a cell whose ends have different winners.
        let crossing = |from: usize, to: usize| {
            let (a, b) = (winners[from], winners[to]);
            (a != b).then(|| {
                let [here, there] = [from, to].map(|at| scores[at][a] - scores[at][b]);
                let between = |p: usize, q: usize| {
                    p as f32 + (q as f32 - p as f32) * here / (here - there).max(f32::MIN_POSITIVE)
                };
                window
                    .place([between(from % SIDE, to % SIDE), between(from / SIDE, to / SIDE)], SIDE)
            })
        };
        let mut borders = Vec::new();
        for at in (0..SIDE * (SIDE - 1)).filter(|at| at % SIDE + 1 < SIDE) {
            let corners = [at, at + 1, at + SIDE + 1, at + SIDE, at];
            let ends: Vec<_> =
                corners.windows(2).filter_map(|side| crossing(side[0], side[1])).collect();
            borders.extend(ends.windows(2).map(|pair| [pair[0], pair[1]]));
        }
        Ok(Self { winners, leads, borders })
    }
}
