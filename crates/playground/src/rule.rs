//! The perceptron's learning rule, one mistake at a time.

use crate::cloud::{Point, one_against_rest};
use anyhow::Result;
use serde::{Deserialize, Serialize};
use std::collections::VecDeque;
use tealight::perceptron::{Perceptron, Training, Update};
use tealight::prelude::*;

/// `[w₁, w₂, b]`
pub type Line = [f32; 3];

/// The library learns an epoch at a time, so it runs ahead and its updates wait here to be shown.
pub struct Rule {
    points: Vec<Point>,
    x: Tensor,
    y: Tensor,
    ahead: Perceptron,
    waiting: VecDeque<Update>,
    memory: Memory,
}

/// All that a rule has beyond its points.
#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Memory {
    /// The line that the epoch of the waiting updates began with.
    start: Line,
    /// How many of that epoch's updates have been shown.
    shown: usize,
    /// How many epochs have been shown to their end.
    finished: usize,
    progress: Progress,
}

#[derive(Clone, Default, Deserialize, Serialize)]
pub struct Progress {
    line: Line,
    epoch: usize,
    mistakes: usize,
    /// How many points the line gets wrong.
    wrong: usize,
    converged: bool,
    /// An epoch ended on the weights that it began with, so every later one is the same.
    looping: bool,
    last: Option<Mistake>,
}

#[derive(Clone, Deserialize, Serialize)]
struct Mistake {
    point: Point,
    before: Line,
    /// `y - ŷ`
    error: f32,
}

impl Rule {
    /// Goes on from `memory`, whose default is the start.
    pub fn new(points: Vec<Point>, positive: usize, memory: Memory) -> Result<Self> {
        let (x, y) = one_against_rest(&points, positive)?;
        let ahead = perceptron(memory.start)?;
        let mut rule = Self { points, x, y, ahead, waiting: VecDeque::new(), memory };
        rule.learn_an_epoch()?;
        rule.waiting.drain(..rule.memory.shown.min(rule.waiting.len()));
        Ok(rule)
    }

    pub fn memory(&self) -> Memory {
        self.memory.clone()
    }

    /// Goes on until `mistakes` have been made in all, none is left, or the time is up.
    pub fn run(&mut self, mistakes: usize, has_time: impl Fn() -> bool) -> Result<Progress> {
        while self.memory.progress.mistakes < mistakes
            && let Some(update) = self.waiting.pop_front()
        {
            self.memory.show(&update, self.points[update.row]);
            if self.waiting.is_empty() {
                self.memory.finish_the_epoch();
                self.learn_an_epoch()?;
                if !has_time() {
                    break;
                }
            }
        }
        let numbers = |column: &Tensor| column.flatten_all()?.to_vec1::<f32>();
        let answers = numbers(&self.perceptron()?.forward(&self.x)?)?;
        let wrong = answers.into_iter().zip(numbers(&self.y)?).filter(|(a, y)| a != y).count();
        Ok(Progress { wrong, converged: self.waiting.is_empty(), ..self.memory.progress.clone() })
    }

    /// The perceptron as it is shown.
    pub fn perceptron(&self) -> Result<Perceptron> {
        perceptron(self.memory.progress.line)
    }

    fn learn_an_epoch(&mut self) -> Result<()> {
        let once = Training { epochs: 1, ..Default::default() };
        self.ahead.trace(&self.x, &self.y, &once, |update| self.waiting.push_back(update))?;
        Ok(())
    }
}

impl Memory {
    fn show(&mut self, update: &Update, point: Point) {
        let error = if update.should_fire { 1. } else { -1. };
        self.progress.last = Some(Mistake { point, before: self.progress.line, error });
        self.progress.line = [update.weights[0], update.weights[1], update.bias];
        self.progress.epoch = self.finished + 1;
        self.progress.mistakes += 1;
        self.shown += 1;
    }

    fn finish_the_epoch(&mut self) {
        self.progress.looping = self.progress.line == self.start;
        (self.start, self.shown, self.finished) = (self.progress.line, 0, self.finished + 1);
    }
}

fn perceptron([w1, w2, b]: Line) -> Result<Perceptron> {
    let perceptron = Perceptron::zeros(2)?;
    perceptron.weights.set(&Tensor::new(&[[w1], [w2]], &Device::Cpu)?)?;
    perceptron.bias.set(&Tensor::new(&[b], &Device::Cpu)?)?;
    Ok(perceptron)
}
