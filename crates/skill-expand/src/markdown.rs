//! Whether a place in a body is code. Only the parts that are asked about are looked at.

use std::collections::HashMap;
use std::ops::Range;
use std::sync::OnceLock;

use memchr::memmem;
use skill_types::text::{Fence, fences};

/// A body, whose fences are found when they are first asked about.
#[derive(Debug)]
pub(crate) struct Markdown<'a> {
    pub(crate) text: &'a str,
    fences: OnceLock<Vec<Fence<'a>>>,
}

impl<'a> Markdown<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self { text, fences: OnceLock::new() }
    }

    /// The fences that end by `at`, and the others.
    fn fences_around(&self, at: usize) -> (&[Fence<'a>], &[Fence<'a>]) {
        let all = self.fences.get_or_init(|| fences(self.text).collect());
        all.split_at(all.partition_point(|fence| fence.whole.end <= at))
    }

    pub(crate) fn fence_at(&self, at: usize) -> Option<&Fence<'a>> {
        self.fences_around(at).1.first().filter(|fence| fence.whole.start <= at)
    }
}

/// Finds the code spans at offsets that never decrease, in time linear in the text.
#[derive(Default)]
pub(crate) struct Spans {
    paragraph_end: usize,
    spans: Vec<Range<usize>>,
}

impl Spans {
    /// The code span, backticks included, around an offset that is in no fence.
    pub(crate) fn at(&mut self, at: usize, body: &Markdown<'_>) -> Option<Range<usize>> {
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
