//! Which requests can be cancelled, and whether a `cancel` came in time.

use std::collections::HashMap;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::task::Poll;

use serde_json::Value;
use tokio::sync::oneshot;

use crate::answer::{Answer, Failure};

const CANCELLED: &str = "cancelled";

/// The unanswered requests that have an `id`, by the dispatcher's own numbers.
#[derive(Default)]
pub(crate) struct Cancellable(HashMap<u64, Entry>);

struct Entry {
    id: Value,
    session: String,
    has_begun: bool,
    stop: oneshot::Sender<()>,
    /// Says whether the request really ended as cancelled.
    outcome: oneshot::Receiver<bool>,
}

/// The side of an entry that the request holds, on which it hears of a `cancel`.
pub(crate) struct Stop {
    stopped: oneshot::Receiver<()>,
    outcome: oneshot::Sender<bool>,
}

/// The requests that one `cancel` found.
#[derive(Default)]
pub(crate) struct CancelResult {
    /// A request that was still waiting, and so cannot end in any other way.
    has_stopped_one: bool,
    /// Those that were under way, and may finish before they notice.
    outcomes: Vec<oneshot::Receiver<bool>>,
}

impl Cancellable {
    pub(crate) fn add(&mut self, number: u64, id: Value, session: String) -> Stop {
        let ((stop, stopped), (sender, outcome)) = (oneshot::channel(), oneshot::channel());
        self.0.insert(number, Entry { id, session, has_begun: false, stop, outcome });
        Stop { stopped, outcome: sender }
    }

    pub(crate) fn begin(&mut self, number: u64, can_be_interrupted: bool) {
        if !can_be_interrupted {
            self.remove(number);
        } else if let Some(entry) = self.0.get_mut(&number) {
            entry.has_begun = true;
        }
    }

    pub(crate) fn remove(&mut self, number: u64) {
        self.0.remove(&number);
    }

    pub(crate) fn cancel(
        &mut self,
        id: &Value,
        session: Option<&str>,
    ) -> Result<CancelResult, Failure> {
        let is_meant = |it: &Entry| it.id == *id && session.is_none_or(|name| name == it.session);
        let mut sessions = self.0.values().filter(|it| is_meant(it)).map(|it| &it.session);
        let first = sessions.next();
        if sessions.any(|other| Some(other) != first) {
            let message = "several sessions have a request with this `id`: give `session`";
            return Err(Failure::invalid_request(message));
        }
        let mut result = CancelResult::default();
        for (_, entry) in self.0.extract_if(|_, entry| is_meant(entry)) {
            // A request that has just finished no longer listens, and its outcome says so.
            _ = entry.stop.send(());
            if entry.has_begun {
                result.outcomes.push(entry.outcome);
            } else {
                result.has_stopped_one = true;
            }
        }
        Ok(result)
    }
}

impl CancelResult {
    pub(crate) async fn answer(self) -> Answer {
        let mut cancelled = self.has_stopped_one;
        for outcome in self.outcomes {
            cancelled |= outcome.await.unwrap_or(false);
        }
        Answer { cancelled: Some(cancelled), ..Answer::default() }
    }
}

pub(crate) fn cancelled(why: &str) -> Answer {
    Failure::new(CANCELLED, why).into()
}

/// The answer, or a failure if the request is cancelled or one of the library's callbacks panics.
pub(crate) async fn unless_stopped(
    stop: Option<Stop>,
    work: impl Future<Output = Answer>,
) -> Answer {
    let mut work = pin!(work);
    let guarded = poll_fn(|context| {
        let step = catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)));
        step.unwrap_or_else(|_| Poll::Ready(Failure::new("panicked", "a callback panicked").into()))
    });
    let Some(Stop { stopped, outcome }) = stop else { return guarded.await };
    let answer = tokio::select! {
        biased;
        Ok(()) = stopped => None,
        answer = guarded => Some(answer),
    };
    _ = outcome.send(answer.is_none());
    answer.unwrap_or_else(|| cancelled("the request was cancelled"))
}
