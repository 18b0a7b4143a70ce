//! Finds where the frontmatter and the body are, even when a fence is missing or misplaced.

use std::ops::Range;

use skill_support::fence::fences;
use skill_support::text::truncate;
use skill_types::{Code, Diagnostic};

use crate::entry::{indent_of, is_blank_or_comment, key_of, lines};
use crate::field::Field;
use crate::limits::{LOOKAHEAD, Limits};

/// The parts of a file.
#[derive(Clone, Debug)]
pub(crate) struct FileParts {
    pub(crate) frontmatter: Option<Range<usize>>,
    pub(crate) body: Range<usize>,
    /// Set when the extent of the frontmatter is a guess.
    pub(crate) damage: Option<Damage>,
}

impl FileParts {
    fn block<'a>(&self, text: &'a str) -> &'a str {
        &text[self.frontmatter.clone().unwrap_or_default()]
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Damage {
    NotOpened,
    NotClosed,
    TextOnFence,
    TextBefore,
    Wrapped,
}

impl Damage {
    pub(crate) fn diagnostic(self, text: &str, frontmatter: &Range<usize>) -> Diagnostic {
        let (at, message) = match self {
            Self::NotOpened => (frontmatter.start, "no `---` line opens the frontmatter"),
            Self::NotClosed => (frontmatter.end, "no `---` line closes the frontmatter"),
            Self::TextOnFence => (frontmatter.end, "`---` must stand alone on its line"),
            Self::TextBefore => (0, "text stands before the frontmatter"),
            Self::Wrapped => (0, "the frontmatter is wrapped in a code fence"),
        };
        let message = format!("{message}; other agents will not read its fields");
        Diagnostic::new(Code::DamagedFence, message).on_line(line_at(text, at))
    }
}

pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    1 + memchr::memchr_iter(b'\n', &text.as_bytes()[..offset]).count()
}

/// Lines from `from` on, each with its offset.
fn lines_from(text: &str, from: usize) -> impl Iterator<Item = (usize, &str)> + Clone {
    lines(&text[from..])
        .scan(from, |next, line| Some((std::mem::replace(next, *next + line.len()), line)))
}

fn is_fence(line: &str) -> bool {
    line.starts_with("---") && line[3..].trim_start().is_empty()
}

fn field_of(line: &str) -> Option<Field> {
    key_of(line).filter(|_| indent_of(line) == 0)?.field
}

fn identifies_a_skill(block: &str) -> bool {
    lines(block).filter_map(field_of).any(|field| {
        matches!(field, Field::Name | Field::Description)
            || field.restricts()
            || field.key().contains('-')
    })
}

pub(crate) fn locate(text: &str, limits: &Limits) -> Result<FileParts, Diagnostic> {
    let (first, after_first) = first_line(text, 0);
    if is_fence(first) {
        let layout = close(text, after_first, limits)?;
        let block = layout.block(text);
        if lines(block).any(|line| key_of(line).is_some())
            || block.trim_start().starts_with(['{', '?'])
        {
            return Ok(layout);
        }
        // No keys: either the real frontmatter follows, or this is an empty one, or a rule.
        let is_yaml = layout.damage.is_none() && crate::yaml::read_map(block, limits).is_ok();
        if is_yaml && !lines(block).all(is_blank_or_comment) {
            return Ok(layout);
        }
        let following = match unopened(text, layout.body.start, limits)? {
            None => misplaced(text, limits)?,
            found => found,
        };
        return Ok(following.unwrap_or_else(|| if is_yaml { layout } else { all_body(text) }));
    }
    if first.starts_with("```") || first.starts_with("~~~") {
        let second = lines(&text[after_first..]).next().filter(|line| is_fence(line));
        let layout = close(text, after_first + second.map_or(0, str::len), limits)?;
        if identifies_a_skill(layout.block(text)) {
            return Ok(FileParts { damage: Some(Damage::Wrapped), ..unwrap(text, layout) });
        }
    }
    match unopened(text, 0, limits)? {
        Some(layout) => Ok(layout),
        None => Ok(misplaced(text, limits)?.unwrap_or_else(|| all_body(text))),
    }
}

