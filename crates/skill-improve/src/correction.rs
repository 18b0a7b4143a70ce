//! Finds out whether one message of the user's holds a lasting correction.
//!
//! The model first judges the user's words alone, so that the assistant's can never justify an update.
//! A small model says yes too often. So unless the wording speaks of later cases too, the model must
//! say yes again with the assistant's words before it.

use skill_support::text::{one_line, truncate};

use crate::model::answer_to;
use crate::section::words;
use crate::{Error, Model, Prompt, UserMessage, prompt};

const MAX_RULE_BYTES: usize = 1024;

/// English phrases with which a user speaks of all later cases, or of the ways of a team.
const LASTING: &str = "always, never, ever, every, whenever, each time, from now on, going forward, \
    in future, in the future, next time, anymore, any more, no longer, we, our, convention, policy";
/// English phrases with which a user limits a correction to the case at hand.
const PASSING: &str = "this time, this once, this one, this particular, for this, for now, right now, \
    for the moment, just for, one off, today, tonight, temporarily, i meant, no wait, not yet";

/// The correction as one line of instruction, or `None` if the message holds none.
pub(crate) fn lasting_rule(
    model: &dyn Model,
    message: &UserMessage,
) -> Result<Option<String>, Error> {
    let is_limited = has_any(message.user(), PASSING);
    if !says_lasting(model, &prompt::kind_without_context(message), is_limited)? {
        return Ok(None);
    }
    let is_plain =
        has_any(message.user(), LASTING) && !is_limited && !message.user().ends_with('?');
    if !is_plain && !says_lasting(model, &prompt::kind(message), is_limited)? {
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

/// Whether the model takes the message for a rule or a correction. `is_limited` says that the user spoke of the case at hand.
fn says_lasting(model: &dyn Model, question: &Prompt, is_limited: bool) -> Result<bool, Error> {
    const KINDS: [&str; 6] = ["task", "question", "chat", "exception", "rule", "correction"];
    let answer = answer_to(model, question)?;
    if words(&answer).next().is_none() {
        return Err(Error::Nonsense);
    }
    // The first kind that it names counts. One that it makes up is neither of these two.
    Ok(match words(&answer).find(|word| KINDS.contains(&word.as_str())).as_deref() {
        Some("rule") => true,
        Some("correction") => !is_limited,
        _ => false,
    })
}

/// Whether the message has any of these comma-separated phrases, as whole words.
fn has_any(message: &str, phrases: &str) -> bool {
    let spaced = format!(" {} ", words(message).collect::<Vec<_>>().join(" "));
    phrases.split(", ").any(|phrase| spaced.contains(&format!(" {phrase} ")))
}
