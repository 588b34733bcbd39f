//! SVG pictures of what a model learned and how, in colours that colour-blind readers can tell apart.
//!
//! ```
//! # use tealight_core::data::toy;
//! # use tealight_perceptron::{Perceptron, Training};
//! # use tealight_plot::{Curves, Figure, Scatter};
//! let (x, y) = toy::blobs(60, &[[-1., 0.], [1., 1.]], 0.3)?;
//! let model = Perceptron::new(2)?;
//! let mistakes = model.fit(&x, &y, &Training::default())?.mistakes_by_epoch;
//! let figure = Figure::new(2)
//!     .panel(Scatter::new("Blobs", &x, &y)?.regions(&model)?.hyperplane(&model.hyperplane()?)?)
//!     .panel(Curves::new("Learning", "epoch", "mistakes").curve("rule", mistakes.iter().map(|&m| m as f64)));
//! assert!(figure.svg()?.starts_with("<svg"));
//! # Ok::<(), tealight_core::Error>(())
//! ```

mod curves;
mod figure;
mod gradients;
mod images;
mod panel;
mod scatter;
mod tape;

pub use curves::Curves;
pub use figure::Figure;
pub use gradients::GradientSizes;
pub use images::ImageGrid;
pub use panel::Panel;
pub use scatter::Scatter;
pub use tape::Tape;
