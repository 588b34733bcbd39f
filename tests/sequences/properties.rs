//! What follows from the definitions, with no PyTorch to compare with.

use crate::{TURN, assert_close, numbers, probe};
use tealight::autograd::gradient;
use tealight::nn::Mask;
use tealight::{manual_seed, no_grad, prelude::*, randint, randn};

/// A bit of everything, with dropout in each place that has it.
#[derive(Module)]
struct Net {
    embed: nn::Embedding,
    lstm: nn::Lstm,
    gru: nn::Gru,
    layer: nn::TransformerEncoderLayer,
    norm: nn::RmsNorm,
}

impl Net {
    fn new(width: usize) -> Result<Self> {
        manual_seed(0);
        Ok(Self {
            embed: nn::Embedding::new(5, width)?.padding_idx(0)?,
            lstm: nn::Lstm::new(width, width)?.layers(2)?.dropout(0.2)?.batch_first(),
            gru: nn::Gru::new(width, width / 2)?.bidirectional()?.batch_first(),
            layer: nn::TransformerEncoderLayer::new(width, 2, 7)?
                .batch_first()
                .activation(nn::Activation::Gelu),
            norm: nn::RmsNorm::new(width)?,
        })
    }

    fn loss(&self, batch: usize, time: usize) -> Result<Tensor> {
        manual_seed(1);
        let (tokens, lengths) =
            (randint(0, 5, (batch, time))?, Vec::from_iter((0..batch).map(|at| time - at % time)));
        let x =
            self.gru.run_padded(&tokens.apply(&self.embed)?.apply(&self.lstm)?, &lengths, None)?.0;
        let x = self.layer.masked(&x, Mask::All(&[Mask::Causal, Mask::Lengths(&lengths)]))?;
        nn::Loss::CrossEntropy.with().ignore_index(0).forward(&x.apply(&self.norm)?.t()?, &tokens)
    }

    fn gradients(&self, of: &Tensor) -> Result<Tensor> {
        let (grads, parameters) = (of.backward()?, self.parameters());
        let each = parameters.iter().map(|p| p.grad(&grads).unwrap().flatten_all());
        Tensor::cat(&each.collect::<Result<Vec<_>>>()?, 0)
    }
}

#[test]
fn kernels_and_plain_forms_drop_the_same_units() -> Result<()> {
    let net = Net::new(6)?;
    let fast = net.gradients(&net.loss(3, 19)?)?;
    net.to_dtype(DType::F64)?;
    let loss = net.loss(3, 19)?;
    assert_close("the gradients", &fast, &net.gradients(&loss)?);
    net.eval();
    assert_ne!(numbers(&net.loss(3, 19)?), numbers(&loss));
    Ok(())
}

#[test]
fn second_derivatives_match_differences() -> Result<()> {
    let net = Net::new(6)?;
    let (weight, direction) = (&net.embed.weight, randn((5, 6))?);
    let slope =
        |by: &Tensor| (gradient(&net.loss(2, 3)?, by)? * direction.to_dtype(by.dtype()))?.sum_all();
    let moved = &net.lstm.parameters()[1];
    let curvature = slope(weight)?.backward()?.get(moved).unwrap().get(2)?.get(3)?;

    net.to_dtype(DType::F64)?;
    let before = slope(weight)?.detach();
    let nudge = F::one_hot(&Tensor::new(2 * 6 + 3u32, &Device::Cpu)?, 24 * 6)?.reshape((24, 6))?;
    moved.set(&(moved + nudge.to_dtype(DType::F64)? * 1e-7)?)?;
    let expected = ((slope(weight)? - before)? / 1e-7)?;
    let (own, expected) = (numbers(&curvature)[0], numbers(&expected)[0]);
    assert!((own / expected - 1.).abs() < 1e-3, "{own} is not {expected}");
    Ok(())
}

#[test]
fn threads_change_no_bit() -> Result<()> {
    let (_turn, net) = (TURN.lock(), Net::new(128)?);
    let [one, three] = [1, 3].map(|threads| {
        tealight::set_num_threads(threads);
        numbers(&net.gradients(&net.loss(13, 40).unwrap()).unwrap())
    });
    assert!(one == three);
    Ok(())
}

#[test]
fn half_precision_is_close() -> Result<()> {
    let net = Net::new(6)?;
    let full = numbers(&net.loss(3, 9)?)[0];
    net.to_dtype(DType::F16)?;
    let half = net.loss(3, 9)?;
    assert!(half.dtype() == DType::F16 && (numbers(&half)[0] - full).abs() < 0.02);
    assert!(numbers(&net.gradients(&half)?).iter().all(|x| x.is_finite()));
    Ok(())
}

