//! Batch and group norm. They differ only in which cells make a set, with one mean and variance.

use super::cells::{Cells, Line};

/// The shape and the settings of a norm.
#[derive(Clone, Copy, Debug)]
pub struct Norm {
    /// The input.
    pub cells: Cells,
    /// Into how many sets each sample's channels are cut. With none, a set is a channel of all the samples.
    pub groups: Option<usize>,
    /// Added to each variance.
    pub eps: f64,
}

/// The statistics of each set.
#[derive(Clone, Debug, Default)]
pub struct Moments {
    /// The means.
    pub mean: Vec<f64>,
    /// The mean squares about them.
    pub variance: Vec<f64>,
}

/// What [`Norm::backward`] gives.
#[derive(Debug)]
pub struct NormGradients {
    /// In the order of the input.
    pub input: Vec<f32>,
    /// One for each channel.
    pub weight: Vec<f32>,
    /// One for each channel.
    pub bias: Vec<f32>,
}

impl Norm {
    fn sets(&self) -> usize {
        self.groups.map_or(self.cells.channels, |groups| self.cells.samples * groups)
    }

    /// The numbers in a set.
    fn size(&self) -> f64 {
        (self.cells.count() / self.sets() * self.cells.positions) as f64
    }

    /// Each cell's channel and set.
    fn members(&self) -> Vec<(usize, usize)> {
        let channels = self.cells.channels;
        let set = |cell| self.groups.map_or(cell % channels, |groups| cell / (channels / groups));
        (0..self.cells.count()).map(|cell| (cell % channels, set(cell))).collect()
    }

    fn scales(&self, moments: &Moments) -> Vec<f64> {
        moments.variance.iter().map(|variance| (variance + self.eps).sqrt().recip()).collect()
    }

    /// Measures `x` in one pass. Sums are taken about a guess at each mean, so a large mean does not
    /// drown a small variance, and a constant has none.
    pub fn moments(&self, x: &[f32]) -> Moments {
        const GUESS_FROM: usize = 8;
        let (cells, members) = (self.cells, self.members());
        let samples = cells.positions.div_ceil(64).min(GUESS_FROM);
        let guess = |cell| {
            let sample = |at: usize| {
                f64::from(
                    x[cells.place(
                        cell,
                        cells.positions / samples * at + cells.positions / (2 * samples + 1),
                    )],
                )
            };
            ((0..samples).map(sample).sum::<f64>() / samples as f64) as f32
        };
        let guesses = Vec::from_iter((0..cells.count()).map(guess));
        let (totals, positions) = (cells.totals(x, &guesses, None), cells.positions as f64);
        let all = || {
            members
                .iter()
                .zip(&guesses)
                .zip(&totals)
                .map(|((&(_, set), &guess), &totals)| (set, f64::from(guess), totals))
        };
        let (mut mean, mut variance) = (vec![0.; self.sets()], vec![0.; self.sets()]);
        all().for_each(|(set, guess, [sum, _])| mean[set] += guess * positions + sum);
        mean.iter_mut().for_each(|mean| *mean /= self.size());
        for (set, guess, [sum, squares]) in all() {
            let miss = guess - mean[set];
            variance[set] += squares + miss * (2. * sum + miss * positions);
        }
        variance.iter_mut().for_each(|variance| *variance = variance.abs() / self.size());
        Moments { mean, variance }
    }

    /// `(x - mean) / √(variance + eps) * weight + bias`
    pub fn forward(&self, x: &[f32], moments: &Moments, weight: &[f32], bias: &[f32]) -> Vec<f32> {
        let scales = self.scales(moments);
        let line = |(channel, set): (usize, usize)| {
            let slope = scales[set] * f64::from(weight[channel]);
            through(moments.mean[set], slope, 0., bias[channel].into())
        };
        self.cells.apply(&Vec::from_iter(self.members().into_iter().map(line)), x, None)
    }

    /// The gradients, given the output's. If the moments were `measured` from `x`, they move with it.
    pub fn backward(
        &self,
        x: &[f32],
        moments: &Moments,
        measured: bool,
        weight: &[f32],
        grad: &[f32],
    ) -> NormGradients {
        let (members, scales, channels) =
            (self.members(), self.scales(moments), self.cells.channels);
        let centres = Vec::from_iter(members.iter().map(|&(_, set)| moments.mean[set] as f32));
        let (mut by_channel, mut by_set) = (vec![[0.; 2]; channels], vec![[0.; 2]; self.sets()]);
        for (&(channel, set), [sum, products]) in
            members.iter().zip(self.cells.totals(x, &centres, Some(grad)))
        {
            // Σ grad, and Σ grad x̂, where x̂ is the normalised input.
            let mean = moments.mean[set];
            let sums = [sum, (products - (mean - f64::from(mean as f32)) * sum) * scales[set]];
            for (which, sum) in sums.into_iter().enumerate() {
                by_channel[channel][which] += sum;
                by_set[set][which] += if measured { sum * f64::from(weight[channel]) } else { 0. };
            }
        }
        // With g = weight grad, the input's gradient is (g - mean(g) - x̂ mean(g x̂)) scale.
        let size = self.size();
        let line = |&(channel, set): &(usize, usize)| {
            let (scale, [plain, along]) = (scales[set], by_set[set].map(|sum| sum / size));
            through(
                moments.mean[set],
                -along * scale * scale,
                scale * f64::from(weight[channel]),
                -plain * scale,
            )
        };
        let input = self.cells.apply(&Vec::from_iter(members.iter().map(line)), x, Some(grad));
        let [bias, weight] =
            [0, 1].map(|which| by_channel.iter().map(|sums| sums[which] as f32).collect());
        NormGradients { input, weight, bias }
    }
}

/// The line that is `value` at `mean`, which an `f32` may not hold exactly.
fn through(mean: f64, slope: f64, gain: f64, value: f64) -> Line {
    let centre = mean as f32;
    Line {
        centre,
        slope: slope as f32,
        gain: gain as f32,
        shift: (value - (mean - f64::from(centre)) * slope) as f32,
    }
}
