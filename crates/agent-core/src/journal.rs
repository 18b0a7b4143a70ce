//! What passes between an event of an async session and the task that awaits it.
//!
//! Such an event works on a copy of the session, which is thrown away if the caller stops waiting.
//! What cannot be taken back is written here first, and is then applied to the session itself.

use std::sync::Mutex;
use std::sync::atomic::{AtomicBool, Ordering};

use skill_expand::SnippetOutcome;
use skill_policy::{ApprovalId, Claim, ShellCommand};

use skill_support::sync::lock;

#[derive(Default)]
pub(crate) struct Journal {
    wants_thread: AtomicBool,
    entries: Mutex<Entries>,
}

#[derive(Default)]
struct Entries {
    irreversible: IrreversibleWork,
    is_closed: bool,
}

/// What a cancelled event has really done.
#[derive(Default)]
pub(crate) struct IrreversibleWork {
    /// The user said yes to these.
    pub(crate) approvals: Vec<ApprovalId>,
    pub(crate) commands: Vec<StartedCommand>,
}

#[cfg_attr(not(feature = "tokio"), expect(dead_code, reason = "only async events are cancelled"))]
pub(crate) struct StartedCommand {
    pub(crate) claim: Claim,
    pub(crate) command: ShellCommand,
    /// Its place among its skill's snippets, if it ran as part of a load.
    pub(crate) index: Option<usize>,
    /// `None` while it runs.
    pub(crate) outcome: Option<SnippetOutcome>,
}

impl Journal {
    /// Asks to be polled on a thread that may block from now on. Says whether that was asked before.
    pub(crate) fn ask_for_thread(&self) -> bool {
        self.wants_thread.swap(true, Ordering::Relaxed)
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn wants_thread(&self) -> bool {
        self.wants_thread.load(Ordering::Relaxed)
    }

    pub(crate) fn approved(&self, id: ApprovalId) {
        lock(&self.entries).irreversible.approvals.push(id);
    }

    /// Says whether the command may start. After `close`, nobody would learn that it had.
    pub(crate) fn starting(&self, command: StartedCommand) -> bool {
        let mut entries = lock(&self.entries);
        entries.irreversible.commands.push(command);
        !entries.is_closed
    }

    pub(crate) fn finished(&self, outcome: &SnippetOutcome) {
        if let Some(command) = lock(&self.entries).irreversible.commands.last_mut() {
            command.outcome = Some(outcome.clone());
        }
    }

    #[cfg(feature = "tokio")]
    pub(crate) fn close(&self) -> IrreversibleWork {
        let mut entries = lock(&self.entries);
        entries.is_closed = true;
        std::mem::take(&mut entries.irreversible)
    }
}
