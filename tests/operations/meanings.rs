//! Where a name could be taken to mean something else, and where input is bad.

use crate::device::numbers;
use tealight::autograd::{grad, gradcheck, gradient};
use tealight::{D, Scatter, manual_seed, prelude::*, randn};

const CPU: &Device = &Device::Cpu;

#[track_caller]
fn fails<T>(result: Result<T>, phrases: &[&str]) {
    let message = result.err().expect("this should fail").to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?}: {message}");
}

#[test]
fn masks_pick_and_tensors_of_positions_pair_up() -> Result<()> {
    let x = Tensor::new(&[10f32, -20., 30., 40.], CPU)?;
    assert_eq!(numbers(&x.i(&x.gt(0.)?)?), [10., 30., 40.]);
    let (m, n) = (x.reshape((2, -1))?, 1usize);
    let (rows, columns) = (Tensor::arange(0u32, 2, CPU)?, Tensor::new(&[-1i64, 0], CPU)?);
    assert_eq!(m.i((&rows, &columns))?.to_vec1::<f32>()?, [-20., 30.]);
    assert_eq!(numbers(&m.i((.., -1))?), [-20., 40.]);
    assert_eq!(numbers(&x.i(..-1)?), [10., -20., 30.]);
    assert_eq!(numbers(&x.i(s![n..-1])?), [-20., 30.]);
    assert_eq!(numbers(&x.i(s![n + 1.., None])?), [30., 40.]);
    assert_eq!(numbers(&x.i(-2..=-1)?), [30., 40.]);
    assert_eq!(numbers(&x.i(2..9)?), [30., 40.]);
    assert_eq!(numbers(&m.index_put((.., 0), 2.5)?), [2.5, -20., 2.5, 40.]);
    assert_eq!((m.sum(D::Minus1)?.dims(), m.reshape(((), 1))?.dims()), (&[2][..], &[4, 1][..]));
    Ok(())
}

#[test]
fn integers_keep_their_values() -> Result<()> {
    let (ids, pad) = (Tensor::new(&[5u32, 0, 1, 0], CPU)?, Tensor::new(&[0u8, 1, 0, 1], CPU)?);
    assert_eq!(ids.masked_fill(&pad, -100.)?.to_vec1::<i64>()?, [5, -100, 1, -100]);
    assert_eq!((&ids - ids.roll(1, 0)?)?.to_vec1::<i32>()?, [5, -5, 1, -1]);
    let (hits, all) = (ids.lt(5)?, ids.ge(0)?);
    assert_eq!((hits.sum_all()? / all.sum_all()?)?.to_scalar::<f32>()?, 0.75);
    assert_eq!(hits.mean_all()?.to_scalar::<f32>()?, 0.75);
    assert_eq!((&ids + 1.)?.to_vec1::<u32>()?, [6, 1, 2, 1]);
    assert_eq!((&ids * 0.5f32)?.to_vec1::<f32>()?, [2.5, 0., 0.5, 0.]);
    assert_eq!(((1. - &pad)? * -1e4)?.to_vec1::<i64>()?, [-10000, 0, -10000, 0]);
    assert_eq!(Tensor::stack(&[&ids, &ids.neg()?], 0)?.min_all()?.to_scalar::<i16>()?, -5);
    let large = Tensor::new(&[i64::MAX - 1, 1], CPU)?;
    assert_eq!((&large + 1)?.to_vec1::<i64>()?, [i64::MAX, 2]);

    fails(&large + 2, &["add", "9223372036854775808", "I64"]);
    fails(large.repeat(2)?.sum_all(), &["sum", "I64"]);
    fails(large.repeat(2)?.cumsum(0), &["I64"]);
    fails(large.pow(2), &["pow", "I64"]);
    fails(&pad - 1, &["sub", "-1", "U8"]);
    fails(ids.neg()?.to_vec1::<u32>(), &["U32", "-5"]);
    fails(Tensor::new(&[300f32, f32::NAN], CPU)?.to_dtype(DType::U8), &["U8", "300"]);
    fails(Tensor::new(f32::NAN, CPU)?.to_dtype(DType::I64), &["I64", "NaN"]);
    fails(ids.masked_fill(&pad, f64::NEG_INFINITY), &["masked_fill", "-inf"]);
    Ok(())
}

#[test]
fn pieces_and_pixels_fall_where_pytorchs_do() -> Result<()> {
    let lengths = |pieces: Vec<Tensor>| Vec::from_iter(pieces.iter().map(Tensor::elem_count));
    assert_eq!(lengths(randn(7)?.chunk(3, 0)?), [3, 3, 1]);
    assert_eq!(lengths(randn(6)?.chunk(4, 0)?), [2, 2, 2]);
    assert_eq!(lengths(randn(7)?.tensor_split(3, 0)?), [3, 2, 2]);
    let row = Tensor::arange(0f32, 4., CPU)?.reshape((1, 1, 1, 4))?;
    let wider = nn::Upsample::new(2.05)?.forward(&row)?.i((0, 0, 1))?;
    assert_eq!(numbers(&wider), [0., 0., 1., 1., 2., 2., 3., 3.]);
    Ok(())
}

