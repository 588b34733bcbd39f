use crate::panel::{Mark, Panel, Style, colour, extent};
use tealight_core::History;

/// Losses, mistakes or anything else, against the steps 1, 2, 3 and so on.
#[derive(Clone, Debug)]
#[must_use]
pub struct Curves {
    panel: Panel,
    count: usize,
}

impl Curves {
    /// No curves yet.
    pub fn new(title: &str, x_label: &str, y_label: &str) -> Self {
        let axes = [x_label, y_label].map(|label| (label.into(), 0.0..1.));
        Self {
            panel: Panel { title: title.into(), axes, regions: Vec::new(), marks: Vec::new() },
            count: 0,
        }
    }

    /// Adds a curve. It has a gap wherever a value is not finite in `f32`.
    pub fn curve(mut self, name: &str, values: impl IntoIterator<Item: Into<f64>>) -> Self {
        let points: Vec<_> = (1..).map(f64::from).zip(values.into_iter().map(Into::into)).collect();
        let mut name = name.to_owned();
        for stretch in points.split(|point| !(point.1 as f32).is_finite()) {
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
    fn from(Curves { mut panel, .. }: Curves) -> Self {
        let points = || panel.marks.iter().flat_map(|mark| &mark.points);
        let last = points().map(|point| point.0).fold(5., f64::max);
        let (middle, half) = extent(points().map(|point| point.1));
        panel.axes[0].1 = 0.0..last;
        panel.axes[1].1 = middle - 1.1 * half..middle + 1.1 * half;
        panel
    }
}
