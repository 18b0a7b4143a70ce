//! The body of a file, apart from its fields.

use std::borrow::Cow;
use std::ops::{Deref, Range};

/// The Markdown after the frontmatter, with `\n` line ends. It borrows from the file if it can.
#[derive(Clone, Debug)]
pub struct Body<'a> {
    pub(crate) text: Cow<'a, str>,
    pub(crate) range: Range<usize>,
}

impl Deref for Body<'_> {
    type Target = str;

    fn deref(&self) -> &str {
        &self.text[self.range.clone()]
    }
}

/// Text that is all body.
impl<'a> From<Cow<'a, str>> for Body<'a> {
    fn from(text: Cow<'a, str>) -> Self {
        Self { range: 0..text.len(), text }
    }
}
