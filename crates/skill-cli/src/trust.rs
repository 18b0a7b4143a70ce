//! `skillgate trust` and `skillgate untrust`

use std::io::Write;
use std::process::ExitCode;

use anyhow::Context;
use skill_discovery::Project;

use crate::host::Host;
use crate::terminal::{self, brief};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Decision {
    Trust,
    Untrust,
}

pub(crate) fn run(host: &Host, args: &Args, decision: Decision) -> anyhow::Result<ExitCode> {
    let project = store(&host.config()?, decision)?.trust_key.display().to_string();
    let is_trusted = decision == Decision::Trust;
    if args.json {
        terminal::print_json(&serde_json::json!({"project": project, "trusted": is_trusted}))?;
    } else {
        writeln!(
            std::io::stdout(),
            "{} is {} trusted.",
            brief(&project, 400),
            if is_trusted { "now" } else { "not" }
        )?;
    }
    Ok(ExitCode::SUCCESS)
}

fn store(config: &agent_core::Config, decision: Decision) -> anyhow::Result<Project> {
    let store = config.trust_store().context("there is no home folder to store the decision in")?;
    let project = Project::locate(config);
    match decision {
        Decision::Trust => store.trust(&project)?,
        Decision::Untrust => store.untrust(&project)?,
    }
    Ok(project)
}
