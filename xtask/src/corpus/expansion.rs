//! Expanding with arguments must leave alone every body that takes none.

use std::sync::Arc;

use agent_core::SkillInfo;
use agent_core::skill_discovery::{Limits, read_skill_file};
use agent_core::skill_expand::{Expansion, Variables};
use agent_core::skill_types::SkillKind;

use super::Report;

const ARGUMENTS: &str = "‹one› ‹two› ‹three›";

pub(super) fn report(
    skills: &[Arc<SkillInfo>],
    shows_placeholders: bool,
    report: &mut Report,
) -> anyhow::Result<()> {
    let variables = Variables::default();
    let (mut without, mut unchanged, mut substituted) = (0, 0, 0);
    for skill in skills {
        let file = read_skill_file(skill, &Limits::default())?;
        let parsed = skill_parse::parse_skill_frontmatter(&file.bytes)?;
        let body = parsed.body().trim_start_matches('\n').trim_end();
        let expanded = Expansion::new(skill, body, ARGUMENTS, &variables)?.text();
        let declares = skill.fields.argument_hint.is_some() || !skill.fields.arguments.is_empty();
        if declares || body.contains("$ARGUMENTS") || skill.kind == SkillKind::Command {
            let bare = |line: &str| {
                (0..10).map(|digit| line.matches(&format!("${digit}")).count()).sum::<usize>()
            };
            for (before, after) in
                body.lines().zip(expanded.lines()).filter(|(before, after)| before != after)
            {
                let gone = bare(before) - bare(after);
                substituted += gone;
                if shows_placeholders && gone > 0 {
                    println!("{}: {}", skill.name, after.trim());
                }
            }
        } else {
            let with_variables = ["${CLAUDE_SKILL_DIR}", "${SKILL_DIR}", "{baseDir}"]
                .iter()
                .fold(body.to_owned(), |text, variable| {
                    text.replace(variable, &skill.location.base())
                });
            let effort = skill
                .fields
                .effort
                .map_or("${CLAUDE_EFFORT}", agent_core::skill_types::Effort::as_str);
            without += 1;
            if expanded
                == format!(
                    "{}\n\nARGUMENTS: {ARGUMENTS}",
                    with_variables.replace("${CLAUDE_EFFORT}", effort)
                )
            {
                unchanged += 1;
            } else {
                println!("changed by expansion: {}", skill.location.to_text());
            }
        }
    }
    if !skills.is_empty() {
        report.at_least(
            100.0,
            "skills without arguments that expansion leaves unchanged",
            unchanged,
            without,
        );
        println!("bare `$N` that were substituted: {substituted} (--placeholders shows them)");
    }
    Ok(())
}
