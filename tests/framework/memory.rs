//! What is held, what is given back, and what is refused for want of room.

use crate::{fails, numbers};
use allocation_counter::measure;
use tealight::autograd::{Operation, Outputs, gradient, graph};
use tealight::{mlp::Mlp, prelude::*, randn};

const CPU: &Device = &Device::Cpu;

/// The bytes that `body` leaves allocated on this thread.
fn growth(body: impl FnOnce() -> Result<()>) -> i64 {
    measure(|| body().unwrap()).bytes_current
}

#[test]
fn losses_that_are_kept_hold_none_of_their_steps() -> Result<()> {
    let (net, x) = (Mlp::new(&[64, 256, 64], nn::Activation::Gelu)?, randn((128, 64))?);
    let (mut total, mut losses) = (Tensor::new(0f32, CPU)?, Vec::new());
    let mut step = || {
        let y = net.forward(&x)?;
        let loss = (F::mse_loss(&y, &x)? + y.i((0, 0))?.sqr())?;
        loss.backward()?;
        total = (&total + &loss)?;
        losses.push(loss);
        Ok(())
    };
    step()?;
    // The smallest of a step's tensors has 32 KiB.
    let each = growth(|| (0..20).try_for_each(|_| step())) / 20;
    assert!(each < 12 << 10, "{each}");
    Ok(())
}

#[test]
fn a_second_pass_needs_the_tape_retained() -> Result<()> {
    let x = Tensor::new(&[3f32], CPU)?.with_grad()?;
    let (y, line) = (x.sqr()?, line!());
    assert!(graph(&y).to_string().contains("grad 6"));
    assert_eq!(numbers(&gradient(&y, &x)?), [6.]);
    for grads in [y.backward_retaining()?, y.backward()?] {
        assert_eq!(numbers(grads.get(&x).unwrap()), [6.]);
    }
    fails(y.backward(), &["backward_retaining", "sqr", &format!("memory.rs:{line}:")]);
    fails(gradient(&y, &x), &["backward_retaining"]);
    let picture = graph(&y).to_string();
    assert!(picture.contains("value 9") && picture.contains("has freed the tape"), "{picture}");

    // As in PyTorch, what keeps nothing can be gone through again.
    let shared = (x.reshape((1, 1))? + 1.)?;
    for _ in 0..2 {
        assert_eq!(numbers(shared.sqr()?.backward()?.get(&x).unwrap()), [8.]);
    }
    Ok(())
}

#[test]
fn a_move_frees_the_old_numbers_once_nothing_holds_them() -> Result<()> {
    const BYTES: i64 = 256 * 256 * 4;
    let layer = nn::Linear::without_bias(256, 256)?;
    let is_near = |grown: i64, expected: i64| (grown - expected).abs() < BYTES / 16;
    assert!(is_near(growth(|| layer.to_dtype(DType::BF16)), -BYTES / 2));
    assert!(is_near(growth(|| layer.to_dtype(DType::F32)), BYTES / 2));

    let holders: [fn(&Tensor) -> Result<Tensor>; 3] =
        [|w| Ok(w.clone()), Tensor::t, |w| w.sqr()?.sum_all()];
    for hold in holders {
        let holder = hold(&layer.weight)?;
        let before = numbers(&holder);
        assert!(is_near(growth(|| layer.to_dtype(DType::F64)), 2 * BYTES));
        assert_eq!(numbers(&holder), before);
        holder.backward_retaining()?;
        assert!(is_near(measure(|| drop(holder)).bytes_current, -BYTES));
        layer.to_dtype(DType::F32)?;
    }
    let theirs = layer.weight.to_candle();
    layer.to_dtype(DType::F64)?;
    assert_eq!(numbers(&theirs.into()), numbers(&layer.weight));
    Ok(())
}

#[test]
fn a_tensor_borrowed_before_a_move_is_an_error_to_use() -> Result<()> {
    for (from, to) in [(DType::F32, DType::F16), (DType::F64, DType::F32)] {
        let layer = nn::Linear::new(4, 4)?;
        layer.to_dtype(from)?;
        let old: &Tensor = &layer.weight;
        layer.to_dtype(to)?;
        let uses = [
            old.exp(),
            old.t(),
            old.clone().sum_all(),
            F::linear(old, old, None),
            old.to_dtype(to),
        ];
        uses.into_iter().for_each(|result| fails(result, &["borrow it again"]));
        fails(old.to_vec2::<f32>(), &["borrow it again"]);
        fails(Parameter::new(old.clone()), &["borrow it again"]);
        assert!(format!("{old} {old:?}").contains("borrow it again"));
        assert_eq!(old.to_candle().elem_count(), 0);
    }
    Ok(())
}

