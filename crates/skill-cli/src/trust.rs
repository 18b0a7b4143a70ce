//! `skillgate trust` and `skillgate untrust`

use std::io::{self, Write};
use std::process::ExitCode;

use serde_json::{Value, json};
use skill_discovery::{Project, ReviewedSkill};
use skill_types::{Hook, HookAction};

use crate::host::Host;
use crate::terminal::{self, BOLD, DIM, Progress, brief, count, escape_for_terminal};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn trust(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let (store, project) = host.trust_store()?;
    let progress = Progress::start("Finding skills");
    let skills = store.review(&project);
    drop(progress);
    store.trust_reviewed(&project, &skills)?;
    if args.json {
        let skills: Vec<_> = skills.iter().map(as_json).collect();
        terminal::print_json(
            &json!({"project": name(&project), "trusted": true, "skills": skills}),
        )?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = terminal::stdout();
    writeln!(out, "{} is now trusted.", brief(&name(&project), 400))?;
    if !skills.is_empty() {
        let covered = count(skills.len(), "skill");
        writeln!(
            out,
            "\nThat covers the powers of {covered}. A version that comes later will ask once."
        )?;
    }
    skills.iter().try_for_each(|skill| write_powers(&mut out, skill))?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn untrust(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let (store, project) = host.trust_store()?;
    store.untrust(&project)?;
    if args.json {
        terminal::print_json(&json!({"project": name(&project), "trusted": false}))?;
    } else {
        writeln!(io::stdout(), "{} is not trusted.", brief(&name(&project), 400))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn name(project: &Project) -> String {
    project.trust_key.display().to_string()
}

fn as_json(ReviewedSkill { skill, snippets, approval, .. }: &ReviewedSkill) -> Value {
    let (grants, hooks) = (&skill.fields.allowed_tools, &skill.fields.hooks);
    json!({
        "skill": approval.skill, "path": approval.path, "digest": approval.digest,
        "grants": grants, "hooks": hooks, "snippets": snippets,
    })
}

/// Nothing is shortened, since the end of a long command is where a surprise would be.
fn write_powers(out: &mut impl Write, reviewed: &ReviewedSkill) -> io::Result<()> {
    let ReviewedSkill { skill, snippets, approval, .. } = reviewed;
    writeln!(out, "\n{BOLD}{}{BOLD:#} {DIM}{}{DIM:#}", skill.name, brief(&approval.path, 400))?;
    let grants = skill.fields.allowed_tools.iter().map(|rule| ("grant", rule.to_string()));
    let hooks = skill.fields.hooks.iter().map(|hook| ("hook", describe(hook)));
    let snippets = snippets.iter().map(|command| ("snippet", command.clone()));
    for (kind, text) in grants.chain(hooks).chain(snippets) {
        writeln!(out, "  {kind:8} {}", escape_for_terminal(&text).replace('\n', "\n           "))?;
    }
    Ok(())
}

fn describe(hook: &Hook) -> String {
    let action = match &hook.action {
        HookAction::Command { command, args, .. } => [command]
            .into_iter()
            .chain(args.iter().flatten())
            .cloned()
            .collect::<Vec<_>>()
            .join(" "),
        other => json!(other).to_string(),
    };
    format!("{:?}: {action}", hook.event)
}
