//! `skillgate approvals` and `skillgate revoke`

use std::io::Write;
use std::process::ExitCode;

use serde_json::json;
use skill_discovery::Approval;
use skill_support::text::truncate;
use skill_types::SkillName;

use crate::host::Host;
use crate::terminal::{self, brief, count};

/// As much of a digest as is shown. `revoke` takes any start of at least half that.
const SHOWN_DIGITS: usize = 12;

#[derive(clap::Args)]
pub(crate) struct ListArgs {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(clap::Args)]
pub(crate) struct RevokeArgs {
    /// Skills, or the starts of digests, as `approvals` shows them
    #[arg(value_name = "SKILL", required_unless_present = "all", conflicts_with = "all")]
    skills: Vec<String>,
    /// Revoke every approval in this project
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn list(host: &Host, args: &ListArgs) -> anyhow::Result<ExitCode> {
    let (store, project) = host.trust_store()?;
    let (is_trusted, approvals) = (store.is_trusted(&project)?, store.approvals(&project)?);
    let summary = if is_trusted {
        format!("{} approved.", count(approvals.len(), "version"))
    } else {
        format!("The project is not trusted. `{}` trusts it.", host.trust_command())
    };
    if args.json {
        terminal::print_json(&json!({"trusted": is_trusted, "approvals": approvals}))?;
    } else {
        print(&approvals, &summary)?;
    }
    Ok(ExitCode::SUCCESS)
}

pub(crate) fn revoke(host: &Host, args: &RevokeArgs) -> anyhow::Result<ExitCode> {
    let (store, project) = host.trust_store()?;
    let stored = store.approvals(&project)?;
    if let Some(unknown) =
        args.skills.iter().find(|typed| !stored.iter().any(|it| is_named(it, typed)))
    {
        anyhow::bail!(
            "nothing is approved under `{}`, so nothing was revoked",
            truncate(unknown, 200)
        );
    }
    let select =
        |approval: &Approval| args.all || args.skills.iter().any(|typed| is_named(approval, typed));
    let revoked = store.revoke(&project, select)?;
    if args.json {
        terminal::print_json(&json!({"revoked": revoked}))?;
    } else {
        print(&revoked, &format!("Revoked {}.", count(revoked.len(), "approval")))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn is_named(approval: &Approval, typed: &str) -> bool {
    let name = typed.trim_start_matches('/').parse::<SkillName>();
    name.is_ok_and(|name| name == approval.skill)
        || (typed.len() >= SHOWN_DIGITS / 2 && approval.digest.starts_with(typed))
}

fn print(approvals: &[Approval], summary: &str) -> std::io::Result<()> {
    let mut out = terminal::stdout();
    let width =
        approvals.iter().map(|it| it.skill.as_str().chars().count()).max().unwrap_or(0).min(40);
    for Approval { skill, path, digest, .. } in approvals {
        writeln!(
            out,
            "{}  {:width$}  {}",
            brief(truncate(digest, SHOWN_DIGITS), 20),
            skill.as_str(),
            brief(path, 400)
        )?;
    }
    writeln!(out, "{}", brief(summary, 600))?;
    out.flush()
}
