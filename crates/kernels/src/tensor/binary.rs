//! Arithmetic on two tensors.

use super::elementwise::leading_order;
use super::walk::Walk;
use super::{Packed, Reduce, Strided, each};
use crate::fresh::{Filled, Fresh, Stretch};
use crate::isa::Isa;
use crate::threads::{NUMBER, in_parts};
use crate::vector::{Span, Vector};

/// A function of two numbers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Binary {
    /// a + b
    Add,
    /// a - b
    Sub,
    /// a b
    Mul,
    /// a / b
    Div,
    /// The greater, or NaN if either is.
    Maximum,
    /// The lesser, or NaN if either is.
    Minimum,
}

impl Binary {
    /// The function of each pair.
    pub fn of(self, a: Strided, b: Strided) -> Packed {
        self.by_rows(a, b).unwrap_or_else(|| {
            each([a, b], NUMBER, &|[a, b], y| {
                assert!(a.len() == y.len() && b.len() == y.len());
                dispatch!(simd => self.fill(
                    simd,
                    y,
                    #[inline(always)]
                    // SAFETY: both are as long as the stretch.
                    |at| unsafe { [at.read(a.as_ptr()), at.read(b.as_ptr())] },
                ))
            })
        })
    }

    /// If one side has a single number for each row of the other, that stays in a register.
    fn by_rows(self, a: Strided, b: Strided) -> Option<Packed> {
        if !a.is_broadcast() && !b.is_broadcast() {
            return None;
        }
        let order = leading_order(&[a, b]);
        let walk = &Walk::new(a.dims, [a.strides, b.strides], &order);
        let (cols, rows) = (walk.cols(), walk.rows());
        let (line, single) = match cols.strides {
            [1, 0] if cols.len >= 8 => (0, 1),
            [0, 1] if cols.len >= 8 => (1, 0),
            _ => return None,
        };
        [a, b].iter().for_each(Strided::check);
        let (data, fresh) = ([a.data, b.data], Fresh::new(a.count()));
        let out = &fresh;
        in_parts(out.len(), 16, out.len().saturating_mul(NUMBER), |range| {
            dispatch!(simd for cols.len => walk.blocks(
                range.clone(),
                #[inline(always)]
                |block| for row in 0..block.height {
                    let of = |side: usize| &data[side][block.starts[side] + row * rows.strides[side]..];
                    let (numbers, number) = (of(line).as_ptr(), Vector::splat(simd, of(single)[0]));
                    let start = range.start + block.before + row * block.width;
                    // SAFETY: each row of a block has places of its own.
                    let y = unsafe { out.stretch(start..start + block.width) };
                    self.fill(
                        simd,
                        y,
                        #[inline(always)]
                        |at| {
                            // SAFETY: the tensor is checked, and the row is as long as the stretch.
                            let numbers = unsafe { at.read(numbers) };
                            if single == 0 { [number, numbers] } else { [numbers, number] }
                        },
                    );
                },
            ))
        });
        // SAFETY: the blocks cover it.
        Some(Packed { values: unsafe { fresh.finish() }, order })
    }

    #[inline(always)]
    fn fill<S: Isa>(self, simd: S, y: Stretch, pair: impl Fn(Span<S>) -> [Vector<S>; 2]) -> Filled {
        macro_rules! formula {
            ($a:ident, $b:ident => $value:expr) => {
                y.vectors(
                    simd,
                    #[inline(always)]
                    |at| {
                        let [$a, $b] = pair(at);
                        $value
                    },
                )
            };
        }
        match self {
            Self::Add => formula!(a, b => a + b),
            Self::Sub => formula!(a, b => a - b),
            Self::Mul => formula!(a, b => a * b),
            Self::Div => formula!(a, b => a / b),
            Self::Maximum => formula!(a, b => Reduce::Max.join(a, b)),
            Self::Minimum => formula!(a, b => Reduce::Min.join(a, b)),
        }
    }
}
