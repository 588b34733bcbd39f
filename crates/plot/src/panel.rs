//! A chart as a list of marks, and how plotters draws them.

use plotters::coord::Shift;
use plotters::prelude::*;
use std::ops::Range;
use tealight_core::internal::printable;

pub(crate) type Point = (f64, f64);
type Area<'a> = DrawingArea<SVGBackend<'a>, Shift>;
type Drawn = Result<(), DrawingAreaErrorKind<std::io::Error>>;

/// Okabe and Ito's palette.
pub(crate) fn colour(index: usize) -> RGBColor {
    const PALETTE: [u32; 7] =
        [0x0072b2, 0xe69f00, 0x009e73, 0xcc79a7, 0x56b4e9, 0xd55e00, 0x999999];
    let [_, red, green, blue] = PALETTE[index % PALETTE.len()].to_be_bytes();
    RGBColor(red, green, blue)
}

/// One chart of a [`Figure`](crate::Figure).
#[derive(Clone, Debug)]
pub struct Panel {
    pub(crate) title: String,
    pub(crate) axes: [(String, Range<f64>); 2],
    /// Rectangles behind the marks, each in a tint of its class's colour.
    pub(crate) regions: Vec<([Point; 2], usize)>,
    pub(crate) marks: Vec<Mark>,
}

#[derive(Clone, Debug)]
pub(crate) struct Mark {
    /// Its entry in the legend, which an empty one does not get.
    pub name: String,
    pub style: Style,
    pub points: Vec<Point>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Style {
    /// A marker on each point. Classes differ in shape as well as in colour.
    Class(usize),
    Ring,
    Line(RGBColor, u32),
    Dashed,
    /// The area within the points, in a tint of this colour.
    Band(RGBColor),
}

impl Panel {
    /// This leaves a square of 330 pixels for the chart.
    pub(crate) const SIZE: (u32, u32) = (400, 450);

    pub(crate) fn draw(&self, area: &Area) -> Drawn {
        let [(x_label, x_range), (y_label, y_range)] = self.axes.clone();
        let (above, legend) = area.split_vertically(400);
        let (title, below) = above.split_vertically(32);
        let size = (640 / self.title.chars().count().max(1)).clamp(10, 17) as u32;
        title.draw_text(
            &printable(&self.title),
            &("sans-serif", size).into_text_style(area),
            (58, 10),
        )?;
        let mut chart = ChartBuilder::on(&below)
            .margin_right(12)
            .x_label_area_size(38)
            .y_label_area_size(58)
            .build_cartesian_2d(x_range, y_range)?;
        chart.draw_series(self.regions.iter().map(|&(corners, class)| {
            let (RGBColor(red, green, blue), tint) = (colour(class), |c: u8| 199 + c / 5);
            Rectangle::new(corners, RGBColor(tint(red), tint(green), tint(blue)).filled())
        }))?;
        chart
            .configure_mesh()
            .x_labels(6)
            .y_labels(6)
            .x_label_formatter(&tick)
            .y_label_formatter(&tick)
            .max_light_lines(0)
            .bold_line_style(BLACK.mix(0.08))
            .label_style(("sans-serif", 14))
            .x_desc(printable(&x_label))
            .y_desc(printable(&y_label))
            .draw()?;
        let (left, top) = area.get_base_pixel();
        for mark in &self.marks {
            let pixels = mark.points.iter().map(|point| chart.backend_coord(point));
            mark.style.draw(area, pixels.map(|(x, y)| (x - left, y - top)).collect())?;
        }
        self.draw_legend(&legend)
    }

    /// Under the chart, where it hides no data.
    fn draw_legend(&self, area: &Area) -> Drawn {
        let (mut x, mut y) = (20, 12);
        for Mark { name, style, .. } in self.marks.iter().filter(|mark| !mark.name.is_empty()) {
            let name = printable(name);
            let width = 34 + 13 * name.chars().count() as i32 / 2;
            if x > 20 && x + width > Self::SIZE.0 as i32 {
                (x, y) = (20, y + 15);
            }
            match style {
                Style::Class(_) | Style::Ring => style.draw(area, vec![(x + 12, y)])?,
                Style::Band(_) => {
                    let corners = [(0, -4), (18, -4), (18, 4), (0, 4)];
                    style.draw(area, corners.map(|(right, down)| (x + right, y + down)).into())?
                }
                Style::Line(..) | Style::Dashed => style.draw(area, vec![(x, y), (x + 18, y)])?,
            }
            area.draw_text(&name, &("sans-serif", 14).into_text_style(area), (x + 22, y - 5))?;
            x += width;
        }
        Ok(())
    }
}

impl Style {
    fn draw(self, area: &Area, points: Vec<(i32, i32)>) -> Drawn {
        match self {
            Self::Line(colour, width) => {
                area.draw(&PathElement::new(points, colour.stroke_width(width)))
            }
            Self::Dashed => {
                area.draw(&plotters::element::DashedPathElement::new(points, 5, 4, BLACK))
            }
            Self::Band(colour) => area.draw(&Polygon::new(points, colour.mix(0.2))),
            Self::Ring => points
                .iter()
                .try_for_each(|&at| area.draw(&Circle::new(at, 7, BLACK.stroke_width(2)))),
            Self::Class(class) => {
                let (size, fill) = (if points.len() > 20 { 3 } else { 5 }, colour(class).filled());
                points.iter().try_for_each(|&(x, y)| match class % 3 {
                    0 => area.draw(&Circle::new((x, y), size, fill)),
                    1 => area.draw(&TriangleMarker::new((x, y), size + 2, fill)),
                    _ => area
                        .draw(&Rectangle::new([(x - size, y - size), (x + size, y + size)], fill)),
                })
            }
        }
    }
}

fn tick(value: &f64) -> String {
    match format!("{value:.9e}").parse::<f64>().unwrap_or(*value) + 0. {
        value if value == 0. || (1e-3..1e6).contains(&value.abs()) => format!("{value}"),
        value => format!("{value:e}"),
    }
}

/// The middle of the finite `values` and half their spread, which is never too small to draw.
pub(crate) fn extent(values: impl Iterator<Item = f64>) -> (f64, f64) {
    let finite = values.filter(|value| value.is_finite());
    match finite.fold((f64::MAX, f64::MIN), |(low, high), v| (low.min(v), high.max(v))) {
        (low, high) if low > high => (0., 1.),
        (low, high) if low == high => (low, (low.abs() / 10.).max(1.)),
        (low, high) => ((low + high) / 2., ((high - low) / 2.).max(high.abs() * 1e-7).max(1e-30)),
    }
}
