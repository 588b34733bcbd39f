//! Each way that a GPU has of its own gives what the CPU gives, or fails with the same words.

use crate::device::{assert_within, numbers};
use crate::{fails, gpu};
use tealight::autograd::{detect_anomaly, gradcheck};
use tealight::{manual_seed, prelude::*, randint, randn};

const CPU: &Device = &Device::Cpu;

/// Compares the value, and the gradient of each input that can have one.
#[track_caller]
fn agrees(inputs: &[&Tensor], call: impl Fn(&[Tensor]) -> Result<Tensor>) {
    let on = |device| -> Result<Vec<Tensor>> {
        let moved = inputs.iter().map(|x| match x.to_device(device)? {
            x if x.dtype().is_float() => x.with_grad(),
            x => Ok(x),
        });
        let moved = moved.collect::<Result<Vec<_>>>()?;
        let y = call(&moved)?;
        assert!(y.device().same_device(device));
        if !y.requires_grad() {
            return Ok(vec![y]);
        }
        let weights = Tensor::arange(0., y.elem_count() as f32, device)?.cos()?;
        let grads =
            (&y * weights.to_dtype(y.dtype())?.reshape(y.shape()))?.sum_all()?.backward()?;
        Ok([y].into_iter().chain(moved.iter().filter_map(|x| grads.get(x).cloned())).collect())
    };
    match (on(gpu()), on(CPU)) {
        (Ok(own), Ok(expected)) => {
            assert_eq!(own.len(), expected.len());
            for (own, expected) in own.iter().zip(&expected) {
                assert_eq!(own.dtype(), expected.dtype());
                let tolerance = if own.dtype().is_int() { 0. } else { 1e-4 };
                assert_within("a result", own, expected, tolerance, tolerance);
            }
        }
        (Err(own), Err(expected)) => assert_eq!(own.to_string(), expected.to_string()),
        (own, expected) => panic!("{own:?} is not {expected:?}"),
    }
}

#[test]
fn slices_that_overlap_or_leave_gaps() -> Result<()> {
    manual_seed(0);
    let x = randn((7, 11))?;
    agrees(&[&x], |x| {
        let x = &x[0];
        let parts = [x.i((1..4, 2..5))?, x.i(2..6)?, x.i(..3)?, x.i((.., 9))?, x.i(6)?];
        Tensor::cat(&parts.iter().map(Tensor::flatten_all).collect::<Result<Vec<_>>>()?, 0)
    });
    for (dim, size, step) in (0..60).map(|case| (case % 2, 1 + case / 2 % 6, 1 + case / 12 * 2)) {
        agrees(&[&x], |x| x[0].unfold(dim, size, step));
    }
    Ok(())
}

#[test]
fn long_lists_of_indices() -> Result<()> {
    manual_seed(0);
    let (x, places) = (randn((3, 5, 2))?, randint(0, 3, 1001)?);
    for dim in [0, 1] {
        agrees(&[&x, &places], |x| x[0].index_select(&x[1], dim));
    }
    Ok(())
}

#[test]
fn indices_and_labels_out_of_range_are_errors() -> Result<()> {
    manual_seed(0);
    let x = randn((3, 4))?;
    for odd in [3i64, 4, -1, -4, -5, -100, 1 << 32, i64::MIN] {
        let places = Tensor::new(&[1, odd, 0], CPU)?;
        agrees(&[&x, &places], |x| x[0].index_select(&x[1], 1));
        agrees(&[&x, &places], |x| x[0].i((.., &x[1])));
        agrees(&[&x, &places], |x| F::embedding(&x[1], &x[0].t()?, None));
        agrees(&[&x, &places], |x| F::cross_entropy(&x[0], &x[1]));
        agrees(&[&places], |x| F::one_hot(&x[0], 4));
    }
    fails(F::cross_entropy(&x.to_device(gpu())?, &Tensor::new(&[0u32, 4, 1], gpu())?), "label 4");
    Ok(())
}

#[test]
fn an_ignored_row_may_hold_anything() -> Result<()> {
    let scores = Tensor::new(&[[0.5f32, 1.], [f32::NAN, f32::INFINITY], [2., -1.]], CPU)?;
    for reduction in [nn::Reduction::Mean, nn::Reduction::Sum, nn::Reduction::None] {
        let loss = nn::Loss::CrossEntropy.with().label_smoothing(0.1).reduction(reduction);
        agrees(&[&scores, &Tensor::new(&[1i64, -100, 0], CPU)?], |x| loss.forward(&x[0], &x[1]));
    }
    Ok(())
}

