//! Carries out one request on one session.

use std::sync::Arc;

use agent_core::skill_types::Code;
use agent_core::{
    Effect, Fork, Invoker, Library, Reply, SchemaStyle, Session, Severity, SkillState, ToolCall,
};
use serde_json::json;
use tokio::sync::watch;

use crate::answer::{Answer, Failure, Tool, duration};
use crate::callbacks::Calls;
use crate::json::state_from;
use crate::library_operations::{self, blocking};
use crate::open::Open;
use crate::request::Operation;
use crate::skills::{Found, Ranking, SkillEntry, Why};

/// The most diagnostics that `start` reports. `diagnostics` has them all.
const MAX_DIAGNOSTICS: usize = 100;

/// A session, with the way in which its host wants to be answered.
pub(crate) struct OpenSession {
    pub(crate) session: Session,
    /// All the options that it was given, without any state.
    options: Arc<Open>,
    /// It is never sent to. Whoever waits for this session learns from it that it was closed.
    pub(crate) is_open: watch::Sender<()>,
}

/// What one request may act on.
pub(crate) struct RequestTarget<'a> {
    pub(crate) library: &'a Library,
    pub(crate) calls: &'a Arc<Calls>,
    pub(crate) name: &'a str,
    pub(crate) slot: &'a mut Option<OpenSession>,
    /// For the subagent that the request opens.
    pub(crate) child: Option<&'a mut Option<OpenSession>>,
}

pub(crate) fn unknown_session(name: &str) -> Failure {
    Failure::new("unknown-session", format!("there is no session named `{name}`"))
}

fn name_in_use(name: &str) -> Failure {
    Failure::invalid_request(format!("the name `{name}` is in use"))
}

impl RequestTarget<'_> {
    pub(crate) async fn perform(mut self, operation: Operation) -> Answer {
        self.try_perform(operation).await.unwrap_or_else(Answer::from)
    }

    async fn try_perform(&mut self, operation: Operation) -> Result<Answer, Failure> {
        let open_session = match (self.slot.as_mut(), &operation) {
            (Some(_), Operation::Open(_)) => return Err(name_in_use(self.name)),
            (None, Operation::Open(open)) => return self.start(Open::clone(open)).await,
            (None, _) => return Err(unknown_session(self.name)),
            (Some(open_session), _) => open_session,
        };
        match operation {
            Operation::Start(open) => return self.start(*open).await,
            Operation::Subagent { name, fork } => {
                let child = self.child.as_mut().filter(|child| child.is_none());
                **child.ok_or_else(|| name_in_use(&name))? =
                    Some(open_session.subagent(&name, fork.as_deref()));
                return Ok(Answer::default());
            }
            Operation::Close {} => {
                *self.slot = None;
                return Ok(Answer::default());
            }
            Operation::Trust { trusted, store } => {
                library_operations::trust(self.library, trusted, store).await?;
            }
            Operation::Configure(change) => {
                library_operations::configure(self.library, *change).await?;
            }
            Operation::Attach(source) => {
                let diagnostics = library_operations::attach(self.library, source, self.calls)?;
                let answer = open_session.answer(Operation::Poll {}).await?;
                return Ok(Answer { diagnostics: Some(diagnostics), ..answer });
            }
            Operation::Detach { label } => self.library.detach(&label),
            Operation::WaitForSources { seconds } => {
                self.library.wait_for_sources(duration("seconds", seconds)?).await;
                return Ok(Answer {
                    awaited: Some(self.library.awaited_sources()),
                    ..Answer::default()
                });
            }
            Operation::WaitForIndex { seconds } => {
                let indexed = self.library.wait_for_index(duration("seconds", seconds)?).await;
                return Ok(Answer {
                    indexed: Some(indexed),
                    diagnostics: Some(self.library.index_status().diagnostics),
                    ..Answer::default()
                });
            }
            event => return open_session.answer(event).await,
        }
        open_session.answer(Operation::Poll {}).await
    }

    /// Opens the session, or adds to the options of one that is open. A failure leaves it as it was.
    async fn start(&mut self, mut open: Open) -> Result<Answer, Failure> {
        let mut state = open.state.take().map(state_from).transpose()?;
        let old = self.slot.as_ref();
        let (goes_on, id) = (old.is_some() && state.is_none(), open.session_id.clone());
        let keeps_session = old.filter(|_| !open.needs_new_session());
        if let Some(old) = old {
            open = open.merged_with(&old.options)?;
        }
        let mut session = match keeps_session {
            Some(old) => old.session.clone(),
            None if old.is_some_and(|old| old.session.info().is_subagent) => {
                return Err(Failure::invalid_option("a subagent has its parent's options"));
            }
            None => {
                state = state.or(old.map(|old| old.session.save()));
                let options =
                    open.clone().into_options(self.name, self.library.options(), self.calls)?;
                self.library.session_with(options).await?
            }
        };
        if let Some(state) = state {
            session.restore(state).await;
        }
        if let Some(id) = id {
            session.set_id(&id);
        }
        let is_open = self.slot.take().map(|old| old.is_open).unwrap_or_default();
        let mut answer = self
            .slot
            .insert(OpenSession { session, options: open.into(), is_open })
            .answer_start()
            .await?;
        if goes_on {
            // The host still has the hooks that it registered.
            answer.effects.retain(|effect| !matches!(effect, Effect::HooksRestored { .. }));
        }
        Ok(answer)
    }
}

