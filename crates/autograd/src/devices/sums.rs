//! Adding things up in their places. Candle's `index_add` takes its indices one after another, so
//! these copy instead, or give it many short lists.

use super::windows::folded;
use crate::ops::{index::IndexSum, pieces::Assemble, scatter::Placing, view::Cut};
use crate::{Result, Scatter, Tensor};
use std::collections::BTreeMap;

/// Pieces that do not overlap are joined, with zeros in the gaps, and those layers are added.
pub fn assemble(Assemble { dims, cuts }: &Assemble, pieces: &[&Tensor]) -> Result<Option<Tensor>> {
    // For each dimension, the pieces that are whole in every other, each with its start.
    let mut slices = BTreeMap::<usize, Vec<(usize, Tensor)>>::new();
    for (cut, &piece) in cuts.iter().zip(pieces) {
        match *cut {
            Cut::Ranges(ref ranges) => {
                let widened = ranges.iter().skip(1).try_fold(piece.clone(), |piece, (dim, at)| {
                    piece.pad_with_zeros(*dim, at.start, dims[*dim] - at.end)
                });
                let Some((dim, at)) = ranges.first() else { return Ok(None) };
                slices.entry(*dim).or_default().push((at.start, widened?));
            }
            Cut::Windows { dim, size, step } => {
                let (last, count) = (dims.len(), piece.dims()[dim]);
                let order = Vec::from_iter((0..=dim).chain([last]).chain(dim + 1..last));
                let (windows, found) = (piece.permute(order)?, slices.entry(dim).or_default());
                if count < size.div_ceil(step) {
                    found.extend((0..).step_by(step).zip(windows.unbind(dim)?));
                } else {
                    found.push((0, folded(&windows, dim, [step, 1], dims[dim])?));
                }
            }
        }
    }
    let mut total = None;
    for (dim, slices) in slices {
        for layer in layers(dim, slices) {
            let layer = joined(dim, dims[dim], &layer)?;
            total = Some(total.map_or(Ok(layer.clone()), |total: Tensor| total + layer)?);
        }
    }
    Ok(total)
}

/// As few lists as can be, in each of which a slice ends before the next starts.
fn layers(dim: usize, mut slices: Vec<(usize, Tensor)>) -> Vec<Vec<(usize, Tensor)>> {
    slices.sort_by_key(|(start, _)| *start);
    let (mut layers, mut ends) = (Vec::<Vec<_>>::new(), Vec::new());
    for (start, slice) in slices {
        let free = ends.iter().position(|&end| end <= start).unwrap_or_else(|| {
            layers.push(Vec::new());
            ends.push(0);
            ends.len() - 1
        });
        ends[free] = start + slice.dims()[dim];
        layers[free].push((start, slice));
    }
    layers
}

fn joined(dim: usize, len: usize, layer: &[(usize, Tensor)]) -> Result<Tensor> {
    let like = &layer[0].1;
    let gap = |len| Tensor::zeros(like.dims_with(dim, len), like.dtype(), like.device());
    let (mut parts, mut end) = (Vec::new(), 0);
    for (start, slice) in layer {
        parts.extend((*start > end).then(|| gap(start - end)).transpose()?);
        parts.push(slice.clone());
        end = start + slice.dims()[dim];
    }
    parts.extend((len > end).then(|| gap(len - end)).transpose()?);
    Tensor::cat(&parts, dim)
}

/// A long list is cut into groups, which are added up side by side, each into a result of its own.
pub fn index_sum(&IndexSum { dim, size }: &IndexSum, x: &[&Tensor]) -> Result<Option<Tensor>> {
    const SHORT: usize = 256;
    /// The groups' results may take this many numbers, or as many as the terms do.
    const ROOM: usize = 1 << 24;
    let (terms, places, count) = (x[0], x[1], x[1].elem_count());
    if count <= SHORT || terms.elem_count() == 0 || terms.dtype().is_int() {
        return Ok(None);
    }
    let result = terms.elem_count() / count * size;
    let groups = count.isqrt().min(terms.elem_count().max(ROOM) / result);
    if groups < 2 {
        return Ok(None);
    }
    let (len, before) = (count.div_ceil(groups), terms.dims()[..dim].iter().product::<usize>());
    // What fills the last group adds zeros to place 0.
    let filled = |x: &Tensor, dim| x.pad_with_zeros(dim, 0, groups * len - count);
    let grouped = filled(terms, dim)?.reshape((before, groups, len, ()))?;
    let places = filled(places, 0)?.reshape((groups, len, 1))?.broadcast_as(grouped.shape())?;
    let zeros =
        Tensor::spread(0.into(), &grouped.dims_with(2, size), terms.dtype(), terms.device())?;
    let sums = Placing { dim: 2, how: Some(Scatter::Sum) }.of(&zeros, &places, &grouped)?;
    sums.sum(1)?.reshape(terms.dims_with(dim, size)).map(Some)
}
