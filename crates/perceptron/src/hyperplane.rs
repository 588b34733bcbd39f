use crate::{Perceptron, planes::Planes, samples::Points};
use std::fmt;
use tealight_core::internal::{ensure, list, printable};
use tealight_core::{Result, Tensor};

/// The points where `w · x + b = 0`: a line in the plane, a plane in space, and so on.
///
/// It prints with five significant digits, or as many as the format's precision asks for.
///
/// ```
/// # use tealight_perceptron::Hyperplane;
/// assert_eq!(Hyperplane::new(&[0.5, -0.24], 0.31)?.to_string(), "0.5x - 0.24y + 0.31 = 0");
/// assert_eq!(Hyperplane::new(&[3., 4.], -5.)?.signed_distance(&[0., 0.])?, -1.);
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq)]
pub struct Hyperplane {
    weights: Vec<f64>,
    bias: f64,
    /// ‖w‖
    length: f64,
}

impl Perceptron {
    /// The boundary between where it fires and where it does not.
    pub fn hyperplane(&self) -> Result<Hyperplane> {
        let planes = Planes::of(self)?;
        Hyperplane::from_f32(&planes.weights, planes.biases[0])
    }
}

impl Hyperplane {
    /// All numbers are finite, and not every weight is zero.
    pub fn new(weights: &[f64], bias: f64) -> Result<Self> {
        let length = weights.iter().fold(0., |length: f64, &w| length.hypot(w));
        ensure!(
            length > 0. && length.is_finite() && bias.is_finite(),
            "weights [{}] and bias {bias} make no hyperplane; they must be finite, with a weight that is not zero",
            list(weights)
        );
        Ok(Self { weights: weights.to_vec(), bias, length })
    }

    pub(crate) fn from_f32(weights: &[f32], bias: f32) -> Result<Self> {
        Self::new(&weights.iter().map(|&w| w.into()).collect::<Vec<_>>(), bias.into())
    }

    /// `w`
    pub fn weights(&self) -> &[f64] {
        &self.weights
    }

    /// `b`
    pub fn bias(&self) -> f64 {
        self.bias
    }

    /// `w / ‖w‖`, which points to the positive class.
    pub fn unit_normal(&self) -> Vec<f64> {
        self.weights.iter().map(|w| w / self.length).collect()
    }

    /// `|b| / ‖w‖`
    pub fn distance_from_origin(&self) -> f64 {
        self.bias.abs() / self.length
    }

    /// `(w · x + b) / ‖w‖`, which is positive on the positive class's side.
    pub fn signed_distance(&self, point: &[f64]) -> Result<f64> {
        self.check_width(point.len()).map(|()| self.distance(point))
    }

    /// The distance to the nearest row, which is negative if a row is on the wrong side.
    /// The labels are 0 and 1, or -1 and 1.
    pub fn margin(&self, x: &Tensor, y: &Tensor) -> Result<f64> {
        let points = Points::new(x, y)?;
        self.check_width(points.width())?;
        let distances = points.x.iter().zip(&points.signs).map(|(x, sign)| sign * self.distance(x));
        Ok(distances.fold(f64::INFINITY, f64::min))
    }

    /// The same hyperplane, with each number cut to `digits` significant digits.
    pub fn rounded(&self, digits: usize) -> Result<Self> {
        let round = |n: f64| format!("{n:.*e}", digits.clamp(1, 17) - 1).parse().unwrap_or(n);
        Self::new(&self.weights.iter().map(|&w| round(w)).collect::<Vec<_>>(), round(self.bias))
    }

    /// The equation with a name for each input, and every digit.
    pub fn equation(&self, names: &[impl AsRef<str>]) -> Result<String> {
        self.check_width(names.len())?;
        Ok(self.written(names.iter().map(|name| printable(name.as_ref())), " "))
    }

    fn written(&self, names: impl Iterator<Item = String>, times: &str) -> String {
        let mut text = String::new();
        let terms = self.weights.iter().zip(names.map(Some)).chain([(&self.bias, None)]);
        for (number, name) in terms.filter(|(number, _)| **number != 0.) {
            text += match (text.is_empty(), *number < 0.) {
                (true, false) => "",
                (true, true) => "-",
                (false, false) => " + ",
                (false, true) => " - ",
            };
            let size = number.abs();
            let digits =
                if (1e-4..1e9).contains(&size) { format!("{size}") } else { format!("{size:e}") };
            text += &match name {
                Some(name) if size == 1. => name,
                Some(name) => format!("{digits}{times}{name}"),
                None => digits,
            };
        }
        text + " = 0"
    }

    pub(crate) fn distance(&self, point: &[f64]) -> f64 {
        (self.weights.iter().zip(point).map(|(w, x)| w * x).sum::<f64>() + self.bias) / self.length
    }

    fn check_width(&self, given: usize) -> Result<()> {
        let own = self.weights.len();
        ensure!(
            own == given,
            "the hyperplane has {own} inputs, but got {given}; give one for each"
        );
        Ok(())
    }
}

impl fmt::Display for Hyperplane {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let name = |index: usize| match self.weights.len() {
            ..=3 => ["x", "y", "z"][index].to_owned(),
            _ => format!("x{}", index + 1),
        };
        let rounded = self.rounded(f.precision().unwrap_or(5)).unwrap_or_else(|_| self.clone());
        f.write_str(&rounded.written((0..self.weights.len()).map(name), ""))
    }
}
