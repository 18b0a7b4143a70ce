//! Turns the bytes of a `SKILL.md` into typed fields, a body and diagnostics.
//!
//! ```
//! use skill_parse::{Recovery, parse_skill_frontmatter};
//!
//! let file = "---\nname: fix-ci\ndescription: Use when: the build is red\npaths: **/*.yml\n---\nRead the log.\n";
//! let parsed = parse_skill_frontmatter(file.as_bytes())?;
//!
//! // Strict YAML rejects both lines, and both are read as their author meant.
//! assert_eq!(parsed.description(), "Use when: the build is red");
//! assert_eq!(parsed.frontmatter.fields.paths, ["**/*.yml"]);
//! assert_eq!(parsed.recovery(), Recovery::Literal);
//! assert_eq!(parsed.diagnostics()[0].line, Some(3));
//! assert_eq!(parsed.body(), "Read the log.\n");
//! # Ok::<(), skill_types::Diagnostic>(())
//! ```
//!
//! Each key is read on its own, in up to three [layers](Recovery), so a broken line costs at most
//! that line. Damage never lifts a restriction, and repair never widens a grant. Only a file past
//! one of the [`Limits`] is refused. [`fix`] writes the recovered meaning down as valid YAML. This
//! crate opens no file.

mod block;
mod body;
mod codex_policy;
mod convert;
mod decode;
mod deferred;
mod dialect;
mod entry;
mod field;
mod file_context;
mod fix;
mod frontmatter;
mod hidden;
mod hooks;
mod limits;
mod literal;
mod naming;
mod parsed;
mod read;
mod requirements;
mod rewrite;
mod settings;
mod spec;
mod summary;
mod yaml;

use std::sync::LazyLock;

pub use body::Body;
pub use codex_policy::allows_implicit_invocation;
pub use convert::Frontmatter;
pub use decode::decode;
use decode::unify_line_ends;
pub use dialect::{apply_dialect, gemini_as_markdown};
pub use file_context::FileContext;
pub use fix::{Fix, fix};
pub use hidden::check_hidden;
pub use limits::Limits;
use memchr::memmem::Finder;
pub use parsed::{Parsed, Recovery, link_as_text};
pub use settings::{SettingsOwner, parse_settings, parse_settings_restrictions};
pub use skill_types;
use skill_types::{Code, Diagnostic};
pub use spec::check_spec;

/// Parses a skill or a legacy command within the default [`Limits`].
///
/// # Errors
///
/// Only if the file or its frontmatter is past a limit.
pub fn parse_skill_frontmatter(bytes: &[u8]) -> Result<Parsed<'_>, Diagnostic> {
    parse_within(bytes, &Limits::default())
}

/// Parses a skill or a legacy command.
///
/// # Errors
///
/// Only if the file or its frontmatter is past one of the `limits`.
pub fn parse_within<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Parsed<'a>, Diagnostic> {
    limits.check_file(bytes.len() as u64)?;
    let (text, _, has_bad_bytes) = encoding_rs::UTF_8.decode(bytes);
    let mut parsed = Parsed::new(unify_line_ends(text), limits)?;
    if has_bad_bytes {
        let before = parsed.text().split(char::REPLACEMENT_CHARACTER).next().unwrap_or_default();
        let message = "the file is not UTF-8: some bytes were replaced; save it as UTF-8";
        let line = block::line_at(before, before.len());
        parsed.diagnostics.push(Diagnostic::new(Code::InvalidEncoding, message).on_line(line));
    }
    Ok(parsed)
}

/// Parses the start of a longer file, if that is enough to know its frontmatter and description.
/// The result's body is not the file's. After `None`, read [`Limits::head_bytes`] and try again:
/// that much always suffices.
pub fn parse_head<'a>(head: &'a [u8], limits: &Limits) -> Option<Result<Parsed<'a>, Diagnostic>> {
    if head.len() >= limits.head_bytes() {
        let mut result = parse_within(head, &Limits { file_bytes: u64::MAX, ..*limits });
        // The last character may have been cut in two, which is no fault of the file.
        if let Ok(parsed) = &mut result {
            let last = block::line_at(parsed.text(), parsed.text().len());
            parsed.diagnostics.retain(|f| f.code != Code::InvalidEncoding || f.line != Some(last));
        }
        return Some(result);
    }
    static FENCE: LazyLock<Finder<'_>> = LazyLock::new(|| Finder::new("\n---"));
    // Decoding the body too would cost as much as all the rest.
    let fence = FENCE.find(head)? + 1;
    let end = fence + memchr::memchr(b'\n', &head[fence..])?;
    let parsed = parse_within(&head[..=end], limits).ok()?;
    parsed.is_head_complete().then_some(Ok(parsed))
}

/// Finds the body without reading any field, for a file whose frontmatter is already known.
///
/// # Errors
///
/// As for [`parse_within`].
pub fn parse_body<'a>(bytes: &'a [u8], limits: &Limits) -> Result<Body<'a>, Diagnostic> {
    limits.check_file(bytes.len() as u64)?;
    let text = decode(bytes);
    Ok(Body { range: block::locate(&text, limits)?.body, text })
}
