//! Sums of a million terms of one sign, which one chain in `f32` gets wrong in the third digit.

use crate::{at_every_level, kernels, random, sum};
use kernels::dense::{self, Matrix, Room};
use kernels::image::{Blend, Convolution, Share, Size, Sweep, resample};
use kernels::layer_norm::LayerNorm;
use kernels::recurrent::{Cell, Layer, State, Trace};
use kernels::softmax;
use kernels::tensor::{Reduce, Strided};

const LEN: usize = 1 << 20;

/// Nearly equal, so that their rounding errors do not cancel.
fn terms(len: usize) -> Vec<f32> {
    random(1000, 1).into_iter().map(|x| 0.1 + x * 1e-4).cycle().take(len).collect()
}

#[track_caller]
fn assert_share(what: &str, actual: f32, expected: f64, share: f64) {
    let miss = (f64::from(actual) / expected - 1.).abs();
    assert!(miss <= share, "{what} is {actual}, which misses {expected} by {miss:e}");
}

#[test]
fn sums_and_means() {
    let x = terms(LEN);
    let (total, squares) = (sum(x.iter().copied()), sum(x.iter().map(|x| x * x)));
    let even = sum(x.iter().copied().step_by(2));
    let mean = |len| {
        let shares = (0..len).map(|from| Share { from, to: 0, weight: 1. / len as f64 });
        Blend { from: len, to: 1, shares: shares.collect() }
    };
    let images =
        [(1, LEN), (LEN, 1), (1024, 1024)].map(|(down, across)| [mean(down), mean(across)]);
    at_every_level(|| {
        let pairs = Strided { data: &x, dims: &[LEN / 2, 2], strides: &[2, 1] };
        assert_share("a sum", Reduce::Sum.over(pairs, &[0, 1]).values[0], total, 4e-7);
        assert_share("a column's sum", Reduce::Sum.over(pairs, &[0]).values[0], even, 4e-7);
        assert_share("a dot product", kernels::dot(&x, &x), squares, 1e-6);
        let mut bias = [0.; 2];
        dense::bias_gradient(&x, &mut bias);
        assert_share("a bias's gradient", bias[0], even, 4e-7);
        for [down, across] in &images {
            let size = Size { count: 1, height: down.from, width: across.from, channels: 1 };
            assert_share("a pool", resample(&x, size, [down, across])[0], total / LEN as f64, 4e-7);
        }
    })
}

#[test]
fn wide_rows() {
    let x = Vec::from_iter((0..LEN).map(|at| [0.3, -0.4, 0.3][at % 3]));
    let (ones, powers) = (vec![1.; LEN], sum(x.iter().map(|x: &f32| x.exp())));
    let mean = sum(x.iter().copied()) / LEN as f64;
    let variance = x.iter().map(|&x| (f64::from(x) - mean).powi(2)).sum::<f64>() / LEN as f64;
    at_every_level(|| {
        let (y, _) = LayerNorm { weight: &ones, eps: 0., centred: true }.forward(&x, &[]);
        assert_share("a layer norm", y[0], (0.3 - mean) / variance.sqrt(), 1e-6);
        let row = Strided { data: &x, dims: &[LEN], strides: &[1] };
        let y = softmax::along(row, 0, false).values;
        assert_share("a softmax", y[0], 0.3f64.exp() / powers, 1e-6);
        let columns = Strided { dims: &[LEN / 2, 2], strides: &[2, 1], ..row };
        let y = softmax::along(columns, 0, false).values;
        assert_share("a softmax of columns", y[0], 0.3f64.exp() / powers * 2., 1e-5);
    })
}

#[test]
fn the_gradients_of_weights() {
    let (x, ones) = (terms(LEN), vec![1.; LEN]);
    let total = sum(x.iter().copied());
    let size = Size { count: 1024, height: 32, width: 32, channels: 1 };
    let sweeps = [Sweep { size: 3, stride: 1, padding: 1, dilation: 1 }; 2];
    at_every_level(|| {
        let mut dw = [0.];
        dense::weight_gradient(
            Matrix::new(&ones, LEN, 1),
            Matrix::new(&x, LEN, 1),
            Room::Slice(&mut dw),
        );
        assert_share("a dense layer's", dw[0], total, 1e-5);
        let shape = Convolution { input: size, output: size, sweeps, groups: 1 };
        assert_share("a convolution's", shape.to_weights(&x, &ones)[4], total, 2e-6);
        let norm = LayerNorm { weight: &[1.], eps: 1., centred: true };
        let [_, _, bias] = norm.backward(&ones, &norm.forward(&ones, &[]).1, &x);
        assert_share("a layer norm's bias's", bias[0], total, 1e-6);

        // Many steps, and many samples. The output is the input, so each row adds its number.
        for dims in [[1024, 64, 1], [2, 32768, 1]] {
            let (weight_ih, weight_hh) = (&[1.][..], &[0.][..]);
            let layer = Layer {
                cell: Cell::Relu,
                hidden: 1,
                weight_ih,
                weight_hh,
                reverse: false,
                lengths: &[],
            };
            let [x, dy] =
                [&x, &ones].map(|data| Strided { data, dims: &dims, strides: &[1, 0, 1] });
            let (state, mut trace) =
                (State { h: vec![0.; dims[1]], c: Vec::new() }, Trace::default());
            layer.forward(x, [&[], &[]], &mut state.clone(), Some(&mut trace));
            let gradients = layer.backward(x, &trace, dy, &mut { state }, false);
            let total = sum(x.data[..dims[0]].iter().copied()) * dims[1] as f64;
            assert_share("a recurrent layer's", gradients.weights[0][0], total, 5e-5);
        }
    })
}
