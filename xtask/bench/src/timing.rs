//! Timing contenders side by side, and printing tables.

use std::hint::black_box;
use std::time::{Duration, Instant};

/// How long the work takes. What it returns is dropped after the clock has stopped.
pub fn time<T>(work: impl FnOnce() -> T) -> Duration {
    let started = Instant::now();
    let result = black_box(work());
    let elapsed = started.elapsed();
    drop(result);
    elapsed
}

/// The mean of many runs of something too quick to time once.
pub fn time_each<T>(runs: u32, mut work: impl FnMut(u32) -> T) -> Duration {
    time(|| (0..runs).for_each(|run| drop(black_box(work(run))))) / runs
}

/// Runs the contenders in turn, round after round, and gives each one's median.
pub fn race<const N: usize>(
    rounds: usize,
    mut contenders: [&mut dyn FnMut() -> Duration; N],
) -> [Duration; N] {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..rounds {
        times
            .iter_mut()
            .zip(&mut contenders)
            .for_each(|(times, contender)| times.push(contender()));
    }
    times.map(|mut times| *times.select_nth_unstable(rounds / 2).1)
}

pub fn shown(time: Duration) -> String {
    match time.as_secs_f64() {
        seconds @ ..1e-3 => format!("{:.1} µs", seconds * 1e6),
        seconds @ ..1.0 => format!("{:.1} ms", seconds * 1e3),
        seconds => format!("{seconds:.2} s"),
    }
}

pub fn ratio(time: Duration, to: Duration) -> String {
    let ratio = time.div_duration_f64(to);
    format!(
        "{ratio:.*}×",
        if ratio < 1.0 {
            3
        } else if ratio < 100.0 {
            2
        } else {
            0
        }
    )
}

/// Starts a Markdown table.
pub fn table(title: &str, columns: &[&str]) {
    println!(
        "\n## {title}\n\n| {} |\n|---|{}",
        columns.join(" | "),
        "--:|".repeat(columns.len() - 1)
    );
}

pub fn row(label: impl std::fmt::Display, cells: impl IntoIterator<Item = String>) {
    println!("| {label} | {} |", Vec::from_iter(cells).join(" | "));
}
