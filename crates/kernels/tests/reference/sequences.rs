//! The kernels for sequences. Values are those of naive loops in f64, and gradients their differences.

use super::slopes::{Expected, Inputs, View, dot, unpacked};
use super::*;
use kernels::Dropout;
use kernels::attention::Attention;
use kernels::layer_norm::LayerNorm;
use kernels::recurrent::{Cell, Layer, State, Trace};
use kernels::softmax;
use kernels::tensor::Strided;

#[test]
fn attention_matches_naive_loops() {
    let orders: [&[usize]; 4] = [&[0, 1, 2, 3], &[0, 2, 1, 3], &[2, 0, 1, 3], &[3, 1, 0, 2]];
    let sizes = [
        [1, 1, 1, 1],
        [1, 37, 5, 3],
        [17, 17, 8, 16],
        [5, 2, 33, 7],
        [70, 65, 9, 17],
        [131, 256, 2, 3],
    ];
    for (case, [queries, keys, width, outputs]) in sizes.repeat(2).into_iter().enumerate() {
        let (causal, masked, heads) = (case >= sizes.len(), case % 5 % 2 == 1, 6);
        let dims =
            [[queries, width], [keys, width], [keys, outputs], [queries, outputs], [queries, keys]]
                .map(|[rows, cols]| [2, 3, rows, cols]);
        let [q, k, v, dy, mut mask] =
            [0, 1, 2, 3, 4].map(|at| random(dims[at].iter().product(), at as u64));
        mask.iter_mut().for_each(|term| {
            *term = if !masked {
                0.
            } else if *term < -1. {
                f32::NEG_INFINITY
            } else {
                *term
            }
        });
        let (dropout, mut kept) =
            ((case % 3 == 2).then_some(Dropout { rate: 0.3, key: 5 }), vec![1.; mask.len()]);
        dropout.inspect(|dropout| dropout.apply(&mut kept));

        let expected = Expected::of(&[&q, &k, &v], &dy, |x| {
            let row = |query: usize| {
                let (first, pairs) = (query / queries * keys, query * keys);
                let seen = if causal { keys.min(query % queries + 1) } else { keys };
                let score = |key: usize| {
                    dot(&x[0][query * width..][..width], &x[1][(first + key) * width..])
                        / (width as f64).sqrt()
                };
                let powers = Vec::from_iter(
                    (0..seen).map(|key| (score(key) + f64::from(mask[pairs + key])).exp()),
                );
                let (sum, kept) =
                    (powers.iter().sum::<f64>().max(f64::MIN_POSITIVE), &kept[pairs..]);
                let term = |key: usize, col| {
                    powers[key] / sum * f64::from(kept[key]) * x[2][(first + key) * outputs + col]
                };
                Vec::from_iter(
                    (0..outputs).map(|col| (0..seen).map(|key| term(key, col)).sum::<f64>()),
                )
            };
            (0..heads * queries).flat_map(row).collect()
        });
        let views = [(0, &q), (1, &k), (2, &v), (3, &dy), (4, &mask)]
            .map(|(at, x)| View::new(x, &dims[at], orders[(case + at) % 4], case % 3));
        let [q, k, v, dy, mask] = views.each_ref().map(View::strided);
        let attention = Attention { q, k, v, mask: masked.then_some(mask), causal, dropout };
        at_every_level(|| {
            wake_helpers();
            let [dq, dk, dv] = attention.backward(dy);
            let gradients = [&*unpacked(dq, q.dims), &unpacked(dk, k.dims), &unpacked(dv, v.dims)];
            expected.check(&unpacked(attention.forward(), dy.dims), &gradients)
        })
    }
}

/// The outputs and the last state, from `x`, the weights, the biases and the first state.
fn recurrence(layer: Layer, [steps, batch, inputs]: [usize; 3], all: &Inputs) -> Vec<f64> {
    let (n, sigmoid) = (layer.hidden, |z: f64| 1. / (1. + (-z).exp()));
    let affine = |side: usize, x: &[f64]| {
        Vec::from_iter(
            all[1 + side].chunks(x.len()).zip(&all[3 + side]).map(|(row, bias)| dot(row, x) + bias),
        )
    };
    let (mut y, mut h, mut c) = (vec![0.; steps * batch * n], all[5].clone(), all[6].clone());
    for sample in 0..batch {
        let length = *layer.lengths.get(sample).unwrap_or(&steps);
        for row in (0..length)
            .map(|step| if layer.reverse { length - 1 - step } else { step } * batch + sample)
        {
            let (a, b) =
                (affine(0, &all[0][row * inputs..][..inputs]), affine(1, &h[sample * n..][..n]));
            for (unit, at) in (sample * n..).take(n).enumerate() {
                let z = |gate: usize| a[gate * n + unit] + b[gate * n + unit];
                h[at] = match layer.cell {
                    Cell::Tanh => z(0).tanh(),
                    Cell::Relu => z(0).max(0.),
                    Cell::Gru => {
                        (1. - sigmoid(z(1)))
                            * (a[2 * n + unit] + sigmoid(z(0)) * b[2 * n + unit]).tanh()
                            + sigmoid(z(1)) * h[at]
                    }
                    Cell::Lstm => {
                        c[at] = sigmoid(z(1)) * c[at] + sigmoid(z(0)) * z(2).tanh();
                        sigmoid(z(3)) * c[at].tanh()
                    }
                };
                y[row * n + unit] = h[at];
            }
        }
    }
    [y, h, c].concat()
}

