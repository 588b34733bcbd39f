use crate::{fails, numbers, tensor};
use tealight_core::{DType, Result, Tensor, data::toy, manual_seed, rand, randn};
use tealight_perceptron::{Separability, separability};

/// The margin, or none if the rows are inseparable, after checking the proof here too.
pub fn proven(x: &Tensor, y: &Tensor) -> Option<f64> {
    let (rows, labels) = (x.to_dtype(DType::F64).unwrap().to_vec2::<f64>().unwrap(), numbers(y));
    match separability(x, y).unwrap() {
        Separability::Separable { hyperplane, margin, .. } => {
            for (row, label) in rows.iter().zip(labels) {
                let z: f64 = row.iter().zip(hyperplane.weights()).map(|(x, w)| x * w).sum();
                assert!((z + hyperplane.bias()) * (2. * label - 1.) > 0.999 * margin);
            }
            Some(margin)
        }
        Separability::Inseparable { witness, .. } => {
            assert!(witness.positive.len() + witness.negative.len() <= 2 * rows[0].len() + 2);
            for (label, shares) in [(1., &witness.positive), (0., &witness.negative)] {
                assert!(shares.iter().all(|&(row, share)| labels[row] == label && share > 0.));
                assert!((shares.iter().map(|(_, share)| share).sum::<f64>() - 1.).abs() < 1e-12);
                for (column, value) in witness.point.iter().enumerate() {
                    let mean: f64 = shares.iter().map(|&(row, s)| s * rows[row][column]).sum();
                    let size = rows.iter().map(|row| row[column].abs()).fold(0., f64::max);
                    assert!((mean - value).abs() <= 1e-8 * size);
                }
            }
            None
        }
    }
}

/// How many of the boolean functions of this many inputs are separable.
fn threshold_functions(inputs: u32) -> usize {
    let bits = |number: u32, count| (0..count).map(|bit| (number >> bit & 1) as u8).collect();
    let x = tensor((0..1 << inputs).map(|row| bits(row, inputs)).collect::<Vec<Vec<_>>>());
    let functions = (0..1 << (1 << inputs)).map(|truth| tensor(bits(truth, 1 << inputs)));
    functions.filter_map(|y| proven(&x, &y)).count()
}

#[test]
fn boolean_functions_of_two_and_three_inputs() {
    assert_eq!([2, 3].map(threshold_functions), [14, 104]);
}

#[test]
#[ignore = "takes half a minute"]
fn boolean_functions_of_four_inputs() {
    assert_eq!(threshold_functions(4), 1882);
}

#[test]
fn the_margin_is_the_widest() -> Result<()> {
    let (x, and) = toy::gate(|a, b| a && b)?;
    assert!((proven(&x, &and).unwrap() - 2f64.sqrt() / 4.).abs() < 1e-6);
    // Stretched to a by b, the corner is ab / √(a² + b²) from the diagonal.
    let stretched = x.to_dtype(DType::F64)?.broadcast_mul(&tensor(&[1e-3, 1e3]))?;
    assert!((proven(&stretched, &and).unwrap() / 5e-4 - 1.).abs() < 1e-4);
    Ok(())
}

#[test]
fn verdicts_survive_scales_offsets_and_constant_columns() -> Result<()> {
    for seed in 0..20 {
        manual_seed(seed);
        let x = randn((300, 4))?.to_dtype(DType::F64)?;
        let planted = x.matmul(&randn((4, 1))?.to_dtype(DType::F64)?)?.gt(0.2)?;
        let scaled = x.broadcast_mul(&tensor(&[1e-3, 1., 1e3, 1.]))?;
        let shifted = scaled.broadcast_add(&tensor(&[0., 1e4, 0., -5.]))?;
        let x = Tensor::cat(&[shifted, planted.ones_like()?.to_dtype(DType::F64)?], 1)?;
        assert!(proven(&x, &planted).is_some(), "seed {seed}");
        assert!(proven(&x, &rand(300)?.gt(0.5)?).is_none(), "seed {seed}");
    }
    Ok(())
}

#[test]
fn awkward_tables() -> Result<()> {
    manual_seed(0);
    let twins = tensor(&[[0f32, 1.], [5., 5.], [0., 1.]]);
    assert!(proven(&twins, &tensor(&[0u8, 0, 1])).is_none());
    assert!(proven(&tensor(&[[7f32], [7.]]), &tensor(&[0u8, 1])).is_none());
    assert!(proven(&twins, &tensor(&[0u8; 3])).is_some());
    assert!(proven(&twins, &tensor(&[1u8; 3])).is_some());
    assert!(proven(&randn((12, 900))?, &rand(12)?.gt(0.5)?).is_some());
    Ok(())
}

#[test]
fn bad_and_oversized_data_is_refused() -> Result<()> {
    let y = tensor(&[0u8, 1]);
    fails(separability(&tensor(&[[0.], [f32::NAN]]), &y), &["NaN", "row 1"]);
    fails(separability(&randn((2, 1))?, &tensor(&[0u8, 2])), &["row 1 is 2"]);
    fails(separability(&randn((0, 1))?, &randn(0)?), &["empty"]);
    let huge = tensor(0f32).broadcast_as((1 << 20, 1 << 11))?;
    fails(separability(&huge, &y), &["limit"]);
    Ok(())
}
