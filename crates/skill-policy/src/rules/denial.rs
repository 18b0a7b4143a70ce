//! Whether denials forbid any part of an action. They err wide, but match commands and paths,
//! never a mere substring.

use std::cell::LazyCell;
use std::path::Path;

use skill_types::{Shell, ToolRule};

use super::command::Spellings;
use super::list::{Rule, RuleList};
use super::resolved::{File, ResolvedAction};
use super::text::{host_of, matches_domain, matches_name, matches_parameter, parameter};
use crate::shell::{CommandAnalysis, FileAccess};
use crate::tool::{Access, Action, Line};

const WRITING_TOOLS: [&str; 4] = ["Edit", "Write", "MultiEdit", "NotebookEdit"];

/// A denial that matches an action, or may.
#[derive(Clone, Copy)]
pub(crate) enum Denial<'a> {
    Certain(&'a ToolRule),
    /// What the action will do is not known well enough to tell. No grant covers it then.
    Possible(&'a ToolRule),
}

impl<'a> Denial<'a> {
    pub(crate) fn rule(self) -> &'a ToolRule {
        let (Self::Certain(rule) | Self::Possible(rule)) = self;
        rule
    }
}

/// The first certain denial in the lists, or else the first possible one.
pub(crate) fn denial_in<'a>(
    lists: impl IntoIterator<Item = &'a RuleList>,
    resolved: &ResolvedAction<'_>,
) -> Option<Denial<'a>> {
    let spellings = LazyCell::new(|| {
        let of_line = |line: &CommandAnalysis| {
            let commands = line.commands.iter().chain(&line.wrapped);
            commands.map(|command| Spellings::of(command, line.shell)).collect::<Vec<_>>()
        };
        resolved.shell.as_ref().map(of_line).unwrap_or_default()
    });
    let mut possible = None;
    for list in lists {
        let of_tool = list.rules.iter().filter_map(|rule| denial_of_tool(rule, resolved.action));
        let of_line = resolved.shell.iter().flat_map(|line| {
            list.rules
                .iter()
                .filter_map(|rule| denial_of_line(rule, line, || &spellings, resolved.action))
        });
        let of_files =
            resolved.files.iter().filter_map(|file| denial_of_file(list, file, resolved));
        for denial in
            of_tool.chain(denial_of_name(list, resolved.action)).chain(of_line).chain(of_files)
        {
            if let Denial::Certain(_) = denial {
                return Some(denial);
            }
            possible.get_or_insert(denial);
        }
    }
    possible
}

/// Rules for a whole tool, for one of its parameters, and for an address.
fn denial_of_tool<'a>(rule: &'a Rule, action: &Action<'_>) -> Option<Denial<'a>> {
    let certain = Denial::Certain(&rule.written);
    let Some(specifier) = rule.specifier.as_deref() else {
        return (rule.names_tool(action) || may_act_as(rule, action)).then_some(certain);
    };
    if denies_address(rule, specifier, action) {
        return Some(certain);
    }
    if !rule.names_tool(action) {
        return None;
    }
    let has_subject = !action.paths.is_empty()
        || !action.globs.is_empty()
        || !action.lines.is_empty()
        || !action.names.is_empty();
    let is_unreadable = match action.access {
        // Nothing says what this specifier means here, so it stands for the whole tool.
        None => !has_subject && parameter(specifier).is_none(),
        Some(Access::Fetch) => {
            parameter(specifier).is_none_or(|(_, value)| value.starts_with("//"))
        }
        _ => false,
    };
    if is_unreadable || matches_parameter(specifier, action.input) {
        return Some(certain);
    }
    // The other tools have a default target: the working directory, or the general subagent.
    let needs_subject = !matches!(
        action.access,
        None | Some(Access::List | Access::Search | Access::Find | Access::Agent)
    );
    if needs_subject && !has_subject { Some(Denial::Possible(&rule.written)) } else { None }
}

/// Whether a `domain:` rule forbids one of the addresses that the action may fetch.
fn denies_address(rule: &Rule, specifier: &str, action: &Action<'_>) -> bool {
    let is_fetch = action.access == Some(Access::Fetch);
    let is_for_action = if is_fetch {
        rule.names_tool(action)
    } else {
        action.access.is_none() && rule.is_for(&["WebFetch"])
    };
    let Some(("domain", pattern)) = parameter(specifier) else { return false };
    // An address whose host is unclear could be any.
    let matches = |url: &&str| host_of(url).is_none_or(|host| matches_domain(pattern, &host));
    is_for_action && ((is_fetch && pattern == "*") || action.names.iter().any(matches))
}

/// Whether a rule for a whole tool also reaches another that can do the same.
fn may_act_as(rule: &Rule, action: &Action<'_>) -> bool {
    match action.access {
        Some(Access::Patch) => rule.is_for(&["Write"]),
        Some(Access::Shell) => {
            rule.is_for(&["Edit", "Write"])
                && action.command_contains("apply_patch")
                && !action.analyse().patched.is_empty()
        }
        Some(_) => false,
        // MCP tools have rules of their own, and many take a `path` that is no local file.
        None => {
            let takes_path = !action.paths.is_empty() && !action.tool.starts_with("mcp__");
            (rule.is_for(&["Bash"]) && !action.lines.is_empty())
                || (rule.is_for(&["Read", "Edit", "Write"]) && takes_path)
        }
    }
}

