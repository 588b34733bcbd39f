//! The image kernels against plain loops, over seeded sweeps of shapes and settings.

use super::{assert_close, at_every_level, kernels, random, wake_helpers};
use kernels::image::{
    Blend, Cells, Convolution, Norm, Route, Share, Size, Sweep, max_pool, resample,
};
use rand::seq::IndexedRandom;
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

/// Fewer than any vector has lanes, whole vectors, and a few more than a tile of each level.
const CHANNELS: [usize; 10] = [1, 2, 3, 6, 8, 16, 17, 35, 64, 70];

fn place(size: Size, [image, row, col, channel]: [usize; 4]) -> usize {
    ((image * size.height + row) * size.width + col) * size.channels + channel
}

fn indices(Size { count, height, width, channels }: Size) -> impl Iterator<Item = [usize; 4]> {
    let pixels = (0..count * height * width)
        .map(move |at| (at / width / height, at / width % height, at % width));
    pixels.flat_map(move |(image, row, col)| {
        (0..channels).map(move |channel| [image, row, col, channel])
    })
}

fn convolution(
    input: Size,
    channels: usize,
    sweeps: [Sweep; 2],
    groups: usize,
) -> Option<Convolution> {
    let count = |len: usize, it: Sweep| {
        Some((len + 2 * it.padding).checked_sub(it.dilation * (it.size - 1) + 1)? / it.stride + 1)
    };
    let (height, width) = (count(input.height, sweeps[0])?, count(input.width, sweeps[1])?);
    Some(Convolution { input, output: Size { height, width, channels, ..input }, sweeps, groups })
}

fn any_convolution(rng: &mut ChaCha8Rng) -> Option<Convolution> {
    let mut pick = |from: &[usize]| *from.choose(rng).unwrap();
    let (groups, inputs, outputs) = match pick(&[0, 0, 0, 1, 2]) {
        0 => (1, pick(&CHANNELS), pick(&CHANNELS)),
        1 => (pick(&[2, 3]), pick(&CHANNELS[..7]), pick(&CHANNELS[..7])),
        _ => (pick(&CHANNELS), 1, pick(&[1, 1, 2])),
    };
    let sweeps = [(); 2].map(|_| Sweep {
        size: pick(&[1, 2, 3, 3, 5]),
        stride: pick(&[1, 1, 1, 2, 2, 3, 7]),
        padding: pick(&[0, 1, 2, 4, 9]),
        dilation: pick(&[1, 1, 1, 2, 9]),
    });
    // Winograd's way needs more pixels than the others can afford here, and few settings suit it.
    if let size @ (1 | 3) = pick(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 1, 3]) {
        let sweeps =
            [(); 2].map(|_| Sweep { size, stride: 1, padding: pick(&[0, size / 2]), dilation: 1 });
        let (height, width, channels) = (pick(&[13, 16]), pick(&[18, 21]), pick(&[16, 17, 35]));
        return convolution(Size { count: 2, height, width, channels }, pick(&[16, 19]), sweeps, 1);
    }
    let input = Size {
        count: pick(&[1, 3]),
        height: pick(&[1, 4, 7]),
        width: pick(&[1, 5, 12]),
        channels: groups * inputs,
    };
    convolution(input, groups * outputs, sweeps, groups)
        .filter(|it| it.output.numbers() * inputs < 20_000)
}

/// A convolution's three operands, and what each product of two should be.
struct Case {
    shape: Convolution,
    operands: [Vec<f32>; 3],
    expected: [Vec<f64>; 3],
}

