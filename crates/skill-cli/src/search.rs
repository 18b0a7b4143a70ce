//! `skillgate search`

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use agent_core::skill_search::{Step, Work};
use agent_core::skill_types::Code;
use agent_core::{Diagnostic, Options, Severity, blocking};
use skill_protocol::Found;

use crate::host::Host;
use crate::index;
use crate::terminal::{self, BOLD, DIM, brief};

/// For descriptions to be embedded. Bodies are always waited for.
const MAX_WAIT: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task, in your own words
    #[arg(required = true)]
    query: Vec<String>,
    /// How many skills to show at most
    #[arg(short = 'n', long, default_value_t = 10, value_name = "COUNT")]
    top: usize,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let mut session = session(host)?;
    let diagnostics = wait_for_index(&session)?;
    let hits = session.search(&args.query.join(" "), args.top);
    let hits: Vec<_> = hits.iter().map(|hit| Found::new(hit, &session)).collect();
    if args.json {
        terminal::print_json(&serde_json::json!({"hits": hits, "diagnostics": diagnostics}))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = terminal::stdout();
    for hit in &hits {
        writeln!(
            out,
            "{BOLD}{}{BOLD:#} {DIM}({}){DIM:#}\n    {}",
            hit.name,
            hit.scope,
            brief(&hit.description, 94)
        )?;
    }
    if hits.is_empty() {
        writeln!(
            out,
            "No skill matches. Pending and hidden skills are not searched: see `skillgate list`."
        )?;
    }
    if !session.library().scan().withheld.is_empty() {
        writeln!(
            out,
            "This project's own skills were not searched: run `{}` first.",
            brief(&host.trust_command(), 400)
        )?;
    }
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

/// A session that searches with the model only if `index` has fetched it.
pub(crate) fn session(host: &Host) -> anyhow::Result<blocking::Session> {
    let mut options = Options::default();
    options.downloads_model = false;
    host.session(options)
}

/// Warns of whatever makes the answers worse, and returns that too.
pub(crate) fn wait_for_index(session: &blocking::Session) -> std::io::Result<Vec<Diagnostic>> {
    let unfinished = index::wait(session.library(), MAX_WAIT);
    let mut diagnostics = index::diagnostics(session.library());
    diagnostics.retain(|diagnostic| diagnostic.severity > Severity::Note);
    warn(&diagnostics, unfinished)?;
    Ok(diagnostics)
}

/// Says why the model had no part in the answer.
fn warn(diagnostics: &[Diagnostic], unfinished: Option<Work>) -> std::io::Result<()> {
    let mut out = anstream::stderr();
    for diagnostic in diagnostics {
        terminal::write_diagnostic(&mut out, diagnostic)?;
    }
    if let Some(Work { step: Step::Embedding, done, total, .. }) = unfinished {
        writeln!(
            out,
            "warning: search goes by words alone: {done} of {total} skills are embedded"
        )?;
    } else if diagnostics.iter().all(|diagnostic| diagnostic.code != Code::ModelFailed) {
        return Ok(());
    }
    writeln!(out, "`skillgate index` fetches the model and embeds the skills, into the cache.")
}
