//! The diagnostics as workflow commands, which GitHub Actions shows beside the lines of a change.

use std::io::{self, Write};

use skill_support::path::to_forward_slashes;
use skill_types::Severity;

use super::file::{Checked, all_diagnostics};
use super::short_paths::ShortPaths;
use super::text;
use crate::terminal::{self, brief, escape_for_terminal};

pub(super) fn print(files: &[Checked]) -> io::Result<()> {
    let (mut out, paths) = (terminal::stdout(), ShortPaths::new());
    for diagnostic in all_diagnostics(files) {
        let command = match diagnostic.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let file = escape(&escape_for_terminal(&to_forward_slashes(paths.of(diagnostic))))
            .replace(':', "%3A")
            .replace(',', "%2C");
        let line = diagnostic.line.map(|line| format!(",line={line}")).unwrap_or_default();
        let message = escape(&brief(&diagnostic.message, 400));
        writeln!(out, "::{command} file={file}{line},title={}::{message}", diagnostic.code)?;
    }
    writeln!(out, "{}", text::totals(files))?;
    out.flush()
}

/// A line break would let a file's name or text begin a command of its own.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