impl Case {
    /// The output's gradient is zero wherever a number between -2 and 2 is not `above` this.
    fn new(shape: Convolution, above: f32) -> Self {
        let Convolution { input, output, sweeps: [down, across], groups } = shape;
        let (inputs, taps) = (input.channels / groups, down.size * across.size);
        let (x, weights) = (random(input.numbers(), 1), random(output.channels * inputs * taps, 2));
        let grad = Vec::from_iter(
            random(output.numbers(), 3).into_iter().map(|it| if it > above { it } else { 0. }),
        );
        let [mut dx, mut dw, mut y] = [&x, &weights, &grad].map(|it| vec![0.; it.len()]);
        let under = |it: Sweep, window, tap, len| {
            usize::checked_sub(window * it.stride + tap * it.dilation, it.padding)
                .filter(|&at| at < len)
        };
        for (o, [image, row, col, channel]) in indices(output).enumerate() {
            for tap in 0..taps {
                let Some(row) = under(down, row, tap / across.size, input.height) else { continue };
                let Some(col) = under(across, col, tap % across.size, input.width) else {
                    continue;
                };
                for from in 0..inputs {
                    let i = place(
                        input,
                        [image, row, col, channel / (output.channels / groups) * inputs + from],
                    );
                    let w = (channel * inputs + from) * taps + tap;
                    y[o] += f64::from(x[i] * weights[w]);
                    dx[i] += f64::from(grad[o] * weights[w]);
                    dw[w] += f64::from(x[i] * grad[o]);
                }
            }
        }
        Self { shape, operands: [x, weights, grad], expected: [dx, dw, y] }
    }

    fn check(&self) -> [Vec<f32>; 3] {
        let Self { shape, operands: [x, weights, grad], expected: [dx, dw, y] } = self;
        let [below, above] = [shape.input, shape.output].map(|size| random(size.channels, 4));
        let plus = |sums: &[f64], bias: &[f32]| {
            Vec::from_iter(
                sums.iter().zip(bias.iter().cycle()).map(|(sum, &bias)| sum + f64::from(bias)),
            )
        };
        println!("{shape:?}");
        wake_helpers();
        let results = [
            shape.forward(x, weights, &above),
            shape.to_input(grad, weights, &below),
            shape.to_weights(x, grad),
        ];
        assert_close(&results[0], plus(y, &above), 1e-4);
        assert_close(&results[1], plus(dx, &below), 1e-4);
        assert_close(&results[2], dw.clone(), 2e-4);
        results
    }
}

#[test]
fn convolutions_and_their_gradients_are_the_plain_sums() {
    let mut rng = ChaCha8Rng::seed_from_u64(0);
    let shapes = std::iter::repeat_with(|| any_convolution(&mut rng)).flatten().take(120);
    let cases = Vec::from_iter(
        shapes.zip([-2., 1.7].into_iter().cycle()).map(|(shape, above)| Case::new(shape, above)),
    );
    at_every_level(|| {
        cases.iter().for_each(|case| drop(case.check()));
        let routes =
            Vec::from_iter(cases.iter().map(|Case { shape, operands: [.., grad], .. }| {
                [shape.route(), shape.route_to_input(grad), shape.route_to_weights(grad)]
            }));
        for route in [Route::Pixels, Route::Tiles, Route::Winograd, Route::Sparse] {
            for product in usize::from(route == Route::Sparse)..3 {
                let taken = routes.iter().filter(|routes| routes[product] == route).count();
                assert!(taken >= 2, "product {product} took {route:?} {taken} times");
            }
        }
    })
}

#[test]
fn a_convolution_takes_no_room_for_what_lies_between_its_taps() {
    let input = Size { count: 1, height: 16, width: 16, channels: 16 };
    for (stride, dilation) in [(1, 1000), (1000, 1)] {
        let sweeps = [Sweep { size: 3, stride, padding: 1000, dilation }; 2];
        let cases =
            [-2., 1.9].map(|above| Case::new(convolution(input, 16, sweeps, 1).unwrap(), above));
        at_every_level(|| {
            for case in &cases {
                case.check();
                // Beside the megabyte that waking the helpers takes.
                let most = allocation_counter::measure(|| drop(case.check())).bytes_max;
                assert!(most < 2 << 20, "{most} bytes");
            }
        })
    }
}

