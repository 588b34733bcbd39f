//! The page's requests, and the models that last between them.

use crate::export::Export;
use crate::network::{self, Focus, Trainer};
use crate::rule::{self, Rule};
use crate::scene::Scene;
use crate::setup::{Data, Setup};
use crate::verdict::Verdict;
use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use serde_json::{from_str, to_string};

/// The least time that a slice of training gets, in milliseconds.
const SLICE: f64 = 20.;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    /// A data set's points, with nothing changed.
    Preview(Data),
    /// The same set-up, if it is one, spelt as the page expects.
    Parse(Setup),
    /// Each model starts again if it is in `restart`, or if what it has learnt no longer applies.
    Configure {
        setup: Setup,
        restart: Vec<View>,
    },
    /// What the models have learnt, as text for `Restore`.
    Learnt {},
    Restore {
        setup: Setup,
        learnt: String,
    },
    Verdict {},
    Learn {
        mistakes: usize,
    },
    Train {
        epochs: usize,
        focus: Focus,
    },
    /// One plain step on one point.
    Descend {
        point: usize,
    },
    Export {
        view: View,
        point: usize,
    },
}

#[derive(PartialEq, Deserialize)]
#[serde(rename_all = "camelCase")]
enum View {
    Perceptron,
    Network,
}

/// With a set-up, this is all that a session is made from.
#[derive(Clone, Default, Deserialize, Serialize)]
struct Learnt {
    rule: rule::Memory,
    network: network::Memory,
}

/// One page's data and models. A request that is refused changes nothing.
pub struct Session {
    /// Tells the time in milliseconds.
    clock: fn() -> f64,
    /// How long the last frame took to make. Training gets as long, so large networks still learn.
    frame_time: f64,
    scene: Option<Scene>,
    /// There are none without two classes, and meanwhile what they had learnt is `shelved`.
    models: Option<(Rule, Trainer)>,
    shelved: Learnt,
}

impl Session {
    /// `clock` tells the time in milliseconds, which WebAssembly cannot do alone.
    pub fn new(clock: fn() -> f64) -> Self {
        Self { clock, frame_time: 0., scene: None, models: None, shelved: Learnt::default() }
    }

    /// Answers a request. Those that train return within a slice of time.
    pub fn answer(&mut self, request: &str) -> Result<String> {
        let clock = self.clock;
        let deadline = clock() + self.frame_time.max(SLICE);
        let has_time = || clock() < deadline;
        let ready = self.scene.as_ref().zip(self.models.as_mut());
        let ready = ready.context("there is nothing to learn yet; add points of two classes");
        Ok(match from_str(request)? {
            Request::Preview(data) => to_string(&data.cloud()?),
            Request::Parse(setup) => setup.check().map(|()| to_string(&setup))?,
            Request::Configure { setup, restart } => {
                let scene = Scene::new(setup)?;
                let learnt = self.carried_to(&scene, &restart)?;
                to_string(self.begin(scene, learnt)?)
            }
            Request::Learnt {} => to_string(&to_string(&self.learnt()?)?),
            Request::Restore { setup, learnt } => {
                to_string(self.begin(Scene::new(setup)?, from_str(&learnt)?)?)
            }
            Request::Verdict {} => {
                let (scene, _) = ready?;
                to_string(&Verdict::new(&scene.cloud.points, scene.positive)?)
            }
            Request::Learn { mistakes } => {
                let (_, (rule, _)) = ready?;
                to_string(&rule.run(mistakes, has_time)?)
            }
            Request::Train { epochs, focus } => {
                let (scene, (_, trainer)) = ready?;
                trainer.run(epochs, has_time)?;
                let start = clock();
                let frame = to_string(&trainer.frame(&scene.cloud, &focus)?);
                self.frame_time = (clock() - start).min(10. * SLICE);
                frame
            }
            Request::Descend { point } => {
                let (scene, (_, trainer)) = ready?;
                to_string(&trainer.descend(scene.cloud.point(point)?)?)
            }
            Request::Export { view, point } => {
                let (Scene { cloud, positive, .. }, (rule, trainer)) = ready?;
                to_string(&match view {
                    View::Network => Export::of_network(&trainer.model, cloud, point),
                    View::Perceptron => {
                        Export::of_perceptron(&rule.perceptron()?, cloud, *positive)
                    }
                }?)
            }
        }?)
    }

    fn learnt(&self) -> Result<Learnt> {
        Ok(match &self.models {
            Some((rule, trainer)) => Learnt { rule: rule.memory(), network: trainer.memory()? },
            None => self.shelved.clone(),
        })
    }

    /// As much of what has been learnt as applies to another scene.
    fn carried_to(&self, scene: &Scene, restart: &[View]) -> Result<Learnt> {
        let Some(old) = &self.scene else { return Ok(Learnt::default()) };
        let Learnt { mut rule, mut network } = self.learnt()?;
        let same_points = scene.cloud.points == old.cloud.points;
        if restart.contains(&View::Perceptron) || !same_points || scene.positive != old.positive {
            rule = rule::Memory::default();
        }
        let same_task = scene.setup.design == old.setup.design && scene.is_edit_of(old);
        if restart.contains(&View::Network) || !same_task {
            network = network::Memory::default();
        }
        if scene.setup.training != old.setup.training {
            network.forget_settings();
        }
        if scene.split() != old.split() {
            network.forget_points();
        }
        Ok(Learnt { rule, network })
    }

    fn begin(&mut self, scene: Scene, learnt: Learnt) -> Result<&Scene> {
        let Scene { setup: Setup { design, training, .. }, cloud, positive, .. } = &scene;
        (self.models, self.shelved) = if scene.is_ready() {
            let rule = Rule::new(cloud.points.clone(), *positive, learnt.rule)?;
            let classes = cloud.classes.len();
            let trainer = Trainer::new(design, classes, *training, scene.split(), learnt.network)?;
            (Some((rule, trainer)), Learnt::default())
        } else {
            (None, learnt)
        };
        Ok(self.scene.insert(scene))
    }
}
