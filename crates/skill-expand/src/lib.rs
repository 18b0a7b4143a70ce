//! Turns a skill's body into what the model receives: arguments, variables, shell snippets, and
//! the envelope around them.
//!
//! ```
//! use skill_expand::{Envelope, Expansion, Variables, build_skill_message};
//! use skill_expand::skill_types::{Location, SkillInfo, SkillScope};
//!
//! let file = Location::File("/skills/fix/SKILL.md".into());
//! let mut skill = SkillInfo::new("fix".parse()?, "Fix a bug", SkillScope::User, file);
//! skill.fields.argument_hint = Some("[what] [where]".into());
//!
//! let body = "Fix $1 in $2 for under $5.00.";
//! let variables = Variables::default();
//! let expansion = Expansion::new(&skill, body, r#"bug "main file""#, &variables)?;
//! assert_eq!(expansion.text(), "Fix bug in main file for under $5.00.");
//! assert!(build_skill_message(&expansion, Envelope::Preloaded).starts_with("<skill name=\"fix\""));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! Text stays text. Substitution is one pass, values reach a shell only through its environment,
//! and nothing can close an envelope. No process starts unless you hand a snippet to a [`Runner`].

mod arguments;
mod bind;
mod envelope;
mod expansion;
mod hooks;
mod keyed;
mod lint;
mod outcome;
mod positional;
mod runner;
mod script;
mod template;
mod variables;

pub use arguments::split_arguments;
pub use envelope::{
    Envelope, MAX_LISTED_FILES, build_command_result, build_declined_message,
    build_reattached_entry, build_reattached_message, build_skill_message, build_snippet_message,
    build_user_message, envelopes_in,
};
pub use expansion::{Expansion, Limits, TooLarge};
pub use lint::check_body;
pub use outcome::{RefusalReason, SnippetOutcome};
pub use runner::{Cancel, Job, Output, RunError, Runner, SystemRunner};
pub use script::{Script, UnknownLanguage, runnable};
pub use skill_policy::ShellCommand;
pub use skill_support::markdown::{Snippet, snippets};
pub use skill_types;
pub use variables::Variables;
