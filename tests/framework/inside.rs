//! The graph of the tape, and the summary of a module.

use crate::weights;
use tealight::autograd::graph;
use tealight::plot::{Figure, GradientSizes, Tape};
use tealight::{mlp::Mlp, prelude::*, randn};

fn rows(summary: &str) -> Vec<String> {
    summary.lines().map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[test]
fn the_graph_has_names_shapes_values_and_gradients() -> Result<()> {
    let net = nn::Sequential::new().add(nn::Linear::without_bias(2, 1)?);
    net.parameters()[0].set(&Tensor::new(&[[3f32, -1.]], &Device::Cpu)?)?;
    let x = Tensor::new(&[[1f32, 0.5]], &Device::Cpu)?;
    let z = net.forward(&x)?;
    let text = graph(&z.sqr()?.sum_all()?).label(&z, "z").label(&x, "input").to_string();
    for part in [
        r#"n0 [label="sum []\nvalue 6.25\ngrad 1""#,
        r#"n2 [label="z\nlinear [1, 1]\nvalue 2.5\ngrad 5""#,
        r#"n3 [label="input\nconstant [1, 2]\nvalue 1 0.5""#,
        r#"n4 [label="0.weight\nparameter [1, 2]\nvalue 3 -1\ngrad 5 2.5""#,
        "n1 -> n0;\n  n2 -> n1;\n  n3 -> n2;\n  n4 -> n2;\n}",
    ] {
        assert!(text.contains(part), "{part} is not in {text}");
    }
    assert!(graph(&x).to_string().contains("constant [1, 2]"));
    let large = graph(&randn((3, 3))?.with_grad()?.exp()?).to_string();
    assert!(large.contains("exp [3, 3]\"") && !large.contains("value"), "{large}");
    Ok(())
}

#[test]
fn a_label_stays_text() -> Result<()> {
    let x = randn(1)?.with_grad()?;
    let graph = graph(&x.exp()?).label(&x, "<b>\"\\n&lt;\u{1b}");
    assert!(graph.to_string().contains(r#"label="<b>\"\\n&amp;lt;\\u{1b}\nleaf"#), "{graph}");
    assert!(Tape::new(&graph).svg().contains(r#">&lt;b&gt;"\n&amp;lt;\u{1b}</text>"#));
    Ok(())
}

#[test]
fn a_large_tape_is_cut_short_with_a_note() -> Result<()> {
    let (x, w) = (randn(2)?.with_grad()?, randn(2)?.with_grad()?);
    let graph = graph(&(0..2000).try_fold(x, |x, _| (x * &w)?.tanh())?);
    let text = graph.to_string();
    assert_eq!(text.matches("[label=").count(), 101);
    assert!(text.contains("cut short: 3902 more"), "{text}");
    assert!(Tape::new(&graph).svg().contains("cut short: 3902 more"));
    Ok(())
}

#[test]
fn gradient_sizes_have_a_point_for_each_layer() -> Result<()> {
    let net = Mlp::new(&[2; 8], nn::Activation::Sigmoid)?;
    let grads = net.forward(&randn((4, 2))?)?.backward()?;
    let svg =
        Figure::new(1).panel(GradientSizes::new("Sizes").curve("deep", &net, &grads)?).svg()?;
    let points = |line: &str| line.split("points=\"").nth(1).map(|it| it.matches(',').count());
    assert!(svg.lines().filter_map(points).any(|count| count == 7), "{svg}");
    Ok(())
}

#[test]
fn the_summary_names_each_layer_with_its_settings_and_output() -> Result<()> {
    #[derive(Module)]
    struct Halve {
        parts: usize,
    }

    impl Forward for Halve {
        fn forward(&self, x: &Tensor) -> Result<Tensor> {
            x.narrow(1, 0, x.dim(1)? / self.parts)
        }
    }

    let net = nn::Sequential::new()
        .add(nn::Flatten)
        .add(Mlp::new(&[6, 8, 4], nn::Activation::LeakyRelu(0.1))?.dropout(0.25)?)
        .add(Halve { parts: 2 })
        .add(nn::BatchNorm1d::new(2)?);
    let before = weights(&net);
    let found = rows(&net.summary_for(&randn((5, 2, 3))?)?);
    let expected = [
        "Sequential [5, 2]",
        "0 Flatten [5, 6]",
        "1 Mlp [5, 4]",
        "1.0 Linear(in_features=6, out_features=8) [5, 8]",
        "1.0.weight [8, 6] 48",
        "1.0.bias [8] 8",
        "1.1 LeakyRelu(0.1) [5, 8]",
        "1.2 Dropout(p=0.25) [5, 8]",
        "1.3 Linear(in_features=8, out_features=4) [5, 4]",
        "1.3.weight [4, 8] 32",
        "1.3.bias [4] 4",
        "2 Halve(parts=2) [5, 2]",
    ];
    assert_eq!(found[1..13], expected);
    assert!(
        found[13].starts_with("3 BatchNorm1d(") && found[13].ends_with("[5, 2]"),
        "{}",
        found[13]
    );
    assert!(rows(&net.summary()).contains(&"1.2 Dropout(p=0.25)".into()));
    assert!(
        format!("{net:?}")
            .starts_with("Sequential {0: Flatten, 1: Mlp, 2: Halve(parts=2), 3: BatchNorm1d(")
    );

    // It has changed nothing, and the model still trains.
    assert_eq!(weights(&net), before);
    net.forward(&randn((5, 6))?)?;
    assert_ne!(weights(&net), before);
    Ok(())
}

#[test]
fn image_and_sequence_layers_show_their_settings() -> Result<()> {
    let net = nn::Sequential::new()
        .add(nn::Conv1d::new(2, 3, 3)?.stride(2))
        .add(nn::MaxPool1d::new(2)?)
        .add(nn::Lstm::new(2, 4)?.batch_first())
        .add(nn::TransformerEncoderLayer::new(4, 2, 8)?.batch_first());
    let found = rows(&net.summary_for(&randn((5, 2, 9))?)?);
    for (start, setting, output) in [
        ("0 Conv1d(", "stride=2", "[5, 3, 4]"),
        ("1 MaxPool1d(", "=2", "[5, 3, 2]"),
        ("2 Lstm(", "batch_first=true", "[5, 3, 4]"),
        ("3.self_attn MultiheadAttention(", "heads=2", ""),
        ("3.linear1 Linear(", "out_features=8", "[5, 3, 8]"),
    ] {
        let is_it =
            |row: &String| row.starts_with(start) && row.contains(setting) && row.ends_with(output);
        assert!(found.iter().any(is_it), "{start} is not right in {found:#?}");
    }
    Ok(())
}
