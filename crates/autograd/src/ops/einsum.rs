//! Einstein's notation for sums of products, as a chain of matrix products.

use super::operand::common_dtype;
use crate::internal::{as_one_call, bail, ensure, error, printable};
use crate::{Result, Tensor};
use std::collections::BTreeMap;

/// What names a dimension. Those of the ellipsis are counted from its end, so that they broadcast.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Label {
    Dots(isize),
    Letter(char),
}

/// A tensor with a label for each dimension, and none twice.
struct Term {
    x: Tensor,
    labels: Vec<Label>,
}

/// The labels that `text` spells, with `dots` of them for its ellipsis.
fn labels(text: &str, dots: impl FnOnce(usize) -> usize) -> Result<Vec<Label>> {
    let letters = |text: &str| {
        let letter = |c: char| match c.is_ascii_alphabetic() {
            true => Ok(Label::Letter(c)),
            false => Err(error!(
                "{c:?} is no subscript; use the letters a to z and A to Z, and one ... for each tensor"
            )),
        };
        text.chars().map(letter).collect::<Result<Vec<_>>>()
    };
    let Some((before, after)) = text.split_once("...") else { return letters(text) };
    let (before, after) = (letters(before)?, letters(after)?);
    let dots = (-(dots(before.len() + after.len()) as isize)..0).map(Label::Dots).collect();
    Ok([before, dots, after].concat())
}

impl Term {
    /// A label that comes twice takes the diagonal.
    fn new(mut x: Tensor, mut labels: Vec<Label>) -> Result<Self> {
        let twice = |labels: &[Label]| {
            (0..labels.len())
                .find_map(|b| Some((labels[..b].iter().position(|it| *it == labels[b])?, b)))
        };
        while let Some((a, b)) = twice(&labels) {
            let (label, dims) = (labels.remove(b), x.dims());
            ensure!(
                dims[a] == dims[b],
                "{label} stands twice in the shape {dims:?}, for two sizes; they must be equal"
            );
            x = x.diagonal_at(0, a, b)?;
            labels.remove(a);
            labels.push(label);
        }
        Ok(Self { x, labels })
    }

    /// With the labels that are not `wanted` summed over.
    fn keeping(self, wanted: impl Fn(&Label) -> bool) -> Result<Self> {
        let gone = Vec::from_iter((0..self.labels.len()).filter(|&dim| !wanted(&self.labels[dim])));
        let x = if gone.is_empty() { self.x } else { self.x.sum(gone)? };
        Ok(Self { x, labels: self.labels.into_iter().filter(wanted).collect() })
    }

    fn ordered(&self, order: &[Label]) -> Result<Tensor> {
        let place = |label| self.labels.iter().position(|it| it == label);
        self.x.permute(Vec::from_iter(order.iter().filter_map(place)))
    }

    /// One stack of matrix products, which sums over the shared labels that are not `wanted`.
    fn times(
        &self,
        other: &Self,
        wanted: impl Fn(&Label) -> bool,
        sizes: &BTreeMap<Label, usize>,
    ) -> Result<Self> {
        let (shared, rows): (Vec<_>, Vec<_>) =
            self.labels.iter().partition(|it| other.labels.contains(it));
        let columns =
            Vec::from_iter(other.labels.iter().copied().filter(|it| !shared.contains(it)));
        let (stack, summed): (Vec<_>, Vec<_>) = shared.into_iter().partition(wanted);
        let matrices = |term: &Self, groups: [&[Label]; 3]| {
            let size = |group: &[Label]| group.iter().map(|label| sizes[label]).product::<usize>();
            term.ordered(&groups.concat())?.reshape(groups.map(size))
        };
        let (a, b) = (
            matrices(self, [&stack, &rows, &summed])?,
            matrices(other, [&stack, &summed, &columns])?,
        );
        let product = if summed.is_empty() { a.broadcast_mul(&b)? } else { a.matmul(&b)? };
        let labels = [stack, rows, columns].concat();
        Ok(Self {
            x: product.reshape(Vec::from_iter(labels.iter().map(|label| sizes[label])))?,
            labels,
        })
    }
}

impl std::fmt::Display for Label {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        match self {
            Self::Dots(_) => f.write_str("the ellipsis"),
            Self::Letter(letter) => write!(f, "{letter:?}"),
        }
    }
}

