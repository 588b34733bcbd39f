//! A line for each case of `record.py`.

use crate::helper::{case, input};
use tealight::{D, prelude::*};

#[test]
fn arithmetic() {
    case("add", |x| &x[0] + &x[1]);
    case("sub", |x| &x[0] - &x[1]);
    case("mul", |x| &x[0] * &x[1]);
    case("div", |x| &x[0] / &x[1]);
    case("itself", |x| &x[0] * &x[0] + &x[0]);
    case("add_row", |x| &x[0] + &x[1]);
    case("column_over", |x| &x[0] / &x[1]);
    case("broadcast_add", |x| x[0].broadcast_add(&x[1]));
    case("broadcast_sub", |x| x[0].broadcast_sub(&x[1]));
    case("broadcast_mul", |x| x[0].broadcast_mul(&x[1]));
    case("broadcast_div", |x| x[0].broadcast_div(&x[1]));
    case("constants", |x| (((2. - &x[0])? * 3.)? + 4. / &x[0])? - (&x[0] + 1.)? / 7.);
    case("times_zero", |x| &x[0] * 0.);
    case("affine", |x| x[0].affine(-1.5, 2.));
    case("neg", |x| -&x[0]);
    case("pow", |x| x[0].pow(&x[1]));
    case("pow_edges", |x| x[0].pow(&input("powers").to_dtype(x[0].dtype())?));
    case("broadcast_pow", |x| x[0].broadcast_pow(&x[1]));
    case("powf", |x| x[0].powf(-1.5));
    case("powf_whole", |x| x[0].powf(3.)? + x[0].powf(2.)? + x[0].powf(1.)? + x[0].powf(0.)?);
    case("maximum", |x| x[0].maximum(&x[1]));
    case("minimum", |x| x[0].minimum(&x[1]));
    case("maximum_number", |x| x[0].maximum(2.));
    case("maximum_odd", |x| x[0].maximum(2.));
    case("broadcast_maximum", |x| x[0].broadcast_maximum(&x[1]));
    case("broadcast_minimum", |x| x[0].broadcast_minimum(&x[1]));
    case("clamp", |x| x[0].clamp(0., 2.));
    case("clamp_odd", |x| x[0].clamp(0., 2.));
}

#[test]
fn functions() {
    case("recip", |x| x[0].recip());
    case("sqr", |x| x[0].sqr());
    case("sqrt", |x| x[0].sqrt());
    case("exp", |x| x[0].exp());
    case("log", |x| x[0].log());
    case("log1p", |x| ((&x[0] * 1e-6)?.log1p()? * 1e6)? + x[0].log1p());
    case("sin", |x| x[0].sin());
    case("cos", |x| x[0].cos());
    case("erf", |x| x[0].erf());
    case("abs", |x| x[0].abs());
    case("sign", |x| x[0].sign());
    case("floor", |x| x[0].floor());
    case("ceil", |x| x[0].ceil());
    case("round", |x| x[0].round());
    case("round_to", |x| x[0].round_to(1));
}

#[test]
fn activations() {
    case("relu", |x| x[0].relu());
    case("relu_odd", |x| x[0].relu());
    case("leaky_relu", |x| F::leaky_relu(&x[0], 0.1));
    case("elu", |x| x[0].elu(1.5));
    case("tanh", |x| x[0].tanh());
    case("sigmoid", |x| x[0].sigmoid());
    case("silu", |x| x[0].silu());
    case("gelu", |x| x[0].gelu_tanh());
    case("gelu_erf", |x| x[0].gelu_erf());
    case("softplus", |x| F::softplus(&(&x[0] * 0.99)?));
    case("softmax", |x| x[0].softmax(1));
    case("softmax_edges", |x| x[0].softmax(1));
    case("log_softmax", |x| x[0].log_softmax(D::Minus1));
    case("log_softmax_long", |x| x[0].flatten_all()?.log_softmax(0));
}

#[test]
fn comparisons() {
    macro_rules! compare {
        ($($name:ident $broadcast:ident),*) => {$(
            case(stringify!($name), |x| x[0].$name(&x[1]));
            case(concat!(stringify!($name), "_odd"), |x| x[0].$name(2.));
            case(stringify!($broadcast), |x| x[0].i((.., ..1))?.$broadcast(&x[0].get(0)?));
        )*};
    }
    compare!(eq broadcast_eq, ne broadcast_ne, lt broadcast_lt);
    compare!(le broadcast_le, gt broadcast_gt, ge broadcast_ge);
    case("where_cond", |x| x[0].gt(0.)?.where_cond(&x[1], &x[2]));
    case("masked_fill", |x| {
        is_nan(x[0].masked_fill(&x[1].gt(0.)?, f64::NEG_INFINITY)?.softmax(0)?)
    });
    case("masked_softmax", |x| {
        let future = Tensor::triu2(5, DType::U8, x[0].device())?.i(2..)?;
        x[0].masked_fill(&future, f64::NEG_INFINITY)?.softmax(1)
    });
}

