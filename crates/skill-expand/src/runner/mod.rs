//! Running a snippet in a real shell.

#[cfg_attr(unix, path = "unix.rs")]
#[cfg_attr(windows, path = "windows.rs")]
mod system;

use std::io::{self, Read};
use std::path::Path;
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};

use serde::{Deserialize, Serialize};
use skill_policy::ShellCommand;
use skill_types::Shell;

use self::system::Processes;

/// Runs snippets. A host implements it to use its own sandbox.
pub trait Runner: Send + Sync {
    /// Runs the command to its end, with [`ShellCommand::env`] added to its environment.
    ///
    /// # Errors
    ///
    /// If it could not start, timed out or was cancelled. A status other than zero is no error.
    fn run(&self, job: &Job<'_>) -> Result<Output, RunError>;

    /// Whether commands run among this machine's own files. A session whose model has its files
    /// elsewhere runs nothing through such a runner.
    fn runs_on_this_disk(&self) -> bool {
        false
    }
}

/// One command, with its bounds.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Job<'a> {
    /// The command to run.
    pub command: &'a ShellCommand,
    /// The working directory.
    pub cwd: &'a Path,
    /// After this long it is killed, with all that it started.
    pub timeout: Duration,
    /// How many bytes of output to keep.
    pub output_bytes: usize,
    /// The command is killed once this is raised.
    pub cancel: &'a Cancel,
}

impl<'a> Job<'a> {
    /// How long a command may run by default.
    pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);
    /// How many bytes of output are kept by default.
    pub const DEFAULT_OUTPUT_BYTES: usize = 30_000;

    /// A job with the default bounds.
    pub fn new(command: &'a ShellCommand, cwd: &'a Path, cancel: &'a Cancel) -> Self {
        Self {
            command,
            cwd,
            timeout: Self::DEFAULT_TIMEOUT,
            output_bytes: Self::DEFAULT_OUTPUT_BYTES,
            cancel,
        }
    }

    /// The same job with other bounds.
    #[must_use]
    pub fn with_bounds(self, timeout: Duration, output_bytes: usize) -> Self {
        Self { timeout, output_bytes, ..self }
    }
}

/// A flag that any thread can raise to stop running snippets.
#[derive(Clone, Debug, Default)]
pub struct Cancel(Arc<AtomicBool>);

impl Cancel {
    /// Raises the flag, for good.
    pub fn cancel(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether it was raised.
    pub fn is_cancelled(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}

/// What a command printed, and how it ended.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(rename = "CommandOutput"))]
#[non_exhaustive]
pub struct Output {
    /// Standard output and standard error, as they were interleaved.
    pub text: String,
    /// The exit status, or `None` after a signal.
    #[serde(deserialize_with = "Option::deserialize")]
    #[cfg_attr(feature = "schema", schemars(required, extend("type" = ["integer", "null"])))]
    pub status: Option<i32>,
    /// Whether output beyond [`Job::output_bytes`] was dropped.
    #[serde(default)]
    pub is_cut: bool,
}

impl Output {
    /// The whole output of a command, with its exit status or `None` after a signal.
    pub fn new(text: impl Into<String>, status: Option<i32>) -> Self {
        Self { text: text.into(), status, is_cut: false }
    }
}

/// Why a command did not run to its end.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize, thiserror::Error)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum RunError {
    /// The shell, named here, is not installed.
    #[error("the shell `{0}` is not installed, or not on the PATH")]
    ShellMissing(String),
    /// It was killed after the timeout.
    #[error("it was killed after the timeout of {0:?}")]
    TimedOut(Duration),
    /// It was cancelled.
    #[error("it was cancelled")]
    Cancelled,
    /// Anything else.
    #[error("{0}")]
    Other(String),
}

impl From<io::Error> for RunError {
    fn from(error: io::Error) -> Self {
        Self::Other(error.to_string())
    }
}

/// Runs `bash` or PowerShell from the `PATH`, in a process group (on Windows, a job) of its own.
/// All that a snippet started is killed when it ends, and when the host does.
#[derive(Clone, Copy, Debug, Default)]
pub struct SystemRunner;

impl Runner for SystemRunner {
    fn runs_on_this_disk(&self) -> bool {
        true
    }

    fn run(&self, job: &Job<'_>) -> Result<Output, RunError> {
        const TICK: Duration = Duration::from_millis(5);
        /// A process that left the group can hold the pipe open for ever.
        const LAST_OUTPUT: Duration = Duration::from_millis(200);
        if job.cancel.is_cancelled() {
            return Err(RunError::Cancelled);
        }
        let started = Instant::now();
        let (pipe, writer) = io::pipe()?;
        let mut processes = start(job, writer)?;
        let chunks = read_in_background(pipe, job.output_bytes.saturating_add(1))?;
        let mut bytes = Vec::new();
        let status = loop {
            match chunks.recv_timeout(TICK) {
                Ok(chunk) => bytes.extend(chunk),
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => std::thread::sleep(TICK / 10),
            }
            if let Some(status) = processes.try_wait()? {
                break status.code();
            } else if job.cancel.is_cancelled() {
                return Err(RunError::Cancelled);
            } else if started.elapsed() > job.timeout {
                return Err(RunError::TimedOut(job.timeout));
            }
        };
        drop(processes);
        let end = Instant::now() + LAST_OUTPUT;
        while let Ok(chunk) = chunks.recv_timeout(end.saturating_duration_since(Instant::now())) {
            bytes.extend(chunk);
        }
        let text =
            skill_support::text::truncate(&String::from_utf8_lossy(&bytes), job.output_bytes)
                .replace("\r\n", "\n");
        Ok(Output { text, status, is_cut: bytes.len() > job.output_bytes })
    }
}

fn start(job: &Job<'_>, output: io::PipeWriter) -> Result<Processes, RunError> {
    let (program, options): (_, &[_]) = match job.command.shell {
        Shell::Bash => ("bash", &["--noprofile", "--norc", "-c", "--"]),
        Shell::PowerShell => (
            if cfg!(windows) { "powershell" } else { "pwsh" },
            &["-NoProfile", "-NonInteractive", "-Command"],
        ),
    };
    let errors = output.try_clone()?;
    let mut command = Command::new(program);
    command.args(options).arg(&job.command.script).envs(&job.command.env).current_dir(job.cwd);
    command.stdin(Stdio::null()).stdout(output).stderr(errors);
    Processes::start(command).map_err(|error| match error.kind() {
        io::ErrorKind::NotFound if job.cwd.is_dir() => RunError::ShellMissing(program.to_owned()),
        _ => error.into(),
    })
}

/// Sends the first `max` bytes, and discards the rest so that the command is not held up.
fn read_in_background(pipe: io::PipeReader, max: usize) -> io::Result<mpsc::Receiver<Vec<u8>>> {
    /// Past this the pipe closes, which ends a command that would print for ever.
    const MAX_DISCARDED: u64 = 256 << 20;
    let (sender, chunks) = mpsc::channel();
    std::thread::Builder::new().name("skill-snippet".into()).spawn(move || {
        let mut kept = pipe.take(max as u64);
        let mut buffer = [0; 8192];
        while let Ok(len @ 1..) = kept.read(&mut buffer) {
            drop(sender.send(buffer[..len].to_vec()));
        }
        drop(sender);
        io::copy(&mut kept.into_inner().take(MAX_DISCARDED), &mut io::sink())
    })?;
    Ok(chunks)
}
