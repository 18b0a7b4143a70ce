//! Finds the placeholders in the author's text, before any value is near it.

use std::collections::HashMap;
use std::ops::Range;

use skill_support::markdown::{Markdown, Snippet, len_to_closing_brace};
use skill_support::text::truncate;
use skill_types::{Dialect, SkillInfo, SkillKind};

use crate::positional::{self, Literal};
use crate::variables::variable_at;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Token<'a> {
    /// A backslash that is dropped.
    Escape,
    AllArguments,
    /// `$ARGUMENTS[N]`; it stays as written when there is no such argument.
    Indexed(usize),
    /// `$N`. [`Template::first`] says which number the first argument has.
    Bare(usize),
    /// A declared name; it becomes empty when there is no such argument.
    Named(usize),
    /// `$N` and all the arguments after it.
    Rest(usize),
    /// Gemini's `{{args}}`, which in a command is one word.
    WholeText,
    /// Codex's `$NAME`; it stays as written without an argument `NAME=value`.
    Keyed(&'a str),
    /// Copilot's `${input:name}`; it stays as written when it is not given.
    Input(&'a str),
    /// The shell's own `${…}` in a snippet, which is left to the shell when there is no such argument.
    Parameter(Parameter),
    Variable(&'a str),
    Literal(Literal),
}

/// The argument that `${ARGUMENTS}`, `${1:-default}` or `${name}` asks for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Parameter {
    All,
    Numbered(usize),
    Named(usize),
}

impl Token<'_> {
    pub(crate) fn is_argument(self) -> bool {
        !matches!(self, Self::Escape | Self::Variable(_) | Self::Literal(_))
    }
}

/// The tokens of a body, in order.
#[derive(Debug)]
pub(crate) struct Template<'a> {
    pub(crate) tokens: Vec<(Range<usize>, Token<'a>)>,
    /// The number that a bare `$N` gives the first argument.
    pub(crate) first: usize,
}

impl<'a> Template<'a> {
    pub(crate) fn parse(
        markdown: &Markdown<'a>,
        skill: &SkillInfo,
        snippets: &[Snippet<'a>],
    ) -> Self {
        let body = markdown.text;
        if skill.dialect == Dialect::Gemini {
            let places = body.match_indices("{{args}}").map(|(at, text)| at..at + text.len());
            let tokens = places.map(|place| (place, Token::WholeText)).collect();
            return Self { tokens, first: 1 };
        }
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
            if skill.dialect == Dialect::Codex && rest.starts_with("$$") {
                tokens.push((at..at + 1, Token::Escape));
                end = at + 2;
                continue;
            }
            let found = parameter_at(at, snippets, &names)
                .or_else(|| token_at(rest, &names))
                .or_else(|| token_of_dialect(rest, skill.dialect));
            let Some((token, len)) = found else { continue };
            end = at + len;
            let is_escaped = before.ends_with('\\')
                && !before.ends_with("\\\\")
                && !matches!(token, Token::Variable(_));
            takes_arguments |= !is_escaped
                && matches!(token, Token::AllArguments | Token::Indexed(_) | Token::Parameter(_));
            tokens.push(if is_escaped { (at - 1..at, Token::Escape) } else { (at..end, token) });
        }
        if !takes_arguments {
            // Nothing there would be substituted, so the backslash of `\$5` is the author's own.
            tokens.retain(|(place, token)| {
                *token != Token::Escape || body[place.end..].starts_with("$ARG")
            });
        }
        mark_literal_numbers(&mut tokens, markdown, takes_arguments);
        let counts_from_zero =
            tokens.iter().any(|(_, token)| matches!(token, Token::Bare(0) | Token::Indexed(0)));
        if skill.dialect == Dialect::OpenCode {
            give_rest_to_highest_number(&mut tokens);
        }
        Self { tokens, first: usize::from(!counts_from_zero) }
    }

    /// The tokens that begin within `range`.
    pub(crate) fn within(&self, range: &Range<usize>) -> &[(Range<usize>, Token<'a>)] {
        let index = |at: usize| self.tokens.partition_point(|(place, _)| place.start < at);
        &self.tokens[index(range.start)..index(range.end)]
    }
}

/// The placeholder with which `text` begins, and its length. `names` are the declared arguments.
fn token_at<'a>(text: &'a str, names: &HashMap<&str, usize>) -> Option<(Token<'a>, usize)> {
    const MAX_NAME_BYTES: usize = 64;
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
        let inside = after.strip_prefix('[').and_then(|inside| truncate(inside, 8).split_once(']'));
        let index = inside
            .and_then(|(digits, _)| Some((Token::Indexed(digits.parse().ok()?), digits.len() + 2)));
        let (token, len) = index.unwrap_or((Token::AllArguments, 0));
        return Some((token, text.len() - after.len() + len));
    }
    if names.is_empty() {
        return None;
    }
    let near = truncate(rest, MAX_NAME_BYTES);
    let word = near.split(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next()?;
    let mut lengths =
        (1..=word.len()).rev().filter(|&len| word.is_char_boundary(len) && ends_word(&rest[len..]));
    lengths.find_map(|len| Some((Token::Named(*names.get(&word[..len])?), len + 1)))
}

