//! Random subscripts and every pair of dtypes, against what `versus.py` gets from a live PyTorch.

use crate::device::assert_within;
use serde_json::Value;
use std::sync::LazyLock;
use tealight::prelude::*;
use tealight_autograd::Subscript;

const CPU: &Device = &Device::Cpu;

static ANSWERS: LazyLock<Value> = LazyLock::new(|| {
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/operations/versus.py");
    let output = std::process::Command::new("python").arg(script).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
});

fn field<T: serde::de::DeserializeOwned>(value: &Value, key: &str) -> T {
    serde_json::from_value(value[key].clone()).unwrap()
}

fn tensor(value: &Value) -> Tensor {
    Tensor::from_vec(field::<Vec<f64>>(value, "values"), field::<Vec<usize>>(value, "dims"), CPU)
        .unwrap()
}

fn subscript(part: &Value) -> Subscript {
    let (kind, value) = part.as_object().unwrap().iter().next().unwrap();
    let place = |value: &Value| value.as_i64().map(i128::from);
    match &**kind {
        "at" => Subscript::At(place(value).unwrap()),
        "slice" => Subscript::Slice {
            start: place(&value[0]),
            end: place(&value[1]),
            step: place(&value[2]).unwrap(),
        },
        "list" => Subscript::Tensor(tensor(value).to_dtype(DType::I64).unwrap()),
        "mask" => Subscript::Tensor(tensor(value).to_dtype(DType::U8).unwrap()),
        "new" => Subscript::NewAxis,
        _ => Subscript::Ellipsis,
    }
}

#[test]
#[ignore = "needs Python with PyTorch"]
fn random_subscripts() -> Result<()> {
    let cases = ANSWERS["subscripts"].as_array().unwrap();
    let refused = cases.iter().filter(|case| case["picked"].is_null()).count();
    assert!((100..1000).contains(&refused) && cases.len() == 3000, "{refused}");
    for case in cases {
        let (dims, what) =
            (field::<Vec<usize>>(case, "dims"), format!("{} of {}", case["parts"], case["dims"]));
        let index = Vec::from_iter(case["parts"].as_array().unwrap().iter().map(subscript));
        let x = Tensor::arange(0., dims.iter().product::<usize>() as f64, CPU)?
            .reshape(dims)?
            .with_grad()?;
        if case["picked"].is_null() {
            assert!(x.i(index).is_err(), "{what}");
            continue;
        }
        let y = x.i(index.clone()).unwrap_or_else(|fault| panic!("{what}: {fault}"));
        let (grads, put) = (y.sqr()?.backward()?, x.index_put(index, -1. - &y)?);
        for (own, key) in [(&y, "picked"), (grads.get(&x).unwrap(), "grad"), (&put, "put")] {
            assert_within(&format!("{key} for {what}"), own, &tensor(&case[key]), 0., 0.);
        }
    }
    Ok(())
}

#[test]
#[ignore = "needs Python with PyTorch"]
fn every_pair_of_dtypes() -> Result<()> {
    let cases = ANSWERS["pairs"].as_array().unwrap();
    assert_eq!(cases.len(), 9 * 9 * 12);
    for case in cases {
        let [first, second, expected] = ["first", "second", "dtype"]
            .map(|key| field::<String>(case, key).to_lowercase().parse::<DType>().unwrap());
        let a = &Tensor::new(&[7u8, 6, 3], CPU)?.to_dtype(first)?;
        let b = &Tensor::new(&[2u8, 3, 3], CPU)?.to_dtype(second)?;
        let y = match case["name"].as_str().unwrap() {
            "add" => a + b,
            "sub" => a - b,
            "mul" => a * b,
            "div" => a / b,
            "pow" => a.pow(b),
            "remainder" => a.remainder(b),
            "floor_divide" => a.floor_divide(b),
            "maximum" => a.maximum(b),
            "lt" => a.lt(b),
            "eq" => a.eq(b),
            "where" => Tensor::new(&[1u8, 0, 1], CPU)?.where_cond(a, b),
            _ => Tensor::cat(&[a, b], 0),
        };
        // The one difference: two kinds of float do not mix.
        if first != second && first.is_float() && second.is_float() {
            assert!(y.unwrap_err().to_string().contains("to_dtype"), "{case}");
        } else {
            let y = y.unwrap_or_else(|fault| panic!("{case}: {fault}"));
            assert_eq!(
                if y.dtype() == DType::U32 { DType::I64 } else { y.dtype() },
                expected,
                "{case}"
            );
            assert_within(&case.to_string(), &y, &tensor(case), 1e-7, 0.);
        }
    }
    Ok(())
}
