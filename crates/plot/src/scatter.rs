use crate::panel::{Mark, Panel, Point, Style, colour, extent};
use plotters::style::{BLACK, RGBColor};
use tealight_core::internal::{check, contiguous_f32, ensure, error};
use tealight_core::{DType, Forward, Result, Tensor, no_grad};
use tealight_perceptron::{Hyperplane, Witness};

/// How many times the model is asked along each axis: once for every two pixels.
const GRID: usize = 165;
/// Seven colours in three shapes.
const MAX_CLASSES: usize = 21;

/// Labelled points in the plane, and what is drawn over and under them.
#[derive(Clone, Debug)]
#[must_use]
pub struct Scatter {
    panel: Panel,
    x: Tensor,
    y: Tensor,
    points: Vec<Point>,
    /// The distinct labels, in order.
    classes: Vec<f32>,
}

impl Scatter {
    /// `x` is `[n, 2]`, with a label in `y` for each row. Both axes get one scale, so that right
    /// angles look right, unless one column's range is over five times the other's.
    pub fn new(title: &str, x: &Tensor, y: &Tensor) -> Result<Self> {
        let rows = check::rows(x, y)?;
        ensure!(
            x.dims() == [rows, 2] && y.elem_count() == rows,
            "a picture takes points of shape [{rows}, 2] and {rows} labels, but got {:?} and {:?}",
            x.dims(),
            y.dims()
        );
        check::finite_tensor("x", x)?;
        check::finite_tensor("y", y)?;
        let points = contiguous_f32(x)?.to_vec2::<f32>()?.into_iter();
        let points: Vec<Point> = points.map(|row| (row[0].into(), row[1].into())).collect();
        let labels = contiguous_f32(y)?.flatten_all()?.to_vec1::<f32>()?;
        let mut classes = labels.clone();
        classes.sort_by(f32::total_cmp);
        classes.dedup();
        ensure!(
            classes.len() <= MAX_CLASSES,
            "there are {} different labels, past the limit of {MAX_CLASSES} in a picture; draw fewer classes",
            classes.len()
        );

        let extents = [extent(points.iter().map(|p| p.0)), extent(points.iter().map(|p| p.1))];
        let (narrow, wide) = (extents[0].1.min(extents[1].1), extents[0].1.max(extents[1].1));
        let padding = if rows > 20 { 1.1 } else { 1.8 };
        let axes = [0, 1].map(|axis| {
            let (middle, half) = extents[axis];
            let half = padding * if wide > 5. * narrow { half } else { wide };
            (["x", "y"][axis].into(), middle - half..middle + half)
        });
        let marks = classes.iter().enumerate().map(|(index, class)| {
            let own = points.iter().zip(&labels).filter(|(_, label)| *label == class);
            let points = own.map(|(point, _)| *point).collect();
            Mark { name: format!("class {class}"), style: Style::Class(index), points }
        });
        let panel =
            Panel { title: title.into(), axes, regions: Vec::new(), marks: marks.collect() };
        Ok(Self { panel, x: x.clone(), y: y.clone(), points, classes })
    }

    /// Names the axes, which are otherwise x and y.
    pub fn axes(mut self, x_label: &str, y_label: &str) -> Self {
        (self.panel.axes[0].0, self.panel.axes[1].0) = (x_label.into(), y_label.into());
        self
    }

    /// Tints the plane by the class that `model` gives each point. Call `eval` on it first.
    ///
    /// The model may give integer labels, a score for each class, or one number a row. One number
    /// is a probability if all are from 0 to 1, and otherwise positive for the second class.
    pub fn regions(mut self, model: &impl Forward) -> Result<Self> {
        let at = |column: f64, row: f64| self.place(column / GRID as f64, row / GRID as f64);
        let centres =
            (0..GRID * GRID).map(|i| at((i % GRID) as f64 + 0.5, (i / GRID) as f64 + 0.5));
        let grid: Vec<_> = centres.flat_map(|(x, y)| [x as f32, y as f32]).collect();
        let grid =
            Tensor::from_vec(grid, (GRID * GRID, 2), self.x.device())?.to_dtype(self.x.dtype())?;
        let classes = self.classes_from(&no_grad(|| model.forward(&grid))?)?;

        let mut regions = vec![([at(0., 0.), at(GRID as f64, GRID as f64)], 0)];
        for (row, classes) in classes.chunks(GRID).enumerate() {
            let (row, mut start) = (row as f64, 0.);
            for run in classes.chunk_by(|a, b| a == b) {
                let end = start + run.len() as f64;
                // Strips overlap, or a browser shows hairlines between them.
                let corners = [at(start, row), at(end, (row + 1.5).min(GRID as f64))];
                regions.extend((run[0] > 0).then_some((corners, run[0])));
                start = end;
            }
        }
        self.panel.regions = regions;
        Ok(self)
    }

