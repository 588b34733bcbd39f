//! The README's chart: a panel for each workload, and a bar for each entrant's speed on one core.

use crate::report::{Races, short};
use anyhow::Result;
use plotters::prelude::*;
use std::path::Path;

const BARS: [(&str, &str); 7] = [
    ("compiled", "tealight, compiled"),
    ("eager", "tealight, eager"),
    ("JAX scan", "JAX, lax.scan"),
    ("JAX jit", "JAX, jit"),
    ("PyTorch", "PyTorch"),
    ("scikit-learn", "scikit-learn"),
    ("Candle", "plain Candle"),
];
const LABELS: i32 = 135;
const PANEL: i32 = 180;
const LONGEST_BAR: f64 = 105.;

pub fn draw(races: &Races, path: &Path) -> Result<()> {
    let races: Vec<_> =
        races.iter().filter(|(workload, _)| !workload.name.starts_with("odd")).collect();
    let page = SVGBackend::new(path, ((LABELS + PANEL * races.len() as i32) as u32, 260))
        .into_drawing_area();
    let write = |text: &str, size: i32, at| page.draw(&Text::new(text, at, ("sans-serif", size)));
    let top = |bar: usize| 85 + 24 * bar as i32;
    page.fill(&WHITE)?;
    write(
        "Training steps a second on one core: longer is faster. Labels give the time of a step.",
        18,
        (10, 10),
    )?;
    for (bar, (_, label)) in BARS.iter().enumerate() {
        write(label, 16, (10, top(bar) + 3))?;
    }
    for (left, (workload, race)) in (LABELS..).step_by(PANEL as usize).zip(races) {
        let widths: Vec<_> = workload.widths.iter().map(usize::to_string).collect();
        write(&format!("{}, batch {}", workload.name, workload.batch), 16, (left, 44))?;
        write(&widths.join("-"), 14, (left, 63))?;
        let times = BARS.map(|(name, _)| race.time(name, 1, false));
        let best = times.into_iter().flatten().fold(f64::INFINITY, f64::min);
        for (bar, time) in
            times.into_iter().enumerate().filter_map(|(bar, time)| Some((bar, time?)))
        {
            let right = left + (LONGEST_BAR * best / time).ceil() as i32;
            let colour = if bar < 2 { RGBColor(230, 159, 0) } else { RGBColor(0, 114, 178) };
            page.draw(&Rectangle::new(
                [(left, top(bar)), (right, top(bar) + 17)],
                colour.filled(),
            ))?;
            let label = if best < 1e-3 {
                format!("{} µs", short(time * 1e6))
            } else {
                format!("{} ms", short(time * 1e3))
            };
            write(&label, 14, (right + 4, top(bar) + 3))?;
        }
    }
    Ok(page.present()?)
}