/// Rules for a skill or a type of subagent. A later `!name` takes an earlier one back.
fn denial_of_name<'a>(list: &'a RuleList, action: &Action<'_>) -> Option<Denial<'a>> {
    let names = match (action.access, &action.names[..]) {
        (Some(Access::Agent), []) => &["general-purpose"],
        (Some(Access::Agent | Access::Skill), names) => names,
        _ => return None,
    };
    let mut denial = None;
    for rule in list.rules.iter().filter(|rule| rule.names_tool(action)) {
        let Some(specifier) = rule.specifier.as_deref() else { continue };
        let (is_negated, pattern) =
            specifier.strip_prefix('!').map_or((false, specifier), |rest| (true, rest));
        let pattern = match parameter(pattern) {
            Some(("skill", name)) => name,
            _ => pattern,
        };
        // `ship` also stops `kit:ship`.
        let mut spellings =
            names.iter().flat_map(|name| [name, name.rsplit(':').next().unwrap_or(name)]);
        if spellings.any(|name| matches_name(pattern, name)) {
            denial = if is_negated { None } else { Some(Denial::Certain(&rule.written)) };
        }
    }
    denial
}

fn denial_of_line<'a, 's>(
    rule: &'a Rule,
    line: &CommandAnalysis,
    spellings: impl FnOnce() -> &'s Vec<Spellings>,
    action: &Action<'_>,
) -> Option<Denial<'a>> {
    if !rule.is_for(&["Bash"]) && !rule.names_tool(action) {
        return None;
    }
    let pattern = if line.shell == Shell::Bash { rule.bash() } else { rule.powershell() }?;
    // No single command can match a rule such as `Bash(curl * | sh)`.
    let matches_whole_line = pattern.as_str().contains(['|', '&', ';', '>'])
        && action.lines.iter().any(|whole| match whole {
            Line::Text(text) => pattern.matches(text.trim()),
            Line::Argv(words) => words.last().is_some_and(|text| pattern.matches(text.trim())),
            Line::Snippet(command) => pattern.matches(&command.display),
            Line::Unreadable => false,
        });
    let commands = spellings();
    if matches_whole_line || commands.iter().any(|command| command.match_denial(pattern)) {
        return Some(Denial::Certain(&rule.written));
    }
    let is_for_parameter = parameter(pattern.as_str()).is_some_and(|(name, _)| name.contains('_'));
    let may_match = line.why_incomplete().is_some()
        || line.hides_commands
        || commands.iter().any(|command| command.may_match_denial(pattern));
    if may_match && !is_for_parameter { Some(Denial::Possible(&rule.written)) } else { None }
}

fn denial_of_file<'a>(
    list: &'a RuleList,
    file: &File,
    resolved: &ResolvedAction<'_>,
) -> Option<Denial<'a>> {
    // What may not be read may not be changed either.
    let applies = |rule: &&Rule| {
        rule.specifier.is_some()
            && (rule.is_for(&["Read"])
                || (file.named.access == FileAccess::Write && rule.is_for(&WRITING_TOOLS))
                || (file.is_direct && rule.names_tool(resolved.action)))
    };
    let rules = || list.rules.iter().filter(applies);
    let first = rules().next()?;
    let targets = resolved.targets(file);
    let is_guess = file.named.access == FileAccess::Unknown;
    let (root, path_context) = (list.root.as_deref(), resolved.path_context);
    let is_for_contents = |rule: &&Rule| {
        let Some(pattern) = rule.denied_path() else { return false };
        targets.whole.iter().any(|folder| pattern.starts_within(folder, root, path_context))
    };
    let denial_of_path = |path: &Path| {
        // A match that a later `!` pattern may still take back.
        let mut provisional = None;
        for rule in rules() {
            let pattern = rule.denied_path()?;
            match pattern.nearest_match(path, root, path_context) {
                Some(_) if pattern.is_negated => provisional = None,
                Some(level) if pattern.can_be_taken_back(level) => provisional = Some(rule),
                Some(_) => return Some(rule),
                None if pattern.is_negated || is_guess => {}
                None if pattern.is_malformed
                    || pattern.matches_behind_link(path, root, path_context) =>
                {
                    return Some(rule);
                }
                None => {}
            }
        }
        provisional
    };
    match targets.likely.iter().chain(&targets.possible).find_map(|path| denial_of_path(path)) {
        Some(rule) if is_guess => Some(Denial::Possible(&rule.written)),
        Some(rule) => Some(Denial::Certain(&rule.written)),
        None if targets.is_incomplete && !is_guess => Some(Denial::Possible(&first.written)),
        None => rules().find(is_for_contents).map(|rule| Denial::Possible(&rule.written)),
    }
}
