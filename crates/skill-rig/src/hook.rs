//! Follows an agent's runs: edits each request, judges each call, and runs the session's tools.

use agent_core::ToolCall;
use agent_core::chat::Clearance;
use rig_agent::agent::{
    AgentHook, DispatchAction, DispatchEvent, HookContext, OutcomeAction, OutcomeEvent, RunStart,
    RunStartAction, StepEventKind,
};
use rig_core::completion::CompletionRequest;
use rig_core::effect::{EffectKind, Outcome};
use rig_core::tool::{ToolErrorKind, ToolExecutionError, ToolOutput, ToolResult};

use crate::history::{self, History};
use crate::skills::{SharedChat, Skills};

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
        let chat = self.0.chat_for_run().await?;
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
        self.0.report(&mut chat);
        let mut request = request.clone();
        history.apply(step.edits, &mut request.chat_history);
        request
    }

    fn is_own(&self, tool: &str) -> bool {
        self.0.tools.iter().any(|own| own.name == tool)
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
        match event.kind {
            EffectKind::Completion { request, stream } => {
                let request = self.edited(&chat, run, request).await;
                DispatchAction::Patch(EffectKind::Completion { request, stream: *stream })
            }
            EffectKind::ToolCall { name, args } if !self.is_own(name) => {
                match chat.lock().await.check(&call_of(name, args)).await {
                    Clearance::Refused(why) => DispatchAction::skip(why),
                    Clearance::Granted | Clearance::NotCovered => DispatchAction::Proceed,
                }
            }
            _ => DispatchAction::Proceed,
        }
    }

    async fn on_outcome(&self, run: &HookContext, event: OutcomeEvent<'_>) -> OutcomeAction {
        // Another hook may have skipped the call.
        let has_run = event.tool_result().is_some_and(ToolResult::is_success);
        let (EffectKind::ToolCall { name, args }, Some(RunsChat(chat)), true) =
            (event.kind, run.scratchpad().get(), has_run)
        else {
            return OutcomeAction::Proceed;
        };
        let mut chat = chat.lock().await;
        let Some(own) = chat.call_tool(&call_of(name, args)).await else {
            return OutcomeAction::Proceed;
        };
        self.0.report(&mut chat);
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

/// A call takes a string that holds a JSON object as that object.
fn call_of(name: &str, arguments: &str) -> ToolCall {
    ToolCall::new(name, arguments.into())
}
