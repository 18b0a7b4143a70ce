//! Sets of characters, by Unicode's own properties.

use std::sync::OnceLock;

use regex_syntax::hir::{Class, ClassUnicodeRange, HirKind};

/// The characters that a class of a regular expression names. Its table is built on first use.
#[derive(Debug)]
pub struct CharClass {
    expression: &'static str,
    ranges: OnceLock<Vec<ClassUnicodeRange>>,
}

impl CharClass {
    /// The class for an expression such as `\p{Han}`. A malformed one is empty.
    pub const fn new(expression: &'static str) -> Self {
        Self { expression, ranges: OnceLock::new() }
    }

    /// Whether the character is in the class.
    pub fn contains(&self, c: char) -> bool {
        let ranges = self.ranges();
        let next = ranges.partition_point(|range| range.end() < c);
        ranges.get(next).is_some_and(|range| range.start() <= c)
    }

    /// The ranges of the class, in order.
    pub fn ranges(&self) -> &[ClassUnicodeRange] {
        self.ranges.get_or_init(|| {
            match regex_syntax::parse(self.expression).map(regex_syntax::hir::Hir::into_kind) {
                Ok(HirKind::Class(Class::Unicode(class))) => class.ranges().to_vec(),
                // The expressions are constants, and the tests use each of them.
                _ => Vec::new(),
            }
        })
    }
}
