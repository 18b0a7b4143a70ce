//! What a skill needs of the system on which the model works.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// What a skill's frontmatter says that it needs. An empty list asks for nothing.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Requirements {
    /// It runs only on one of these systems.
    pub systems: Vec<OperatingSystem>,
    /// It needs all of these programs.
    pub programs: Vec<String>,
    /// It needs at least one of these programs.
    pub any_program: Vec<String>,
}

impl Requirements {
    /// The first requirement that does not hold. If `system` is `None`, any system will do.
    pub fn unmet(
        &self,
        system: Option<OperatingSystem>,
        has_program: impl Fn(&str) -> bool,
    ) -> Option<Unmet> {
        if system.is_some_and(|it| !self.systems.is_empty() && !self.systems.contains(&it)) {
            return Some(Unmet::System(self.systems.clone()));
        }
        if let Some(missing) = self.programs.iter().find(|program| !has_program(program)) {
            return Some(Unmet::Program(vec![missing.clone()]));
        }
        let any = &self.any_program;
        let has_none = !any.is_empty() && !any.iter().any(|program| has_program(program));
        has_none.then(|| Unmet::Program(any.clone()))
    }
}

/// A requirement that does not hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unmet {
    /// The system is none of these.
    System(Vec<OperatingSystem>),
    /// None of these programs is installed.
    Program(Vec<String>),
}

/// Such as "needs the program `jq`, which is not installed".
impl fmt::Display for Unmet {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::System(systems) => {
                let systems = Vec::from_iter(systems.iter().map(|system| system.name()));
                write!(f, "works only on {}", systems.join(" or "))
            }
            Self::Program(any) => {
                write!(f, "needs the program `{}`, which is not installed", any.join("` or `"))
            }
        }
    }
}

/// The systems that a skill can ask for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum OperatingSystem {
    /// `linux`
    Linux,
    /// `macos` or `darwin`
    MacOs,
    /// `windows` or `win32`
    Windows,
}

impl OperatingSystem {
    /// The one that this program was built for, if it is one of these.
    pub fn current() -> Option<Self> {
        std::env::consts::OS.parse().ok()
    }

    fn name(self) -> &'static str {
        match self {
            Self::Linux => "Linux",
            Self::MacOs => "macOS",
            Self::Windows => "Windows",
        }
    }
}

/// The text names no system that Skillgate knows.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it must be linux, macos or windows")]
pub struct UnknownSystem;

impl FromStr for OperatingSystem {
    type Err = UnknownSystem;

    fn from_str(text: &str) -> Result<Self, UnknownSystem> {
        match &*text.trim().to_ascii_lowercase() {
            "linux" => Ok(Self::Linux),
            "macos" | "darwin" | "mac" | "osx" => Ok(Self::MacOs),
            "windows" | "win32" => Ok(Self::Windows),
            _ => Err(UnknownSystem),
        }
    }
}
