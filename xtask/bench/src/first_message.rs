//! From starting `skillgate session` to its first suggestions, with a warm cache and with none.

use std::path::Path;
use std::time::{Duration, Instant};

use anyhow::ensure;
use serde_json::json;
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{ratio, row, shown, table};
use skillgate_bench::world::{World, write};

use crate::process::{Server, command};

pub fn run(samples: &Samples, model: Option<&Path>) -> anyhow::Result<()> {
    table(
        "From starting the process to the first suggestions",
        &[
            "Skills",
            "First reminder",
            "Warm cache",
            "To the reminder",
            "No cache",
            "To the reminder",
            "Cache",
        ],
    );
    for count in [1_000, 10_000, 100_000] {
        let world = World::with_skills(samples, count - 1)?;
        world.write_skill("tls", "Issues and rotates the TLS certificates of the ingress")?;
        measure(&world, &count.to_string())?;
        // Embedding 100,000 descriptions takes minutes.
        if let Some(model) = model.filter(|_| count <= 10_000) {
            let settings = format!("[search]\nmodel = {}", json!(model));
            write(world.home().join(".skillgate/settings.toml"), &settings)?;
            measure(&world, &format!("{count}, with a model"))?;
        }
    }
    Ok(())
}

fn measure(world: &World, label: &str) -> anyhow::Result<()> {
    let (warm, cold) = (["--cache-dir", "../cache"], ["--no-cache"]);
    ensure!(command(world, &["index"]).args(warm).output()?.status.success(), "`index` failed");
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..7 {
        let [reminder, suggestions] = first_answers(world, &warm)?;
        times[0].push(reminder);
        times[1].push(suggestions);
        times[2].push(first_answers(world, &cold)?[1]);
    }
    let [reminder, warm, cold] = times.map(|mut times| *times.select_nth_unstable(3).1);
    let files = world.project().join("../cache").read_dir()?.flatten();
    let bytes: u64 = files.filter_map(|file| Some(file.metadata().ok()?.len())).sum();
    let size = format!("{:.1} MB", bytes as f64 / 1e6);
    row(
        label,
        [
            shown(reminder),
            shown(warm),
            ratio(warm, reminder),
            shown(cold),
            ratio(cold, reminder),
            size,
        ],
    );
    Ok(())
}

/// The times to the first reminder and to the first suggestions.
fn first_answers(world: &World, options: &[&str]) -> anyhow::Result<[Duration; 2]> {
    let started = Instant::now();
    let mut server = Server::start(command(world, &[options, &["session"]].concat()))?;
    server.answer(&json!({"op": "start"}))?;
    let reminder = started.elapsed();
    let answer =
        server.answer(&json!({"op": "prompt", "text": "rotate the ingress certificates"}))?;
    let suggestions = started.elapsed();
    ensure!(answer.contains("- tls: Issues"), "nothing was suggested: {answer}");
    Ok([reminder, suggestions])
}
