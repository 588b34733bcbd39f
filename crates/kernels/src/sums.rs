//! Long sums that keep their digits. Added one after another in `f32`, a million terms lose five.

use crate::isa::Isa;
use crate::vector::Vector;
use std::ops::Range;

/// So many terms are added one after another.
pub(crate) const RUN: usize = 64;

/// `N` sums over `0..len`. `add` adds the terms of a range, which is at most `run` long. The runs' sums
/// are then added eight at a time, and so are those sums, and so on.
#[inline(always)]
pub(crate) fn in_runs<S: Isa, const N: usize>(
    simd: S,
    len: usize,
    run: usize,
    mut add: impl FnMut(Range<usize>, &mut [Vector<S>; N]),
) -> [Vector<S>; N] {
    let zeros = [Vector::splat(simd, 0.); N];
    let mut total = zeros;
    if len <= run {
        add(0..len, &mut total);
        return total;
    }
    let mut levels = [zeros; 8];
    for count in 1..=len.div_ceil(run) {
        let mut sums = zeros;
        add((count - 1) * run..len.min(count * run), &mut sums);
        let full = (count.trailing_zeros() as usize / 3).min(levels.len() - 1);
        for level in &mut levels[..full] {
            add_to(&mut sums, std::mem::replace(level, zeros));
        }
        add_to(&mut levels[full], sums);
    }
    for level in levels {
        add_to(&mut total, level);
    }
    total
}

#[inline(always)]
fn add_to<S: Isa, const N: usize>(sums: &mut [Vector<S>; N], terms: [Vector<S>; N]) {
    for (sum, term) in sums.iter_mut().zip(terms) {
        *sum = *sum + term;
    }
}

/// Like `for_spans!`, with a body that adds to the named vectors. It gives their totals.
macro_rules! sum_spans {
    ($simd:expr, $span:ident in $len:expr, [$($sum:ident),+] => $body:expr) => {{
        let run = $crate::sums::RUN * $crate::sums::lanes($simd);
        let [$($sum),+] = $crate::sums::in_runs(
            $simd,
            $len,
            run,
            #[inline(always)]
            |range, [$($sum),+]| {
                $crate::vector::Span::each(
                    $simd,
                    range,
                    #[inline(always)]
                    |$span| $body,
                )
            },
        );
        [$($sum.sum()),+]
    }};
}
pub(crate) use sum_spans;

#[inline(always)]
pub(crate) fn lanes<S: Isa>(_: S) -> usize {
    S::LANES
}

/// The earlier part of many sums that go on growing, kept in `f64`.
#[derive(Default)]
pub(crate) struct Carried(Vec<f64>);

impl Carried {
    /// Takes over what `sums` hold, and leaves zeros.
    pub fn take(&mut self, sums: &mut [f32]) {
        self.0.resize(sums.len(), 0.);
        let totals = &mut self.0[..];
        dispatch!(_simd => for (total, sum) in totals.iter_mut().zip(sums) {
            *total += f64::from(std::mem::take(sum));
        })
    }

    /// Adds all that it took back to `sums`.
    pub fn give_back(&mut self, sums: &mut [f32]) {
        let totals = &self.0[..];
        dispatch!(_simd => for (total, sum) in totals.iter().zip(sums) {
            *sum = (total + f64::from(*sum)) as f32;
        });
        self.0.clear();
    }
}