#[test]
fn convolutions_of_many_slabs_do_not_depend_on_the_threads() {
    let sweep = |size, stride| [Sweep { size, stride, padding: 1, dilation: 1 }; 2];
    let images = |count, height, width, channels| Size { count, height, width, channels };
    let shapes = [
        convolution(images(5, 19, 17, 6), 16, sweep(3, 1), 1),
        convolution(images(2, 43, 40, 9), 7, sweep(3, 2), 1),
        convolution(images(3, 21, 21, 18), 18, sweep(3, 1), 18),
        convolution(images(2, 5, 4, 70), 72, sweep(3, 1), 1),
        // These take Winograd's way, with odd edges and with more padding than the filter needs.
        convolution(images(3, 13, 15, 17), 19, sweep(3, 1), 1),
        convolution(
            images(9, 6, 8, 16),
            70,
            [0, 3].map(|padding| Sweep { padding, ..sweep(3, 1)[0] }),
            1,
        ),
    ];
    let cases = Vec::from_iter(
        shapes
            .into_iter()
            .flat_map(|shape| [-2., 1.5].map(|above| Case::new(shape.unwrap(), above))),
    );
    let on_one = std::cell::RefCell::new(Vec::new());
    at_every_level(|| {
        let results = Vec::from_iter(cases.iter().map(Case::check));
        match kernels::num_threads() {
            1 => drop(on_one.replace(results)),
            _ => assert!(results == *on_one.borrow()),
        }
    })
}

#[test]
fn max_pooling_picks_the_first_of_a_tie_and_keeps_nan() {
    let (down, across) = ([0..2, 1..4, 4..5], [0..1, 0..3, 2..5, 5..7]);
    at_every_level(|| {
        for channels in CHANNELS {
            let input = Size { count: 9, height: 5, width: 7, channels };
            let output = Size { height: down.len(), width: across.len(), ..input };
            let mut x = Vec::from_iter(random(input.numbers(), 5).into_iter().map(f32::round));
            (x[0], x[place(input, [1, 2, 3, 0])]) = (f32::NEG_INFINITY, f32::NAN);
            let (grad, mut dx, mut y) =
                (random(output.numbers(), 6), vec![0.; x.len()], Vec::new());
            for ([image, row, col, channel], &grad) in indices(output).zip(&grad) {
                let pixels = down[row]
                    .clone()
                    .flat_map(|row| across[col].clone().map(move |col| (row, col)));
                let places = pixels.map(|(row, col)| place(input, [image, row, col, channel]));
                let best = places
                    .reduce(|best, at| if x[at] > x[best] || x[at].is_nan() { at } else { best })
                    .unwrap();
                y.push(f64::from(x[best]));
                dx[best] += f64::from(grad);
            }
            wake_helpers();
            let (pooled, winners) = max_pool(&x, input, [&down, &across]);
            assert_close(&pooled, y, 0.);
            assert_close(&winners.backward(&grad), dx, 1e-6);
        }
    })
}

#[test]
fn resampling_adds_up_its_shares() {
    let mut rng = ChaCha8Rng::seed_from_u64(1);
    let mut blend = |from, to| {
        let share = |_| Share {
            from: rng.random_range(0..from),
            to: rng.random_range(0..to),
            weight: rng.random(),
        };
        Blend { from, to, shares: (0..7).map(share).collect() }
    };
    let (down, across) = (blend(3, 6), blend(5, 4));
    at_every_level(|| {
        for channels in CHANNELS {
            let input = Size { count: 7, height: 3, width: 5, channels };
            let (x, output) = (random(input.numbers(), 7), Size { height: 6, width: 4, ..input });
            let mut y = vec![0.; output.numbers()];
            for [image, _, _, channel] in indices(Size { height: 1, width: 1, ..input }) {
                for (a, b) in
                    down.shares.iter().flat_map(|a| across.shares.iter().map(move |b| (a, b)))
                {
                    let from = x[place(input, [image, a.from, b.from, channel])];
                    y[place(output, [image, a.to, b.to, channel])] +=
                        a.weight * b.weight * f64::from(from);
                }
            }
            wake_helpers();
            assert_close(&resample(&x, input, [&down, &across]), y, 1e-5);
        }
    })
}

