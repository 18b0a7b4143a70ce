//! Finds the placeholders in the author's text, before any value is near it.

use std::collections::HashMap;
use std::ops::Range;

use skill_types::markdown::Markdown;
use skill_types::{SkillInfo, SkillKind};

use crate::positional::{self, Literal};
use crate::variables::variable_at;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// A backslash that is dropped.
    Escape,
    AllArguments,
    /// `$ARGUMENTS[N]`; it stays as written when there is no such argument.
    Indexed(usize),
    /// `$N`, counted as the body counts.
    Bare(usize),
    /// A declared name; it becomes empty when there is no such argument.
    Named(usize),
    Variable(&'a str),
    Literal(Literal),
}

/// The tokens of a body, in order.
#[derive(Debug)]
pub(crate) struct Template<'a> {
    pub(crate) tokens: Vec<(Range<usize>, Token<'a>)>,
    /// The number that a bare `$N` gives the first argument.
    pub(crate) first: usize,
}

impl<'a> Template<'a> {
    pub(crate) fn parse(markdown: &Markdown<'a>, skill: &SkillInfo) -> Self {
        let body = markdown.text;
        let names: HashMap<&str, usize> =
            skill.fields.arguments.iter().map(|name| &**name).zip(0..).collect();
        let mut takes_arguments = skill.kind == SkillKind::Command
            || skill.fields.argument_hint.is_some()
            || !names.is_empty();
        let mut tokens = Vec::new();
        let mut end = 0;
        for at in memchr::memchr2_iter(b'$', b'{', body.as_bytes()) {
            let (before, rest) = body.split_at(at);
            if at < end
                || (rest.starts_with('{')
                    && (!rest.starts_with("{baseDir}") || before.ends_with('$')))
            {
                continue;
            }
            let Some((token, len)) = token_at(rest, &names) else { continue };
            end = at + len;
            let is_escaped = before.ends_with('\\')
                && !before.ends_with("\\\\")
                && !matches!(token, Token::Variable(_));
            takes_arguments |=
                !is_escaped && matches!(token, Token::AllArguments | Token::Indexed(_));
            tokens.push(if is_escaped { (at - 1..at, Token::Escape) } else { (at..end, token) });
        }
        if !takes_arguments {
            // Nothing there would be substituted, so the backslash of `\$5` is the author's own.
            tokens.retain(|(place, token)| {
                *token != Token::Escape || body[place.end..].starts_with("$ARG")
            });
        }
        judge_bare(&mut tokens, markdown, takes_arguments);
        let counts_from_zero =
            tokens.iter().any(|(_, token)| matches!(token, Token::Bare(0) | Token::Indexed(0)));
        Self { tokens, first: usize::from(!counts_from_zero) }
    }

    /// The tokens that begin within `range`.
    pub(crate) fn within(&self, range: &Range<usize>) -> &[(Range<usize>, Token<'a>)] {
        let index = |at: usize| self.tokens.partition_point(|(place, _)| place.start < at);
        &self.tokens[index(range.start)..index(range.end)]
    }
}

fn token_at<'a>(text: &'a str, names: &HashMap<&str, usize>) -> Option<(Token<'a>, usize)> {
    const LONGEST_NAME: usize = 64;
    if let Some((name, len)) = variable_at(text) {
        return Some((Token::Variable(name), len));
    }
    let rest = text.strip_prefix('$')?;
    if let Some(digit) = rest.bytes().next().filter(u8::is_ascii_digit) {
        return Some((Token::Bare(usize::from(digit - b'0')), 2));
    }
    let ends_word =
        |after: &str| !after.starts_with(|c: char| c.is_ascii_alphanumeric() || c == '_');
    if let Some(after) = rest.strip_prefix("ARGUMENTS").filter(|after| ends_word(after)) {
        let inside = after
            .strip_prefix('[')
            .and_then(|inside| skill_types::text::cut(inside, 8).split_once(']'));
        let index = inside
            .and_then(|(digits, _)| Some((Token::Indexed(digits.parse().ok()?), digits.len() + 2)));
        let (token, len) = index.unwrap_or((Token::AllArguments, 0));
        return Some((token, text.len() - after.len() + len));
    }
    let near = Some(rest)
        .filter(|_| !names.is_empty())
        .map(|rest| skill_types::text::cut(rest, LONGEST_NAME))?;
    let word = near.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next()?;
    let mut lengths =
        (1..=word.len()).rev().filter(|&len| word.is_char_boundary(len) && ends_word(&rest[len..]));
    lengths.find_map(|len| Some((Token::Named(*names.get(&word[..len])?), len + 1)))
}

fn judge_bare(
    tokens: &mut [(Range<usize>, Token<'_>)],
    markdown: &Markdown<'_>,
    takes_arguments: bool,
) {
    let body = markdown.text;
    let mut last_fence = None;
    for (place, token) in tokens.iter_mut().filter(|(_, token)| matches!(token, Token::Bare(_))) {
        let mut by_fence = || {
            let fence = markdown.fence_at(place.start)?;
            last_fence.take_if(|(start, _)| *start != fence.whole.start);
            last_fence
                .get_or_insert_with(|| (fence.whole.start, positional::by_fence(fence, body)))
                .1
        };
        let literal = if takes_arguments {
            by_fence().or_else(|| positional::by_context(body, place.start))
        } else {
            Some(Literal::TakesNoArguments)
        };
        *token = literal.map_or(*token, Token::Literal);
    }
}
