//! The literal texts that a path must contain to match a pattern, by which patterns are indexed and
//! skipped.

use skill_support::text::truncate;
use skill_types::PathPattern;

#[derive(Debug)]
pub(crate) struct IndexedPattern {
    pattern: PathPattern,
    /// Each entry lists texts of which a matching path must hold at least one.
    pub(crate) literals: Vec<Vec<String>>,
}

impl IndexedPattern {
    pub(crate) fn new(pattern: &PathPattern) -> Self {
        /// The literals of a pattern's start are required by the whole too, and a short start keeps
        /// the index small.
        const MAX_READ: usize = 1024;
        Self {
            literals: required_literals(truncate(pattern.split().1, MAX_READ)),
            pattern: pattern.clone(),
        }
    }

    /// The pattern is compiled only once a path has all its literals, which for most patterns is
    /// never.
    pub(crate) fn nearest_match(&self, path: &str, is_folder: bool) -> Option<usize> {
        if !self.literals.iter().all(|any_of| any_of.iter().any(|text| path.contains(&**text))) {
            return None;
        }
        self.pattern.nearest_match(path, is_folder)
    }
}

/// The pattern with a `?` for each class, up to any that is not closed.
fn without_classes(mut rest: &str) -> String {
    let mut plain = String::new();
    while let Some((before, class)) = rest.split_once('[') {
        plain.extend([before, "?"]);
        // A `]` that comes first is a member.
        let mut members = class.strip_prefix(['!', '^']).unwrap_or(class).chars();
        members.next();
        rest = members.as_str().split_once(']').map_or("", |(_, after)| after);
    }
    plain + rest
}

/// The literal runs of a pattern, and its groups of literal alternatives.
fn required_literals(pattern: &str) -> Vec<Vec<String>> {
    // An escape could hide a brace, so nothing after one is relied on.
    let plain = without_classes(pattern.split('\\').next().unwrap_or_default());
    let mut rest = &*plain;
    let mut literals = Vec::new();
    let literal =
        |text: &str| Some(text.trim_matches('/').to_owned()).filter(|text| !text.is_empty());
    loop {
        let (plain, group) = rest.split_once('{').unwrap_or((rest, ""));
        literals.extend(plain.split(['*', '?']).filter_map(literal).map(|text| vec![text]));
        let Some((choices, after)) =
            group.split_once('}').filter(|(choices, _)| !choices.contains('{'))
        else {
            return literals;
        };
        let choices = choices
            .split(',')
            .map(|choice| choice.split(['*', '?']).filter_map(literal).max_by_key(String::len));
        literals.extend(choices.collect::<Option<Vec<_>>>());
        rest = after;
    }
}
