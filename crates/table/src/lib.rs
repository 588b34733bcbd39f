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

mod cell;
mod column;
mod copies;
mod encoder;
mod evaluate;
mod frame;
mod limits;
mod model;
mod predict;
mod read;
mod recipe;
mod separable;
mod table;
mod target;
mod thresholds;
mod train;

pub use cell::{DateOrder, Decimal};
pub use evaluate::{Evaluation, Score};
pub use frame::Frame;
pub use model::{Model, Prediction};
pub use predict::Predictions;
pub use read::Csv;
pub use separable::Verdict;
pub use table::{Columns, Table};
pub use target::Task;
pub use train::{Learner, Progress, Trained};
