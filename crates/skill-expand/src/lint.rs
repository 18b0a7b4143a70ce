//! Diagnostics that only a body shows.

use std::sync::Arc;

use pulldown_cmark::{Event, Parser, Tag};
use skill_policy::{Action, InForce, PathContext, Policy, RuleList, Verdict};
use skill_support::fence::fences;
use skill_support::markdown::snippet_candidates;
use skill_support::text::{one_line, truncate};
use skill_types::{Code, Diagnostic, Dialect, SkillInfo};

use crate::positional::{self, Literal};
use crate::template::Token;
use crate::{Expansion, Variables};

/// No one reads more diagnostics of one kind than this.
const MAX_DIAGNOSTICS: usize = 50;
/// Twice what the specification advises.
const LARGE_TOKENS: usize = 10_000;
/// The project is not known here, so paths are judged as if in any one.
const ANY_PROJECT: &str = "/project";

/// An offset in the body, with what is wrong there.
type Located = (usize, Code, String);

/// Checks a body for mistakes that its author would want to hear of:
///
/// - it is empty or very large, or leaves a code fence open;
/// - a `$N` looks like a placeholder, but is none;
/// - a snippet will never run, or the skill's own rules do not cover it;
/// - `exists` is false for the target of a relative link.
///
/// `first_line` is the line of the file on which the body begins.
pub fn check_body(
    skill: &SkillInfo,
    body: &str,
    first_line: usize,
    exists: impl Fn(&str) -> bool,
) -> Vec<Diagnostic> {
    let variables = Variables { project_dir: Some(ANY_PROJECT.into()), ..Variables::default() };
    let skill = &with_stand_in_plugin(skill);
    let expansion = match Expansion::new(skill, body, "", &variables) {
        Ok(expansion) => expansion,
        Err(refusal) => return vec![Diagnostic::new(Code::LimitExceeded, refusal.to_string())],
    };
    if expansion.body.is_empty() {
        let message = "nothing follows the frontmatter, so loading it tells the model nothing";
        return vec![Diagnostic::new(Code::EmptyBody, message).on_line(1)];
    }
    let first_line = first_line + body.bytes().take_while(|byte| *byte == b'\n').count();
    let body = expansion.body;
    let mut found: Vec<Located> = Vec::new();
    found.extend(size(body));
    found.extend(unclosed_fence(body));
    found.extend(literal_placeholders(&expansion).take(MAX_DIAGNOSTICS));
    found.extend(snippets_that_never_run(&expansion));
    found.extend(uncovered_snippets(&expansion));
    found.extend(missing_links(body, exists));
    found.sort();
    let on_its_line = |(at, code, message): Located| {
        Diagnostic::new(code, message)
            .on_line(first_line + memchr::memchr_iter(b'\n', &body.as_bytes()[..at]).count())
    };
    found.into_iter().map(on_its_line).collect()
}

/// A file may be checked apart from its plugin, whose variables must have values all the same.
fn with_stand_in_plugin(skill: &SkillInfo) -> SkillInfo {
    let mut skill = skill.clone();
    let name = skill.name.clone();
    let plugin = &mut Arc::make_mut(&mut skill.origin).plugin;
    let stand_in = skill_types::PluginInfo::new(name, "/plugin".into());
    plugin.get_or_insert(stand_in).data.get_or_insert("/plugin-data".into());
    skill
}

fn size(body: &str) -> Option<Located> {
    let tokens = body.len() / 4;
    let advice = "move what is seldom needed into files beside it";
    let message = || format!("the body takes about {tokens} tokens at each load; {advice}");
    (tokens > LARGE_TOKENS).then(|| (0, Code::LargeBody, message()))
}

/// The quick scan errs towards seeing a fence, so the Markdown parser has to agree.
fn unclosed_fence(body: &str) -> Option<Located> {
    fences(body).last().filter(|fence| !fence.closed)?;
    let blocks = Parser::new(body).into_offset_iter();
    let (_, last) =
        blocks.filter(|(event, _)| matches!(event, Event::Start(Tag::CodeBlock(_)))).last()?;
    let fence = fences(&body[last.clone()]).next().filter(|it| !it.closed && it.whole.start < 4)?;
    let message =
        "this code fence is never closed; if it ends another, that one needs a longer fence";
    (last.end == body.len())
        .then(|| (last.start + fence.whole.start, Code::UnclosedFence, message.into()))
}

