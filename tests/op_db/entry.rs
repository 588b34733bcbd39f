//! How a line ties one of PyTorch's entries to our counterpart.

use crate::sample::Sample;
use tealight::prelude::*;

pub type Call = fn(&mut Sample) -> Result<Vec<Tensor>>;

/// Each line has the names of one function in `op_db`, its parameters, and then our call.
///
/// | Parameter | Is |
/// |---|---|
/// | `x` | a tensor |
/// | `dim: i64`, `dim: i64 = 0` | read as that type, with PyTorch's default |
/// | `_stable: Value` | one that makes no difference to the result |
/// | `alpha = 1` | one that we lack, so the sample must leave it at that |
///
/// A sample with any other argument, or with one of another type, cannot be expressed.
macro_rules! entries {
    ($($names:literal($($arg:ident $(: $type:ty)? $(= $default:expr)?),*) => $call:expr;)*) => {
        pub const ENTRIES: &[(&str, $crate::entry::Call)] = &[$(($names, |sample| {
            $(entries!(@bind sample, $arg $(: $type)? $(= $default)?);)*
            sample.finish()?;
            $crate::entry::Outputs::listed($call?)
        })),*];
    };
    (@bind $sample:ident, $arg:ident) => { entries!(@bind $sample, $arg: Tensor) };
    (@bind $sample:ident, $arg:ident: $type:ty) => { entries!(@bind $sample, $arg: $type = ()) };
    (@bind $sample:ident, $arg:ident: $type:ty = $default:expr) => {
        let $arg: $type = $sample.take(stringify!($arg), serde_json::json!($default))?;
    };
    (@bind $sample:ident, $arg:ident = $value:expr) => {
        $sample.fixed(stringify!($arg), serde_json::json!($value))?
    };
}

/// What a call may give.
pub trait Outputs {
    fn listed(self) -> Result<Vec<Tensor>>;
}

macro_rules! outputs {
    ($($type:ty: |$it:ident| $list:expr;)*) => {$(
        impl Outputs for $type {
            fn listed(self) -> Result<Vec<Tensor>> {
                let $it = self;
                Ok($list)
            }
        }
    )*};
}

outputs! {
    Tensor: |it| vec![it];
    Vec<Tensor>: |it| it;
    (Tensor, Tensor): |it| <[_; 2]>::from(it).into();
    (Tensor, Tensor, Tensor): |it| <[_; 3]>::from(it).into();
    bool: |it| vec![Tensor::new(u8::from(it), &Device::Cpu)?];
}
