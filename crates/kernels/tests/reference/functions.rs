//! The elementwise functions over the whole range of `f32`, in units of the last place.

use crate::{at_every_level, random};
use std::f64::consts::PI;
use tealight_kernels::tensor::{Special, SpecialOfTwo, Strided, Unary};

type Exact = fn(f64) -> f64;

const EDGES: [f32; 13] = [
    0.,
    1.,
    2.,
    3.,
    0.5,
    1e-45,
    1e7,
    16_777_215.,
    f32::MAX,
    f32::INFINITY,
    f32::NAN,
    std::f32::consts::PI,
    std::f32::consts::FRAC_PI_2,
];

fn edges() -> impl Iterator<Item = f32> + Clone {
    EDGES.into_iter().flat_map(|x| [x, -x])
}

#[track_caller]
fn assert_within_units(what: impl Fn() -> String, actual: f32, exact: f64, units: f64) {
    let rounded = exact as f32;
    let unit = f64::from(rounded.abs().next_up()) - f64::from(rounded.abs());
    let near = (f64::from(actual) - exact).abs() <= units * unit && rounded.is_finite();
    assert!(
        near || actual == rounded || (actual.is_nan() && exact.is_nan()),
        "{} is {exact:e}, not {actual:e}",
        what()
    );
}

fn arguments() -> Vec<f32> {
    let everywhere = (0..=u32::MAX).step_by(214_013).map(f32::from_bits);
    let near_zeros =
        (1..2000).map(|turns| (f64::from(turns).powi(2) * std::f64::consts::FRAC_PI_2) as f32);
    let usual = random(8000, 1).into_iter().map(|x| x * 2.5);
    Vec::from_iter(everywhere.chain(near_zeros).chain(usual).chain(edges()))
}

/// The series of ψ(x) = lim (ln n - Σ 1 / (x + k)), with its tail as an integral.
fn digamma(x: f64) -> f64 {
    if x < 0. {
        return digamma(1. - x) - PI / (PI * (x - x.round())).tan();
    }
    let far = x + 199.5;
    let terms: f64 = (0..200).map(|k| 1. / (x + f64::from(k))).sum();
    far.ln() + 1. / (24. * far * far)
        - 7. / (960. * far.powi(4))
        - if x == 0. { 1. / x } else { terms }
}

/// Σ 1 / (x + k)², in the same way.
fn trigamma(x: f64) -> f64 {
    if x < 0. {
        return (PI / (PI * (x - x.round())).sin()).powi(2) - trigamma(1. - x);
    }
    let (far, terms) = (x + 199.5, (0..200).map(|k| (x + f64::from(k)).powi(-2)));
    terms.sum::<f64>() + 1. / far - 1. / (12. * far.powi(3))
}

#[test]
fn the_rarer_functions_are_within_a_unit() {
    use Special::*;
    let x = arguments();
    let functions: [(Special, Exact); 15] = [
        (Expm1, f64::exp_m1),
        (Log2, f64::log2),
        (Log10, f64::log10),
        (Tan, f64::tan),
        (Asin, f64::asin),
        (Acos, f64::acos),
        (Atan, f64::atan),
        (Sinh, f64::sinh),
        (Cosh, f64::cosh),
        (Asinh, libm::asinh),
        (Atanh, libm::atanh),
        (Acosh, |x| if x < 1. { f64::NAN } else { libm::acosh(x) }),
        (Lgamma, libm::lgamma),
        (Digamma, digamma),
        (Trigamma, trigamma),
    ];
    for (function, formula) in functions {
        let exact = Vec::from_iter(x.iter().map(|&x| formula(x.into())));
        at_every_level(|| {
            let y =
                function.of(Strided { data: &x, dims: &[x.len()], strides: &[1] }, &formula).values;
            for ((x, y), &exact) in x.iter().zip(y).zip(&exact) {
                assert_within_units(|| format!("{function:?} of {x:e}"), y, exact, 1.)
            }
        })
    }
}

#[test]
fn functions_of_one_number_are_within_three_units() {
    let x = arguments();
    let functions: [(Unary, Exact); 10] = [
        (Unary::Exp, f64::exp),
        (Unary::Log, f64::ln),
        (Unary::Log1p, f64::ln_1p),
        (Unary::Sin, f64::sin),
        (Unary::Cos, f64::cos),
        (Unary::Erf, libm::erf),
        (Unary::Power(3.), |x| x.powi(3)),
        (Unary::Power(-2.), |x| x.powf(-2.)),
        (Unary::Power(-1.5), |x| x.powf(-1.5)),
        (Unary::Power(-0.5), |x| 1. / x.sqrt()),
    ];
    for (function, exact) in functions {
        let exact = Vec::from_iter(x.iter().map(|&x| exact(x.into())));
        at_every_level(|| {
            let y = function.of(Strided { data: &x, dims: &[x.len()], strides: &[1] }).values;
            for ((x, y), &exact) in x.iter().zip(y).zip(&exact) {
                assert_within_units(|| format!("{function:?} of {x:e}"), y, exact, 3.)
            }
        })
    }
}

#[test]
fn functions_of_two_numbers_are_within_a_unit() {
    use SpecialOfTwo::*;
    fn remainder(a: f64, b: f64) -> f64 {
        if a % b != 0. && (a < 0.) != (b < 0.) { a % b + b } else { a % b }
    }
    type OfTwo = fn(f64, f64) -> f64;
    let functions: [(_, OfTwo, _); 4] = [
        (Pow, f64::powf, 1.),
        (Atan2, f64::atan2, 1.),
        (Remainder, remainder, 0.),
        (FloorDivide, |a, b| ((a - remainder(a, b)) / b).round(), 0.),
    ];
    let everywhere = (0..=u32::MAX).step_by(21_401_303).map(f32::from_bits);
    let a = everywhere.filter(|a| !a.is_nan()).chain(random(100, 1));
    let a = Vec::from_iter(a.chain([1.0001, 0.9999]).chain(edges()));
    let b = random(30, 2).into_iter().chain([37., -120., 500_001., 0.1]);
    let b = Vec::from_iter(b.chain(edges()));
    let dims = &[a.len(), b.len()];
    let left = Strided { data: &a, dims, strides: &[1, 0] };
    let right = Strided { data: &b, dims, strides: &[0, 1] };
    at_every_level(|| {
        for (function, formula, units) in functions {
            for (at, y) in function.of(left, right, &formula).values.into_iter().enumerate() {
                let (a, b) = (a[at / b.len()], b[at % b.len()]);
                let exact = formula(a.into(), b.into());
                assert_within_units(|| format!("{function:?} of {a:e} and {b:e}"), y, exact, units)
            }
        }
    })
}
