//! The protocol for a binding to another language, in the same process.
//!
//! A [`Handle`] is one session with no dispatcher around it. Each request becomes an [`Exchange`],
//! which the binding polls on its own thread. The host's approver and runner come out of that as
//! calls, so no thread of Rust's ever runs the other language's code. All texts are JSON.
//!
//! ```
//! use std::time::Duration;
//! use skill_protocol::embedded::{Handle, open_library};
//!
//! let (library, _notices) = open_library(br#"{"skills": [{"name": "tone", "text": "Be brief."}]}"#)?;
//! let session = Handle::session(&library, b"{}")?;
//! let mut exchange = session.send(br#"{"op": "prompt", "text": "/tone"}"#)?;
//! let answer = exchange.next_within(Duration::from_secs(60)).unwrap();
//! assert!(answer.contains("Be brief."));
//! # Ok::<(), skill_protocol::Failure>(())
//! ```

mod chat;
mod exchange;
mod library;

use std::fmt;
use std::sync::Arc;

use agent_core::chat::{Chat, ChatState};
use agent_core::{Library, Session, SessionState};
use tokio::sync::{Mutex, mpsc};

pub use self::chat::{ChatAnswer, ChatRequest};
pub use self::exchange::Exchange;
pub use self::library::{LibraryOptions, open_library};
use crate::answer::{Answer, Failure, Tool};
use crate::callbacks::Calls;
use crate::json::{options_from, state_from, to_json};
use crate::open::Open;
use crate::request::{Attach, Operation};
use crate::session_operations::{OpenSession, RequestTarget};
use crate::wire::{self, Input, Output};

/// One session or one chat. Its requests are carried out one at a time, in the order of their
/// first polls.
#[derive(Clone)]
pub struct Handle(Arc<Shared>);

struct Shared {
    library: Library,
    is_chat: bool,
    tools: Vec<Tool>,
    calls: Arc<Calls>,
    /// `calls` holds this only weakly.
    _sender: mpsc::UnboundedSender<Output>,
    slot: Mutex<Slot>,
}

/// What the request whose turn it is works on.
struct Slot {
    subject: SessionOrChat,
    calls: mpsc::UnboundedReceiver<Output>,
}

/// What a handle works on, with any state that is yet to be restored. Restoring may have to wait,
/// so the first request does it.
#[expect(clippy::large_enum_variant, reason = "a handle has one, and never moves it")]
enum SessionOrChat {
    Session(Option<OpenSession>, Option<SessionState>),
    Chat(Chat, Option<ChatState>),
}

enum Work {
    OfSession(Operation),
    OfChat(ChatRequest),
}

impl Handle {
    /// Opens a session with [these options](Open). It takes the protocol's operations, apart from
    /// those that open, close or cancel. `save` and `subagent` answer with a `state` as text.
    ///
    /// # Errors
    ///
    /// If an option or the state cannot be used.
    pub fn session(library: &Library, options: &[u8]) -> Result<Self, Failure> {
        Self::open(library, options, |session, mut open| {
            let state = open.state.take().map(state_from).transpose()?;
            Ok(SessionOrChat::Session(Some(OpenSession::with_options(session, open)), state))
        })
    }

    /// Opens a [`Chat`] with the same options. It takes [`ChatRequest`]s.
    ///
    /// # Errors
    ///
    /// If an option or the state cannot be used.
    pub fn chat(library: &Library, options: &[u8]) -> Result<Self, Failure> {
        Self::open(library, options, |session, open| {
            Ok(SessionOrChat::Chat(Chat::new(session), open.state.map(state_from).transpose()?))
        })
    }

