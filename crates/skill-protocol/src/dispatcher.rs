//! Orders requests, hands each to its session, and cancels them.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex, MutexGuard};

use agent_core::Library;
use serde_json::Value;
use skill_support::sync::lock;
use tokio::runtime::Handle;
use tokio::sync::{OwnedMutexGuard, OwnedSemaphorePermit, mpsc, watch};

use crate::answer::{Answer, Failure};
use crate::call::{CallReply, CallResult};
use crate::callbacks::Calls;
use crate::cancelling::{CancelResult, Cancellable, Stop, cancelled, unless_stopped};
use crate::queue::{GlobalQueue, Ticket, ticket, turn_of};
use crate::request::{Operation, Request};
use crate::session_operations::{OpenSession, RequestTarget, unknown_session};
use crate::wire::{self, Input, Output};

/// Unanswered requests may take this much before [`Dispatcher::ready`] waits.
const MAX_PENDING_BYTES: usize = 64 << 20;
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
    line: GlobalQueue,
    state: Mutex<State>,
}

/// A name's session. It is `None` before the request that opens it, and after the one that closes it.
type Slot = Arc<tokio::sync::Mutex<Option<OpenSession>>>;

#[derive(Default)]
struct State {
    is_concurrent: bool,
    /// The main session's name is empty.
    slots: HashMap<String, Slot>,
    submitted: u64,
    cancellable: Cancellable,
}

type Turn = OwnedMutexGuard<Option<OpenSession>>;

enum Work {
    Perform(Operation),
    /// A `cancel`, which has already acted.
    Report(CancelResult),
    Refuse(Failure),
}

/// One request, with a ticket for each queue that it must wait in.
struct Job {
    number: u64,
    id: Option<Value>,
    bytes: usize,
    common: Ticket<Option<OwnedSemaphorePermit>>,
    /// The session that it is for.
    own: Option<(String, Ticket<Turn>)>,
    /// The subagent that it opens.
    child: Option<(String, Ticket<Turn>)>,
    work: Work,
    stop: Option<Stop>,
}

impl Dispatcher {
    /// A dispatcher whose requests run as tasks on this runtime.
    pub fn new(library: Library, runtime: Handle) -> (Self, Outputs) {
        let (outputs, receiver) = mpsc::unbounded_channel();
        let mut state = State::default();
        state
            .slots
            .insert(String::new(), Arc::new(Some(OpenSession::new(library.session())).into()));
        let shared = Shared {
            calls: Calls::new(&outputs),
            pending_bytes: watch::Sender::new(0),
            line: GlobalQueue::new(),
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
            Err(failure) => self.refuse(json, failure),
        }
    }

    /// Answers, in its turn, JSON that the transport could not take whole. Its `id` is echoed if
    /// `start` holds that.
    pub fn refuse(&self, start: &[u8], failure: Failure) {
        let wire::Address { id, session, reply } = wire::Address::of(start);
        if let Some(reply) = reply {
            let result = CallResult::Error(failure.message.clone());
            self.shared.calls.take_reply(CallReply { reply, result });
        }
        self.enqueue(id, Some(session.unwrap_or_default()), Work::Refuse(failure), 0);
    }

    /// Waits while about 64 MiB of JSON requests are unanswered, unless the host owes a reply. Await
    /// it before reading more input, so that a fast writer cannot fill the memory.
    pub async fn ready(&self) {
        let mut pending = self.shared.pending_bytes.subscribe();
        tokio::select! {
            biased;
            _ = pending.wait_for(|bytes| *bytes < MAX_PENDING_BYTES) => {}
            () = self.shared.calls.until_one_waits() => {}
        }
    }

    fn take(&self, input: Input, bytes: usize) {
        let Request { id, session, operation } = match input {
            Input::Request(request) => request,
            Input::Reply(reply) => return self.shared.calls.take_reply(reply),
        };
        if let Operation::Cancel { request } = &operation {
            let result = self.shared.state().cancellable.cancel(request, session.as_deref());
            return self.enqueue(id, None, result.map_or_else(Work::Refuse, Work::Report), 0);
        }
        match session_for(&operation, session) {
            Ok(session) => self.enqueue(id, Some(session), Work::Perform(operation), bytes),
            Err(failure) => self.enqueue(id, None, Work::Refuse(failure), 0),
        }
    }

