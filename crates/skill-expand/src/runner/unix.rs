//! Unix: a process group, and a watchdog that kills it when the host lets go or dies.

use std::io::{self, Write};
use std::os::unix::process::CommandExt;
use std::process::{Child, Command, ExitStatus, Stdio};
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::SystemTime;

/// The system closes the watchdog's input however the host ends, SIGKILL included. Programs such as
/// `timeout` and `setsid` leave the group, so on Linux they are found by a mark in their environment.
const WATCHDOG: &str = r#"
trap '' HUP INT TERM
read -r group
read -r end
[ -z "$group" ] || kill -s KILL -- "-$group"
PATH="$PATH:/usr/bin:/bin"
for file in $(grep -lsF -- "$1=" /proc/[0-9]*/environ); do
  process=${file#/proc/}
  kill -s KILL "${process%/environ}"
done
"#;

/// A running snippet. Dropping it kills all that is left of it.
pub(super) struct Processes {
    shell: Child,
    watchdog: Watchdog,
}

struct Watchdog(Child);

impl Processes {
    pub(super) fn start(mut command: Command) -> io::Result<Self> {
        static STARTED: AtomicU64 = AtomicU64::new(0);
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        let (host, count) = (std::process::id(), STARTED.fetch_add(1, Ordering::Relaxed));
        let mark = format!("SKILLGATE_SNIPPET_{host}_{now}_{count}");

        // In a group of its own, the watchdog is spared the signals that are meant for the host's.
        let mut watchdog = Command::new("/bin/sh");
        watchdog
            .args(["-c", WATCHDOG, "skillgate-watchdog", &mark])
            .current_dir("/")
            .process_group(0);
        watchdog.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let no_watchdog =
            |error| io::Error::other(format!("cannot start /bin/sh to watch it: {error}"));
        let watchdog = Watchdog(watchdog.spawn().map_err(no_watchdog)?);

        let shell = command.env(mark, "1").process_group(0).spawn()?;
        let group = format!("{}\n", shell.id());
        let processes = Self { shell, watchdog };
        if let Some(mut input) = processes.watchdog.0.stdin.as_ref() {
            input.write_all(group.as_bytes())?;
        }
        Ok(processes)
    }

    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.shell.try_wait()
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // Both fail only if the shell has already been waited for.
        drop(self.shell.kill());
        drop(self.shell.wait());
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        // Waiting closes its input first, which sets it to work.
        drop(self.0.wait());
    }
}
