//! `skillgate why`

use std::io::Write;
use std::process::ExitCode;

use agent_core::{
    Detail, Error, Explanation, NotLoaded, Options, Scan, SkillState, SkillStatus, Unloaded,
};
use serde::Serialize;
use skill_protocol::UnloadedEntry;
use skill_types::{Clash, Code, Diagnostic};

use crate::host::Host;
use crate::status::{self, Entry};
use crate::terminal::{self, BOLD, brief};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skill's name, or its folder's
    name: String,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    name: &'a str,
    skill: Option<Entry<'a>>,
    reasons: Vec<String>,
    unloaded: Vec<UnloadedEntry>,
    diagnostics: Vec<Diagnostic>,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let (session, limits) = (host.session(Options::default())?, host.config()?.limits);
    let (name, scan) = (args.name.trim_start_matches('/'), session.library().scan());
    let explanation = session.why(name);
    let entry = explanation.status.as_ref().map(|status| Entry::of(status, &limits));
    let reasons = match &entry {
        Some(entry) => {
            let mut reasons = explain_status(entry.status, &scan);
            reasons.extend(entry.tokens.loaded.map(|loaded| {
                format!(
                    "It takes {} tokens of the listing, and {loaded} when loaded.",
                    entry.tokens.listing
                )
            }));
            reasons.push(status::cost(&session.listing_report()));
            reasons.extend(explanation.unloaded.iter().map(|it| explain_unloaded(host, it)));
            reasons
        }
        None => explain_absence(host, name, &explanation),
    };
    let unloaded = explanation.unloaded.iter().map(UnloadedEntry::from).collect();
    let diagnostics = related_diagnostics(&explanation, &scan);
    let report = Report { name, skill: entry, reasons, unloaded, diagnostics };
    if args.json {
        terminal::print_json(&report)?;
    } else {
        print(&report)?;
    }
    Ok(terminal::status(report.skill.is_some()))
}

fn explain_status(status: &SkillStatus, scan: &Scan) -> Vec<String> {
    let (skill, name) = (&status.skill, &status.skill.name);
    let advice = match status.state {
        SkillState::Listed(Detail::Full) => String::new(),
        SkillState::Listed(_) | SkillState::Omitted => format!(
            " To keep it whole, set `\"{name}\" = \"pinned\"` under [skills] in settings.toml, or raise the budget."
        ),
        SkillState::Shadowed { .. } => " Rename one of them to list both.".to_owned(),
        _ => String::new(),
    };
    let mut reasons = vec![sentence(&status.reason()) + &advice];
    if skill.user_may_use() {
        reasons.push(format!("You can type /{name}."));
    } else if let Some(other) = scan.catalog.user_fallback_for(skill) {
        reasons.push(format!(
            "It is for the model alone, and /{name} runs {}.",
            other.location.to_text()
        ));
    } else if !skill.fields.user_invocable {
        reasons.push("It has no slash command, because of its `user-invocable`.".into());
    }
    reasons
}

/// Why a name reaches no skill.
pub(crate) fn explain_absence(host: &Host, name: &str, explanation: &Explanation) -> Vec<String> {
    if explanation.unloaded.is_empty() {
        let unknown = Error::UnknownSkill { name: name.to_owned(), near: explanation.near.clone() };
        return vec![sentence(&unknown.to_string())];
    }
    explanation.unloaded.iter().map(|it| explain_unloaded(host, it)).collect()
}

fn explain_unloaded(host: &Host, Unloaded { path, reason, .. }: &Unloaded) -> String {
    let advice = match reason {
        NotLoaded::Untrusted => format!(" Read it, then run `{}`.", host.trust_command()),
        NotLoaded::VendorNotRead { vendor, is_ignored: false } => {
            format!(
                " To read it, put `extra_vendors = [\"{vendor}\"]` at the top of {}.",
                host.settings_file()
            )
        }
        NotLoaded::OutsideRoots => {
            " Move it to .agents/skills, add its folder to `extra_paths`, or pass --skills-dir or --plugin-dir.".to_owned()
        }
        NotLoaded::Diagnostic(diagnostic) if diagnostic.path.as_ref() == Some(path) => {
            return format!("{} is not loaded: {}.", path.display(), diagnostic.message);
        }
        _ => String::new(),
    };
    format!("{} is not loaded: {reason}.{advice}", path.display())
}

fn related_diagnostics(explanation: &Explanation, scan: &Scan) -> Vec<Diagnostic> {
    let Some(status) = &explanation.status else {
        // These can hide a skill that no search of the disk would find.
        let codes =
            [Code::InvalidPlugin, Code::InvalidSettings, Code::SourceFailed, Code::Withheld];
        let is_unexplained = explanation.unloaded.is_empty();
        let mut diagnostics = Vec::from_iter(
            scan.load_diagnostics().filter(|it| is_unexplained && codes.contains(&it.code)),
        );
        for unloaded in &explanation.unloaded {
            if let NotLoaded::Diagnostic(diagnostic) = &unloaded.reason {
                diagnostics.push(diagnostic.clone());
            }
        }
        return diagnostics;
    };
    let is_related = |clash: &&Clash| {
        explanation
            .namesakes
            .iter()
            .chain([status])
            .any(|it| it.skill.location == clash.skill.location)
    };
    let clashes = scan.catalog.clashes().iter().filter(is_related);
    clashes.map(Clash::diagnostic).chain(status.skill.diagnostics()).collect()
}

fn sentence(clause: &str) -> String {
    let (first, rest) = clause.split_at(clause.ceil_char_boundary(1));
    format!("{}{rest}{}", first.to_uppercase(), if rest.ends_with('?') { "" } else { "." })
}

fn print(report: &Report<'_>) -> std::io::Result<()> {
    let mut out = terminal::stdout();
    if let Some(Entry { skill, .. }) = &report.skill {
        writeln!(
            out,
            "{BOLD}{}{BOLD:#} ({}) {}",
            skill.name,
            skill.scope,
            brief(&skill.location.to_text(), 400)
        )?;
    }
    report.reasons.iter().try_for_each(|reason| writeln!(out, "{}", brief(reason, 600)))?;
    report
        .diagnostics
        .iter()
        .try_for_each(|diagnostic| terminal::write_diagnostic(&mut out, diagnostic))?;
    out.flush()
}
