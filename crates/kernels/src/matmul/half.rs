//! Products with a weight in half precision. It is read as it is, and the sums are those of `f32`.

use super::matrix::{Matrix, MatrixMut};
use super::product::Epilogue;
use super::thin::{self, Format};
use super::{long, narrow};
use crate::Buffer;
use crate::fresh::{Filled, Fresh, Stretch, build};
use crate::isa::Isa;
use crate::level::Available;
use crate::tensor::{Strided, in_order};
use crate::threads::{self, NUMBER};
use crate::vector::Vector;

/// A format of 16 bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Half {
    /// The upper half of an `f32`.
    Bf16,
    /// IEEE's.
    F16,
}

struct Bf16;
struct F16;

impl Format for Bf16 {
    type Number = u16;

    #[inline(always)]
    fn widen<S: Isa>(pair: Vector<S>, which: usize) -> Vector<S> {
        let (simd, bits) = (pair.simd, pair.simd.transmute_u32s_f32s(pair.lanes));
        pair.with(simd.transmute_f32s_u32s(match (which == 0) == cfg!(target_endian = "little") {
            true => simd.wrapping_dyn_shl_u32s(bits, simd.splat_u32s(16)),
            false => simd.and_u32s(bits, simd.splat_u32s(0xffff_0000)),
        }))
    }
}

impl Format for F16 {
    type Number = u16;

    /// The fields move to their places, and the exponent gets its new bias.
    #[inline(always)]
    fn widen<S: Isa>(pair: Vector<S>, which: usize) -> Vector<S> {
        const LEAST_NORMAL: f32 = 1. / 16384.;
        let (simd, upper) = (pair.simd, Bf16::widen(pair, which));
        let fields = simd.transmute_u32s_f32s(upper.abs().lanes);
        let fields = simd.wrapping_dyn_shr_u32s(fields, simd.splat_u32s(3));
        let normal =
            pair.with(simd.transmute_f32s_u32s(simd.add_u32s(fields, simd.splat_u32s(112 << 23))));
        let beyond =
            pair.with(simd.transmute_f32s_u32s(simd.or_u32s(fields, simd.splat_u32s(255 << 23))));
        let size = normal.if_below(
            LEAST_NORMAL,
            normal.mul_add(2., -LEAST_NORMAL),
            normal.if_below(65536., normal, beyond),
        );
        pair.with(simd.or_f32s(size.lanes, simd.and_f32s(upper.lanes, simd.splat_f32s(-0.))))
    }
}

impl Half {
    /// The numbers as `f32`, as a `Packed` of this `order` would hold them.
    pub fn widened(self, bits: Strided<u16>, order: &[usize]) -> Vec<f32> {
        let bits = in_order(bits, order);
        build(bits.len(), 16, bits.len().saturating_mul(NUMBER), |range, out| {
            self.fill(&bits[range], out)
        })
    }

    fn fill(self, bits: &[u16], out: Stretch) -> Filled {
        #[inline(always)]
        fn one<F: Format>(bits: u16) -> f32 {
            F::widen(Vector::splat(pulp::Scalar, f32::from_bits(u32::from(bits) * 0x1_0001)), 0)
                .lanes
        }
        let bits = &bits[..out.len()];
        // SAFETY: there are as many as the stretch is long.
        let at = move |index: usize| unsafe { *bits.get_unchecked(index) };
        dispatch!(_simd => match self {
            Self::Bf16 => out.each(#[inline(always)] |index| one::<Bf16>(at(index))),
            Self::F16 => out.each(#[inline(always)] |index| one::<F16>(at(index))),
        })
    }

    /// `x Wᵀ + b`, where `W` has a row of `weight` for each output. An empty `bias` is no bias.
    pub fn linear(self, x: Matrix, weight: &[u16], bias: &[f32]) -> Vec<f32> {
        let (m, k) = (x.rows(), x.cols());
        assert!(k > 0 && weight.len().is_multiple_of(k));
        let (n, epilogue) = (weight.len() / k, Epilogue { bias, ..Epilogue::default() });
        let y = Fresh::new(m.saturating_mul(n));
        // SAFETY: nothing else has it, and a product that does not accumulate writes all of it.
        unsafe {
            match y.rows(0, (m, n), n) {
                c if k <= long::MOST_TERMS => self.multiply(x, (weight, k), c, epilogue),
                c => long::multiply(k, c, epilogue, &|[rows, terms, cols], c| {
                    let weight = (&weight[cols.start * k + terms.start..], k);
                    self.multiply(x.block(rows, terms), weight, c, Epilogue::default())
                }),
            }
            y.finish()
        }
    }

    fn multiply(
        self,
        a: Matrix,
        (weight, stride): (&[u16], usize),
        c: MatrixMut,
        epilogue: Epilogue,
    ) {
        /// About so many rows of the weight are widened at a time.
        const AT_ONCE: usize = 128;
        let ((m, n), k, level) = (c.size(), a.cols(), Available::current());
        epilogue.check(&c);
        if m <= thin::MOST_ROWS && a.is_row_major() && n > narrow::MOST_COLS {
            return match self {
                Self::Bf16 => thin::multiply::<Bf16>(level, a, (weight, stride), &c, epilogue),
                Self::F16 => thin::multiply::<F16>(level, a, (weight, stride), &c, epilogue),
            };
        }
        // The last block takes what is left over too, so that none is narrow.
        let count = (n / AT_ONCE).max(1);
        threads::in_parts(count, 1, (n * k).saturating_mul(m + NUMBER), |blocks| {
            let mut room = Buffer::default();
            for block in blocks {
                let cols =
                    block * AT_ONCE..if block + 1 < count { (block + 1) * AT_ONCE } else { n };
                let wide = room.resized(cols.len() * k);
                for (col, row) in cols.clone().zip(wide.chunks_mut(k)) {
                    self.fill(&weight[col * stride..], row.into());
                }
                let bias = epilogue.bias.get(cols.clone()).unwrap_or_default();
                // SAFETY: each block has its own columns of `c`.
                let c =
                    unsafe { MatrixMut::from_raw(c.at(0, cols.start), m, cols.len(), c.stride()) };
                super::multiply(
                    a,
                    Matrix::new(wide, cols.len(), k).t(),
                    c,
                    Epilogue { bias, ..epilogue },
                )
            }
        })
    }
}
