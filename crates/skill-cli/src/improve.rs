//! `skillgate improve`

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_core::Options;
use anyhow::Context;
use serde_json::json;
use skill_improve::{Proposal, Review, Target, UserMessage};

use crate::host::Host;
use crate::model;
use crate::terminal::{self, BOLD, DIM, Progress, escape_for_terminal};

const TRANSCRIPT_BYTES: u64 = 256 << 20;

#[derive(clap::Args)]
#[command(group(clap::ArgGroup::new("unasked").args(["yes", "dry_run"])))]
pub(crate) struct Args {
    /// A skill of this project
    name: String,
    /// The conversation, as JSON or JSON lines; tool calls and their results are not sent
    #[arg(long, value_name = "FILE")]
    transcript: PathBuf,
    /// Write without asking
    #[arg(long, short)]
    yes: bool,
    /// Show the proposal, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON; needs --yes or --dry-run
    #[arg(long, requires = "unasked")]
    json: bool,
    #[command(flatten)]
    model: model::Args,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let session = host.session(Options::default())?;
    let (scan, name) = (session.library().scan(), &args.name);
    let skill = session.skill(name).with_context(|| {
        if scan.withheld.is_empty() {
            format!("there is no skill named `{name}`")
        } else {
            format!(
                "there is no skill named `{name}`; to read this project's, run `{}`",
                host.trust_command()
            )
        }
    })?;
    let target = Target::open(skill, &scan.project().root)?;
    let said = read_transcript(&args.transcript)
        .with_context(|| format!("cannot use {}", args.transcript.display()))?;
    let (client, history) = (args.model.client(scan.settings())?, host.history()?);

    let progress = Progress::start("Asking the model");
    let proposal = Review::new(said).run(&client, &target);
    drop(progress);
    let proposal = proposal?;
    if !args.json {
        // Not `?`: a closed pipe would pass for success, with nothing written.
        show(proposal.as_ref())
            .map_err(|error| anyhow::anyhow!("cannot show the proposal: {error}"))?;
    }
    let mut applied = false;
    if let Some(proposal) = &proposal {
        applied = args.yes || (!args.dry_run && user_agrees()?);
        if applied {
            history.apply(&proposal.edit)?;
        }
    }
    if args.json {
        let updates = proposal.as_ref().map_or(&[][..], |proposal| &proposal.updates);
        let diff = proposal.as_ref().map(|proposal| proposal.edit.diff());
        terminal::print_json(
            &json!({"skill": skill.name, "path": skill.location, "updates": updates, "diff": diff, "applied": applied}),
        )?;
    } else if applied {
        writeln!(io::stdout(), "Written. `{}` takes it back.", host.undo_command())?;
    } else if proposal.is_some() {
        writeln!(io::stdout(), "Nothing was written.")?;
    }
    Ok(ExitCode::SUCCESS)
}

fn read_transcript(path: &Path) -> anyhow::Result<Vec<UserMessage>> {
    let mut bytes = Vec::new();
    let length = File::open(path)?.take(TRANSCRIPT_BYTES + 1).read_to_end(&mut bytes)?;
    anyhow::ensure!(
        length as u64 <= TRANSCRIPT_BYTES,
        "it is over the limit of {TRANSCRIPT_BYTES} bytes"
    );
    let said = skill_improve::read_transcript(&skill_parse::decode(&bytes))?;
    anyhow::ensure!(!said.is_empty(), "it holds no message of the user's");
    Ok(said)
}

fn show(proposal: Option<&Proposal>) -> io::Result<()> {
    let mut out = terminal::stdout();
    let Some(proposal) = proposal else {
        return writeln!(out, "The model found nothing to improve.").and_then(|()| out.flush());
    };
    for update in &proposal.updates {
        let [section, change, reason] =
            [&update.section, &update.change, &update.reason].map(|text| escape_for_terminal(text));
        let colon = if section.is_empty() { "" } else { ": " };
        writeln!(out, "- {BOLD}{section}{BOLD:#}{colon}{change}\n  {DIM}Reason: {reason}{DIM:#}")?;
    }
    writeln!(out)?;
    terminal::write_diff(&mut out, proposal.edit.diff())?;
    writeln!(out).and_then(|()| out.flush())
}

fn user_agrees() -> anyhow::Result<bool> {
    write!(io::stderr(), "Apply this change? [y/N] ")?;
    let mut answer = String::new();
    anyhow::ensure!(
        io::stdin().read_line(&mut answer)? > 0,
        "no answer came; scripts pass --yes or --dry-run"
    );
    Ok(matches!(answer.trim().to_lowercase().as_str(), "y" | "yes"))
}
