//! The entrants that learn from real data. Each is checked by its test accuracy.

#[path = "../../../../examples/fashion_mnist/data.rs"]
mod fashion_mnist;

use crate::workload::Step;
use anyhow::{Result, bail};
use std::collections::HashMap;
use std::path::Path;
use tealight::perceptron::{Averaged, Multiclass, Perceptron, Training};
use tealight::table::{Columns, Csv, Learner, Model, Score, Table};
use tealight::{checkpoint, prelude::*};

/// Each of ours, with its peer.
pub const PERCEPTRONS: [(&str, &str); 3] = [
    ("binary perceptron", "scikit-learn, binary"),
    ("ten-class perceptron", "scikit-learn, ten classes"),
    ("averaged perceptron", "scikit-learn, averaged"),
];

pub fn write_fashion_mnist(path: &Path) -> Result<()> {
    let [(x, y), (test_x, test_y)] = fashion_mnist::load(fashion_mnist::DEBIAN_FOLDER.as_ref())?;
    let (y, test_y) = (y.to_dtype(DType::I64)?, test_y.to_dtype(DType::I64)?);
    let tensors = HashMap::from([("x", x), ("y", y), ("test_x", test_x), ("test_y", test_y)]);
    Ok(checkpoint::save_tensors(&tensors, path)?)
}

/// Five shuffled epochs. The binary problem is T-shirts against the rest.
pub fn perceptron(name: &str, input: &Path) -> Result<(f64, Step)> {
    let data = checkpoint::load_tensors(input)?;
    let (binary, averaged) = (name.starts_with("binary"), name.starts_with("averaged"));
    let labels = |key: &str| {
        if binary { data[key].eq(0i64)?.to_dtype(DType::I64) } else { Ok(data[key].clone()) }
    };
    let (x, y) = (data["x"].clone(), labels("y")?);
    let fit = move || -> Result<Box<dyn Forward>> {
        tealight::manual_seed(0);
        let training = Training { epochs: 5, shuffle: true, ..Default::default() };
        let multiclass = Multiclass::new(784, &Vec::from_iter(0..10))?;
        Ok(if binary {
            let model = Perceptron::zeros(784)?;
            model.fit(&x, &y, &training).map(|_| Box::new(model))?
        } else if averaged {
            let model = Averaged::new(multiclass)?;
            model.fit(&x, &y, &training).map(|_| Box::new(model))?
        } else {
            multiclass.fit(&x, &y, &training).map(|_| Box::new(multiclass))?
        })
    };
    let guesses = fit()?.forward(&data["test_x"])?.flatten_all()?.to_dtype(DType::I64)?;
    let accuracy = guesses.eq(&labels("test_y")?)?.to_dtype(DType::F64)?.mean_all()?.to_scalar()?;
    Ok((accuracy, Box::new(move |_| fit().map(drop))))
}

/// From the CSV file to a saved model, with another seed each round.
pub fn adult(folder: &Path) -> Result<(f64, Step)> {
    let (training, scratch) = (folder.join("adult-train.csv"), tempfile::tempdir()?);
    let path = scratch.path().join("adult.safetensors");
    let fit = move |seed: usize| -> Result<()> {
        tealight::manual_seed(seed as u64);
        let table = Table::read(Csv::open(&training)?.no_header(), &Columns::predicting("15"))?;
        Ok(table
            .train(Learner::Mlp, |_| {})?
            .model
            .save(scratch.path().join("adult.safetensors"))?)
    };
    fit(0)?;
    let test = std::fs::read_to_string(folder.join("adult-test.csv"))?.replace("K.", "K");
    let Score::Classes { accuracy, .. } =
        Model::load(path)?.evaluate(Csv::from_reader(test.as_bytes()))?.score
    else {
        bail!("Adult's target was taken for a number")
    };
    Ok((accuracy, Box::new(fit)))
}