#[test]
fn steps_add_up_to_the_sequence() -> Result<()> {
    manual_seed(0);
    for batch in [1, 3, 9] {
        let (lstm, x) = (nn::Lstm::new(33, 40)?.layers(2)?, randn((6, batch, 33))?.with_grad()?);
        let (mut outputs, mut state) = (Vec::new(), None);
        for time in 0..6 {
            let (y, next) = lstm.step(&x.get(time)?, state)?;
            state = Some(next);
            outputs.push(y);
        }
        let (y, (_, c)) = lstm.run(&x, None)?;
        let [stepped, whole] = [[Tensor::stack(&outputs, 0)?, state.unwrap().1], [y, c]];
        assert_close("the outputs", &stepped[0], &whole[0]);
        let [stepped, whole] = [probe(&stepped)?.backward()?, probe(&whole)?.backward()?];
        for leaf in lstm.parameters().iter().map(|p| &**p).chain([&x]) {
            assert_close("a gradient", stepped.get(leaf).unwrap(), whole.get(leaf).unwrap());
        }
    }
    Ok(())
}

#[test]
fn padding_may_hold_anything() -> Result<()> {
    manual_seed(0);
    for dtype in [DType::F32, DType::F64] {
        let (gru, x) = (nn::Gru::new(3, 4)?.bidirectional()?, randn((4, 1, 3))?.to_dtype(dtype)?);
        gru.to_dtype(dtype)?;
        let padded = Tensor::cat(&[&x, &(&x * f64::NAN)?], 0)?;
        let [padded, alone] = [gru.run_padded(&padded, &[4], None)?.1, gru.run(&x, None)?.1]
            .map(|h| probe(&[h]).unwrap());
        let (padded, alone) = (padded.backward()?, alone.backward()?);
        gru.parameters().iter().for_each(|p| {
            assert_close("a gradient", p.grad(&padded).unwrap(), p.grad(&alone).unwrap())
        });
    }
    Ok(())
}

#[test]
fn attention_keeps_samples_apart_and_shows_nan() -> Result<()> {
    let x = randn((2, 19, 4))?;
    let spoilt =
        Tensor::cat(&[(x.narrow(0, 0, 1)? * f64::NAN)?, x.narrow(0, 1, 1)?], 0)?.with_grad()?;
    let attend = |x: &Tensor| F::scaled_dot_product_attention(x, x, x, Mask::Causal);
    let y = attend(&spoilt)?;
    assert!(numbers(&y.get(0)?).iter().all(|x| x.is_nan()));
    let alone = x.get(1)?.with_grad()?;
    assert_close("the output", &y.get(1)?, &attend(&alone)?);
    assert_close(
        "the gradient",
        &y.backward()?.get(&spoilt).unwrap().get(1)?,
        attend(&alone)?.backward()?.get(&alone).unwrap(),
    );
    Ok(())
}

#[test]
fn a_batch_that_is_all_ignored_has_no_gradient() -> Result<()> {
    let (logits, labels) = (randn((2, 3))?.with_grad()?, Tensor::new(&[-100i64; 2], &Device::Cpu)?);
    let loss = F::cross_entropy(&logits, &labels)?;
    assert!(numbers(&loss)[0].is_nan());
    assert_eq!(numbers(loss.backward()?.get(&logits).unwrap()), [0.; 6]);
    Ok(())
}

#[test]
fn memory_grows_with_the_length() -> Result<()> {
    let _turn = TURN.lock();
    tealight::set_num_threads(1);
    let lstm = nn::Lstm::new(8, 8)?;
    let attention = |x: &Tensor| {
        F::scaled_dot_product_attention(x, x, x, Mask::All(&[Mask::Causal, Mask::Lengths(&[99])]))
    };
    for layer in [&attention as &dyn Fn(&Tensor) -> _, &|x| lstm.forward(&x.transpose(0, 1)?)] {
        // A number for each pair of positions would be 320 times the input.
        let x = randn((1, 2560, 8))?.with_grad()?;
        let used = allocation_counter::measure(|| drop(layer(&x).unwrap().backward().unwrap()));
        assert!(used.bytes_max < 40 * 4 * x.elem_count() as u64, "{used:?}");
    }
    let x = randn((2560, 8, 8))?;
    assert!(
        allocation_counter::measure(|| drop(no_grad(|| lstm.forward(&x)))).bytes_max
            < 2 * 4 * x.elem_count() as u64
    );
    Ok(())
}

