//! A proposed update, and the forgiving reading of a model's list of them.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use skill_support::text::{one_line, truncate};

use crate::section::words;

const MAX_UPDATES: usize = 10;
const MAX_FIELD_BYTES: usize = 1024;

/// One change that a model proposes. Each field is one line of the model's own text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
pub struct Update {
    /// The heading of the section to change or to add.
    pub section: String,
    /// What to change.
    pub change: String,
    /// What the user said that calls for it.
    pub reason: String,
}

impl Update {
    /// Whether both ask for the same, apart from letter case and punctuation.
    pub(crate) fn repeats(&self, other: &Self) -> bool {
        words(&self.change).eq(words(&other.change))
    }

    fn from_json(item: &Value) -> Option<Self> {
        let field = |name: &str| {
            let (_, value) =
                item.as_object()?.iter().find(|(key, _)| key.eq_ignore_ascii_case(name))?;
            Some(truncate(&one_line(value.as_str()?), MAX_FIELD_BYTES).to_owned())
        };
        let said = |name| field(name).filter(|text| words(text).next().is_some());
        let section = field("section").unwrap_or_default();
        Some(Self { section, change: said("change")?, reason: said("reason")? })
    }
}

/// The updates in an answer, or `None` if it holds no list of them.
pub(crate) fn read(answer: &str) -> Option<Vec<Update>> {
    // A model may name the tag while it thinks aloud, so the last list counts.
    let lower = answer.to_ascii_lowercase();
    let tagged = lower.rmatch_indices("<updates>").map(|(at, tag)| &answer[at + tag.len()..]);
    tagged.take(8).chain([answer]).find_map(list_at_start)
}

fn list_at_start(text: &str) -> Option<Vec<Update>> {
    let text = text.trim_start();
    if text.starts_with("</") {
        return Some(Vec::new());
    }
    let unfenced = text.trim_start_matches('`').trim_start_matches(char::is_alphabetic);
    let json = if text.starts_with("```") { unfenced } else { text };
    let items = match serde_json::Deserializer::from_str(json).into_iter().next()?.ok()? {
        Value::Array(items) => items,
        single => vec![single],
    };
    let mut updates: Vec<Update> = Vec::new();
    for update in items.iter().filter_map(Update::from_json) {
        if updates.len() < MAX_UPDATES && !updates.iter().any(|earlier| earlier.repeats(&update)) {
            updates.push(update);
        }
    }
    (items.is_empty() || !updates.is_empty()).then_some(updates)
}
