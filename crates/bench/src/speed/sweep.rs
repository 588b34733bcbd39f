//! Times each case of `tests/operations` beside PyTorch, which `peers/sweep.py` runs.

use crate::race::{Entrant, Runner, pinned};
use crate::report::short;
use anyhow::{Result, ensure};
use std::cell::RefCell;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Instant;
use tealight::autograd::{Operation, Outputs, Parts, Pass};
use tealight::{checkpoint, prelude::*};

/// About how many numbers the largest tensor has.
const SIZES: [(&str, usize); 2] = [("small", 1 << 10), ("middling", 1 << 17)];
/// Between them, they put each dimension first, in the middle and last in memory.
const LAYOUTS: [&str; 4] = ["contiguous", "channels-last", "reversed", "broadcast"];
/// As in `sweep.py`.
const TURN_SECONDS: f64 = 5e-4;
const TURNS: usize = 3;

/// Where the cases make their own tensors.
const DEVICE: Device = Device::Cpu;

type Call<'a> = &'a dyn Fn(&[Tensor]) -> tealight::Result<Tensor>;

struct Sweep {
    peer: Runner,
    file: PathBuf,
    only: Vec<String>,
    /// For each case, PyTorch's time over tealight's in each setting.
    ratios: BTreeMap<String, Vec<(f64, String)>>,
    /// The cases whose numbers or shapes are written into them.
    unscaled: Vec<String>,
}

thread_local! {
    static SWEEP: RefCell<Option<Sweep>> = const { RefCell::new(None) };
}

/// Prints the ratios, worst first. With names in `only`, it takes the cases that start with one.
pub fn run(python: &Path, folder: &Path, only: &[String]) -> Result<()> {
    let file = folder.join("operands.safetensors");
    let peer = Entrant::peer(python, "PyTorch sweep", 1).start(&file)?;
    SWEEP.set(Some(Sweep {
        peer,
        file,
        only: only.into(),
        ratios: BTreeMap::new(),
        unscaled: Vec::new(),
    }));
    tealight::set_num_threads(1);
    pinned(1, || include!(concat!(env!("OUT_DIR"), "/cases.rs")))?;
    let Sweep { peer, ratios, unscaled, .. } = SWEEP.take().expect("it was set");
    peer.finish()?;
    ensure!(!ratios.is_empty(), "no case starts with one of {only:?}");

    let mean = |all: &mut dyn ExactSizeIterator<Item = f64>| {
        let count = all.len() as f64;
        (all.map(f64::ln).sum::<f64>() / count).exp()
    };
    let mut rows = Vec::from_iter(ratios.into_iter().map(|(name, mut ratios)| {
        ratios.sort_by(|a, b| a.0.total_cmp(&b.0));
        (mean(&mut ratios.iter().map(|it| it.0)), ratios.swap_remove(0), name)
    }));
    rows.sort_by(|a, b| a.1.0.total_cmp(&b.1.0));
    println!(
        "\n| times as fast as PyTorch | at worst | which is | geometric mean |\n|---|--:|---|--:|"
    );
    for (mean, (worst, setting), name) in &rows {
        println!("| {name} | {} | {setting} | {} |", short(*worst), short(*mean));
    }
    let all = short(mean(&mut rows.iter().map(|row| row.0)));
    println!("\nThe geometric mean of {} cases is {all}.", rows.len());
    println!("These ran only at the size of their test: {}", unscaled.join(", "));
    Ok(())
}

/// Runs one test, whatever it returns.
fn group<T>(test: fn() -> T) {
    test();
}

/// What the tests' lines call.
fn case(name: &str, call: impl Fn(&[Tensor]) -> tealight::Result<Tensor>) {
    time_case(name, &call)
}

fn time_case(name: &str, call: Call) {
    SWEEP.with_borrow_mut(|sweep| {
        let sweep = sweep.as_mut().expect("the sweep is under way");
        if sweep.only.is_empty() || sweep.only.iter().any(|start| name.starts_with(start)) {
            sweep.case(name, call).unwrap_or_else(|fault| panic!("{name}: {fault}"))
        }
    })
}

/// A constant that a case names.
fn input(name: &str) -> Tensor {
    thread_local! {
        static RECORDED: tealight::StateDict = {
            let path = tealight_bench::root().join("tests/operations/recorded.safetensors");
            checkpoint::load_tensors(path).expect("the tests' recording is there")
        };
    }
    RECORDED.with(|recorded| recorded[&format!("input/{name}")].clone())
}

impl Sweep {
    fn case(&mut self, name: &str, call: Call) -> Result<()> {
        let mut scales = false;
        for (size, numbers) in SIZES {
            scales |= self.at_size(name, call, size, numbers)?;
        }
        if !scales {
            ensure!(self.at_size(name, call, "tiny", 0)?, "the two give different results");
            self.unscaled.push(name.into());
        }
        Ok(())
    }

