//! `skillgate check --fix` and `--diff`

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use rayon::prelude::*;
use serde::Serialize;
use skill_improve::{Edit, FileError, FileSnapshot};
use skill_support::fs::real_path;
use skill_types::{Dialect, SkillInfo};

use crate::host::Host;
use crate::terminal::{self, ERROR, WARNING, brief, count};

/// What was done, or would be done, to one file.
#[derive(Serialize)]
pub(super) struct Repair {
    diff: String,
    applied: bool,
    confirms_grants: bool,
    error: Option<String>,
    #[serde(skip)]
    edit: Option<Edit>,
}

/// The repairs of one run, by the real paths of their files.
#[derive(Default)]
pub(super) struct Repairs(BTreeMap<PathBuf, Repair>);

impl Repair {
    fn plan(path: &Path) -> Option<Self> {
        let snapshot = match FileSnapshot::read(path) {
            Ok(snapshot) => snapshot,
            // The check has its own diagnostic for that.
            Err(FileError::NotText(_)) => return None,
            Err(error) => {
                let error = Some(error.to_string());
                return Some(Self {
                    diff: String::new(),
                    applied: false,
                    confirms_grants: false,
                    error,
                    edit: None,
                });
            }
        };
        let fix = skill_parse::fix(&skill_parse::parse_skill_frontmatter(snapshot.bytes()).ok()?)?;
        let edit = snapshot.edit(&fix.text);
        let (diff, confirms_grants) = (edit.diff().to_owned(), fix.confirms_grants);
        Some(Self { diff, applied: false, confirms_grants, error: None, edit: Some(edit) })
    }
}

impl Repairs {
    /// Only files that really lie in what was `given` are repaired, wherever its links lead.
    pub(super) fn plan<'a>(skills: impl Iterator<Item = &'a SkillInfo>, given: &[PathBuf]) -> Self {
        let cwd = std::env::current_dir().unwrap_or_default();
        let given = Vec::from_iter(given.iter().map(|path| real_path(&cwd.join(path))));
        let is_damaged = |skill: &&SkillInfo| {
            skill.dialect != Dialect::Gemini && skill.diagnostics().next().is_some()
        };
        let mut files =
            Vec::from_iter(skills.filter(is_damaged).filter_map(|it| it.location.file()));
        files.retain(|file| {
            let real = real_path(file);
            given.iter().any(|place| real.starts_with(place))
        });
        let plan = |file: &Path| {
            Some((real_path(file), Repair::plan(file.strip_prefix(&cwd).unwrap_or(file))?))
        };
        Self(files.into_par_iter().filter_map(plan).collect())
    }

    pub(super) fn apply(&mut self, host: &Host) -> anyhow::Result<()> {
        let planned = Vec::from_iter(self.0.values_mut().filter(|repair| repair.edit.is_some()));
        if !planned.is_empty() {
            let outcomes =
                host.history()?.apply_all(planned.iter().flat_map(|repair| &repair.edit))?;
            for (repair, outcome) in planned.into_iter().zip(outcomes) {
                repair.applied = outcome.is_ok();
                repair.error = outcome.err().map(|error| error.to_string());
            }
        }
        Ok(())
    }

    /// Whether no repair failed, and none is still to be made.
    pub(super) fn are_done(&self) -> bool {
        self.0.values().all(|repair| repair.applied)
    }

    pub(super) fn take(&mut self, file: &Path) -> Option<Repair> {
        if self.0.is_empty() {
            return None;
        }
        self.0.remove(&real_path(file))
    }

    /// The diffs go to standard output, and what is said about them to standard error.
    pub(super) fn print(&self, host: &Host) -> io::Result<()> {
        let (mut out, mut stderr) = (terminal::stdout(), anstream::stderr());
        let without_error = || self.0.values().filter(|repair| repair.error.is_none());
        without_error().try_for_each(|repair| terminal::write_diff(&mut out, &repair.diff))?;
        out.flush()?;
        for (path, repair) in &self.0 {
            if let Some(error) = &repair.error {
                writeln!(stderr, "{ERROR}error{ERROR:#}: not fixed: {}", brief(error, 600))?;
            } else if repair.confirms_grants {
                let path = brief(&path.to_string_lossy(), 400);
                writeln!(
                    stderr,
                    "{WARNING}warning{WARNING:#}: {path}: once fixed, its grants and hooks no longer need approval as repaired ones"
                )?;
            }
        }
        let files = count(without_error().count(), "file");
        match without_error().next() {
            None => writeln!(stderr, "Nothing can be fixed with certainty."),
            Some(repair) if repair.applied => {
                writeln!(stderr, "Fixed {files}. `{}` takes it back.", host.undo_command())
            }
            Some(_) => writeln!(stderr, "--fix would change {files}."),
        }
    }
}
