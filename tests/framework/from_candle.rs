use crate::{fails, largest_gap, nudge, numbers, weights};
use candle_nn::{VarBuilder, VarMap};
use tealight::autograd::grad;
use tealight::{candle, prelude::*, randn};

fn layer() -> Result<(candle_nn::Linear, VarMap)> {
    let vars = VarMap::new();
    let builder = VarBuilder::from_varmap(&vars, DType::F32, &Device::Cpu);
    Ok((candle_nn::linear(3, 3, builder.pp("fc"))?, vars))
}

fn net() -> Result<nn::FromCandle> {
    layer().and_then(|(layer, vars)| nn::FromCandle::new(layer, &vars))
}

#[test]
fn a_candle_nn_model_trains_freezes_and_saves() -> Result<()> {
    let (both, other, x) =
        (nn::Sequential::new().add(nn::Linear::new(3, 3)?), net()?, randn((4, 3))?);
    let net = std::sync::Arc::new(net()?);
    let both = both.add(net.clone());
    assert!(net.state_dict()?.keys().eq(["fc.bias", "fc.weight"]));
    let (before, mut opt) = (weights(&net), optim::Adam::new(both.parameters(), 0.1)?);
    net.freeze();
    nudge(&both, &x, &mut opt)?;
    assert_eq!(weights(&net), before);
    net.unfreeze();
    nudge(&both, &x, &mut opt)?;
    assert_ne!(weights(&net), before);

    other.load_bytes(&net.to_bytes()?)?;
    assert_eq!(numbers(&other.forward(&x)?), numbers(&net.forward(&x)?));
    fails(net.to_dtype(DType::F64), &["fc.bias", "VarBuilder"]);
    Ok(())
}

#[test]
fn its_gradients_are_those_of_the_same_layer_even_when_shared() -> Result<()> {
    let (layer, vars) = layer()?;
    let twins = (nn::FromCandle::new(layer.clone(), &vars)?, nn::FromCandle::new(layer, &vars)?);
    let [bias, weight] = &twins.parameters()[..] else { panic!("the twins share two parameters") };
    let (x, upstream) = (randn((4, 3))?.with_grad()?, randn((4, 3))?);
    let own = |x: &Tensor| F::linear(x, weight, Some(bias));
    let expected = (own(&own(&x)?)? * &upstream)?.backward()?;
    let found = (x.apply(&twins.0)?.apply(&twins.1)? * &upstream)?.backward()?;
    for leaf in [&x, weight, bias] {
        assert!(
            largest_gap(&numbers(found.get(leaf).unwrap()), &numbers(expected.get(leaf).unwrap()))
                < 1e-4
        );
    }
    Ok(())
}

#[test]
fn what_candle_cannot_do_is_an_error() -> Result<()> {
    let (net, x) = (net()?, randn((4, 3))?);
    let slope = grad(|x| net.forward(x)?.sum_all(), &x)?;
    fails(slope.sqr()?.backward(), &["FromCandle", "second derivative"]);

    let stale = net.forward(&x)?;
    nudge(&net, &x, &mut optim::Sgd::new(net.parameters(), 0.1)?)?;
    fails(stale.backward(), &["fc.", "has been changed"]);

    let cut = |x: &candle::Tensor| candle_nn::ops::softmax_last_dim(x);
    let cut = nn::FromCandle::new(cut, &VarMap::new())?;
    fails(cut.forward(&x.with_grad()?)?.backward(), &["FromCandle", "no gradient"]);
    Ok(())
}
