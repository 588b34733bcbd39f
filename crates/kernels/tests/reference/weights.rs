//! Weights that are read in place, packed beforehand, or kept in half precision: all give the same bits.

use crate::{at_every_level, forward, random, wake_helpers};
use tealight_kernels::dense::{self, Half, Matrix, Reused};
use tealight_kernels::tensor::Strided;

fn widened(half: Half, data: &[u16]) -> Vec<f32> {
    half.widened(Strided { data, dims: &[data.len()], strides: &[1] }, &[])
}

/// By IEEE's definition.
fn value(bits: u16, exponent_bits: u32) -> f32 {
    let (places, top) = (15 - exponent_bits as i32, (1 << exponent_bits) - 1);
    let (field, fraction) =
        (i32::from(bits & 0x7fff) >> places, f64::from(bits & ((1 << places) - 1)));
    let size = match field {
        _ if field == top => {
            if fraction == 0. {
                f64::INFINITY
            } else {
                f64::NAN
            }
        }
        0 => fraction * 2f64.powi(1 - top / 2 - places),
        _ => (fraction + 2f64.powi(places)) * 2f64.powi(field - top / 2 - places),
    };
    (if bits >> 15 == 1 { -size } else { size }) as f32
}

#[test]
fn every_number_of_16_bits_is_widened_exactly() {
    let all = Vec::from_iter(0..=u16::MAX);
    for (half, exponent_bits) in [(Half::Bf16, 8), (Half::F16, 5)] {
        let expected = Vec::from_iter(all.iter().map(|&bits| value(bits, exponent_bits)));
        at_every_level(|| {
            for (own, exact) in widened(half, &all).into_iter().zip(&expected) {
                assert!(
                    own.to_bits() == exact.to_bits() || (own.is_nan() && exact.is_nan()),
                    "{exact}"
                );
            }
        })
    }
}

#[test]
fn a_row_has_the_same_bits_however_its_weight_is_kept() {
    for (inputs, outputs) in [(1, 7), (40, 3), (64, 32), (70, 37), (33, 260), (4200, 9)] {
        for (half, spread) in [(Half::Bf16, 0x3f00), (Half::F16, 0)] {
            let draws = random(inputs * outputs, 1).into_iter().map(|x| x.to_bits() as u16);
            let bits = Vec::from_iter(draws.map(|bits| bits & 0xbfff | spread));
            let (x, bias, wide) = (random(9 * inputs, 2), random(outputs, 3), widened(half, &bits));
            let weight = Matrix::new(&wide, outputs, inputs);
            at_every_level(|| {
                let mut all = vec![0.; 9 * outputs];
                forward(Matrix::new(&x, 9, inputs), weight, &bias, false, &mut all);
                for rows in [1, 3, 9] {
                    let (x, expected) =
                        (Matrix::new(&x[..rows * inputs], rows, inputs), &all[..rows * outputs]);
                    let mut y = vec![0.; expected.len()];
                    wake_helpers();
                    forward(x, weight, &bias, false, &mut y);
                    assert_eq!((&y[..], &half.linear(x, &bits, &bias)[..]), (expected, expected));
                    if Reused::pays(weight, rows) {
                        assert_eq!(
                            dense::forward_packed(x, &Reused::of_weight(weight), &bias, None),
                            expected
                        );
                    }
                }
            })
        }
    }
}
