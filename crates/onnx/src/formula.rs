//! Finding how a number follows the sizes, from its value in each trace.

use crate::graph::Id;

/// A size that the file can ask for as it runs: one dimension of a value.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Size {
    pub value: Id,
    pub dim: usize,
}

/// The sizes that vary, each with its value in each trace.
pub type Known = [(Size, Vec<i64>)];

/// `(Σ terms + offset) / divisor`, rounded down and held within the bounds.
#[derive(Clone, Default)]
pub struct Whole {
    /// Each is a factor times a product of sizes.
    pub terms: Vec<(i64, Vec<Size>)>,
    pub offset: i64,
    pub divisor: Option<i64>,
    pub least: Option<i64>,
    pub most: Option<i64>,
}

/// `factor × baseᵖᵒʷᵉʳ`
#[derive(Clone)]
pub struct Real {
    pub factor: f64,
    pub base: Whole,
    pub power: f64,
}

impl Whole {
    pub fn constant(offset: i64) -> Self {
        Self { offset, ..Self::default() }
    }

    fn line(factor: i64, sizes: &[Size], offset: i64) -> Self {
        Self { terms: vec![(factor, sizes.into())], offset, ..Self::default() }
    }

    pub fn sizes(&self) -> impl Iterator<Item = Size> {
        self.terms.iter().flat_map(|(_, sizes)| sizes).copied()
    }
}

pub fn is_constant<T: PartialEq>(values: &[T]) -> bool {
    values.iter().all(|value| *value == values[0])
}

/// The products of up to three sizes, simplest first.
fn products(known: &Known) -> Vec<(Vec<Size>, Vec<i64>)> {
    let mut all = Vec::from_iter(
        known.iter().enumerate().map(|(last, (size, values))| (last, vec![*size], values.clone())),
    );
    let mut next = 0;
    while let Some((last, sizes, values)) = all.get(next).filter(|it| it.1.len() < 3).cloned() {
        for (place, (size, factors)) in known.iter().enumerate().skip(last) {
            let product = values.iter().zip(factors).map(|(a, b)| a.saturating_mul(*b));
            all.push((place, [&sizes[..], &[*size]].concat(), product.collect()));
        }
        next += 1;
    }
    all.into_iter().map(|(_, sizes, values)| (sizes, values)).collect()
}

/// The factor and the offset of the line through the points, if a third confirms what two say.
fn line(points: impl Iterator<Item = (i64, i64)>) -> Option<(i64, i64)> {
    let mut points = Vec::from_iter(points.map(|(x, y)| (i128::from(x), i128::from(y))));
    points.sort_unstable();
    points.dedup();
    let [(x0, y0), (x1, y1), _, ..] = points[..] else { return None };
    let factor = (y1 - y0).checked_div(x1 - x0)?;
    let offset = y0 - factor * x0;
    let is_on = |&(x, y): &(i128, i128)| {
        factor.checked_mul(x).and_then(|it| it.checked_add(offset)) == Some(y)
    };
    points.iter().all(is_on).then_some((factor.try_into().ok()?, offset.try_into().ok()?))
}

pub fn whole(y: &[i64], known: &Known) -> Option<Whole> {
    if is_constant(y) {
        return Some(Whole::constant(y[0]));
    }
    if let Some((size, _)) = known.iter().find(|(_, x)| x == y) {
        return Some(Whole::line(1, &[*size], 0));
    }
    let points = |x: &[i64]| Vec::from_iter(x.iter().copied().zip(y.iter().copied()));
    let straight = || {
        let fit = |(sizes, x): &(Vec<Size>, Vec<i64>)| {
            line(points(x).into_iter()).map(|(factor, offset)| Whole::line(factor, sizes, offset))
        };
        products(known).iter().find_map(fit)
    };
    // Such as the keys less the queries.
    let two = || {
        let pairs =
            known.iter().flat_map(|a| known.iter().flat_map(move |b| [(a, b, 1), (a, b, -1)]));
        pairs.into_iter().find_map(|((first, a), (second, b), sign)| {
            let rest = a.iter().zip(b).zip(y).map(|((&a, b), y)| (a, y.saturating_sub(sign * b)));
            let (factor, offset) = line(rest)?;
            let terms = vec![(factor, vec![*first]), (sign, vec![*second])];
            Some(Whole { terms, offset, ..Whole::default() })
        })
    };
    // Such as the start of the last eight places, or of all if there are fewer.
    let bounded = |(size, x): &(Size, Vec<i64>)| {
        let (least, most) = (*y.iter().min()?, *y.iter().max()?);
        [(Some(least), None), (None, Some(most))].into_iter().find_map(|(least, most)| {
            let (factor, offset) =
                line(points(x).into_iter().filter(|it| Some(it.1) != least.or(most)))?;
            let value = |x: i64| {
                (factor * x + offset).max(least.unwrap_or(i64::MIN)).min(most.unwrap_or(i64::MAX))
            };
            points(x).iter().all(|&(x, y)| value(x) == y).then(|| Whole {
                least,
                most,
                ..Whole::line(factor, &[*size], offset)
            })
        })
    };
    // Such as a half. The traces must leave no doubt about how it rounds.
    let share = |(size, x): &(Size, Vec<i64>)| {
        (2..=64i64).find_map(|divisor| {
            let offsets = Vec::from_iter(
                points(x).iter().map(|&(x, y)| y.saturating_mul(divisor).saturating_sub(x)),
            );
            let (low, high) =
                (*offsets.iter().max()?, offsets.iter().min()?.saturating_add(divisor - 1));
            let is_sure = low == high || offsets.iter().all(|&offset| offset == 0);
            (is_sure && y.iter().all(|&y| y >= 0))
                .then(|| Whole { divisor: Some(divisor), ..Whole::line(1, &[*size], low) })
        })
    };
    straight()
        .or_else(two)
        .or_else(|| known.iter().find_map(bounded))
        .or_else(|| known.iter().find_map(share))
}

pub fn real(y: &[f64], known: &Known) -> Option<Real> {
    let is_whole = y.iter().all(|y| y.fract() == 0. && y.abs() < 1e15);
    if let Some(base) =
        is_whole.then(|| whole(&Vec::from_iter(y.iter().map(|&y| y as i64)), known)).flatten()
    {
        return Some(Real { factor: 1., base, power: 1. });
    }
    let forms =
        [0, -1, 1].into_iter().flat_map(|offset| [1., -1., 0.5, -0.5].map(|power| (offset, power)));
    let all = products(known);
    forms.flat_map(|form| all.iter().map(move |it| (form, it))).find_map(
        |((offset, power), (sizes, x))| {
            let curve = Vec::from_iter(x.iter().map(|&x| (x as f64 + offset as f64).powf(power)));
            let factor = curve.iter().zip(y).map(|(x, y)| y / x).find(|it| it.is_normal())?;
            // The model may have computed the number in `f32`.
            let is_near =
                |(x, &y): (&f64, &f64)| factor * x == y || (factor * x / y - 1.).abs() < 5e-7;
            curve.iter().zip(y).all(is_near).then(|| Real {
                factor,
                base: Whole::line(1, sizes, offset),
                power,
            })
        },
    )
}
