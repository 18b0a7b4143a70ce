//! `skillgate mcp`, and the MCP servers from which the other commands take skills.

use std::cell::RefCell;
use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use agent_core::{Budget, Library, Options, Severity};
use skill_mcp::Server;

use crate::host::Host;
use crate::terminal::{self, Progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The model's context window; the listing takes at most 2% of it
    #[arg(long, value_name = "TOKENS")]
    context_window: Option<usize>,
    /// Do not watch for changes
    #[arg(long)]
    no_watch: bool,
}

/// This starts none of the user's MCP servers, one of which may well be this command.
pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let mut options = Options::default();
    options.budget = args.context_window.map(Budget::for_window).unwrap_or_default();
    options.watch = !args.no_watch;
    let server = Server::open(host.config()?, options).on_problem(|problem| {
        if problem.severity > Severity::Note {
            drop(terminal::write_diagnostic(&mut anstream::stderr(), problem));
        }
    });
    server.serve_stdio()?;
    Ok(ExitCode::SUCCESS)
}

/// The servers in the user's settings. Their processes end when this is dropped.
#[derive(clap::Args)]
pub(crate) struct Servers {
    /// How long a command that reports once waits for MCP servers
    #[arg(long, value_name = "SECONDS", default_value_t = 5, global = true)]
    mcp_wait: u64,
    /// Start none of the MCP servers that the settings name
    #[arg(long, global = true)]
    no_mcp: bool,
    #[arg(skip)]
    attached: RefCell<skill_mcp::Servers>,
}

impl Servers {
    pub(crate) fn follow(&self, library: &Library) {
        if !self.no_mcp {
            self.attached.borrow_mut().follow(library);
        }
    }

    pub(crate) fn wait(&self, library: &Library, progress: Progress) {
        library.wait_for_sources_blocking(Duration::from_secs(self.mcp_wait));
        drop(progress);
        for label in library.awaited_sources() {
            drop(writeln!(
                std::io::stderr(),
                "warning: the MCP server `{label}` did not answer within {} s, so its skills are \
                 missing; `--mcp-wait` allows longer",
                self.mcp_wait
            ));
        }
    }
}
