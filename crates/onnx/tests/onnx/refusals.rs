//! What would make a wrong file is an error, with the operation, the line and a remedy.

use tealight::autograd::{Function, Operation, Outputs};
use tealight::{Buffer, prelude::*, randn};
use tealight_onnx::{Export, Model, export};

fn exported(forward: impl Fn(&Tensor) -> Result<Tensor>) -> Result<Model> {
    Export::of(&nn::Identity)
        .input("x", &randn((4, 3))?, &[(0, "batch")])
        .run(["y"], |x| Ok([forward(&x[0])?]))
}

#[track_caller]
fn fails(result: Result<Model>, phrases: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(phrases.iter().all(|phrase| message.contains(phrase)), "{phrases:?}: {message}");
}

/// The error also names the line of this call.
#[track_caller]
fn refused(forward: fn(&Tensor) -> Result<Tensor>, phrases: &[&str]) {
    let line = format!("refusals.rs:{}:", std::panic::Location::caller().line());
    fails(exported(forward), &[phrases, &[&line]].concat())
}

#[test]
fn reading_what_depends_on_the_input() {
    refused(|x| x * x.sum_all()?.to_scalar::<f32>()?, &["to_scalar", "where_cond"]);
    refused(|x| x * x.to_vec2::<f32>().map_or(1, |rows| rows.len()), &["to_vec2"]);
    refused(|x| Ok(x.to_candle().exp()?.into()), &["to_candle"]);
    refused(|x| if x.allclose(x)? { x.exp() } else { x.sin() }, &["to_scalar"]);
    assert!(
        exported(|x| x * Tensor::eye(3, DType::F32, x.device())?.trace()?.to_scalar::<f32>()?)
            .is_ok()
    );
}

#[test]
fn a_size_that_depends_on_values() {
    refused(|x| x.nonzero(), &["nonzero", "masked_fill"]);
    refused(|x| x.i(&x.gt(0)?), &["size of its result"]);
}

#[test]
fn a_graph_that_changes_with_a_free_size() {
    refused(|x| if x.dim(0)? > 6 { x.exp() } else { x.sin() }, &["batch = 8", "fixed"]);
    refused(|x| if x.dim(0)? == 1 { x.exp() } else { x.sin() }, &["batch = 1"]);
    refused(|x| (0..x.dim(0)?).try_fold(x.clone(), |x, _| x.tanh()), &["tanh", "loop"]);
    refused(|x| x * (x.dim(0)? as f64).sin(), &["no simple formula"]);
    refused(|x| x + Tensor::new(x.dim(0)? as f32, x.device()), &["a table"]);
    fails(exported(|x| x.reshape((4, 3))), &["\"batch\"", "[4]", "cannot reshape"]);
}

#[test]
fn randomness() {
    refused(|x| x + x.randn_like(0., 1.), &["random", "an input"]);
    refused(|x| F::dropout(x, 0.5, true), &["random"]);
    refused(|x| x.softmax(1)?.multinomial(1, true), &[]);
}

#[test]
fn an_operation_with_no_onnx_form() {
    struct Cube;

    impl Operation for Cube {
        fn name(&self) -> &'static str {
            "cube"
        }

        fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
            Ok(x[0].pow(3)?.into())
        }
    }

    refused(|x| x.lgamma(), &["lgamma", "no operator"]);
    assert!(
        exported(|x| Cube.call(&[x])? + Tensor::ones(3, DType::F32, x.device())?.lgamma()?).is_ok()
    );
    let in_candle =
        Function::new(|x| Ok(x[0].to_candle().exp()?.into()), |_, grad| Ok(vec![grad.clone()]));
    fails(exported(|x| in_candle.apply(std::slice::from_ref(x))), &["function", "to_candle"]);
}

#[test]
fn work_that_the_trace_cannot_see() -> Result<()> {
    let elsewhere =
        |x: &Tensor| std::thread::scope(|scope| scope.spawn(|| x.exp()).join().unwrap());
    let fixed = Export::of(&nn::Identity).input("x", &randn(3)?, &[]);
    fails(fixed.run(["y"], |x| Ok([(elsewhere(&x[0])? + 1)?])), &["on this thread"]);
    let state = Buffer::new(Tensor::zeros((), DType::F32, &Device::Cpu)?)?;
    fails(
        exported(|x| state.set(&x.sum_all()?).and_then(|()| x + &state)),
        &["set", "no state", "refusals.rs"],
    );
    assert_eq!(state.to_scalar::<f32>()?, 0.);
    Ok(())
}

#[test]
fn other_dtypes_names_and_sizes() -> Result<()> {
    let (net, x) = (nn::Linear::new(3, 2)?, randn((4, 3))?);
    let run = |export: Export<nn::Linear>, name| export.run([name], |x| Ok([net.forward(&x[0])?]));
    fails(run(Export::of(&net).input("x", &x, &[]), "weight"), &["\"weight\""]);
    fails(run(Export::of(&net).input("x", &x, &[(2, "n")]), "y"), &["dimension 2", "[4, 3]"]);
    fails(run(Export::of(&net).input("x", &x, &[(0, "n"), (1, "n")]), "y"), &["\"n\"", "4", "3"]);
    fails(export(&net, &x.to_dtype(DType::F64)?), &["F64", "F32"]);
    fails(export(&net, &x.t()?), &["Linear takes 3 features"]);
    let folder = tempfile::tempdir()?;
    assert!(export(&net, &x)?.save(folder.path().join("no/such.onnx")).is_err());
    assert_eq!(folder.path().read_dir()?.count(), 0);
    Ok(())
}

#[test]
fn a_model_past_two_gigabytes() -> Result<()> {
    let table = Tensor::zeros((), DType::F32, &Device::Cpu)?.broadcast_as((1 << 28, 3))?;
    fails(exported(|x| x + table.get(0)), &["3072 MiB", "2 GiB"]);
    Ok(())
}
