//! Turns damaged frontmatter into valid YAML that means what the parser recovered.
//!
//! No edit is trusted: each counts only if the file, parsed again, has the same fields and body.

use skill_types::{Code, Diagnostic};

use crate::Parsed;
use crate::block::{Damage, line_at};
use crate::entry::{self, Entry, indent_of, is_conflict_marker, lines};
use crate::field::Field;
use crate::rewrite::{self, parse, same_fields};

/// The outcome of [`fix`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fix {
    /// The whole new text, with `\n` line ends and no byte order mark.
    pub text: String,
    /// Whether `allowed-tools` or `hooks` needed approval because of the damage, and no longer
    /// does. Tell the user so.
    pub confirms_grants: bool,
}

/// The smallest edit that makes the frontmatter valid YAML with the meaning that was recovered, or
/// `None` if there is nothing to fix with certainty. Parse the new text to see what is left.
///
/// Only entries and fences with a diagnostic are touched, and no text is deleted: a line that the
/// parser skipped becomes a comment. A file with bytes that are not text, or with a merge
/// conflict, is left alone. So is a grant or hook whose reading was a guess, which goes on needing
/// approval.
///
/// ```
/// let parsed = skill_parse::parse_skill_frontmatter(b"---\ndescription: Use when: red\n---# CI\n")?;
/// let fix = skill_parse::fix(&parsed).unwrap();
/// assert_eq!(fix.text, "---\ndescription: \"Use when: red\"\n---\n# CI\n");
/// # Ok::<(), skill_types::Diagnostic>(())
/// ```
pub fn fix(parsed: &Parsed<'_>) -> Option<Fix> {
    let mut fixed = one_pass(parsed)?;
    // One repair can uncover another, as when a key comes out from under its neighbour.
    for _ in 0..4 {
        let Some(further) = one_pass(&fixed) else { break };
        fixed = further;
    }
    let confirms_grants = fixed.frontmatter.fields.repaired != parsed.frontmatter.fields.repaired;
    Some(Fix { text: fixed.text().to_owned(), confirms_grants })
}

fn one_pass(parsed: &Parsed<'_>) -> Option<Parsed<'static>> {
    let (text, range) = (parsed.text(), parsed.layout.frontmatter.clone()?);
    let (block, diagnostics) = (&text[range.clone()], parsed.diagnostics());
    let is_beyond_repair =
        |f: &Diagnostic| matches!(f.code, Code::InvalidEncoding | Code::LimitExceeded);
    if diagnostics.is_empty()
        || diagnostics.iter().any(is_beyond_repair)
        || lines(block).any(is_conflict_marker)
    {
        return None;
    }
    let rewritten = rewritten_block(block, line_at(text, range.start), &diagnostics);
    let in_place = [&text[..range.start], &rewritten, &text[range.end..]].concat();
    let attempts = [refenced(parsed, &rewritten), Some(in_place), refenced(parsed, block)];
    attempts.into_iter().flatten().filter(|new| new != text).find_map(|new| {
        let again = parse(new)?;
        let keeps_fences =
            again.layout.damage.is_none() || again.layout.damage == parsed.layout.damage;
        let is_same =
            again.body() == parsed.body() && same_fields(&again.frontmatter, &parsed.frontmatter);
        let widens = again.frontmatter.fields.repaired != parsed.frontmatter.fields.repaired
            && !grants_are_certain(parsed, &diagnostics);
        (keeps_fences && is_same && !widens).then_some(again)
    })
}

/// Whether every grant and hook stands under a key of its own, between fences that were both found.
fn grants_are_certain(parsed: &Parsed<'_>, diagnostics: &[Diagnostic]) -> bool {
    let is_guess = |f: &Diagnostic| matches!(f.code, Code::Salvaged | Code::DuplicateKey);
    matches!(parsed.layout.damage, None | Some(Damage::TextOnFence))
        && !diagnostics.iter().any(is_guess)
}

fn rewritten_block(block: &str, first_line: usize, diagnostics: &[Diagnostic]) -> String {
    let entries = entry::split(block, first_line);
    let mut indents =
        entries.iter().filter(|e| e.key.is_some()).map(|e| &e.text[..indent_of(e.text)]);
    let first = indents.next().unwrap_or_default();
    let indent =
        if !first.contains('\t') && indents.all(|other| other == first) { first } else { "" };

    let mut rewritten = String::with_capacity(block.len() + 64);
    for (at, entry) in entries.iter().enumerate() {
        // The diagnostics are in the order of their lines.
        let from = |line| diagnostics.partition_point(|diagnostic| diagnostic.line < Some(line));
        let own = &diagnostics[from(entry.line)..from(entry.line + lines(entry.text).count())];
        let has = |code| own.iter().any(|diagnostic| diagnostic.code == code);
        let is_copy = || entries[..at].iter().any(|earlier| earlier.text == entry.text);
        if has(Code::DuplicateKey) && !widens(entry) && is_copy() {
            continue;
        }
        let is_misaligned = entry.key.is_some() && indent_of(entry.text) != indent.len();
        let is_damaged = [Code::InvalidYaml, Code::Salvaged, Code::KeptAsText].into_iter().any(has);
        // Other agents load nothing without these two; further spellings may be meant for them.
        let is_misspelled = has(Code::KeySpelling)
            && !has(Code::DuplicateKey)
            && entry.field().is_some_and(|field| {
                matches!(field, Field::Name | Field::Description)
                    && !entries
                        .iter()
                        .any(|other| other.key.is_some_and(|key| key.written == field.key()))
            });
        let new = (is_damaged || is_misaligned || is_misspelled)
            .then(|| rewrite::entry(entry.text, block));
        match new.flatten() {
            Some(new) => rewritten.push_str(&rewrite::indented(&new, indent)),
            None => rewritten.push_str(entry.text),
        }
    }
    rewritten
}

fn widens(entry: &Entry<'_>) -> bool {
    matches!(entry.field(), Some(Field::AllowedTools | Field::Hooks))
}

/// The file with `block` between two plain fences, if that drops nothing but the old ones.
fn refenced(parsed: &Parsed<'_>, block: &str) -> Option<String> {
    let (text, layout) = (parsed.text(), &parsed.layout);
    let range = layout.frontmatter.as_ref()?;
    let (before, between) = (&text[..range.start], text.get(range.end..layout.body.start)?);
    let is_fence = |line: &str| {
        let info = line.trim_matches(|c: char| !c.is_alphanumeric());
        info.is_empty() || (line.trim_start().starts_with(['`', '~']) && !info.contains(' '))
    };
    if layout.damage.is_none() || !lines(before).chain(lines(between)).all(is_fence) {
        return None;
    }
    let line_end = if block.ends_with('\n') { "" } else { "\n" };
    Some(["---\n", block, line_end, "---\n", parsed.body()].concat())
}
