//! The kernels that read whole tensors, in every order in memory, with gaps and broadcast.

use crate::{SIZES, assert_close, at_every_level, random, sum, table, wake_helpers};
use tealight_kernels::softmax::{self, softmax};
use tealight_kernels::tensor::{self, Binary, Comparison, Packed, Reduce, Strided};

/// Three dimensions.
#[derive(Clone)]
pub struct Cube {
    data: Vec<f32>,
    pub dims: [usize; 3],
    strides: [usize; 3],
}

impl Cube {
    /// Each shape in each layout. No longer than it has to be, so that valgrind sees a read past its end.
    pub fn all() -> impl Iterator<Item = Self> {
        let shapes = [[1, 1, 1], [2, 3, 5], [17, 1, 37], [3, 35, 18], [2, 2, 1100], [70, 16, 9]];
        shapes.into_iter().flat_map(|dims @ [a, b, c]| {
            let orders = [[b * c, c, 1], [b * c, 1, b], [1, a, a * b], [c, a * c, 1]];
            let gaps = [[b * (c + 1) + 2, c + 1, 1], [2 * b * c, 2 * c, 2]];
            let broadcast = [[0, 0, 1], [c, 0, 1], [b, 1, 0], [0, 0, 0]];
            orders.into_iter().chain(gaps).chain(broadcast).map(move |strides| {
                let last: usize = (0..3).map(|dim| (dims[dim] - 1) * strides[dim]).sum();
                // With ties.
                let data = random(last + 1, 1).into_iter().map(|x| (x * 8.).round() / 4.).collect();
                Self { data, dims, strides }
            })
        })
    }

    pub fn view(&self) -> Strided<'_> {
        Strided { data: &self.data, dims: &self.dims, strides: &self.strides }
    }

    pub fn at(&self, index: [usize; 3]) -> f32 {
        self.data[(0..3).map(|dim| index[dim] * self.strides[dim]).sum::<usize>()]
    }

    /// The numbers along `dim` through `index`.
    pub fn line(&self, index: [usize; 3], dim: usize) -> impl Iterator<Item = f32> {
        (0..self.dims[dim]).map(move |at| self.at(with(index, dim, at)))
    }
}

pub fn with(mut three: [usize; 3], dim: usize, value: usize) -> [usize; 3] {
    three[dim] = value;
    three
}

/// What is expected at each index, row after row.
pub fn cells([a, b, c]: [usize; 3], cell: impl Fn([usize; 3]) -> f64) -> Vec<f64> {
    table(a * b, c, |row, col| cell([row / b, row % b, col]))
}

/// Row after row.
pub fn unpacked(Packed { values, order }: Packed, dims: [usize; 3]) -> Vec<f32> {
    let order = if order.is_empty() { vec![0, 1, 2] } else { order };
    let place = |index: [usize; 3]| order.iter().fold(0, |at, &dim| at * dims[dim] + index[dim]);
    assert_eq!(values.len(), dims.iter().product());
    cells(dims, |index| values[place(index)].into()).into_iter().map(|x| x as f32).collect()
}

#[test]
fn copies_maps_joins_and_additions() {
    for x in Cube::all() {
        let dims @ [a, b, c] = x.dims;
        let other = Cube { data: random(a * b * c, 2), dims, strides: [b * c, c, 1] };
        let differences = cells(dims, |at| (x.at(at) - other.at(at)).into());
        let totals = cells(dims, |at| (x.at(at) + other.at(at)).into());
        let copy = cells(dims, |at| x.at(at).into());
        at_every_level(|| {
            wake_helpers();
            assert_close(&x.view().contiguous(), copy.clone(), 0.);
            let y = unpacked(Binary::Sub.of(x.view(), other.view()), dims);
            assert_close(&y, differences.clone(), 0.);
            let mut sums = other.data.clone();
            tensor::add_into(&mut sums, &other.strides, x.view());
            assert_close(&sums, totals.clone(), 0.);
            let (dim, both) = (x.strides[0] % 3, [&other, &x]);
            let (joined, len) = (tensor::join(&both.map(Cube::view), dim), dims[dim]);
            let dims = with(dims, dim, 2 * len);
            let expected =
                cells(dims, |at| both[at[dim] / len].at(with(at, dim, at[dim] % len)).into());
            assert_close(&unpacked(joined, dims), expected, 0.);
        });
    }
}

#[test]
fn functions_of_tensors_in_any_two_layouts() {
    let below = Comparison { less: true, equal: false, greater: false, unordered: false };
    for (a, b) in Cube::all().flat_map(|a| Cube::all().map(move |b| (a.clone(), b))) {
        let (dims, true) = (a.dims, a.dims == b.dims) else { continue };
        let b = Cube { data: b.data.iter().rev().copied().collect(), ..b };
        let pairs = |f: fn(f32, f32) -> f32| cells(dims, |at| f(a.at(at), b.at(at)).into());
        let (differences, triples) = (pairs(|a, b| a - b), pairs(|a, b| a * b * (2. * a + 1.)));
        let masks = pairs(|a, b| f32::from(a < b));
        let integers = |x: &Cube| Vec::from_iter(x.data.iter().map(|x| (x * 4.) as i64));
        let (left, right) = (integers(&a), integers(&b));
        let left = Strided { data: &left, dims: &dims, strides: &a.strides };
        let right = Strided { data: &right, strides: &b.strides, ..left };
        at_every_level(|| {
            let (a, b) = (a.view(), b.view());
            assert_close(&unpacked(Binary::Sub.of(a, b), dims), differences.clone(), 0.);
            let y = tensor::triple_product([a, b, a], [2., 1.]);
            assert_close(&unpacked(y, dims), triples.clone(), 0.);
            let Packed { values, order } = below.mask(left, right);
            let values = values.into_iter().map(f32::from).collect();
            assert_close(&unpacked(Packed { values, order }, dims), masks.clone(), 0.);
        })
    }
}

