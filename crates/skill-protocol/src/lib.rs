//! Skillgate's session protocol: typed requests and answers, and a dispatcher for them.
//!
//! ```
//! use agent_core::{Library, Options};
//! use skill_protocol::{Dispatcher, Output};
//!
//! # #[tokio::main(flavor = "current_thread")]
//! # async fn main() {
//! let library = Library::without_disk(Options::default());
//! let (dispatcher, mut outputs) = Dispatcher::new(library, tokio::runtime::Handle::current());
//! dispatcher.submit_json(
//!     br#"{"op":"open","name":"u1","skills":[{"name":"refunds","text":"Refund within 30 days."}]}"#,
//! );
//! let Some(Output::Answer(answer)) = outputs.next().await else { panic!() };
//! assert!(answer.messages[0].content.contains("- refunds: Refund within 30 days."));
//! # }
//! ```
//!
//! [`Input`] and [`Output`] are serde values both ways, and [`schema`] describes them. Nothing here
//! knows of a transport: `skillgate session` carries them as lines on its standard streams.

mod answer;
mod call;
mod callbacks;
mod cancelling;
mod dispatcher;
pub mod embedded;
mod json;
mod library_operations;
mod open;
mod queue;
mod request;
mod schema;
mod session_operations;
mod session_options;
mod skills;
mod wire;

pub use agent_core;
pub use answer::{Answer, Failure, Permission, Tool};
pub use call::{Asks, Call, CallReply, CallResult};
pub use dispatcher::{Dispatcher, Outputs};
pub use open::{ApproverChoice, Expansion, Open, RunnerChoice, ToolMapping, ToolMappings};
pub use request::{Attach, Configure, Operation, Request, ToolUse};
pub use schema::schema;
pub use skills::{Found, Ranking, SkillEntry, UnloadedEntry, Why};
pub use wire::{Input, Output};

/// The version of the protocol, which `start` and `open` report.
pub const VERSION: u32 = 1;
