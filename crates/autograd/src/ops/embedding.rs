//! Looking up the rows of a table.

use super::index::{IndexSelect, Indices};
use crate::{Operation, Outputs, Result, Tensor};

/// The row of `table` for each of `indices`. The row at `padding` gets no gradient.
#[track_caller]
pub fn look_up(table: &Tensor, indices: &Tensor, padding: Option<usize>) -> Result<Tensor> {
    let checked = Indices { what: "embedding index", ..Indices::below(table.dims2()?.0) };
    LookUp { padding }.call(&[table, &checked.call(&[indices])?.to_device(table.device())?])
}

/// It takes the table and the indices.
pub struct LookUp {
    pub padding: Option<usize>,
}

impl Operation for LookUp {
    fn name(&self) -> &'static str {
        "embedding"
    }

    fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
        let rows = x[1].flatten_all()?;
        let mut found = IndexSelect(0).call(&[x[0], &rows])?;
        if let Some(padding) = self.padding {
            found = rows.eq(padding)?.unsqueeze(1)?.where_cond(&found.detach(), &found)?;
        }
        Ok(found.reshape([x[1].dims(), &x[0].dims()[1..]].concat())?.into())
    }
}
