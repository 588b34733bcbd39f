//! A line for each case of `everyday.py`.

use crate::helper::case;
use tealight::{Scatter, prelude::*};

macro_rules! methods {
    ($($name:ident),*) => { $(case(stringify!($name), |x| x[0].$name());)* };
}

#[test]
fn functions() {
    methods!(expm1, tan, atan, sinh, cosh, asinh, lgamma, digamma, rsqrt, log2, log10);
    case("asin", |x| x[0].affine(1.5, -0.75)?.asin());
    case("acos", |x| x[0].affine(1.5, -0.75)?.acos());
    case("atanh", |x| x[0].affine(1.5, -0.75)?.atanh());
    case("acosh", |x| (&x[0] + 1)?.acosh());
    case("atan2", |x| x[0].atan2(&x[1]));
    case("logaddexp", |x| x[0].logaddexp(&x[1]));
    case("lerp", |x| x[0].lerp(&x[1], &x[2]));
    case("lerp_number", |x| x[0].lerp(&x[1], 0.75));
    case("pow_number", |x| x[0].pow(3));
    case("remainder", |x| x[0].remainder(&x[1]));
    case("floor_divide", |x| x[0].floor_divide(&x[1]));
    case("clamp_min", |x| x[0].clamp_min(1));
    case("clamp_tensors", |x| x[0].clamp(&x[1], &x[1] + &x[2]));
    case("nan_to_num", |x| x[0].nan_to_num_with(0.5, 7., -7.));
}

#[test]
fn masks() {
    methods!(isnan, isinf, isfinite, logical_not);
    case("logical_and", |x| x[0].logical_and(&x[1]));
    case("logical_or", |x| x[0].logical_or(&x[1]));
    case("logical_xor", |x| x[0].logical_xor(&x[1]));
    case("all", |x| x[0].all(0));
    case("any", |x| x[0].gt(2)?.any_keepdim(-1));
    case("isclose", |x| x[0].isclose(&x[1], 0.4, 0.1));
}

#[test]
fn reductions() {
    methods!(prod_all, median_all);
    case("prod", |x| x[0].prod(1));
    case("cumprod", |x| x[0].cumprod(-1));
    case("median", |x| Ok(x[0].median(2)?.0));
    case("median_positions", |x| Ok(x[0].median_keepdim(1)?.1));
    case("quantile", |x| x[0].quantile(0.3, -1));
    case("var_over", |x| x[0].var((0, -1)));
    for p in [0., 1., 2., 3., 0.5, -1., f64::INFINITY, f64::NEG_INFINITY] {
        case(&format!("vector_norm_{p}"), |x| x[0].vector_norm(p, (0, 2)));
    }
    case("cdist", |x| x[0].cdist(&x[1]));
    case("cdist_3", |x| x[0].cdist_with(&x[1], 3.));
}

#[test]
fn shapes() {
    methods!(tril, diag, trace);
    case("einsum", |x| Tensor::einsum("bij,bjk->bik", x));
    case("einsum_three", |x| Tensor::einsum("ij,jk,k", x));
    case("einsum_dots", |x| Tensor::einsum("...ij, ...jk -> ...ki", x));
    case("einsum_trace", |x| Tensor::einsum("iijk->kj", x));
    case("matmul_vector", |x| x[0].matmul(&x[1]));
    case("outer", |x| x[0].outer(&x[1]));
    case("unbind", |x| Tensor::cat(&x[0].unbind(1)?, 0));
    case("chunk_short", |x| Ok(x[0].chunk(3, -1)?.pop().unwrap()));
    case("repeat_interleave", |x| x[0].repeat_interleave(2, 0));
    case("repeat_each", |x| x[0].repeat_interleave(&x[1], 0));
    case("triu", |x| x[0].triu_from(1));
    case("diagonal", |x| x[0].diagonal_at(-1, 2, 1));
    case("expand", |x| x[0].expand((2, -1, 4)));
}

#[test]
fn picking() {
    case("i_mask", |x| x[0].i(&x[1].gt(0)?));
    case("i_pairs", |x| x[0].i((.., &x[1].remainder(3)?, &x[1])));
    case("i_steps", |x| x[0].i(s![..., None, 1..-1;2]));
    case("index_put", |x| x[0].index_put(([2, 0], -1), &x[1]));
    case("masked_select", |x| x[0].masked_select(&x[1].unsqueeze(1)?.gt(0)?));
    case("nonzero", |x| ((x[0].i((.., ..2))? * 0)? + &x[1])?.nonzero());
    case("sort_falling", |x| Ok(x[0].sort_descending(2)?.0));
    case("argsort", |x| x[0].argsort(0));
    case("unique", |x| x[1].unique());
    case("bincount", |x| x[1].bincount());
    case("searchsorted", |x| x[0].sort(0)?.0.searchsorted(&x[1]));
    for how in [Scatter::Sum, Scatter::Prod, Scatter::Mean, Scatter::Amax, Scatter::Amin] {
        let name = |own: bool| format!("scatter_{how:?}_{own}").to_lowercase();
        case(&name(true), |x| x[0].scatter_reduce(&x[1], &x[2], 1, how));
        case(&name(false), |x| x[0].scatter_reduce_without_self(&x[1], &x[2], 1, how));
    }
}
