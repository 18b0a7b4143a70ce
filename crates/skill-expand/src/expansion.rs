//! One invocation of a body: its tokens with their values.

use std::borrow::Cow;
use std::collections::HashSet;
use std::ops::Range;

use skill_policy::ShellCommand;
use skill_support::markdown::{Markdown, Snippet, Spans, braced};
use skill_support::text::truncate;
use skill_types::{Dialect, SkillInfo};

use crate::bind::{Binder, Value};
use crate::keyed::KeyedValues;
use crate::outcome::{RefusalReason, SnippetOutcome, outcome_text};
use crate::template::{Parameter, Template, Token};
use crate::{Variables, split_arguments};

/// Bounds on one expansion. Raise one with `Limits { snippets: 64, ..Limits::default() }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// The body with its arguments and variables filled in. Default: 16 MiB.
    pub expanded_bytes: usize,
    /// Snippets that may run; any further ones are refused. Default: 32.
    pub snippets: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { expanded_bytes: 16 << 20, snippets: 32 }
    }
}

/// The arguments would make the text longer than [`Limits::expanded_bytes`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("with its arguments the skill is over the limit `expanded_bytes` of {0}")]
pub struct TooLarge(usize);

/// A body with its arguments and variables. Snippets stay as written until they are
/// [resolved](Self::resolve_snippets).
#[derive(Debug)]
pub struct Expansion<'a> {
    pub(crate) skill: &'a SkillInfo,
    pub(crate) body: &'a str,
    pub(crate) markdown: Markdown<'a>,
    pub(crate) arguments: &'a str,
    words: Vec<String>,
    keyed: KeyedValues<'a>,
    pub(crate) variables: &'a Variables,
    limits: Limits,
    pub(crate) template: Template<'a>,
    pub(crate) snippets: Vec<Snippet<'a>>,
    /// The text for each snippet that was resolved.
    outputs: Vec<String>,
    pub(crate) size: usize,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Arguments {
    Filled,
    AsWritten,
}

impl<'a> Expansion<'a> {
    /// Finds the placeholders of `body`, within the default [`Limits`].
    ///
    /// # Errors
    ///
    /// If the expanded text would be over the limit.
    pub fn new(
        skill: &'a SkillInfo,
        body: &'a str,
        arguments: &'a str,
        variables: &'a Variables,
    ) -> Result<Self, TooLarge> {
        Self::within(skill, body, arguments, variables, Limits::default())
    }

    /// Finds the placeholders of `body`.
    ///
    /// # Errors
    ///
    /// If the expanded text would be over [`Limits::expanded_bytes`].
    pub fn within(
        skill: &'a SkillInfo,
        body: &'a str,
        arguments: &'a str,
        variables: &'a Variables,
        limits: Limits,
    ) -> Result<Self, TooLarge> {
        let (body, arguments) = (body.trim_start_matches('\n').trim_end(), arguments.trim());
        let too_large = TooLarge(limits.expanded_bytes);
        let size = body.len() + arguments.len();
        if size > limits.expanded_bytes {
            return Err(too_large);
        }
        let markdown = Markdown::new(body);
        let snippets = skill.dialect.snippets(markdown.text);
        let words = split_arguments(arguments);
        let template = Template::parse(&markdown, skill, &snippets);
        let keyed = KeyedValues::assign(&template, arguments, &words);
        let mut expansion = Self {
            template,
            snippets,
            markdown,
            words,
            keyed,
            outputs: Vec::new(),
            skill,
            body,
            arguments,
            variables,
            limits,
            size,
        };
        let values =
            expansion.template.tokens.iter().filter_map(|(_, token)| expansion.value(*token));
        expansion.size = values.fold(size, |size, value| size.saturating_add(value.len()));
        if expansion.size > limits.expanded_bytes { Err(too_large) } else { Ok(expansion) }
    }

    /// Text whose arguments were filled in elsewhere. It has no placeholders and no snippets.
    pub fn verbatim(skill: &'a SkillInfo, text: &'a str, variables: &'a Variables) -> Self {
        Self {
            template: Template::parse(&Markdown::new(""), skill, &[]),
            markdown: Markdown::new(text),
            snippets: Vec::new(),
            words: Vec::new(),
            keyed: KeyedValues::default(),
            outputs: Vec::new(),
            body: text,
            arguments: "",
            limits: Limits::default(),
            size: text.len(),
            skill,
            variables,
        }
    }