#[test]
fn sums_and_extremes_along_each_dimension() {
    for (mut x, dim) in (0..3).flat_map(|dim| Cube::all().map(move |x| (x, dim))) {
        if let Some(number) = x.data.get_mut(20) {
            *number = f32::NAN
        }
        let less = with(x.dims, dim, 1);
        let least = |at| {
            let beats = |new: f32, old: f32| !old.is_nan() && (new < old || new.is_nan());
            x.line(at, dim)
                .enumerate()
                .reduce(|old, new| if beats(new.1, old.1) { new } else { old })
                .unwrap()
        };
        let (minima, places) =
            (cells(less, |at| least(at).1.into()), cells(less, |at| least(at).0 as f64));
        let sums = cells(less, |at| sum(x.line(at, dim)));
        let so_far = cells(x.dims, |at| sum(x.line(at, dim).take(at[dim] + 1)));
        at_every_level(|| {
            wake_helpers();
            assert_close(&unpacked(Reduce::Sum.over(x.view(), &[dim]), less), sums.clone(), 0.);
            assert_close(&unpacked(Reduce::Min.over(x.view(), &[dim]), less), minima.clone(), 0.);
            let found = Reduce::Min.positions(x.view(), dim);
            assert_eq!(Vec::from_iter(found.into_iter().map(f64::from)), places);
            assert_close(&unpacked(tensor::sums_so_far(x.view(), dim), x.dims), so_far.clone(), 0.);
        });
    }
}

#[test]
fn products_and_their_gradients_along_each_dimension() {
    for (mut x, dim) in (0..3).flat_map(|dim| Cube::all().map(move |x| (x, dim))) {
        x.data.iter_mut().for_each(|x| *x = (1. + *x / 64.).copysign(*x));
        x.data.iter_mut().skip(20).step_by(41).for_each(|x| *x = 0.);
        let (dims, len) = (x.dims, x.dims[dim]);
        let product = |at, count| x.line(at, dim).take(count).map(f64::from).product::<f64>();
        let less = with(dims, dim, 1);
        let (whole, so_far) =
            (cells(less, |at| product(at, len)), cells(dims, |at| product(at, at[dim] + 1)));
        at_every_level(|| {
            wake_helpers();
            assert_close(&unpacked(tensor::products(x.view(), dim), less), whole.clone(), 1e-6);
            assert_close(
                &unpacked(tensor::products_so_far(x.view(), dim), dims),
                so_far.clone(),
                1e-6,
            );
        });
        for given @ [a, b, c] in [less, dims] {
            let grad = Cube { data: random(a * b * c, 2), dims: given, strides: [b * c, c, 1] };
            // Each product that holds the number, with a 1 in its place.
            let expected = cells(dims, |at| {
                let (mut others, mut total) = (1., 0.);
                for (end, x) in x.line(at, dim).enumerate() {
                    others *= if end == at[dim] { 1. } else { f64::from(x) };
                    if end >= at[dim] && end + given[dim] >= len {
                        total += others * f64::from(grad.at(with(at, dim, end + given[dim] - len)))
                    }
                }
                total
            });
            at_every_level(|| {
                let below = tensor::back_through_products(x.view(), grad.view(), dim);
                assert_close(&unpacked(below, dims), expected.clone(), 1e-6)
            })
        }
    }
}

#[test]
fn softmax_and_its_gradient_along_each_dimension() {
    for (x, dim) in (0..3).flat_map(|dim| Cube::all().map(move |x| (x, dim))) {
        let (dims @ [a, b, c], less) = (x.dims, with(x.dims, dim, 1));
        let grad = Cube { data: random(a * b * c, 2), dims, strides: [b * c, c, 1] };
        let line =
            |at| with(at, dim, 0).iter().zip(less).fold(0, |line, (at, len)| line * len + at);
        let totals = cells(less, |at| x.line(at, dim).map(|x| f64::from(x).exp()).sum());
        let y = |at| f64::from(x.at(at)).exp() / totals[line(at)];
        let means = cells(less, |at| {
            (0..dims[dim]).map(|i| with(at, dim, i)).map(|at| y(at) * f64::from(grad.at(at))).sum()
        });
        let below = cells(dims, |at| y(at) * (f64::from(grad.at(at)) - means[line(at)]));
        let (logs, y) = (cells(dims, |at| y(at).ln()), cells(dims, y));
        at_every_level(|| {
            wake_helpers();
            assert_close(&unpacked(softmax::along(x.view(), dim, true), dims), logs.clone(), 1e-6);
            let data = unpacked(softmax::along(x.view(), dim, false), dims);
            assert_close(&data, y.clone(), 1e-6);
            let own = softmax::back_along(
                Strided { data: &data, ..grad.view() },
                grad.view(),
                dim,
                false,
            );
            assert_close(&unpacked(own, dims), below.clone(), 1e-6);
        });
    }
}

#[test]
fn softmax_of_rows_far_from_zero() {
    at_every_level(|| {
        for (rows, width) in SIZES.into_iter().flat_map(|rows| SIZES.map(|width| (rows, width))) {
            let z = Vec::from_iter(random(rows * width, 1).iter().map(|z| z * 10. + 100.));
            let power = |row: usize, col: usize| f64::from(z[row * width + col]).exp();
            let total = |row: usize| (0..width).map(|col| power(row, col)).sum::<f64>();
            let mut y = vec![f32::NAN; z.len()];
            softmax(&z, width, &mut y);
            assert_close(&y, table(rows, width, |row, col| power(row, col) / total(row)), 1e-6);
        }
    });
}
