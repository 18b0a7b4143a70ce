//! A skill's description as the model reads it, and how one is shortened.

use std::borrow::Cow;

use skill_support::text::{one_line, truncate};
use skill_types::SkillInfo;
use skill_types::text::escape_for_model;

const ELLIPSIS: &str = "…";
/// Stands between the two parts of a description whose middle was cut.
const GAP: &str = "… ";

/// How authors open the sentence that says when to use a skill. ASCII letters match in any case.
const USAGE_OPENINGS: [&str; 15] = [
    "use ",
    "always use",
    "must be used",
    "this skill should be used",
    "trigger",
    "invoke ",
    "activate",
    "load this",
    "when ",
    "usar ",
    "Úsalo",
    "当",
    "适用",
    "用于",
    "触发",
];

/// A skill's description and when-to-use on one line, with tags escaped, in at most `max_bytes`.
///
/// One that is too long keeps its opening and the start of the part that says when to use the skill.
pub fn describe(skill: &SkillInfo, max_bytes: usize) -> String {
    Description::of(skill).excerpt(max_bytes).parts().concat()
}

pub(crate) struct Description<'a> {
    text: Cow<'a, str>,
    /// Where it starts to say when to use the skill. Zero if that was not found.
    usage_start: usize,
}

/// What is shown of a description.
pub(crate) struct Excerpt<'a> {
    opening: &'a str,
    /// Empty unless the middle was cut.
    usage: &'a str,
    lacks_end: bool,
}

impl<'a> Description<'a> {
    pub(crate) fn of(skill: &'a SkillInfo) -> Self {
        let description = for_model(&skill.description);
        let Some(when) = &skill.fields.when_to_use else {
            return Self { usage_start: find_usage(&description).unwrap_or(0), text: description };
        };
        let mut text = description.into_owned();
        if !text.is_empty() {
            text.push(' ');
        }
        let usage_start = text.len();
        text.extend(["Use when: ", &for_model(when)]);
        Self { text: text.into(), usage_start }
    }

    pub(crate) fn len(&self) -> usize {
        self.text.len()
    }

    pub(crate) fn excerpt(&self, max_bytes: usize) -> Excerpt<'_> {
        if self.len() <= max_bytes {
            return Excerpt { opening: &self.text, usage: "", lacks_end: false };
        }
        let (opening, usage) = self.text.split_at(self.usage_start);
        let remaining = max_bytes.saturating_sub(GAP.len() + ELLIPSIS.len());
        // The opening gets two fifths of the room, and whatever the other part does not need.
        let for_opening = (remaining / 5 * 2).max(remaining.saturating_sub(usage.len()));
        if opening.len() <= for_opening + GAP.len() {
            let opening = truncate(&self.text, max_bytes.saturating_sub(ELLIPSIS.len()));
            return Excerpt { opening, usage: "", lacks_end: max_bytes >= ELLIPSIS.len() };
        }
        let kept_usage = truncate(usage, remaining - for_opening);
        Excerpt {
            opening: truncate(opening, for_opening),
            usage: kept_usage,
            lacks_end: kept_usage.len() < usage.len() && max_bytes >= ELLIPSIS.len(),
        }
    }
}

impl<'a> Excerpt<'a> {
    /// The bytes of the description that it holds.
    pub(crate) fn kept(&self) -> usize {
        self.opening.len() + self.usage.len()
    }

    pub(crate) fn parts(&self) -> [&'a str; 4] {
        let gap = if self.usage.is_empty() { "" } else { GAP };
        [self.opening, gap, self.usage, if self.lacks_end { ELLIPSIS } else { "" }]
    }
}

fn for_model(text: &str) -> Cow<'_, str> {
    let line = one_line(text);
    match escape_for_model(&line) {
        Cow::Owned(escaped) => escaped.into(),
        Cow::Borrowed(_) => line,
    }
}

/// The start of the first later sentence that says when to use the skill.
fn find_usage(text: &str) -> Option<usize> {
    let opens_usage = |start: &usize| {
        let rest = &text.as_bytes()[*start..];
        USAGE_OPENINGS.iter().any(|opening| {
            rest.get(..opening.len()).is_some_and(|it| it.eq_ignore_ascii_case(opening.as_bytes()))
        })
    };
    let after_stops = text.match_indices(['.', '!', '?', ';', '—', '。', '；']);
    let mut sentences = after_stops
        .map(|(at, stop)| text.len() - text[at + stop.len()..].trim_start_matches(' ').len());
    // Many leave out the full stop before it.
    sentences.find(opens_usage).or_else(|| text.find("Use when"))
}
