use crate::{fails, largest_gap, nudge, numbers, weights};
use tealight::{Buffer, manual_seed, prelude::*, randn};

fn keys(module: &impl Module) -> Vec<String> {
    module.named_parameters().into_iter().map(|(name, _)| name).collect()
}

fn scalar(value: f32) -> Parameter {
    Parameter::new(Tensor::new(&[value], &Device::Cpu).unwrap()).unwrap()
}

#[derive(Module)]
struct Xor {
    hidden: nn::Linear,
    out: nn::Linear,
}

impl Forward for Xor {
    fn forward(&self, x: &Tensor) -> Result<Tensor> {
        self.out.forward(&F::tanh(&self.hidden.forward(x)?)?)
    }
}

#[test]
fn xor_is_solved_from_fifty_seeds_and_a_seed_repeats_its_bits() -> Result<()> {
    let (x, y) = tealight::data::toy::gate(|a, b| a ^ b)?;
    let train = |seed| {
        manual_seed(seed);
        let net = Xor { hidden: nn::Linear::new(2, 8)?, out: nn::Linear::new(8, 1)? };
        let mut opt = optim::Adam::new(net.parameters(), 0.05)?;
        for _ in 0..500 {
            opt.step(&F::binary_cross_entropy_with_logits(&net.forward(&x)?, &y)?.backward()?)?;
        }
        assert_eq!(numbers(&net.forward(&x)?.gt(0.)?), [0., 1., 1., 0.], "seed {seed}");
        Result::<_>::Ok(weights(&net))
    };
    let runs = (0..50).map(train).collect::<Result<Vec<_>>>()?;
    assert_eq!(runs[7], train(7)?);
    assert_ne!(runs[7], runs[8]);
    Ok(())
}

#[test]
fn the_derive_names_everything_in_field_order() -> Result<()> {
    #[derive(Module)]
    struct Pair<T>(T, Option<T>);

    #[derive(Module)]
    enum Tree {
        Empty,
        Leaf(Parameter),
        Fork { left: Box<Tree>, right: Box<Tree> },
    }

    #[derive(Module)]
    struct All<const N: usize> {
        r#type: Parameter,
        list: Vec<Pair<Parameter>>,
        array: [Tree; N],
        count: Buffer,
        plain: (usize, String),
        #[module(skip)]
        _notes: std::time::Duration,
        #[module(flatten)]
        inner: nn::Linear,
    }

    let leaf = Box::new(Tree::Leaf(scalar(1.)));
    let all = All {
        r#type: scalar(2.),
        list: vec![Pair(scalar(3.), None), Pair(scalar(4.), Some(scalar(5.)))],
        array: [Tree::Empty, Tree::Fork { left: Box::new(Tree::Empty), right: leaf }],
        count: Buffer::new(Tensor::new(0i64, &Device::Cpu)?)?,
        plain: (1, "text".into()),
        _notes: Default::default(),
        inner: nn::Linear::new(1, 1)?,
    };
    let names = ["type", "list.0.0", "list.1.0", "list.1.1", "array.1.right.0", "weight", "bias"];
    assert_eq!(keys(&all), names);
    assert!(all.state_dict()?.contains_key("count"));
    Ok(())
}

#[test]
fn a_tied_weight_is_listed_once_moves_once_and_stays_tied() -> Result<()> {
    let weight = scalar(1.);
    let tied = [weight.clone(), weight];
    assert_eq!(keys(&tied), ["0"]);
    assert!(tied.state_dict()?.keys().eq(["0", "1"]));
    let mut opt = optim::Sgd::new(tied.clone(), 0.125)?;
    for (dtype, expected) in [(DType::F32, 0.75), (DType::F64, 0.5), (DType::F32, 0.25)] {
        tied.to_dtype(dtype)?;
        opt.step(&(&*tied[0] + &*tied[1])?.backward()?)?;
        assert_eq!((tied[1].dtype(), weights(&tied)), (dtype, vec![expected; 2]));
    }
    Ok(())
}

#[test]
fn training_leaves_an_earlier_state_dict_alone() -> Result<()> {
    manual_seed(0);
    let net = nn::Sequential::new().add(nn::Linear::new(3, 2)?).add(nn::BatchNorm1d::new(2)?);
    let (before, state) = (weights(&net), net.state_dict()?);
    let mut opt = optim::Adam::new(net.parameters(), 0.1)?;
    for _ in 0..2 {
        nudge(&net, &randn((4, 3))?, &mut opt)?;
        assert_ne!(weights(&net), before);
        net.load_state_dict(&state)?;
        assert_eq!(weights(&net), before);
    }
    Ok(())
}

#[test]
fn dropout_scales_what_it_keeps_and_follows_the_mode() -> Result<()> {
    manual_seed(0);
    let net = nn::Sequential::new().add(nn::Sequential::new().add(nn::Dropout::new(0.75)?));
    let ones = Tensor::ones(10_000, DType::F32, &Device::Cpu)?;
    net.eval();
    assert_eq!(numbers(&net.forward(&ones)?), numbers(&ones));
    net.train();
    let dropped = numbers(&net.forward(&ones)?);
    assert!(dropped.iter().all(|value| [0., 4.].contains(value)));
    assert!((dropped.iter().sum::<f64>() / 10_000. - 1.).abs() < 0.07);
    assert_ne!(dropped, numbers(&net.forward(&ones)?));
    Ok(())
}

#[test]
fn the_summary_has_shapes_and_counts() -> Result<()> {
    let net = (nn::Linear::new(3, 2)?, nn::BatchNorm1d::new(2)?);
    net.0.freeze();
    let summary = net.summary().split_whitespace().collect::<Vec<_>>().join(" ");
    assert!(summary.contains("0.weight [2, 3] 6 frozen"), "{summary}");
    assert!(summary.contains("1.running_var [2] 2 buffer"), "{summary}");
    assert!(summary.ends_with("12 parameters, 4 trainable"), "{summary}");
    Ok(())
}

