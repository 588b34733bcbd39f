//! Runs entrants in turn, each in a process of its own on pinned cores.
//!
//! An entrant first prints a number by which its work can be checked. Then, for each line that it
//! reads, it takes a turn: it warms its caches and threads, times about 150 ms of steps or else one
//! long step, and prints the seconds that a step took.

use anyhow::{Context, Result, ensure};
use std::io::{BufRead, BufReader, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::Duration;

const THREAD_VARIABLES: [&str; 6] = [
    "TEALIGHT_NUM_THREADS",
    "CANDLE_NUM_THREADS",
    "RAYON_NUM_THREADS",
    "OMP_NUM_THREADS",
    "MKL_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
];

/// These have glibc keep freed memory, which spares a peer's next step its page faults.
pub const PEERS_ALLOCATOR: [(&str, &str); 2] =
    [("MALLOC_TRIM_THRESHOLD_", "1073741824"), ("MALLOC_MMAP_THRESHOLD_", "33554432")];

#[derive(Clone, PartialEq)]
pub struct Entrant {
    pub name: &'static str,
    pub cores: usize,
    pub avx2: bool,
    python: Option<PathBuf>,
}

impl Entrant {
    pub fn own(name: &'static str, cores: usize) -> Self {
        Self { name, cores, avx2: false, python: None }
    }

    pub fn peer(python: &Path, name: &'static str, cores: usize) -> Self {
        Self { python: Some(python.into()), ..Self::own(name, cores) }
    }

    pub fn on_avx2(self) -> Self {
        Self { avx2: true, ..self }
    }

    pub fn start(&self, input: &Path) -> Result<Runner> {
        let mut command = Command::new(self.python.clone().unwrap_or(std::env::current_exe()?));
        match self.python {
            Some(_) => command.arg(tealight_bench::root().join("crates/bench/peers/serve.py")),
            None => command.arg("--entrant"),
        };
        command.arg(self.name).arg(input).stdin(Stdio::piped()).stdout(Stdio::piped());
        // Tealight has to find its best speed by itself. The others are told.
        let cores = self.cores.to_string();
        for (name, value) in
            THREAD_VARIABLES.map(|name| (name, &*cores)).into_iter().chain(PEERS_ALLOCATOR)
        {
            match self.python.is_some() || self.name.starts_with("Candle") {
                true => command.env(name, value),
                false => command.env_remove(name),
            };
        }
        command.envs(self.avx2.then_some(("TEALIGHT_SIMD", "avx2")));
        let mut child = pinned(self.cores, || command.spawn())??;
        let output = BufReader::new(child.stdout.take().context("the entrant has no output")?);
        Ok(Runner { entrant: self.clone(), child, output })
    }
}

/// An entrant whose process has started.
pub struct Runner {
    entrant: Entrant,
    child: Child,
    output: BufReader<ChildStdout>,
}

impl Runner {
    fn read(&mut self) -> Result<f64> {
        let mut line = String::new();
        self.output.read_line(&mut line)?;
        line.trim().parse().with_context(|| format!("{} failed", self.entrant.name))
    }

    pub fn ask(&mut self, line: &str) -> Result<f64> {
        let mut input = self.child.stdin.as_ref().context("the entrant has no input")?;
        input.write_all(format!("{line}\n").as_bytes())?;
        self.read()
    }

    pub fn finish(mut self) -> Result<Entrant> {
        self.child.wait()?;
        Ok(self.entrant)
    }

    fn take_turn(&mut self) -> Result<f64> {
        let seconds = self.ask("")?;
        // Thread pools spin for a moment after their work, which the next entrant must not pay for.
        std::thread::sleep(Duration::from_millis(if self.entrant.cores > 1 { 250 } else { 10 }));
        Ok(seconds)
    }
}

/// Runs `spawn` on the last `cores` cores, so that its child inherits them.
#[cfg(target_os = "linux")]
pub fn pinned<T>(cores: usize, spawn: impl FnOnce() -> T) -> Result<T> {
    use rustix::thread::{CpuSet, sched_getaffinity, sched_setaffinity};
    let (all, mut chosen) = (sched_getaffinity(None)?, CpuSet::new());
    (0..CpuSet::MAX_CPU)
        .rev()
        .filter(|&core| all.is_set(core))
        .take(cores)
        .for_each(|core| chosen.set(core));
    sched_setaffinity(None, &chosen)?;
    let child = spawn();
    sched_setaffinity(None, &all)?;
    Ok(child)
}

#[cfg(not(target_os = "linux"))]
pub fn pinned<T>(_: usize, spawn: impl FnOnce() -> T) -> Result<T> {
    Ok(spawn())
}

pub struct Finish {
    pub entrant: Entrant,
    /// The first loss, or a test accuracy.
    pub check: f64,
    /// The median, in seconds.
    pub time: f64,
    /// The range of the rounds, as a share of the median.
    pub spread: f64,
    /// In MiB.
    pub peak_memory: f64,
}

pub struct Race(pub Vec<Finish>);

/// A round's time is the mean of its `turns`. A shared host changes speed from one second to the next,
/// so only many short turns give every entrant the same mix of its speeds.
pub fn run(entrants: &[Entrant], input: &Path, rounds: usize, turns: usize) -> Result<Race> {
    let mut runners =
        entrants.iter().map(|entrant| entrant.start(input)).collect::<Result<Vec<_>>>()?;
    let checks = runners.iter_mut().map(Runner::read).collect::<Result<Vec<_>>>()?;
    let mut times = vec![vec![0.; rounds]; entrants.len()];
    for turn in 0..rounds * turns {
        for (runner, times) in runners.iter_mut().zip(&mut times) {
            times[turn / turns] += runner.take_turn()? / turns as f64;
        }
    }
    let mut finishes = Vec::new();
    for ((runner, check), mut times) in runners.into_iter().zip(checks).zip(times) {
        let peak_memory = tealight_bench::memory(runner.child.id(), "VmHWM").unwrap_or(f64::NAN);
        times.sort_by(f64::total_cmp);
        let time = f64::midpoint(times[(rounds - 1) / 2], times[rounds / 2]);
        let spread = (times[rounds - 1] - times[0]) / time;
        finishes.push(Finish { entrant: runner.finish()?, check, time, spread, peak_memory });
    }
    Ok(Race(finishes))
}

impl Race {
    /// Times are comparable only if every entrant got the same loss from the same weights.
    pub fn agreeing(self) -> Result<Self> {
        let first = &self.0[0];
        for other in self.0.iter().filter(|other| other.entrant.name != "peak") {
            let (names, losses) =
                ([first, other].map(|f| f.entrant.name), [first.check, other.check]);
            ensure!(
                (losses[0] / losses[1] - 1.).abs() < 1e-4,
                "{names:?} got different losses: {losses:?}"
            );
        }
        Ok(self)
    }

    pub fn time(&self, name: &str, cores: usize, avx2: bool) -> Option<f64> {
        let is_it = |finish: &&Finish| {
            (finish.entrant.name, finish.entrant.cores, finish.entrant.avx2) == (name, cores, avx2)
        };
        self.0.iter().find(is_it).map(|finish| finish.time)
    }
}