impl OpenSession {
    pub(crate) fn new(session: Session) -> Self {
        Self { session, options: Arc::default(), is_open: watch::Sender::default() }
    }

    pub(crate) fn with_options(session: Session, options: Open) -> Self {
        Self { options: options.into(), ..Self::new(session) }
    }

    fn subagent(&self, name: &str, fork: Option<&Fork>) -> Self {
        let mut session = match fork {
            Some(fork) => self.session.fork(fork),
            None => self.session.subagent(),
        };
        session.set_name(name);
        Self { options: Arc::clone(&self.options), ..Self::new(session) }
    }

    async fn answer_start(&mut self) -> Result<Answer, Failure> {
        let answer = self.answer(Operation::Poll {}).await?;
        let scan = self.session.library().scan();
        let (mut diagnostics, mut withheld) = (Vec::new(), Vec::new());
        // What did not load may be a skill that this session must not hear of.
        if !self.session.has_narrowed_view() {
            diagnostics.extend(
                scan.load_diagnostics()
                    .filter(|it| it.severity > Severity::Note)
                    .take(MAX_DIAGNOSTICS),
            );
            withheld.extend(scan.withheld.iter().map(|path| path.to_string_lossy().into_owned()));
        }
        if self.options.skill_tool == Some(false) {
            let unreachable =
                self.session.diagnostics().into_iter().filter(|it| it.code == Code::NoPath);
            diagnostics.extend(unreachable.take(MAX_DIAGNOSTICS));
        }
        Ok(Answer {
            version: Some(crate::VERSION),
            tools: Some(self.tools(None)),
            trusted: Some(scan.is_trusted()),
            withheld: Some(withheld),
            diagnostics: Some(diagnostics),
            ..answer
        })
    }

