//! The ways to write a position, a dimension and a shape. Negative numbers count from the end.

use crate::internal::{as_one_call, bail, check, ensure, error};
use crate::{D, Result, Shape, Tensor};
use smallvec::{SmallVec, smallvec};

type List = SmallVec<[i128; 6]>;

/// An integer of any usual type, as a place along a dimension. -1 is the last.
pub trait Position: Copy {
    #[doc(hidden)]
    fn signed(self) -> i128;
}

/// One dimension: an integer, or a [`D`]. -1 is the last.
pub trait Dim: Copy {
    #[doc(hidden)]
    fn number(self) -> i128;

    /// Which dimension of `shape` it is. An error names `operation`.
    fn to_index(&self, shape: &Shape, operation: &str) -> Result<usize> {
        among(self.number(), shape.rank(), shape, operation)
    }

    /// The same for a dimension that is about to be inserted.
    fn to_index_plus_one(&self, shape: &Shape, operation: &str) -> Result<usize> {
        among(self.number(), shape.rank() + 1, shape, operation)
    }
}

/// Any number of dimensions: one [`Dim`], or a tuple, an array or a `Vec` of them.
pub trait Dims: Sized {
    #[doc(hidden)]
    fn numbers(self) -> List;

    /// Which dimensions of `shape` they are. An error names `operation`.
    fn to_indexes(self, shape: &Shape, operation: &str) -> Result<Vec<usize>> {
        indexes(&self.numbers(), shape, operation)
    }
}

/// One size in a shape: an integer, or -1 or `()` for the one that follows from the others.
pub trait Size: Copy {
    #[doc(hidden)]
    fn size(self) -> i128;
}

/// A shape in which a size may be left open: a [`Shape`], an integer, or a tuple, an array or a `Vec`
/// of [`Size`]s. `()` alone is the shape of a single number.
pub trait Sizes {
    #[doc(hidden)]
    fn sizes(self) -> List;
}

macro_rules! integers {
    ($($integer:ty),*) => {$(
        impl Position for $integer {
            #[inline]
            fn signed(self) -> i128 {
                self as i128
            }
        }
    )*};
}

integers!(usize, isize, i32, i64, u32);

impl<P: Position> Dim for P {
    fn number(self) -> i128 {
        self.signed()
    }
}

impl Dim for D {
    fn number(self) -> i128 {
        match self {
            Self::Minus1 => -1,
            Self::Minus2 => -2,
            Self::Minus(0) => i32::MIN.into(),
            Self::Minus(back) => -back.signed(),
        }
    }
}

impl<P: Position> Size for P {
    fn size(self) -> i128 {
        self.signed()
    }
}

impl Size for () {
    fn size(self) -> i128 {
        -1
    }
}

macro_rules! lists {
    ($list:ident $all:ident, $item:ident $one:ident, $lone:ident) => {
        impl<T: $lone> $list for T {
            fn $all(self) -> List {
                smallvec![self.$one()]
            }
        }

        lists!(@slices $list $all $item $one: [] Vec<T>, [] &Vec<T>, [] &[T], [N] [T; N], [N] &[T; N]);
        lists!(@tuples $list $all $item $one: A B C E F G H I);
    };
    (@slices $list:ident $all:ident $item:ident $one:ident: $([$($len:ident)?] $slice:ty),*) => {$(
        impl<T: $item, $(const $len: usize)?> $list for $slice {
            fn $all(self) -> List {
                self.iter().map(|item| item.$one()).collect()
            }
        }
    )*};
    (@tuples $list:ident $all:ident $item:ident $one:ident: $($first:ident $($rest:ident)*)?) => {
        impl<$($first: $item, $($rest: $item),*)?> $list for ($($first, $($rest),*)?) {
            #[allow(non_snake_case, reason = "each part is named after its type")]
            fn $all(self) -> List {
                let ($($first, $($rest),*)?) = self;
                smallvec![$($first.$one(), $($rest.$one()),*)?]
            }
        }
        $(lists!(@tuples $list $all $item $one: $($rest)*);)?
    };
}

lists!(Dims numbers, Dim number, Dim);
lists!(Sizes sizes, Size size, Position);

impl Sizes for &Shape {
    fn sizes(self) -> List {
        self.dims().sizes()
    }
}

impl Sizes for Shape {
    fn sizes(self) -> List {
        self.dims().sizes()
    }
}

/// `place` counted from the start, if it is one of `count`.
pub(crate) fn from_start(place: i128, count: usize) -> Option<usize> {
    usize::try_from(if place < 0 { place + count as i128 } else { place })
        .ok()
        .filter(|&place| place < count)
}

fn among(dim: i128, count: usize, shape: &Shape, operation: &str) -> Result<usize> {
    from_start(dim, count).ok_or_else(|| match count {
        0 => error!("{operation} got dimension {dim} of a single number, which has none; add one with unsqueeze"),
        _ => error!(
            "{operation} got dimension {dim}, which is out of range for the shape {shape:?}; give one from -{count} to {}",
            count - 1
        ),
    })
}

fn indexes(given: &[i128], shape: &Shape, operation: &str) -> Result<Vec<usize>> {
    let mut dims = Vec::with_capacity(given.len());
    for &dim in given {
        // As in PyTorch, a single number answers to 0 and -1, though there is then nothing to do.
        let dim = among(dim, shape.rank().max(1), shape, operation)?;
        ensure!(
            !dims.contains(&dim),
            "{operation} got dimension {dim} of the shape {shape:?} twice, in {given:?}; name it once"
        );
        dims.push(dim);
    }
    dims.truncate(shape.rank());
    Ok(dims)
}

/// The shape that holds `count` numbers, or what is wrong with it.
pub(crate) fn fitted(sizes: &[i128], count: usize) -> Result<Shape> {
    let open = sizes.iter().filter(|&&size| size == -1).count();
    ensure!(
        open <= 1 && sizes.iter().all(|&size| size >= -1),
        "only one size may be -1, and none below it"
    );
    let mut dims = Vec::from_iter(sizes.iter().map(|&size| size.unsigned_abs() as usize));
    let known = check::countable(&dims)?;
    match sizes.iter().position(|&size| size == -1) {
        None if known == count => {}
        Some(_) if known == 0 => {
            bail!("beside a size of 0, the -1 could be anything; write it out")
        }
        Some(open) if count.is_multiple_of(known) => dims[open] = count / known,
        _ => bail!("the sizes must multiply to {count}"),
    }
    Ok(dims.into())
}

impl Tensor {
    /// A dimension's number, given one that counts from the end if it is negative.
    pub fn normalize_axis(&self, axis: i64) -> Result<usize> {
        axis.to_index(self.shape(), "normalize_axis")
    }

    /// Runs `body` with the number of `dim`. A single number counts as a vector of one, as in PyTorch.
    #[track_caller]
    pub(crate) fn along(
        &self,
        operation: &str,
        dim: impl Dim,
        body: impl FnOnce(&Self, usize) -> Result<Self>,
    ) -> Result<Self> {
        as_one_call(|| {
            if self.rank() > 0 {
                return body(self, dim.to_index(self.shape(), operation)?);
            }
            dim.to_indexes(self.shape(), operation)?;
            let y = body(&self.reshape(1)?, 0)?;
            if y.elem_count() == 1 { y.reshape(()) } else { Ok(y) }
        })
    }

    /// The tensor's shape, with another size in one dimension.
    pub(crate) fn dims_with(&self, dim: usize, size: usize) -> Vec<usize> {
        let mut dims = self.dims().to_vec();
        dims[dim] = size;
        dims
    }
}