#[test]
fn the_summary_has_settings_and_shapes() -> Result<()> {
    let net = nn::Sequential::new()
        .add(nn::Lstm::new(3, 4)?.bidirectional()?)
        .add(nn::TransformerEncoderLayer::new(8, 2, 5)?);
    let summary = net.summary_for(&randn((7, 2, 3))?)?;
    for layer in [
        "Lstm(input_size=3, hidden_size=4, num_layers=1, bidirectional=true)",
        "MultiheadAttention(heads=2",
        "LayerNorm(eps",
    ] {
        assert!(
            summary.lines().any(|row| row.contains(layer) && row.ends_with("[7, 2, 8]")),
            "{summary}"
        );
    }
    Ok(())
}

#[test]
fn first_weights_have_pytorchs_ranges() -> Result<()> {
    manual_seed(0);
    let reaches = |p: &Parameter, bound: f64| {
        (0.9 * bound..=bound).contains(&numbers(&p.abs().unwrap().max_all().unwrap())[0])
    };
    assert!(nn::Gru::new(7, 64)?.layers(2)?.parameters().iter().all(|p| reaches(p, 1. / 8.)));
    let bounds = [(6f64 / (64. + 192.)).sqrt(), 0., 1. / 8., 0.];
    assert!(
        nn::MultiheadAttention::new(64, 4)?
            .parameters()
            .iter()
            .zip(bounds)
            .all(|(p, bound)| reaches(p, bound))
    );
    assert_eq!(numbers(&nn::Embedding::new(3, 2)?.padding_idx(1)?.weight.get(1)?), [0.; 2]);
    Ok(())
}

#[test]
fn the_last_queries_over_all_the_keys_see_what_they_saw_in_the_whole() -> Result<()> {
    let (q, k, v) = (randn((2, 3, 9, 4))?, randn((2, 3, 9, 4))?, randn((2, 3, 9, 4))?);
    let attend = |q: &Tensor, k: &Tensor, v: &Tensor, causal| {
        let lengths = [k.dim(2)?, 3];
        F::scaled_dot_product_attention(q, k, v, Mask::All(&[causal, Mask::Lengths(&lengths)]))
    };
    let whole = attend(&q, &k, &v, Mask::Causal)?;
    for new in 1..=9 {
        let last = |x: &Tensor| x.narrow(2, 9 - new, new);
        assert_close("new", &attend(&last(&q)?, &k, &v, Mask::CausalFromEnd)?, &last(&whole)?);
    }
    // With five keys, the first four of nine queries come before them all.
    let (k, v) = (k.narrow(2, 0, 5)?, v.narrow(2, 0, 5)?);
    let late = attend(&q.narrow(2, 4, 5)?, &k, &v, Mask::Causal)?;
    assert_close(
        "early",
        &attend(&q, &k, &v, Mask::CausalFromEnd)?,
        &late.pad_with_zeros(2, 4, 0)?,
    );
    Ok(())
}

#[test]
fn an_empty_batch_gives_empty_outputs_and_gradients_of_zero() -> Result<()> {
    let x = randn((5, 0, 4))?;
    let check = |layer: &dyn Module, y: Tensor, dims: &[usize]| {
        assert_eq!(y.dims(), dims);
        let grads = y.backward().unwrap();
        for parameter in layer.parameters() {
            assert!(numbers(parameter.grad(&grads).unwrap()).iter().all(|&slope| slope == 0.));
        }
    };
    let (lstm, gru) = (nn::Lstm::new(4, 3)?.layers(2)?.bidirectional()?, nn::Gru::new(4, 3)?);
    let (y, (h, _)) = lstm.run_padded(&x, &[], None)?;
    assert_eq!(h.dims(), [4, 0, 3]);
    check(&lstm, y, &[5, 0, 6]);
    check(&gru, gru.step(&x.get(0)?, None)?.0, &[0, 3]);
    let rnn = nn::Rnn::new(4, 3)?.batch_first();
    check(&rnn, rnn.forward(&x.transpose(0, 1)?)?, &[0, 5, 3]);
    let decoder = nn::TransformerDecoderLayer::new(4, 2, 8)?;
    check(&decoder, decoder.masked(&x, &x, Mask::Causal, Mask::Lengths(&[]))?, &[5, 0, 4]);
    Ok(())
}

#[test]
fn attention_takes_no_queries_and_gives_zeros_for_no_keys() -> Result<()> {
    let (layer, some, none) =
        (nn::MultiheadAttention::new(4, 2)?, randn((5, 3, 4))?, randn((0, 3, 4))?);
    assert_eq!(layer.attend(&none, &some, &some, Mask::Causal)?.dims(), [0, 3, 4]);
    assert_eq!(numbers(&layer.attend(&some, &none, &none, Mask::Causal)?), [0.; 60]);
    assert_eq!(layer.attend_with_weights(&some, &none, &none, Mask::None)?.1.dims(), [3, 2, 5, 0]);
    Ok(())
}
