//! Orders requests, hands each to its session, and cancels them.

use std::collections::HashMap;
use std::fmt;
use std::future::poll_fn;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::pin::pin;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::task::Poll;

use agent_core::Library;
use serde_json::Value;
use tokio::runtime::Handle;
use tokio::sync::{OwnedMutexGuard, mpsc, oneshot, watch};

use crate::answer::{Answer, Failure};
use crate::call::{CallReply, CallResult};
use crate::callbacks::Calls;
use crate::queue::{Ticket, turn_of};
use crate::request::{Operation, Request};
use crate::session_operations::{Served, Target, unknown_session};
use crate::wire::{self, Input, Output};

/// Unanswered requests may take this much before [`Dispatcher::ready`] waits.
const MOST_PENDING_BYTES: usize = 64 << 20;
/// What a waiting request takes beside its own text.
const BYTES_PER_REQUEST: usize = 8 << 10;

/// Answers requests on one library: for its main session, for those that `open` adds, and for their
/// subagents.
///
/// Requests are answered one after another until one says `concurrent`. From then on only the
/// requests of one session wait for each other. Dropping the dispatcher says that the input has
/// ended: requests that were submitted are still answered, and calls to the host fail.
pub struct Dispatcher {
    shared: Arc<Shared>,
    runtime: Handle,
}

/// What a [`Dispatcher`] has for the host, in order.
#[derive(Debug)]
pub struct Outputs(mpsc::UnboundedReceiver<Output>);

impl Outputs {
    /// The next output. `None` once the dispatcher is dropped and every request is answered.
    pub async fn next(&mut self) -> Option<Output> {
        self.0.recv().await
    }
}

struct Shared {
    library: Library,
    calls: Arc<Calls>,
    outputs: mpsc::UnboundedSender<Output>,
    pending_bytes: watch::Sender<usize>,
    /// Every request takes its turn here too, unless they are concurrent.
    all: Arc<tokio::sync::Mutex<()>>,
    state: Mutex<State>,
}

/// A name's session. It is `None` before the request that opens it, and after the one that closes it.
type Slot = Arc<tokio::sync::Mutex<Option<Served>>>;

#[derive(Default)]
struct State {
    is_concurrent: bool,
    /// The main session's name is empty.
    slots: HashMap<String, Slot>,
    submitted: u64,
    /// The requests that can still be cancelled, by their numbers.
    cancellable: HashMap<u64, Cancellable>,
}

struct Cancellable {
    id: Value,
    session: String,
    /// Dropping it cancels the request.
    _alive: oneshot::Sender<()>,
}

/// One request, with its places in the lines that it must wait in.
struct Job {
    number: u64,
    id: Option<Value>,
    bytes: usize,
    all: Option<Ticket<()>>,
    /// The session that it is for.
    own: Option<(String, Ticket<Option<Served>>)>,
    /// The subagent that it opens.
    child: Option<(String, Ticket<Option<Served>>)>,
    /// What to do, or the answer if that is known already.
    work: Result<Operation, Box<Answer>>,
    cancelled: Option<oneshot::Receiver<()>>,
}

impl Dispatcher {
    /// A dispatcher whose requests run as tasks on this runtime.
    pub fn new(library: Library, runtime: Handle) -> (Self, Outputs) {
        let (outputs, receiver) = mpsc::unbounded_channel();
        let mut state = State::default();
        state.slots.insert(String::new(), Arc::new(Some(Served::new(library.session())).into()));
        let shared = Shared {
            calls: Calls::new(&outputs),
            pending_bytes: watch::Sender::new(0),
            all: Arc::default(),
            state: state.into(),
            library,
            outputs,
        };
        (Self { shared: shared.into(), runtime }, Outputs(receiver))
    }

    /// Takes a request, or a reply to a call. It never waits.
    pub fn submit(&self, input: Input) {
        self.take(input, 0);
    }

    /// Takes the same as JSON. What cannot be read is answered with an error, in its turn.
    pub fn submit_json(&self, json: &[u8]) {
        match wire::read(json) {
            Ok(input) => self.take(input, json.len()),
            Err(unreadable) => {
                let wire::Unreadable { failure, id, session, reply } = *unreadable;
                if let Some(reply) = reply {
                    let result = CallResult::Error(failure.message.clone());
                    self.shared.calls.take_reply(CallReply { reply, result });
                }
                self.enqueue(
                    id,
                    Some(session.unwrap_or_default()),
                    Err(Box::new(failure.into())),
                    0,
                );
            }
        }
    }

