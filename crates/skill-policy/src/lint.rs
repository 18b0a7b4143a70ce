//! Checks of a skill's tool rules that need to know which tools exist.

use skill_types::{Code, Diagnostic, SkillFields, ToolRule};

use crate::tool::is_known_tool;

/// The tools that rules most often name.
const USUAL_TOOLS: [&str; 17] = [
    "Agent",
    "AskUserQuestion",
    "Bash",
    "Edit",
    "Glob",
    "Grep",
    "MultiEdit",
    "NotebookEdit",
    "PowerShell",
    "Read",
    "Skill",
    "SlashCommand",
    "Task",
    "TodoWrite",
    "WebFetch",
    "WebSearch",
    "Write",
];

/// Finds each rule whose tool is a typo for a usual one, and each grant of any command at all. With
/// each diagnostic comes the rule that it is about.
pub fn check_rules(fields: &SkillFields) -> Vec<(&ToolRule, Diagnostic)> {
    let mut diagnostics = Vec::new();
    for rule in fields.allowed_tools.iter().chain(&fields.disallowed_tools) {
        if let Some(meant) = meant_tool(rule.tool()) {
            let message = format!("`{rule}` names no usual tool; did you mean `{meant}`?");
            diagnostics.push((rule, Diagnostic::new(Code::MisspelledTool, message)));
        }
    }
    for rule in fields.allowed_tools.iter().filter(|rule| grants_whole_shell(rule)) {
        let message = format!("`{rule}` approves any command; name those that the skill needs");
        diagnostics.push((rule, Diagnostic::new(Code::ShellGrant, message)));
    }
    diagnostics
}

fn meant_tool(tool: &str) -> Option<&'static str> {
    // Other agents spell some of these with underscores, and a wildcard is no typo.
    let plain = tool.to_lowercase().replace(['_', '-'], "");
    if is_known_tool(tool) || tool.contains('*') || plain.len() < 3 {
        return None;
    }
    let typos = |usual: &str| strsim::osa_distance(&plain, &usual.to_lowercase());
    USUAL_TOOLS.into_iter().min_by_key(|usual| typos(usual)).filter(|usual| typos(usual) == 1)
}

fn grants_whole_shell(rule: &ToolRule) -> bool {
    let is_shell = ["Bash", "PowerShell"].iter().any(|it| rule.tool().eq_ignore_ascii_case(it));
    let program =
        rule.specifier().unwrap_or("*").strip_suffix('*').map(|it| it.trim_end_matches([':', ' ']));
    let runs_anything = ["", "*", "bash", "sh", "zsh", "bash -c", "sh -c", "eval", "pwsh"];
    is_shell && program.is_some_and(|program| runs_anything.contains(&program))
}
