//! Inference keeps prepared copies of its weights, and reads half precision as it is. Neither shows in a result.

use allocation_counter::measure;
use tealight::nn::{Activation::Relu, Conv2d, Flatten, Linear, Sequential};
use tealight::{no_grad, prelude::*, randn};

fn numbers(x: &Tensor) -> Result<Vec<f32>> {
    x.to_dtype(DType::F32)?.flatten_all()?.to_vec1()
}

fn net() -> Result<Sequential> {
    let net = Sequential::new().add(Conv2d::new(16, 16, 3)?.padding(1)).add(Relu);
    Ok(net.add(nn::AdaptiveAvgPool2d::new(2)?).add(Flatten).add(Linear::new(64, 70)?))
}

#[test]
fn inference_follows_every_kind_of_write() -> Result<()> {
    // The larger images take Winograd's route, which has a copy of its own.
    let (net, inputs) = (net()?, [randn((6, 16, 4, 4))?, randn((6, 16, 8, 8))?]);
    let mut opt = optim::Sgd::new(net.parameters(), 0.1)?;
    let mut before = Vec::new();
    for write in ["none", "step", "load", "set", "move", "Candle", "Candle again"] {
        match write {
            "step" => opt.step(&net.forward(&inputs[0])?.sum_all()?.backward()?)?,
            "load" => net.load_state_dict(&self::net()?.state_dict()?)?,
            "set" => net.parameters().iter().try_for_each(|it| it.set(&(&**it * 0.5)?))?,
            "move" => net.to_dtype(DType::BF16).and_then(|()| net.to_dtype(DType::F32))?,
            "none" => {}
            _ => {
                for it in net.parameters() {
                    it.to_candle().slice_set(&randn(it.shape())?.to_candle(), 0, 0)?
                }
            }
        }
        // A tracked pass reads the weights themselves.
        let expected = [numbers(&net.forward(&inputs[0])?)?, numbers(&net.forward(&inputs[1])?)?];
        for turn in 0..6 {
            let y = no_grad(|| net.forward(&inputs[turn % 2]))?;
            assert_eq!(numbers(&y)?, expected[turn % 2], "after {write}, in turn {turn}");
        }
        assert_ne!(std::mem::replace(&mut before, expected[0].clone()), expected[0], "{write}");
    }
    Ok(())
}

#[test]
fn a_copy_is_made_once_and_goes_with_the_next_write() -> Result<()> {
    let (layer, x) = (Linear::new(256, 256)?, randn((8, 256))?);
    let infer = || measure(|| drop(no_grad(|| layer.forward(&x)).unwrap()));
    let (_first, second, third) = (infer(), infer(), infer());
    assert!(
        second.bytes_current >= 256 << 10 && third.bytes_total < 32 << 10,
        "{second:?} {third:?}"
    );
    let zeros = layer.weight.zeros_like()?;
    assert!(measure(|| layer.weight.set(&zeros).unwrap()).bytes_current <= -256 << 10);
    Ok(())
}

#[test]
fn half_precision_weights_are_not_widened_whole() -> Result<()> {
    for (dtype, rows) in [(DType::BF16, 1), (DType::F16, 2), (DType::BF16, 9)] {
        let (layer, x) =
            (Linear::new(128, 2048)?, randn((rows, 128))?.to_dtype(dtype)?.with_grad()?);
        layer.to_dtype(dtype)?;
        layer.forward(&x)?;
        let most = measure(|| drop(layer.forward(&x).unwrap())).bytes_max;
        assert!(most < 1 << 18, "{most} bytes, where the weight in f32 has 2²⁰");

        let leaves = [&x, &*layer.weight, layer.bias.as_deref().unwrap()];
        let wide = leaves.map(|it| it.to_dtype(DType::F32).unwrap());
        let (own, plain) =
            (layer.forward(&x)?, F::linear(&wide[0], &wide[1], Some(&wide[2]))?.to_dtype(dtype)?);
        assert_eq!(numbers(&own)?, numbers(&plain)?);
        let (own, plain) = (own.sqr()?.sum_all()?.backward()?, plain.sqr()?.sum_all()?.backward()?);
        for leaf in leaves {
            let (own, plain) = (own.get(leaf).unwrap(), plain.get(leaf).unwrap());
            assert!(own.isclose(plain, 0.01, 1e-4)?.all_all()?.to_scalar::<u8>()? == 1);
        }
    }
    Ok(())
}
