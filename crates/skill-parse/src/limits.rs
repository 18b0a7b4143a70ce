//! Bounds on what the parser takes in.

use skill_types::{Code, Diagnostic};

/// How far from its start a file is searched for a misplaced frontmatter or a first paragraph.
pub(crate) const LOOKAHEAD: usize = 8 * 1024;

/// Bounds on one file. Raise one with `Limits { file_bytes: 1 << 24, ..Limits::default() }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The whole file. Default: 4 MiB.
    pub file_bytes: u64,
    /// The frontmatter. Default: 64 KiB.
    pub frontmatter_bytes: usize,
    /// `[` and `{` in the YAML of one key, which bounds its nesting. Default: 1,024.
    pub yaml_brackets: usize,
    /// How many times its own size YAML may grow through aliases. Default: 32.
    pub yaml_expansion: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            file_bytes: 4 << 20,
            frontmatter_bytes: 64 << 10,
            yaml_brackets: 1024,
            yaml_expansion: 32,
        }
    }
}

impl Limits {
    /// Checks a file's size, before it is read.
    ///
    /// # Errors
    ///
    /// If it is over `file_bytes`.
    pub fn check_file(&self, bytes: u64) -> Result<(), Diagnostic> {
        let limit = self.file_bytes;
        if bytes <= limit {
            return Ok(());
        }
        let message = format!("the file has {bytes} bytes; the limit `file_bytes` is {limit}");
        Err(Diagnostic::new(Code::LimitExceeded, message))
    }

    /// The most of a file that can bear on its frontmatter and description, in any encoding.
    pub fn head_bytes(&self) -> usize {
        self.frontmatter_bytes.saturating_add(2 * LOOKAHEAD).saturating_mul(4)
    }

    pub(crate) fn frontmatter_too_long(&self) -> Diagnostic {
        let limit = self.frontmatter_bytes;
        let message = format!("the frontmatter is over the limit `frontmatter_bytes` of {limit}");
        Diagnostic::new(Code::LimitExceeded, message).on_line(1)
    }
}