    /// Answers, in its turn, a request that the transport could not take.
    pub fn refuse(&self, failure: Failure) {
        self.enqueue(None, None, Err(Box::new(failure.into())), 0);
    }

    /// Waits while about 64 MiB of JSON requests are unanswered, unless the host owes a reply. Await
    /// it before reading more input, so that a fast writer cannot fill the memory.
    pub async fn ready(&self) {
        let mut pending = self.shared.pending_bytes.subscribe();
        tokio::select! {
            biased;
            _ = pending.wait_for(|bytes| *bytes < MOST_PENDING_BYTES) => {}
            () = self.shared.calls.until_one_waits() => {}
        }
    }

    fn take(&self, input: Input, bytes: usize) {
        let Request { id, session, operation } = match input {
            Input::Request(request) => request,
            Input::Reply(reply) => return self.shared.calls.take_reply(reply),
        };
        if let Operation::Cancel { request } = &operation {
            let answer = self.shared.state().cancel(request, session.as_deref());
            return self.enqueue(id, None, Err(answer.into()), 0);
        }
        match session_for(&operation, session) {
            Ok(session) => self.enqueue(id, Some(session), Ok(operation), bytes),
            Err(failure) => self.enqueue(id, None, Err(Box::new(failure.into())), 0),
        }
    }

    /// All of a request's tickets are taken under one lock, so no two requests wait for each other.
    fn enqueue(
        &self,
        id: Option<Value>,
        session: Option<String>,
        work: Result<Operation, Box<Answer>>,
        bytes: usize,
    ) {
        let (mut state, bytes) = (self.shared.state(), bytes + BYTES_PER_REQUEST);
        if let Ok(Operation::Start(open) | Operation::Open(open)) = &work {
            state.is_concurrent = open.concurrent.unwrap_or(state.is_concurrent);
        }
        state.submitted += 1;
        let (number, mut cancelled) = (state.submitted, None);
        if let (Some(id), Some(session), Ok(_)) = (id.clone(), session.clone(), &work) {
            let (alive, receiver) = oneshot::channel();
            state.cancellable.insert(number, Cancellable { id, session, _alive: alive });
            cancelled = Some(receiver);
        }
        let child = match &work {
            Ok(Operation::Subagent { name, .. }) => Some(state.ticket_for(name.clone())),
            _ => None,
        };
        let own = session.map(|name| state.ticket_for(name));
        let all = (!state.is_concurrent).then(|| Ticket::take(&self.shared.all));
        drop(state);
        self.shared.pending_bytes.send_modify(|pending| *pending += bytes);
        let job = Job { number, id, bytes, all, own, child, work, cancelled };
        self.runtime.spawn(Arc::clone(&self.shared).run(job));
    }
}

impl Drop for Dispatcher {
    fn drop(&mut self) {
        self.shared.calls.end();
    }
}

impl fmt::Debug for Dispatcher {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Dispatcher").field("library", &self.shared.library).finish_non_exhaustive()
    }
}

/// The name of the session in whose line a request waits.
fn session_for(operation: &Operation, session: Option<String>) -> Result<String, Failure> {
    let session = session.unwrap_or_default();
    let refusal = match operation {
        Operation::Open(_) if !session.is_empty() => "`open` takes a `name`, and no `session`",
        Operation::Open(open) => match open.name.clone().filter(|name| !name.is_empty()) {
            Some(name) => return Ok(name),
            None => "`open` needs a `name`",
        },
        Operation::Start(open) if open.name.is_some() => "`start` takes no `name`; `open` does",
        Operation::Subagent { name, .. } if name.is_empty() => "a subagent needs a name",
        Operation::Subagent { name, .. } if *name == session => {
            "a subagent needs a name of its own"
        }
        Operation::Close {} if session.is_empty() => "the main session ends with its input",
        _ => return Ok(session),
    };
    Err(Failure::invalid_request(refusal))
}