/// The first line from `from` on that is not blank, and where it ends.
fn first_line(text: &str, from: usize) -> (&str, usize) {
    let rest = text[from..].trim_start_matches(|c: char| c.is_whitespace() || c == '\u{feff}');
    let first = lines(rest).next().unwrap_or_default();
    (first, text.len() - rest.len() + first.len())
}

/// A frontmatter that begins at `from` without an opening fence, or with a mistyped one.
fn unopened(text: &str, from: usize, limits: &Limits) -> Result<Option<FileParts>, Diagnostic> {
    let (first, after_first) = first_line(text, from);
    let undashed = first.trim_start_matches(['-', '—', '–', '+']).trim_start_matches(' ');
    let is_near_fence = first.len() - undashed.len() >= 2 && is_blank_or_comment(undashed);
    let starts_with_key = !undashed.starts_with(char::is_uppercase) && key_of(undashed).is_some();
    if !(is_near_fence || (starts_with_key && (undashed == first || first.starts_with("---")))) {
        return Ok(None);
    }
    let layout = close(text, after_first - if is_near_fence { 0 } else { undashed.len() }, limits)?;
    let is_frontmatter = identifies_a_skill(layout.block(text));
    Ok(is_frontmatter.then_some(FileParts { damage: Some(Damage::NotOpened), ..layout }))
}

fn all_body(text: &str) -> FileParts {
    FileParts { frontmatter: None, body: 0..text.len(), damage: None }
}

/// Finds the end of a frontmatter whose keys begin at `start`.
fn close(text: &str, start: usize, limits: &Limits) -> Result<FileParts, Diagnostic> {
    let layout = |end, body, damage| FileParts {
        frontmatter: Some(start..end),
        body: body..text.len(),
        damage,
    };
    let within_limit = |&(at, _): &(usize, &str)| at - start <= limits.frontmatter_bytes;
    let mut lines = lines_from(text, start).take_while(within_limit);
    let mut has_prose = false;
    while let Some((at, line)) = lines.next() {
        if !line.starts_with("---") {
            has_prose |= !line.starts_with(|c: char| c.is_ascii_lowercase() || c <= ' ');
            continue;
        }
        let next_is_key = || lines.clone().next().is_some_and(|(_, next)| field_of(next).is_some());
        if !is_fence(line) && next_is_key() {
            continue;
        }
        if has_prose && is_rule_in_body(&text[start..at], limits) {
            break;
        }
        let trailing = line.trim_start_matches('-').trim_start();
        let damage = (!is_fence(line)).then_some(Damage::TextOnFence);
        return Ok(layout(at, at + line.len() - trailing.len(), damage));
    }
    let keys = truncate(&text[start..], limits.frontmatter_bytes.saturating_add(LOOKAHEAD));
    let end = start + extent_of_keys(keys);
    // Keys may follow prose that only looks like the body, so a late fence counts as too late.
    let late_fence = lines_from(text, end).find(|(_, line)| is_fence(line));
    let is_overlong =
        late_fence.is_some_and(|late| !within_limit(&late) && !starts_body(&text[end..]));
    if end - start > limits.frontmatter_bytes || is_overlong {
        return Err(limits.frontmatter_too_long());
    }
    Ok(layout(end, end, Some(Damage::NotClosed)))
}

fn starts_body(rest: &str) -> bool {
    rest.starts_with(['\n', '#', '`'])
}

/// Whether the closing fence is missing, and the `---` after `block` is a rule in the body.
fn is_rule_in_body(block: &str, limits: &Limits) -> bool {
    let end = extent_of_keys(block);
    let rest = &block[end..];
    let is_titled = rest.trim_start().starts_with(['#', '`']) || rest.ends_with("\n\n");
    end > 0
        && is_titled
        && !lines(rest).all(is_blank_or_comment)
        && !outside_code(rest)
            .any(|(_, line)| field_of(line).is_some() && !line.starts_with(['*', '#']))
        && crate::yaml::read_map(block, limits).is_err()
}

