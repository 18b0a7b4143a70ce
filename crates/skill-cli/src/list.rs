//! `skillgate list`

use std::io::{self, Write};
use std::process::ExitCode;

use agent_core::{ListingReport, Options, Scan, SkillState, UnreadVendor};
use rayon::prelude::*;
use serde::Serialize;
use skill_types::{Code, Diagnostic, Severity};

use crate::host::Host;
use crate::status::{self, Entry};
use crate::terminal::{self, BOLD, DIM, WARNING, brief, count};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Also show skills that are off or shadowed, and cosmetic notes
    #[arg(long)]
    all: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Report<'a> {
    skills: Vec<Entry<'a>>,
    diagnostics: Vec<Diagnostic>,
    listing: ListingReport,
    trusted: bool,
    withheld: Vec<String>,
    unread_vendors: Vec<UnreadVendor>,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let (session, limits) = (host.session(Options::default())?, host.config()?.limits);
    let (scan, mut statuses) = (session.library().scan(), session.statuses());
    let total = statuses.len();
    if !args.all {
        statuses.retain(|it| !matches!(it.state, SkillState::Off(_) | SkillState::Shadowed { .. }));
    }
    let report = Report {
        skills: statuses.par_iter().map(|status| Entry::of(status, &limits)).collect(),
        diagnostics: session.library().diagnostics(),
        listing: session.listing_report(),
        trusted: scan.is_trusted(),
        withheld: scan.withheld.iter().map(|path| path.display().to_string()).collect(),
        unread_vendors: session.library().unread_vendors(),
    };
    if args.json {
        terminal::print_json(&report)?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = terminal::stdout();
    print_skills(&mut out, &report.skills)?;
    writeln!(out, "{}", summary(&report, total - report.skills.len()))?;
    print_diagnostics(&mut out, &report.diagnostics, &scan, args)?;
    print_unread(&mut out, &report, host)?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn print_skills(out: &mut impl Write, skills: &[Entry<'_>]) -> io::Result<()> {
    let widest = skills.iter().map(|entry| entry.skill.name.as_str().chars().count()).max();
    let Some(width) = widest.map(|widest| widest.clamp(4, 32)) else { return Ok(()) };
    let heads = "SCOPE    STATE        LISTED  LOADED  DESCRIPTION";
    writeln!(out, "{DIM}{:width$}  {heads}{DIM:#}", "NAME")?;
    for entry @ Entry { skill, tokens, .. } in skills {
        let loaded = tokens.loaded.map_or("?".to_owned(), |tokens| tokens.to_string());
        let about = match &entry.status.state {
            SkillState::Unmet(unmet) => format!("({unmet}) {}", skill.description),
            _ => skill.description.clone(),
        };
        writeln!(
            out,
            "{BOLD}{:width$}{BOLD:#}  {:7}  {:11}  {:6}  {loaded:>6}  {}",
            skill.name,
            skill.scope,
            entry.label(),
            tokens.listing,
            brief(&about, 75 - width)
        )?;
    }
    writeln!(out)
}

fn summary(report: &Report<'_>, unshown: usize) -> String {
    let unshown = match unshown {
        0 => String::new(),
        _ => format!(" ({unshown} more off or shadowed: see --all)"),
    };
    if !report.skills.is_empty() {
        let skills = count(report.skills.len(), "skill");
        format!("{skills}{unshown}. {}", status::cost(&report.listing))
    } else if report.withheld.is_empty() {
        format!(
            "No skills{unshown}. `skillgate new NAME` writes one as .agents/skills/NAME/SKILL.md."
        )
    } else {
        format!("No skills are loaded{unshown}.")
    }
}

fn print_diagnostics(
    out: &mut impl Write,
    all: &[Diagnostic],
    scan: &Scan,
    args: &Args,
) -> io::Result<()> {
    const MAX_DIAGNOSTICS: usize = 10;
    let is_shown = |diagnostic: &&Diagnostic| {
        let is_listed_below = diagnostic.code == Code::Withheld
            && diagnostic.path.as_ref().is_some_and(|path| scan.withheld.contains(path));
        // A key with a typo in it leaves on what the user meant to switch off.
        let matters =
            diagnostic.severity > Severity::Note || diagnostic.code == Code::UnusedSetting;
        !is_listed_below && (args.all || matters)
    };
    let mut diagnostics: Vec<_> = all.iter().filter(is_shown).collect();
    diagnostics.sort_by_key(|diagnostic| std::cmp::Reverse(diagnostic.severity));
    let max = if args.all { diagnostics.len() } else { MAX_DIAGNOSTICS };
    diagnostics
        .iter()
        .take(max)
        .try_for_each(|diagnostic| terminal::write_diagnostic(out, diagnostic))?;
    if diagnostics.len() > max {
        writeln!(out, "…and {} more: see --all, or `skillgate check`.", diagnostics.len() - max)?;
    }
    Ok(())
}

fn print_unread(out: &mut impl Write, report: &Report<'_>, host: &Host) -> io::Result<()> {
    if !report.withheld.is_empty() {
        writeln!(out, "\n{WARNING}This project is not trusted{WARNING:#}, so these are withheld:")?;
        report.withheld.iter().try_for_each(|path| writeln!(out, "  {}", brief(path, 400)))?;
        let command = brief(&host.trust_command(), 400);
        writeln!(out, "Read them, then run `{command}`, or pass --trust for one run.")?;
    }
    if !report.unread_vendors.is_empty() {
        writeln!(out, "\nOther agents have skills here that are not read:")?;
        let folders = report.unread_vendors.iter().flat_map(|vendor| &vendor.folders);
        folders.into_iter().try_for_each(|folder| writeln!(out, "  {}", brief(folder, 400)))?;
        let names = Vec::from_iter(report.unread_vendors.iter().map(|vendor| &vendor.name));
        let file = host.settings_file();
        writeln!(out, "To read them, put `extra_vendors = {names:?}` at the top of {file}.")?;
    }
    Ok(())
}
