//! Where the fenced code blocks of a Markdown text are.
//!
//! A full Markdown parser costs twenty times what reading the file does. This scan visits only the
//! fence lines, and errs towards seeing a fence, however deeply it is indented or quoted.

use std::ops::Range;

/// One fenced code block.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fence<'a> {
    /// From the opening marks through the closing ones, or to the end of the text.
    pub whole: Range<usize>,
    /// The lines between the marks.
    pub content: Range<usize>,
    /// What follows the opening marks, such as `rust`.
    pub info: &'a str,
    /// Whether a closing line was found.
    pub closed: bool,
}

/// A line that begins with three or more backticks or tildes.
struct Marks<'a> {
    line: Range<usize>,
    at: usize,
    marks: &'a str,
    info: &'a str,
}

/// The fenced code blocks of `text`, in order.
pub fn fences(text: &str) -> impl Iterator<Item = Fence<'_>> {
    let mut lines = mark_lines(text);
    std::iter::from_fn(move || {
        let open = lines.find(|line| line.marks.starts_with('~') || !line.info.contains('`'))?;
        let column = |marks: &Marks<'_>| marks.at - marks.line.start;
        let close = lines.find(|line| {
            let is_bare = !text[line.line.start..line.at].contains(|c| c != '>' && c > ' ');
            is_bare
                && line.info.is_empty()
                && line.marks.starts_with(open.marks)
                && column(line) < column(&open) + 4
        });
        let start = (open.line.end + 1).min(text.len());
        let (content_end, end) =
            close.as_ref().map_or((text.len(), text.len()), |c| (c.line.start, c.line.end));
        let closed = close.is_some();
        Some(Fence { whole: open.at..end, content: start..content_end, info: open.info, closed })
    })
}

fn mark_lines(text: &str) -> impl Iterator<Item = Marks<'_>> {
    let bytes = text.as_bytes();
    let finders = ["```", "~~~"].map(memchr::memmem::Finder::new);
    let mut next = [0, 1].map(|kind| finders[kind].find(bytes));
    std::iter::from_fn(move || {
        loop {
            let at = next.into_iter().flatten().min()?;
            let start = memchr::memrchr(b'\n', &bytes[..at]).map_or(0, |newline| newline + 1);
            let end = memchr::memchr(b'\n', &bytes[at..]).map_or(bytes.len(), |len| at + len);
            for (next, finder) in next.iter_mut().zip(&finders) {
                if next.is_some_and(|next| next < end) {
                    *next = finder.find(&bytes[end..]).map(|skip| end + skip);
                }
            }
            let is_container = |b: &u8| b" \t>-*+.)".contains(b) || b.is_ascii_digit();
            if bytes[start..at].iter().all(is_container) {
                let info = text[at..end].trim_start_matches(char::from(bytes[at]));
                let marks = &text[at..end - info.len()];
                return Some(Marks { line: start..end, at, marks, info: info.trim() });
            }
        }
    })
}
