//! `skillgate check`, beside the linter agnix.

use std::path::Path;
use std::process::Command;
use std::time::Duration;

use anyhow::ensure;
use fastrand::Rng;
use skillgate_bench::samples::{Samples, prose};
use skillgate_bench::timing::{race, ratio, row, shown, table, time};
use skillgate_bench::world::{World, folders_in};

use crate::process::command;

pub fn run(samples: &Samples, agnix: Option<&Path>) -> anyhow::Result<()> {
    if let Some(agnix) = agnix {
        against_agnix(samples, agnix)?;
    }
    table("`check`, as the skills grow tenfold", &["Descriptions", "2,000", "20,000", "Growth"]);
    let template = prose(&mut Rng::with_seed(0), 30);
    let described = |n: usize, description: String| {
        (format!("s{n}"), format!("---\ndescription: {description}\n---\nDo it."))
    };
    let own_words = |n: usize, words| prose(&mut Rng::with_seed(n as u64 + 1), words);
    type NameAndText<'a> = &'a dyn Fn(usize) -> (String, String);
    let shapes: [(&str, NameAndText<'_>); 3] = [
        ("copies of the samples", &|n| samples.get(n)),
        ("all distinct", &|n| described(n, own_words(n, 40))),
        ("three quarters from one template", &|n| {
            described(n, format!("{template} {}", own_words(n, 10)))
        }),
    ];
    for (label, skill) in shapes {
        let (small, large) = (World::new()?, World::new()?);
        for (world, count) in [(&small, 2_000), (&large, 20_000)] {
            for (name, text) in (0..count).map(skill) {
                world.write_skill(&name, &text)?;
            }
        }
        let check = |world| to_the_end(command(world, &["check"]));
        let [small, large] = race(5, [&mut || check(&small), &mut || check(&large)]);
        row(label, [shown(small), shown(large), ratio(large, small)]);
    }
    Ok(())
}

fn against_agnix(samples: &Samples, agnix: &Path) -> anyhow::Result<()> {
    let world = World::with_skills(samples, 2_000)?;
    let peer = |format| {
        let mut peer = Command::new(agnix);
        peer.args(["--format", format]).current_dir(world.project()).env("HOME", world.home());
        peer
    };
    let report: serde_json::Value = serde_json::from_slice(&peer("json").output()?.stdout)?;
    ensure!(report["files_checked"] == 2_000, "agnix checked {} files", report["files_checked"]);

    let columns = ["Format", "Reading the files", "agnix", "Skillgate", "Faster"];
    table("`check` on 2,000 skills", &columns);
    let read = |folder: std::path::PathBuf| std::fs::read(folder.join("SKILL.md")).map(drop);
    for format in ["text", "sarif"] {
        let [floor, theirs, own] = race(
            3,
            [
                &mut || time(|| folders_in(&world.root()).try_for_each(read)),
                &mut || to_the_end(peer(format)),
                &mut || to_the_end(command(&world, &["check", "--format", format])),
            ],
        );
        row(format, [shown(floor), shown(theirs), shown(own), ratio(theirs, own)]);
    }
    Ok(())
}

/// The status is no guide, since diagnostics make both programs fail.
fn to_the_end(mut command: Command) -> Duration {
    time(|| assert!(command.output().is_ok_and(|output| !output.stdout.is_empty())))
}
