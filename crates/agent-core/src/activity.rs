//! What the tool calls of one model turn did to files.

use std::path::{Path, PathBuf};

use discovery_tracker::Touch;
use skill_policy::{Access, PathContext, ToolCall, ToolMap, Touched};

use crate::error::Error;

/// No system opens a longer path, and the work on one grows with the square of its parts.
const MAX_PATH_BYTES: usize = 4096;

/// The files that one batch of tool calls touched. All paths are absolute, and as the model spells
/// them.
#[derive(Default)]
pub(crate) struct FileActivity {
    pub(crate) touches: Vec<Touch>,
    pub(crate) written: Vec<PathBuf>,
    /// The files named `SKILL.md` that were read whole.
    pub(crate) skill_files_read: Vec<PathBuf>,
    /// A shell command mentioned skills or commands, so the disk must be scanned again.
    pub(crate) may_have_changed_skills: bool,
    /// Set if a path was too long, and was passed over.
    pub(crate) error: Option<Error>,
}

impl FileActivity {
    pub(crate) fn of_calls(
        calls: &[ToolCall],
        tools: &ToolMap,
        path_context: &PathContext<'_>,
    ) -> Self {
        let mut activity = Self::default();
        for call in calls.iter().filter(|call| !call.failed) {
            let action = tools.action(call);
            let mentions = |word: &&str| action.command_contains(word);
            activity.may_have_changed_skills |= ["skill", "SKILL", "commands"].iter().any(mentions);
            for Touched { path, access, is_read_whole, .. } in action.touched(path_context) {
                if !activity.admits(&path) {
                    continue;
                }
                if is_read_whole && is_skill_file(&path) {
                    activity.skill_files_read.push(path.clone());
                }
                if matches!(access, Access::Edit | Access::Write | Access::Patch) {
                    activity.written.push(path.clone());
                }
                activity.touches.push(Touch::new(path, access == Access::List));
            }
        }
        activity
    }

    pub(crate) fn of_touches(touches: &[Touch], cwd: &Path) -> Self {
        let (mut activity, start) = (Self::default(), discovery_tracker::Workspace::at(cwd));
        for touch in touches {
            let path = start.absolute(&touch.path);
            if activity.admits(&path) {
                activity.touches.push(Touch::new(path, touch.is_folder));
            }
        }
        activity
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.touches.is_empty() && !self.may_have_changed_skills
    }

    /// Whether a path is short enough to work on. If not, this records an error.
    fn admits(&mut self, path: &Path) -> bool {
        let fits = path.as_os_str().len() <= MAX_PATH_BYTES;
        if !fits {
            let message =
                format!("a path is over the limit of {MAX_PATH_BYTES} bytes, and touches nothing");
            self.error = Some(Error::InvalidInput(message));
        }
        fits
    }
}

fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}
