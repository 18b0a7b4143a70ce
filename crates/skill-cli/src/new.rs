//! `skillgate new`

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::ExitCode;

use agent_core::{Project, SkillName};
use anyhow::{Context, ensure};
use serde_json::{Value, json};

use crate::host::Host;
use crate::terminal::{self, brief};

/// What the specification allows.
const MAX_NAME_BYTES: usize = 64;
/// Every agent that follows the specification reads it.
const ROOT: &str = ".agents/skills";
const DESCRIPTION: &str = "TODO: say what this skill does, and when to use it.";
const BODY: &str = "\
Write the steps here, as you would for a capable colleague who is new to the project.

Keep this file short. Put long references and scripts in files beside it, and link to them.
";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Lower-case letters and digits, with single hyphens between them
    name: String,
    /// What it does, and when to use it
    #[arg(long, value_name = "TEXT")]
    description: Option<String>,
    /// Put it in your home folder, for every project
    #[arg(long, conflicts_with = "dir")]
    user: bool,
    /// Put it in this folder of skills, in place of the project's .agents/skills
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let name = SkillName::from_title(&args.name)?;
    ensure!(
        name == args.name.as_str(),
        "a name is lower-case letters and digits with single hyphens between them, such as `{name}`"
    );
    ensure!(
        args.name.chars().count() <= MAX_NAME_BYTES,
        "a name has at most {MAX_NAME_BYTES} characters"
    );
    ensure!(
        args.description.as_ref().is_none_or(|text| !text.trim().is_empty()),
        "the description is empty; leave it out to get one to fill in"
    );
    let config = host.config()?;
    let root = match &args.dir {
        Some(root) => std::path::absolute(root)?,
        None if args.user => config.home.as_ref().context("there is no home folder")?.join(ROOT),
        None => Project::locate(&config).root.join(ROOT),
    };
    let file = write(&root.join(name.as_str()), &text(&name, args.description.as_deref()))?;
    if args.json {
        terminal::print_json(&json!({"name": name, "path": file.to_string_lossy()}))?;
        return Ok(ExitCode::SUCCESS);
    }
    let mut out = terminal::stdout();
    writeln!(out, "Wrote {}", brief(&file.to_string_lossy(), 400))?;
    writeln!(
        out,
        "Fill it in, and run `skillgate check`. `skillgate why {name}` says whether it is offered."
    )?;
    out.flush()?;
    Ok(ExitCode::SUCCESS)
}

fn text(name: &SkillName, description: Option<&str>) -> String {
    // A JSON string is a YAML one too.
    let description =
        Value::from(skill_support::text::one_line(description.unwrap_or(DESCRIPTION)));
    let reads_as_other = name.as_str().starts_with(|c: char| c.is_ascii_digit())
        || skill_support::text::is_yaml_keyword(name.as_str());
    let key = if reads_as_other { format!("\"{name}\"") } else { name.to_string() };
    format!("---\nname: {key}\ndescription: {description}\n---\n\n# {name}\n\n{BODY}")
}

/// Whatever is in the folder already may be someone's skill, or a category that this would hide.
fn write(folder: &Path, text: &str) -> anyhow::Result<PathBuf> {
    let is_free = match folder.symlink_metadata() {
        Ok(there) => there.is_dir() && folder.read_dir()?.next().is_none(),
        Err(_) => true,
    };
    ensure!(is_free, "{} exists already, and was left alone", folder.display());
    let file = folder.join("SKILL.md");
    let create = || {
        fs::create_dir_all(folder)?;
        File::create_new(&file)?.write_all(text.as_bytes())
    };
    create().with_context(|| format!("cannot write {}", file.display()))?;
    Ok(file)
}
