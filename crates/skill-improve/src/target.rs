//! The one file that a review may change.

use std::path::Path;

use skill_parse::parse_skill_frontmatter;
use skill_types::{Code, SkillInfo, SkillKind};

use crate::error::MAX_BODY_BYTES;
use crate::guard::check_body;
use crate::{Edit, Error, FileSnapshot, RewriteError, write};

/// A project skill's own `SKILL.md`, as it was when the review began.
#[derive(Clone, Debug)]
pub struct Target {
    snapshot: FileSnapshot,
    /// All that precedes the body.
    head: String,
    pub(crate) body: String,
}

impl Target {
    /// Reads a skill of the project whose root is `project`.
    ///
    /// Refuses any other skill, a legacy command, a link that leads out of the project or to a
    /// file of another name, a file whose fences are damaged, and a body over 64 KiB.
    ///
    /// # Errors
    ///
    /// If it is not a project's skill with a `SKILL.md` inside `project`, its frontmatter is
    /// damaged, or its body is too long.
    pub fn open(skill: &SkillInfo, project: &Path) -> Result<Self, Error> {
        let path = own_file(skill).ok_or_else(|| Error::NotProjectSkill(skill.name.clone()))?;
        let snapshot = FileSnapshot::read(path)?;
        let real = &snapshot.real_path;
        let is_skill_file =
            real.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"));
        if !is_skill_file || !real.starts_with(write::existing_real_path(project)?) {
            return Err(Error::Elsewhere(real.clone()));
        }
        let parsed = parse_skill_frontmatter(snapshot.bytes()).map_err(Error::Damaged)?;
        // Where the frontmatter's end is a guess, nothing can promise to keep it.
        if let Some(fence) = parsed.diagnostics().into_iter().find(|d| d.code == Code::DamagedFence)
        {
            return Err(Error::Damaged(fence));
        }
        let (head, body) = parsed.text().split_at(parsed.text().len() - parsed.body().len());
        if body.len() > MAX_BODY_BYTES {
            return Err(Error::TooLong);
        }
        let (head, body) = (head.to_owned(), body.to_owned());
        Ok(Self { snapshot, head, body })
    }

    /// The edit that gives the skill a new body, and leaves its frontmatter as it is.
    pub(crate) fn edit(&self, body: &str) -> Result<Edit, RewriteError> {
        check_body(&self.body, body)?;
        let gap = if self.head.is_empty() || self.head.ends_with('\n') { "" } else { "\n" };
        let edit = self.snapshot.edit(&[&self.head, gap, body].concat());
        let fields = |bytes| parse_skill_frontmatter(bytes).map(|parsed| parsed.frontmatter).ok();
        if fields(&edit.bytes) != fields(self.snapshot.bytes()) {
            return Err(RewriteError::ChangedFrontmatter);
        }
        Ok(edit)
    }
}

/// The file of a skill that may be improved.
pub(crate) fn own_file(skill: &SkillInfo) -> Option<&Path> {
    if skill.scope.is_project() && skill.kind == SkillKind::Skill {
        skill.location.file()
    } else {
        None
    }
}
