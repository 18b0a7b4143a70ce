//! `skillgate index`

use std::io::Write;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use agent_core::skill_search::{Step, Work};
use agent_core::skill_types::Code;
use agent_core::{Diagnostic, Library, Options};
use anyhow::Context;
use indicatif::{ProgressBar, ProgressStyle};
use serde_json::json;

use crate::host::Host;
use crate::terminal::{self, ERROR, brief, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let cache = host.config()?.cache_folder();
    let cache = cache.context("there is no cache folder to fill; name one with `--cache-dir`")?;
    let library = host.session(Options::default())?.library().clone();
    wait(&library, Duration::MAX);
    let (scan, diagnostics) = (library.scan(), diagnostics(&library));
    let (skills, model) = (scan.catalog.skills().len(), &scan.settings().search.model);
    if args.json {
        let cache = cache.to_string_lossy();
        let report =
            json!({"skills": skills, "model": model, "cache": cache, "diagnostics": diagnostics});
        terminal::print_json(&report)?;
        return Ok(terminal::status(diagnostics.is_empty()));
    }
    for diagnostic in &diagnostics {
        terminal::write_diagnostic(&mut anstream::stderr(), diagnostic)?;
    }
    let mut out = terminal::stdout();
    if diagnostics.is_empty() {
        let by = model.as_ref().map_or("words".into(), |model| format!("words and with {model}"));
        let line = format!("Indexed {} by {by}, in {}", count(skills, "skill"), cache.display());
        writeln!(out, "{}", brief(&line, 600))?;
    } else {
        writeln!(
            anstream::stderr(),
            "{ERROR}error{ERROR:#}: not all was indexed as the settings ask"
        )?;
    }
    if !scan.withheld.is_empty() {
        let trust = brief(&host.trust_command(), 400);
        writeln!(out, "This project's own skills were not indexed: run `{trust}` first.")?;
    }
    out.flush()?;
    Ok(terminal::status(diagnostics.is_empty()))
}

/// Those of the index, and any mistake in the settings, which may have been meant to name a model.
pub(crate) fn diagnostics(library: &Library) -> Vec<Diagnostic> {
    let scan = library.scan();
    let in_settings =
        scan.load_diagnostics().filter(|diagnostic| diagnostic.code == Code::InvalidSettings);
    in_settings.chain(library.index_status().diagnostics).collect()
}

/// Waits for the index, with a progress bar on a terminal. Returns the work left when the time is up.
pub(crate) fn wait(library: &Library, limit: Duration) -> Option<Work> {
    const TICK: Duration = Duration::from_millis(150);
    let started = Instant::now();
    // Quick work shows none.
    let mut shown: Option<(Work, ProgressBar)> = None;
    while !library.wait_for_index_blocking(TICK) && started.elapsed() < limit {
        let Some(work) = library.index_status().work else { continue };
        shown.take_if(|(earlier, _)| (earlier.step, earlier.total) != (work.step, work.total));
        let (_, bar) = shown.get_or_insert_with(|| (work, bar_for(work)));
        bar.set_position(work.done);
        bar.tick();
    }
    library.index_status().work
}

/// It is wiped from the terminal when it is dropped.
fn bar_for(work: Work) -> ProgressBar {
    let template = match work.step {
        _ if work.total == 0 => "{spinner} {msg} ({elapsed})",
        Step::Downloading => "{msg} {wide_bar} {bytes} of {total_bytes}",
        _ => "{msg} {wide_bar} {human_pos} of {human_len} ({elapsed})",
    };
    let style =
        ProgressStyle::with_template(template).unwrap_or_else(|_| ProgressStyle::default_bar());
    ProgressBar::new(work.total).with_style(style).with_message(work.step.to_string())
}
