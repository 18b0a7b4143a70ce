//! The files that an `apply_patch` call names.

/// Every file that a patch adds, updates or deletes, and every target of a move, in order.
///
/// ```
/// let patch = "*** Begin Patch\n*** Update File: a.rs\n*** Move to: b c.rs\n@@\n+x\n*** End Patch";
/// assert_eq!(skill_policy::patched_paths(patch), ["a.rs", "b c.rs"]);
/// ```
pub fn patched_paths(patch: &str) -> Vec<&str> {
    let mut in_update = false;
    let path_of = |line| {
        // Within an update, a line that starts with a space is context, whatever it looks like.
        let line: &str = if in_update { line } else { str::trim_start(line) };
        let (header, path) = line.strip_prefix("*** ")?.split_once(':')?;
        match header {
            "Add File" | "Delete File" => in_update = false,
            "Update File" | "Move to" => in_update = true,
            _ => return None,
        }
        Some(path.trim()).filter(|path| !path.is_empty())
    };
    patch.lines().filter_map(path_of).collect()
}
