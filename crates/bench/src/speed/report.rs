//! The results, as Markdown tables.

use crate::race::{Entrant, Finish, Race};
use crate::workload::Workload;

pub const PEERS: [&str; 4] = ["PyTorch", "JAX jit", "JAX scan", "scikit-learn"];

pub type Races<'a> = [(&'a Workload, Race)];

pub fn fastest_peer(race: &Race, cores: usize) -> Option<f64> {
    PEERS.iter().filter_map(|name| race.time(name, cores, false)).reduce(f64::min)
}

pub fn training(races: &Races) {
    by_entrant(races, "µs a step (spread)", |_, _, finish| {
        format!("{} ({:.0}%)", short(finish.time * 1e6), finish.spread * 100.)
    });
    by_entrant(races, "share of the FMA peak", |workload, race, Finish { entrant, time, .. }| {
        let floor =
            race.time("peak", 1, entrant.avx2).unwrap_or(f64::NAN) * workload.multiply_adds();
        format!("{}%", short(100. * floor / entrant.cores as f64 / time))
    });
    by_entrant(races, "peak memory, MiB", |_, _, finish| format!("{:.0}", finish.peak_memory));

    heading(races, "times as fast");
    let one = |name: &'static str| move |race: &Race| race.time(name, 1, false);
    let two = |name: &'static str| move |race: &Race| race.time(name, 2, false);
    ratio(races, "compiled, against the fastest peer", one("compiled"), |race| {
        fastest_peer(race, 1)
    });
    ratio(races, "eager, against PyTorch", one("eager"), one("PyTorch"));
    ratio(races, "compiled, against Candle", one("compiled"), one("Candle"));
    ratio(races, "eager, against Candle", one("eager"), one("Candle"));
    ratio(races, "eager `Mlp`, against own struct", one("eager"), one("own struct"));
    ratio(races, "compiled on two cores, against one", two("compiled"), one("compiled"));
    ratio(
        races,
        "compiled on two cores, against the fastest peer on one or two",
        two("compiled"),
        |race| Some(fastest_peer(race, 1)?.min(fastest_peer(race, 2)?)),
    );
    let peak = races[0].1.time("peak", 1, false).unwrap_or(f64::NAN);
    println!(
        "\nOne core's peak on {}: {:.1} GFLOP/s",
        tealight_kernels::level().name(),
        2e-9 / peak
    );
}

/// What a column of a table is about.
pub trait Column {
    fn name(&self) -> &str;
}

impl Column for &Workload {
    fn name(&self) -> &str {
        self.name
    }
}

pub fn heading(races: &[(impl Column, Race)], title: &str) {
    println!(
        "\n| {title} |{}",
        races.iter().map(|(workload, _)| format!(" {} |", workload.name())).collect::<String>()
    );
    println!("|---|{}", "--:|".repeat(races.len()));
}

/// A row for each entrant, with a gap where it did not take part.
pub fn by_entrant<C: Column>(
    races: &[(C, Race)],
    title: &str,
    cell: impl Fn(&C, &Race, &Finish) -> String,
) {
    heading(races, title);
    let mut shown = Vec::new();
    for Finish { entrant, .. } in races.iter().flat_map(|(_, race)| &race.0) {
        let Entrant { name, cores, avx2, .. } = *entrant;
        if name == "peak" || shown.contains(&entrant) {
            continue;
        }
        shown.push(entrant);
        let cells = races.iter().map(|(column, race)| {
            let finish = race.0.iter().find(|finish| finish.entrant == *entrant);
            format!(" {} |", finish.map_or(String::new(), |finish| cell(column, race, finish)))
        });
        let note = if avx2 {
            ", AVX2"
        } else if cores == 2 {
            ", two cores"
        } else {
            ""
        };
        println!("| {name}{note} |{}", cells.collect::<String>());
    }
}

/// A row, unless one of the two did not run.
pub fn ratio(
    races: &[(impl Column, Race)],
    title: &str,
    own: impl Fn(&Race) -> Option<f64>,
    other: impl Fn(&Race) -> Option<f64>,
) {
    let cells =
        races.iter().map(|(_, race)| Some(format!(" {} |", short(other(race)? / own(race)?))));
    if let Some(cells) = cells.collect::<Option<String>>() {
        println!("| {title} |{cells}");
    }
}

/// The first entrant against each of the others.
pub fn duel(title: &str, check: &str, race: &Race) {
    println!(
        "\n| {title} | time (spread) | times tealight's | {check} | peak MiB |\n|---|--:|--:|--:|--:|"
    );
    for Finish { entrant, check, time, spread, peak_memory } in &race.0 {
        let (shown, ratio) =
            (std::time::Duration::from_secs_f64(*time), short(time / race.0[0].time));
        println!(
            "| {} | {shown:.2?} ({:.0}%) | {ratio} | {check:.4} | {peak_memory:.0} |",
            entrant.name,
            spread * 100.
        );
    }
}

/// Three significant digits, or all those of a whole number.
pub fn short(number: f64) -> String {
    format!("{number:.*}", (2. - number.log10().floor()).clamp(0., 2.) as usize)
}
