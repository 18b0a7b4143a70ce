//! The typed reason for anything that was skipped, repaired or withheld.

use std::fmt;
use std::path::PathBuf;

use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// How much a diagnostic matters. Hosts show warnings and errors, and keep notes for those who ask.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Cosmetic: the skill works as its author meant.
    Note,
    /// Something was repaired or ignored, and other agents may read it differently.
    Warning,
    /// Something did not load.
    Error,
}

impl fmt::Display for Severity {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Note => "note",
            Self::Warning => "warning",
            Self::Error => "error",
        })
    }
}

macro_rules! codes {
    ($($variant:ident $name:literal $severity:ident $meaning:literal,)*) => {
        /// The kind of a [`Diagnostic`]. Its kebab-case name is stable.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Code {
            $(#[doc = $meaning] $variant,)*
        }

        impl Code {
            /// Every code.
            pub const ALL: &[Code] = &[$(Self::$variant),*];

            /// The stable name, such as `invalid-yaml`.
            pub fn as_str(self) -> &'static str {
                match self { $(Self::$variant => $name,)* }
            }

            /// How much a diagnostic of this kind matters.
            pub fn severity(self) -> Severity {
                match self { $(Self::$variant => Severity::$severity,)* }
            }

            /// One sentence on what the code means.
            pub fn meaning(self) -> &'static str {
                match self { $(Self::$variant => $meaning,)* }
            }
        }
    };
}

codes! {
    InvalidEncoding "invalid-encoding" Warning "The file has bytes that are not text; each was replaced.",
    InvalidYaml "invalid-yaml" Warning "Strict YAML rejects a value, so it was taken as text.",
    Salvaged "salvaged" Warning "An entry is not YAML, and was read line by line.",
    DamagedFence "damaged-fence" Warning "A `---` line is missing or misplaced, so the frontmatter's extent was guessed.",
    DuplicateKey "duplicate-key" Warning "A key appears twice; the more restrictive reading holds.",
    InvalidField "invalid-field" Warning "A field has a value of the wrong kind.",
    InvalidToolRule "invalid-tool-rule" Warning "A tool rule is neither `Tool` nor `Tool(specifier)`.",
    InvalidHook "invalid-hook" Warning "A hook is malformed.",
    InvalidPattern "invalid-pattern" Warning "A path pattern is malformed. In `paths` or a grant it matches nothing, and in a denial everything.",
    KeptAsText "kept-as-text" Note "YAML reads a value as something other than the text that was kept.",
    KeySpelling "key-spelling" Note "A key is not in its usual spelling, which other agents need.",
    MisspelledKey "misspelled-key" Warning "A key is a typo for a known one. Only one that restricts is read as meant.",
    MisspelledTool "misspelled-tool" Warning "A rule names a tool that is a typo for a known one, and so matches nothing.",
    NoDescription "no-description" Note "There is no `description`; the body's first paragraph stands in.",
    PlaceholderDescription "placeholder-description" Warning "The description is one that a template left, such as `TODO`.",
    SimilarDescription "similar-description" Warning "Two skills have nearly the same description, so a model cannot choose between them.",
    NameClash "name-clash" Warning "Two skills that are loaded together ask for one name.",
    EmptyBody "empty-body" Warning "Nothing follows the frontmatter.",
    LargeBody "large-body" Warning "The body takes over 10,000 tokens each time that it is loaded.",
    UnclosedFence "unclosed-fence" Warning "A code fence is never closed, so all that follows it reads as code.",
    ShellGrant "shell-grant" Note "`allowed-tools` approves any command at all.",
    InvalidCommand "invalid-command" Error "A TOML command is malformed, or has no `prompt`.",
    InvalidTest "invalid-test" Error "A file of trigger tests is malformed.",
    InvalidName "invalid-name" Error "Neither the frontmatter nor the folder gives a usable name.",
    SpecViolation "spec-violation" Error "The file breaks the Agent Skills specification (`--strict` only).",
    LiteralPlaceholder "literal-placeholder" Note "A `$N` in the body will not be substituted.",
    InertSnippet "inert-snippet" Note "A shell snippet stands where it will not run.",
    UncoveredSnippet "uncovered-snippet" Warning "No rule in `allowed-tools` covers a shell snippet.",
    MissingLink "missing-link" Warning "The body links to a file that does not exist.",
    HiddenCharacters "hidden-characters" Warning "The file holds characters that draw nothing. They are removed from what the model receives.",
    LimitExceeded "limit-exceeded" Error "The input is past a limit, which the message names.",
    Unreadable "unreadable" Error "A file or folder could not be read.",
    NotRegularFile "not-regular-file" Error "A skill file is a pipe, socket, device or folder, and was not opened.",
    BrokenLink "broken-link" Warning "A link dangles or loops.",
    LinkAsText "link-as-text" Warning "A file holds only a path, as when git checks out a link on a system without links.",
    UnsafeLink "unsafe-link" Error "A link leads to a file that is not Markdown, or out of its plugin.",
    LooseFile "loose-file" Warning "A Markdown file in `skills/` is not in a skill's folder.",
    MisplacedFolder "misplaced-folder" Warning "A folder of skills or commands has a name or a place that no agent reads.",
    Ignored "ignored" Note "The settings say to ignore this path.",
    HiddenByPolicy "hidden-by-policy" Note "The skill's `agents/openai.yaml` keeps it from the model.",
    RestrictedByVendor "restricted-by-vendor" Note "Another agent's settings turn off snippets, hooks or grants.",
    Shadowed "shadowed" Note "Another skill has this name.",
    Renamed "renamed" Note "The name was taken, so the skill is listed under another.",
    Withheld "withheld" Warning "A folder was not read because it is not trusted.",
    InvalidPlugin "invalid-plugin" Error "A plugin's manifest or install record is unusable.",
    InvalidSettings "invalid-settings" Error "A settings file has a mistake.",
    UnusedSetting "unused-setting" Note "A key under `[skills]` matches no skill.",
    StorageFailed "storage-failed" Error "Bundled skills or trust decisions could not be read or stored.",
    WatchDegraded "watch-degraded" Warning "Some folders are polled because they cannot be watched.",
    SourceFailed "source-failed" Error "A source failed, panicked, did not answer in time, or sent something that does not verify.",
    RankerFailed "ranker-failed" Error "The ranker panicked, so searches and suggestions may miss skills.",
    ModelFailed "model-failed" Warning "The embedding model could not be fetched, loaded or run, so skills are found by their words alone.",
    CacheFailed "cache-failed" Note "The cache could not be written, so the next process builds the index again.",
    NoPath "no-path" Warning "The model has no `skill` tool and no path to the skill, so it is not told of it.",
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl Serialize for Code {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.as_str())
    }
}

