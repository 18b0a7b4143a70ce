//! Finds out whether one message of the user's holds a lasting correction.
//!
//! A small model's judgement is noisy, so three votes decide: the model's, that of the message's own
//! wording, and where those two differ, the model's on the user's words alone. A large model agrees with
//! itself, and so outvotes the wording, which knows only English.

use skill_support::text::{one_line, truncate};

use crate::section::words;
use crate::{Error, Model, Prompt, UserMessage, prompt};

const MAX_RULE_BYTES: usize = 1024;

/// Phrases with which a user speaks of all later cases, or of the ways of a team.
const LASTING: &str = "always, never, ever, every, whenever, each time, from now on, going forward, \
    in future, in the future, next time, anymore, any more, no longer, we, our, convention, policy";
/// Phrases with which a user limits a correction to the case at hand.
const PASSING: &str = "this time, this once, this one, this particular, for this, for now, right now, \
    for the moment, just for, one off, today, tonight, temporarily, i meant, no wait, not yet";

/// The correction as one line of instruction, or `None` if the message holds none.
pub(crate) fn lasting_rule(
    model: &dyn Model,
    message: &UserMessage,
) -> Result<Option<String>, Error> {
    let is_limited = has_any(message.user(), PASSING);
    let by_wording =
        has_any(message.user(), LASTING) && !is_limited && !message.user().ends_with('?');
    let mut is_lasting = says_lasting(model, &prompt::kind(message), is_limited)?;
    if is_lasting != by_wording {
        is_lasting = says_lasting(model, &prompt::kind_without_context(message), is_limited)?;
    }
    if !is_lasting {
        return Ok(None);
    }
    let answer = model.complete(&prompt::rule(message))?;
    let rule = answer.lines().find(|line| words(line).next().is_some()).ok_or(Error::Nonsense)?;
    Ok(Some(truncate(&one_line(rule), MAX_RULE_BYTES).to_owned()))
}

/// One vote of the model's. `is_limited` says that the user spoke of the case at hand.
fn says_lasting(model: &dyn Model, question: &Prompt, is_limited: bool) -> Result<bool, Error> {
    const KINDS: [&str; 6] = ["task", "question", "chat", "exception", "rule", "correction"];
    let answer = model.complete(question)?;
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