impl State {
    fn ticket_for(&mut self, name: String) -> (String, Ticket<Option<Served>>) {
        let ticket = Ticket::take(self.slots.entry(name.clone()).or_default());
        (name, ticket)
    }

    fn cancel(&mut self, id: &Value, session: Option<&str>) -> Answer {
        let is_meant =
            |it: &Cancellable| it.id == *id && session.is_none_or(|name| name == it.session);
        let mut sessions =
            self.cancellable.values().filter(|it| is_meant(it)).map(|it| &it.session);
        let first = sessions.next();
        if sessions.any(|other| Some(other) != first) {
            return Failure::invalid_request(
                "several sessions have a request with this `id`: give `session`",
            )
            .into();
        }
        let cancelled = Some(first.is_some());
        self.cancellable.retain(|_, request| !is_meant(request));
        Answer { cancelled, ..Answer::default() }
    }

    /// Puts a request beyond cancelling. `false` if it has been cancelled already.
    fn begin(&mut self, number: u64) -> bool {
        self.cancellable.remove(&number).is_some()
    }

    /// Ends a turn, and forgets a name that has no session and that nobody waits for.
    fn release(&mut self, name: &str, turn: OwnedMutexGuard<Option<Served>>) {
        let is_unused = turn.is_none() && Arc::strong_count(OwnedMutexGuard::mutex(&turn)) == 2;
        if is_unused {
            self.slots.remove(name);
        }
        drop(turn);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    async fn run(self: Arc<Self>, job: Job) {
        let Job { number, id, bytes, all, own, child, work, mut cancelled } = job;
        let ((own_name, own), (child_name, child)) = (own.unzip(), child.unzip());
        let (all, mut own, mut child) =
            (turn_of(all).await, turn_of(own).await, turn_of(child).await);
        let name = own_name.as_deref().unwrap_or_default();
        let mut watched = None;
        match (work, own.as_deref_mut()) {
            (Err(answer), _) => self.send(number, id.clone(), *answer),
            (Ok(Operation::Changed {}), Some(Some(served))) => {
                watched = Some(served.session.clone());
            }
            (Ok(_), None) => self.send(number, id.clone(), unknown_session(name).into()),
            (Ok(operation), Some(slot)) => {
                if !operation.can_be_interrupted() && self.state().begin(number) {
                    cancelled = None;
                }
                let Self { library, calls, .. } = &*self;
                let target = Target { library, calls, name, slot, child: child.as_deref_mut() };
                let answer = unless_cancelled(target.perform(operation), cancelled.take()).await;
                self.send(number, id.clone(), answer);
            }
        }
        // The answer has gone out before the next request gets its turn.
        for (name, turn) in own_name.zip(own).into_iter().chain(child_name.zip(child)) {
            self.state().release(&name, turn);
        }
        drop(all);
        self.pending_bytes.send_modify(|pending| *pending -= bytes);

        if let Some(session) = watched {
            let changed = async {
                tokio::select! {
                    () = session.changed() => Answer::default(),
                    () = self.calls.ended() => Failure::new("cancelled", "the input has ended").into(),
                }
            };
            self.send(number, id, unless_cancelled(changed, cancelled).await);
        }
    }

    fn send(&self, number: u64, id: Option<Value>, answer: Answer) {
        self.state().cancellable.remove(&number);
        // A host that has dropped its outputs wants no answers.
        drop(self.outputs.send(Output::Answer(Box::new(Answer { id, ..answer }))));
    }
}

/// The answer, or a failure if the request is cancelled or one of the library's callbacks panics.
async fn unless_cancelled(
    work: impl Future<Output = Answer>,
    cancelled: Option<oneshot::Receiver<()>>,
) -> Answer {
    let mut work = pin!(work);
    let guarded = poll_fn(|context| {
        let step = catch_unwind(AssertUnwindSafe(|| work.as_mut().poll(context)));
        step.unwrap_or_else(|_| Poll::Ready(Failure::new("panicked", "a callback panicked").into()))
    });
    let Some(cancelled) = cancelled else { return guarded.await };
    tokio::select! {
        biased;
        _ = cancelled => Failure::new("cancelled", "the request was cancelled").into(),
        answer = guarded => answer,
    }
}