impl<'de> Deserialize<'de> for Code {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let name = String::deserialize(deserializer)?;
        let known = Self::ALL.iter().find(|code| code.as_str() == name);
        known.copied().ok_or_else(|| serde::de::Error::custom(format!("unknown code `{name}`")))
    }
}

/// One diagnostic, with its place.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Diagnostic {
    /// The kind of diagnostic.
    #[cfg_attr(feature = "schema", schemars(with = "String"))]
    pub code: Code,
    /// How much it matters.
    pub severity: Severity,
    /// What happened, for a person. It may quote the file: filter it before it reaches a terminal.
    pub message: String,
    /// The file or folder concerned.
    #[serde(serialize_with = "lossy_path")]
    pub path: Option<PathBuf>,
    /// The line, counted from one.
    pub line: Option<usize>,
}

impl Diagnostic {
    /// A diagnostic with the code's usual severity, and no path or line.
    pub fn new(code: Code, message: impl Into<String>) -> Self {
        Self { code, severity: code.severity(), message: message.into(), path: None, line: None }
    }

    /// Places the diagnostic on a line, counted from one.
    #[must_use]
    pub fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }

    /// Places the diagnostic in a file or folder.
    #[must_use]
    pub fn at(self, path: impl Into<PathBuf>) -> Self {
        Self { path: Some(path.into()), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.path, self.line) {
            (Some(path), Some(line)) => write!(f, "{}:{line}: ", path.display())?,
            (Some(path), None) => write!(f, "{}: ", path.display())?,
            (None, Some(line)) => write!(f, "line {line}: ")?,
            (None, None) => {}
        }
        write!(f, "{} [{}]", self.message, self.code)
    }
}

impl std::error::Error for Diagnostic {}

/// serde refuses a path that is not UTF-8, and one such folder must not cost the whole report.
fn lossy_path<S: Serializer>(path: &Option<PathBuf>, serializer: S) -> Result<S::Ok, S::Error> {
    path.as_ref().map(|path| path.to_string_lossy()).serialize(serializer)
}
