//! The tape as SVG. `layout-rs` places the boxes and routes the arrows.

use layout::core::format::{ClipHandle, RenderBackend};
use layout::core::{base::Orientation, geometry::Point, style::StyleAttr};
use layout::std_shapes::shapes::{Arrow, Element, ShapeKind};
use layout::topo::layout::VisualGraph;
use std::path::Path;
use tealight_core::internal::{printable, write_atomically};
use tealight_core::{Result, autograd::Graph};

/// The width of a letter and the height of a line, in a monospaced font of 13 pixels.
const LETTER: (f64, f64) = (7.9, 16.);

/// A picture of the tape, from the inputs at the top to the loss at the bottom.
///
/// ```
/// # use tealight_core::{autograd::graph, randn};
/// let x = randn(3)?.with_grad()?;
/// let tape = tealight_plot::Tape::new(&graph(&x.tanh()?.sum_all()?).label(&x, "x"));
/// assert!(tape.svg().contains("tanh [3]"));
/// # Ok::<(), tealight_core::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Tape(String);

impl Tape {
    /// Draws `graph`.
    pub fn new(graph: &Graph) -> Self {
        let (mut layout, mut canvas) =
            (VisualGraph::new(Orientation::TopToBottom), Canvas::default());
        // Its checks of itself would take most of the time.
        layout.dag.set_validate(false);
        let mut handles = Vec::new();
        for (role, name, lines) in graph.boxes() {
            let is_named = name.is_some();
            let lines =
                Vec::from_iter(name.into_iter().chain(lines.iter().map(|line| printable(line))));
            let longest = lines.iter().map(|line| line.chars().count()).max().unwrap_or(0);
            let size =
                Point::new(longest as f64 * LETTER.0 + 20., lines.len() as f64 * LETTER.1 + 14.);
            // The layout hands a box's text back with its place, so the text is the box's number.
            let shape = ShapeKind::new_box(&handles.len().to_string());
            let mut element =
                Element::create(shape, StyleAttr::simple(), Orientation::LeftToRight, size);
            element.pos = layout::core::geometry::Position::new(
                Point::zero(),
                size,
                Point::zero(),
                Point::new(24., 30.),
            );
            handles.push(layout.add_node(element));
            canvas.boxes.push(Card { fill: role.fill(), is_named, lines, size });
        }
        // The layout's time grows steeply with the length of its arrows, so it gets only short ones.
        let mut depths = vec![0; handles.len()];
        for (from, to) in handles.iter().flat_map(|_| graph.arrows()) {
            depths[from] = depths[from].max(depths[to] + 1);
        }
        let (short, long): (Vec<_>, _) =
            graph.arrows().partition(|&(from, to)| depths[from] - depths[to] <= 6);
        for (from, to) in short {
            layout.add_edge(Arrow::simple(""), handles[from], handles[to]);
        }
        layout.do_it(false, false, false, &mut canvas);
        let front = std::mem::take(&mut canvas.body);
        for (from, to) in long {
            let [from, to] = [from, to]
                .map(|place| layout.pos(handles[place]).bbox(false))
                .map(|(a, b)| Point::new(b.x, a.y.midpoint(b.y)));
            let bulge = Point::new(40. + (to.y - from.y).abs() / 20., 0.);
            canvas.corners.extend([from.add(bulge), to.add(bulge)]);
            canvas.draw_arrow(
                &[(from, from.add(bulge)), (to.add(bulge), to)],
                false,
                (false, true),
                &StyleAttr::simple(),
                None,
                "",
            );
        }
        canvas.body += &front;
        Self(canvas.finish())
    }

    /// The picture as SVG text.
    pub fn svg(&self) -> &str {
        &self.0
    }

    /// Writes the SVG file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), self.0.as_bytes())
    }
}

struct Card {
    fill: &'static str,
    /// Whether the first line is a name.
    is_named: bool,
    lines: Vec<String>,
    size: Point,
}

#[derive(Default)]
struct Canvas {
    boxes: Vec<Card>,
    body: String,
    /// Points that the picture must hold.
    corners: Vec<Point>,
}

impl Canvas {
    fn finish(self) -> String {
        let span = |axis: fn(&Point) -> f64| {
            let all = || self.corners.iter().map(axis);
            let low = all().fold(f64::INFINITY, f64::min).floor() - 12.;
            (low, all().fold(low, f64::max).ceil() + 12. - low)
        };
        let ((left, width), (top, height)) = (span(|point| point.x), span(|point| point.y));
        format!(
            r##"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" viewBox="{left} {top} {width} {height}" font-family="monospace" font-size="13" text-anchor="middle">
<marker id="head" viewBox="0 0 8 8" refX="8" refY="4" markerWidth="7" markerHeight="7" orient="auto"><path d="M0 0L8 4L0 8z" fill="#666"/></marker>
<rect x="{left}" y="{top}" width="{width}" height="{height}" fill="white"/>
{}</svg>
"##,
            self.body
        )
    }
}

impl RenderBackend for Canvas {
    fn draw_text(&mut self, centre: Point, text: &str, _: &StyleAttr) {
        let Some(card) = text.parse().ok().and_then(|number: usize| self.boxes.get(number)) else {
            return;
        };
        let (Point { x, y }, Card { fill, size, .. }) = (centre.sub(card.size.scale(0.5)), card);
        self.corners.extend([Point { x, y }, centre.add(size.scale(0.5))]);
        self.body += &format!(
            r##"<rect x="{x:.1}" y="{y:.1}" width="{:.1}" height="{}" rx="6" fill="{fill}" stroke="#888"/>"##,
            size.x, size.y
        );
        for (row, line) in card.lines.iter().enumerate() {
            let style = match line {
                _ if row == 0 && card.is_named => r#" font-weight="bold""#,
                line if line.starts_with("grad ") => r##" fill="#b03a00""##,
                _ => "",
            };
            let (y, line) = (
                y + 19. + row as f64 * LETTER.1,
                line.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;"),
            );
            self.body += &format!(r#"<text x="{:.1}" y="{y:.1}"{style}>{line}</text>"#, centre.x);
        }
        self.body.push('\n');
    }

    /// The path is a point and its control, and then a control and a point for each further curve.
    fn draw_arrow(
        &mut self,
        path: &[(Point, Point)],
        _: bool,
        _: (bool, bool),
        _: &StyleAttr,
        _: Option<String>,
        _: &str,
    ) {
        let mut curves = String::new();
        for (index, (a, b)) in path.iter().enumerate() {
            let (before, between) = [("M", "C"), (" ", " "), ("S", " ")][index.min(2)];
            curves += &format!("{before}{:.1} {:.1}{between}{:.1} {:.1}", a.x, a.y, b.x, b.y);
            self.corners.push(if index == 0 { *a } else { *b });
        }
        self.body += &format!(
            r##"<path d="{curves}" fill="none" stroke="#666" stroke-width="1.3" marker-end="url(#head)"/>"##
        );
        self.body.push('\n');
    }

    // A box is drawn with its text, and there are no other shapes.
    fn draw_rect(
        &mut self,
        _: Point,
        _: Point,
        _: &StyleAttr,
        _: Option<String>,
        _: Option<ClipHandle>,
    ) {
    }

    fn draw_line(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn draw_circle(&mut self, _: Point, _: Point, _: &StyleAttr, _: Option<String>) {}

    fn create_clip(&mut self, _: Point, _: Point, _: usize) -> ClipHandle {
        0
    }
}
