//! `skillgate list`

use std::io::Write;
use std::process::ExitCode;

use agent_core::{ListingReport, Options, Scan};
use serde::Serialize;
use skill_types::{ClashOutcome, Code, Diagnostic, Severity};

use crate::host::Host;
use crate::standing::{self, Standing, State};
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
    skills: Vec<Standing<'a>>,
    diagnostics: Vec<Diagnostic>,
    listing: &'a ListingReport,
    trusted: bool,
    withheld: Vec<String>,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let session = host.session(Options::default())?;
    let (scan, listing) = (session.library().scan(), session.listing_report());
    let mut skills: Vec<_> =
        scan.catalog.skills().iter().map(|skill| Standing::of(skill, &listing)).collect();
    let shadowed =
        scan.catalog.clashes().iter().filter(|clash| clash.outcome == ClashOutcome::Shadowed);
    skills.extend(shadowed.map(|clash| Standing::shadowed(&clash.skill)));
    let total = skills.len();
    skills.retain(|standing| args.all || !matches!(standing.state, State::Off | State::Shadowed));
    let withheld = scan.withheld.iter().map(|path| path.display().to_string()).collect();
    let report = Report {
        diagnostics: session.library().diagnostics(),
        listing: &listing,
        trusted: scan.is_trusted(),
        withheld,
        skills,
    };
    if args.json {
        terminal::print_json(&report)?;
    } else {
        print(host, args, &report, &scan, total)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn print(
    host: &Host,
    args: &Args,
    report: &Report<'_>,
    scan: &Scan,
    total: usize,
) -> std::io::Result<()> {
    const MOST_FINDINGS: usize = 10;
    let mut out = terminal::stdout();
    let widest =
        report.skills.iter().map(|standing| standing.skill.name.as_str().chars().count()).max();
    let width = widest.unwrap_or(0).clamp(4, 32);
    if widest.is_some() {
        writeln!(out, "{DIM}{:width$}  SCOPE    STATE        DESCRIPTION{DIM:#}", "NAME")?;
    }
    for standing @ Standing { skill, .. } in &report.skills {
        let about = brief(&skill.description, 75 - width);
        writeln!(
            out,
            "{BOLD}{:width$}{BOLD:#}  {:7}  {:11}  {about}",
            skill.name,
            skill.scope,
            standing.label()
        )?;
    }
    let unshown = total - report.skills.len();
    let unshown = if unshown > 0 {
        format!(" ({unshown} more off or shadowed: see --all)")
    } else {
        String::new()
    };
    match widest {
        Some(_) => writeln!(
            out,
            "\n{}{unshown}. {}",
            count(report.skills.len(), "skill"),
            standing::cost(report.listing)
        )?,
        None if report.withheld.is_empty() => writeln!(
            out,
            "No skills{unshown}. Add one as .agents/skills/NAME/SKILL.md, here or in your home folder."
        )?,
        None => writeln!(out, "No skills are loaded{unshown}.")?,
    }

    let is_shown = |finding: &&Diagnostic| {
        let is_listed_below = finding.code == Code::Withheld
            && finding.path.as_ref().is_some_and(|path| scan.withheld.contains(path));
        !is_listed_below && (args.all || finding.severity > Severity::Note)
    };
    let mut findings: Vec<_> = report.diagnostics.iter().filter(is_shown).collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.severity));
    let (shown, rest) = findings.split_at(if args.all {
        findings.len()
    } else {
        findings.len().min(MOST_FINDINGS)
    });
    shown.iter().try_for_each(|finding| terminal::write_diagnostic(&mut out, finding))?;
    if !rest.is_empty() {
        writeln!(out, "…and {} more: see --all, or `skillgate check`.", rest.len())?;
    }
    if !report.withheld.is_empty() {
        writeln!(out, "\n{WARNING}This project is not trusted{WARNING:#}, so these are withheld:")?;
        report.withheld.iter().try_for_each(|path| writeln!(out, "  {}", brief(path, 400)))?;
        writeln!(
            out,
            "Read them, then run `{}`, or pass --trust for one run.",
            brief(&host.trust_command(), 400)
        )?;
    }
    out.flush()
}
