//! The perceptron's learning rule, one mistake at a time.

use crate::cloud::{Point, one_against_rest};
use anyhow::Result;
use serde::Serialize;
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
    /// The line that the epoch of the waiting updates began with.
    start: Line,
    /// How many epochs have been shown to their end.
    finished: usize,
    progress: Progress,
}

#[derive(Clone, Default, Serialize)]
pub struct Progress {
    line: Line,
    epoch: usize,
    mistakes: usize,
    /// How many training points the line gets wrong.
    wrong: usize,
    converged: bool,
    /// An epoch ended on the weights that it began with, so every later one is the same.
    looping: bool,
    last: Option<Mistake>,
}

#[derive(Clone, Serialize)]
struct Mistake {
    point: Point,
    before: Line,
    score: f32,
    /// `y - ŷ`
    error: f32,
}

impl Rule {
    pub fn new(points: Vec<Point>, positive: usize) -> Result<Self> {
        let (x, y) = one_against_rest(&points, positive)?;
        let (ahead, waiting, progress) =
            (Perceptron::zeros(2)?, VecDeque::new(), Progress::default());
        let mut rule = Self { points, x, y, ahead, waiting, start: [0.; 3], finished: 0, progress };
        rule.learn_an_epoch()?;
        Ok(rule)
    }

    /// Goes on until `mistakes` have been made in all, none is left, or the time is up.
    pub fn run(&mut self, mistakes: usize, has_time: impl Fn() -> bool) -> Result<Progress> {
        while self.progress.mistakes < mistakes
            && let Some(update) = self.waiting.pop_front()
        {
            self.show(&update);
            if self.waiting.is_empty() {
                self.finished += 1;
                self.progress.looping = self.progress.line == self.start;
                self.learn_an_epoch()?;
                if !has_time() {
                    break;
                }
            }
        }
        let numbers = |column: &Tensor| column.flatten_all()?.to_vec1::<f32>();
        let answers = numbers(&self.perceptron()?.forward(&self.x)?)?;
        let wrong = answers.into_iter().zip(numbers(&self.y)?).filter(|(a, y)| a != y).count();
        Ok(Progress { wrong, converged: self.waiting.is_empty(), ..self.progress.clone() })
    }

    /// The perceptron as it is shown.
    pub fn perceptron(&self) -> Result<Perceptron> {
        let (shown, [w1, w2, b]) = (Perceptron::zeros(2)?, self.progress.line);
        shown.weights.set(&Tensor::new(&[[w1], [w2]], &Device::Cpu)?)?;
        shown.bias.set(&Tensor::new(&[b], &Device::Cpu)?)?;
        Ok(shown)
    }

    fn learn_an_epoch(&mut self) -> Result<()> {
        self.start = self.progress.line;
        let once = Training { epochs: 1, ..Default::default() };
        self.ahead.trace(&self.x, &self.y, &once, |update| self.waiting.push_back(update))?;
        Ok(())
    }

    fn show(&mut self, update: &Update) {
        let (point, before @ [w1, w2, b]) = (self.points[update.row], self.progress.line);
        let error = if update.should_fire { 1. } else { -1. };
        let score = w1 * point.x + w2 * point.y + b;
        self.progress.last = Some(Mistake { point, before, score, error });
        self.progress.line = [update.weights[0], update.weights[1], update.bias];
        self.progress.epoch = self.finished + 1;
        self.progress.mistakes += 1;
    }
}
