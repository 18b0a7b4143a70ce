//! The shells in which snippets and hooks are written.

use serde::{Deserialize, Serialize};

/// The shell that runs a snippet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Shell {
    /// `bash`
    #[default]
    Bash,
    /// `powershell`
    PowerShell,
}
