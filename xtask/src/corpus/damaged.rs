//! Damaged files must keep their descriptions, and any restriction beside the damage.

use std::path::Path;

use agent_core::skill_types::SkillFields;
use skill_parse::parse_skill_frontmatter;

use super::Report;
use crate::shell::entries;

type Holds = fn(&SkillFields) -> bool;

const RESTRICTIONS: [(&str, Holds); 4] = [
    ("disable-model-invocation: true", |fields| fields.disable_model_invocation),
    ("user-invocable: false", |fields| !fields.user_invocable),
    ("paths: \"*.probe\"", |fields| {
        fields.paths.iter().any(|pattern| pattern.as_str().starts_with("*.probe"))
    }),
    ("disallowed-tools: Probe", |fields| {
        fields.disallowed_tools.iter().any(|rule| rule.tool() == "Probe")
    }),
];

pub(super) fn report(folder: &Path, report: &mut Report) -> anyhow::Result<()> {
    let (mut described, mut kept, mut tried, mut held) = (0, 0, 0, 0);
    for file in entries(folder).into_iter().map(|folder| folder.join("SKILL.md")) {
        let text = skill_parse::decode(&std::fs::read(&file)?).into_owned();
        let lines: Vec<&str> = text.lines().collect();
        if let Some(expected) = written_description(&lines) {
            let read = parse_skill_frontmatter(text.as_bytes())?
                .frontmatter
                .description
                .unwrap_or_default();
            described += 1;
            if letters(&read).starts_with(&expected) {
                kept += 1;
            } else {
                println!("lost the description: {}", file.display());
            }
        }
        // Before the damage, after it, and on every line in between.
        let is_fence = |line: &&str| line.starts_with("---");
        let key = lines.iter().position(|line| label(line).is_some()).unwrap_or(1);
        let first = lines[..key].iter().rposition(is_fence).map_or(0, |fence| fence + 1);
        let blank = || lines[key..].iter().position(|line| line.trim().is_empty());
        let last = key
            + lines[key..].iter().position(is_fence).or_else(blank).unwrap_or(lines.len() - key);
        let is_in_code = |at: &usize| {
            lines[first..*at].iter().filter(|line| line.trim().starts_with("```")).count() % 2 == 1
        };
        for at in (first..=last).filter(|at| !is_in_code(at)) {
            for (line, holds) in RESTRICTIONS {
                let changed = [&lines[..at], &[line], &lines[at..]].concat().join("\n");
                tried += 1;
                if holds(&parse_skill_frontmatter(changed.as_bytes())?.frontmatter.fields) {
                    held += 1;
                } else {
                    println!("lost `{line}` on line {}: {}", at + 1, file.display());
                }
            }
        }
    }
    report.at_least(99.0, "damaged files that keep their description", kept, described);
    report.at_least(100.0, "restrictions that hold when added to a damaged file", held, tried);
    Ok(())
}

fn letters(text: &str) -> String {
    text.chars().filter(|c| c.is_alphanumeric()).collect()
}

/// The key with which a line starts, judged by eye rather than by the parser, and what follows it.
fn label(line: &str) -> Option<(&str, &str)> {
    let line = line.trim_start_matches(['*', '#', ' ']);
    ["description", "描述", "name", "名称"]
        .into_iter()
        .find_map(|key| Some((key, line.strip_prefix(key)?)))
}

/// The letters of the first line of the description.
fn written_description(lines: &[&str]) -> Option<String> {
    let is_description =
        |line: &str| label(line).is_some_and(|(key, _)| ["description", "描述"].contains(&key));
    let at = lines.iter().position(|line| !line.starts_with(' ') && is_description(line))?;
    let own = [label(lines[at])?.1].into_iter().chain(lines.get(at + 1).copied());
    own.map(|line| letters(&line.replace("\\n", ""))).find(|letters| !letters.is_empty())
}
