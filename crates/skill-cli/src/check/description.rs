//! Descriptions that a template left.

use skill_types::{Code, Diagnostic, SkillInfo};

/// Whole descriptions, as their lower-case words.
const PLACEHOLDERS: [&str; 16] = [
    "",
    "a description",
    "desc",
    "description",
    "description here",
    "fixme",
    "my skill",
    "n a",
    "none",
    "placeholder",
    "skill description",
    "tba",
    "tbd",
    "todo",
    "wip",
    "xxx",
];

/// How templates tell an author what to write.
const INSTRUCTIONS: [&str; 9] = [
    "add a description here",
    "brief description of what",
    "describe what this skill",
    "description goes here",
    "lorem ipsum",
    "replace this with",
    "replace with a description",
    "replace with description",
    "your description here",
];

pub(super) fn check(skill: &SkillInfo) -> Option<Diagnostic> {
    let is_written =
        skill.file_diagnostics.iter().all(|diagnostic| diagnostic.code != Code::NoDescription);
    if !is_written {
        return None;
    }
    let text = skill.description.trim();
    let lower = skill_support::text::truncate(text, 200).to_lowercase();
    let words = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty());
    let words = Vec::from_iter(words).join(" ");
    let is_placeholder = is_marked_as_undone(text)
        || is_template_slot(text)
        || PLACEHOLDERS.contains(&&*words)
        || INSTRUCTIONS.iter().any(|start| words.trim_start_matches("a ").starts_with(start));
    let message = "the description is a placeholder; say what the skill does and when to use it";
    is_placeholder.then(|| Diagnostic::new(Code::PlaceholderDescription, message))
}

/// `TODO: say more` is, and `TODO lists for teams` is not.
fn is_marked_as_undone(text: &str) -> bool {
    let text = text.trim_start_matches(['[', '<', '(']);
    let marks = ["TODO", "FIXME", "TBD"].iter();
    let mut rests = marks.filter_map(|mark| {
        let (start, rest) = text.split_at_checked(mark.len())?;
        start.eq_ignore_ascii_case(mark).then_some(rest)
    });
    let verbs = [" add ", " describe", " fill ", " replace ", " write "];
    rests.any(|rest| {
        rest.starts_with([':', '：', '(', ']'])
            || [" - ", " — "].iter().chain(&verbs).any(|start| rest.starts_with(start))
    })
}

/// Such as `<what it does>` or `{{description}}`.
fn is_template_slot(text: &str) -> bool {
    [("<", ">"), ("{{", "}}"), ("${", "}"), ("[", "]")].iter().any(|(open, close)| {
        let inside = text.strip_prefix(open).and_then(|rest| rest.strip_suffix(close));
        inside.is_some_and(|inside| !inside.contains(close))
    })
}