    /// Asks `decide` what becomes of each snippet, in order, and puts that in the snippet's place.
    /// A remote skill's snippets are refused without asking.
    pub fn resolve_snippets(&mut self, mut decide: impl FnMut(&ShellCommand) -> SnippetOutcome) {
        self.outputs.clear();
        while let Some(command) = self.next_snippet() {
            self.resolve_next(&decide(&command));
        }
    }

    /// The command of the first snippet that is not resolved yet, for a caller that must wait for
    /// each outcome. Those that can never run, being remote or over the limit, are passed over.
    pub fn next_snippet(&mut self) -> Option<ShellCommand> {
        loop {
            let (index, limit) = (self.outputs.len(), self.limits.snippets);
            let snippet = self.snippets.get(index)?;
            if self.skill.untrusted_source().is_some() {
                self.resolve_next(&SnippetOutcome::Refused(RefusalReason::RemoteSkill));
            } else if index >= limit {
                self.outputs.push(format!("[not run: over the limit `snippets` of {limit}]"));
            } else {
                return Some(self.bind(snippet));
            }
        }
    }

    /// Puts an outcome in the place of the [next snippet](Self::next_snippet).
    pub fn resolve_next(&mut self, outcome: &SnippetOutcome) {
        if let Some(snippet) = self.snippets.get(self.outputs.len()) {
            self.outputs.push(outcome_text(snippet.command, outcome));
        }
    }

    /// The sentence that tells the model where the skill's files are.
    pub fn base_line(&self) -> String {
        let hint = match self.skill.shown_folder(self.variables.paths.as_ref()) {
            Some(_) => "",
            None => " (read its files with `file` of the `skill` tool)",
        };
        ["Base directory for this skill: ", &self.variables.base_directory(self.skill), hint]
            .concat()
    }

    /// Whether the body has any snippet.
    pub fn has_snippets(&self) -> bool {
        !self.snippets.is_empty()
    }

    /// The expanded body. Arguments that no placeholder took are appended as `ARGUMENTS: …`.
    pub fn text(&self) -> String {
        let mut text = String::with_capacity(self.size + 16);
        self.write(&mut text);
        text
    }

    /// Appends the first `bytes` of the body with its placeholders left as written, to be
    /// reattached after the context lost it. Returns whether that was the whole body.
    pub fn write_without_arguments(&self, bytes: usize, out: &mut String) -> bool {
        let end = truncate(self.body, bytes).len();
        out.reserve(end + 64);
        self.write_range(0..end, Arguments::AsWritten, out);
        end == self.body.len()
    }

    /// The distinct `@path` mentions outside code, with their placeholders filled. At most 64.
    pub fn mentions(&self) -> Vec<String> {
        const MAX_MENTIONS: usize = 64;
        const MAX_BYTES: usize = 1024;
        if self.skill.dialect == Dialect::Gemini {
            let places = braced(self.body, "@{").map_while(Result::ok).take(MAX_MENTIONS);
            return places.map(|place| self.filled(place.start + 2..place.end - 1)).collect();
        }
        let mut spans = Spans::default();
        let mut seen = HashSet::new();
        let mention = |at: usize| {
            if self.body[..at].ends_with(|c: char| !c.is_whitespace()) {
                return None;
            }
            let word =
                truncate(&self.body[at + 1..], MAX_BYTES).split(char::is_whitespace).next()?;
            let word = word.trim_end_matches(['.', ',', ';', ':', ')', '!', '?', '*', '"', '\'']);
            if !word.contains(['.', '/', '$'])
                || word.contains('`')
                || self.markdown.fence_at(at).is_some()
                || spans.at(at, &self.markdown).is_some()
                || !seen.insert(word)
            {
                return None;
            }
            Some(self.filled(at + 1..at + 1 + word.len()))
        };
        memchr::memchr_iter(b'@', self.body.as_bytes())
            .filter_map(mention)
            .take(MAX_MENTIONS)
            .collect()
    }

    fn filled(&self, range: Range<usize>) -> String {
        let mut text = String::new();
        self.write_range(range, Arguments::Filled, &mut text);
        text.trim().to_owned()
    }