/// The output, and the gradients of the input, the weight and the bias.
fn plain_norm(norm: Norm, [x, grad, weight, bias]: [&[f32]; 4]) -> [Vec<f64>; 4] {
    let Cells { samples, channels, positions, channels_last } = norm.cells;
    let channel = |at: usize| if channels_last { at % channels } else { at / positions % channels };
    let mut sets = vec![Vec::new(); norm.groups.map_or(channels, |groups| samples * groups)];
    let set = |at| {
        norm.groups.map_or(channel(at), |groups| {
            (at / channels / positions * channels + channel(at)) * groups / channels
        })
    };
    (0..x.len()).for_each(|at| sets[set(at)].push(at));
    let [mut y, mut dx, mut dw, mut db] = [x, x, weight, bias].map(|it| vec![0.; it.len()]);
    for set in sets {
        let mean = |of: &dyn Fn(usize) -> f64| {
            set.iter().map(|&at| of(at)).sum::<f64>() / set.len() as f64
        };
        let centre = mean(&|at| x[at].into());
        let deviation = (mean(&|at| (f64::from(x[at]) - centre).powi(2)) + norm.eps).sqrt();
        let normal = |at: usize| (f64::from(x[at]) - centre) / deviation;
        let g = |at: usize| f64::from(grad[at]) * f64::from(weight[channel(at)]);
        let (plain, along) = (mean(&g), mean(&|at| g(at) * normal(at)));
        for &at in &set {
            y[at] = normal(at) * f64::from(weight[channel(at)]) + f64::from(bias[channel(at)]);
            dx[at] = (g(at) - plain - normal(at) * along) / deviation;
            dw[channel(at)] += f64::from(grad[at]) * normal(at);
            db[channel(at)] += f64::from(grad[at]);
        }
    }
    [y, dx, dw, db]
}

#[test]
fn norms_follow_their_formulas_far_from_zero() {
    let shapes = [(1, 1, 20_000), (3, 6, 1), (2, 6, 3001), (5, 16, 9), (2, 35, 37), (3, 70, 250)];
    let mut cases = Vec::new();
    for (samples, channels, positions) in shapes {
        let divisor = (2..channels).find(|groups| channels % groups == 0).unwrap_or(1);
        for (channels_last, groups) in
            [(true, None), (false, None), (true, Some(divisor)), (false, Some(divisor))]
        {
            let norm = Norm {
                cells: Cells { samples, channels, positions, channels_last },
                groups,
                eps: 1e-2,
            };
            let x = Vec::from_iter(
                random(samples * channels * positions, 8).into_iter().map(|it| it + 2019.7),
            );
            let (grad, weight, bias) =
                (random(x.len(), 9), random(channels, 10), random(channels, 11));
            cases.push((
                norm,
                plain_norm(norm, [&x, &grad, &weight, &bias]),
                [x, grad, weight, bias],
            ));
        }
    }
    at_every_level(|| {
        for (norm, expected, [x, grad, weight, bias]) in &cases {
            wake_helpers();
            let moments = norm.moments(x);
            let (y, gradients) = (
                norm.forward(x, &moments, weight, bias),
                norm.backward(x, &moments, true, weight, grad),
            );
            for (actual, expected) in
                [y, gradients.input, gradients.weight, gradients.bias].iter().zip(expected)
            {
                assert_close(actual, expected.clone(), 5e-5);
            }
            let constant = vec![2019.7; x.len()];
            let y =
                norm.forward(&constant, &norm.moments(&constant), weight, &vec![0.; bias.len()]);
            assert!(y.iter().all(|&y| y == 0.), "{norm:?}");
        }
    })
}