#[test]
fn bad_input_names_the_values() -> Result<()> {
    let (x, list) = (randn((2, 3))?, Tensor::new(&[0i64, -3], CPU)?);
    fails(x.i((0, -4)), &["index -4", "[2, 3]"]);
    fails(x.i(&list), &["index -3", "there are 2"]);
    fails(x.i(&x.t()?.gt(0)?), &["mask", "[3, 2]", "[2, 3]"]);
    fails(x.i(([0, 1], [0, 1, 2])), &["[2]", "[3]"]);
    fails(x.i(s![..;-1]), &["step of -1", "flip"]);
    fails(x.i(s![..., 0, ...]), &["2 ellipses"]);
    fails(x.i(&x), &["F32"]);
    fails(x.index_put(0, &list), &["index_put", "[2]", "[3]"]);
    fails(x.reshape((-1, -1)), &["[2, 3]", "[-1, -1]", "only one"]);
    fails(x.reshape((4, -1)), &["[4, -1]", "6"]);
    fails(x.reshape((usize::MAX, usize::MAX)), &["limit"]);
    fails(x.sum(-3), &["sum", "-3", "[2, 3]"]);
    fails(x.sum((1, -1)), &["twice"]);
    for (equation, phrase) in [
        ("ij,jk", "2 tensors"),
        ("ijk", "[2, 3]"),
        ("i1", "'1'"),
        ("ii", "twice"),
        ("ij->k", "'k'"),
        ("ij->ii", "twice"),
        ("..i", "'.'"),
        ("ij->i->j", "'-'"),
    ] {
        fails(Tensor::einsum(equation, &[&x]), &["einsum", equation, phrase]);
    }
    fails(Tensor::einsum("ij,jk", &[&x, &x]), &["'j'", "3 and 2"]);
    fails(x.quantile(1.5, 0), &["quantile", "1.5"]);
    fails(x.repeat_interleave(&list, 0), &["repeat_interleave", "-3"]);
    fails(list.bincount(), &["bincount", "-3"]);
    Ok(())
}

#[test]
fn four_derivatives_of_tanh_and_sigmoid_follow_their_formulas() -> Result<()> {
    let points = [-2.5f32, -0.75, 0., 0.25, 1.5];
    let of_tanh = |x: f64| {
        let (t, slope) = (x.tanh(), x.cosh().powi(-2));
        [1., -2. * t, 6. * t * t - 2., 16. * t - 24. * t.powi(3)].map(|factor| factor * slope)
    };
    let x = Tensor::new(&points, CPU)?.with_grad()?;
    // tanh x = 2 σ(2x) - 1
    for mut y in [x.tanh()?, (&x * 2.)?.sigmoid()?.affine(2., -1.)?] {
        for order in 0..4 {
            y = gradient(&y, &x)?;
            for (found, x) in numbers(&y).into_iter().zip(points) {
                assert!((found - of_tanh(x.into())[order]).abs() < 1e-5, "{order} at {x}: {found}");
            }
        }
    }
    Ok(())
}

#[test]
fn slopes_at_zeros_and_of_digamma() -> Result<()> {
    let zeros = Tensor::zeros(3, DType::F32, CPU)?;
    for p in [0.5, 1., 2., 3., -1., f64::INFINITY] {
        assert_eq!(numbers(&grad(|x| x.vector_norm(p, 0), &zeros)?), [0.; 3], "{p}");
    }
    let (x, places) = (Tensor::new(&[2f64, 0., 3., 0.], CPU)?, Tensor::new(&[0u32, 0, 0, 0], CPU)?);
    for len in [3, 4] {
        let product = |x: &Tensor| x.i(..1)?.scatter_reduce(&places.i(..len)?, x, 0, Scatter::Prod);
        gradcheck(|x| gradient(&product(&x[0])?, &x[0]), std::slice::from_ref(&x))?;
    }
    // PyTorch's own slope of digamma has only nine digits. At 1 it is π² / 6.
    let slope = numbers(&grad(Tensor::digamma, &Tensor::new(1f64, CPU)?)?)[0];
    assert!((slope - std::f64::consts::PI.powi(2) / 6.).abs() < 1e-14);
    let x = Tensor::new(&[-2.7f64, -0.4, 0.3, 5., 30.], CPU)?;
    gradcheck(|x| gradient(&gradient(&x[0].digamma()?, &x[0])?, &x[0]), &[x])
}

#[test]
fn many_distances_are_those_of_few() -> Result<()> {
    manual_seed(0);
    let (a, b) = ((randn((90, 40))? + 1000.)?, (randn((120, 40))? + 1000.)?);
    for p in [1., 2.] {
        let expected =
            (a.unsqueeze(1)?.broadcast_sub(&b)?.abs()?.powf(p)?.sum(-1)?).powf(1. / p)?;
        assert!(a.cdist_with(&b, p)?.allclose(&expected)?);
    }
    assert!(b.cdist(&b)?.diagonal()?.max_all()?.to_scalar::<f32>()? < 1e-5);
    Ok(())
}

#[test]
fn dropout_scales_f64_with_all_its_digits() -> Result<()> {
    let y = nn::Dropout::new(0.3)?.forward(&Tensor::ones(64, DType::F64, CPU)?)?;
    assert_eq!(y.max_all()?.to_scalar::<f64>()?, 1. / 0.7);
    Ok(())
}