    pub(crate) fn write(&self, out: &mut String) {
        self.write_range(0..self.body.len(), Arguments::Filled, out);
        let takes_one = |(_, token): &(_, Token<'_>)| match token {
            Token::Keyed(_) | Token::Input(_) if self.keyed.has_leftovers => false,
            _ => token.is_argument() && self.value(*token).is_some(),
        };
        if !self.arguments.is_empty() && !self.template.tokens.iter().any(takes_one) {
            out.extend(["\n\nARGUMENTS: ", self.arguments]);
        }
    }

    fn write_range(&self, range: Range<usize>, arguments: Arguments, out: &mut String) {
        let mut at = range.start;
        let resolved = self.snippets.iter().zip(&self.outputs);
        for (snippet, output) in
            resolved.filter(|(snippet, _)| range.contains(&snippet.place.start))
        {
            let takes_arguments = || {
                self.template.within(&snippet.place).iter().any(|(_, token)| token.is_argument())
            };
            if arguments == Arguments::Filled || !takes_arguments() {
                self.write_tokens(at..snippet.place.start, arguments, out);
                out.push_str(output);
                at = snippet.place.end;
            }
        }
        self.write_tokens(at..range.end.max(at), arguments, out);
    }

    fn write_tokens(&self, range: Range<usize>, arguments: Arguments, out: &mut String) {
        let mut at = range.start;
        for (place, token) in self.template.within(&range) {
            if let Some(value) = self
                .value(*token)
                .filter(|_| arguments == Arguments::Filled || !token.is_argument())
            {
                out.extend([&self.body[at..place.start], &value]);
                at = place.end;
            }
        }
        out.push_str(&self.body[at..range.end.max(at)]);
    }

    /// The text that replaces a token, or `None` if it stays as written.
    fn value(&self, token: Token<'_>) -> Option<Cow<'_, str>> {
        let word = |index: usize| self.words.get(index).map(Cow::from);
        match token {
            Token::Escape => Some("".into()),
            Token::AllArguments | Token::WholeText => Some(self.arguments.into()),
            Token::Rest(number) => {
                let rest = self.words.get(number.checked_sub(self.template.first)?..)?;
                (!rest.is_empty()).then(|| rest.join(" ").into())
            }
            Token::Keyed(name) | Token::Input(name) => self.keyed.get(name).map(Cow::from),
            Token::Parameter(parameter) => {
                let value = self.value(match parameter {
                    Parameter::All => Token::AllArguments,
                    Parameter::Numbered(number) => Token::Bare(number),
                    Parameter::Named(index) => Token::Named(index),
                });
                value.filter(|value| !value.is_empty())
            }
            Token::Indexed(index) => word(index),
            Token::Bare(number) => word(number.checked_sub(self.template.first)?),
            Token::Named(index) => Some(word(index).unwrap_or_default()),
            Token::Variable(name) => self.variables.get(name, self.skill),
            Token::Literal(_) => None,
        }
    }

    /// The command of a snippet, with its placeholders turned into environment variables.
    pub(crate) fn bind(&self, snippet: &Snippet<'_>) -> ShellCommand {
        let range = snippet.command_at..snippet.command_at + snippet.command.len();
        let tokens = self.template.within(&range);
        let mut binder = Binder::new(self.skill.fields.shell, !tokens.is_empty());
        let mut at = range.start;
        for (place, token) in tokens {
            let Some(text) = self.value(*token) else { continue };
            binder.text(&self.body[at..place.start]);
            at = place.end;
            match token {
                Token::Escape => {}
                Token::AllArguments | Token::Parameter(Parameter::All) => {
                    binder.value(Value::Arguments(&text, &self.words));
                }
                Token::Rest(number) => {
                    binder.value(Value::Arguments(
                        &text,
                        &self.words[number - self.template.first..],
                    ));
                }
                Token::Variable(_) => binder.value(Value::Variable(&text)),
                _ => binder.value(Value::Argument(&text)),
            }
        }
        binder.text(&self.body[at..range.end.max(at)]);
        let mut command = binder.finish();
        command.env.extend(self.variables.environment(self.skill, &command.script));
        command
    }
}
