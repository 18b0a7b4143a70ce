//! `skillgate test`

use std::io::{self, Write};
use std::num::NonZero;
use std::process::ExitCode;
use std::sync::Arc;

use agent_core::{Diagnostic, Error, Severity, SkillInfo, SkillName, blocking};
use rayon::prelude::*;
use serde::Serialize;
use skill_discovery::Limits;

use crate::host::Host;
use crate::terminal::{self, BOLD, DIM, ERROR, Progress, brief, count};
use crate::test_cases::{self, Case, Cases};
use crate::{search, why};

const MAX_RIVALS: usize = 5;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The skills to test [default: all that have tests]
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// A skill is found if it is among this many
    #[arg(short = 'n', long, default_value = "1", value_name = "COUNT")]
    top: NonZero<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Tested {
    name: SkillName,
    tests: Vec<Outcome>,
    /// Why its tests were not run.
    skipped: Option<String>,
    diagnostics: Vec<Diagnostic>,
}

#[derive(Serialize)]
struct Outcome {
    query: String,
    should_trigger: bool,
    passed: bool,
    rank: Option<usize>,
    suggested: bool,
    /// The first few of the skills that came before it.
    rivals: Vec<SkillName>,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let session = search::session(host)?;
    let mut skills = Vec::new();
    if args.names.is_empty() {
        skills.extend(session.skills().cloned());
    }
    for name in &args.names {
        let absent = || {
            anyhow::anyhow!("{}", why::explain_absence(host, name, &session.why(name)).join(" "))
        };
        skills.push(Arc::clone(session.skill(name).ok_or_else(absent)?));
    }
    // A skill that did not load would otherwise pass for one without tests.
    for diagnostic in
        session.library().scan().load_diagnostics().filter(|it| it.severity == Severity::Error)
    {
        terminal::write_diagnostic(&mut anstream::stderr(), &diagnostic)?;
    }
    let with_cases = find_cases(skills, &host.config()?.limits, !args.names.is_empty());
    if with_cases.is_empty() {
        let hint = if !session.library().scan().withheld.is_empty() {
            format!("This project is not trusted: run `{}`, or pass --trust.", host.trust_command())
        } else {
            "Put some in a skill's evals/evals.json. For skills that are in no agent's folder, \
             pass --skills-dir or --plugin-dir."
                .to_owned()
        };
        anyhow::bail!("no skill has trigger tests. {hint}");
    }
    search::wait_for_index(&session)?;

    let progress = Progress::start("Testing");
    let test = |(skill, cases): (Arc<SkillInfo>, _)| test(&session, &skill, cases, args.top.get());
    let all: Vec<Tested> = with_cases.into_par_iter().map(test).collect();
    drop(progress);
    if args.json {
        terminal::print_json(&serde_json::json!({"skills": all}))?;
    } else {
        print(&all)?;
    }
    let has_passed = |tested: &Tested| {
        tested.diagnostics.is_empty()
            && tested.tests.iter().all(|test| test.passed)
            && (tested.skipped.is_none() || args.names.is_empty())
    };
    let has_run = all.iter().any(|tested| !tested.tests.is_empty());
    Ok(terminal::status(has_run && all.iter().all(has_passed)))
}

fn find_cases(
    skills: Vec<Arc<SkillInfo>>,
    limits: &Limits,
    are_named: bool,
) -> Vec<(Arc<SkillInfo>, Cases)> {
    let with_cases = |skill: Arc<SkillInfo>| {
        let cases = test_cases::read(&skill, limits);
        let has_any =
            !(cases.cases.is_empty() && cases.mistakes.is_empty() && cases.unknown.is_empty());
        (has_any || are_named).then_some((skill, cases))
    };
    skills.into_par_iter().filter_map(with_cases).collect()
}

fn test(session: &blocking::Session, skill: &SkillInfo, cases: Cases, top: usize) -> Tested {
    let try_one = |Case { query, should_trigger }| {
        let trial = session.trial(skill.name.as_str(), &query)?;
        let is_found = trial.rank.is_some_and(|rank| rank <= top);
        // Among few skills one shared word wins, so a request that is not for it must also convince.
        let passed = if should_trigger { is_found } else { !(is_found && trial.is_suggested) };
        let rivals =
            trial.ahead.iter().take(MAX_RIVALS).map(|hit| hit.skill.name.clone()).collect();
        Ok(Outcome {
            query,
            should_trigger,
            passed,
            rank: trial.rank,
            suggested: trial.is_suggested,
            rivals,
        })
    };
    let (tests, skipped) =
        match cases.cases.into_iter().map(try_one).collect::<Result<Vec<_>, Error>>() {
            Ok(tests) if tests.is_empty() => (tests, Some("it has no trigger tests".to_owned())),
            Ok(tests) => (tests, None),
            Err(error) => (Vec::new(), Some(error.to_string())),
        };
    Tested {
        name: skill.name.clone(),
        tests,
        skipped,
        diagnostics: [cases.mistakes, cases.unknown].concat(),
    }
}

fn print(all: &[Tested]) -> io::Result<()> {
    let mut out = terminal::stdout();
    for Tested { name, tests, skipped, diagnostics } in all {
        writeln!(out, "{BOLD}{name}{BOLD:#}")?;
        tests.iter().try_for_each(|test| print_outcome(&mut out, test))?;
        if let Some(why) = skipped {
            writeln!(out, "  not run: {}", brief(why, 400))?;
        }
        diagnostics
            .iter()
            .try_for_each(|diagnostic| terminal::write_diagnostic(&mut out, diagnostic))?;
    }
    let tests = Vec::from_iter(all.iter().flat_map(|tested| &tested.tests));
    let passed = tests.iter().filter(|test| test.passed).count();
    writeln!(out, "\n{passed} of {} passed.", count(tests.len(), "test"))?;
    out.flush()
}

fn print_outcome(out: &mut impl Write, test: &Outcome) -> io::Result<()> {
    let (style, verdict) = if test.passed { (DIM, "ok  ") } else { (ERROR, "MISS") };
    let rank = test.rank.map_or("not found".to_owned(), |rank| format!("rank {rank}"));
    let kind = if test.should_trigger { "" } else { "(should not trigger) " };
    writeln!(out, "  {style}{verdict}{style:#} {rank:9}  {kind}{}", brief(&test.query, 80))?;
    if test.should_trigger && !test.rivals.is_empty() {
        let rivals = Vec::from_iter(test.rivals.iter().map(SkillName::as_str));
        writeln!(out, "       behind {}", rivals.join(", "))?;
    }
    Ok(())
}
