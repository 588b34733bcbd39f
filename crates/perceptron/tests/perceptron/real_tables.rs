use crate::{numbers, separability::proven, tensor};
use tealight_core::{Forward, Result, Tensor};
use tealight_perceptron::{Perceptron, Training};

/// The file's numbers, and whether each row's last cell is `positive`.
fn read(name: &str, positive: &str) -> (Tensor, Tensor) {
    let path = format!("{}/../../../shared/data/{name}.csv", env!("CARGO_MANIFEST_DIR"));
    let text = std::fs::read_to_string(&path).expect(&path);
    let row = |(cells, label): (&str, &str)| {
        let cells = cells.split(',').map(|cell| cell.parse::<f32>().unwrap());
        (cells.collect::<Vec<_>>(), u8::from(label == positive))
    };
    let (x, y): (Vec<_>, Vec<_>) = text.lines().filter_map(|l| l.rsplit_once(',')).map(row).unzip();
    (tensor(x), tensor(y))
}

#[test]
#[ignore = "needs the real tables"]
fn verdicts() {
    for (name, positive, separable) in [
        ("sonar", "M", true),
        ("banknote_authentication", "1", false),
        ("iris", "Iris-setosa", true),
        ("iris", "Iris-versicolor", false),
        ("iris", "Iris-virginica", false),
    ] {
        let (x, y) = read(name, positive);
        assert_eq!(proven(&x, &y).is_some(), separable, "{name}, {positive}");
    }
}

#[test]
#[ignore = "needs the real tables"]
fn the_rule_reaches_no_mistakes_on_sonar() -> Result<()> {
    let ((x, y), perceptron) = (read("sonar", "M"), Perceptron::zeros(60)?);
    let training = Training { epochs: 1_000_000, ..Default::default() };
    assert!(perceptron.fit(&x, &y, &training)?.converged);
    assert_eq!(numbers(&perceptron.forward(&x)?), numbers(&y));
    Ok(())
}
