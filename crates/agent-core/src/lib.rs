//! The skill subsystem of a coding agent: events go in, and messages and effects come out.
//!
//! ```
//! use agent_core::{Config, Library, Options, ToolCall, Trust};
//! use serde_json::json;
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() -> std::io::Result<()> {
//! # let project = tempfile::tempdir()?;
//! # let folder = project.path().join(".agents/skills/proto");
//! # std::fs::create_dir_all(&folder)?;
//! # std::fs::write(folder.join("SKILL.md"), "---\ndescription: Style\npaths: '*.proto'\n---\nNever reuse a tag.")?;
//! // A real host starts from `Config::from_env("myagent")?`.
//! let mut config = Config::new("myagent", project.path());
//! config.trust = Trust::Granted;
//! let mut session = Library::open(config, Options::default()).await.session();
//! let tools = session.tool_definitions(); // Hand these to the model, beside your own.
//!
//! // Append what comes back for each user message: it includes that message.
//! let reply = session.prompt("Add a field to User").await;
//! assert_eq!(reply.messages[0].content, "Add a field to User");
//!
//! // After the last result of a turn's tool calls, append any reminder.
//! let read = ToolCall::new("read_file", json!({"path": "api/user.proto"}));
//! let reply = session.tools_finished(vec![read]).await;
//! assert!(reply.messages[0].content.contains("- proto: Style"));
//!
//! // Offer each tool call to the session first. `None` means that the tool is yours.
//! let load = ToolCall::new("skill", json!({"name": "proto"}));
//! assert!(session.call_tool(&load).await.unwrap().content.contains("Never reuse a tag."));
//! # Ok(()) }
//! ```
//!
//! A [`Library`] holds the skills of every source and keeps them current; any number of sessions
//! share it, each with [options of its own](SessionOptions). `Session` is for tokio, a default
//! feature. [`blocking::Session`] is the same without a runtime.

mod access_check;
mod activity;
mod attachments;
pub mod blocking;
mod callbacks;
#[cfg(feature = "tokio")]
pub mod chat;
mod consent;
mod consent_flow;
mod conversation;
#[cfg(feature = "tokio")]
mod driver;
mod effect;
mod environment;
mod error;
mod events;
mod fetched;
mod forks;
mod indexer;
mod io;
mod journal;
mod library;
mod load;
mod loaded;
mod model_files;
mod nested;
mod options;
mod publisher;
mod ranker_choice;
mod reply;
#[cfg(feature = "improve")]
mod reviews;
mod search;
#[cfg(feature = "tokio")]
mod session;
mod session_options;
mod skill_files;
mod slash;
mod slash_words;
mod snapshot;
mod source;
mod state;
mod status;
mod system;
mod threads;
mod tools;
mod versions;
mod view;

pub use callbacks::{
    Approver, AsyncApprover, AsyncRunner, BoxFuture, ReadOnlyCommands, SessionInfo,
};
pub use discovery_tracker::{Budget, Detail, Filter, ListingReport, Touch};
#[cfg(feature = "improve")]
pub use effect::Improvement;
pub use effect::{Effect, Fork, Invocation};
pub use environment::HooksForbidden;
pub use error::{Error, Restriction};
pub use library::Library;
#[cfg(feature = "improve")]
pub use options::Improver;
pub use options::{Options, Snippets};
pub use reply::{Message, MessageKind, Reply, Role, ToolResult};
pub use search::Trial;
#[cfg(feature = "tokio")]
pub use session::Session;
pub use session_options::SessionOptions;
pub use skill_discovery::{
    Config, NotLoaded, Plugin, Project, Scan, Settings, StateSetting, Trust, TrustStore, Unloaded,
    UnreadVendor,
};
#[cfg(feature = "embed")]
pub use skill_embed;
pub use skill_expand::{Job, Output, RunError, Runner};
#[cfg(feature = "improve")]
pub use skill_improve;
pub use skill_policy::{
    Access, ApprovalId, ApprovalRequest, EndReason, Invoker, NotCoveredReason, Powers, Reason,
    SkillVersion, ToolCall, ToolMap, Verdict, Wanted, patched_paths,
};
pub use skill_search::{Hit, Ranker};
pub use skill_types::{
    Authority, Diagnostic, NamePattern, OperatingSystem, PathMap, Severity, SkillInfo, SkillName,
    SkillScope, Unmet,
};
pub use slash::SlashCommand;
pub use source::Source;
pub use source::memory::Skill;
pub use source::traits::{
    AsyncSkillSource, RemoteEntry, RemoteListing, RemoteSkill, SkillSource, SourceError,
};
pub use state::SessionState;
pub use status::{Explanation, HiddenBy, SkillState, SkillStatus};
pub use system::System;
pub use tools::{SchemaStyle, SearchInput, SkillInput, ToolDefinition};
pub use {
    discovery_tracker, skill_discovery, skill_expand, skill_parse, skill_policy, skill_search,
    skill_types,
};
