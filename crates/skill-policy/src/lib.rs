//! What an agent's tool call does, whether tool rules allow it, and which skills have consent.
//!
//! ```
//! use serde_json::json;
//! use skill_policy::{InForce, PathContext, Policy, RuleList, ToolCall, ToolMap, Verdict};
//!
//! let grants = RuleList::from(vec!["Bash(git *)".parse()?, "Bash(cat *)".parse()?]);
//! let mut policy = Policy::default();
//! policy.deny = vec!["Read(.env)".parse()?].into();
//!
//! let judge = |tool, input| {
//!     let call = ToolCall::new(tool, input);
//!     let rules = InForce::new([&grants], []);
//!     policy.judge(&ToolMap::default().action(&call), &rules, &PathContext::at("/app"))
//! };
//! assert_eq!(judge("shell", json!({"command": ["bash", "-lc", "git log"]})), Verdict::Granted);
//! assert!(matches!(judge("Bash", json!({"command": "git log; make"})), Verdict::NotCovered(_)));
//! assert!(matches!(judge("exec_command", json!({"cmd": "cat .env"})), Verdict::Denied(_)));
//! # Ok::<(), skill_policy::skill_types::InvalidToolRule>(())
//! ```
//!
//! A [`ToolMap`] turns any agent's call into an [`Action`], and a [`Policy`] judges that against
//! [rules](RuleList). A [`Ledger`] knows which rules are in force in one session, and why.
//!
//! Nothing here opens a file, reads a clock or starts a process. Where links lead is for the
//! caller to say, through a [`FileSystem`].

mod ledger;
mod lint;
mod path_context;
mod policy;
mod rules;
mod shell;
mod tool;
mod verdict;

pub use ledger::{
    ApprovalId, ApprovalRequest, Claim, EndReason, Invoker, Ledger, LedgerChange, Lifetime,
    OpenRequest, Powers, Provenance, Reason, SkillVersion, SnippetDecision, Speaker,
    UnknownApproval, Wanted,
};
pub use lint::check_rules;
pub use path_context::{FileSystem, NoFiles, PathContext};
pub use policy::{InForce, Policy};
pub use rules::RuleList;
pub use shell::{CommandAnalysis, ShellCommand};
pub use skill_types;
pub use tool::{Access, Action, ToolCall, ToolMap, Touched, patched_paths};
pub use verdict::{NotCoveredReason, Verdict};
