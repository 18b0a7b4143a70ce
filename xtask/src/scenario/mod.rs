//! Scenarios: a small world of files, a script of events, and the expected messages.
//! tests/README.md describes the format.

mod player;
mod transcript;

use std::fmt::Write;
use std::path::Path;

use anyhow::{Context, ensure};

use self::player::Player;
use crate::shell::{entries, workspace};

/// A `> ` line, and the lines below it: a file's content, or what an event is expected to give.
struct Step<'a> {
    /// The `//` lines above it.
    remarks: Vec<&'a str>,
    line: &'a str,
    below: String,
}

fn steps(script: &str) -> Vec<Step<'_>> {
    let (mut steps, mut remarks) = (Vec::<Step<'_>>::new(), Vec::new());
    for line in script.lines() {
        if line.starts_with("//") {
            remarks.push(line);
        } else if let Some(line) = line.strip_prefix("> ") {
            steps.push(Step { remarks: std::mem::take(&mut remarks), line, below: String::new() });
        } else if let Some(step) = steps.last_mut() {
            step.below.extend([line, "\n"]);
        }
    }
    steps
}

/// The script, with what each event really gave below it.
fn play(file: &Path, shows_files: bool) -> anyhow::Result<String> {
    let script = std::fs::read_to_string(file)?;
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let mut player = Player::new()?;
    let mut played = String::new();
    for Step { remarks, line, below } in steps(&script) {
        let given = runtime
            .block_on(player.step(line, below.trim_end()))
            .with_context(|| format!("in `> {line}`"))?;
        if !remarks.is_empty() {
            writeln!(
                played,
                "{}{}",
                if played.is_empty() { "" } else { "\n" },
                remarks.join("\n")
            )?;
        }
        writeln!(played, "> {line}")?;
        let below = given.as_deref().unwrap_or(if shows_files { &below } else { "" });
        below.trim_end().lines().try_for_each(|line| writeln!(played, "{line}"))?;
    }
    Ok(played)
}

pub(crate) fn check(filter: &str, bless: bool) -> anyhow::Result<()> {
    let (mut passed, mut failed) = (0, 0);
    for file in entries(&workspace().join("tests/scenarios")) {
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        if !name.contains(filter) || (name.ends_with(".unix") && !cfg!(unix)) {
            continue;
        }
        let (expected, played) =
            (std::fs::read_to_string(&file)?, play(&file, true).with_context(|| name.to_string())?);
        if played == expected {
            passed += 1;
            println!("ok      {name}");
        } else if bless {
            passed += 1;
            std::fs::write(&file, played)?;
            println!("blessed {name}");
        } else {
            failed += 1;
            println!(
                "FAILED  {name}\n{}",
                similar::TextDiff::from_lines(&expected, &played)
                    .unified_diff()
                    .header("expected", "played")
            );
        }
    }
    println!("{passed} passed, {failed} failed");
    ensure!(passed + failed > 0, "no scenario's name holds `{filter}`");
    ensure!(failed == 0, "if the change is meant, run `cargo xtask scenario --bless`");
    Ok(())
}

pub(crate) fn demo() -> anyhow::Result<()> {
    print!("{}", play(&workspace().join("tests/scenarios/demo.txt"), false)?);
    Ok(())
}