/// The lines that are not in a closed code fence, with their offsets.
pub(crate) fn outside_code(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let mut code = fences(text).filter(|fence| fence.closed).peekable();
    lines_from(text, 0).filter(move |(at, _)| {
        while code.next_if(|fence| fence.whole.end < *at).is_some() {}
        !code.peek().is_some_and(|fence| fence.content.contains(at))
    })
}

/// How much of `text` reads as keys and their values, when no fence says so.
fn extent_of_keys(text: &str) -> usize {
    let mut end = 0;
    let mut in_block = false;
    for (at, line) in lines_from(text, 0) {
        let follows_directly = at == end;
        let key = key_of(line).filter(|_| indent_of(line) == 0);
        let is_key = key.is_some_and(|key| {
            let is_lower = !key.written.starts_with(char::is_uppercase);
            is_lower || (follows_directly && key.field.is_some())
        });
        let is_item = line.starts_with("- ") && in_block && follows_directly;
        let is_nested = indent_of(line) > 0 || line.starts_with(['}', ']']);
        if is_key {
            in_block = line.trim_end().ends_with([':', '|', '>', '-', '+']);
        } else if is_blank_or_comment(line)
            && !(in_block && line.trim_start().starts_with('#') && is_nested)
        {
            continue;
        } else if !(end > 0 && (is_item || (is_nested && (in_block || follows_directly)))) {
            break;
        }
        end = at + line.len();
    }
    end
}

/// Takes the closing line of a wrapping code fence off the body.
fn unwrap(text: &str, mut layout: FileParts) -> FileParts {
    let is_bare =
        |line: &str| line.len() >= 3 && line.bytes().all(|byte| matches!(byte, b'`' | b'~'));
    let body = &text[layout.body.clone()];
    let first = lines(body.trim_start()).next().unwrap_or_default();
    let last = body.trim_end().rsplit('\n').next().unwrap_or_default();
    if is_bare(first.trim()) {
        layout.body.start = layout.body.end - body.trim_start().len() + first.len();
    } else if is_bare(last) && fences(body).any(|fence| !fence.closed) {
        layout.body.end = layout.body.start + body.trim_end().len() - last.len();
    }
    layout
}

/// A frontmatter that follows a title, a badge or a licence comment.
fn misplaced(text: &str, limits: &Limits) -> Result<Option<FileParts>, Diagnostic> {
    const LINES: usize = 40;
    let mut lines = lines_from(text, 0).take(LINES).take_while(|(at, _)| *at < LOOKAHEAD);
    while let Some((at, line)) = lines.next() {
        let mut next = lines.clone().filter(|(_, line)| !is_blank_or_comment(line));
        let is_key = |(_, next): (usize, &str)| key_of(next).is_some_and(|key| key.is_regular);
        if !is_fence(line) || !next.next().is_some_and(is_key) || is_an_example(&text[..at]) {
            continue;
        }
        let mut layout = close(text, at + line.len(), limits)?;
        let block = layout.block(text);
        let has = |key: &str| self::lines(block).any(|line| line.starts_with(key));
        let is_alone = lines.clone().filter(|(_, line)| is_fence(line)).count() < 2;
        // A rule with one key-like line below it is ordinary text.
        let is_likely = match layout.damage {
            Some(Damage::NotClosed) => has("name") && has("description"),
            _ => has("name") || has("description") || is_alone,
        };
        if !is_likely || !identifies_a_skill(block) {
            continue;
        }
        let before = text[..at].trim();
        let is_comment = before.starts_with("<!--") && before.ends_with("-->");
        if !is_comment && !is_fence(before) {
            layout.body.start = 0;
        }
        return Ok(Some(FileParts { damage: Some(Damage::TextBefore), ..layout }));
    }
    Ok(None)
}

/// Whether what follows `before` is a sample of frontmatter in a text about skills.
fn is_an_example(before: &str) -> bool {
    let open = fences(before).find(|fence| !fence.closed);
    let lead_in = open.as_ref().map_or(before, |fence| &before[..fence.whole.start]);
    let is_introduced = lead_in.trim_end().trim_end_matches('*').ends_with([':', '：']);
    is_introduced || open.is_some() && (lead_in.contains("\n##") || lines(lead_in).count() > 8)
}
