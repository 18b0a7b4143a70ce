//! How many snippets their own skills' grants cover, and what removing hidden characters costs.

use std::sync::Arc;

use agent_core::skill_discovery::{Limits, read_skill_file};
use agent_core::skill_expand::{Expansion, SnippetOutcome, Variables};
use agent_core::skill_policy::{Action, InForce, PathContext, Policy, RuleList};
use agent_core::skill_types::text::{hidden_characters, is_invisible, remove_hidden};
use agent_core::{NotCoveredReason, SkillInfo, Verdict};

use super::Report;

pub(super) fn report(skills: &[Arc<SkillInfo>], report: &mut Report) -> anyhow::Result<()> {
    let variables = Variables::default();
    let (mut snippets, mut covered, mut parsed) = (0, 0, 0);
    let (mut whole, mut with_hidden) = (0, 0);
    for skill in skills {
        let file = read_skill_file(skill, &Limits::default())?;
        let document = skill_parse::parse_skill_frontmatter(&file.bytes)?;
        let grants = RuleList::from(variables.fill_rules(&skill.fields.allowed_tools, skill));
        let rules = InForce::new([&grants], []);
        Expansion::new(skill, document.body(), "one two", &variables)?.resolve_snippets(
            |command| {
                let verdict = Policy::default().judge(
                    &Action::run(command),
                    &rules,
                    &PathContext::at("/project"),
                );
                snippets += 1;
                covered += usize::from(verdict == Verdict::Granted);
                parsed += usize::from(verdict != Verdict::NotCovered(NotCoveredReason::Unparsed));
                SnippetOutcome::Refused("counted".into())
            },
        );

        let visible = |text: &str| text.replace(is_invisible, "");
        whole += usize::from(visible(&remove_hidden(document.text())) == visible(document.text()));
        with_hidden += usize::from(hidden_characters(document.text()).next().is_some());
    }
    if !skills.is_empty() {
        println!(
            "snippets: {snippets}, of which {parsed} parse and {covered} are covered by their own grants"
        );
        println!("files with hidden characters: {with_hidden}");
        report.at_least(100.0, "files that keep every visible character", whole, skills.len());
    }
    Ok(())
}
