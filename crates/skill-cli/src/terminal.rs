//! Output for people and for scripts. Nothing from a skill's file can steer the terminal.

use std::io::{self, BufWriter, IsTerminal, Write};
use std::process::ExitCode;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use anstyle::{AnsiColor, Style};
use indicatif::{ProgressBar, ProgressStyle};
use serde::Serialize;
use skill_support::text::one_line;
pub(crate) use skill_types::text::escape_for_terminal;
use skill_types::text::is_invisible;
use skill_types::{Diagnostic, Severity};

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const ERROR: Style = AnsiColor::Red.on_default().bold();
pub(crate) const WARNING: Style = AnsiColor::Yellow.on_default().bold();

/// Standard output, with colour only where it is wanted.
pub(crate) fn stdout() -> impl Write {
    BufWriter::with_capacity(64 << 10, anstream::stdout().lock())
}

pub(crate) fn status(is_success: bool) -> ExitCode {
    if is_success { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

/// Printable text on one line of at most `width` characters.
pub(crate) fn brief(text: &str, width: usize) -> String {
    let line = one_line(text);
    match line.char_indices().nth(width) {
        Some((end, _)) => format!("{}…", escape_for_terminal(line[..end].trim_end())),
        None => escape_for_terminal(&line).into_owned(),
    }
}

pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

pub(crate) fn write_diagnostic(out: &mut impl Write, diagnostic: &Diagnostic) -> io::Result<()> {
    let style = match diagnostic.severity {
        Severity::Error => ERROR,
        Severity::Warning => WARNING,
        Severity::Note => DIM,
    };
    writeln!(
        out,
        "{style}{}{style:#}: {}",
        diagnostic.severity,
        brief(&diagnostic.to_string(), 600)
    )
}

pub(crate) fn write_diff(out: &mut impl Write, diff: &str) -> io::Result<()> {
    escape_for_terminal(diff).lines().try_for_each(|line| {
        let style = match line.chars().next() {
            Some('+') => AnsiColor::Green.on_default(),
            Some('-') => AnsiColor::Red.on_default(),
            Some('@') => DIM,
            _ => Style::new(),
        };
        writeln!(out, "{style}{line}{style:#}")
    })
}

/// One line of JSON. The control and invisible characters that JSON allows bare are escaped too.
pub(crate) fn write_json(out: &mut impl Write, value: &impl Serialize) -> io::Result<()> {
    struct Escaping;
    impl serde_json::ser::Formatter for Escaping {
        fn write_string_fragment<W: ?Sized + Write>(
            &mut self,
            out: &mut W,
            text: &str,
        ) -> io::Result<()> {
            let mut written = 0;
            if !text.is_ascii() || text.contains('\x7f') {
                for (at, odd) in
                    text.match_indices(|c| is_invisible(c) || matches!(c, '\u{2028}' | '\u{2029}'))
                {
                    out.write_all(&text.as_bytes()[written..at])?;
                    odd.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
                    written = at + odd.len();
                }
            }
            out.write_all(&text.as_bytes()[written..])
        }
    }
    value.serialize(&mut serde_json::Serializer::with_formatter(&mut *out, Escaping))?;
    writeln!(out).and_then(|()| out.flush())
}

pub(crate) fn print_json(value: &impl Serialize) -> io::Result<()> {
    write_json(&mut BufWriter::with_capacity(64 << 10, io::stdout().lock()), value)
}

/// A spinner on a terminal, for as long as it lives. Quick work shows none.
pub(crate) struct Progress(Option<(mpsc::Sender<()>, std::thread::JoinHandle<()>)>);

impl Progress {
    pub(crate) fn start(what: &'static str) -> Self {
        const TICK: Duration = Duration::from_millis(150);
        let (done, wait) = mpsc::channel();
        let spin = move || {
            let style = ProgressStyle::with_template("{spinner} {msg} ({elapsed})")
                .unwrap_or_else(|_| ProgressStyle::default_spinner());
            let mut bar = None;
            while wait.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
                bar.get_or_insert_with(|| {
                    ProgressBar::new_spinner().with_style(style.clone()).with_message(what)
                })
                .tick();
            }
            if let Some(bar) = bar {
                bar.finish_and_clear();
            }
        };
        if !io::stderr().is_terminal() {
            return Self(None);
        }
        Self(std::thread::Builder::new().spawn(spin).ok().map(|thread| (done, thread)))
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if let Some((done, thread)) = self.0.take() {
            drop(done);
            drop(thread.join());
        }
    }
}
