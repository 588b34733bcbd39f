//! The entries that are methods of `Tensor`.

use crate::sample::{Subscripts, inexpressible, only};
use serde_json::Value;
use tealight::{Scatter, prelude::*};

const CPU: &Device = &Device::Cpu;
type Dims = Option<Vec<i64>>;

/// Picks among the three forms of a reduction.
macro_rules! reduce {
    ($x:ident, $dim:ident, $keep:ident; $one:ident, $keepdim:ident, $all:ident $(; $first:ident)?) => {
        match ($dim, $keep) {
            (Some(dim), false) => $x.$one($($first,)? dim),
            (Some(dim), true) => $x.$keepdim($($first,)? dim),
            (None, false) => $x.$all($($first)?),
            (None, true) => inexpressible(),
        }
    };
}

entries! {
    "abs"(x) => x.abs();
    "acos"(x) => x.acos();
    "acosh"(x) => x.acosh();
    "asin"(x) => x.asin();
    "asinh"(x) => x.asinh();
    "atan"(x) => x.atan();
    "atanh"(x) => x.atanh();
    "ceil"(x) => x.ceil();
    "cos"(x) => x.cos();
    "cosh"(x) => x.cosh();
    "digamma"(x) => x.digamma();
    "erf"(x) => x.erf();
    "exp"(x) => x.exp();
    "expm1"(x) => x.expm1();
    "floor"(x) => x.floor();
    "isfinite"(x) => x.isfinite();
    "isinf"(x) => x.isinf();
    "isnan"(x) => x.isnan();
    "lgamma"(x) => x.lgamma();
    "log"(x) => x.log();
    "log10"(x) => x.log10();
    "log1p"(x) => x.log1p();
    "log2"(x) => x.log2();
    "logical_not"(x) => x.logical_not();
    "nan_to_num"(x) => x.nan_to_num();
    "neg"(x) => x.neg();
    "reciprocal"(x) => x.recip();
    "round"(x) => x.round();
    "round.decimals_0 round.decimals_3 round.decimals_neg_3"(x, decimals: i32) => x.round_to(decimals);
    "rsqrt"(x) => x.rsqrt();
    "sigmoid"(x) => x.sigmoid();
    "sign sgn"(x) => x.sign();
    "sin"(x) => x.sin();
    "sinh"(x) => x.sinh();
    "sqrt"(x) => x.sqrt();
    "square"(x) => x.sqr();
    "tan"(x) => x.tan();
    "tanh"(x) => x.tanh();

    "add __radd__"(x, y, alpha = 1) => x.broadcast_add(&y);
    "sub"(x, y, alpha = 1) => x.broadcast_sub(&y);
    "rsub __rsub__"(x, y, alpha = 1) => y.broadcast_sub(&x);
    "mul __rmul__"(x, y) => x.broadcast_mul(&y);
    "div.no_rounding_mode true_divide"(x, y) => x.broadcast_div(&y);
    "__rdiv__"(x, y) => y.broadcast_div(&x);
    "floor_divide div.floor_rounding"(x, y, rounding_mode = "floor") => x.broadcast_floor_divide(&y);
    "remainder"(x, y) => x.broadcast_remainder(&y);
    "__rmod__"(x, y) => y.broadcast_remainder(&x);
    "pow"(x, y) => x.broadcast_pow(&y);
    "__rpow__"(x, y) => y.broadcast_pow(&x);
    "atan2"(x, y) => x.broadcast_atan2(&y);
    "logaddexp"(x, y) => x.logaddexp(&y);
    "maximum max.binary"(x, y) => x.broadcast_maximum(&y);
    "minimum min.binary"(x, y) => x.broadcast_minimum(&y);
    "clamp"(x, min: Option<Tensor>, max: Option<Tensor>) => clamp(&x, min, max);
    "clamp_min"(x, min) => x.clamp_min(&min);
    "clamp_max"(x, max) => x.clamp_max(&max);
    "lerp"(x, end, weight: Result<Tensor, f64>) => weight.map_or_else(|it| x.lerp(&end, it), |it| x.lerp(&end, &it));
    "eq"(x, y) => x.broadcast_eq(&y);
    "ne"(x, y) => x.broadcast_ne(&y);
    "lt"(x, y) => x.broadcast_lt(&y);
    "le"(x, y) => x.broadcast_le(&y);
    "gt"(x, y) => x.broadcast_gt(&y);
    "ge"(x, y) => x.broadcast_ge(&y);
    "logical_and"(x, y) => x.logical_and(&y);
    "logical_or"(x, y) => x.logical_or(&y);
    "logical_xor"(x, y) => x.logical_xor(&y);
    "isclose"(x, y, rtol: f64 = 1e-5, atol: f64 = 1e-8, equal_nan = false) => x.isclose(&y, rtol, atol);
    "allclose"(x, y, rtol: f64, atol: f64) => x.isclose(&y, rtol, atol)?.all_all();
    "where"(x, mask, y) => mask.where_cond(&x, &y);
    "masked_fill"(x, mask, value: f64) => x.masked_fill(&mask, value);

    "sum"(x, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; sum, sum_keepdim, sum_all);
    "mean"(x, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; mean, mean_keepdim, mean_all);
    "prod"(x, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; prod, prod_keepdim, prod_all);
    "amax max.reduction_no_dim"(x, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; max, max_keepdim, max_all);
    "amin min.reduction_no_dim"(x, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; min, min_keepdim, min_all);
    "all"(x, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; all, all_keepdim, all_all);
    "any"(x, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; any, any_keepdim, any_all);
    "var"(x, dim: Dims, unbiased = true, keepdim: bool = false, correction = 1) => reduce!(x, dim, keepdim; var, var_keepdim, var_all);
    "std"(x, dim: Dims, unbiased = true, keepdim: bool = false, correction = 1) => reduce!(x, dim, keepdim; std, std_keepdim, std_all);
    "var.unbiased"(x, unbiased = true) => x.var_all();
    "std.unbiased"(x, unbiased = true) => x.std_all();
    "linalg.vector_norm norm norm.inf"(x, ord: f64 = 2, dim: Dims, keepdim: bool = false) => reduce!(x, dim, keepdim; vector_norm, vector_norm_keepdim, vector_norm_all; ord);
    "norm.fro"(x, p = "fro") => x.norm();
    "quantile"(x, q: f64, dim: Option<i64>, keepdim: bool = false, interpolation = "linear") => reduce!(x, dim, keepdim; quantile, quantile_keepdim, quantile_all; q);
    "median"(x, dim: Option<i64>, keepdim: bool = false) => median(&x, dim, keepdim);
    "argmax"(x, dim: i64, keepdim: bool = false) => if keepdim { x.argmax_keepdim(dim) } else { x.argmax(dim) };
    "argmin"(x, dim: i64, keepdim: bool = false) => if keepdim { x.argmin_keepdim(dim) } else { x.argmin(dim) };
    "max.reduction_with_dim"(x, dim: i64, keepdim = false) => x.max(dim).and_then(|max| Ok((max, x.argmax(dim)?)));
    "min.reduction_with_dim"(x, dim: i64, keepdim = false) => x.min(dim).and_then(|min| Ok((min, x.argmin(dim)?)));
    "logsumexp"(x, dim: Vec<i64>, keepdim = false) => x.log_sum_exp(dim);
    "cumsum"(x, dim: i64) => x.cumsum(dim);
    "cumprod"(x, dim: i64) => x.cumprod(dim);
    "softmax"(x, dim: i64) => x.softmax(dim);
    "log_softmax"(x, dim: i64) => x.log_softmax(dim);
    "cdist"(x, y, p: f64, _compute_mode: Value) => x.cdist_with(&y, p);

    "matmul mm bmm"(x, y) => x.matmul(&y);
    "__rmatmul__"(x, y) => y.matmul(&x);
    "mv"(x, y) => x.mv(&y);
    "dot vdot"(x, y) => x.dot(&y);
    "outer"(x, y) => x.outer(&y);
    "einsum"(operands: Vec<Tensor>, equation: String) => Tensor::einsum(&equation, &Vec::from_iter(&operands));
    "trace"(x) => x.trace();
    "tril"(x, diagonal: i64 = 0) => x.tril_from(diagonal);
    "triu"(x, diagonal: i64 = 0) => x.triu_from(diagonal);
    "diag"(x, diagonal = 0) => x.diag();
    "diag_embed"(x, offset = 0, dim1 = -2, dim2 = -1) => x.diag_embed();
    "diagonal diagonal_copy"(x, offset: i64 = 0, dim1: i64 = 0, dim2: i64 = 1) => x.diagonal_at(offset, dim1, dim2);

    "clone"(x) => x.copy();
    "contiguous"(x) => x.contiguous();
    "reshape view view_copy"(x, shape: Vec<i64>) => x.reshape(shape);
    "reshape_as view_as"(x, other) => x.reshape(other.shape());
    "expand expand_copy"(x, shape: Vec<i64>) => x.expand(shape);
    "broadcast_to"(x, shape: Vec<i64>) => x.broadcast_as(shape);
    "expand_as"(x, other) => x.expand(other.shape());
    "flatten"(x, start_dim: i64 = 0, end_dim: i64 = -1) => x.flatten(start_dim, end_dim);
    "ravel"(x) => x.flatten_all();
    "squeeze squeeze_copy"(x, dim: i64) => x.squeeze(dim);
    "unsqueeze unsqueeze_copy"(x, dim: i64) => x.unsqueeze(dim);
    "t t_copy mT"(x) => x.t();
    "transpose transpose_copy"(x, dim0: i64, dim1: i64) => x.transpose(dim0, dim1);
    "permute permute_copy"(x, dims: Vec<i64>) => x.permute(dims);
    "flip"(x, dims: Vec<i64>) => x.flip(dims);
    "roll"(x, shifts: i32, dims: i64) => x.roll(shifts, dims);
    "repeat"(x, repeats: Vec<usize>) => x.repeat(repeats);
    "repeat_interleave"(x, repeats: Result<Tensor, i64>, dim: i64) => repeats.map_or_else(|it| x.repeat_interleave(it, dim), |it| x.repeat_interleave(&it, dim));
    "cat"(all: Vec<Tensor>, dim: i64 = 0) => Tensor::cat(&all, dim);
    "stack"(all: Vec<Tensor>, dim: i64 = 0) => Tensor::stack(&all, dim);
    "meshgrid.list_of_tensors"(all: Vec<Tensor>, indexing: String) => Tensor::meshgrid(&all, indexing == "xy");
    "narrow narrow_copy"(x, dim: i64, start: i64, length: usize) => x.narrow(dim, start, length);
    "select"(x, dim: i64, index: i64) => x.get_on_dim(dim, index);
    "chunk"(x, chunks: usize, dim: i64 = 0) => x.chunk(chunks, dim);
    "split"(x, size: usize, dim: i64 = 0) => x.split(size, dim);
    "split.list_args split_with_sizes split_with_sizes_copy"(x, sizes: Vec<usize>, dim: i64 = 0) => x.split_with_sizes(&sizes, dim);
    "tensor_split"(x, sections: usize, dim: i64 = 0) => x.tensor_split(sections, dim);
    "unbind unbind_copy"(x, dim: i64 = 0) => x.unbind(dim);
    "unfold unfold_copy"(x, dim: i64, size: usize, step: usize) => x.unfold(dim, size, step);
    "slice_scatter"(x, src, dim: i64, start: i64, _end: Value, step = 1) => x.slice_scatter(&src, dim, start);

    "__getitem__"(x, index: Subscripts) => x.i(index.0);
    "index_put"(x, index: Subscripts, values, accumulate = false) => x.index_put(index.0, &values);
    "index_select"(x, dim: i64, index) => x.index_select(&index, dim);
    "index_add"(x, dim: i64, index, source, alpha: f64) => x.index_add(&index, &(source * alpha)?, dim);
    "gather"(x, dim: i64, index) => x.gather(&index, dim);
    "scatter"(x, dim: i64, index, src) => x.scatter(&index, &src, dim);
    "scatter_add"(x, dim: i64, index, src) => x.scatter_add(&index, &src, dim);
    "scatter_reduce.sum scatter_reduce.prod scatter_reduce.mean scatter_reduce.amin scatter_reduce.amax"(x, dim: i64, index, src, reduce: Scatter, include_self: bool) =>
        if include_self { x.scatter_reduce(&index, &src, dim, reduce) } else { x.scatter_reduce_without_self(&index, &src, dim, reduce) };
    "masked_select"(x, mask) => x.masked_select(&mask);
    "nonzero argwhere"(x, as_tuple = false) => x.nonzero();
    "sort"(x, dim: i64 = -1, descending: bool = false, _stable: Value) => if descending { x.sort_descending(dim) } else { x.sort(dim) };
    "argsort"(x, dim: i64 = -1, descending: bool = false, _stable: Value) => if descending { x.argsort_descending(dim) } else { x.argsort(dim) };
    "topk"(x, k: usize, dim: i64 = -1, largest = true, sorted = true) => x.topk(k, dim);
    "unique"(x, _sorted: Value, return_inverse: bool, return_counts: bool, dim = ()) => unique(&x, [true, return_inverse, return_counts]);
    "bincount"(x, weights = (), minlength = 0) => x.bincount();
    "searchsorted"(x, values, out_int32 = false, right: bool = false, side: Value) => if right || side == "right" { x.searchsorted_right(&values) } else { x.searchsorted(&values) };
    "bucketize"(x, edges, out_int32 = false, right: bool = false) => if right { edges.searchsorted_right(&x) } else { edges.searchsorted(&x) };

    "half"(x) => x.to_dtype(DType::F16);
    "bfloat16"(x) => x.to_dtype(DType::BF16);
    "float"(x) => x.to_dtype(DType::F32);
    "double"(x) => x.to_dtype(DType::F64);
    "int"(x) => x.to_dtype(DType::I32);
    "long"(x) => x.to_dtype(DType::I64);
    "zeros_like"(x, dtype: Option<DType>) => x.zeros_like()?.to_dtype(dtype.unwrap_or(x.dtype()));
    "ones_like"(x, dtype: Option<DType>) => x.ones_like()?.to_dtype(dtype.unwrap_or(x.dtype()));
    "zeros"(size: Vec<usize>, dtype: DType) => Tensor::zeros(size, dtype, CPU);
    "ones"(size: Vec<usize>, dtype: DType) => Tensor::ones(size, dtype, CPU);
    "full"(size: Vec<usize>, value: f64, dtype: DType) => Tensor::full(value, size, CPU)?.to_dtype(dtype);
    "eye"(n: usize, m: Option<usize>, dtype: DType) => only(m.is_none_or(|m| m == n)).and(Tensor::eye(n, dtype, CPU));
    "arange"(start: f64, end: Option<f64>, step: f64 = 1, dtype: DType) => Tensor::arange_step(end.map_or(0., |_| start), end.unwrap_or(start), step, CPU)?.to_dtype(dtype);
    "linspace"(start: f64, end: f64, steps: usize, dtype: DType) => Tensor::linspace(start, end, steps, CPU)?.to_dtype(dtype);
}

fn clamp(x: &Tensor, min: Option<Tensor>, max: Option<Tensor>) -> Result<Tensor> {
    match (min, max) {
        (Some(min), Some(max)) => x.clamp(&min, &max),
        (Some(min), None) => x.clamp_min(&min),
        (None, max) => x.clamp_max(max.unwrap()),
    }
}

fn median(x: &Tensor, dim: Option<i64>, keepdim: bool) -> Result<Vec<Tensor>> {
    let Some(dim) = dim else { return Ok(vec![x.median_all()?]) };
    let (values, positions) = if keepdim { x.median_keepdim(dim) } else { x.median(dim) }?;
    Ok(vec![values, positions])
}

fn unique(x: &Tensor, wanted: [bool; 3]) -> Result<Vec<Tensor>> {
    let all = <[_; 3]>::from(x.unique_with_counts()?);
    Ok(all.into_iter().zip(wanted).filter_map(|(it, is_wanted)| is_wanted.then_some(it)).collect())
}
