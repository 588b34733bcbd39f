//! Numbers that follow a free size, in the ways that models compute them.

use crate::runtimes::in_both;
use tealight::{prelude::*, randn};
use tealight_onnx::Export;

type Body = fn(&Tensor, usize, usize) -> Result<Tensor>;

#[test]
fn formulas_hold_at_sizes_that_no_trace_had() -> anyhow::Result<()> {
    let bodies: [(&str, Body); 10] = [
        ("product", |x, b, t| x.reshape((b * t, 2, 2))?.reshape((b, 2 * t, 2))),
        ("shifted", |x, _, t| x.narrow(1, 1, t - 1)? - x.narrow(1, 0, t - 1)),
        ("last", |x, _, _| x.i((.., -1))),
        ("recent", |x, _, t| x.narrow(1, t - t.min(5), t.min(5))),
        ("half", |x, _, t| x.narrow(1, t / 2, t - t / 2)),
        ("scaled", |x, b, t| (x / (t as f32).sqrt())? + 1. / (b * t) as f64),
        ("spread", |x, _, _| x.mean_keepdim((0, 1))?.broadcast_add(&x.sum_keepdim(1)?)),
        ("positions", |x, _, t| {
            x + Tensor::arange(1f32, t as f32 + 1., x.device())?.unsqueeze(1)?.sin()
        }),
        ("triangle", |x, _, t| Tensor::tril2(t, DType::F32, x.device())?.matmul(x)),
        ("every_other", |x, b, _| {
            Tensor::cat(&[x.i(s![.., ..;2])?, Tensor::ones((b, 1, 4), DType::F32, x.device())?], 1)
        }),
    ];
    for (name, body) in bodies {
        let forward = |x: &Tensor| body(x, x.dim(0)?, x.dim(1)?);
        let export =
            Export::of(&nn::Identity).input("x", &randn((1, 12, 4))?, &[(0, "batch"), (1, "time")]);
        let model = export.run(["y"], |x| Ok([forward(&x[0])?]))?;
        let trial = |(batch, time)| {
            randn((batch, time, 4)).and_then(|x| Ok((vec![x.clone()], vec![forward(&x)?])))
        };
        let trials =
            [(1, 4), (7, 9), (4, 100)].map(trial).into_iter().collect::<Result<Vec<_>>>()?;
        in_both(&format!("sizes_{name}"), &model, &trials).map_err(|fault| fault.context(name))?;
    }
    Ok(())
}
