//! A command for a shell.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use skill_types::Shell;

/// A script and the data that it refers to. No value is ever part of the script's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct ShellCommand {
    /// The shell that is to run it.
    pub shell: Shell,
    /// The author's text, with a reference to `env` for each placeholder.
    pub script: String,
    /// Variables that the runner must add to the environment.
    pub env: BTreeMap<String, String>,
    /// The script with its values written in, to show to a person. Never run this.
    pub display: String,
    /// Whether any of the values came from the invocation's arguments.
    pub has_arguments: bool,
}

impl ShellCommand {
    /// A command line with no placeholders, such as the input of a model's shell tool.
    pub fn new(shell: Shell, line: &str) -> Self {
        let (script, display) = (line.to_owned(), line.to_owned());
        Self { shell, script, env: BTreeMap::new(), display, has_arguments: false }
    }
}
