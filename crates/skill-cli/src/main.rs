//! The `skillgate` command.

mod approvals;
mod check;
mod host;
mod improve;
mod index;
mod list;
mod mcp;
mod mcp_servers;
mod model;
mod new;
mod search;
mod session;
mod show;
mod status;
mod terminal;
mod test;
mod test_cases;
mod trust;
mod undo;
mod why;

use std::io::{self, Write};
use std::process::ExitCode;

use clap::{CommandFactory, Parser, Subcommand};

use crate::host::Host;
use crate::terminal::{ERROR, escape_for_terminal};

/// Finds, checks, searches and serves the skills of coding agents.
#[derive(Parser)]
#[command(name = "skillgate", version)]
struct Cli {
    #[command(flatten)]
    host: Host,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// List the skills, with their scope, state and cost
    List(list::Args),
    /// Say why a skill is listed or not, and what to do about it
    Why(why::Args),
    /// Report what is wrong with skills, commands and plugins
    Check(check::Args),
    /// Write a skill to fill in
    New(new::Args),
    /// Run the trigger tests in skills' folders against the search
    Test(test::Args),
    /// Print what the model would receive for a skill
    Show(show::Args),
    /// Rank the skills against a request
    Search(search::Args),
    /// Fill the search cache, and fetch the embedding model if the settings name one
    Index(index::Args),
    /// Let this project's skills and settings be read, and approve the powers that they have now
    Trust(trust::Args),
    /// Withdraw that trust
    Untrust(trust::Args),
    /// List the versions of this project's skills whose powers are approved
    Approvals(approvals::ListArgs),
    /// Take back stored approvals; the project stays trusted
    Revoke(approvals::RevokeArgs),
    /// Propose an improvement to a project skill, from what its user said
    Improve(improve::Args),
    /// Take back the last write of `improve` or `check --fix`
    Undo(undo::Args),
    /// Run a session over JSON lines, for an agent in any language
    Session(session::Args),
    /// Serve the skills over MCP, on standard input and output
    Mcp(mcp::Args),
    /// Print a completion script for a shell
    Completions {
        /// The shell
        shell: clap_complete::Shell,
    },
}

fn main() -> ExitCode {
    let Cli { host, command } = Cli::parse();
    host.enter().and_then(|()| run(&host, command)).unwrap_or_else(|error| {
        let kind = |cause: &(dyn std::error::Error + 'static)| {
            cause.downcast_ref::<io::Error>().map(io::Error::kind)
        };
        if error.chain().any(|cause| kind(cause) == Some(io::ErrorKind::BrokenPipe)) {
            return ExitCode::SUCCESS;
        }
        // With standard error gone too, the exit status is all that is left to say it.
        drop(writeln!(
            anstream::stderr(),
            "{ERROR}error{ERROR:#}: {}",
            escape_for_terminal(&format!("{error:#}"))
        ));
        ExitCode::FAILURE
    })
}

fn run(host: &Host, command: Command) -> anyhow::Result<ExitCode> {
    match command {
        Command::List(args) => list::run(host, &args),
        Command::Why(args) => why::run(host, &args),
        Command::Check(args) => check::run(host, &args),
        Command::New(args) => new::run(host, &args),
        Command::Test(args) => test::run(host, &args),
        Command::Show(args) => show::run(host, &args),
        Command::Search(args) => search::run(host, &args),
        Command::Index(args) => index::run(host, &args),
        Command::Trust(args) => trust::trust(host, &args),
        Command::Untrust(args) => trust::untrust(host, &args),
        Command::Approvals(args) => approvals::list(host, &args),
        Command::Revoke(args) => approvals::revoke(host, &args),
        Command::Improve(args) => improve::run(host, &args),
        Command::Undo(args) => undo::run(host, &args),
        Command::Session(args) => session::run(host, args),
        Command::Mcp(args) => mcp::run(host, &args),
        Command::Completions { shell } => {
            let mut script = Vec::new();
            clap_complete::generate(shell, &mut Cli::command(), "skillgate", &mut script);
            io::stdout().write_all(&script)?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
