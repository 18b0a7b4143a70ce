//! Follows an agent's runs: edits each request, judges each call, and runs the session's tools.

use agent_core::ToolCall;
use agent_core::chat::{Chat, Clearance};
use rig_agent::agent::{
    AgentHook, DispatchAction, DispatchEvent, HookContext, OutcomeAction, OutcomeEvent, RunStart,
    RunStartAction, StepEventKind,
};
use rig_core::completion::CompletionRequest;
use rig_core::effect::{EffectKind, Outcome};
use rig_core::tool::{ToolErrorKind, ToolExecutionError, ToolOutput, ToolResult};

use crate::history::{self, History};
use crate::skills::{SharedChat, Skills};

/// What the session's tools return, until the hook replaces it.
pub(crate) const STAND_IN_RESULT: &str = "This tool needs the hook of its skills.";
/// The kind of the entries that hold a chat's state in a run that may be paused.
const STATE_ENTRY: &str = "skillgate";

pub(crate) struct Hook(pub(crate) Skills);

/// In the run's scratchpad.
#[derive(Clone)]
struct RunsChat(SharedChat);

/// The text of the user's new message, in the scratchpad until the chat has had it.
#[derive(Clone)]
struct Prompt(String);

impl Hook {
    async fn chat(&self, run: &HookContext) -> Result<SharedChat, agent_core::Error> {
        if let Some(RunsChat(chat)) = run.scratchpad().get() {
            return Ok(chat);
        }
        let resumed =
            run.last_entry(STATE_ENTRY).and_then(|it| serde_json::from_value(it.value).ok());
        let chat = self.0.chat_for_run(resumed).await?;
        self.0.note_start(run.run_id()).await;
        run.scratchpad().insert(RunsChat(chat.clone()));
        Ok(chat)
    }

    async fn edited(
        &self,
        chat: &SharedChat,
        run: &HookContext,
        request: &CompletionRequest,
    ) -> CompletionRequest {
        let history = History::of(&request.chat_history);
        let prompt = run.scratchpad().remove().and_then(|Prompt(text)| history.index_of(&text));
        let mut chat = chat.lock().await;
        let step = chat.step(&history.entries, prompt).await;
        self.0.report(&mut chat, &step.effects);
        if prompt.is_some() || !step.effects.is_empty() {
            keep_state(&chat, run);
        }
        let mut request = request.clone();
        history.apply(step.edits, &mut request.chat_history);
        request
    }

    async fn judge(&self, chat: &SharedChat, name: &str, arguments: &str) -> DispatchAction {
        let mut chat = chat.lock().await;
        // A run that was put together by hand shows its history only with its next request.
        if !chat.has_begun() {
            return DispatchAction::skip(
                "This call was not run, since the run was paused. Repeat it.",
            );
        }
        if self.is_own(name) {
            return DispatchAction::Proceed;
        }
        let clearance = chat.check(&call_of(name, arguments)).await;
        self.0.report(&mut chat, &[]);
        match clearance {
            Clearance::Refused(why) => DispatchAction::skip(why),
            Clearance::Granted | Clearance::NotCovered => DispatchAction::Proceed,
        }
    }

    fn is_own(&self, tool: &str) -> bool {
        self.0.definitions.iter().any(|own| own.name == tool)
    }
}

impl AgentHook for Hook {
    async fn on_run_start(&self, run: &HookContext, start: RunStart<'_>) -> RunStartAction {
        if let Some(text) = history::users_text(start.prompt) {
            run.scratchpad().insert(Prompt(text.to_owned()));
        }
        RunStartAction::Continue
    }

    async fn on_dispatch(&self, run: &HookContext, event: DispatchEvent<'_>) -> DispatchAction {
        let chat = match self.chat(run).await {
            Ok(chat) => chat,
            Err(error) => return DispatchAction::stop(error.to_string()),
        };
        if self.0.is_overtaken(run.run_id()).await {
            return DispatchAction::stop("another run has started in the same conversation");
        }
        match event.kind {
            EffectKind::Completion { request, stream } => {
                let request = self.edited(&chat, run, request).await;
                DispatchAction::Patch(EffectKind::Completion { request, stream: *stream })
            }
            EffectKind::ToolCall { name, args } => self.judge(&chat, name, args).await,
            _ => DispatchAction::Proceed,
        }
    }

    async fn on_outcome(&self, run: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        let (EffectKind::ToolCall { name, args }, Some(RunsChat(chat))) =
            (event.kind, run.scratchpad().get())
        else {
            return OutcomeAction::Proceed;
        };
        // Another hook may have skipped the call.
        let Some(result) = event.tool_result().filter(|it| it.is_success() && self.is_own(name))
        else {
            return OutcomeAction::Proceed;
        };
        if result.output().as_text() != Some(STAND_IN_RESULT) {
            self.0.report_unguarded(&format!(
                "another tool or a hook has taken the place of `{name}`"
            ));
            return OutcomeAction::Proceed;
        }
        let mut chat = chat.lock().await;
        let Some(own) = chat.call_tool(&call_of(name, args)).await else {
            return OutcomeAction::Proceed;
        };
        self.0.report(&mut chat, &own.effects);
        keep_state(&chat, run);
        let result = match own.error {
            None => ToolResult::success(ToolOutput::text(own.content)),
            Some(error) => ToolResult::failed(
                ToolExecutionError::new(ToolErrorKind::Other, error.to_string())
                    .with_model_feedback(own.content),
            ),
        };
        OutcomeAction::Replace(Ok(Outcome::ToolResult { result }))
    }

    fn observes(&self, kind: StepEventKind) -> bool {
        use StepEventKind::{CompletionDispatch, RunStart, ToolDispatch};
        matches!(kind, RunStart | CompletionDispatch | ToolDispatch)
    }
}

impl Skills {
    /// Whether a skill's `allowed-tools` covers the tool call that is being dispatched. A hook of
    /// your own that asks the user can then spare them the question.
    pub async fn is_granted(run: &HookContext, event: &DispatchEvent<'_>) -> bool {
        let (EffectKind::ToolCall { name, args }, Some(RunsChat(chat))) =
            (event.kind, run.scratchpad().get())
        else {
            return false;
        };
        chat.lock().await.check(&call_of(name, args)).await == Clearance::Granted
    }
}

fn keep_state(chat: &Chat, run: &HookContext) {
    // Without an entry, a resumed run goes by its history.
    drop(run.append_entry(STATE_ENTRY, &chat.save()));
}

/// A call takes a string that holds a JSON object as that object.
fn call_of(name: &str, arguments: &str) -> ToolCall {
    ToolCall::new(name, arguments.into())
}
