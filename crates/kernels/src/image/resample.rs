//! Images whose pixels are weighted sums of another's, by one rule for the rows and one for the
//! columns. Average pooling and upsampling are such sums, and so are their gradients.

use super::Size;
use crate::fresh::Fresh;
use crate::isa::Isa;
use crate::sums::{RUN, in_runs};
use crate::threads::{NUMBER, in_parts};
use crate::vector::{Span, Vector, for_spans};

/// What one place of the old image gives to one of the new.
#[derive(Clone, Copy, Debug)]
pub struct Share {
    /// The old place.
    pub from: usize,
    /// The new place.
    pub to: usize,
    /// The factor.
    pub weight: f64,
}

/// A linear map along one dimension.
#[derive(Clone, Debug)]
pub struct Blend {
    /// The old length.
    pub from: usize,
    /// The new length.
    pub to: usize,
    /// Its terms, in any order.
    pub shares: Vec<Share>,
}

impl Blend {
    /// The map that takes the new image's gradient to the old one's.
    pub fn transposed(&self) -> Self {
        let shares =
            self.shares.iter().map(|share| Share { from: share.to, to: share.from, ..*share });
        Self { from: self.to, to: self.from, shares: shares.collect() }
    }

    /// The terms of each new place: an old place times `stride`, and its weight.
    fn terms(&self, stride: usize) -> Vec<Vec<(usize, f32)>> {
        let mut terms = vec![Vec::new(); self.to];
        for share in &self.shares {
            assert!(share.from < self.from);
            terms[share.to].push((share.from * stride, share.weight as f32));
        }
        terms
    }
}

#[inline(always)]
fn blend<S: Isa>(simd: S, span: Span<S>, x: &[f32], terms: &[(usize, f32)]) -> Vector<S> {
    let [sum] = in_runs(
        simd,
        terms.len(),
        RUN / 2,
        #[inline(always)]
        |run, [sum]| {
            for &(from, weight) in &terms[run] {
                *sum = span.load(&x[from..]).mul_add(weight, *sum);
            }
        },
    );
    sum
}

/// `x` blended down and across.
pub fn resample(x: &[f32], input: Size, [down, across]: [&Blend; 2]) -> Vec<f32> {
    assert!(x.len() == input.numbers() && (down.from, across.from) == (input.height, input.width));
    let (output, channels) = (Size { height: down.to, width: across.to, ..input }, input.channels);
    let (out, line, len) =
        (Fresh::new(output.numbers()), input.width * channels, output.width * channels);
    let (down, across) = (&down.terms(line), &across.terms(channels));
    in_parts(output.count * output.height, 1, (x.len() + out.len()) * NUMBER, |rows| {
        let (out, mut blended) = (&out, vec![0.; line]);
        dispatch!(simd => for row in rows {
            let image = &x[row / output.height * input.each()..];
            let terms = &down[row % output.height];
            for_spans!(simd, span in line => span.store(&mut blended, blend(simd, span, image, terms)));
            for (col, terms) in across.iter().enumerate() {
                for_spans!(simd, span in channels => {
                    let sum = blend(simd, span, &blended, terms);
                    // SAFETY: each pixel has its own stretch of the result.
                    unsafe { span.write(out.at(row * len + col * channels), sum) }
                })
            }
        })
    });
    // SAFETY: the pixels cover it.
    unsafe { out.finish() }
}
