//! A command for a shell, and what it would run.

mod bind;
mod read_only;
mod screen;
mod survey;

use std::collections::BTreeMap;

pub(crate) use bind::{Binder, Value};
use serde::{Deserialize, Serialize};
use skill_types::Shell;
pub(crate) use survey::{Simple, Survey};

/// A script and the data that it refers to. No value is ever part of the script's text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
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
    has_arguments: bool,
}

impl ShellCommand {
    /// A command line with no placeholders, such as the input of a model's shell tool.
    pub fn new(shell: Shell, line: &str) -> Self {
        let (script, display) = (line.to_owned(), line.to_owned());
        Self { shell, script, env: BTreeMap::new(), display, has_arguments: false }
    }

    /// Whether it only looks at the project, as `git status` or `ls src` do. A host can approve
    /// such commands without asking. Paths that leave the working directory do not count.
    pub fn is_read_only(&self) -> bool {
        let survey = Survey::of(self);
        survey.obstacle.is_none()
            && !survey.is_partial
            && survey.commands.iter().all(read_only::is_read_only)
    }
}