fn literal_placeholders<'a>(expansion: &'a Expansion<'_>) -> impl Iterator<Item = Located> + 'a {
    let (body, skill) = (expansion.body, expansion.skill);
    expansion.template.tokens.iter().filter_map(move |(place, token)| {
        let looks_intended = || positional::literal_by_context(body, place.start).is_none();
        let why = match token {
            Token::Literal(Literal::TakesNoArguments)
                if looks_intended() && expansion.markdown.fence_at(place.start).is_none() =>
            {
                "the skill takes no arguments; give it an `argument-hint`"
            }
            Token::Literal(Literal::OtherLanguage) if looks_intended() => {
                "it is in a fence that is not shell; `$ARGUMENTS[N]` works anywhere"
            }
            Token::Literal(Literal::OwnParameter) if looks_intended() => {
                "it is in a script or function; `$ARGUMENTS[N]` works anywhere"
            }
            Token::Variable(name)
                if *name == "ARGUMENTS" || skill.fields.arguments.iter().any(|own| own == name) =>
            {
                "write it without braces"
            }
            _ => return None,
        };
        let message = format!("`{}` will not be substituted: {why}", &body[place.clone()]);
        Some((place.start, Code::LiteralPlaceholder, message))
    })
}

fn snippets_that_never_run(expansion: &Expansion<'_>) -> Vec<Located> {
    if expansion.skill.dialect == Dialect::Gemini {
        return Vec::new();
    }
    let message = "this snippet will not run: it is in a code fence, or has no space before it";
    let offsets =
        snippet_candidates(&expansion.markdown).filter_map(Result::err).take(MAX_DIAGNOSTICS);
    offsets.map(|at| (at, Code::InertSnippet, message.into())).collect()
}

fn uncovered_snippets(expansion: &Expansion<'_>) -> Vec<Located> {
    let Expansion { skill, variables, .. } = *expansion;
    // The other formats have no grants, so asking is what their authors expect.
    if skill.dialect != Dialect::Usual {
        return Vec::new();
    }
    let grants = RuleList::from(variables.fill_rules(&skill.fields.allowed_tools, skill));
    let withdrawals = RuleList::from(variables.fill_rules(&skill.fields.disallowed_tools, skill));
    let rules = InForce::new([&grants], [&withdrawals]);
    let mut found = Vec::new();
    for snippet in expansion.snippets.iter().take(MAX_DIAGNOSTICS) {
        let command = expansion.bind(snippet);
        let why = match Policy::default().judge(
            &Action::run(&command),
            &rules,
            &PathContext::at(ANY_PROJECT),
        ) {
            Verdict::Granted => continue,
            Verdict::Denied(rule) => format!("will not run: `{rule}` forbids it"),
            Verdict::NotCovered(why) => format!("will need approval: {why}"),
        };
        let message = format!("`{}` {why}", one_line(truncate(snippet.command, 80)));
        found.push((snippet.place.start, Code::UncoveredSnippet, message));
    }
    found
}

fn missing_links(body: &str, exists: impl Fn(&str) -> bool) -> Vec<Located> {
    // Parsing costs more than all the other checks together.
    if !body.contains("](") && !body.contains("]:") {
        return Vec::new();
    }
    let links = Parser::new(body).into_offset_iter().filter_map(|(event, place)| {
        let Event::Start(Tag::Link { dest_url, .. } | Tag::Image { dest_url, .. }) = event else {
            return None;
        };
        let path = dest_url.split(['#', '?']).next()?.replace("%20", " ");
        let in_own_folder = ["${CLAUDE_SKILL_DIR}/", "$CLAUDE_SKILL_DIR/", "{baseDir}/"];
        let path = in_own_folder.iter().find_map(|it| path.strip_prefix(it)).unwrap_or(&path);
        let is_file = path.contains(['.', '/'])
            && !path.starts_with(['/', '~'])
            && !path.contains([':', '$', '{', '@', '<', '*']);
        (is_file && !exists(path)).then(|| {
            (
                place.start,
                Code::MissingLink,
                format!("the link's target `{path}` is not in the skill's folder"),
            )
        })
    });
    links.take(MAX_DIAGNOSTICS).collect()
}
