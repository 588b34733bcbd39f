//! Normalising each row by itself: `y = (x - mean) / √(variance + ε) × weight + bias`.

use crate::fresh::{Filled, Fresh, Stretch};
use crate::isa::Isa;
use crate::sums::sum_spans;
use crate::threads::{self, NUMBER};
use crate::vector::Vector;

/// Each block of rows has its own sums for the parameters, so the bits do not depend on the threads.
const BLOCK: usize = 64;
/// So many rows go through each stage together. One alone would wait for its sums.
const TOGETHER: usize = 8;

/// Layer normalisation, or RMS normalisation.
#[derive(Clone, Copy, Debug)]
pub struct LayerNorm<'a> {
    /// As long as a row.
    pub weight: &'a [f32],
    /// Added to the variance.
    pub eps: f32,
    /// Whether the mean is taken off. RMS normalisation counts it as zero.
    pub centred: bool,
}

/// A row's mean, and the reciprocal of its deviation.
pub type Moments = [f32; 2];

impl LayerNorm<'_> {
    /// The outputs, and each row's moments. An empty `bias` is no bias.
    pub fn forward(self, x: &[f32], bias: &[f32]) -> (Vec<f32>, Vec<Moments>) {
        let (width, rows) = (self.weight.len(), self.rows(x));
        assert!(bias.is_empty() || bias.len() == width);
        let (y, moments) = (Fresh::new(x.len()), Fresh::new(rows));
        threads::in_parts(rows, TOGETHER, x.len().saturating_mul(2 * NUMBER), |rows| {
            let numbers = rows.start * width..rows.end * width;
            // SAFETY: each part has rows of its own.
            let (y, moments) =
                unsafe { (y.stretch(numbers.clone()), moments.stretch(rows).zeroed()) };
            dispatch!(simd for width => y.pieces(
                TOGETHER * width,
                #[inline(always)]
                |start, y| {
                    let x = &x[numbers.start + start..][..y.len()];
                    self.normalise(simd, x, bias, y, &mut moments[start / width..])
                },
            ));
        });
        // SAFETY: the parts cover both.
        unsafe { (y.finish(), moments.finish()) }
    }

    /// The gradients of `x`, of the weight and of the bias.
    pub fn backward(self, x: &[f32], moments: &[Moments], dy: &[f32]) -> [Vec<f32>; 3] {
        let (width, rows) = (self.weight.len(), self.rows(x));
        assert!(dy.len() == x.len() && moments.len() == rows);
        let (dx, sums) = (Fresh::new(x.len()), Fresh::new(rows.div_ceil(BLOCK) * 2 * width));
        threads::in_parts(rows, BLOCK, x.len().saturating_mul(2 * NUMBER), |rows| {
            let blocks = rows.start / BLOCK * 2 * width..rows.end.div_ceil(BLOCK) * 2 * width;
            // SAFETY: each part has rows and blocks of its own.
            let (dx, sums) = unsafe {
                (dx.stretch(rows.start * width..rows.end * width), sums.stretch(blocks).zeroed())
            };
            dispatch!(simd for width => dx.pieces(
                TOGETHER * width,
                #[inline(always)]
                |start, dx| {
                    let (top, sums) = (rows.start + start / width, &mut sums[start / width / BLOCK * 2 * width..]);
                    self.chain(simd, [&x[top * width..], &dy[top * width..]], &moments[top..], dx, sums)
                },
            ));
        });
        // SAFETY: the parts cover both.
        let ((dx, sums), mut weight) =
            (unsafe { (dx.finish(), sums.finish()) }, vec![0.; 2 * width]);
        crate::dense::bias_gradient(&sums, &mut weight);
        let bias = weight.split_off(width);
        [dx, weight, bias]
    }

    fn rows(self, x: &[f32]) -> usize {
        assert!(x.len().is_multiple_of(self.weight.len()));
        x.len() / self.weight.len()
    }

    #[inline(always)]
    fn normalise<S: Isa>(
        self,
        simd: S,
        x: &[f32],
        bias: &[f32],
        y: Stretch,
        moments: &mut [Moments],
    ) -> Filled {
        let (width, zero) = (self.weight.len(), Vector::splat(simd, 0.));
        if self.centred {
            for (x, [mean, _]) in x.chunks_exact(width).zip(&mut *moments) {
                // Summing the distances from one of them keeps the digits of numbers that are far from zero.
                let [sum] = sum_spans!(simd, at in width, [sum] => *sum = *sum + at.only(at.load(x) - x[0]));
                *mean = x[0] + sum / width as f32;
            }
        }
        for (x, [mean, scale]) in x.chunks_exact(width).zip(&mut *moments) {
            let [sum] = sum_spans!(simd, at in width, [sum] => {
                let distance = at.only(at.load(x) - *mean);
                *sum = distance.mul_add(distance, *sum)
            });
            *scale = (sum / width as f32 + self.eps).sqrt().recip();
        }
        let mut moments = moments.iter();
        y.pieces(
            width,
            #[inline(always)]
            |start, y| {
                let (x, &[mean, scale]) =
                    (&x[start..][..y.len()], moments.next().expect("one for each row"));
                y.vectors(
                    simd,
                    #[inline(always)]
                    |at| {
                        let shift = if bias.is_empty() { zero } else { at.load(bias) };
                        ((at.load(x) - mean) * scale).mul_add(at.load(self.weight), shift)
                    },
                )
            },
        )
    }

    /// With `n` for the normalised row and `g = dy × weight`, `dx = (g - mean(g) - n mean(g n)) × scale`.
    #[inline(always)]
    fn chain<S: Isa>(
        self,
        simd: S,
        [x, dy]: [&[f32]; 2],
        moments: &[Moments],
        dx: Stretch,
        sums: &mut [f32],
    ) -> Filled {
        let (width, mut means) = (self.weight.len(), [[0.; 2]; TOGETHER]);
        let (of_weight, of_bias) = sums[..2 * width].split_at_mut(width);
        let rows = || x.chunks_exact(width).zip(dy.chunks_exact(width)).zip(moments);
        for (((x, dy), &[mean, scale]), means) in rows().zip(&mut means[..dx.len() / width]) {
            let [plain, along] = sum_spans!(simd, at in width, [plain, along] => {
                let (normal, grad) = (at.only((at.load(x) - mean) * scale), at.load(dy) * at.load(self.weight));
                (*plain, *along) = (*plain + grad, grad.mul_add(normal, *along));
            });
            *means = [if self.centred { plain / width as f32 } else { 0. }, along / width as f32];
        }
        let mut rows = rows().zip(means);
        dx.pieces(
            width,
            #[inline(always)]
            |_, dx| {
                let (((x, dy), &[mean, scale]), [plain, along]) =
                    rows.next().expect("one for each row");
                dx.vectors(
                    simd,
                    #[inline(always)]
                    |at| {
                        let (normal, dy) = ((at.load(x) - mean) * scale, at.load(dy));
                        at.store(of_weight, dy.mul_add(normal, at.load(of_weight)));
                        at.store(of_bias, at.load(of_bias) + dy);
                        normal.mul_add(-along, dy.mul_add(at.load(self.weight), -plain)) * scale
                    },
                )
            },
        )
    }
}
