//! One request under way, polled by a thread that is not a runtime's.

use std::fmt;
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Wake, Waker};
use std::thread::Thread;
use std::time::{Duration, Instant};

use agent_core::BoxFuture;
use skill_support::sync::lock;
use tokio::runtime::{Builder, Runtime};
use tokio::sync::mpsc;

use crate::answer::Failure;
use crate::callbacks::Calls;

/// One request under way. It yields any number of [calls](crate::Call), each of which needs a
/// [reply](Self::reply), and then the answer. Only a call has the key `call`.
///
/// Dropping it before the answer stops any command and undoes the event.
pub struct Exchange {
    /// `None` once it has answered.
    answer: Option<BoxFuture<'static, String>>,
    forwarded: mpsc::UnboundedReceiver<String>,
    calls: Arc<Calls>,
    runtime: &'static Runtime,
}

impl Exchange {
    /// As long as an event loop may be held up. It is enough for a look at the disk, and that is
    /// cheaper than going through the loop.
    pub const BRIEFLY: Duration = Duration::from_micros(250);

    pub(super) fn new(
        answer: BoxFuture<'static, String>,
        forwarded: mpsc::UnboundedReceiver<String>,
        calls: Arc<Calls>,
    ) -> Result<Self, Failure> {
        Ok(Self { answer: Some(answer), forwarded, calls, runtime: runtime()? })
    }

    /// The next call or the answer, if it comes within `limit`. The calling thread sleeps meanwhile.
    pub fn next_within(&mut self, limit: Duration) -> Option<String> {
        let (started, waker) = (Instant::now(), Arc::new(Unpark(std::thread::current())).into());
        loop {
            if let Some(next) = self.poll(&waker) {
                return Some(next);
            }
            std::thread::park_timeout(limit.checked_sub(started.elapsed())?);
        }
    }

    /// The next call or the answer, without waiting. After `None`, `waker` is woken when it is worth
    /// asking again.
    pub fn poll(&mut self, waker: &Waker) -> Option<String> {
        let _in_runtime = self.runtime.enter();
        match self.answer.as_mut()?.as_mut().poll(&mut Context::from_waker(waker)) {
            Poll::Ready(answer) => {
                self.answer = None;
                Some(answer)
            }
            Poll::Pending => self.forwarded.try_recv().ok(),
        }
    }

    /// Takes the host's [reply](crate::CallReply) to a call.
    ///
    /// # Errors
    ///
    /// If the reply is malformed. The call then still waits.
    pub fn reply(&self, reply: &[u8]) -> Result<(), Failure> {
        self.calls.take_reply(serde_json::from_slice(reply).map_err(Failure::invalid_request)?);
        Ok(())
    }
}

impl fmt::Debug for Exchange {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Exchange").field("is_over", &self.answer.is_none()).finish_non_exhaustive()
    }
}

struct Unpark(Thread);

impl Wake for Unpark {
    fn wake(self: Arc<Self>) {
        self.0.unpark();
    }
}

/// Sessions use a runtime only for its blocking threads. A process that was forked has none of its
/// parent's threads, so it gets a runtime of its own.
fn runtime() -> Result<&'static Runtime, Failure> {
    static OF_PROCESS: Mutex<Option<(u32, &'static Runtime)>> = Mutex::new(None);
    let mut current = lock(&OF_PROCESS);
    let process = std::process::id();
    if let Some((_, runtime)) = current.filter(|(owner, _)| *owner == process) {
        return Ok(runtime);
    }
    let runtime = Builder::new_current_thread().thread_name("skillgate").build();
    let runtime = Box::leak(runtime.map_err(|error| Failure::new("panicked", error))?.into());
    *current = Some((process, runtime));
    Ok(runtime)
}
