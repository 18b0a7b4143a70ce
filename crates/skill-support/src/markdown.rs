//! The code and the shell snippets in a body. Only the parts that are asked about are looked at.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;

use crate::fence::{Fence, fences};

/// A shell snippet that would run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Snippet<'a> {
    /// The command, as written.
    pub command: &'a str,
    /// The part of the body that its output replaces.
    pub place: Range<usize>,
    /// Where in the body the command begins.
    pub command_at: usize,
}

/// The snippets of a body: `` !`command` `` at the start of a line or after white space, and
/// fences that open with three backticks and `!`. Code spans and ordinary fences are inert.
pub fn snippets(body: &str) -> impl Iterator<Item = Snippet<'_>> {
    Vec::from_iter(snippet_candidates(&Markdown::new(body)).flatten()).into_iter()
}

/// The snippets of one of Gemini CLI's commands, which are written `!{command}`.
pub fn gemini_snippets(body: &str) -> Vec<Snippet<'_>> {
    let mut snippets = Vec::new();
    for place in braced(body, "!{").map_while(Result::ok) {
        let inside = &body[place.start + 2..place.end - 1];
        let command_at = place.end - 1 - inside.trim_start().len();
        if !inside.trim().is_empty() {
            snippets.push(Snippet { command: inside.trim(), place, command_at });
        }
    }
    snippets
}

/// Each part of a text that starts with `opening`, such as `!{`, and runs to the matching `}`. It ends
/// with the offset of an opening that is never closed, if there is one.
pub fn braced<'a>(
    text: &'a str,
    opening: &'a str,
) -> impl Iterator<Item = Result<Range<usize>, usize>> + 'a {
    let mut from = 0;
    std::iter::from_fn(move || {
        let start = from + text[from..].find(opening)?;
        let len = len_to_closing_brace(&text[start..]);
        from = len.map_or(text.len(), |len| start + len);
        Some(len.map(|len| start..start + len).ok_or(start))
    })
}

/// The length of a text up to and with the `}` that matches its first `{`.
pub fn len_to_closing_brace(text: &str) -> Option<usize> {
    let mut depth = 0_usize;
    for at in memchr::memchr2_iter(b'{', b'}', text.as_bytes()) {
        depth = if text.as_bytes()[at] == b'{' { depth + 1 } else { depth.checked_sub(1)? };
        if depth == 0 {
            return Some(at + 1);
        }
    }
    None
}

/// Each snippet, or as an `Err` the offset of one that does not run only because of where it
/// stands.
pub fn snippet_candidates<'a>(
    markdown: &Markdown<'a>,
) -> impl Iterator<Item = Result<Snippet<'a>, usize>> {
    let (body, mut spans) = (markdown.text, Spans::default());
    let mut taken = 0;
    memchr::memchr_iter(b'!', body.as_bytes()).filter_map(move |at| {
        let (before, after) = (&body[..at], &body[at + 1..]);
        let is_spaced = before.chars().next_back().is_none_or(char::is_whitespace);
        let is_inline = after.starts_with('`') && is_spaced;
        if at >= taken && after.starts_with('`') && before.ends_with([':', '(', '=']) {
            let is_span = markdown.fence_at(at).is_none()
                && spans.at(at + 1, markdown).is_some_and(|span| span.start == at + 1);
            return is_span.then_some(Err(at));
        }
        if at < taken || !(is_inline || before.ends_with("```")) {
            return None;
        }
        let (place, command) = match markdown.fence_at(at) {
            Some(fence) if fence.info == "!" && fence.closed && at < fence.content.start => {
                (fence.whole.clone(), fence.content.clone())
            }
            Some(_) => return is_inline.then_some(Err(at)),
            None => {
                let span =
                    spans.at(at + 1, markdown).filter(|span| is_inline && span.start == at + 1)?;
                let marks = body[span.clone()].bytes().take_while(|byte| *byte == b'`').count();
                (at..span.end, span.start + marks..span.end - marks)
            }
        };
        taken = place.end;
        let command_at = command.end - body[command.clone()].trim_start().len();
        let command = body[command].trim();
        (!command.is_empty()).then_some(Ok(Snippet { command, place, command_at }))
    })
}

/// A body, whose fences are found when they are first asked about.
#[derive(Debug)]
pub struct Markdown<'a> {
    /// The whole body.
    pub text: &'a str,
    fences: OnceLock<Vec<Fence<'a>>>,
}

impl<'a> Markdown<'a> {
    /// Wraps a body, without scanning it yet.
    pub fn new(text: &'a str) -> Self {
        Self { text, fences: OnceLock::new() }
    }

    /// The fences that end by `at`, and the others.
    fn fences_around(&self, at: usize) -> (&[Fence<'a>], &[Fence<'a>]) {
        let all = self.fences.get_or_init(|| fences(self.text).collect());
        all.split_at(all.partition_point(|fence| fence.whole.end <= at))
    }

    /// The fenced block around an offset.
    pub fn fence_at(&self, at: usize) -> Option<&Fence<'a>> {
        self.fences_around(at).1.first().filter(|fence| fence.whole.start <= at)
    }
}

/// Finds the code spans at offsets that never decrease, in time linear in the text.
#[derive(Debug, Default)]
pub struct Spans {
    paragraph_end: usize,
    spans: Vec<Range<usize>>,
}

impl Spans {
    /// The code span, backticks included, around an offset that is in no fence.
    pub fn at(&mut self, at: usize, body: &Markdown<'_>) -> Option<Range<usize>> {
        if at >= self.paragraph_end {
            let (bytes, (before, after)) = (body.text.as_bytes(), body.fences_around(at));
            let from = before.last().map_or(0, |fence| fence.whole.end).max(self.paragraph_end);
            let to = after.first().map_or(bytes.len(), |fence| fence.whole.start.max(at));
            let start = memmem::rfind(&bytes[from..at], b"\n\n").map_or(from, |gap| from + gap);
            self.paragraph_end = memmem::find(&bytes[at..to], b"\n\n").map_or(to, |gap| at + gap);
            self.spans = spans(bytes, start..self.paragraph_end);
        }
        let next = self.spans.get(self.spans.partition_point(|span| span.end <= at))?;
        next.contains(&at).then(|| next.clone())
    }
}

/// Pairs each run of backticks with the next of its length. A single one pairs only within its
/// line, so that a stray one does not swallow the next item of a list.
fn spans(bytes: &[u8], paragraph: Range<usize>) -> Vec<Range<usize>> {
    let mut runs: Vec<(Range<usize>, Option<usize>)> = Vec::new();
    let mut last_of_length = HashMap::new();
    let mut at = paragraph.start;
    while let Some(skip) = memchr::memchr2(b'`', b'\n', &bytes[at..paragraph.end]) {
        let start = at + skip;
        let len = bytes[start..paragraph.end].iter().take_while(|byte| **byte == b'`').count();
        at = start + len.max(1);
        if len == 0 {
            last_of_length.remove(&1);
            continue;
        }
        if let Some(earlier) = last_of_length.insert(len, runs.len()) {
            runs[earlier].1 = Some(runs.len());
        }
        runs.push((start..at, None));
    }
    let mut spans = Vec::new();
    let mut index = 0;
    while let Some((open, partner)) = runs.get(index) {
        let is_escaped = bytes[..open.start].ends_with(b"\\");
        let partner = partner.filter(|_| !is_escaped);
        spans.extend(partner.map(|close| open.start..runs[close].0.end));
        index = partner.unwrap_or(index) + 1;
    }
    spans
}
