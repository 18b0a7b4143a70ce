//! Finds out whether one message of the user's holds a lasting correction.

use skill_support::text::{one_line, truncate};

use crate::section::words;
use crate::{Error, Exchange, Model, prompt};

const MAX_RULE_BYTES: usize = 1024;

/// English phrases with which a user limits a correction to the case at hand. A large model sees such
/// a limit by itself, in any language. A small one takes most of these messages for lasting ones.
const LIMITS: [&str; 16] = [
    "this time",
    "this once",
    "this one",
    "this particular",
    "for this",
    "for now",
    "right now",
    "for the moment",
    "just for",
    "one off",
    "today",
    "tonight",
    "temporarily",
    "i meant",
    "no wait",
    "not yet",
];

/// The correction as one line of instruction, or `None` if the message holds none. This asks the
/// model one or two short questions.
pub(crate) fn lasting_rule(
    model: &dyn Model,
    exchange: &Exchange,
) -> Result<Option<String>, Error> {
    const KINDS: [&str; 6] = ["task", "question", "chat", "exception", "rule", "correction"];
    let answer = model.complete(&prompt::kind(exchange))?;
    let is_lasting = match first_of(&KINDS, &answer) {
        Some("rule") => true,
        Some("correction") => !is_limited(exchange.user()),
        // A small model now and then makes up a kind, which says that it is neither of those two.
        _ if words(&answer).next().is_some() => false,
        _ => return Err(Error::Nonsense),
    };
    if !is_lasting {
        return Ok(None);
    }
    let answer = model.complete(&prompt::rule(exchange))?;
    let rule = answer.lines().find(|line| words(line).next().is_some()).ok_or(Error::Nonsense)?;
    Ok(Some(truncate(&one_line(rule), MAX_RULE_BYTES).to_owned()))
}

/// The choice that the answer names first, in any letter case and whatever stands around it.
fn first_of(choices: &[&'static str], answer: &str) -> Option<&'static str> {
    words(answer).find_map(|word| choices.iter().copied().find(|choice| *choice == word))
}

fn is_limited(message: &str) -> bool {
    let spaced = format!(" {} ", words(message).collect::<Vec<_>>().join(" "));
    LIMITS.iter().any(|phrase| spaced.contains(&format!(" {phrase} ")))
}
