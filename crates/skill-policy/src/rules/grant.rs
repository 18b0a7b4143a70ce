//! Whether grants cover all that an action does. Where there is doubt, they do not.

use std::path::Path;

use serde_json::Value;
use skill_support::text::truncate;
use skill_types::Shell;

use super::command::{describe, is_covered};
use super::list::{Rule, RuleList};
use super::resolved::{File, ResolvedAction};
use super::text::{host_of, matches_domain, matches_name, parameter};
use crate::shell::{CommandAnalysis, FileAccess, is_usual_shell};
use crate::tool::Access;
use crate::verdict::NotCoveredReason;

/// Why the grants do not cover the action. `None` if they cover all of it.
pub(crate) fn uncovered_part(
    grants: &[&RuleList],
    resolved: &ResolvedAction<'_>,
) -> Option<NotCoveredReason> {
    let action = resolved.action;
    let is_for_tool = |rule: &Rule| rule.can_grant() && rule.names_tool(action);
    let own: Vec<&Rule> =
        grants.iter().flat_map(|list| &*list.rules).filter(|rule| is_for_tool(rule)).collect();
    let has_whole_tool = own.iter().any(|rule| rule.specifier.is_none());
    let each_name = |matches: &dyn Fn(&str, &str) -> bool| {
        let specifiers = || own.iter().filter_map(|rule| rule.specifier.as_deref());
        let is_covered = |name: &&str| specifiers().any(|specifier| matches(specifier, name));
        let covers_all = !action.names.is_empty() && action.names.iter().all(is_covered);
        if covers_all { None } else { Some(NotCoveredReason::NoRule) }
    };
    match (action.access, &resolved.shell) {
        (Some(_), Some(analysis)) => uncovered_in_line(grants, &own, analysis, resolved),
        _ if has_whole_tool => None,
        (None, _) => Some(NotCoveredReason::UnknownTool(truncate(action.tool, 200).to_owned())),
        (Some(Access::Fetch), _) => {
            each_name(&|specifier, url| match (parameter(specifier), host_of(url)) {
                (Some(("domain", pattern)), Some(host)) => matches_domain(pattern, &host),
                _ => false,
            })
        }
        (Some(Access::Agent | Access::Skill), _) => each_name(&matches_name),
        _ if resolved.files.is_empty() => Some(NotCoveredReason::NoRule),
        _ => {
            let mut needed = resolved.files.iter().filter(|file| file.named.needs_grant);
            needed.find_map(|file| uncovered_file(grants, &is_for_tool, file, resolved))
        }
    }
}

fn uncovered_in_line(
    grants: &[&RuleList],
    own: &[&Rule],
    analysis: &CommandAnalysis,
    resolved: &ResolvedAction<'_>,
) -> Option<NotCoveredReason> {
    if analysis.obstacle.is_some() {
        return analysis.obstacle.clone();
    }
    let has_whole_tool = own.iter().any(|rule| rule.specifier.is_none());
    // The grant for a command does not reach the files to which the shell sends its streams.
    for file in resolved.files.iter().filter(|file| file.named.needs_grant) {
        let tools: &[&str] =
            if file.named.access == FileAccess::Read { &["Read"] } else { &["Edit", "Write"] };
        let is_exempt = has_whole_tool && !file.named.is_redirection;
        if !is_exempt
            && let Some(uncovered) =
                uncovered_file(grants, &|rule| rule.is_for(tools), file, resolved)
        {
            return Some(if file.named.is_redirection {
                NotCoveredReason::Redirection
            } else {
                uncovered
            });
        }
    }
    if has_whole_tool {
        return None;
    }
    if analysis.is_opaque || analysis.commands.is_empty() {
        return Some(NotCoveredReason::Opaque);
    }
    let pattern = if analysis.shell == Shell::Bash { Rule::bash } else { Rule::powershell };
    let patterns: Vec<_> = own.iter().copied().filter_map(pattern).collect();
    for command in &analysis.commands {
        // A patch's files were judged above.
        let is_patch = command.words.first().is_some_and(|word| word.text == "apply_patch")
            && command.assignments.is_empty()
            && !analysis.hides_commands
            && !analysis.patched.is_empty();
        if !is_patch
            && !command.only_quotes_text()
            && !is_covered(command, &patterns, analysis.shell)
        {
            return Some(NotCoveredReason::Command(truncate(&describe(command), 200).to_owned()));
        }
    }
    // A target that is not known in advance could be the trust store.
    if resolved.written().any(|targets| targets.is_incomplete) {
        return Some(NotCoveredReason::UnknownTarget);
    }
    if changes_environment(analysis, resolved) {
        return Some(NotCoveredReason::OtherEnvironment);
    }
    None
}

/// Whether the other fields of a call give its command a meaning that the rule's author did not.
fn changes_environment(analysis: &CommandAnalysis, resolved: &ResolvedAction<'_>) -> bool {
    let (input, path_context) = (resolved.action.input, resolved.path_context);
    let sets_variables =
        input.get("env").and_then(Value::as_object).is_some_and(|env| !env.is_empty());
    let shell = input.get("shell").and_then(Value::as_str).unwrap_or("bash");
    let moves = resolved.action.working_directory().is_some_and(|folder| {
        let Some(real) = path_context
            .join(path_context.cwd, folder)
            .and_then(|path| path_context.resolve(&path))
        else {
            return true;
        };
        let mut programs = analysis.commands.iter().filter_map(|command| command.words.first());
        let runs_local_file =
            programs.any(|word| word.text.contains('/') && !word.text.starts_with(['/', '~']));
        !real.starts_with(path_context.project) || (runs_local_file && real != path_context.cwd)
    });
    sets_variables || moves || !is_usual_shell(shell)
}

fn uncovered_file(
    grants: &[&RuleList],
    applies: &dyn Fn(&Rule) -> bool,
    file: &File,
    resolved: &ResolvedAction<'_>,
) -> Option<NotCoveredReason> {
    let targets = resolved.targets(file);
    if targets.is_incomplete {
        return Some(NotCoveredReason::Path(
            file.named.path.as_deref().map_or("its file", |path| truncate(path, 200)).to_owned(),
        ));
    }
    let covers = |list: &RuleList, path: &Path| {
        let mut is_covered = false;
        for rule in list.rules.iter().filter(|rule| applies(rule)) {
            let Some(pattern) = rule.granted_path() else { return true };
            let is_match =
                pattern.nearest_match(path, list.root.as_deref(), resolved.path_context).is_some();
            if is_match || (pattern.is_negated && pattern.is_malformed) {
                is_covered = !pattern.is_negated;
            }
        }
        is_covered
    };
    let open = targets.likely.iter().find(|path| !grants.iter().any(|list| covers(list, path)))?;
    Some(NotCoveredReason::Path(truncate(&open.to_string_lossy(), 400).to_owned()))
}
