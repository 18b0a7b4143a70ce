//! `skillgate search`

use std::io::Write;
use std::process::ExitCode;

use agent_core::{Hit, Options};
use serde::Serialize;
use skill_types::{Location, SkillName, SkillScope, Visibility};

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

/// A hit as JSON, here and in a session.
#[derive(Serialize)]
pub(crate) struct Found {
    name: SkillName,
    description: String,
    path: Location,
    scope: SkillScope,
    score: f32,
}

impl From<Hit> for Found {
    fn from(Hit { skill, score }: Hit) -> Self {
        let description = if skill.visibility == Visibility::NameOnly {
            String::new()
        } else {
            skill.description.clone()
        };
        Self {
            name: skill.name.clone(),
            description,
            path: skill.location.clone(),
            scope: skill.scope,
            score,
        }
    }
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let mut session = host.session(Options::default())?;
    let progress = Progress::start("Indexing");
    let hits: Vec<Found> =
        session.search(&args.query.join(" "), args.top).into_iter().map(Found::from).collect();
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
