//! The ways in which a model can reach a skill.

use std::fmt;

use skill_types::text::escape_for_model;
use skill_types::{PathMap, SkillInfo};

use crate::catalogs::Filter;

/// The tools and the paths that the model has. The default has the `skill` tool, no search, and
/// this disk.
#[derive(Clone)]
#[non_exhaustive]
pub struct ModelAccess {
    /// Whether it has the `skill` tool. Without that, it is told to read each skill's file, and no
    /// listing leaves out a path.
    pub has_skill_tool: bool,
    /// Whether it has `search_skills`. If so, a listing that was cut points to that tool.
    pub has_search_tool: bool,
    /// How paths are shown to a model whose files are not on this disk.
    pub paths: Option<PathMap>,
    /// Selects the skills that a rule forbids the model to load. They are not offered to it.
    pub is_denied: Option<Filter>,
    /// Selects the skills whose requirements the model's system does not meet. It is asked only
    /// about skills that have requirements.
    pub has_unmet_requirements: Option<Filter>,
}

impl Default for ModelAccess {
    fn default() -> Self {
        Self {
            has_skill_tool: true,
            has_search_tool: false,
            paths: None,
            is_denied: None,
            has_unmet_requirements: None,
        }
    }
}

impl fmt::Debug for ModelAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut access = f.debug_struct("ModelAccess");
        access.field("has_skill_tool", &self.has_skill_tool).field("paths", &self.paths);
        access.finish_non_exhaustive()
    }
}

impl ModelAccess {
    pub(crate) fn is_allowed(&self, skill: &SkillInfo) -> bool {
        self.has_route_to(skill)
            && !self.is_denied.as_ref().is_some_and(|is_denied| is_denied(skill))
    }

    pub(crate) fn meets_requirements_of(&self, skill: &SkillInfo) -> bool {
        skill.fields.requirements.is_none()
            || !self.has_unmet_requirements.as_ref().is_some_and(|it| it(skill))
    }

    /// Whether the model has any way to the skill's text.
    pub fn has_route_to(&self, skill: &SkillInfo) -> bool {
        self.has_skill_tool
            || (skill.untrusted_source().is_none()
                && skill.shown_path(self.paths.as_ref()).is_some())
    }

    /// The skill's path, fit for one line of a message. `None` if the model has no such path.
    pub fn path_of(&self, skill: &SkillInfo) -> Option<String> {
        let path = escape_for_model(&skill.shown_path(self.paths.as_ref())?).into_owned();
        let is_plain = path.bytes().all(|byte| (b' '..=b'~').contains(&byte));
        Some(if is_plain { path } else { path.replace(char::is_control, "?") })
    }

    /// The instruction for using a skill, such as "load it with the `skill` tool".
    pub fn how_to_load(&self) -> &'static str {
        if self.has_skill_tool {
            "load it with the `skill` tool"
        } else {
            "read the whole file at its path"
        }
    }
}
