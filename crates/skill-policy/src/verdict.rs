//! What the rules say of one use of a tool, and why.

use std::fmt;

use serde::{Deserialize, Serialize, Serializer};
use skill_types::{SkillName, ToolRule};

/// What the rules say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "verdict", content = "detail", rename_all = "snake_case")]
pub enum Verdict {
    /// The grants cover all of it.
    Granted,
    /// This rule forbids it, or part of it.
    Denied(ToolRule),
    /// No grant covers it. It is for the host to decide. In JSON the reason is a sentence.
    NotCovered(#[serde(serialize_with = "as_text")] NotCoveredReason),
}

/// Why no grant covers a call or a snippet. It displays as a clause, for a person or the model.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum NotCoveredReason {
    /// No rule is for this tool, or for this use of it.
    NoRule,
    /// No rule covers this command of the line.
    Command(String),
    /// No rule covers this file, or the place to which it leads.
    Path(String),
    /// The [`ToolMap`](crate::ToolMap) lacks this tool, so only a rule in its own name covers it.
    UnknownTool(String),
    /// The line is malformed, or bash might read it in another way.
    Unparsed,
    /// The line is over 10,000 bytes.
    TooLong,
    /// The line has a function, arithmetic or a computed program, which only `Bash` itself covers.
    Opaque,
    /// The line redirects from or to a file that no `Read` or `Edit` rule covers.
    Redirection,
    /// The line writes a file that an expansion chooses, which only `Bash` itself covers.
    UnknownTarget,
    /// The snippet would hand its arguments to a shell or an interpreter as code.
    ArgumentsAsCode,
    /// The call chooses a folder, a shell or an environment that gives its command another meaning.
    OtherEnvironment,
    /// Whether this denial applies cannot be told in advance.
    MayBreak(ToolRule),
    /// The settings of another agent, whose skills are read, deny it or ask about it.
    VendorRule(ToolRule),
    /// This path holds trust, settings or git's configuration, so no grant covers writing it.
    ProtectedPath(String),
    /// The text of this remote skill is in the context without approval.
    RemoteSkill(SkillName),
    /// The snippet's skill has grants, but they wait for approval or are turned off.
    GrantsNotInForce,
    /// The snippet would run in a project that is not trusted.
    UntrustedProject,
}

impl fmt::Display for NotCoveredReason {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoRule => f.write_str("no rule covers it"),
            Self::Command(command) => write!(f, "no rule covers `{command}`"),
            Self::Path(path) => write!(f, "no rule covers {path}"),
            Self::UnknownTool(tool) => {
                write!(f, "the tool `{tool}` is unknown, and no rule covers it")
            }
            Self::Unparsed => f.write_str("it cannot be parsed"),
            Self::TooLong => f.write_str("it is over the limit of 10,000 bytes"),
            Self::Opaque => f.write_str("what it runs cannot be told in advance"),
            Self::Redirection => f.write_str("it redirects to a file"),
            Self::UnknownTarget => f.write_str("which file it writes cannot be told in advance"),
            Self::ArgumentsAsCode => f.write_str("it would run its arguments as code"),
            Self::OtherEnvironment => {
                f.write_str("it chooses its own folder, shell or environment")
            }
            Self::MayBreak(rule) => write!(f, "it may break the rule `{rule}`"),
            Self::VendorRule(rule) => write!(f, "another agent's settings restrict `{rule}`"),
            Self::ProtectedPath(path) => write!(f, "no grant covers writing {path}"),
            Self::RemoteSkill(skill) => write!(f, "the remote skill `{skill}` is in the context"),
            Self::GrantsNotInForce => f.write_str("the skill's grants are not in force"),
            Self::UntrustedProject => f.write_str("the project is not trusted"),
        }
    }
}

fn as_text<S: Serializer>(reason: &NotCoveredReason, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(reason)
}
