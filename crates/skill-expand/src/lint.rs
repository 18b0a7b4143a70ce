//! Findings that only a body shows.

use pulldown_cmark::{Event, Parser, Tag};
use skill_policy::{Action, InForce, Places, Policy, RuleList, Verdict};
use skill_types::markdown::snippet_candidates;
use skill_types::text::{cut, one_line};
use skill_types::{Code, Diagnostic, SkillInfo};

use crate::positional::{self, Literal};
use crate::template::Token;
use crate::{Expansion, Variables};

/// No one reads more findings of one kind than this.
const MOST: usize = 50;

/// Finds each `$N` that looks like a placeholder but is none, each snippet that is inert or that
/// the skill's own rules do not cover, and each relative link for which `exists` is false.
/// `first_line` is the line of the file on which the body begins.
pub fn check_body(
    skill: &SkillInfo,
    body: &str,
    first_line: usize,
    exists: impl Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let variables = Variables::default();
    let expansion = match Expansion::new(skill, body, "", &variables) {
        Ok(expansion) => expansion,
        Err(refusal) => return vec![Diagnostic::new(Code::LimitExceeded, refusal.to_string())],
    };
    let first_line = first_line + body.bytes().take_while(|byte| *byte == b'\n').count();
    let body = expansion.body;
    let mut found: Vec<(usize, Code, String)> = Vec::new();

    let placeholders = expansion.template.tokens.iter().filter_map(|(place, token)| {
        let why = match token {
            Token::Literal(Literal::TakesNoArguments)
                if positional::by_context(body, place.start).is_none()
                    && expansion.markdown.fence_at(place.start).is_none() =>
            {
                "the skill takes no arguments; give it an `argument-hint`"
            }
            Token::Literal(Literal::OtherLanguage)
                if positional::by_context(body, place.start).is_none() =>
            {
                "it is in a fence that is not shell; `$ARGUMENTS[N]` works anywhere"
            }
            Token::Literal(Literal::OwnParameter)
                if positional::by_context(body, place.start).is_none() =>
            {
                "it is in a script or function; `$ARGUMENTS[N]` works anywhere"
            }
            Token::Variable(name)
                if *name == "ARGUMENTS" || skill.fields.arguments.iter().any(|own| own == name) =>
            {
                "write it without braces"
            }
            _ => return None,
        };
        Some((
            place.start,
            Code::LiteralPlaceholder,
            format!("`{}` will not be substituted: {why}", &body[place.clone()]),
        ))
    });
    found.extend(placeholders.take(MOST));

    let inert = snippet_candidates(&expansion.markdown).filter_map(Result::err).take(MOST);
    found.extend(inert.map(|at| {
        (
            at,
            Code::InertSnippet,
            "this snippet will not run: it is in a code fence, or has no space before it".into(),
        )
    }));

    let grants = RuleList::from(variables.fill_rules(&skill.fields.allowed_tools, skill));
    let withdrawals = RuleList::from(variables.fill_rules(&skill.fields.disallowed_tools, skill));
    let rules = InForce { grants: &[&grants], withdrawals: &[&withdrawals] };
    // The project is not known here, so relative paths are judged as if in any one.
    let places = Places::at("/project");
    for snippet in expansion.snippets.iter().take(MOST) {
        let command = expansion.bind(snippet);
        let why = match Policy::default().judge(&Action::run(&command), rules, &places) {
            Verdict::Granted => continue,
            Verdict::Denied(rule) => format!("will not run: `{rule}` forbids it"),
            Verdict::NotCovered(why) => format!("will need approval: {why}"),
        };
        found.push((
            snippet.place.start,
            Code::UncoveredSnippet,
            format!("`{}` {why}", one_line(cut(snippet.command, 80))),
        ));
    }

    let links = Parser::new(body).into_offset_iter().filter_map(|(event, place)| {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
            return None;
        };
        let path = dest_url.split(['#', '?']).next()?.replace("%20", " ");
        let is_file = path.contains(['.', '/'])
            && !path.starts_with(['/', '~'])
            && !path.contains([':', '$', '{', '@', '<', '*']);
        (is_file && !exists(&path)).then(|| {
            (place.start, Code::MissingLink, format!("the link's target `{path}` does not exist"))
        })
    });
    found.extend(links.take(MOST));

    found.sort();
    let on_its_line = |(at, code, message): (usize, Code, String)| {
        Diagnostic::new(code, message)
            .on_line(first_line + memchr::memchr_iter(b'\n', &body.as_bytes()[..at]).count())
    };
    found.into_iter().map(on_its_line).collect()
}
