use crate::helper::{assert_within, fails, layer, numbers, recorded};
use tealight::{mlp::Mlp, nn::init, prelude::*};

fn evaluating<M: Module>(module: M) -> M {
    module.eval();
    module
}

#[test]
fn dense_layers() -> Result<()> {
    layer("linear", nn::Linear::new(19, 7)?)?;
    layer("linear_3d", nn::Linear::new(5, 3)?)?;
    layer("linear_without_bias", nn::Linear::without_bias(5, 3)?)?;
    layer("mlp", Mlp::new(&[5, 9, 3], nn::Activation::Relu)?)?;
    let hidden = nn::Sequential::new().add(nn::Linear::new(5, 9)?).add(nn::Activation::Relu);
    layer("mlp", hidden.add(nn::Linear::new(9, 3)?))
}

#[test]
fn normalisation() -> Result<()> {
    layer("layer_norm", nn::LayerNorm::new(6)?)?;
    layer("batch_norm", nn::BatchNorm1d::new(4)?)?;
    layer("batch_norm_3d", nn::BatchNorm1d::new(4)?)?;
    layer("batch_norm_eval", evaluating(nn::BatchNorm1d::new(4)?))
}

#[test]
fn other_layers() -> Result<()> {
    layer("embedding", nn::Embedding::new(5, 3)?)?;
    layer("flatten", nn::Flatten)?;
    layer("dropout_eval", evaluating(nn::Dropout::new(0.5)?))?;
    layer("dropout_all", nn::Dropout::new(1.)?)
}

#[test]
fn initial_weights_have_pytorchs_distributions() -> Result<()> {
    fn distributed(case: &str, values: &Tensor) {
        let quantiles = numbers(&recorded(&format!("init_{case}/quantiles"), DType::F32));
        let values = numbers(values);
        for (quantile, share) in quantiles.into_iter().zip([0.01f64, 0.25, 0.5, 0.75, 0.99]) {
            let below = values.iter().filter(|&&v| v < quantile).count() as f64 / 60_000.;
            // Four standard errors of the difference between two samples.
            let doubt = 4. * (2. * share * (1. - share) / 60_000.).sqrt();
            assert!((below - share).abs() < doubt, "{case}: {below} is not {share}");
        }
    }
    tealight::manual_seed(0);
    let w = nn::Linear::new(200, 300)?.weight;
    distributed("linear_weight", &w);
    distributed("linear_bias", &nn::Linear::new(4, 60_000)?.bias.unwrap());
    distributed("embedding", &nn::Embedding::new(300, 200)?.weight);
    distributed("rand", &tealight::rand(60_000)?);
    init::uniform(&w, -1., 3.).map(|()| distributed("uniform", &w))?;
    init::normal(&w, 1., 2.).map(|()| distributed("normal", &w))?;
    init::xavier_uniform(&w, 2.).map(|()| distributed("xavier_uniform", &w))?;
    init::xavier_normal(&w, 2.).map(|()| distributed("xavier_normal", &w))?;
    init::kaiming_uniform(&w, 0.5).map(|()| distributed("kaiming_uniform", &w))?;
    init::orthogonal(&w, 2.).map(|()| distributed("orthogonal", &w))?;
    init::kaiming_normal(&w, 0.).map(|()| distributed("kaiming_normal", &w))
}

#[test]
fn orthogonal_weights_are_orthogonal() -> Result<()> {
    tealight::manual_seed(0);
    for dims in [&[1, 1][..], &[7, 3], &[3, 2, 2, 5], &[150, 150]] {
        let weight = Parameter::new(tealight::randn(dims)?)?;
        init::orthogonal(&weight, 3.)?;
        let w = weight.flatten_from(1)?;
        let products = if w.dim(0)? < w.dim(1)? { w.matmul(&w.t()?) } else { w.t()?.matmul(&w) }?;
        let expected = (Tensor::eye(products.dim(0)?, DType::F32, &Device::Cpu)? * 9.)?;
        assert_within("the products", &products, &expected, 0., 1e-5);
    }
    fails(init::orthogonal(&Parameter::new(tealight::randn(3)?)?, 1.), &["[3]", "not a matrix"]);
    Ok(())
}
