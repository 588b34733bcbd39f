use crate::panel::{Mark, Panel, Point, Style, colour, extent};
use tealight_core::History;

/// Losses, mistakes or anything else, against the steps 1, 2, 3 and so on, or against any x.
#[derive(Clone, Debug)]
#[must_use]
pub struct Curves {
    panel: Panel,
    count: usize,
    /// Whether a curve is against steps, whose axis starts at 0.
    has_steps: bool,
}

impl Curves {
    /// No curves yet.
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        let axes = [x_label, y_label].map(|label| (label.into(), 0.0..1.));
        Self {
            panel: Panel { title: title.into(), axes, regions: Vec::new(), marks: Vec::new() },
            count: 0,
            has_steps: false,
        }
    }

    /// Adds a curve. It has a gap wherever a value is not finite in `f32`.
    pub fn curve(self, name: &str, values: impl IntoIterator<Item: Into<f64>>) -> Self {
        Self { has_steps: true, ..self }.curve_through(name, (1u32..).zip(values))
    }

    /// Adds a curve through these pairs of x and y, in their order, with the same gaps.
    pub fn curve_through(
        mut self,
        name: &str,
        points: impl IntoIterator<Item = (impl Into<f64>, impl Into<f64>)>,
    ) -> Self {
        let (points, mut name) = (Vec::from_iter(points.into_iter().map(widened)), name.to_owned());
        for stretch in points.split(|point| !is_drawn(point)) {
            let style = match stretch {
                [_] => Style::Class(self.count),
                _ => Style::Line(colour(self.count), 2),
            };
            self.panel.marks.push(Mark {
                name: std::mem::take(&mut name),
                style,
                points: stretch.to_vec(),
            });
        }
        self.count += 1;
        self
    }

    /// Adds a marker at each of these pairs of x and y that is finite.
    pub fn dots(
        mut self,
        name: &str,
        points: impl IntoIterator<Item = (impl Into<f64>, impl Into<f64>)>,
    ) -> Self {
        let points = points.into_iter().map(widened).filter(is_drawn).collect();
        self.panel.marks.push(Mark { name: name.into(), style: Style::Class(self.count), points });
        self.count += 1;
        self
    }

    /// Shades what lies between two curves, in a tint of the next curve's colour. It passes over points
    /// that are not finite.
    pub fn band(
        mut self,
        name: &str,
        low: impl IntoIterator<Item = (impl Into<f64>, impl Into<f64>)>,
        high: impl IntoIterator<Item = (impl Into<f64>, impl Into<f64>)>,
    ) -> Self {
        let back = Vec::from_iter(high.into_iter().map(widened)).into_iter().rev();
        let points = low.into_iter().map(widened).chain(back).filter(is_drawn).collect();
        let style = Style::Band(colour(self.count));
        self.panel.marks.push(Mark { name: name.into(), style, points });
        self
    }
}

fn widened((x, y): (impl Into<f64>, impl Into<f64>)) -> Point {
    (x.into(), y.into())
}

fn is_drawn(&(x, y): &Point) -> bool {
    (x as f32).is_finite() && (y as f32).is_finite()
}

/// The training loss and, if there is one, the validation loss.
impl From<&History> for Panel {
    fn from(history: &History) -> Self {
        let curves =
            Curves::new("Learning", "epoch", "loss").curve("training", history.loss.clone());
        match history.validation_loss.is_empty() {
            true => curves.into(),
            false => curves.curve("validation", history.validation_loss.clone()).into(),
        }
    }
}

impl From<Curves> for Panel {
    fn from(Curves { mut panel, has_steps, .. }: Curves) -> Self {
        let points = || panel.marks.iter().flat_map(|mark| &mark.points);
        let first_steps = [0., 5.].into_iter().filter(|_| has_steps);
        let (centre, reach) = extent(points().map(|point| point.0).chain(first_steps));
        let (middle, half) = extent(points().map(|point| point.1));
        panel.axes[0].1 = centre - reach..centre + reach;
        panel.axes[1].1 = middle - 1.1 * half..middle + 1.1 * half;
        panel
    }
}
