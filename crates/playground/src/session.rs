//! The page's requests, and the state that lasts between them.

use crate::cloud::{Cloud, Point};
use crate::export::Export;
use crate::file::{self, Choice};
use crate::network::{Focus, Trainer};
use crate::rule::Rule;
use crate::setup::{Data, Setup};
use crate::verdict::Verdict;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::to_string;
use std::collections::BTreeSet;
use tealight::table::Frame;

/// The least time that a slice of training gets, in milliseconds.
const SLICE: f64 = 20.;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    /// A data set's points, with nothing changed.
    Preview(Data),
    /// The same set-up, if it is one, spelt as the page expects.
    Parse(Setup),
    Configure {
        setup: Setup,
        restart: Vec<View>,
    },
    Verdict {},
    Learn {
        mistakes: usize,
    },
    Train {
        epochs: usize,
        focus: Focus,
    },
    Export {
        view: View,
        point: usize,
    },
    Pick(Choice),
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum View {
    Perceptron,
    Network,
}

/// The points that a set-up gives.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Scene {
    #[serde(skip)]
    setup: Setup,
    cloud: Cloud,
    held_out: Vec<bool>,
    /// The classes that have training points. With fewer than two, nothing can be trained.
    present: BTreeSet<usize>,
    positive: usize,
}

/// One page's data and models. A request that is refused changes nothing.
pub struct Session {
    /// Tells the time in milliseconds.
    clock: fn() -> f64,
    /// How long the last frame took to make. Training gets as long, so large networks still learn.
    frame_time: f64,
    table: Option<Frame>,
    scene: Option<Scene>,
    rule: Option<Rule>,
    trainer: Option<Trainer>,
}

impl Session {
    /// `clock` tells the time in milliseconds, which WebAssembly cannot do alone.
    pub fn new(clock: fn() -> f64) -> Self {
        Self { clock, frame_time: 0., table: None, scene: None, rule: None, trainer: None }
    }

    /// Reads a table, and answers with its columns.
    pub fn open(&mut self, bytes: &[u8], reading: &str) -> Result<String> {
        let (table, columns) = file::read(bytes, &serde_json::from_str(reading)?)?;
        self.table = Some(table);
        Ok(to_string(&columns)?)
    }

    /// Answers any other request. Those that train return within a slice of time.
    pub fn answer(&mut self, request: &str) -> Result<String> {
        const NOT_READY: &str = "there is nothing to learn yet; add points of two classes";
        let (clock, scene) = (self.clock, self.scene.as_ref().context(NOT_READY));
        let deadline = clock() + self.frame_time.max(SLICE);
        let has_time = || clock() < deadline;
        Ok(match serde_json::from_str(request)? {
            Request::Preview(data) => to_string(&data.cloud()?),
            Request::Parse(setup) => setup.check().map(|()| to_string(&setup))?,
            Request::Configure { setup, restart } => to_string(self.configure(setup, &restart)?),
            Request::Verdict {} => {
                let scene = scene?;
                to_string(&Verdict::new(&scene.split()[0], scene.positive)?)
            }
            Request::Learn { mistakes } => {
                to_string(&self.rule.as_mut().context(NOT_READY)?.run(mistakes, has_time)?)
            }
            Request::Train { epochs, focus } => {
                let trainer = self.trainer.as_mut().context(NOT_READY)?;
                trainer.run(epochs, has_time)?;
                let start = clock();
                let frame = to_string(&trainer.frame(&scene?.cloud, &focus)?);
                self.frame_time = (clock() - start).min(10. * SLICE);
                frame
            }
            Request::Export { view: View::Network, point } => {
                let model = &self.trainer.as_ref().context(NOT_READY)?.model;
                to_string(&Export::of_network(model, &scene?.cloud, point)?)
            }
            Request::Export { view: View::Perceptron, .. } => {
                let (scene, rule) = (scene?, self.rule.as_ref().context(NOT_READY)?);
                to_string(&Export::of_perceptron(
                    &rule.perceptron()?,
                    &scene.cloud,
                    scene.positive,
                )?)
            }
            Request::Pick(choice) => {
                to_string(&file::pick(self.table.as_ref().context("no file is open")?, choice)?)
            }
        }?)
    }

    /// Each model starts again if it is in `restart`, or if what it has learnt no longer applies.
    fn configure(&mut self, setup: Setup, restart: &[View]) -> Result<&Scene> {
        let scene = Scene::new(setup)?;
        let Setup { data, design, training, .. } = &scene.setup;
        let old = self.scene.as_ref();
        let keeps_rule = !restart.contains(&View::Perceptron)
            && old.is_some_and(|old| old.setup.data == *data && old.positive == scene.positive);
        let keeps_network = !restart.contains(&View::Network)
            && old
                .is_some_and(|old| old.setup.design == *design && data.is_edit_of(&old.setup.data));
        self.rule.take_if(|_| !keeps_rule);
        self.trainer.take_if(|_| !keeps_network);
        if scene.present.len() > 1 {
            let (split, classes) = (scene.split(), scene.cloud.classes.len());
            if self.rule.is_none() {
                self.rule = Some(Rule::new(split[0].clone(), scene.positive)?);
            }
            match &mut self.trainer {
                Some(trainer) => trainer.change(*training, split)?,
                None => self.trainer = Some(Trainer::new(design, classes, *training, split)?),
            }
        }
        Ok(self.scene.insert(scene))
    }
}

impl Scene {
    fn new(setup: Setup) -> Result<Self> {
        setup.check()?;
        let (cloud, share) = (setup.data.cloud()?, setup.data.test_share);
        let held_out = cloud.points.iter().map(|point| point.is_held_out(share)).collect();
        let trained = cloud.points.iter().filter(|point| !point.is_held_out(share));
        let present: BTreeSet<_> = trained.map(|point| point.class).collect();
        let positive = *present.get(&setup.positive).or(present.last()).unwrap_or(&1);
        Ok(Self { setup, cloud, held_out, present, positive })
    }

    /// The training points and the test points.
    fn split(&self) -> [Vec<Point>; 2] {
        let share = self.setup.data.test_share;
        self.cloud.points.iter().partition(|point| !point.is_held_out(share)).into()
    }
}
