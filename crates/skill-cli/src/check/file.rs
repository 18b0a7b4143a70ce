//! The diagnostics that one file shows by itself.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use agent_core::skill_policy::check_rules;
use serde::Serialize;
use skill_discovery::Limits;
use skill_parse::{Parsed, Recovery};
use skill_support::text::truncate;
use skill_types::{Code, Diagnostic, Dialect, Severity, SkillInfo, SkillKind};
use xxhash_rust::xxh3::xxh3_64;

use super::description;
use super::fix::Repair;
use crate::test_cases;

/// One skill or command with its diagnostics, or one thing that did not load.
#[derive(Default, Serialize)]
pub(super) struct Checked {
    pub(super) path: String,
    pub(super) skill: Option<Arc<SkillInfo>>,
    recovery: Option<Recovery>,
    pub(super) diagnostics: Vec<Diagnostic>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) fix: Option<Repair>,
    /// The lines of the file that diagnostics are on, by number.
    #[serde(skip)]
    pub(super) excerpts: BTreeMap<usize, String>,
    /// A hash of the text, by which copies of one file are recognised.
    #[serde(skip)]
    pub(super) hash: u64,
    /// The lines of `name` and `description`, for the diagnostics that come from comparing files.
    #[serde(skip)]
    pub(super) name_line: Option<usize>,
    #[serde(skip)]
    pub(super) description_line: Option<usize>,
}

impl Checked {
    pub(super) fn failed(diagnostic: Diagnostic) -> Self {
        let path = diagnostic.path.as_deref().unwrap_or(Path::new("")).display().to_string();
        Self { path, diagnostics: vec![diagnostic], ..Self::default() }
    }
}

pub(super) fn check(
    skill: Arc<SkillInfo>,
    is_strict: bool,
    limits: &Limits,
) -> Result<Checked, Diagnostic> {
    let file = skill_discovery::read_skill_file(&skill, limits)?;
    let parsed = skill_parse::parse_within(&file.bytes, &limits.file)
        .map_err(|diagnostic| skill.location.place(diagnostic))?;
    let path = skill.location.file().unwrap_or(Path::new(""));
    let frontmatter = Frontmatter::of(&parsed, skill.dialect);

    let mut diagnostics = parsed.diagnostics();
    diagnostics.extend(skill.file_diagnostics.iter().cloned());
    diagnostics.extend(skill_parse::check_hidden(&parsed));
    // A command has no folder of its own, so its links mean files of whatever project it runs in.
    let exists = |link: &str| {
        skill.kind == SkillKind::Command
            || path.with_file_name(link).exists()
            || skill.origin.owner.as_ref().is_some_and(|project| project.join(link).exists())
    };
    diagnostics.extend(skill_expand::check_body(&skill, parsed.body(), parsed.body_line(), exists));
    for (rule, mut diagnostic) in check_rules(&skill.fields) {
        diagnostic.line = frontmatter.line_with(rule.tool());
        diagnostics.push(diagnostic);
    }
    if let Some(mut diagnostic) = description::check(&skill) {
        diagnostic.line = frontmatter.line_of_key("description");
        diagnostics.push(diagnostic);
    }
    if is_strict && skill.kind == SkillKind::Skill {
        diagnostics.extend(skill_parse::check_spec(&parsed, &file.bytes, path));
    }
    for diagnostic in &mut diagnostics {
        // A command may well be a bare prompt, but other agents refuse such a skill.
        if diagnostic.code == Code::NoDescription && skill.kind == SkillKind::Skill {
            diagnostic.severity = Severity::Warning;
        }
        // A Gemini command is converted from TOML before it is parsed, so the lines would be wrong.
        if skill.dialect == Dialect::Gemini {
            diagnostic.line = None;
        }
    }
    diagnostics.sort_by(|a, b| (a.line, a.code, &a.message).cmp(&(b.line, b.code, &b.message)));
    diagnostics.dedup();

    let excerpts = excerpts(parsed.text(), &diagnostics);
    let mut diagnostics =
        Vec::from_iter(diagnostics.into_iter().map(|diagnostic| diagnostic.at(path)));
    diagnostics.extend(test_cases::read(&skill, limits).diagnostics());
    Ok(Checked {
        path: skill.location.to_text().into_owned(),
        recovery: Some(parsed.recovery()),
        hash: xxh3_64(parsed.text().trim_end().as_bytes()),
        name_line: frontmatter.line_of_key("name"),
        description_line: frontmatter.line_of_key("description"),
        skill: Some(skill),
        fix: None,
        diagnostics,
        excerpts,
    })
}

fn excerpts(text: &str, diagnostics: &[Diagnostic]) -> BTreeMap<usize, String> {
    let lines =
        Vec::from_iter(text.lines().take(diagnostics.last().and_then(|it| it.line).unwrap_or(0)));
    let excerpt =
        |line: usize| Some((line, truncate(lines.get(line.checked_sub(1)?)?, 400).to_owned()));
    diagnostics.iter().filter_map(|diagnostic| excerpt(diagnostic.line?)).collect()
}

/// The lines before the body, in which to place diagnostics about fields.
struct Frontmatter<'a>(Vec<&'a str>);

impl<'a> Frontmatter<'a> {
    fn of(parsed: &'a Parsed<'_>, dialect: Dialect) -> Self {
        let lines = if dialect == Dialect::Gemini { 0 } else { parsed.body_line() - 1 };
        Self(parsed.text().lines().take(lines).collect())
    }

    fn line_of_key(&self, key: &str) -> Option<usize> {
        Some(1 + self.0.iter().position(|line| line.starts_with(key))?)
    }

    /// The first line with this tool, from the first key that lists tools on.
    fn line_with(&self, tool: &str) -> Option<usize> {
        let is_key = |line: &&str| line.split(':').next().is_some_and(|key| key.ends_with("ools"));
        let start = self.0.iter().position(is_key)?;
        Some(1 + start + self.0[start..].iter().position(|line| line.contains(tool))?)
    }
}

pub(super) fn all_diagnostics(files: &[Checked]) -> impl Iterator<Item = &Diagnostic> {
    files.iter().flat_map(|file| &file.diagnostics)
}
