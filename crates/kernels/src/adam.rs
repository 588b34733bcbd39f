//! Adam's pass over the weights, as an assembly line.
//!
//! One vector's update is a chain of some sixty cycles, and the processor holds too few waiting
//! instructions to overlap enough such chains. So each turn finds the moments of one group of vectors,
//! takes the roots of the group before, and moves the weights of the group before that.

use crate::isa::Isa;
use crate::vector::{Span, Vector};

/// The vectors in a group. Two leave the roots too little time, and four gain nothing.
const GROUP: usize = 3;
/// Flushing the gradient's mean takes a twentieth of the pass, so most steps leave it out. Between two
/// flushes, even a β₁ of 0.5 cannot shrink a mean that was kept to one that is denormal.
const FLUSH_EVERY: u64 = 16;

/// The settings of one step of Adam.
#[derive(Clone, Copy, Debug)]
pub struct Adam {
    /// The step's number.
    pub count: u64,
    /// The learning rate, with the bias corrections taken in.
    pub step_size: f32,
    /// 1 - β₁ and 1 - β₂, since β₂ itself has too few digits left in f32.
    pub rates: (f32, f32),
    /// Also with the bias correction taken in.
    pub eps: f32,
    /// The L2 penalty.
    pub weight_decay: f32,
    /// AdamW's factor on the weight, or 1.
    pub shrink: f32,
}

/// The slices that one step goes through.
pub(crate) struct Pass<'a> {
    pub adam: Adam,
    pub weights: &'a mut [f32],
    pub grads: &'a [f32],
    pub means: &'a mut [f32],
    pub squares: &'a mut [f32],
}

impl Pass<'_> {
    /// Only the `FULL` loop decays the weights and flushes the means.
    #[inline(always)]
    pub fn sweep<S: Isa>(self, simd: S) {
        let Adam { count, weight_decay, shrink, .. } = self.adam;
        match weight_decay != 0. || shrink != 1. || count.is_multiple_of(FLUSH_EVERY) {
            true => self.all::<S, true>(simd),
            false => self.all::<S, false>(simd),
        }
    }

    #[inline(always)]
    fn all<S: Isa, const FULL: bool>(mut self, simd: S) {
        let len = self.weights.len();
        assert!(self.grads.len() == len && self.means.len() == len && self.squares.len() == len);
        let (groups, mut done) = (len / (GROUP * S::LANES), 0);
        // Only these instruction sets divide by an estimate. The others wait on the divider anyway.
        if S::LANES >= 8 && groups >= 2 {
            // SAFETY: every slice holds that many groups.
            unsafe { self.in_line::<S, FULL>(simd, groups) }
            done = groups * GROUP * S::LANES;
        }
        Span::each(
            simd,
            done..len,
            #[inline(always)]
            // SAFETY: every slice is `len` long.
            |at| unsafe {
                let root = self.moments::<S, FULL>(at).sqrt();
                self.descend::<S, FULL>(at, root)
            },
        )
    }

    /// # Safety
    /// Every slice holds that many `groups`, which are at least two.
    #[inline(always)]
    unsafe fn in_line<S: Isa, const FULL: bool>(&mut self, simd: S, groups: usize) {
        let mut line = [[Vector::splat(simd, 0.); 2]; GROUP];
        let mut turn = {
            #[inline(always)]
            |entering: Option<usize>, leaving: Option<usize>| {
                for (i, [square, root]) in line.iter_mut().enumerate() {
                    let at = |group| Span::whole(simd, group * GROUP + i);
                    // SAFETY: the caller's promise.
                    unsafe {
                        if let Some(group) = leaving {
                            self.descend::<S, FULL>(at(group), *root)
                        }
                        *root = square.sqrt();
                        if let Some(group) = entering {
                            *square = self.moments::<S, FULL>(at(group))
                        }
                    }
                }
            }
        };
        for group in 0..2 {
            turn(Some(group), None)
        }
        for group in 2..groups {
            turn(Some(group), Some(group - 2))
        }
        for back in [2, 1] {
            turn(None, Some(groups - back))
        }
    }

    /// Updates both running means, and returns that of the square.
    ///
    /// # Safety
    /// `at` is within every slice. Checking that here would cost a third of what the line gains.
    #[inline(always)]
    unsafe fn moments<S: Isa, const FULL: bool>(&mut self, at: Span<S>) -> Vector<S> {
        let (means, squares) = (self.means.as_mut_ptr(), self.squares.as_mut_ptr());
        // SAFETY: the caller's promise.
        unsafe {
            let mut grad = at.read(self.grads.as_ptr());
            if FULL {
                grad = at.read(self.weights.as_ptr()).mul_add(self.adam.weight_decay, grad);
            }
            // Both loads come first: the buffers often lie whole pages apart, and a load can then be
            // held up by the store to the other.
            let (mean, square) = (at.read(means), at.read(squares));
            let mean = (grad - mean).mul_add(self.adam.rates.0, mean);
            let square = grad.mul_add(grad, -square).mul_add(self.adam.rates.1, square);
            at.write(means, if FULL { mean.flushed() } else { mean });
            at.write(squares, square.flushed_by(square));
            square
        }
    }

    /// Moves the weights, given the `root` of what [`moments`](Self::moments) returned.
    ///
    /// # Safety
    /// `at` is within every slice.
    #[inline(always)]
    unsafe fn descend<S: Isa, const FULL: bool>(&mut self, at: Span<S>, root: Vector<S>) {
        let weights = self.weights.as_mut_ptr();
        // SAFETY: the caller's promise.
        unsafe {
            let weight = if FULL { at.read(weights) * self.adam.shrink } else { at.read(weights) };
            let direction = at.read(self.means.as_ptr()).over(root + self.adam.eps);
            at.write(weights, direction.mul_add(-self.adam.step_size, weight))
        }
    }
}
