use crate::Panel;
use plotters::prelude::*;
use std::path::Path;
use tealight_core::Result;
use tealight_core::internal::{ensure, error, write_atomically};

/// Panels in a grid, filled row by row.
#[derive(Clone, Debug)]
#[must_use]
pub struct Figure {
    columns: usize,
    panels: Vec<Panel>,
}

impl Figure {
    /// An empty figure, this many panels wide.
    pub fn new(columns: usize) -> Self {
        Self { columns, panels: Vec::new() }
    }

    /// Adds a [`Scatter`](crate::Scatter), [`Curves`](crate::Curves),
    /// [`GradientSizes`](crate::GradientSizes), or a reference to the `History` of a run.
    pub fn panel(mut self, panel: impl Into<Panel>) -> Self {
        self.panels.push(panel.into());
        self
    }

    /// The picture as SVG text.
    pub fn svg(&self) -> Result<String> {
        let columns = self.columns.min(self.panels.len());
        ensure!(columns > 0, "the figure is empty; give it at least one column and one panel");
        let rows = self.panels.len().div_ceil(columns);
        let size = (Panel::SIZE.0 * columns as u32, Panel::SIZE.1 * rows as u32);
        let mut svg = String::new();
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        let cells = page.split_evenly((rows, columns));
        page.fill(&WHITE)
            .and_then(|()| {
                self.panels.iter().zip(cells).try_for_each(|(panel, cell)| panel.draw(&cell))
            })
            .and_then(|()| page.present())
            .map_err(|cause| error!("cannot draw the figure: {cause}"))?;
        drop(page);
        Ok(svg)
    }

    /// Writes the SVG file, atomically.
    pub fn save(&self, path: impl AsRef<Path>) -> Result<()> {
        write_atomically(path.as_ref(), self.svg()?.as_bytes())
    }
}