#[test]
fn a_move_beside_a_reader_never_panics() -> Result<()> {
    let (layer, x) = (nn::Linear::new(16, 16)?, randn((2, 16))?);
    std::thread::scope(|scope| {
        let turns = (0..500).map(|turn| [DType::F64, DType::F32][turn % 2]);
        let mover = scope.spawn(|| turns.into_iter().try_for_each(|dtype| layer.to_dtype(dtype)));
        while !mover.is_finished() {
            _ = layer.forward(&x).and_then(|y| y.backward());
            _ = layer.weight.sum_all();
        }
        mover.join().unwrap()
    })?;
    assert_eq!(layer.forward(&x)?.dims(), [2, 16]);
    Ok(())
}

#[test]
fn results_past_the_limit_are_refused() -> Result<()> {
    let (tall, long) = (randn((100_000, 1))?, randn(200_000)?);
    fails(F::linear(&tall, &tall, None), &["[100000, 100000]", "limit"]);
    fails(tall.t()?.index_select(&tall.flatten_all()?.gt(9)?, 0), &["[100000, 100000]", "limit"]);
    fails(long.unfold(0, 100_000, 1).and_then(|windows| windows.relu()), &["limit"]);
    fails(tall.broadcast_as((usize::MAX, 100_000, 2)), &["limit"]);
    Ok(())
}

/// It runs itself again, in a process that may have 4 GB.
#[test]
#[cfg(target_os = "linux")]
fn results_past_the_memory_are_refused() -> Result<()> {
    const NAME: &str = "memory::results_past_the_memory_are_refused";
    if std::env::var_os("TEALIGHT_TEST_CAPPED").is_none() {
        let mut shell = std::process::Command::new("sh");
        shell.args(["-c", r#"ulimit -v 4000000 && exec "$0" --exact "$1""#]);
        let output = shell
            .arg(std::env::current_exe()?)
            .arg(NAME)
            .env("TEALIGHT_TEST_CAPPED", "1")
            .output()?;
        assert!(String::from_utf8_lossy(&output.stdout).contains("1 passed"), "{output:?}");
        return Ok(());
    }
    let tall = randn((60_000, 1))?;
    let (square, zeros) =
        (tall.broadcast_as((60_000, 60_000))?, Tensor::zeros(60_000, DType::U32, CPU)?);
    for result in [
        Tensor::ones((60_000, 60_000), DType::F32, CPU),
        randn((60_000, 60_000)),
        F::linear(&tall, &tall, None),
        tall.matmul(&tall.t()?),
        tall.t()?.index_select(&zeros, 0),
        F::embedding(&zeros, &tall.t()?, None),
        randn(120_000)?.unfold(0, 60_000, 1)?.relu(),
        square.contiguous(),
        square.to_dtype(DType::F64),
        square.sum_all(),
        square.tan(),
        square.argsort(0),
        square.flip(0),
        Tensor::cat(&[&square], 0),
        square.gather(&zeros.broadcast_left(60_000)?, 0),
    ] {
        fails(result, &["60000", "more memory"]);
    }
    fails(square.to_vec2::<f32>(), &["more memory"]);
    // No limit stands in the way of 3.2 billion weights, and a tenth of them fit.
    fails(nn::Embedding::new(100_000_000, 32), &["more memory"]);
    let table = Parameter::new(Tensor::zeros((10_000_000, 32), DType::F32, CPU)?)?;
    assert_eq!(numbers(&F::embedding(&Tensor::new(9_999_999u32, CPU)?, &table, None)?), [0.; 32]);
    Ok(())
}

#[test]
fn an_operation_that_draws_gets_the_gradient_of_what_it_drew() -> Result<()> {
    struct Noisy;

    impl Operation for Noisy {
        fn name(&self) -> &'static str {
            "noisy"
        }

        fn forward(&self, x: &[&Tensor]) -> Result<Outputs> {
            Ok(F::dropout(&(x[0].sqr()? * x[0].randn_like(0., 1.))?, 0.25, true)?.into())
        }
    }

    tealight::manual_seed(0);
    let x = Tensor::ones(16, DType::F32, CPU)?.with_grad()?;
    let (y, next) = (Noisy.call(&[&x])?, randn(3)?);
    tealight::manual_seed(0);
    Noisy.call(&[&x])?;
    assert!(gradient(&gradient(&y, &x)?, &x)?.allclose(&(&y * 2)?)?);
    assert!(y.backward()?.get(&x).unwrap().allclose(&(&y * 2)?)?);
    assert_eq!(numbers(&randn(3)?), numbers(&next), "the backward pass draws nothing");
    Ok(())
}
