//! Works one rule into a body. The model rewrites a section at a time, and code does the rest.

use std::collections::HashSet;

use crate::guard::{check_body, check_section};
use crate::section::{
    Section, headings, is_key_word, sections, without_margins, word_set, words_missing_from,
};
use crate::{Error, Model, ModelError, UserMessage, prompt};

/// Beside the first, the most sections in which one rule is corrected.
const MAX_FURTHER_SECTIONS: usize = 3;

/// A body that follows a new rule.
pub(crate) struct Revision {
    pub(crate) body: String,
    /// The title of the section that has the rule.
    pub(crate) section: String,
}

/// What a model made of one section.
enum Answer {
    Revised(String),
    AlreadyThere,
    /// It changed nothing, or its text failed a check.
    Unusable,
}

/// The body with the rule in it, or `None` if it has that already.
pub(crate) fn revise(
    model: &dyn Model,
    body: &str,
    rule: &str,
    user_message: &UserMessage,
) -> Result<Option<Revision>, Error> {
    let all = sections(body);
    let rule_words = word_set(rule);
    let topic = word_set(&[rule, user_message.user(), user_message.assistant()].join(" "));
    let Some(section) = best_section(&all, &rule_words, &topic) else {
        let new_body = format!("{body}{}{rule}\n", if body.is_empty() { "" } else { "\n" });
        check_body(body, &new_body)?;
        return Ok(Some(Revision { body: new_body, section: String::new() }));
    };
    // A user who reminds the agent of a step has not changed it.
    if body.lines().any(|line| rule_words.is_subset(&word_set(line))) {
        return Ok(None);
    }

    let text = match ask(model, body, section, rule, &topic)? {
        Answer::Revised(text) => text,
        Answer::AlreadyThere => return Ok(None),
        Answer::Unusable => with_line_added(section.text, rule),
    };
    let mut new_body = section.replaced_in(body, &text);
    check_body(body, &new_body)?;

    // What the rule replaced here, such as the name of a tool, may stand in other sections too.
    let replaced = &(&word_set(section.text) - &word_set(&text)) & &rule_words;
    let mentions = |text: &str| !word_set(text).is_disjoint(&replaced);
    let further = all
        .iter()
        .enumerate()
        .filter(|(_, other)| other.range != section.range && mentions(other.text));
    for (index, _) in further.take(MAX_FURTHER_SECTIONS) {
        let current = sections(&new_body);
        if let Some(other) = current.get(index)
            && let Answer::Revised(text) = ask(model, &new_body, other, rule, &topic)?
            && words_missing_from(&text, other.text).iter().any(|word| replaced.contains(word))
        {
            new_body = other.replaced_in(&new_body, &text);
        }
    }
    Ok(Some(Revision { body: new_body, section: section.title.to_owned() }))
}

/// The section that shares the most with the rule and the talk around it. A word counts for less the
/// more sections have it, and for more if it is in the rule. Of equals the longest wins.
fn best_section<'a>(
    all: &'a [Section<'a>],
    rule_words: &HashSet<String>,
    topic: &HashSet<String>,
) -> Option<&'a Section<'a>> {
    let words: Vec<_> = all.iter().map(|it| word_set(&[it.title, it.text].join(" "))).collect();
    let weight = |word: &String| {
        let sections_with_it = words.iter().filter(|of_section| of_section.contains(word)).count();
        let importance = if rule_words.contains(word) { 3600 } else { 1200 };
        importance / (sections_with_it * sections_with_it)
    };
    let score =
        |of_section: &HashSet<String>| of_section.intersection(topic).map(weight).sum::<usize>();
    let scored = all.iter().zip(&words);
    scored
        .max_by_key(|(section, words)| (score(words), section.text.len()))
        .map(|(section, _)| section)
}

fn ask(
    model: &dyn Model,
    body: &str,
    section: &Section<'_>,
    rule: &str,
    topic: &HashSet<String>,
) -> Result<Answer, ModelError> {
    let answer = match model.complete(&prompt::revise(section.text, rule)) {
        Err(ModelError::CutShort) => return Ok(Answer::Unusable),
        answer => answer?,
    };
    let answer = skill_parse::decode(answer.as_bytes());
    let text = without_wrapping(&answer);
    // A small model also returns a section unchanged when it cannot find a place for the rule.
    if text == section.text && has_key_words(text, rule) {
        return Ok(Answer::AlreadyThere);
    }
    let passes = check_section(section.text, text, topic).is_ok()
        && check_body(body, &section.replaced_in(body, text)).is_ok();
    Ok(if passes { Answer::Revised(text.to_owned()) } else { Answer::Unusable })
}

/// Whether the text has all the key words of the rule.
fn has_key_words(text: &str, rule: &str) -> bool {
    let in_text = word_set(text);
    word_set(rule).iter().filter(|word| is_key_word(word)).all(|word| in_text.contains(word))
}

/// Takes off what models put around a section: its label, or a heading.
fn without_wrapping(answer: &str) -> &str {
    let text = without_margins(answer.strip_prefix(prompt::SECTION_LABEL).unwrap_or(answer));
    match headings(text).next() {
        Some(heading) if heading.start == 0 => without_margins(&text[heading.end..]),
        _ => text,
    }
}

/// The text with the rule at its end: as one more item if it ends in a list, or as a paragraph.
fn with_line_added(text: &str, rule: &str) -> String {
    let last_line = text.lines().last().unwrap_or_default();
    let marker = last_line.split(' ').next().unwrap_or_default();
    match marker.strip_suffix('.').and_then(|digits| digits.parse::<u16>().ok()) {
        Some(number) => format!("{text}\n{}. {rule}", u32::from(number) + 1),
        None if ["-", "*", "+"].contains(&marker) => format!("{text}\n{marker} {rule}"),
        None => format!("{text}\n\n{rule}"),
    }
}