#[test]
fn recurrent_layers_match_naive_loops() {
    // The fifth spans two stretches, and the last has weights of more than one block.
    let sizes = [
        [1, 1, 1, 1],
        [2, 2, 37, 33],
        [7, 1, 3, 37],
        [5, 7, 2, 16],
        [31, 19, 5, 9],
        [2, 14, 3, 131],
    ];
    for (turn, cell) in [Cell::Tanh, Cell::Relu, Cell::Gru, Cell::Lstm].into_iter().enumerate() {
        for (case, [steps, batch, inputs, hidden]) in (turn..).zip(sizes) {
            let (width, units) = (cell.gates() * hidden, batch * hidden);
            let memories = if cell == Cell::Lstm { units } else { 0 };
            let lens = [
                steps * batch * inputs,
                width * inputs,
                width * hidden,
                width,
                width,
                units,
                memories,
            ];
            let all = Vec::from_iter((0..).zip(lens).map(|(seed, len)| {
                Vec::from_iter(
                    random(len, seed)
                        .iter()
                        .map(|x| x * if seed == 2 { 0.5 / (hidden as f32).sqrt() } else { 0.3 }),
                )
            }));
            let lengths = Vec::from_iter(
                (0..batch).filter(|_| case % 3 > 0).map(|sample| 1 + sample * 11 % steps),
            );
            let layer = Layer {
                cell,
                hidden,
                weight_ih: &all[1],
                weight_hh: &all[2],
                reverse: case % 2 == 1,
                lengths: &lengths,
            };
            let grad = random(steps * units + units + memories, 9);
            let dims = [steps, batch, inputs];
            let expected =
                Expected::of(&Vec::from_iter(all.iter().map(|x| &x[..])), &grad, |all| {
                    recurrence(layer, dims, all)
                });

            let order = [[0, 1, 2], [1, 0, 2], [2, 1, 0]][case / 2 % 3];
            let (x, dy) = (
                View::new(&all[0], &dims, &order, 1),
                View::new(&grad, &[steps, batch, hidden], &order, 0),
            );
            at_every_level(|| {
                wake_helpers();
                let (mut state, mut trace) =
                    (State { h: all[5].clone(), c: all[6].clone() }, Trace::default());
                let y =
                    layer.forward(x.strided(), [&all[3], &all[4]], &mut state, Some(&mut trace));
                let (h, c) = grad[steps * units..].split_at(units);
                let mut first = State { h: h.to_vec(), c: c.to_vec() };
                let found = layer.backward(x.strided(), &trace, dy.strided(), &mut first, true);
                let ([w_ih, w_hh], [b_ih, b_hh], dx) =
                    (&found.weights, &found.biases, unpacked(found.x.unwrap(), &dims));
                expected.check(
                    &[unpacked(y, &dy.dims), state.h, state.c].concat(),
                    &[&dx, w_ih, w_hh, b_ih, b_hh, &first.h, &first.c],
                )
            })
        }
    }
}

#[test]
fn normalised_rows_match_naive_loops() {
    for (rows, width) in
        SIZES[1..].iter().map(|&width| (700 / width, width)).chain([(1, 5), (300, 129)])
    {
        for centred in [true, false] {
            let (x, dy, weight, bias) = (
                random(rows * width, 0),
                random(rows * width, 1),
                random(width, 2),
                random(width, 3),
            );
            let expected = Expected::of(&[&x, &weight, &bias], &dy, |all| {
                let row = |x: &[f64]| {
                    let mean = if centred { x.iter().sum::<f64>() / width as f64 } else { 0. };
                    let spread = (x.iter().map(|x| (x - mean).powi(2)).sum::<f64>() / width as f64
                        + 0.01)
                        .sqrt();
                    table(1, width, |_, at| (x[at] - mean) / spread * all[1][at] + all[2][at])
                };
                all[0].chunks(width).flat_map(row).collect()
            });
            let norm = LayerNorm { weight: &weight, eps: 0.01, centred };
            at_every_level(|| {
                wake_helpers();
                let (y, moments) = norm.forward(&x, &bias);
                expected.check(&y, &norm.backward(&x, &moments, &dy).each_ref().map(|it| &it[..]))
            })
        }
    }
}

#[test]
fn softmax_gradients_match_naive_loops() {
    for (&width, log) in SIZES[1..].iter().flat_map(|width| [(width, false), (width, true)]) {
        let (z, dy) = (random(70 * width, 0), random(70 * width, 1));
        let expected = Expected::of(&[&z], &dy, |all| {
            let row = |z: &[f64]| {
                let total = z.iter().map(|z| z.exp()).sum::<f64>().ln();
                table(1, width, |_, at| if log { z[at] - total } else { (z[at] - total).exp() })
            };
            all[0].chunks(width).flat_map(row).collect()
        });
        at_every_level(|| {
            wake_helpers();
            let (dims, strides) = (&[70, width], &[width, 1]);
            let rows = |data| Strided { data, dims, strides };
            let y = softmax::along(rows(&z), 1, log).values;
            expected.check(&y, &[&softmax::back_along(rows(&y), rows(&dy), 1, log).values])
        })
    }
}
