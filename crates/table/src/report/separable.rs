//! Whether a hyperplane parts one class of a table from the rest, in the table's own terms.

use crate::columns::values::{Categories, Quantities, Values, Words};
use crate::columns::{Table, Task};
use crate::read::cell::{Scale, excerpt};
use crate::train::model::measures::significant;
use serde::Serialize;
use std::fmt;
use tealight_core::internal::{bail, ensure, printable};
use tealight_core::{Device, Result, Tensor};
use tealight_perceptron::{Hyperplane, Separability, check_separability_size, separability};

/// A verdict with its proof. It prints as a report, and serialises as `separable --json` shows it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Verdict {
    /// Whether a hyperplane parts the positive class from the rest.
    pub separable: bool,
    /// The positive class.
    pub positive: String,
    /// How many rows were judged.
    pub rows: usize,
    #[serde(flatten)]
    proof: Proof,
    /// Lines to show the user.
    pub warnings: Vec<String>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
enum Proof {
    Hyperplane { equation: String, columns: Vec<String>, weights: Vec<f64>, bias: f64, margin: f64 },
    Witness { positive: Vec<Share>, negative: Vec<Share> },
}

#[derive(Clone, Debug, Serialize)]
struct Share {
    /// Among the rows of data, counted from 1.
    row: usize,
    line: u64,
    weight: f64,
}

impl Table {
    /// Decides whether `positive` can be parted from the other classes. With two, it may be left out.
    ///
    /// Numbers keep their units, dates are days since 1970, and each category or word is an input of 0 or 1.
    pub fn separability(&self, positive: Option<&str>) -> Result<Verdict> {
        let positive = self.positive_class(positive)?;
        let mut rows = self.target.known_rows();
        let labelled = rows.len();
        for (_, values) in &self.inputs {
            if let Values::Quantities(Quantities { rows: values, .. }) = values {
                rows.retain(|&row| !values[row].is_nan());
            }
        }
        let is_positive = |row: &usize| self.target.rows[*row] == positive as f64;
        ensure!(
            rows.iter().any(is_positive) && !rows.iter().all(is_positive),
            "the rows of {} with no missing number are not of two classes; fill the numbers in, or --ignore their column",
            self.name
        );
        let (columns, x) = self.coordinates(&rows)?;
        let y = Tensor::from_iter(rows.iter().map(|row| u8::from(is_positive(row))), &Device::Cpu)?;
        let verdict = separability(&x, &y)?;
        let shares = |class: &[(usize, f64)]| {
            class
                .iter()
                .map(|&(at, weight)| Share {
                    row: rows[at] + 1,
                    line: self.lines[rows[at]],
                    weight,
                })
                .collect()
        };
        let proof = match &verdict {
            Separability::Separable { hyperplane, margin, .. } => {
                let equation = shortest(hyperplane, *margin, &x, &y)?.equation(&columns)?;
                let (weights, bias) = (hyperplane.weights().to_vec(), hyperplane.bias());
                Proof::Hyperplane { equation, columns, weights, bias, margin: *margin }
            }
            Separability::Inseparable { witness, .. } => Proof::Witness {
                positive: shares(&witness.positive),
                negative: shares(&witness.negative),
            },
        };
        let incomplete = labelled - rows.len();
        Ok(Verdict {
            separable: verdict.is_separable(),
            positive: self.target.classes[positive].clone(),
            rows: rows.len(),
            proof,
            warnings: Vec::from_iter(
                (incomplete > 0)
                    .then(|| format!("left out {incomplete} row(s) with a missing number")),
            ),
        })
    }

    fn positive_class(&self, label: Option<&str>) -> Result<usize> {
        let (name, classes) = (excerpt(&self.target.name), &self.target.classes);
        ensure!(
            self.task() == Task::Classify,
            "{name:?} was read as numbers to regress; read it with Task::Classify"
        );
        match label {
            Some(label) => crate::columns::target::find_class(name, classes, label),
            None if classes.len() == 2 => Ok(1),
            None => bail!(
                "{name:?} has {} classes; pass --positive with one of {}",
                classes.len(),
                self.target.class_list()
            ),
        }
    }

    /// The name of each coordinate, and the points.
    fn coordinates(&self, rows: &[usize]) -> Result<(Vec<String>, Tensor)> {
        let mut names = Vec::new();
        for (column, values) in &self.inputs {
            let name = &self.names[*column];
            let name = if self.numbered { format!("column {name}") } else { name.clone() };
            match values {
                Values::Quantities(quantities) if quantities.form.scale != Scale::Number => {
                    names.push(format!("days({name})"))
                }
                Values::Quantities(_) if name.chars().all(|c| c.is_alphanumeric() || c == '_') => {
                    names.push(name)
                }
                Values::Quantities(_) => names.push(format!("[{name}]")),
                Values::Words(Words { vocabulary, .. }) => {
                    names.extend(vocabulary.iter().map(|word| format!("[{name} has {word}]")))
                }
                Values::Categories(Categories { spellings, .. }) => {
                    names.extend(spellings.iter().map(|value| format!("[{name} = {value}]")))
                }
            }
        }
        check_separability_size(&[rows.len(), names.len()])?;
        let mut x = Vec::with_capacity(rows.len() * names.len());
        for (&row, (column, values)) in
            rows.iter().flat_map(|row| self.inputs.iter().map(move |input| (row, input)))
        {
            match values {
                Values::Quantities(Quantities { rows, .. }) => {
                    ensure!(
                        (rows[row] as f32).is_finite(),
                        "{}, line {}, column {:?}: {:e} is past the limit of {:e} for a hyperplane; use a larger unit",
                        self.name,
                        self.lines[row],
                        excerpt(&self.names[*column]),
                        rows[row],
                        f32::MAX
                    );
                    x.push(rows[row])
                }
                Values::Words(Words { vocabulary, texts, rows }) => {
                    let has = |word| texts[rows[row] as usize].contains(&word);
                    x.extend((0..vocabulary.len() as u32).map(|word| f64::from(has(word))))
                }
                Values::Categories(Categories { keys, rows, .. }) => {
                    x.extend((0..keys.len() as u32).map(|key| f64::from(key == rows[row])))
                }
            }
        }
        let x = Tensor::from_vec(x, (rows.len(), names.len()), &Device::Cpu)?;
        Ok((names, x))
    }
}

/// The hyperplane with as few digits as still part the classes well, so that what is printed is a proof too.
fn shortest(plane: &Hyperplane, margin: f64, x: &Tensor, y: &Tensor) -> Result<Hyperplane> {
    for digits in 4..17 {
        let rounded = plane.rounded(digits)?;
        if rounded.margin(x, y)? > margin / 2. {
            return Ok(rounded);
        }
    }
    Ok(plane.clone())
}

impl fmt::Display for Verdict {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let (class, rows) = (printable(excerpt(&self.positive)), self.rows);
        match &self.proof {
            Proof::Hyperplane { equation, margin, .. } => write!(
                f,
                "separable: of {rows} rows, those of class {class} are on the positive side of\n  {equation}\nmargin {}",
                significant(*margin)
            ),
            Proof::Witness { positive, negative } => {
                write!(
                    f,
                    "not separable: no hyperplane parts class {class} from the rest of {rows} rows"
                )?;
                for (heading, shares) in [
                    ("this weighted mean of its rows", positive),
                    ("is also this mean of other rows", negative),
                ] {
                    write!(f, "\n{heading}:")?;
                    for Share { row, line, weight } in shares {
                        write!(f, "\n  {} × row {row} (line {line})", significant(*weight))?;
                    }
                }
                Ok(())
            }
        }
    }
}
