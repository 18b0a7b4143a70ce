//! The kinds of tools, and the tools of well-known agents.

use serde::{Deserialize, Serialize};

/// What a tool does with one field of its input.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Access {
    /// Reads the file. `Read` rules apply.
    Read,
    /// Lists the folder. `Read` rules apply.
    List,
    /// Searches the text of the files there, and touches nothing. `Read` and `Grep` rules apply.
    Search,
    /// Finds files there by name, and touches nothing. `Read` and `Glob` rules apply.
    Find,
    /// Changes the file. `Edit` rules apply.
    Edit,
    /// Creates or replaces the file. `Write` and `Edit` rules apply.
    Write,
    /// Applies the patch, touching each file in it. `Edit` rules apply.
    Patch,
    /// Runs a bash line, or an array of a program and its arguments. `Bash` rules apply.
    Shell,
    /// Runs a PowerShell line. `PowerShell` rules apply.
    PowerShell,
    /// Fetches the address. `WebFetch` rules apply.
    Fetch,
    /// Starts a subagent of that type. `Agent` rules apply.
    Agent,
    /// Loads the skill of that name. `Skill` rules apply.
    Skill,
}

impl Access {
    /// The tools in whose name a rule applies to every tool of this kind.
    pub(crate) fn rule_names(self) -> &'static [&'static str] {
        match self {
            Self::Read | Self::List => &["Read"],
            Self::Search => &["Read", "Grep"],
            Self::Find => &["Read", "Glob"],
            Self::Edit | Self::Patch => &["Edit"],
            Self::Write => &["Write", "Edit"],
            Self::Shell => &["Bash"],
            Self::PowerShell => &["PowerShell"],
            Self::Fetch => &["WebFetch"],
            Self::Agent => &["Agent", "Task"],
            Self::Skill => &["Skill"],
        }
    }

    /// The fields in which tools of this kind usually take their subject.
    pub(super) fn usual_fields(self) -> &'static [&'static str] {
        match self {
            Self::Read | Self::List | Self::Search | Self::Find | Self::Edit | Self::Write => &[
                "path",
                "file_path",
                "filePath",
                "target_file",
                "notebook_path",
                "absolute_path",
                "target_directory",
                "dir_path",
                "paths",
                "file",
                "filename",
            ],
            Self::Patch => &["patch", "input", "patchText"],
            Self::Shell | Self::PowerShell => &["command", "cmd"],
            Self::Fetch => &["url"],
            Self::Agent => &["subagent_type", "agent_type"],
            Self::Skill => &["name", "skill"],
        }
    }
}

/// What a well-known tool does. `selector` is the `command` of an editor that has several.
pub(super) fn access_of(tool: &str, selector: Option<&str>) -> Option<Access> {
    Some(match tool.to_ascii_lowercase().as_str() {
        "read" | "read_file" | "readfile" | "read_many_files" | "view_image" | "notebookread" => {
            Access::Read
        }
        "list" | "ls" | "list_dir" | "list_directory" => Access::List,
        "grep" | "grep_search" | "grep_files" | "search_file_content" => Access::Search,
        "glob" => Access::Find,
        "edit" | "edit_file" | "editfile" | "multiedit" | "notebookedit" | "search_replace"
        | "hashline_edit" | "replace" => Access::Edit,
        "write" | "write_file" | "writefile" => Access::Write,
        "apply_patch" => Access::Patch,
        "bash"
        | "monitor"
        | "shell"
        | "shell_command"
        | "exec_command"
        | "execute"
        | "run_terminal_command"
        | "run_terminal_cmd"
        | "run_shell_command" => Access::Shell,
        "powershell" => Access::PowerShell,
        "webfetch" | "web_fetch" => Access::Fetch,
        "agent" | "task" | "spawn_subagent" => Access::Agent,
        "skill" => Access::Skill,
        "str_replace_based_edit_tool" | "str_replace_editor" => match selector? {
            "view" => Access::Read,
            "create" => Access::Write,
            "str_replace" | "insert" | "undo_edit" => Access::Edit,
            _ => return None,
        },
        _ => return None,
    })
}

/// Whether the tool may take `/x` as `x` in the project, as those of deepagents do.
pub(super) fn may_take_virtual_paths(tool: &str) -> bool {
    matches!(tool, "read_file" | "write_file" | "edit_file" | "ls" | "grep" | "glob")
}

/// Whether the tool is one of Codex's shells, whose model has no tool to read a file with.
pub(super) fn stands_in_for_file_tools(tool: &str) -> bool {
    matches!(tool, "shell" | "shell_command" | "exec_command")
}

pub(crate) fn is_known_tool(tool: &str) -> bool {
    access_of(tool, None).is_some()
}
