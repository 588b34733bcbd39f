//! Loops over tensors of one shape. They feed chunks to a function on slices, which so needs to
//! know nothing of strides or threads.

use super::strided::Reader;
use super::{CHUNK, Packed, Strided, build};

type OneSlice<'a> = &'a (dyn Fn(&[f32], &mut [f32]) + Sync);
type TwoSlices<'a, T = f32> = &'a (dyn Fn(&[f32], &[f32], &mut [T]) + Sync);

/// `function(x, result)`
pub fn map(x: Strided, function: OneSlice) -> Packed {
    let (order, len) = (x.order(), x.count());
    let x = Reader::new(x, &order);
    let values = build(len, len, CHUNK, |at, out| function(&x.stretch(at, out.len()), out));
    Packed { values, order }
}

/// `function(a, b, result)`
pub fn zip(a: Strided, b: Strided, function: TwoSlices) -> Packed {
    zip_into(a, b, function)
}

fn zip_into<T: Copy + Default + Send>(a: Strided, b: Strided, function: TwoSlices<T>) -> Packed<T> {
    let (order, len) = (leading_order(a, b), a.count());
    let (a, b) = (Reader::new(a, &order), Reader::new(b, &order));
    let values = build(len, len, CHUNK, |at, out| {
        function(&a.stretch(at, out.len()), &b.stretch(at, out.len()), out)
    });
    Packed { values, order }
}

fn leading_order(a: Strided, b: Strided) -> Vec<usize> {
    assert_eq!(a.dims, b.dims);
    if a.is_broadcast() { b.order() } else { a.order() }
}

/// `a` where `mask` is not zero, and `b` elsewhere.
pub fn select(mask: Strided<u8>, a: Strided, b: Strided) -> Packed {
    assert_eq!(mask.dims, a.dims);
    let (order, len) = (leading_order(a, b), a.count());
    let (mask, a, b) = (Reader::new(mask, &order), Reader::new(a, &order), Reader::new(b, &order));
    let values = build(len, len, CHUNK, |at, out| {
        let len = out.len();
        let (mask, a, b) = (mask.stretch(at, len), a.stretch(at, len), b.stretch(at, len));
        dispatch!(_simd => for (((out, &mask), &a), &b) in out.iter_mut().zip(&*mask).zip(&*a).zip(&*b) {
            *out = if mask != 0 { a } else { b };
        })
    });
    Packed { values, order }
}

/// Which of the four ways in which two numbers can compare give true.
#[derive(Clone, Copy, Debug)]
pub struct Comparison {
    /// `a < b`
    pub less: bool,
    /// `a == b`
    pub equal: bool,
    /// `a > b`
    pub greater: bool,
    /// One of them is NaN.
    pub unordered: bool,
}

impl Comparison {
    /// 1 where it holds, and 0 elsewhere.
    pub fn mask(self, a: Strided, b: Strided) -> Packed<u8> {
        let Self { less, equal, greater, unordered } = self;
        zip_into(a, b, &|a, b, out| {
            dispatch!(_simd => for ((out, a), b) in out.iter_mut().zip(a).zip(b) {
                let ordered = (less & (a < b)) | (equal & (a == b)) | (greater & (a > b));
                *out = u8::from(ordered | (unordered & (a.is_nan() | b.is_nan())));
            })
        })
    }
}
