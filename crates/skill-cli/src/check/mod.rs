//! `skillgate check`

mod description;
mod file;
mod fix;
mod github;
mod levels;
mod sarif;
mod short_paths;
mod similar;
mod text;
mod together;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use agent_core::Config;
use rayon::prelude::*;
use skill_types::{Code, Diagnostic, Severity, SkillInfo};

use self::file::{Checked, all_diagnostics};
use self::fix::Repairs;
use self::levels::Levels;
use crate::host::Host;
use crate::terminal::{self, Progress};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Files, or folders with skills, commands and plugins anywhere beneath them
    #[arg(default_value = ".", value_name = "PATH")]
    paths: Vec<PathBuf>,
    /// Also hold skills to the Agent Skills specification
    #[arg(long)]
    strict: bool,
    /// Do not report diagnostics with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = levels::code(), hide_possible_values = true)]
    allow: Vec<Code>,
    /// Make errors of diagnostics with these codes
    #[arg(long, value_name = "CODE", value_delimiter = ',', value_parser = levels::code(), hide_possible_values = true)]
    deny: Vec<Code>,
    /// Repair damaged frontmatter where its meaning is certain; `undo` takes it back
    #[arg(long)]
    fix: bool,
    /// Show what --fix would change, and write nothing
    #[arg(long)]
    diff: bool,
    /// How to print the diagnostics
    #[arg(long, value_enum, default_value_t, conflicts_with = "json")]
    format: Format,
    /// The same as --format json
    #[arg(long)]
    json: bool,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// For people
    #[default]
    Text,
    /// Each file, with its skill and its diagnostics
    Json,
    /// Annotations for GitHub Actions
    Github,
    /// SARIF 2.1.0, for code scanning
    Sarif,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let config = host.config()?;
    let format = if args.json { Format::Json } else { args.format };
    let (settings, of_settings) = skill_discovery::read_settings(&config);
    let levels = Levels::new(&settings.check, &args.allow, &args.deny);
    let ignored = &settings.ignored_paths;

    let progress = Progress::start("Checking");
    let (mut files, mut repairs) = (check(args, &config, &levels, ignored), Repairs::default());
    if args.fix || args.diff {
        repairs = Repairs::plan(files.iter().filter_map(|file| file.skill.as_deref()), &args.paths);
    }
    if args.fix && !args.diff {
        repairs.apply(host)?;
        files = check(args, &config, &levels, ignored);
    }
    drop(progress);

    let is_repaired = repairs.are_done();
    match format {
        Format::Json => {
            for file in &mut files {
                file.fix = repairs.take(Path::new(&file.path));
            }
            terminal::print_json(&files)?;
        }
        Format::Github => github::print(&files)?,
        Format::Sarif => terminal::print_json(&sarif::log(&files))?,
        Format::Text if args.diff => repairs.print(host)?,
        Format::Text => {
            if args.fix {
                repairs.print(host)?;
            }
            text::print(&files)?;
        }
    }
    warn_of_settings(&of_settings, &files, &config)?;
    anyhow::ensure!(!files.is_empty(), "there is no skill or command there");
    let is_clean = all_diagnostics(&files).all(|diagnostic| diagnostic.severity == Severity::Note);
    Ok(terminal::status(is_repaired && is_clean))
}

fn check(args: &Args, config: &Config, levels: &Levels, ignored: &[PathBuf]) -> Vec<Checked> {
    let found = args.paths.iter().flat_map(|path| scan(path, config, ignored));
    let check_one = |found: Result<_, _>| {
        let checked = found.and_then(|skill| file::check(skill, args.strict, &config.limits));
        checked.unwrap_or_else(Checked::failed)
    };
    let mut files: Vec<Checked> = Vec::from_iter(found).into_par_iter().map(check_one).collect();
    if args.paths.len() > 1 {
        let mut seen = std::collections::HashSet::new();
        files.retain(|file| file.skill.is_none() || seen.insert(file.path.clone()));
    }
    // One manifest may have several mistakes.
    files.dedup_by(|later, first| {
        let is_same = later.skill.is_none() && first.skill.is_none() && later.path == first.path;
        if is_same {
            first.diagnostics.append(&mut later.diagnostics);
        }
        is_same
    });
    together::check(&mut files);
    for file in &mut files {
        levels.apply(&mut file.diagnostics);
    }
    // A README among the commands, say, is no file to count.
    files.retain(|file| {
        file.skill.is_some() || file.diagnostics.iter().any(|it| it.severity > Severity::Note)
    });
    files
}

/// What the settings ignore is left out, unless it is the very thing that was given.
fn scan(
    given: &Path,
    config: &Config,
    ignored: &[PathBuf],
) -> Vec<Result<Arc<SkillInfo>, Diagnostic>> {
    let real = skill_support::fs::real_path(given);
    let beneath = Vec::from_iter(ignored.iter().filter(|it| it.starts_with(&real) && **it != real));
    let mut found = skill_discovery::scan_path(given, config);
    found.retain(|found| {
        let path = match found {
            Ok(skill) => skill.location.file(),
            Err(diagnostic) => diagnostic.path.as_deref(),
        };
        !path.is_some_and(|path| beneath.iter().any(|ignored| path.starts_with(ignored)))
    });
    found
}

/// Says why some `[check]` settings may not have been followed.
fn warn_of_settings(
    diagnostics: &[Diagnostic],
    files: &[Checked],
    config: &Config,
) -> std::io::Result<()> {
    let mut out = anstream::stderr();
    for diagnostic in diagnostics {
        let Some(path) = &diagnostic.path else { continue };
        if diagnostic.code != Code::Withheld {
            if !all_diagnostics(files)
                .any(|it| it.path == diagnostic.path && it.line == diagnostic.line)
            {
                terminal::write_diagnostic(&mut out, diagnostic)?;
            }
        } else if let Ok(Some(bytes)) = skill_discovery::read_file(path, &config.limits)
            && skill_parse::decode(&bytes).contains("check")
        {
            terminal::write_diagnostic(&mut out, diagnostic)?;
            writeln!(out, "Pass --trust to follow their `[check]`.")?;
        }
    }
    Ok(())
}
