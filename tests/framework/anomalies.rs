use crate::fails;
use tealight::autograd::detect_anomaly;
use tealight::{mlp::Mlp, prelude::*, randn};

fn place(line: u32) -> String {
    format!("anomalies.rs:{line}:")
}

#[test]
fn the_first_bad_number_is_traced_to_its_operation_and_line() -> Result<()> {
    let x = Tensor::new(&[0f32, 4.], &Device::Cpu)?.with_grad()?;
    let (root, line) = (x.sqrt()?, line!());
    fails(detect_anomaly(|| (&root * 2.)?.backward()), &["sqrt", "backward pass", &place(line)]);
    let (result, line) = (detect_anomaly(|| (&x - 1.)?.log()?.exp()), line!());
    fails(result, &["log", "NaN", "forward pass", &place(line)]);
    fails(detect_anomaly(|| 1. / &x), &["inf", &place(line!())]);
    // Outside, such numbers pass; and inside, a mask's minus infinity is meant.
    assert!(root.backward().is_ok());
    detect_anomaly(|| x.masked_fill(&x.eq(0.)?, f64::NEG_INFINITY)?.softmax(0)?.backward())
        .map(drop)
}

#[test]
fn the_line_is_the_users_innermost() -> Result<()> {
    #[derive(Module)]
    struct Logarithm;

    const INNER: u32 = line!() + 4;

    impl Forward for Logarithm {
        fn forward(&self, x: &Tensor) -> Result<Tensor> {
            x.abs()?.neg()?.log()
        }
    }

    let (x, mlp) = (randn((3, 2))?, Mlp::new(&[2, 4, 2], nn::Activation::Relu)?);
    let net = nn::Sequential::new().add(nn::Linear::new(2, 2)?).add(Logarithm);
    fails(detect_anomaly(|| net.forward(&x)), &["log", &place(INNER)]);

    nn::init::constant(&mlp.layers()[1].weight, f64::INFINITY)?;
    let net = nn::Sequential::new().add(nn::LayerNorm::new(2)?).add(mlp);
    fails(detect_anomaly(|| net.forward(&x)), &["linear", &place(line!())]);
    let huge = (x.ones_like()? * 1e30)?;
    fails(detect_anomaly(|| F::mse_loss(&huge, &x)), &["mse_loss", &place(line!())]);
    fails(detect_anomaly(|| (&x * 1e30)?.var(0)), &["inf", &place(line!())]);
    Ok(())
}

#[test]
fn clipping_names_the_parameter_whose_gradient_is_not_finite() -> Result<()> {
    let net = nn::Linear::new(2, 1)?;
    let mut grads = (net.weight.sum_all()? + net.bias.as_ref().unwrap() / 0.)?.backward()?;
    fails(optim::clip_grad_norm(&net.parameters(), &mut grads, 1.), &["\"bias\"", "inf"]);
    Ok(())
}
