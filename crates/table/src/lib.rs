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

// Each folder uses only those before it: `read`, `columns`, `train`, `report`.
mod columns;
mod limits;
mod read;
mod report;
mod train;

pub use columns::{Columns, Frame, Table, Task};
pub use read::Csv;
pub use read::cell::{DateOrder, Decimal};
pub use report::{Evaluation, Field, Predictions, Score, Verdict};
pub use train::model::validation::{Measure, Shift, Validation};
pub use train::model::{Model, Prediction};
pub use train::{Learner, Progress, Trained};