    /// All of a request's tickets are taken under one lock, so no two requests wait for each other.
    fn enqueue(&self, id: Option<Value>, session: Option<String>, work: Work, bytes: usize) {
        let (mut state, bytes) = (self.shared.state(), bytes + BYTES_PER_REQUEST);
        // The request that turns it on still comes after all the earlier ones, and before the later.
        let common = self.shared.line.ticket(state.is_concurrent);
        state.submitted += 1;
        let (number, mut stop, mut child) = (state.submitted, None, None);
        if let Work::Perform(operation) = &work {
            match operation {
                Operation::Start(open) | Operation::Open(open) => {
                    state.is_concurrent = open.concurrent.unwrap_or(state.is_concurrent);
                }
                Operation::Subagent { name, .. } => child = Some(state.ticket_for(name.clone())),
                _ => {}
            }
            if let Some((id, session)) = id.clone().zip(session.clone()) {
                stop = Some(state.cancellable.add(number, id, session));
            }
        }
        let own = session.map(|name| state.ticket_for(name));
        drop(state);
        self.shared.pending_bytes.send_modify(|pending| *pending += bytes);
        let job = Job { number, id, bytes, common, own, child, work, stop };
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

/// The name of the session in whose queue a request waits.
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
    fn ticket_for(&mut self, name: String) -> (String, Ticket<Turn>) {
        let slot = Arc::clone(self.slots.entry(name.clone()).or_default());
        (name, ticket(slot.lock_owned()))
    }

    /// Ends a turn, and forgets a name that has no session and that nobody waits for.
    fn release(&mut self, name: &str, turn: Turn) {
        let is_unused = turn.is_none() && Arc::strong_count(OwnedMutexGuard::mutex(&turn)) == 2;
        if is_unused {
            self.slots.remove(name);
        }
        drop(turn);
    }
}

impl Shared {
    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    async fn run(self: Arc<Self>, job: Job) {
        let Job { number, id, bytes, common, own, child, work, mut stop } = job;
        let ((own_name, own), (child_name, child)) = (own.unzip(), child.unzip());
        let (common, mut own, mut child) = (common.await, turn_of(own).await, turn_of(child).await);
        let name = own_name.as_deref().unwrap_or_default();
        if let Work::Perform(operation) = &work {
            self.state().cancellable.begin(number, operation.can_be_interrupted());
        }
        let mut watched = None;
        let answer = match (work, own.as_deref_mut()) {
            (Work::Refuse(failure), _) => Some(failure.into()),
            (Work::Report(result), _) => Some(result.answer().await),
            (Work::Perform(Operation::Changed {}), Some(Some(open_session))) => {
                watched = Some((open_session.session.clone(), open_session.is_open.subscribe()));
                None
            }
            (Work::Perform(operation), Some(slot)) => {
                let Self { library, calls, .. } = &*self;
                let target =
                    RequestTarget { library, calls, name, slot, child: child.as_deref_mut() };
                Some(unless_stopped(stop.take(), target.perform(operation)).await)
            }
            (Work::Perform(_), None) => Some(unknown_session(name).into()),
        };
        // The answer goes out before the next request gets its turn.
        if let Some(answer) = answer {
            self.send(number, id.clone(), answer);
        }
        for (name, turn) in own_name.zip(own).into_iter().chain(child_name.zip(child)) {
            self.state().release(&name, turn);
        }
        drop(common);
        self.pending_bytes.send_modify(|pending| *pending -= bytes);

        if let Some((session, mut is_open)) = watched {
            let changed = async {
                tokio::select! {
                    () = session.changed() => Answer::default(),
                    _ = is_open.changed() => cancelled("the session was closed"),
                    () = self.calls.ended() => cancelled("the input has ended"),
                }
            };
            self.send(number, id, unless_stopped(stop, changed).await);
        }
    }

    fn send(&self, number: u64, id: Option<Value>, answer: Answer) {
        self.state().cancellable.remove(number);
        // A host that has dropped its outputs wants no answers.
        drop(self.outputs.send(Output::Answer(Box::new(Answer { id, ..answer }))));
    }
}