    /// The events of a conversation.
    async fn answer(&mut self, operation: Operation) -> Result<Answer, Failure> {
        let session = &mut self.session;
        let mut reply = match operation {
            Operation::Poll {} => session.poll().await,
            Operation::Prompt { text } => session.prompt(text).await,
            Operation::Tool(call) => {
                let call = ToolCall::from(call);
                match session.call_tool(&call).await {
                    Some(result) => return Ok(result.into()),
                    None => session.tools_finished(vec![call]).await,
                }
            }
            Operation::Tools { calls } => {
                session.tools_finished(calls.into_iter().map(ToolCall::from).collect()).await
            }
            Operation::Touch { paths } => session.touched_paths(paths).await,
            Operation::Skill { name, file: Some(file), .. } if !file.is_empty() => {
                let call = ToolCall::new("skill", json!({"name": name, "file": file}));
                let no_tool = || Failure::invalid_request("this session has no `skill` tool");
                return Ok(session.call_tool(&call).await.ok_or_else(no_tool)?.into());
            }
            Operation::Skill { name, args, invoker, .. } => {
                let (args, invoker) = (args.unwrap_or_default(), invoker.unwrap_or(Invoker::Model));
                return Ok(session.invoke(&name, &args, invoker).await.into());
            }
            Operation::Preload { skills } => session.preload(&skills).await,
            Operation::Approve { approval } => session.approve(&approval).await,
            Operation::Decline { approval } => session.decline(&approval).await,
            Operation::Assistant { text } => {
                session.assistant_said(&text);
                Reply::default()
            }
            Operation::AwaitReview {} => session.wait_for_review().await,
            Operation::Accept { improvement } => session.accept_improvement(&improvement).await,
            Operation::Reject { improvement } => session.reject_improvement(&improvement).await,
            Operation::Mode { concise, effort } => {
                if let Some(is_concise) = concise {
                    session.set_concise(is_concise);
                }
                if let Some(effort) = effort {
                    session.set_effort(effort);
                }
                session.poll().await
            }
            Operation::Unload { name } => session.unload(&name).map(|()| Reply::default())?,
            Operation::Context { texts } => session.context(texts).await,
            Operation::Compact {} => session.compact().await,
            Operation::Clear {} => session.clear().await,
            Operation::Reload { source: None } => session.reload().await,
            Operation::Reload { source: Some(label) } => {
                session.library().reload_source(&label);
                session.poll().await
            }
            Operation::Restore { state } => {
                session.restore(state_from(state)?).await;
                session.poll().await
            }
            question => return self.look_up(question).await,
        };
        if self.options.join == Some(true) {
            reply.messages = Vec::from_iter(reply.joined());
        }
        Ok(reply.into())
    }

    /// The questions that bring no messages.
    async fn look_up(&mut self, question: Operation) -> Result<Answer, Failure> {
        let mut answer = Answer::default();
        if matches!(
            question,
            Operation::Commands {}
                | Operation::Skills {}
                | Operation::Listing {}
                | Operation::Diagnostics {}
        ) {
            self.session.catch_up().await;
        }
        let session = &mut self.session;
        match question {
            Operation::Render { name, args, invoker } => {
                let (args, invoker) = (args.unwrap_or_default(), invoker.unwrap_or(Invoker::Model));
                answer.text = Some(session.render(&name, &args, invoker).await?);
            }
            Operation::Listing {} => {
                answer.text = Some(session.listing().unwrap_or_default());
                answer.report = Some(session.listing_report());
            }
            Operation::Search { query, limit } => {
                let hits = session.search(&query, limit.unwrap_or(10)).await;
                answer.hits = Some(hits.iter().map(|hit| Found::new(hit, session)).collect());
            }
            Operation::Permission(call) => {
                answer.permission = Some(session.permission(&call.into()).await.into());
            }
            Operation::Requests {} => {
                answer.requests = Some(session.open_requests().cloned().collect());
                answer.unapproved_remote_skill = session.unapproved_remote_skill().cloned();
            }
            Operation::Commands {} => answer.commands = Some(session.commands()),
            Operation::Skills {} => {
                let mut statuses = session.statuses();
                statuses.retain(|status| !matches!(status.state, SkillState::Shadowed { .. }));
                answer.skills =
                    Some(statuses.iter().map(|it| SkillEntry::new(it, session)).collect());
            }
            Operation::Why { name } => {
                answer.why = Some(Why::new(session.why(&name).await, session));
            }
            Operation::Trial { name, query } => {
                answer.trial = Some(Ranking::new(&session.trial(&name, &query).await?, session));
            }
            Operation::ToolDefinitions { schema } => {
                answer.tools = Some(self.tools(schema));
            }
            Operation::Diagnostics {} => {
                answer.diagnostics = Some(session.diagnostics());
                if !session.has_narrowed_view() {
                    let library = session.library().clone();
                    answer.unread_vendors = Some(blocking(move || library.unread_vendors()).await?);
                }
            }
            Operation::Save {} => {
                let state = serde_json::to_value(session.save());
                answer.state = Some(state.map_err(|error| Failure::new("invalid-state", error))?);
            }
            _ => return Err(Failure::invalid_request("this operation is not for a session")),
        }
        Ok(answer)
    }

    fn tools(&self, style: Option<SchemaStyle>) -> Vec<Tool> {
        let style = style.or(self.options.schema).unwrap_or_default();
        self.session.tool_definitions_in(style).into_iter().map(Tool::from).collect()
    }
}