fn is_nan(x: Tensor) -> Result<Tensor> {
    x.ne(&x)
}

#[test]
fn reductions() {
    case("sum", |x| x[0].sum((0, 2)));
    case("sum_keepdim", |x| x[0].sum_keepdim(1));
    case("sum_all", |x| x[0].sum_all());
    case("mean", |x| x[0].mean((1, 2)));
    case("mean_keepdim", |x| x[0].mean_keepdim(0));
    case("mean_all", |x| x[0].mean_all());
    case("max", |x| x[0].max(1));
    case("max_odd", |x| is_nan(x[0].max(1)?));
    case("max_keepdim", |x| x[0].max_keepdim(1));
    case("max_all", |x| x[0].max_all());
    case("min", |x| x[0].min(0));
    case("min_keepdim", |x| x[0].min_keepdim(1));
    case("min_all", |x| x[0].min_all());
    case("argmax", |x| x[0].argmax(1));
    case("argmax_odd", |x| x[0].argmax(0));
    case("argmax_keepdim", |x| x[0].argmax_keepdim(1));
    case("argmin", |x| x[0].argmin(0));
    case("argmin_keepdim", |x| x[0].argmin_keepdim(1));
    case("var", |x| x[0].var(1));
    case("var_keepdim", |x| x[0].var_keepdim(1));
    case("std", |x| x[0].std(2));
    case("norm", |x| x[0].norm());
    case("log_sum_exp", |x| x[0].log_sum_exp(1));
    case("cumsum", |x| x[0].cumsum(2));
    case("sort", |x| Ok(x[0].sort_last_dim(true)?.0));
    case("sort_down", |x| Ok(x[0].sort_last_dim(false)?.0));
    case("arg_sort", |x| x[0].arg_sort_last_dim(true));
    case("topk", |x| Ok(x[0].topk(2, 1)?.0));
    case("topk_positions", |x| Ok(x[0].topk(3, 1)?.1));
}

#[test]
fn shapes() {
    case("reshape", |x| x[0].reshape((5, ())));
    case("reshape_split", |x| x[0].reshape((2, 2, 2, 3, 5)));
    case("flatten", |x| x[0].flatten(1, 2));
    case("flatten_to", |x| x[0].flatten_to(1));
    case("flatten_from", |x| x[0].flatten_from(1));
    case("flatten_all", |x| x[0].flatten_all());
    case("squeeze", |x| x[0].squeeze(1)?.squeeze(0));
    case("unsqueeze", |x| x[0].unsqueeze(1));
    case("t", |x| x[0].t());
    case("transpose", |x| x[0].transpose(0, 2));
    case("permute", |x| x[0].permute((1, 2, 0)));
    case("broadcast_as", |x| x[0].broadcast_as((2, 3, 4)));
    case("broadcast_left", |x| x[0].broadcast_left((2, 3)));
    case("copy", |x| x[0].copy());
    case("repeat", |x| x[0].repeat((2, 1, 3)));
    case("to_dtype", |x| x[0].to_dtype(DType::F32));
}

#[test]
fn pieces() {
    case("narrow", |x| x[0].narrow(2, 1, 3));
    case("overlapping", |x| (x[0].i((.., ..4))? * x[0].i((.., 1..)))? + x[0].sum_all());
    case("get", |x| x[0].get(1));
    case("get_on_dim", |x| x[0].get_on_dim(1, 2));
    case("i", |x| x[0].i((1, ..2, 1..4)));
    case("i_list", |x| x[0].i((.., &x[1], 3)));
    case("chunk", |x| x[0].tensor_split(3, 1).and_then(|parts| &parts[0] * &parts[2]));
    case("split", |x| {
        x[0].split(2, 1).and_then(|parts| &parts[parts.len() / 2] * &parts[parts.len() - 1])
    });
    case("unfold", |x| x[0].unfold(2, 3, 2));
    case("unfold_middle", |x| x[0].unfold(1, 2, 1));
    case("cat", |x| Tensor::cat(&[&x[0], &x[1], &x[0]], 1));
    case("stack", |x| Tensor::stack(x, 1));
    case("pad_with_zeros", |x| x[0].pad_with_zeros(1, 1, 2));
    case("pad_with_same", |x| x[0].pad_with_same(2, 2, 1));
    case("flip", |x| x[0].flip((0, 2)));
    case("roll", |x| x[0].roll(-2, 1));
    case("meshgrid", |x| Tensor::stack(&Tensor::meshgrid(x, true)?, 0));
    case("slice_scatter", |x| x[0].slice_scatter(&x[1], 1, 2));
    case("slice_scatter0", |x| x[0].slice_scatter0(&x[1], 1));
    case("slice_assign", |x| x[0].slice_assign(&[0..3, 1..3], &x[1]));
}

