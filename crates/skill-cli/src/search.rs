//! `skillgate search`

use std::io::Write;
use std::process::ExitCode;

use agent_core::Options;
use skill_protocol::Found;

use crate::host::Host;
use crate::terminal::{self, BOLD, DIM, Progress, brief};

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
    let mut session = host.session(Options::default())?;
    let progress = Progress::start("Indexing");
    let hits = session.search(&args.query.join(" "), args.top);
    let hits: Vec<_> = hits.iter().map(|hit| Found::new(hit, &session)).collect();
    drop(progress);
    if args.json {
        terminal::print_json(&serde_json::json!({"hits": hits}))?;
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
