//! The part that any agent has, with or without skills: a model and a conversation.

use std::collections::VecDeque;

use agent_core::{Reply, ToolCall, ToolDefinition};
use anyhow::{Context, Result};
use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatRequest, Tool, ToolResponse};
use genai::resolver::{AuthData, Endpoint};
use genai::{ModelIden, ModelSpec, ServiceTarget};

pub(crate) struct Model(genai::Client, ModelSpec);

impl Model {
    pub(crate) fn from_arguments(mut arguments: impl Iterator<Item = String>) -> Result<Self> {
        let name = arguments.next().context("usage: agent-loop MODEL [ADDRESS]")?;
        #[allow(
            deprecated,
            reason = "the other provider needs a C toolchain and minutes to build"
        )]
        drop(rustls::crypto::ring::default_provider().install_default());
        let (http, spec) = match arguments.next() {
            None => (reqwest::Client::builder(), name.into()),
            Some(address) => {
                let endpoint = Endpoint::from_owned(format!("{}/", address.trim_end_matches('/')));
                let model = ModelIden::new(AdapterKind::OpenAI, name);
                (
                    reqwest::Client::builder().no_proxy(),
                    ServiceTarget { endpoint, auth: AuthData::from_single("none"), model }.into(),
                )
            }
        };
        Ok(Self(genai::Client::builder().with_reqwest(http.build()?).build()?, spec))
    }
}

#[derive(Default)]
pub(crate) struct Chat {
    messages: Vec<ChatMessage>,
    unanswered: VecDeque<String>,
    /// Messages that wait for the last result of a turn, since model APIs allow none in between.
    waiting: Vec<ChatMessage>,
    last_answer: String,
}

impl Chat {
    pub(crate) fn hear(&mut self, reply: &Reply) {
        self.waiting
            .extend(reply.messages.iter().map(|message| ChatMessage::user(&message.content)));
        reply.errors.iter().for_each(|error| eprintln!("{error}"));
    }

    pub(crate) fn report(&mut self, from_subagent: &str) {
        let text = agent_core::skill_types::text::escape_for_model(from_subagent);
        self.waiting
            .push(ChatMessage::user(format!("A subagent ran that command, and reports:\n{text}")));
    }

    /// The model's next tool calls, or `None` once it has answered.
    pub(crate) async fn ask(
        &mut self,
        model: &Model,
        tools: Vec<ToolDefinition>,
    ) -> Result<Option<Vec<ToolCall>>> {
        self.messages.append(&mut self.waiting);
        let tools = tools.into_iter().map(|tool| {
            Tool::new(tool.name).with_description(tool.description).with_schema(tool.input_schema)
        });
        let request = ChatRequest::new(self.messages.clone())
            .with_tools(tools.chain(crate::tools::definitions()));
        let response = model.0.exec_chat(model.1.clone(), request, None).await?;
        self.last_answer = response.first_text().unwrap_or_default().to_owned();
        self.unanswered = response.tool_calls().iter().map(|call| call.call_id.clone()).collect();
        let calls: Vec<_> = response
            .tool_calls()
            .iter()
            .map(|call| ToolCall::new(&call.fn_name, call.fn_arguments.clone()))
            .collect();
        self.messages.push(ChatMessage::assistant(response.content));
        Ok((!calls.is_empty()).then_some(calls))
    }

    pub(crate) fn answer_next_call(&mut self, result: String) {
        self.messages
            .extend(self.unanswered.pop_front().map(|id| ToolResponse::new(id, result).into()));
    }

    pub(crate) fn last_answer(&self) -> String {
        self.last_answer.clone()
    }
}
