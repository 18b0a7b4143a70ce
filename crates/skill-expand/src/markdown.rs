//! Whether a place in a body is code. Only the parts that are asked about are looked at.

use std::collections::HashMap;
use std::ops::Range;

use memchr::memmem;
use skill_types::text::{Fence, fences};

/// Answers for offsets that never decrease, in time linear in the text.
pub(crate) struct Code<'a> {
    text: &'a str,
    fences: Option<Box<dyn Iterator<Item = Fence<'a>> + 'a>>,
    /// The first fence that does not end before the last offset.
    fence: Option<Fence<'a>>,
    /// Where the prose around the last offset began: the end of a fence or of a paragraph.
    prose_start: usize,
    paragraph_end: usize,
    spans: Vec<Range<usize>>,
}

impl<'a> Code<'a> {
    pub(crate) fn new(text: &'a str) -> Self {
        Self {
            text,
            fences: None,
            fence: None,
            prose_start: 0,
            paragraph_end: 0,
            spans: Vec::new(),
        }
    }

    pub(crate) fn fence_at(&mut self, at: usize) -> Option<&Fence<'a>> {
        let all = self.fences.get_or_insert_with(|| {
            let mut all = Box::new(fences(self.text));
            self.fence = all.next();
            all
        });
        while let Some(passed) = self.fence.take_if(|fence| fence.whole.end <= at) {
            self.prose_start = passed.whole.end;
            self.fence = all.next();
        }
        self.fence.as_ref().filter(|fence| fence.whole.start <= at)
    }

    /// The code span, backticks included, around an offset that is in no fence.
    pub(crate) fn span_at(&mut self, at: usize) -> Option<Range<usize>> {
        if at >= self.paragraph_end {
            self.fence_at(at);
            let bytes = self.text.as_bytes();
            let from = self.prose_start.max(self.paragraph_end);
            let to = self.fence.as_ref().map_or(bytes.len(), |fence| fence.whole.start.max(at));
            let start = memmem::rfind(&bytes[from..at], b"\n\n").map_or(from, |gap| from + gap);
            self.paragraph_end = memmem::find(&bytes[at..to], b"\n\n").map_or(to, |gap| at + gap);
            self.spans = spans(bytes, start..self.paragraph_end);
        }
        let next = self.spans.get(self.spans.partition_point(|span| span.end <= at))?;
        next.contains(&at).then(|| next.clone())
    }

    pub(crate) fn contains(&mut self, at: usize) -> bool {
        self.fence_at(at).is_some() || self.span_at(at).is_some()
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
