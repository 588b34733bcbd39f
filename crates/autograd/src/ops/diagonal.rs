//! Diagonals and triangles of matrices. An offset counts diagonals upwards from the main one.

use crate::candle::op::CmpOp;
use crate::internal::ensure;
use crate::trace::skips;
use crate::{Dim, Result, Tensor};

impl Tensor {
    /// Each matrix with zeros above its main diagonal.
    #[track_caller]
    pub fn tril(&self) -> Result<Self> {
        self.tril_from(0)
    }

    /// Each matrix with zeros below its main diagonal.
    #[track_caller]
    pub fn triu(&self) -> Result<Self> {
        self.triu_from(0)
    }

    /// [`tril`](Self::tril) from another diagonal: PyTorch's `tril(offset)`.
    #[track_caller]
    pub fn tril_from(&self, offset: i64) -> Result<Self> {
        self.masked_fill(&self.beyond("tril", offset, CmpOp::Lt)?, 0.)
    }

    /// [`triu`](Self::triu) from another diagonal: PyTorch's `triu(offset)`.
    #[track_caller]
    pub fn triu_from(&self, offset: i64) -> Result<Self> {
        self.masked_fill(&self.beyond("triu", offset, CmpOp::Gt)?, 0.)
    }

    fn beyond(&self, name: &str, offset: i64, side: CmpOp) -> Result<Self> {
        let dims = self.dims();
        ensure!(
            dims.len() >= 2,
            "{name} got the shape {dims:?}; it takes a matrix, or a stack of them"
        );
        Self::diagonals([self.dim(-2)?, self.dim(-1)?], offset, side, self.device())
    }

    /// The main diagonal of the first two dimensions, as a new last one.
    #[track_caller]
    pub fn diagonal(&self) -> Result<Self> {
        self.diagonal_at(0, 0, 1)
    }

    /// Any diagonal of any two dimensions: PyTorch's `diagonal(offset, dim1, dim2)`.
    #[track_caller]
    pub fn diagonal_at<D1: Dim, D2: Dim>(&self, offset: i64, dim1: D1, dim2: D2) -> Result<Self> {
        let dims = self.dims();
        let both =
            [dim1.to_index(self.shape(), "diagonal")?, dim2.to_index(self.shape(), "diagonal")?];
        ensure!(
            both[0] != both[1],
            "diagonal got dimension {} of {dims:?} twice; name two",
            both[0]
        );
        // Two dimensions join with no copy only in the order that they have in memory.
        let (both, offset) = match skips(self.stride()[both[0]] < self.stride()[both[1]]) {
            true => ([both[1], both[0]], offset.saturating_neg()),
            false => (both, offset),
        };
        let ([rows, columns], skipped) = (
            both.map(|dim| dims[dim]),
            usize::try_from(offset.unsigned_abs()).unwrap_or(usize::MAX),
        );
        let (row, column) =
            if offset < 0 { (skipped.min(rows), 0) } else { (0, skipped.min(columns)) };
        let flat = self.merged(&both)?;
        match (rows - row).min(columns - column) {
            0 => flat.narrow(-1, 0, 0),
            len => {
                let stretch =
                    flat.narrow(-1, row * columns + column, (len - 1) * (columns + 1) + 1)?;
                stretch.stepped(flat.rank() - 1, columns as i128 + 1)
            }
        }
    }

    /// The diagonal of a matrix, or the matrix that has a vector as its diagonal.
    #[track_caller]
    pub fn diag(&self) -> Result<Self> {
        let dims = self.dims();
        ensure!(
            matches!(dims.len(), 1 | 2),
            "diag got the shape {dims:?}; it takes a vector or a matrix"
        );
        if dims.len() == 1 { self.diag_embed() } else { self.diagonal() }
    }

    /// For each vector along the last dimension, the matrix that has it as its diagonal.
    #[track_caller]
    pub fn diag_embed(&self) -> Result<Self> {
        let len = self.dims()[(-1).to_index(self.shape(), "diag_embed")?];
        let rows = self.unsqueeze(-1)?.broadcast_as([self.dims(), &[len]].concat())?;
        rows.masked_fill(&rows.beyond("diag_embed", 0, CmpOp::Ne)?, 0.)
    }

    /// The sum of a matrix's diagonal.
    #[track_caller]
    pub fn trace(&self) -> Result<Self> {
        ensure!(self.rank() == 2, "trace got the shape {:?}; it takes a matrix", self.dims());
        self.diagonal()?.sum_all()
    }
}