#[test]
fn a_copy_stays_apart_and_an_average_moves_by_its_share() -> Result<()> {
    let build = || {
        Result::<_>::Ok(
            nn::Sequential::new().add(nn::Linear::new(3, 2)?).add(nn::BatchNorm1d::new(2)?),
        )
    };
    let (online, target) = (build()?, build()?);
    target.copy_from(&online)?;
    let before = weights(&target);
    assert_eq!(before, weights(&online));
    target.eval();
    nudge(&online, &randn((4, 3))?, &mut optim::Sgd::new(online.parameters(), 0.5)?)?;
    assert_eq!(weights(&target), before);

    target.lerp_from(&online, 0.25)?;
    let mut expected =
        Vec::from_iter(before.iter().zip(weights(&online)).map(|(a, b)| 0.75 * a + 0.25 * b));
    // The count of batches comes after 8 numbers of the first layer and 2 of the second.
    expected[10] = 1.;
    assert!(largest_gap(&weights(&target), &expected) < 1e-6);

    let before = weights(&target);
    let other = nn::Sequential::new().add(nn::Linear::new(4, 2)?).add(nn::BatchNorm1d::new(2)?);
    fails(target.copy_from(&other), &["0.weight [2, 3]", "0.weight [2, 4]"]);
    fails(target.lerp_from(&online, 1.5), &["1.5", "0 to 1"]);
    assert_eq!(weights(&target), before);
    Ok(())
}

#[test]
fn a_layer_is_shared_through_an_arc() -> Result<()> {
    let layer = std::sync::Arc::new(nn::Linear::without_bias(1, 1)?);
    nn::init::constant(&layer.weight, 3.)?;
    let twice = nn::Sequential::new().add(layer.clone()).add(layer.clone());
    assert_eq!(keys(&twice), ["0.weight"]);
    let grads = twice.forward(&Tensor::new(&[1f32], &Device::Cpu)?)?.backward()?;
    assert_eq!(numbers(layer.weight.grad(&grads).unwrap()), [6.]);
    Ok(())
}

#[test]
fn a_constant_keeps_its_digits_and_a_missing_count_of_batches_is_no_fault() -> Result<()> {
    let norm = nn::BatchNorm1d::new(1)?;
    norm.to_dtype(DType::F64)?;
    nn::init::constant(&norm.weight, 0.1)?;
    let mut state = norm.state_dict()?;
    state.remove("num_batches_tracked").unwrap();
    nn::init::constant(&norm.weight, 1.)?;
    norm.load_state_dict(&state)?;
    assert_eq!(numbers(&norm.weight), [0.1]);
    Ok(())
}

#[test]
fn an_unsaved_buffer_moves_with_its_module_and_is_in_no_file() -> Result<()> {
    let build = || Result::<_>::Ok((nn::Linear::new(2, 2)?, Buffer::unsaved(randn(3)?)?));
    let (saved, loaded) = (build()?, build()?);
    let own = numbers(&loaded.1);
    assert!(saved.state_dict()?.keys().eq(["0.bias", "0.weight"]));
    loaded.load_bytes(&saved.to_bytes()?)?;
    loaded.copy_from(&saved)?;
    loaded.to_dtype(DType::F64)?;
    assert_eq!((loaded.1.dtype(), numbers(&loaded.1)), (DType::F64, own));
    assert_eq!((weights(&loaded), loaded.parameters().len()), (weights(&saved), 2));
    Ok(())
}

#[test]
fn a_renamed_field_and_a_closure_keep_pytorchs_keys() -> Result<()> {
    #[derive(Module)]
    struct Attention {
        #[module(rename = "self")]
        own: nn::Sequential,
        #[module(rename = "output.LayerNorm")]
        norm: nn::RmsNorm,
    }

    let own = nn::Sequential::new().add_fn(|x| x * 2.).add(nn::Linear::without_bias(3, 2)?);
    let net = Attention { own, norm: nn::RmsNorm::new(2)? };
    assert_eq!(keys(&net), ["self.1.weight", "output.LayerNorm.weight"]);
    let x = randn((4, 3))?;
    let expected = (&x * 2.)?.matmul(&net.parameters()[0].t()?)?;
    assert!(largest_gap(&numbers(&net.own.forward(&x)?), &numbers(&expected)) < 1e-6);
    let summary = net.own.summary_for(&x)?;
    assert!(summary.lines().any(|row| row.contains("Function") && row.ends_with("[4, 3]")));
    Ok(())
}

#[test]
fn each_norm_takes_an_eps() -> Result<()> {
    // Along either dimension the mean is 0 and the variance 1, so each divides by √(1 + 3).
    let x = Tensor::new(&[[1f32, -1.], [-1., 1.]], &Device::Cpu)?;
    let images = x.reshape((2, 2, 1, 1))?;
    for y in [
        nn::LayerNorm::new(2)?.eps(3.).forward(&x)?,
        nn::RmsNorm::new(2)?.eps(3.).forward(&x)?,
        nn::BatchNorm1d::new(2)?.eps(3.).forward(&x)?,
        nn::BatchNorm2d::new(2)?.eps(3.).forward(&images)?,
        nn::InstanceNorm2d::new(1)?.eps(3.).forward(&x.reshape((2, 1, 2, 1))?)?,
        nn::GroupNorm::new(1, 2)?.eps(3.).forward(&images)?,
    ] {
        assert!(largest_gap(&numbers(&y), &[0.5, -0.5, -0.5, 0.5]) < 1e-6);
    }
    Ok(())
}
