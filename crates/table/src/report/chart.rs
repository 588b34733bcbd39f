//! The page's charts, as SVG that takes its colours from the page.

use crate::train::model::measures::significant;

/// The plotted area's left, right, top and bottom, in a picture of 640 by 380.
const AREA: [f64; 4] = [84., 620., 12., 328.];

pub(super) fn calibration(bins: &[(f64, f64, usize)]) -> String {
    let most = bins.iter().map(|bin| bin.2).max().unwrap_or(1) as f64;
    let dots = bins
        .iter()
        .map(|&(said, found, rows)| (said, found, 3. + 8. * (rows as f64 / most).sqrt()));
    chart([[0., 1.]; 2], ["probability given", "share that came true"], [0., 1.], dots, "bins")
}

pub(super) fn residuals(points: &[(f64, f64)]) -> String {
    let (low, high) = points
        .iter()
        .fold((f64::MAX, f64::MIN), |(low, high), point| (low.min(point.0), high.max(point.0)));
    let reach = 1.05 * points.iter().map(|point| point.1.abs()).fold(1e-30, f64::max);
    // A model may give one answer for every row.
    let margin = (0.03 * (high - low)).max(0.01 * reach).max(1e-9 * high.abs());
    let dots = points.iter().map(|&(x, y)| (x, y, 2.5));
    chart(
        [[low - margin, high + margin], [-reach, reach]],
        ["prediction", "target minus prediction"],
        [0., 0.],
        dots,
        "points",
    )
}

/// Round values within a range, about five of them.
fn ticks([low, high]: [f64; 2]) -> impl Iterator<Item = f64> {
    let power = 10f64.powf(((high - low) / 6.).log10().floor());
    let step = [1., 2., 5., 10.]
        .map(|times| times * power)
        .into_iter()
        .find(|step| (high - low) / step <= 7.);
    let step = step.unwrap_or(high - low);
    let ticks = (0..8).map(move |at| ((low / step).ceil() + f64::from(at)) * step);
    ticks
        .filter(move |tick| *tick <= high + 1e-9 * step)
        .map(|tick| format!("{tick:.9e}").parse().unwrap_or(tick) + 0.)
}

fn label(value: f64) -> String {
    if value == 0. || (1e-4..1e8).contains(&value.abs()) {
        value.to_string()
    } else {
        format!("{:e}", significant(value))
    }
}

/// Dots of a given radius, over a line that runs between these heights from the left to the right.
fn chart(
    ranges: [[f64; 2]; 2],
    [across, up]: [&str; 2],
    line: [f64; 2],
    dots: impl Iterator<Item = (f64, f64, f64)>,
    class: &str,
) -> String {
    let [left, right, top, bottom] = AREA;
    let share = |value: f64, [low, high]: [f64; 2]| (value - low) / (high - low);
    let x = |value| left + (right - left) * share(value, ranges[0]);
    let y = |value| bottom - (bottom - top) * share(value, ranges[1]);
    let mut svg = format!(
        "<svg class=\"{class}\" viewBox=\"0 0 640 380\" role=\"img\" aria-label=\"{up} against {across}\">\n"
    );
    for (at, text) in ticks(ranges[0]).map(|tick| (x(tick), label(tick))) {
        svg += &format!(
            "<path d=\"M{at:.1} {top}V{bottom}\"/><text x=\"{at:.1}\" y=\"346\" text-anchor=\"middle\">{text}</text>\n"
        );
    }
    for (at, text) in ticks(ranges[1]).map(|tick| (y(tick), label(tick))) {
        svg += &format!(
            "<path d=\"M{left} {at:.1}H{right}\"/><text x=\"76\" y=\"{at:.1}\" dy=\"4\" text-anchor=\"end\">{text}</text>\n"
        );
    }
    svg += &format!(
        "<path class=\"ideal\" d=\"M{left} {:.1}L{right} {:.1}\"/>\n",
        y(line[0]),
        y(line[1])
    );
    svg.extend(dots.map(|(across, up, r)| {
        format!("<circle cx=\"{:.1}\" cy=\"{:.1}\" r=\"{r:.1}\"/>", x(across), y(up))
    }));
    svg + &format!(
        "\n<text x=\"352\" y=\"372\" text-anchor=\"middle\">{across}</text><text transform=\"translate(14 170) rotate(-90)\" text-anchor=\"middle\">{up}</text>\n</svg>\n"
    )
}
