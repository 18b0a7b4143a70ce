//! The findings as workflow commands, which GitHub Actions shows beside the lines of a change.

use std::io::{self, Write};

use skill_types::Severity;
use skill_types::text::slashed;

use super::file::Checked;
use super::{ShortPaths, findings, text};
use crate::terminal::{self, brief, printable};

pub(super) fn print(files: &[Checked]) -> io::Result<()> {
    let (mut out, paths) = (terminal::stdout(), ShortPaths::new());
    for finding in findings(files) {
        let command = match finding.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let file =
            escape(&printable(&slashed(paths.of(finding)))).replace(':', "%3A").replace(',', "%2C");
        let line = finding.line.map(|line| format!(",line={line}")).unwrap_or_default();
        let message = escape(&brief(&finding.message, 400));
        writeln!(out, "::{command} file={file}{line},title={}::{message}", finding.code)?;
    }
    writeln!(out, "{}", text::totals(files))?;
    out.flush()
}

/// A line break would let a file's name or text begin a command of its own.
fn escape(text: &str) -> String {
    text.replace('%', "%25").replace('\n', "%0A")
}
