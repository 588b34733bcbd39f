//! From a CSV file to one model file that predicts from raw rows.
//!
//! ```
//! # use tealight_table::{Columns, Csv, Learner, Model, Table};
//! # tealight_core::manual_seed(0);
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("fruit.safetensors");
//! let text = "grams,skin,fruit\n".to_owned() + &"150,smooth,apple\n9,smooth,cherry\n".repeat(20);
//! let table = Table::read(Csv::from_reader(text.as_bytes()), &Columns::predicting("fruit"))?;
//! table.train(Learner::Mlp, |_| {})?.model.save(&path)?;
//!
//! let prediction = Model::load(&path)?.predict_row([("grams", "140")])?;
//! assert_eq!(prediction.class(), Some("apple"));
//! # Ok::<(), tealight_core::Error>(())
//! ```

mod blend;
mod cell;
mod cells;
mod columns;
mod cycles;
mod dataset;
mod design;
mod encoder;
mod evaluate;
mod folds;
mod frame;
mod importance;
mod infer;
mod limits;
mod measures;
mod model;
mod network;
mod pool;
mod predict;
mod predictions;
mod read;
mod recipe;
mod report;
mod search;
mod separable;
mod stopping;
mod table;
mod target;
mod thresholds;
mod totals;
mod train;
mod validation;
mod values;

pub use cell::{DateOrder, Decimal};
pub use columns::Columns;
pub use evaluate::{Evaluation, Score};
pub use frame::Frame;
pub use model::{Model, Prediction};
pub use predictions::Predictions;
pub use read::Csv;
pub use separable::Verdict;
pub use table::Table;
pub use target::Task;
pub use train::{Learner, Progress, Trained};
pub use validation::{Measure, Validation};
