//! The loop over tensors of one shape. It feeds chunks to a function on slices, which so needs to
//! know nothing of strides, broadcasting or threads.

use super::copy::{Number, copy_matrix, in_order, packed_strides};
use super::walk::Walk;
use super::{Packed, Strided};
use crate::fresh::{Filled, Stretch, build};
use crate::threads::NUMBER;
use std::borrow::Cow;
use std::mem::MaybeUninit;

/// So many numbers of each operand fit in the L1 cache together.
const CHUNK: usize = 1024;

/// Where a chunk is put together.
#[repr(align(64))]
struct Room<T>([MaybeUninit<T>; CHUNK]);

impl<T> Room<T> {
    #[inline(always)]
    const fn new() -> Self {
        Self([const { MaybeUninit::uninit() }; CHUNK])
    }
}

/// Hands out chunks of a tensor's numbers, in a chosen order.
struct Reader<'a, T: Number> {
    data: Cow<'a, [T]>,
    count: usize,
    source: Source,
}

enum Source {
    /// The numbers lie in that order.
    InOrder,
    /// They start again after so many, and the data goes on for a chunk beyond that.
    Repeating(usize),
    /// Each chunk is put together.
    Walk(Walk<1>),
}

impl<'a, T: Number> Reader<'a, T> {
    fn new(x: Strided<'a, T>, order: &[usize]) -> Self {
        x.check();
        let (walk, count) = (Walk::new(x.dims, [x.strides], order), x.count());
        let outermost = walk.0.iter().rfind(|axis| axis.len > 1);
        let period = outermost.filter(|axis| axis.strides == [0]).map(|axis| count / axis.len);
        let (data, source) = match (walk.cols().strides[0], walk.rows().len) {
            (1, 1) => (x.data.into(), Source::InOrder),
            // A chunk has too few rows for a transposition.
            (2.., 2..) if count > CHUNK => (in_order(x, order), Source::InOrder),
            _ => (x.data.into(), Source::Walk(walk)),
        };
        let reader = Self { data, count, source };
        match period {
            Some(period) if period + CHUNK <= count / 4 => reader.repeating(period),
            _ => reader,
        }
    }

    fn repeating(self, period: usize) -> Self {
        let (mut data, mut room) = (Vec::with_capacity(period + CHUNK), Room::new());
        while data.len() < period + CHUNK {
            let len = CHUNK.min(period + CHUNK - data.len());
            data.extend_from_slice(self.chunk(data.len(), len, &mut room));
        }
        Self { data: data.into(), count: self.count, source: Source::Repeating(period) }
    }

    fn chunk<'r>(&'r self, start: usize, len: usize, room: &'r mut Room<T>) -> &'r [T] {
        let walk = match &self.source {
            Source::InOrder => return &self.data[start..][..len],
            Source::Repeating(period) => return &self.data[start % period..][..len],
            Source::Walk(walk) => walk,
        };
        assert!(start + len <= self.count);
        let (data, room) = (self.data.as_ptr(), &mut room.0[..len]);
        let (to, [down], [across]) = (room.as_mut_ptr(), walk.rows().strides, walk.cols().strides);
        dispatch!(simd => walk.blocks(
            start..start + len,
            #[inline(always)]
            // SAFETY: the tensor is checked, and the blocks share out the room.
            |block| unsafe {
                let to = (to.add(block.before).cast(), block.width, 1);
                let from = (data.add(block.starts[0]), down, across);
                copy_matrix(simd, from, to, (block.height, block.width))
            },
        ));
        // SAFETY: the blocks cover it.
        unsafe { room.assume_init_ref() }
    }
}

/// That of the first that is not broadcast.
pub(super) fn leading_order<T>(x: &[Strided<T>]) -> Vec<usize> {
    assert!(x.iter().all(|it| it.dims == x[0].dims));
    x.iter().find(|x| !x.is_broadcast()).map(Strided::order).unwrap_or_default()
}

type Function<'a, const N: usize, X, T> = &'a (dyn Fn([&[X]; N], Stretch<T>) -> Filled + Sync);

