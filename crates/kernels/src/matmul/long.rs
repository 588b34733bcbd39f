//! A product with very many terms, as in the weights' gradient over a huge batch. One chain would lose
//! digits, so each stretch of the terms is a product of its own, and those are added in `f64`.

use super::matrix::{MatrixMut, pieces};
use super::product::Epilogue;
use crate::Buffer;
use crate::sums::Carried;
use std::cell::Cell;
use std::ops::Range;

/// The most terms in one chain.
pub(super) const MOST_TERMS: usize = 4096;
const STRETCH: usize = 1024;
/// The side of a block of `c`, which bounds the room. It is whole panels at any level.
const SIDE: usize = 512;

/// `part` writes the product of the given rows, terms and columns.
#[inline(never)]
pub(super) fn multiply(
    terms: usize,
    c: MatrixMut,
    epilogue: Epilogue,
    part: &dyn Fn([Range<usize>; 3], MatrixMut),
) {
    thread_local! {
        static ROOM: Cell<(Buffer, Carried)> = Cell::default();
    }
    epilogue.check(&c);
    let Epilogue { accumulate, bias, relu, gate } = epilogue;
    let ((height, width), (mut room, mut carried)) = (c.size(), ROOM.take());
    for rows in pieces(0..height, SIDE) {
        for cols in pieces(0..width, SIDE) {
            let sums = room.resized(rows.len() * cols.len());
            for terms in pieces(0..terms, STRETCH) {
                let block = MatrixMut::new(sums, rows.len(), cols.len());
                part([rows.clone(), terms, cols.clone()], block);
                carried.take(sums);
            }
            carried.give_back(sums);
            for (row, sums) in rows.clone().zip(sums.chunks(cols.len())) {
                for (col, &sum) in cols.clone().zip(sums) {
                    let cell = c.at(row, col);
                    // SAFETY: it is within `c`, which holds numbers if they are to be added to.
                    let old = accumulate.then(|| unsafe { *cell });
                    let sum = sum + old.or(bias.get(col).copied()).unwrap_or(0.);
                    let is_shut = gate.get(row * width + col).is_some_and(|&gate| gate <= 0.);
                    // SAFETY: as above.
                    unsafe { cell.write(if is_shut || (relu && sum < 0.) { 0. } else { sum }) }
                }
            }
        }
    }
    ROOM.set((room, carried))
}
