//! Skills from MCP servers, and a catalog of skills served over MCP.
//!
//! ```
//! use std::time::Duration;
//!
//! use agent_core::{Config, Library, Options};
//! use skill_mcp::{McpServer, Servers};
//!
//! # let project = tempfile::tempdir()?;
//! let mut config = Config::new("myagent", project.path());
//! let mut team = McpServer::default();
//! team.command = Some("no-such-program".into());
//! config.settings.mcp_servers.insert("team".parse()?, team);
//! let library = Library::open_blocking(config, Options::default());
//!
//! // This returns at once. Sessions hear of `team:…` skills when the server has answered.
//! let mut servers = Servers::default();
//! servers.follow(&library);
//!
//! // A server that fails costs a diagnostic, and nothing else.
//! library.wait_for_sources_blocking(Duration::from_secs(60));
//! assert!(library.diagnostics()[0].message.contains("cannot start `no-such-program`"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! [`McpSource`] is the client for one server, and [`Servers`] keeps one attached for each entry
//! of the settings. Neither needs an async runtime, nor minds one. [`Server`] is the other
//! direction.
//!
//! The feature `http` adds streamable HTTP to both.

mod client;
mod frontmatter;
mod server;
mod uri;

pub use agent_core;
pub use client::{McpSource, Servers};
#[cfg(feature = "http")]
pub use server::HttpAccess;
pub use server::Server;
pub use skill_types::settings::{McpLimits, McpServer};

/// The key in a prompt's `_meta` that holds the URI of the skill that the prompt repeats.
const SAME_AS_SKILL: &str = "skillgate/skill";

fn identity() -> rmcp::model::Implementation {
    rmcp::model::Implementation::new("skillgate", env!("CARGO_PKG_VERSION"))
}