/// The `${…}` at this offset of the body, if it is in a snippet and asks for an argument.
fn parameter_at<'a>(
    at: usize,
    snippets: &[Snippet<'_>],
    names: &HashMap<&str, usize>,
) -> Option<(Token<'a>, usize)> {
    /// Of a default, and of the text around it that is looked at.
    const MAX_BYTES: usize = 1024;
    let snippet = snippets.get(snippets.partition_point(|snippet| snippet.place.end <= at))?;
    let (before, rest) = snippet.command.split_at_checked(at.checked_sub(snippet.command_at)?)?;
    let inside = rest.strip_prefix("${")?;
    let len = len_to_closing_brace(truncate(rest, MAX_BYTES))?;
    let (name, after) = inside.split_at(inside.find(|c: char| !c.is_alphanumeric() && c != '_')?);
    // With any other operator, the value is not simply the argument.
    if !after.starts_with('}') && !after.trim_start_matches(':').starts_with(['-', '=', '?']) {
        return None;
    }
    let before = &before[before.ceil_char_boundary(before.len().saturating_sub(MAX_BYTES))..];
    let parameter = match name.parse() {
        _ if name == "ARGUMENTS" => Parameter::All,
        Ok(0) => return None,
        Ok(_) if positional::is_in_program(before) || positional::has_own_parameters(before) => {
            return None;
        }
        Ok(number) => Parameter::Numbered(number),
        Err(_) => Parameter::Named(*names.get(name)?),
    };
    Some((Token::Parameter(parameter), len))
}

fn token_of_dialect(text: &str, dialect: Dialect) -> Option<(Token<'_>, usize)> {
    const MAX_BYTES: usize = 512;
    match dialect {
        Dialect::Codex => {
            let rest = text
                .strip_prefix('$')
                .filter(|it| it.starts_with(|c: char| c.is_ascii_uppercase()))?;
            let is_part =
                |byte: &u8| byte.is_ascii_uppercase() || byte.is_ascii_digit() || *byte == b'_';
            let len = rest.bytes().take_while(is_part).count();
            Some((Token::Keyed(&rest[..len]), len + 1))
        }
        Dialect::Copilot => {
            let (inside, _) =
                truncate(text.strip_prefix("${input:")?, MAX_BYTES).split_once('}')?;
            // A hint for the person who is asked may follow the name.
            let name = inside.split(':').next()?;
            Some((Token::Input(name), "${input:}".len() + inside.len()))
        }
        _ => None,
    }
}

/// In OpenCode's commands the highest `$N` also takes all later arguments.
fn give_rest_to_highest_number(tokens: &mut [(Range<usize>, Token<'_>)]) {
    let number =
        |token: &Token<'_>| if let Token::Bare(number) = token { Some(*number) } else { None };
    let Some(highest) = tokens.iter().filter_map(|(_, token)| number(token)).max() else { return };
    for (_, token) in tokens.iter_mut().filter(|(_, token)| *token == Token::Bare(highest)) {
        *token = Token::Rest(highest);
    }
}

/// Turns each `$N` that is no placeholder, such as a price, into a [`Token::Literal`].
fn mark_literal_numbers(
    tokens: &mut [(Range<usize>, Token<'_>)],
    markdown: &Markdown<'_>,
    takes_arguments: bool,
) {
    let body = markdown.text;
    let mut last_fence = None;
    for (place, token) in tokens.iter_mut().filter(|(_, token)| matches!(token, Token::Bare(_))) {
        let mut literal_by_fence = || {
            let fence = markdown.fence_at(place.start)?;
            last_fence.take_if(|(start, _)| *start != fence.whole.start);
            last_fence
                .get_or_insert_with(|| {
                    (fence.whole.start, positional::literal_by_fence(fence, body))
                })
                .1
        };
        let literal = if takes_arguments {
            literal_by_fence().or_else(|| positional::literal_by_context(body, place.start))
        } else {
            Some(Literal::TakesNoArguments)
        };
        *token = literal.map_or(*token, Token::Literal);
    }
}
