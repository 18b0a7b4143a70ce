//! Improves a skill from what its user said, and changes a person's file safely.
//!
//! ```
//! use skill_improve::{History, Model, ModelError, Prompt, Review, Target};
//! # use skill_types::{Location, SkillInfo, SkillScope};
//! # let (project, home) = (tempfile::tempdir()?, tempfile::tempdir()?);
//! # let file = project.path().join("SKILL.md");
//! # let skill = SkillInfo::new("test".parse()?, "", SkillScope::Repo, Location::File(file.clone()));
//!
//! struct Scripted;
//!
//! impl Model for Scripted {
//!     fn complete(&self, prompt: &Prompt) -> Result<String, ModelError> {
//!         Ok(String::from(match prompt.user.lines().last() {
//!             Some("Kind?") => "rule",
//!             Some("Instruction?") => "Use pnpm instead of npm.",
//!             _ => "Run pnpm test.",
//!         }))
//!     }
//! }
//!
//! std::fs::write(&file, "---\nname: test\n---\n# Steps\nRun npm test.\n")?;
//! let target = Target::open(&skill, project.path())?;
//! let review = Review::new(["We always use pnpm here."]);
//! let proposal = review.run(&Scripted, &target)?.ok_or("nothing to improve")?;
//! assert!(proposal.edit.diff().contains("+Run pnpm test."));
//!
//! // Nothing is written until the user has seen the diff and agreed.
//! let history = History::new(home.path().join("history"));
//! history.apply(&proposal.edit)?;
//! assert!(std::fs::read_to_string(&file)?.contains("pnpm"));
//! history.undo(None)?;
//! assert!(!std::fs::read_to_string(&file)?.contains("pnpm"));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! There are three parts, each usable alone:
//!
//! - **The write path.** A [`FileSnapshot`] of a file and a new text make an [`Edit`], which a
//!   [`History`] applies atomically and can take back.
//! - **The review.** A [`Review`] asks a [`Model`] which of the user's messages are lasting
//!   corrections, and has it rewrite the section of a [`Target`] that each concerns. Code splices
//!   that in and [checks](RewriteError) it. The feature `genai` adds a real model.
//! - **The schedule.** A [`ReviewSchedule`] decides when a session is due a review.

#[cfg(feature = "genai")]
mod client;
mod correction;
mod edit;
mod error;
mod guard;
mod history;
mod model;
mod prompt;
mod review;
mod revise;
mod schedule;
mod section;
mod target;
mod transcript;
mod update;
mod user_message;
mod write;

#[cfg(feature = "genai")]
pub use client::{Client, ClientConfig, InvalidConfig};
pub use edit::{Edit, FileSnapshot};
pub use error::Error;
pub use guard::RewriteError;
pub use history::{History, Undone};
pub use model::{Model, ModelError, Prompt};
pub use review::{Proposal, Review};
pub use schedule::ReviewSchedule;
pub use skill_types;
pub use target::Target;
pub use transcript::{InvalidTranscript, read_transcript};
pub use update::Update;
pub use user_message::UserMessage;
pub use write::FileError;
