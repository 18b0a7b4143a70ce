//! A server's process, which never outlives its connection.

use std::io;
use std::process::Stdio;
use std::time::Duration;

use process_wrap::std::{ChildWrapper, CommandWrap};
use rmcp::RoleClient;
use rmcp::transport::async_rw::AsyncRwTransport;
use tokio::io::AsyncReadExt;
use tokio::process::{ChildStderr, ChildStdin, ChildStdout};
use tokio::task::JoinHandle;

use super::error::{Error, brief};
use crate::McpServer;

/// How long a server gets to close its connection, and then to exit.
pub(super) const GRACE: Duration = Duration::from_millis(250);

type Pipes = AsyncRwTransport<RoleClient, ChildStdout, ChildStdin>;

/// The process and all that it starts: a launcher such as `npx` keeps the real server as its child.
struct Group(Box<dyn ChildWrapper>);

impl Drop for Group {
    fn drop(&mut self) {
        drop(self.0.start_kill());
        drop(self.0.wait());
    }
}

pub(super) struct Process {
    group: Group,
    last_stderr_line: JoinHandle<Option<String>>,
}

impl Process {
    pub(super) fn start(program: &str, server: &McpServer) -> Result<(Self, Pipes), Error> {
        Self::spawn(program, server).map_err(|error| {
            let place = server.cwd.iter().map(|cwd| format!(" in {}", cwd.display()));
            let what = format!("`{program}`{}", place.collect::<String>());
            Error::Start { what, why: error.to_string() }
        })
    }

    fn spawn(program: &str, server: &McpServer) -> io::Result<(Self, Pipes)> {
        let mut command = CommandWrap::with_new(program, |command| {
            command.args(&server.args).envs(&server.env);
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
            if let Some(cwd) = &server.cwd {
                command.current_dir(cwd);
            }
        });
        #[cfg(unix)]
        command.wrap(process_wrap::std::ProcessGroup::leader());
        #[cfg(windows)]
        command.wrap(process_wrap::std::JobObject);
        let mut group = Group(command.spawn()?);
        let missing = || io::Error::from(io::ErrorKind::BrokenPipe);
        let input = ChildStdin::from_std(group.0.stdin().take().ok_or_else(missing)?)?;
        let output = ChildStdout::from_std(group.0.stdout().take().ok_or_else(missing)?)?;
        let errors = ChildStderr::from_std(group.0.stderr().take().ok_or_else(missing)?)?;
        let pipes =
            Pipes::new(output, input).with_max_line_length(server.limits.message_bytes.max(1));
        Ok((Self { group, last_stderr_line: tokio::spawn(last_line(errors)) }, pipes))
    }

    /// Gives the process a moment to exit by itself, now that its input is closed. Returns a clause
    /// with its last line of stderr, or nothing.
    pub(super) async fn end(self) -> String {
        let said = tokio::time::timeout(GRACE, self.last_stderr_line).await;
        drop(self.group);
        match said {
            Ok(Ok(Some(line))) => format!("; it last said: {line}"),
            _ => String::new(),
        }
    }
}

/// Drains the stream, which must neither fill up nor reach the user's terminal.
async fn last_line(mut errors: ChildStderr) -> Option<String> {
    const KEPT: usize = 4096;
    let (mut tail, mut buffer) = (Vec::new(), vec![0; KEPT]);
    while let Ok(read @ 1..) = errors.read(&mut buffer).await {
        tail.extend(&buffer[..read]);
        tail.drain(..tail.len().saturating_sub(KEPT));
    }
    String::from_utf8_lossy(&tail).lines().map(brief).rfind(|line| !line.is_empty())
}
