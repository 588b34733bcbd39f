//! The points that a set-up gives.

use crate::cloud::{Cloud, Point};
use crate::setup::Setup;
use anyhow::Result;
use serde::Serialize;
use std::collections::BTreeSet;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scene {
    #[serde(skip)]
    pub setup: Setup,
    pub cloud: Cloud,
    /// From the network. The perceptron and its verdict have every point.
    held_out: Vec<bool>,
    /// The classes that have points.
    present: BTreeSet<usize>,
    pub positive: usize,
}

impl Scene {
    pub fn new(setup: Setup) -> Result<Self> {
        setup.check()?;
        let (cloud, share) = (setup.data.cloud()?, setup.data.test_share);
        let present: BTreeSet<_> = cloud.points.iter().map(|point| point.class).collect();
        let trained = cloud.points.iter().filter(|point| !point.is_held_out(share));
        // Erasing can leave a class with test points alone, and then it needs them.
        let trained: BTreeSet<_> = trained.map(|point| point.class).collect();
        let is_held = |point: &Point| point.is_held_out(share) && trained.contains(&point.class);
        let held_out = cloud.points.iter().map(is_held).collect();
        let positive = *present.get(&setup.positive).or(present.last()).unwrap_or(&1);
        Ok(Self { setup, cloud, held_out, present, positive })
    }

    /// Whether there are two classes to tell apart.
    pub fn is_ready(&self) -> bool {
        self.present.len() > 1
    }

    /// The training points and the test points.
    pub fn split(&self) -> [Vec<Point>; 2] {
        [false, true].map(|side| {
            let points = self.cloud.points.iter().zip(&self.held_out);
            points.filter(|&(_, &held)| held == side).map(|(&point, _)| point).collect()
        })
    }

    /// Whether the data differs from `old` in nothing but points that were drawn or erased.
    pub fn is_edit_of(&self, old: &Self) -> bool {
        let ground = |scene: &Self| Cloud { points: Vec::new(), ..scene.cloud.clone() };
        let (data, old_data) = (&self.setup.data, &old.setup.data);
        let (new, old_points) = (&self.cloud.points, &old.cloud.points);
        data == old_data
            || data.own.is_some()
                && data.test_share == old_data.test_share
                && ground(self) == ground(old)
                && (is_among(old_points, new) || is_among(new, old_points))
    }
}

/// Whether `all` has each of `some`, in the same order.
fn is_among(some: &[Point], all: &[Point]) -> bool {
    let mut rest = all.iter();
    some.iter().all(|point| rest.any(|other| other == point))
}