/// A function of the numbers at each place, which takes as long as `cost` multiply-adds.
pub(crate) fn each<const N: usize, X: Number, T: Number>(
    x: [Strided<X>; N],
    cost: usize,
    function: Function<N, X, T>,
) -> Packed<T> {
    let len = x[0].count();
    let work = len.saturating_mul(cost);
    if x.iter().all(|it| it.dims == x[0].dims && it.is_contiguous()) {
        let fill = |range: std::ops::Range<_>, out: Stretch<T>| {
            out.aligned_pieces(len, |start, out| {
                function(x.map(|x| &x.data[range.start + start..][..out.len()]), out)
            })
        };
        return Packed { values: build(len, CHUNK, work, fill), order: Vec::new() };
    }
    let order = leading_order(&x);
    let repeats = |dim: usize| x[0].dims[dim] > 1 && x.iter().all(|x| x.strides[dim] == 0);
    let rank = x[0].dims.len();
    if len > CHUNK && (0..rank).any(repeats) {
        // What is the same along a dimension is computed once.
        let dims =
            &Vec::from_iter((0..rank).map(|dim| if repeats(dim) { 1 } else { x[0].dims[dim] }));
        let once = each(x.map(|x| Strided { dims, ..x }), cost, function);
        let mut strides = packed_strides(dims, &once.order);
        (0..rank).filter(|&dim| repeats(dim)).for_each(|dim| strides[dim] = 0);
        let all = Strided { data: &once.values, dims: x[0].dims, strides: &strides };
        return Packed { values: in_order(all, &order).into_owned(), order };
    }
    let readers = x.map(|x| Reader::new(x, &order));
    let values = build(len, CHUNK, work, |range, out| {
        let mut rooms = [const { Room::new() }; N];
        out.aligned_pieces(CHUNK, |start, out| {
            let mut chunks = [&[][..]; N];
            for ((chunk, reader), room) in chunks.iter_mut().zip(&readers).zip(&mut rooms) {
                *chunk = reader.chunk(range.start + start, out.len(), room);
            }
            function(chunks, out)
        })
    });
    Packed { values, order }
}

/// A mask as numbers.
pub fn from_bytes(x: Strided<u8>) -> Packed {
    each([x], NUMBER, &|x, y| dispatch!(_simd => y.map(x, |[x]| x.into())))
}

/// `a` where `mask` is not zero, and `b` elsewhere.
pub fn select(mask: Strided<u8>, a: Strided, b: Strided) -> Packed {
    select_any(mask, a, b)
}

/// [`select`] between two masks.
pub fn select_bytes(mask: Strided<u8>, a: Strided<u8>, b: Strided<u8>) -> Packed<u8> {
    select_any(mask, a, b)
}

fn select_any<T: Number>(mask: Strided<u8>, a: Strided<T>, b: Strided<T>) -> Packed<T> {
    assert_eq!(mask.dims, a.dims);
    let is_led_by_mask = a.is_broadcast() && b.is_broadcast();
    let order = if is_led_by_mask { mask.order() } else { leading_order(&[a, b]) };
    let len = a.count();
    assert_eq!(a.dims, b.dims);
    let (mask, a, b) = (Reader::new(mask, &order), Reader::new(a, &order), Reader::new(b, &order));
    let values = build(len, CHUNK, len.saturating_mul(NUMBER), |range, out| {
        let (mut of_mask, mut of_a, mut of_b) = (Room::new(), Room::new(), Room::new());
        out.aligned_pieces(CHUNK, |start, out| {
            let (start, len) = (range.start + start, out.len());
            let mask = mask.chunk(start, len, &mut of_mask);
            let (a, b) = (a.chunk(start, len, &mut of_a), b.chunk(start, len, &mut of_b));
            dispatch!(_simd => out.each(
                #[inline(always)]
                |at| {
                    // SAFETY: each chunk is as long as the stretch.
                    let (mask, a, b) = unsafe { (*mask.get_unchecked(at), *a.get_unchecked(at), *b.get_unchecked(at)) };
                    // A branch would keep the compiler from vectorising.
                    std::hint::select_unpredictable(mask != 0, a, b)
                },
            ))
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
    pub fn mask<T: Comparable>(self, a: Strided<T>, b: Strided<T>) -> Packed<u8> {
        T::compare(self, a, b)
    }

    fn of_any<T: Number + PartialOrd>(self, a: Strided<T>, b: Strided<T>) -> Packed<u8> {
        let Self { less, equal, greater, unordered } = self;
        each([a, b], NUMBER, &|x, out| {
            dispatch!(_simd => out.map(
                x,
                #[inline(always)]
                |[a, b]| {
                    let ordered = (less & (a < b)) | (equal & (a == b)) | (greater & (a > b));
                    u8::from(ordered | (unordered & !((a < b) | (a >= b))))
                },
            ))
        })
    }
}

/// A type that has a loop for comparing. A generic one would be compiled with its caller, and so not
/// be optimised in a debug build.
pub trait Comparable: Sized {
    #[doc(hidden)]
    fn compare(how: Comparison, a: Strided<Self>, b: Strided<Self>) -> Packed<u8>;
}

macro_rules! comparable {
    ($($number:ty),*) => {$(
        impl Comparable for $number {
            fn compare(how: Comparison, a: Strided<Self>, b: Strided<Self>) -> Packed<u8> {
                how.of_any(a, b)
            }
        }
    )*};
}

comparable!(f32, u8, u32, i64);
