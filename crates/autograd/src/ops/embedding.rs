//! Looking up the rows of a table.

use crate::internal::{check, from_floats};
use crate::{Form, Operation, Outputs, Parts, Pass, Result, Tensor};
use tealight_kernels::{embedding, tensor::Strided};

/// The row of `table` for each of `indices`. The row at `padding` gets no gradient.
#[track_caller]
pub fn look_up(table: &Tensor, indices: &Tensor, padding: Option<usize>) -> Result<Tensor> {
    let ((count, width), mut rows) = (table.dims2()?, Vec::new());
    let dims = [indices.dims(), &[width]].concat();
    check::countable(&dims)?;
    check::indices("embedding index", indices, count, &mut rows)?;
    LookUp { rows, dims, padding }.call(&[table])
}

struct LookUp {
    rows: Vec<u32>,
    /// The output's.
    dims: Vec<usize>,
    padding: Option<usize>,
}

impl Operation for LookUp {
    fn name(&self) -> &'static str {
        "embedding"
    }

    fn forward(&self, table: &[&Tensor]) -> Result<Outputs> {
        let rows = Tensor::from_slice(&self.rows, self.rows.len(), table[0].device())?;
        let mut found = table[0].index_select(&rows, 0)?;
        if let Some(padding) = self.padding {
            let is_padding = rows.eq(padding as u32)?.unsqueeze(1)?.broadcast_as(found.shape())?;
            found = is_padding.where_cond(&found.detach(), &found)?;
        }
        Ok(found.reshape(&*self.dims)?.into())
    }

    fn form(&self) -> Form {
        Form::Fused
    }

    fn kernel(&mut self, table: &[Strided]) -> Result<Outputs> {
        let found = embedding::forward(&table[0].contiguous(), table[0].dims[1], &self.rows);
        Ok(from_floats(found, &self.dims)?.into())
    }

    fn kernel_backward(&self, pass: &Pass) -> Result<Parts> {
        let (slices, dims) = (pass.lock(), pass.dims(0));
        pass.each(|_| {
            let (mut sums, width) = (vec![0.; dims[0] * dims[1]], dims[1]);
            embedding::backward(&slices.grad(0)?.contiguous(), width, &self.rows, &mut sums);
            self.padding.inspect(|row| sums[row * width..][..width].fill(0.));
            from_floats(sums, dims)
        })
    }
}