    fn open(
        library: &Library,
        options: &[u8],
        subject_of: impl FnOnce(Session, Open) -> Result<SessionOrChat, Failure>,
    ) -> Result<Self, Failure> {
        let mut open: Open = options_from(options)?;
        let state = open.state.take();
        let (sender, receiver) = mpsc::unbounded_channel();
        let calls = Calls::new(&sender);
        let options = open.clone().into_options("", library.options(), &calls)?;
        let session = library.blocking_session_with(options)?;
        let tools = session.tool_definitions_in(open.schema.unwrap_or_default());
        let subject = subject_of(session.into(), Open { state, ..open })?;
        Ok(Self(Arc::new(Shared {
            library: library.clone(),
            is_chat: matches!(subject, SessionOrChat::Chat(..)),
            tools: tools.into_iter().map(Tool::from).collect(),
            calls,
            _sender: sender,
            slot: Slot { subject, calls: receiver }.into(),
        })))
    }

    /// The tools to give the model, as a JSON list. They never change.
    pub fn tools(&self) -> String {
        to_json(&self.0.tools)
    }

    /// Takes one request. Nothing happens until the exchange is polled.
    ///
    /// # Errors
    ///
    /// If the request is malformed.
    pub fn send(&self, request: &[u8]) -> Result<Exchange, Failure> {
        let work = if self.0.is_chat {
            Work::OfChat(serde_json::from_slice(request).map_err(Failure::invalid_request)?)
        } else {
            match wire::read(request)? {
                Input::Request(request) => Work::OfSession(request.operation),
                Input::Reply(_) => return Err(Failure::invalid_request("a request needs an `op`")),
            }
        };
        let (shared, (forward, forwarded)) = (Arc::clone(&self.0), mpsc::unbounded_channel());
        let answer = async move {
            let Slot { subject, calls } = &mut *shared.slot.lock().await;
            // An exchange that was dropped may have left a call behind.
            while calls.try_recv().is_ok() {}
            let mut answer = std::pin::pin!(shared.perform(subject, work));
            loop {
                tokio::select! {
                    biased;
                    answer = &mut answer => return answer,
                    Some(output) = calls.recv() => {
                        if let Output::Call(call) = output {
                            drop(forward.send(to_json(&call)));
                        }
                    }
                }
            }
        };
        Exchange::new(Box::pin(answer), forwarded, Arc::clone(&self.0.calls))
    }
}

impl Shared {
    async fn perform(&self, subject: &mut SessionOrChat, work: Work) -> String {
        match (subject, work) {
            (SessionOrChat::Chat(chat, state), Work::OfChat(request)) => {
                // The state stays until it is restored, in case this request is dropped.
                if let Some(state) = state.clone() {
                    chat.restore(state).await;
                }
                *state = None;
                to_json(&request.perform(chat).await)
            }
            (SessionOrChat::Session(slot, state), Work::OfSession(operation)) => {
                if let Some((open_session, state)) = slot.as_mut().zip(state.clone()) {
                    open_session.session.restore(state).await;
                }
                *state = None;
                to_json(&self.perform_operation(slot, operation).await)
            }
            _ => to_json(&Answer::from(not_offered())),
        }
    }

    async fn perform_operation(
        &self,
        slot: &mut Option<OpenSession>,
        operation: Operation,
    ) -> Answer {
        let with_state = |session: &Session| Answer {
            state: Some(to_json(&session.save()).into()),
            ..Answer::default()
        };
        match (slot.as_ref().map(|open_session| &open_session.session), operation) {
            (Some(session), Operation::Save {}) => with_state(session),
            (Some(session), Operation::Subagent { fork, .. }) => {
                with_state(&fork.map_or_else(|| session.subagent(), |fork| session.fork(&fork)))
            }
            // A source of the host's is called while no exchange is there to carry the call.
            (
                _,
                Operation::Start(_)
                | Operation::Open(_)
                | Operation::Close {}
                | Operation::Attach(Attach { skills: None, .. }),
            ) => not_offered().into(),
            (_, operation) => {
                let Self { library, calls, .. } = self;
                RequestTarget { library, calls, name: "", slot, child: None }
                    .perform(operation)
                    .await
            }
        }
    }
}

impl fmt::Debug for Handle {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Handle").field("library", &self.0.library).finish_non_exhaustive()
    }
}

fn not_offered() -> Failure {
    Failure::invalid_request("this operation is not offered within a process")
}
