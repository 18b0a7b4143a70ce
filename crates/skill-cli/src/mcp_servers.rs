//! The MCP servers from which commands take skills.

use std::cell::RefCell;
use std::io::Write;
use std::time::Duration;

use agent_core::Library;

use crate::terminal::Progress;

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
