//! Which commands a line runs, and which files it names.

mod analysis;
mod bash;
mod braces;
mod command;
mod evaluators;
mod named_file;
mod operands;
mod parsed_line;
mod powershell;
mod read_only;
mod touches;
mod transfers;
mod wrappers;

pub use analysis::CommandAnalysis;
pub use command::ShellCommand;
pub(crate) use named_file::{FileAccess, NamedFile, Reach};
pub(crate) use parsed_line::{Command, Word};
pub(crate) use powershell::canonical_name;
pub(crate) use touches::{UseKind, plain_uses};
pub(crate) use wrappers::{
    is_usual_shell, needs_exact_rule, option_that_runs_code, within_timing_wrappers,
};
