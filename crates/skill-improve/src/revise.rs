//! Works one rule into a body. The model rewrites a section at a time, and code does the rest.

use std::collections::{HashMap, HashSet};

use crate::guard::{check_body, check_section};
use crate::model::answer_to;
use crate::section::{
    Section, ends_in_code, headings, is_key_word, sections, without_margins, word_set, words,
    words_missing_from,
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
    if body.lines().any(|line| states_rule(line, rule)) {
        return Ok(None);
    }

    let rewritten = ask(model, body, section, rule, &topic)?;
    let replaces_something = |old: &str, new: &str| {
        words_missing_from(new, old)
            .iter()
            .any(|word| topic.contains(word) && (is_key_word(word) || rule_words.contains(word)))
    };
    // Given a whole section, a small model often adds the rule and leaves the line that it contradicts.
    if !rewritten.as_ref().is_some_and(|text| replaces_something(section.text, text))
        && let Some(line) = closest_line(&all, &topic)
        && let Some(text) = ask(model, body, &line, rule, &topic)?
        && replaces_something(line.text, &text)
    {
        return Ok(Some(Revision {
            body: line.replaced_in(body, &text),
            section: line.title.to_owned(),
        }));
    }
    let text = rewritten.unwrap_or_else(|| with_line_added(section.text, rule));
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
            && let Some(text) = ask(model, &new_body, other, rule, &topic)?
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

/// Of the lines that are not a whole section, the one that shares the most key words with the talk, if
/// it shares at least two.
fn closest_line<'a>(all: &[Section<'a>], topic: &HashSet<String>) -> Option<Section<'a>> {
    let shared = |line: &Section<'_>| {
        word_set(line.text).intersection(topic).filter(|word| is_key_word(word)).count()
    };
    let lines = all.iter().filter(|section| section.text.contains('\n')).flat_map(Section::lines);
    lines.max_by_key(shared).filter(|line| shared(line) >= 2)
}

/// The section as the model rewrites it. `None` if it changes nothing, or its text fails a check.
fn ask(
    model: &dyn Model,
    body: &str,
    section: &Section<'_>,
    rule: &str,
    topic: &HashSet<String>,
) -> Result<Option<String>, ModelError> {
    let answer = match answer_to(model, &prompt::revise(section.text, rule)) {
        Err(ModelError::CutShort) => return Ok(None),
        answer => answer?,
    };
    let answer = skill_parse::decode(answer.as_bytes());
    let text = &with_unchanged_lines_kept(section.text, without_wrapping(&answer, section.text));
    let passes = check_section(section.text, text, topic).is_ok()
        && check_body(body, &section.replaced_in(body, text)).is_ok();
    Ok(passes.then(|| text.to_owned()))
}

/// Whether a line has the rule's words in their order, and negates nothing that the rule does not.
fn states_rule(line: &str, rule: &str) -> bool {
    let is_negation = |word: &String| {
        ["never", "not", "no", "don", "avoid", "without", "不", "别"].contains(&word.as_str())
    };
    let mut of_line = words(line);
    words(rule).all(|word| of_line.any(|other| other == word))
        && !words_missing_from(rule, line).iter().any(is_negation)
}

/// A small model drops the full stops of lines that it should copy. This puts them back.
fn with_unchanged_lines_kept(old: &str, new: &str) -> String {
    let sentences = old.lines().filter_map(|line| {
        line.strip_suffix('.')?.ends_with(|c: char| !c.is_whitespace() && c != '.').then_some(line)
    });
    let originals: HashMap<_, _> =
        sentences.map(|line| (line.trim_end_matches('.'), line)).collect();
    let lines = new.lines().map(|line| *originals.get(line).unwrap_or(&line));
    lines.collect::<Vec<_>>().join("\n")
}

/// Takes off what models put around a section: a code fence, a heading, or parts of the question.
fn without_wrapping<'a>(answer: &'a str, section: &str) -> &'a str {
    let mut text = without_margins(answer);
    if !section.contains(prompt::RULE_LABEL)
        && let Some((before, _)) = text.split_once(&format!("\n\n{}", prompt::RULE_LABEL))
    {
        text = before;
    }
    if !section.starts_with("```")
        && text.starts_with("```")
        && let Some((_, inside)) = text.split_once('\n')
    {
        text = without_margins(inside.strip_suffix("```").unwrap_or(text));
    }
    let text = without_margins(text.strip_prefix(prompt::SECTION_LABEL).unwrap_or(text));
    match headings(text).next() {
        Some(heading) if heading.start == 0 => without_margins(&text[heading.end..]),
        _ => text,
    }
}

/// The text with the rule at its end: as one more item if it ends in a list, or as a paragraph.
fn with_line_added(text: &str, rule: &str) -> String {
    if ends_in_code(text) {
        // At the end it would be part of the code.
        return format!("{rule}\n\n{text}");
    }
    let last_line = text.lines().last().unwrap_or_default();
    let (marker, item) = last_line.split_once(' ').unwrap_or_default();
    if let Some(digits) = marker.strip_suffix(['.', ')'])
        && let Ok(number) = digits.parse::<u16>()
    {
        return format!("{text}\n{}{} {rule}", u32::from(number) + 1, &marker[digits.len()..]);
    }
    if ["-", "*", "+"].contains(&marker) && words(item).next().is_some() {
        return format!("{text}\n{marker} {rule}");
    }
    format!("{text}\n\n{rule}")
}
