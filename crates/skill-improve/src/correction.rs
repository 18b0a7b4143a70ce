//! Finds out whether one message of the user's holds a lasting correction.
//!
//! The model first judges the user's words alone, so that the assistant's can never justify an update.
//! A small model says yes too often, most of all to a plain order. So the wording has a say as well.

use skill_support::text::{one_line, truncate};

use crate::model::answer_to;
use crate::section::words;
use crate::{Error, Model, Prompt, UserMessage, prompt};

const MAX_RULE_BYTES: usize = 1024;

/// English phrases with which a user speaks of all later cases, or of the ways of a team.
const LASTING: &str = "always, never, ever, every, whenever, each, from now on, going forward, \
    in future, in the future, next time, anymore, any more, no longer, we, our, convention, policy";
/// English phrases with which a user limits a correction to the case at hand.
const PASSING: &str = "this time, this once, this one, this particular, for this, for now, right now, \
    for the moment, just for, one off, today, tonight, temporarily, i meant, no wait, not yet, \
    never mind, never knew";

/// English words with which a user states how things are, or sets one thing against another.
const STATING: &str = "is, are, was, were, has, have, got, must, should, need, needs, goes, comes, \
    belong, belongs, live, lives, counts, not, instead, stop, again, keep";
const COMMON_ENGLISH: &str = "the, to, it, and, of, you, that, this, with, for";

/// What a message's own words suggest.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Wording {
    /// It speaks of all later cases.
    Lasting,
    /// It is a plain order, a question or a short answer, or speaks of the case at hand.
    Passing,
    /// It states something, has cues of both kinds, or is not in English.
    Unclear,
}

impl Wording {
    fn of(message: &str) -> Self {
        let is_english = has_any(message, COMMON_ENGLISH) || words(message).count() <= 3;
        let is_limited = has_any(message, PASSING) || message.ends_with('?');
        match has_any(message, LASTING) {
            true if is_limited => Self::Unclear,
            true => Self::Lasting,
            false if is_limited || (is_english && !has_any(message, STATING)) => Self::Passing,
            false => Self::Unclear,
        }
    }
}

/// The correction as one line of instruction, or `None` if the message holds none.
pub(crate) fn lasting_rule(
    model: &dyn Model,
    message: &UserMessage,
) -> Result<Option<String>, Error> {
    let is_lasting = match Wording::of(message.user()) {
        Wording::Passing => false,
        Wording::Lasting => says_lasting(model, &prompt::kind_without_context(message))?,
        Wording::Unclear => {
            says_lasting(model, &prompt::kind_without_context(message))?
                && says_lasting(model, &prompt::kind(message))?
        }
    };
    if !is_lasting {
        return Ok(None);
    }
    let answer = answer_to(model, &prompt::rule(message))?;
    // A line that ends in a colon only announces the instruction.
    let is_rule = |line: &&str| {
        words(line).next().is_some()
            && !line.trim_end().ends_with([':', '：'])
            && !line.starts_with("```")
    };
    let rule = answer.lines().find(is_rule).ok_or(Error::Nonsense)?;
    let rule = rule.trim_start_matches(['#', '>', ' ']).trim_start_matches("- ");
    Ok(Some(truncate(&one_line(rule), MAX_RULE_BYTES).to_owned()))
}

/// Whether the model takes the message for a rule or a correction.
fn says_lasting(model: &dyn Model, question: &Prompt) -> Result<bool, Error> {
    const KINDS: [&str; 6] = ["task", "question", "chat", "exception", "rule", "correction"];
    let answer = answer_to(model, question)?;
    if words(&answer).next().is_none() {
        return Err(Error::Nonsense);
    }
    // The first kind that it names counts. One that it makes up is neither of these two.
    let kind = words(&answer).find(|word| KINDS.contains(&word.as_str()));
    Ok(matches!(kind.as_deref(), Some("rule" | "correction")))
}

/// Whether the message has any of these comma-separated phrases, as whole words.
fn has_any(message: &str, phrases: &str) -> bool {
    let spaced = format!(" {} ", words(message).collect::<Vec<_>>().join(" "));
    phrases.split(", ").any(|phrase| spaced.contains(&format!(" {phrase} ")))
}
