//! The diagnostics, for people.

use std::io::{self, Write};
use std::path::Path;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use skill_types::{Diagnostic, Severity};

use super::file::{Checked, all_diagnostics};
use super::short_paths::ShortPaths;
use crate::terminal::{self, brief, count, escape_for_terminal};

pub(super) fn print(files: &[Checked]) -> io::Result<()> {
    let (mut out, paths) = (terminal::stdout(), ShortPaths::new());
    let renderer = Renderer::styled().term_width(100);
    for file in files {
        for diagnostic in &file.diagnostics {
            let is_in_file = diagnostic.path.as_deref() == Some(Path::new(&file.path));
            let excerpt =
                diagnostic.line.filter(|_| is_in_file).and_then(|it| file.excerpts.get(&it));
            writeln!(out, "{}\n", render(diagnostic, excerpt, paths.of(diagnostic), &renderer))?;
        }
    }
    writeln!(out, "{}", totals(files))?;
    out.flush()
}

fn render(
    diagnostic: &Diagnostic,
    excerpt: Option<&String>,
    path: &Path,
    renderer: &Renderer,
) -> String {
    let path = brief(&path.to_string_lossy(), 400);
    let level = match diagnostic.severity {
        Severity::Error => Level::ERROR,
        Severity::Warning => Level::WARNING,
        Severity::Note => Level::NOTE,
    };
    let title = level.primary_title(brief(&diagnostic.message, 400)).id(diagnostic.code.as_str());
    let group = match (diagnostic.line, excerpt.map(|source| escape_for_terminal(source))) {
        (Some(line), Some(source)) => {
            let marked = AnnotationKind::Primary.span(0..source.floor_char_boundary(80));
            title.element(Snippet::source(source).path(&path).line_start(line).annotation(marked))
        }
        (Some(line), None) => title.element(Origin::path(&path).line(line)),
        (None, _) => title.element(Origin::path(&path)),
    };
    renderer.render(&[group])
}

pub(super) fn totals(files: &[Checked]) -> String {
    let total = |severity: Severity| {
        count(
            all_diagnostics(files).filter(|it| it.severity == severity).count(),
            &severity.to_string(),
        )
    };
    let totals = [Severity::Error, Severity::Warning, Severity::Note].map(total);
    format!("Checked {}: {}.", count(files.len(), "file"), totals.join(", "))
}
