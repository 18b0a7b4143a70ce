//! Keeping up with changes among 10,000 skills.

use std::time::{Duration, Instant};

use agent_core::skill_types::Code;
use agent_core::{Library, ToolCall};
use anyhow::ensure;
use serde_json::json;
use skillgate_bench::samples::Samples;
use skillgate_bench::timing::{race, ratio, row, shown, table, time};
use skillgate_bench::world::{World, without_suggestions};

pub fn run(samples: &Samples) -> anyhow::Result<()> {
    let world = World::with_skills(samples, 10_000)?;
    let save = |n: usize, version: usize| {
        let name = samples.get(n).0;
        world.write_skill(&name, &format!("---\ndescription: Version {version} of {name}\n---\n"))
    };
    let mut session = world.library().blocking_session();
    let mut reloading = world.library().blocking_session();
    let _ = session.poll();
    let mut version = 0;
    let [scan, one, reload] = race(
        21,
        [
            &mut || time(|| world.library()),
            &mut || {
                version += 1;
                let call = ToolCall::new(
                    "write_file",
                    json!({"path": save(version * 97, version).expect("a writable folder")}),
                );
                time(|| assert_eq!(session.tools_finished(&[call]).messages.len(), 1))
            },
            &mut || time(|| reloading.reload()),
        ],
    );
    table("Changes among 10,000 skills", &["What", "Time", "To a full scan"]);
    for (label, taken) in [
        ("a full scan", scan),
        ("one changed file, through to its reminder", one),
        ("`reload`", reload),
    ] {
        row(label, [shown(taken), ratio(taken, scan)]);
    }

    let mut options = without_suggestions();
    options.watch = true;
    let library = Library::open_blocking(world.config(), options);
    let mut session = library.blocking_session();
    let _ = session.poll();
    std::thread::sleep(Duration::from_secs(2));
    let started = Instant::now();
    (0..1_000).try_for_each(|n| save(n * 10, 0).map(drop))?;
    let mut deltas = Vec::new();
    while started.elapsed() < Duration::from_secs(6) {
        deltas.extend(session.poll().messages.into_iter().map(|_| started.elapsed()));
        std::thread::sleep(Duration::from_millis(2));
    }
    let saved = library
        .scan()
        .catalog
        .skills()
        .iter()
        .filter(|skill| skill.description.starts_with("Version 0 "))
        .count();
    ensure!(
        saved == 1_000 && deltas.len() == 1,
        "saving 1,000 files gave {} deltas with {saved} skills",
        deltas.len()
    );
    println!(
        "\nSaving 1,000 files at once gave one delta, {} after the first write.",
        shown(deltas[0])
    );
    let degraded =
        library.scan().load_diagnostics().find(|diagnostic| diagnostic.code == Code::WatchDegraded);
    println!(
        "The watcher reports: {}",
        degraded.map_or("nothing".into(), |diagnostic| diagnostic.message)
    );
    Ok(())
}
