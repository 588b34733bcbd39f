//! Picking, placing and sorting by position.

use crate::tensor::{Cube, cells, unpacked, with};
use crate::{assert_close, at_every_level, sum, wake_helpers};
use tealight_kernels::tensor::{self, Meeting, Strided};

fn along_each_dimension() -> impl Iterator<Item = (Cube, usize)> {
    // The line of 1,100 would make these slow to check, except for the sorting.
    (0..3).flat_map(|dim| Cube::all().filter(|x| x.dims[2] < 100).map(move |x| (x, dim)))
}

#[test]
fn slices_are_taken_put_and_flipped() {
    for (x, dim) in along_each_dimension() {
        let len = x.dims[dim];
        let places = Vec::from_iter((0..len).map(|at| (at * at % len) as u32));
        let (fewer, more) = (with(x.dims, dim, len.div_ceil(2)), with(x.dims, dim, len + 1));
        let taken = cells(fewer, |at| x.at(with(at, dim, places[at[dim]] as usize)).into());
        let put = cells(more, |at| {
            sum(x.line(at, dim).zip(&places).filter(|it| *it.1 as usize == at[dim]).map(|it| it.0))
        });
        let flipped = cells(x.dims, |at| x.at(with(at, dim, len - 1 - at[dim])).into());
        at_every_level(|| {
            wake_helpers();
            let own = tensor::take(x.view(), dim, &places[..fewer[dim]]);
            assert_close(&unpacked(own, fewer), taken.clone(), 0.);
            assert_close(
                &unpacked(tensor::put(x.view(), dim, &places, len + 1), more),
                put.clone(),
                0.,
            );
            assert_close(&unpacked(tensor::flip(x.view(), &[dim]), x.dims), flipped.clone(), 0.);
        })
    }
}

#[test]
fn numbers_are_gathered_and_scattered() {
    for (x, dim) in along_each_dimension() {
        let (dims @ [_, b, c], len) = (&x.dims, x.dims[dim]);
        let place = |[i, j, k]: [usize; 3]| (i * 7 + j * j + k * 3) % len;
        let data =
            &Vec::from_iter(cells(x.dims, |at| place(at) as f64).into_iter().map(|it| it as u32));
        let places = Strided { data, dims, strides: &[b * c, *c, 1] };
        let gathered = cells(x.dims, |at| x.at(with(at, dim, place(at))).into());
        let added = cells(x.dims, |at| {
            let sources = (0..len).map(|i| with(at, dim, i)).filter(|&from| place(from) == at[dim]);
            sum(sources.chain([at]).map(|from| x.at(from)))
        });
        at_every_level(|| {
            assert_close(&tensor::gather(x.view(), dim, places), gathered.clone(), 0.);
            let own = tensor::scatter(x.view(), dim, places, x.view(), Meeting::Sum);
            assert_close(&own, added.clone(), 0.);
        })
    }
}

#[test]
fn sorting_is_stable_and_can_stop_early() {
    for (index, x) in Cube::all().enumerate() {
        let (dim, descending) = (if x.dims[2] > 100 { 2 } else { index % 3 }, index % 2 == 0);
        for count in [x.dims[dim].min(3), x.dims[dim].min(20)] {
            let expected = cells(with(x.dims, dim, count), |at| {
                let line = Vec::from_iter(x.line(at, dim).map(|x| if descending { -x } else { x }));
                let mut order = Vec::from_iter(0..line.len());
                order.sort_by(|&a, &b| line[a].partial_cmp(&line[b]).unwrap());
                order[at[dim]] as f64
            });
            at_every_level(|| {
                let own = tensor::sorted_positions(x.view(), dim, descending, count);
                assert_eq!(Vec::from_iter(own.into_iter().map(f64::from)), expected);
            })
        }
    }
}
