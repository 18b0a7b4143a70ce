//! `skillgate check`

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use rayon::prelude::*;
use serde::Serialize;
use skill_discovery::Limits;
use skill_parse::Recovery;
use skill_types::text::cut;
use skill_types::{Diagnostic, Severity, SkillInfo, SkillKind};

use crate::fix::{Repair, Repairs};
use crate::host::Host;
use crate::terminal::{self, Progress, brief, count, printable};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, or folders with skills and commands anywhere beneath them
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also hold skills to the Agent Skills specification
    #[arg(long)]
    strict: bool,
    /// Repair damaged frontmatter where its meaning is certain; `undo` takes it back
    #[arg(long)]
    fix: bool,
    /// Show what --fix would change, and write nothing
    #[arg(long)]
    diff: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Serialize)]
struct Checked {
    path: String,
    skill: Option<Arc<SkillInfo>>,
    recovery: Option<Recovery>,
    diagnostics: Vec<Diagnostic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    fix: Option<Repair>,
    /// The line of each diagnostic.
    #[serde(skip)]
    excerpts: Vec<Option<String>>,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let limits = host.config()?.limits;
    let progress = Progress::start("Checking");
    let scan = || {
        Vec::from_iter(args.paths.iter().flat_map(|path| skill_discovery::scan_path(path, &limits)))
    };
    let (mut found, mut repairs) = (scan(), Repairs::default());
    if args.fix || args.diff {
        repairs = Repairs::plan(found.iter().flatten().map(Arc::as_ref));
    }
    if args.fix && !args.diff {
        repairs.apply(host)?;
        found = scan();
    }
    found.retain(|found| !found.as_ref().is_err_and(|problem| problem.severity == Severity::Note));
    let check = |found: Result<_, _>| {
        found.and_then(|skill| check(skill, args, &limits)).unwrap_or_else(Checked::failed)
    };
    let mut files: Vec<Checked> = found.into_par_iter().map(check).collect();
    drop(progress);
    let is_repaired = repairs.are_done();
    if args.json {
        files.iter_mut().for_each(|file| file.fix = repairs.take(Path::new(&file.path)));
        terminal::print_json(&files)?;
    } else if args.diff {
        repairs.print(host)?;
    } else {
        if args.fix {
            repairs.print(host)?;
        }
        print(&files)?;
    }
    anyhow::ensure!(!files.is_empty(), "there is no skill or command there");
    let mut findings = files.iter().flat_map(|file| &file.diagnostics);
    Ok(terminal::status(is_repaired && findings.all(|finding| finding.severity == Severity::Note)))
}

impl Checked {
    fn failed(problem: Diagnostic) -> Self {
        let path = problem.path.as_deref().unwrap_or(Path::new("")).display().to_string();
        Self {
            path,
            skill: None,
            recovery: None,
            diagnostics: vec![problem],
            fix: None,
            excerpts: vec![None],
        }
    }
}

fn check(skill: Arc<SkillInfo>, args: &Args, limits: &Limits) -> Result<Checked, Diagnostic> {
    let file = skill_discovery::read_skill_file(&skill, limits)?;
    let parsed = skill_parse::parse_within(&file.bytes, &limits.file)
        .map_err(|refusal| skill.location.place(refusal))?;
    let folder = skill.location.file().and_then(Path::parent).unwrap_or(Path::new(""));
    let mut findings = parsed.diagnostics();
    findings.extend(skill.findings.iter().cloned());
    findings.extend(skill_parse::check_hidden(&parsed));
    // A command has no folder of its own, so its links mean files of whatever project it runs in.
    let exists = |link: &str| skill.kind == SkillKind::Command || folder.join(link).exists();
    findings.extend(skill_expand::check_body(&skill, parsed.body(), parsed.body_line(), exists));
    if args.strict && skill.kind == SkillKind::Skill {
        findings.extend(skill_parse::check_spec(
            &parsed,
            &folder.file_name().unwrap_or_default().to_string_lossy(),
        ));
    }
    findings.sort_by(|a, b| (a.line, a.code, &a.message).cmp(&(b.line, b.code, &b.message)));
    findings.dedup();

    let lines: Vec<&str> =
        if findings.is_empty() || args.json { Vec::new() } else { parsed.text().lines().collect() };
    let excerpt = |finding: &Diagnostic| {
        Some(printable(cut(lines.get(finding.line?.checked_sub(1)?)?, 400)).into_owned())
    };
    Ok(Checked {
        path: skill.location.to_text().into_owned(),
        recovery: Some(parsed.recovery()),
        excerpts: findings.iter().map(excerpt).collect(),
        diagnostics: findings.into_iter().map(|finding| skill.location.place(finding)).collect(),
        skill: Some(skill),
        fix: None,
    })
}

fn print(files: &[Checked]) -> std::io::Result<()> {
    let mut out = terminal::stdout();
    let cwd = std::env::current_dir().unwrap_or_default();
    let renderer = Renderer::styled().term_width(100);
    for file in files {
        let path = Path::new(&file.path);
        let path = brief(&path.strip_prefix(&cwd).unwrap_or(path).to_string_lossy(), 400);
        for (finding, excerpt) in file.diagnostics.iter().zip(&file.excerpts) {
            let level = match finding.severity {
                Severity::Error => Level::ERROR,
                Severity::Warning => Level::WARNING,
                Severity::Note => Level::NOTE,
            };
            let title = level.primary_title(brief(&finding.message, 400)).id(finding.code.as_str());
            let group = match excerpt.as_ref().zip(finding.line) {
                Some((source, line)) => {
                    let marked = AnnotationKind::Primary.span(0..source.floor_char_boundary(80));
                    title.element(
                        Snippet::source(source).path(&path).line_start(line).annotation(marked),
                    )
                }
                None => title.element(Origin::path(&path)),
            };
            writeln!(out, "{}\n", renderer.render(&[group]))?;
        }
    }
    let of = |severity| {
        files
            .iter()
            .flat_map(|file| &file.diagnostics)
            .filter(|finding| finding.severity == severity)
            .count()
    };
    let totals =
        [(Severity::Error, "error"), (Severity::Warning, "warning"), (Severity::Note, "note")]
            .map(|(severity, noun)| count(of(severity), noun));
    writeln!(out, "Checked {}: {}.", count(files.len(), "file"), totals.join(", "))?;
    out.flush()
}