#[test]
fn indexing() {
    case("index_select", |x| x[0].index_select(&x[1], 1));
    case("embedding", |x| x[0].embedding(&x[1]));
    case("index_add", |x| x[0].index_add(&x[1], &x[2], 0));
    case("gather", |x| x[0].gather(&x[1], 1));
    case("scatter", |x| x[0].scatter(&x[1], &x[2], 1));
    case("scatter_add", |x| x[0].scatter_add(&x[1], &x[2], 1));
}

#[test]
fn products() {
    case("matmul", |x| x[0].matmul(&x[1]));
    case("matmul_itself", |x| x[0].matmul(&x[0].t()?));
    case("matmul_stacks", |x| x[0].matmul(&x[1]));
    case("matmul_turned", |x| x[0].t()?.matmul(&x[1].broadcast_left(2)?));
    case("matmul_turned", |x| x[0].t()?.broadcast_matmul(&x[1]));
    case("broadcast_matmul", |x| x[0].broadcast_matmul(&x[1]));
    case("mv", |x| x[0].mv(&x[1]));
    case("dot", |x| x[0].dot(&x[1]));
    case("linear", |x| F::linear(&x[0], &x[1], Some(&x[2])));
    case("linear_itself", |x| F::linear(&x[0], &x[0], None));
    case("linear_vector", |x| F::linear(&x[0], &x[1], None));
}

#[test]
fn losses() {
    case("cross_entropy", |x| F::cross_entropy(&x[0], &x[1]));
    case("nll_loss", |x| F::nll_loss(&x[0], &x[1]));
    case("mse_loss", |x| F::mse_loss(&x[0], &x[1].detach()));
    case("mse_loss_both", |x| F::mse_loss(&x[0], &x[1]));
    case("l1_loss", |x| F::l1_loss(&x[0], &x[1].detach()));
    case("huber_loss", |x| F::huber_loss(&x[0], &x[1].detach()));
    case("bce", |x| F::binary_cross_entropy_with_logits(&x[0], &x[1].detach()));
}

#[test]
fn convolutions() {
    case("conv1d", |x| F::conv1d(&x[0], &x[1], None, 2, 1, 2, 1));
    case("conv1d_groups", |x| F::conv1d(&x[0], &x[1], None, 1, 0, 1, 2));
    case("conv2d", |x| F::conv2d(&x[0], &x[1], None, 2, 1, 1, 1));
    case("conv2d_groups", |x| F::conv2d(&x[0], &x[1], None, 1, 0, 2, 2));
    case("conv_transpose1d", |x| F::conv_transpose1d(&x[0], &x[1], None, 2, 1, 1, 2, 1));
    case("conv_transpose2d", |x| F::conv_transpose2d(&x[0], &x[1], None, 2, 1, 1, 1, 2));
}

#[test]
fn resizing() {
    case("max_pool2d", |x| x[0].max_pool2d(2));
    case("max_pool2d_with_stride", |x| x[0].max_pool2d_with_stride((3, 2), (1, 2)));
    case("avg_pool2d", |x| x[0].avg_pool2d(2));
    case("avg_pool2d_with_stride", |x| x[0].avg_pool2d_with_stride((3, 2), (2, 1)));
    case("upsample_nearest1d", |x| x[0].upsample_nearest1d(7));
    case("upsample_nearest2d", |x| x[0].upsample_nearest2d(5, 4));
    case("upsample_skip", |x| x[0].upsample_nearest2d(6, 4)?.sum_all()? + x[0].sum_all());
    case("bilinear", |x| x[0].upsample_bilinear2d(5, 3, false));
    case("bilinear_corners", |x| x[0].upsample_bilinear2d(4, 7, true));
    case("bilinear_scale", |x| x[0].upsample_bilinear2d_with_scale(1.5, 2.5, false));
}
