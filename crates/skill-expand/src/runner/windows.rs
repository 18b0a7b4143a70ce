//! Windows: a job object, which the system empties when its last handle closes.

use std::io;
use std::process::{Command, ExitStatus};

use process_wrap::std::{ChildWrapper, CommandWrap, JobObject, KillOnDrop};

/// A running snippet. Dropping it kills all that is left of it.
pub(super) struct Processes(Box<dyn ChildWrapper>);

impl Processes {
    pub(super) fn start(command: Command) -> io::Result<Self> {
        CommandWrap::from(command).wrap(KillOnDrop).wrap(JobObject).spawn().map(Self)
    }

    pub(super) fn try_wait(&mut self) -> io::Result<Option<ExitStatus>> {
        self.0.inner_mut().try_wait()
    }
}

impl Drop for Processes {
    fn drop(&mut self) {
        // Both fail only if nothing is left.
        drop(self.0.start_kill());
        drop(self.0.inner_mut().wait());
    }
}
