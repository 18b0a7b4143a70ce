//! What the tool calls of one model turn did to files.

use std::path::{Path, PathBuf};

use discovery_tracker::Touch;
use skill_policy::{Access, Places, ToolCall, ToolMap, Touched};

#[derive(Default)]
pub(crate) struct FileActivity {
    pub(crate) touches: Vec<Touch>,
    pub(crate) written: Vec<PathBuf>,
    /// The files named `SKILL.md` that were read whole.
    pub(crate) skill_files_read: Vec<PathBuf>,
    /// A command mentioned skills, and so may have changed any.
    pub(crate) may_have_changed_skills: bool,
}

impl FileActivity {
    pub(crate) fn of(calls: &[ToolCall], tools: &ToolMap, places: &Places<'_>) -> Self {
        let mut activity = Self::default();
        for call in calls.iter().filter(|call| !call.failed) {
            let action = tools.action(call);
            let mentions = |word: &&str| action.command_contains(word);
            activity.may_have_changed_skills |= ["skill", "SKILL", "commands"].iter().any(mentions);
            for Touched { path, access, .. } in action.touched(places) {
                match access {
                    Access::Read if is_skill_file(&path) && !reads_part(call) => {
                        activity.skill_files_read.push(path.clone());
                    }
                    Access::Edit | Access::Write | Access::Patch => {
                        activity.written.push(path.clone());
                    }
                    _ => {}
                }
                activity.touches.push(Touch { path, is_folder: access == Access::List });
            }
        }
        activity
    }
}

fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

fn reads_part(call: &ToolCall) -> bool {
    let keys = ["offset", "limit", "start_line", "end_line", "view_range"];
    keys.iter().any(|key| call.input.get(key).is_some_and(|value| !value.is_null()))
}