#[test]
fn integers_are_exact_or_an_error() -> Result<()> {
    let lists = [[7i64, 0, 200], [3, 1, 100], [-7, 2, -1], [i64::MAX, 1, 2]];
    for dtype in [DType::I64, DType::U32, DType::U8, DType::I32] {
        let all = lists.iter().filter_map(|list| Tensor::new(list, CPU).ok()?.to_dtype(dtype).ok());
        let all = Vec::from_iter(all);
        for (a, b) in all.iter().flat_map(|a| all.iter().map(move |b| (a, b))) {
            agrees(&[a, b], |x| &x[0] + &x[1]);
            agrees(&[a, b], |x| &x[0] - &x[1]);
            agrees(&[a, b], |x| &x[0] * &x[1]);
            agrees(&[a, b], |x| x[0].floor_divide(&x[1]));
            agrees(&[a, b], |x| x[0].remainder(&x[1]));
        }
    }
    Ok(())
}

#[test]
fn every_cast() -> Result<()> {
    use DType::*;
    let dtypes = [U8, U32, I16, I32, I64, F16, BF16, F32, F64];
    for list in [[0f32, 2.5, 255.], [-0.5, -3., 1.], [1., 256., 2.], [1., f32::NAN, 2.]] {
        let x = Tensor::new(&list, CPU)?;
        for x in dtypes.iter().filter_map(|&from| x.to_dtype(from).ok()) {
            dtypes.iter().for_each(|&to| agrees(&[&x], |x| x[0].detach().to_dtype(to)));
        }
    }
    Ok(())
}

#[test]
fn powers_of_any_base() -> Result<()> {
    let (inf, nan) = (f32::INFINITY, f32::NAN);
    let all = Tensor::new(&[0f32, -0., 1., -1., 2., -2., 3., -3., 0.5, -0.5, inf, -inf, nan], CPU)?;
    agrees(&[&all], |x| x[0].detach().unsqueeze(1)?.broadcast_pow(&x[0].detach()));
    agrees(&[&all], |x| x[0].isnan());
    let exponents = Tensor::arange(0f32, 10., gpu())?;
    let powers = Tensor::new(3f32, gpu())?.pow(exponents)?.to_vec1::<f32>()?;
    assert_eq!(powers, Vec::from_iter((0..10).map(|n| 3u32.pow(n) as f32)));
    Ok(())
}

#[test]
fn views_and_dtypes_that_metal_has_no_kernel_for() -> Result<()> {
    manual_seed(0);
    let x = randn((3, 4))?;
    agrees(&[&x], |x| x[0].t()?.abs());
    agrees(&[&x], |x| 1. / x[0].t()?);
    let x = x.to_device(gpu())?;
    gradcheck(|x| x[0].t()?.matmul(&x[0])?.tanh(), std::slice::from_ref(&x))?;
    fails(detect_anomaly(|| (x.abs()? * -1.)?.log()), "log gave NaN");
    Ok(())
}

#[test]
fn dropout_follows_the_seed_and_its_rate() -> Result<()> {
    let x = Tensor::ones((250, 401), DType::F32, gpu())?.with_grad()?;
    let dropped = |seed, rate| {
        manual_seed(seed);
        nn::Dropout::new(rate)?.forward(&x)
    };
    let y = dropped(1, 0.2)?;
    let (mask, other) = (numbers(&y), numbers(&dropped(2, 0.2)?));
    assert_eq!(mask, numbers(&dropped(1, 0.2)?));
    assert_eq!(mask, numbers(y.sum_all()?.backward()?.get(&x).unwrap()));
    assert!(mask.iter().all(|&it| it == 0. || it == 1.25));
    assert!(numbers(&dropped(1, 1.)?).iter().all(|&it| it == 0.));

    // Within five standard deviations of what independent draws give.
    let both_are_dropped = |a: &[f64], b: &[f64], chance: f64| {
        let (hits, n) = (a.iter().zip(b).filter(|&(a, b)| a + b == 0.).count(), b.len() as f64);
        assert!((hits as f64 - n * chance).abs() < 5. * (n * chance).sqrt(), "{hits} of {n}");
    };
    both_are_dropped(&mask, &mask, 0.2);
    both_are_dropped(&mask, &other, 0.04);
    for lag in [1, 2, 16, 17, 256, 401, 4096, 65536] {
        both_are_dropped(&mask, &mask[lag..], 0.04);
    }
    Ok(())
}