    fn classes_from(&self, outputs: &Tensor) -> Result<Vec<usize>> {
        ensure!(
            matches!(*outputs.dims(), [rows] | [rows, (1..)] if rows == GRID * GRID),
            "the model gave shape {:?} for {} points; it must give a row for each",
            outputs.dims(),
            GRID * GRID
        );
        check::finite_tensor("the model's output", outputs)?;
        let is_scores = outputs.elem_count() > GRID * GRID;
        let values = if is_scores { outputs.argmax(1)? } else { outputs.flatten_all()? };
        let (are_labels, values) =
            (!values.dtype().is_float(), values.to_dtype(DType::F32)?.to_vec1()?);
        let edge = if values.iter().all(|value| (0f32..=1.).contains(value)) { 0.5 } else { 0. };
        let class = |value: f32| {
            let label = if are_labels { value } else { f32::from(value > edge) };
            self.classes.iter().position(|&class| class == label).unwrap_or(label as usize)
        };
        Ok(values.into_iter().map(class).collect())
    }

    /// Draws `plane` with its normal and, if it parts the two classes, its margin.
    pub fn hyperplane(mut self, plane: &Hyperplane) -> Result<Self> {
        let line = self.crossing(plane, 0.)?;
        if let [a, b] = line[..] {
            let (normal, foot) = (plane.unit_normal(), ((a.0 + b.0) / 2., (a.1 + b.1) / 2.));
            let [width, height] =
                self.panel.axes.each_ref().map(|(_, range)| range.end - range.start);
            let length = width.min(height) / 9.;
            let (dx, dy) = (normal[0] * length, normal[1] * length);
            let at = |along: f64, across: f64| {
                (foot.0 + along * dx - across * dy, foot.1 + along * dy + across * dx)
            };
            let arrow = vec![foot, at(1., 0.), at(0.75, 0.15), at(1., 0.), at(0.75, -0.15)];
            self.add("normal", Style::Line(colour(5), 2), arrow);
        }
        if let Ok(margin @ 0.0..) = plane.margin(&self.x, &self.y) {
            self.add(&format!("margin {margin:.3}"), Style::Dashed, self.crossing(plane, margin)?);
            self.add("", Style::Dashed, self.crossing(plane, -margin)?);
        }
        self.add(&format!("{plane:.3}"), Style::Line(BLACK, 2), line);
        Ok(self)
    }

    /// Draws `plane` as a thin grey line: where a boundary used to be, say.
    pub fn line(mut self, name: &str, plane: &Hyperplane) -> Result<Self> {
        self.add(name, Style::Line(RGBColor(120, 120, 120), 1), self.crossing(plane, 0.)?);
        Ok(self)
    }

    /// Rings the point in this row.
    pub fn ring(mut self, name: &str, row: usize) -> Result<Self> {
        self.add(name, Style::Ring, vec![self.point(row)?]);
        Ok(self)
    }

    /// Joins the witness's rows of each class, and rings the point where the two shapes meet.
    pub fn witness(mut self, witness: &Witness) -> Result<Self> {
        let &[x, y] = &witness.point[..] else {
            return Err(error!(
                "the witness has {} columns, not 2; find it on these points",
                witness.point.len()
            ));
        };
        for (class, rows) in [&witness.negative, &witness.positive].into_iter().enumerate() {
            let corners = rows.iter().chain(rows.first()).map(|&(row, _)| self.point(row));
            self.add("", Style::Line(colour(class), 2), corners.collect::<Result<_>>()?);
        }
        self.add("witness", Style::Ring, vec![(x, y)]);
        Ok(self)
    }

    fn add(&mut self, name: &str, style: Style, points: Vec<Point>) {
        self.panel.marks.push(Mark { name: name.into(), style, points });
    }

    fn point(&self, row: usize) -> Result<Point> {
        let rows = self.points.len();
        self.points
            .get(row)
            .copied()
            .ok_or_else(|| error!("there is no row {row}; the picture has {rows}"))
    }

    /// The point that is these shares of the way along the axes.
    fn place(&self, across: f64, up: f64) -> Point {
        let [(_, x), (_, y)] = &self.panel.axes;
        (x.start + across * (x.end - x.start), y.start + up * (y.end - y.start))
    }

    /// Where the line at signed distance `offset` from `plane` crosses the frame, if it does.
    fn crossing(&self, plane: &Hyperplane, offset: f64) -> Result<Vec<Point>> {
        let frame =
            [(0., 0.), (1., 0.), (1., 1.), (0., 1.), (0., 0.)].map(|(x, y)| self.place(x, y));
        let mut ends = Vec::new();
        for side in frame.windows(2) {
            let [from, to] = [side[0], side[1]].map(|(x, y)| plane.signed_distance(&[x, y]));
            let (from, to, a, b) = (from? - offset, to? - offset, side[0], side[1]);
            let share = from / (from - to);
            ends.extend(
                ((from < 0.) != (to < 0.))
                    .then_some((a.0 + share * (b.0 - a.0), a.1 + share * (b.1 - a.1))),
            );
        }
        Ok(ends)
    }
}

impl From<Scatter> for Panel {
    fn from(scatter: Scatter) -> Self {
        scatter.panel
    }
}