fn einsum(equation: &str, operands: &[&Tensor]) -> Result<Tensor> {
    let (left, right) =
        equation.split_once("->").map_or((equation, None), |(left, right)| (left, Some(right)));
    let count = left.split(',').count();
    ensure!(count == operands.len(), "it names {count} tensors, but {} are given", operands.len());
    let (dtype, mut all, mut terms) =
        (common_dtype("einsum", operands)?, Vec::<Label>::new(), Vec::new());
    let mut sizes = BTreeMap::<Label, usize>::new();
    for (text, x) in left.split(',').zip(operands) {
        let own = labels(text, |letters| x.rank().saturating_sub(letters))?;
        ensure!(
            own.len() == x.rank(),
            "{text:?} does not fit the shape {:?}; give a letter for each dimension",
            x.dims()
        );
        all.extend(&own);
        let term = Term::new(x.to_dtype(dtype)?, own)?;
        for (label, &size) in term.labels.iter().zip(term.x.dims()) {
            match sizes.entry(*label).or_insert(size) {
                known @ 1 => *known = size,
                known if [*known, 1].contains(&size) => {}
                known => bail!(
                    "{label} has the sizes {known} and {size}; they must be equal, or one of them 1"
                ),
            }
        }
        terms.push(term);
    }
    let is_dots = |label: &&Label| matches!(label, Label::Dots(_));
    let is_lone = |label: &&Label| all.iter().filter(|it| it == label).count() == 1;
    let output = match right {
        Some(text) => labels(text, |_| sizes.keys().filter(is_dots).count())?,
        None => sizes.keys().filter(|label| is_dots(label) || is_lone(label)).copied().collect(),
    };
    for (place, label) in output.iter().enumerate() {
        ensure!(
            sizes.contains_key(label),
            "the result has {label}, which no tensor has; leave it out"
        );
        ensure!(!output[..place].contains(label), "the result has {label} twice; name it once");
    }

    // A size of 1 that broadcasts is as good as no dimension.
    let squeezed = |term: Term| {
        let own = Vec::from_iter(term.labels.iter().copied().zip(term.x.dims().to_vec()));
        term.keeping(|label| own.contains(&(*label, sizes[label])))
    };
    let mut terms = terms.into_iter().map(squeezed).collect::<Result<Vec<_>>>()?;
    let mut result = terms.remove(0);
    while !terms.is_empty() {
        // The term that brings the fewest new numbers goes next, which avoids most outer products.
        let growth = |term: &Term| {
            let new = term.labels.iter().filter(|label| !result.labels.contains(label));
            new.map(|label| sizes[label]).product::<usize>()
        };
        let next = terms.remove((0..terms.len()).min_by_key(|&at| growth(&terms[at])).unwrap_or(0));
        let is_later = |label: &Label| {
            output.contains(label) || terms.iter().any(|it| it.labels.contains(label))
        };
        let a = result.keeping(|label| is_later(label) || next.labels.contains(label))?;
        let b = next.keeping(|label| is_later(label) || a.labels.contains(label))?;
        result = a.times(&b, is_later, &sizes)?;
    }
    result.keeping(|label| output.contains(label))?.ordered(&output)
}

impl Tensor {
    /// Multiplies the `operands`, and sums over each letter that does not come after the arrow. With no
    /// arrow, the letters that come once remain, in alphabetical order. `...` stands for other dimensions.
    ///
    /// ```
    /// # use tealight_autograd::{Tensor, randn};
    /// let (q, k) = (randn((2, 5, 8))?, randn((2, 7, 8))?);
    /// assert_eq!(Tensor::einsum("...qd,...kd->...qk", &[&q, &k])?.dims(), [2, 5, 7]);
    /// # Ok::<(), tealight_autograd::Error>(())
    /// ```
    #[track_caller]
    pub fn einsum<A: AsRef<Self>>(equation: &str, operands: &[A]) -> Result<Self> {
        let operands = Vec::from_iter(operands.iter().map(A::as_ref));
        as_one_call(|| einsum(&equation.replace(' ', ""), &operands))
            .map_err(|fault| error!("in einsum \"{}\", {fault}", printable(equation)))
    }
}