    /// False if the two libraries' lines do not agree at that size.
    fn at_size(&mut self, name: &str, call: Call, size: &str, numbers: usize) -> Result<bool> {
        if self.peer.ask(&format!("prepare {name} {numbers}"))? == 0. {
            return Ok(false);
        }
        let mut operands = checkpoint::load_tensors(&self.file)?;
        let expected = operands.remove("output").expect("the peer saves its output");
        let operands = Vec::from_iter(operands.into_values());
        let measure = |y: &Tensor| {
            let y = y.to_dtype(DType::F64)?.abs()?;
            y.lt(1e30)?.where_cond(&y, &y.zeros_like()?)?.sum_all()?.to_scalar::<f64>()
        };
        let Ok(output) = call(&operands) else { return Ok(false) };
        let (own, theirs) = (measure(&output)?, measure(&expected)?);
        if output.dims() != expected.dims() || (own - theirs).abs() > 1e-3 * theirs {
            return Ok(false);
        }
        for layout in LAYOUTS {
            let Some(x) = laid_out(&operands, layout)? else { continue };
            let tracked =
                |x: &Tensor| if x.dtype().is_float() { x.with_grad() } else { Ok(x.clone()) };
            let leaves = x.iter().map(tracked).collect::<tealight::Result<Vec<_>>>()?;
            let has_gradient = call(&leaves)?.requires_grad();
            let forward = || call(&x).map(drop);
            let backward = || Upstream.call(&[&call(&leaves)?])?.backward().map(drop);
            let passes: [(_, &dyn Fn() -> _); 2] = [("forward", &forward), ("backward", &backward)];
            for (pass, step) in &passes[..1 + usize::from(has_gradient)] {
                let (mut own, mut theirs) = (f64::INFINITY, f64::INFINITY);
                for _ in 0..TURNS {
                    own = own.min(seconds(step)?);
                    theirs = theirs.min(self.peer.ask(&format!("time {layout} {pass}"))?);
                }
                let setting = format!("{size}, {layout}, {pass}: {} µs", short(own * 1e6));
                let ratio = Some((theirs / own, setting)).filter(|_| theirs > 0.);
                self.ratios.entry(name.into()).or_default().extend(ratio);
            }
        }
        Ok(true)
    }
}

/// None if that changes nothing. Only the last floating-point operand is broadcast, along its last dimension.
fn laid_out(operands: &[Tensor], layout: &str) -> tealight::Result<Option<Vec<Tensor>>> {
    let (mut all, last) = (operands.to_vec(), operands.iter().rposition(|x| x.dtype().is_float()));
    for (index, x) in
        all.iter_mut().enumerate().filter(|(_, x)| x.dtype().is_float() && x.rank() > 1)
    {
        let rank = x.rank();
        let order: Vec<_> = match layout {
            "channels-last" if rank > 2 => [0].into_iter().chain(2..rank).chain([1]).collect(),
            "reversed" => (0..rank).rev().collect(),
            _ => (0..rank).collect(),
        };
        let back =
            Vec::from_iter((0..rank).filter_map(|dim| order.iter().position(|&it| it == dim)));
        *x = x.permute(order)?.contiguous()?.permute(back)?;
        if layout == "broadcast" && Some(index) == last {
            *x = x.narrow(rank - 1, 0, 1)?.contiguous()?.broadcast_as(x.shape())?
        }
    }
    let differs = all.iter().zip(operands).any(|(new, old)| new.stride() != old.stride());
    Ok((differs || layout == LAYOUTS[0]).then_some(all))
}

fn seconds(step: &dyn Fn() -> tealight::Result<()>) -> Result<f64> {
    step()?;
    let (start, mut steps) = (Instant::now(), 0);
    while steps == 0 || start.elapsed().as_secs_f64() < TURN_SECONDS {
        (0..=steps).try_for_each(|_| step())?;
        steps = 2 * steps + 1;
    }
    Ok(start.elapsed().as_secs_f64() / f64::from(steps))
}

/// Gives an output its own numbers as its gradient, at no cost, as `grad(y, x, y)` does in PyTorch.
struct Upstream;

impl Operation for Upstream {
    fn name(&self) -> &'static str {
        "upstream"
    }

    fn forward(&self, y: &[&Tensor]) -> tealight::Result<Outputs> {
        Ok(Tensor::zeros((), y[0].dtype(), y[0].device())?.into())
    }

    fn backward(&self, pass: &Pass) -> tealight::Result<Parts> {
        pass.each(|_| pass.input(0))
    }
}
