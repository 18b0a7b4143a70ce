//! The pattern of a `paths` gate or of a `Read(…)` or `Edit(…)` rule.

use std::borrow::Borrow;
use std::fmt;
use std::sync::{Arc, OnceLock};

use globset::{Glob, GlobBuilder, GlobSet};
use serde::{Serialize, Serializer};

use skill_support::text::truncate;

/// Bounds the time and memory that compiling one pattern can take.
const MAX_PATTERN_BYTES: usize = 1024;

/// One line of gitignore, with `{a,b}`. It is compiled when it is first matched, and a
/// [malformed](Self::check) one matches nothing.
///
/// ```
/// use skill_types::PathPattern;
///
/// let pattern = PathPattern::from("*.{ts,tsx}");
/// assert_eq!(pattern.nearest_match("src/app.ts", false), Some(0));
/// assert!(PathPattern::from("*.{ts").check().is_err());
/// ```
#[derive(Clone)]
pub struct PathPattern {
    written: Box<str>,
    matcher: OnceLock<Option<Arc<GlobSet>>>,
}

/// Where a [`PathPattern`] starts. A gate takes all but the first as the top of its own folder.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Anchor {
    /// A name without a slash, such as `*.rs`: at any depth.
    Anywhere,
    /// `src/x` or `./x`: the working directory.
    WorkingDirectory,
    /// `/x`: the project's root.
    Project,
    /// `~/x`: the home folder.
    Home,
    /// `//x`: the root of the file system.
    FileSystem,
}

/// A pattern that cannot be compiled.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the pattern `{pattern}` is malformed: {cause}")]
pub struct InvalidPattern {
    pattern: String,
    cause: String,
}

impl PathPattern {
    /// The pattern as it was written.
    pub fn as_str(&self) -> &str {
        &self.written
    }

    /// Whether it begins with `!`, and so takes back an earlier match.
    pub fn is_negated(&self) -> bool {
        self.written.starts_with('!')
    }

    /// The folder from which the pattern starts, and the rest of the pattern without a `/` at its
    /// end.
    pub fn split(&self) -> (Anchor, &str) {
        let text = self.written.strip_prefix('!').unwrap_or(&self.written);
        let marks = [
            ("//", Anchor::FileSystem),
            ("/", Anchor::Project),
            ("~/", Anchor::Home),
            ("./", Anchor::WorkingDirectory),
        ];
        for (mark, anchor) in marks {
            if let Some(rest) = text.strip_prefix(mark) {
                return (anchor, rest.trim_end_matches('/'));
            }
        }
        let text = text.trim_end_matches('/');
        let is_name = !text.contains('/') && text != "**";
        (if is_name { Anchor::Anywhere } else { Anchor::WorkingDirectory }, text)
    }

    /// Checks that the pattern can be compiled.
    ///
    /// # Errors
    ///
    /// If it is over 1,024 bytes, or a `[`, `{` or `\` in it is not completed.
    pub fn check(&self) -> Result<(), InvalidPattern> {
        if self.written.len() <= MAX_PATTERN_BYTES && !self.written.contains(['[', '{', '}', '\\'])
        {
            return Ok(());
        }
        self.glob().map(drop)
    }

    /// How many folders above `path` the nearest match is: zero if the path itself matches. The
    /// path is relative to the pattern's anchor, with `/` between its parts.
    pub fn nearest_match(&self, path: &str, is_folder: bool) -> Option<usize> {
        let compile = || GlobSet::new([self.glob().ok()?]).ok().map(Arc::new);
        let matcher = self.matcher.get_or_init(compile).as_ref()?;
        let only_folders = self.written.ends_with('/');
        let above = path.rmatch_indices('/').map(|(at, _)| (&path[..at], true));
        let mut levels = [(path, is_folder)].into_iter().chain(above);
        levels.position(|(path, is_folder)| (is_folder || !only_folders) && matcher.is_match(path))
    }

    fn glob(&self) -> Result<Glob, InvalidPattern> {
        let invalid =
            |cause| InvalidPattern { pattern: truncate(&self.written, 80).to_owned(), cause };
        if self.written.len() > MAX_PATTERN_BYTES {
            return Err(invalid(format!("it is over the limit of {MAX_PATTERN_BYTES} bytes")));
        }
        let (anchor, text) = self.split();
        let before = if anchor == Anchor::Anywhere { "**/" } else { "" };
        // As in gitignore, `api/**` matches what is in the folder, and not the folder itself.
        let after = if text.ends_with("/**") { "/*" } else { "" };
        let glob = [before, text, after].concat();
        let built = GlobBuilder::new(&glob).literal_separator(true).backslash_escape(true).build();
        built.map_err(|error| invalid(error.kind().to_string()))
    }
}

impl From<&str> for PathPattern {
    fn from(written: &str) -> Self {
        Self { written: written.into(), matcher: OnceLock::new() }
    }
}

impl From<String> for PathPattern {
    fn from(written: String) -> Self {
        Self { written: written.into(), matcher: OnceLock::new() }
    }
}

impl Borrow<str> for PathPattern {
    fn borrow(&self) -> &str {
        &self.written
    }
}

impl PartialEq for PathPattern {
    fn eq(&self, other: &Self) -> bool {
        self.written == other.written
    }
}

impl Eq for PathPattern {}

impl PartialEq<&str> for PathPattern {
    fn eq(&self, other: &&str) -> bool {
        *self.written == **other
    }
}

impl fmt::Debug for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.written.fmt(f)
    }
}

impl fmt::Display for PathPattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.written)
    }
}

impl Serialize for PathPattern {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&self.written)
    }
}
