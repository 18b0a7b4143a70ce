//! Bounds on what a scan reads.

/// Bounds on a scan. Raise one with `Limits { depth: 12, ..Limits::default() }`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// Bounds on each file. `file_bytes` holds for manifests and settings too.
    pub file: skill_parse::Limits,
    /// Folders below a root. Default: 8.
    pub depth: usize,
    /// Entries listed below a root. Default: 200,000.
    pub entries: usize,
    /// Folders watched; the rest are polled. Default: 4,096, half of the least that Linux allows.
    pub watches: usize,
}

impl Default for Limits {
    fn default() -> Self {
        Self { file: skill_parse::Limits::default(), depth: 8, entries: 200_000, watches: 4096 }
    }
}
