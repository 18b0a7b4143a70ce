//! An approver, a runner and a source that put each question to the host as a call.

use std::collections::HashMap;
use std::sync::Arc;

use agent_core::{
    ApprovalRequest, AsyncApprover, AsyncRunner, AsyncSkillSource, BoxFuture, Job, RemoteListing,
    RemoteSkill, RunError, SessionInfo, SkillName, SourceError,
};
use tokio::sync::{mpsc, oneshot, watch};

use crate::call::{Asks, Call, CallReply, CallResult};
use crate::wire::Output;

const ENDED: &str = "the host's input has ended";

/// The calls that await the host's replies.
pub(crate) struct Calls {
    /// Weak, so that a source that outlives the dispatcher does not keep its outputs from ending.
    outputs: mpsc::WeakUnboundedSender<Output>,
    state: watch::Sender<State>,
}

#[derive(Default)]
struct State {
    made: u64,
    waiting: HashMap<u64, oneshot::Sender<CallResult>>,
    has_ended: bool,
}

impl Calls {
    pub(crate) fn new(outputs: &mpsc::UnboundedSender<Output>) -> Arc<Self> {
        Arc::new(Self { outputs: outputs.downgrade(), state: watch::Sender::default() })
    }

    pub(crate) fn take_reply(&self, CallReply { reply, result }: CallReply) {
        if let Some(caller) = self.stop_waiting(reply) {
            drop(caller.send(result));
        }
    }

    /// No more replies can come, so every call fails, now and from now on.
    pub(crate) fn end(&self) {
        self.state.send_modify(|state| (state.waiting, state.has_ended) = (HashMap::new(), true));
    }

    pub(crate) async fn ended(&self) {
        drop(self.state.subscribe().wait_for(|state| state.has_ended).await);
    }

    pub(crate) async fn until_one_waits(&self) {
        drop(self.state.subscribe().wait_for(|state| !state.waiting.is_empty()).await);
    }

    async fn ask(&self, asks: Asks, session: Option<&SessionInfo>) -> CallResult {
        let ((sender, reply), mut number) = (oneshot::channel(), None);
        self.state.send_modify(|state| {
            if !state.has_ended {
                state.made += 1;
                state.waiting.insert(state.made, sender);
                number = Some(state.made);
            }
        });
        let Some(call) = number else { return CallResult::Error(ENDED.into()) };
        let _cancel_on_drop = CancelOnDrop { calls: self, call };
        let name = session.map(|session| session.name.clone().unwrap_or_default());
        let session_id = session.map(|session| session.id.clone());
        self.send(Output::Call(Box::new(Call { call, session: name, session_id, asks })));
        reply.await.unwrap_or_else(|_| CallResult::Error(ENDED.into()))
    }

    fn stop_waiting(&self, call: u64) -> Option<oneshot::Sender<CallResult>> {
        let mut caller = None;
        self.state.send_modify(|state| caller = state.waiting.remove(&call));
        caller
    }

    fn send(&self, output: Output) {
        if let Some(outputs) = self.outputs.upgrade() {
            drop(outputs.send(output));
        }
    }
}

/// Tells the host if a call is given up before its reply.
struct CancelOnDrop<'a> {
    calls: &'a Calls,
    call: u64,
}

impl Drop for CancelOnDrop<'_> {
    fn drop(&mut self) {
        if self.calls.stop_waiting(self.call).is_some() {
            self.calls.send(Output::CallCancelled { call_cancelled: self.call });
        }
    }
}

fn failure(result: CallResult, expected: &str) -> String {
    match result {
        CallResult::Error(message) => message,
        _ => format!("the host's reply has no `{expected}`"),
    }
}

impl AsyncApprover for Calls {
    fn approve<'a>(
        &'a self,
        request: &'a ApprovalRequest,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, bool> {
        let asks = Asks::Approve { request: request.clone() };
        Box::pin(async move { self.ask(asks, Some(session)).await == CallResult::Approved(true) })
    }
}

impl AsyncRunner for Calls {
    fn run<'a>(
        &'a self,
        job: &'a Job<'a>,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<agent_core::Output, RunError>> {
        let asks = Asks::Run {
            command: job.command.clone(),
            cwd: job.cwd.to_string_lossy().into_owned(),
            seconds: job.timeout.as_secs_f64(),
            output_bytes: job.output_bytes,
        };
        Box::pin(async move {
            match self.ask(asks, Some(session)).await {
                CallResult::Output(output) => Ok(output),
                other => Err(RunError::Other(failure(other, "output"))),
            }
        })
    }
}

pub(crate) struct HostSource {
    pub(crate) label: SkillName,
    pub(crate) calls: Arc<Calls>,
}

impl AsyncSkillSource for HostSource {
    fn list(&self) -> BoxFuture<'_, Result<RemoteListing, SourceError>> {
        Box::pin(async move {
            match self.calls.ask(Asks::List { source: self.label.clone() }, None).await {
                CallResult::Listing(listing) => Ok(listing),
                other => Err(failure(other, "listing").into()),
            }
        })
    }

    fn fetch<'a>(
        &'a self,
        uri: &'a str,
        arguments: &'a str,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<RemoteSkill, SourceError>> {
        let (source, uri, arguments) = (self.label.clone(), uri.into(), arguments.into());
        Box::pin(async move {
            match self.calls.ask(Asks::Fetch { source, uri, arguments }, Some(session)).await {
                CallResult::Skill(skill) => Ok(skill),
                other => Err(failure(other, "skill").into()),
            }
        })
    }

    fn read<'a>(
        &'a self,
        uri: &'a str,
        version: Option<&'a str>,
        file: &'a str,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<String, SourceError>> {
        let (source, version) = (self.label.clone(), version.map(str::to_owned));
        let asks = Asks::Read { source, uri: uri.into(), version, file: file.into() };
        Box::pin(async move {
            match self.calls.ask(asks, Some(session)).await {
                CallResult::Text(text) => Ok(text),
                other => Err(failure(other, "text").into()),
            }
        })
    }
}
