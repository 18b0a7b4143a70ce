//! The operations of the session protocol.

use std::collections::BTreeMap;
use std::path::PathBuf;

use agent_core::blocking::Session;
use agent_core::{
    Effect, Fork, Invoker, Library, Message, Reply, Role, SessionState, ToolCall, ToolResult,
    Touch, Trust,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use skill_types::{Effort, Severity};

use crate::search::Found;

const VERSION: u32 = 1;

#[derive(Deserialize)]
#[serde(tag = "op", rename_all = "snake_case")]
enum Operation {
    Start {
        session_id: Option<String>,
    },
    Poll,
    Prompt {
        text: String,
    },
    Tool(ToolCall),
    Tools {
        calls: Vec<ToolCall>,
    },
    Touch {
        paths: Vec<PathBuf>,
    },
    Skill {
        name: String,
        #[serde(alias = "arguments")]
        args: Option<String>,
    },
    Preload {
        skills: Vec<String>,
    },
    Search {
        query: String,
        limit: Option<usize>,
    },
    Permission(ToolCall),
    Approve {
        approval: String,
    },
    Decline {
        approval: String,
    },
    Requests,
    AwaitReview,
    Accept {
        improvement: String,
    },
    Reject {
        improvement: String,
    },
    Commands,
    Diagnostics,
    Mode {
        concise: Option<bool>,
        effort: Option<Effort>,
    },
    Compact,
    Clear,
    Reload,
    Trust {
        trusted: bool,
    },
    Save,
    Restore {
        state: Value,
    },
    Subagent {
        name: String,
        fork: Option<Fork>,
    },
    Close,
}

#[derive(Default, Serialize)]
pub(super) struct Answer {
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Value>,
    messages: Vec<Message>,
    effects: Vec<Effect>,
    #[serde(flatten)]
    more: Map<String, Value>,
}

impl Answer {
    pub(super) fn failure(code: &str, message: &str) -> Self {
        Self::default()
            .with("error", json!({"code": code, "message": skill_types::text::cut(message, 1000)}))
    }

    fn with(mut self, key: &str, value: impl Serialize) -> Self {
        self.more.insert(key.to_owned(), json!(value));
        self
    }
}

impl From<Reply> for Answer {
    fn from(Reply { messages, effects, errors, .. }: Reply) -> Self {
        let answer = Self { messages, effects, ..Self::default() };
        match &errors[..] {
            [] => answer,
            [first, ..] => answer.with("error", first).with("errors", &errors),
        }
    }
}

impl From<ToolResult> for Answer {
    fn from(ToolResult { content, effects, error, .. }: ToolResult) -> Self {
        let answer = Self {
            messages: vec![Message { role: Role::Tool, content }],
            effects,
            ..Self::default()
        };
        error.into_iter().fold(answer, |answer, error| answer.with("error", error))
    }
}

/// The main session, whose name is empty, and those of subagents.
pub(super) struct Sessions(BTreeMap<String, Session>);

impl Sessions {
    pub(super) fn new(library: &Library) -> Self {
        Self([(String::new(), library.blocking_session())].into())
    }

    pub(super) fn answer(&mut self, line: &[u8]) -> Answer {
        let invalid =
            |error: serde_json::Error| Answer::failure("invalid-request", &error.to_string());
        let mut request: Map<String, Value> = match serde_json::from_slice(line) {
            Ok(request) => request,
            Err(error) => {
                let message =
                    format!("a request is one JSON object on a line that ends in LF: {error}");
                return Answer::failure("invalid-request", &message);
            }
        };
        let id = request.remove("id");
        let name =
            serde_json::from_value::<Option<String>>(request.remove("session").unwrap_or_default());
        let parsed = name.and_then(|name| {
            Ok((name.unwrap_or_default(), serde_json::from_value(request.into())?))
        });
        Answer {
            id,
            ..parsed.map_or_else(invalid, |(name, operation)| self.perform(&name, operation))
        }
    }

    fn perform(&mut self, own_name: &str, operation: Operation) -> Answer {
        let is_taken =
            matches!(&operation, Operation::Subagent { name, .. } if self.0.contains_key(name));
        let Some(session) = self.0.get_mut(own_name) else {
            return Answer::failure(
                "unknown-session",
                &format!("there is no subagent named `{own_name}`"),
            );
        };
        let done = Answer::default();
        match operation {
            Operation::Start { session_id } => {
                session_id.inspect(|id| session.set_id(id));
                let scan = session.library().scan();
                let withheld: Vec<_> =
                    scan.withheld.iter().map(|path| path.to_string_lossy()).collect();
                let answer = Answer::from(session.poll())
                    .with("version", VERSION)
                    .with("tools", session.tool_definitions());
                let problems: Vec<_> = scan
                    .problems()
                    .filter(|problem| problem.severity > Severity::Note)
                    .take(100)
                    .collect();
                answer
                    .with("trusted", scan.is_trusted())
                    .with("withheld", withheld)
                    .with("diagnostics", problems)
            }
            Operation::Poll => session.poll().into(),
            Operation::Prompt { text } => session.prompt(&text).into(),
            Operation::Tool(call) => session
                .call_tool(&call)
                .map_or_else(|| session.tools_finished(&[call]).into(), Answer::from),
            Operation::Tools { calls } => session.tools_finished(&calls).into(),
            Operation::Touch { paths } => {
                let touches: Vec<_> = paths
                    .into_iter()
                    .map(|path| Touch { is_folder: path.is_dir(), path })
                    .collect();
                session.touched(&touches).into()
            }
            Operation::Skill { name, args } => {
                session.invoke(&name, &args.unwrap_or_default(), Invoker::Model).into()
            }
            Operation::Preload { skills } => session.preload(&skills).into(),
            Operation::Search { query, limit } => done.with(
                "hits",
                Vec::from_iter(
                    session.search(&query, limit.unwrap_or(10)).into_iter().map(Found::from),
                ),
            ),
            Operation::Permission(call) => done.with("permission", session.permission(&call)),
            Operation::Approve { approval } => session.approve(&approval).into(),
            Operation::Decline { approval } => session.decline(&approval).into(),
            Operation::Requests => done.with("requests", Vec::from_iter(session.open_requests())),
            Operation::AwaitReview => session.wait_for_review().into(),
            Operation::Accept { improvement } => session.accept_improvement(&improvement).into(),
            Operation::Reject { improvement } => session.reject_improvement(&improvement).into(),
            Operation::Commands => done.with("commands", session.commands()),
            Operation::Diagnostics => done.with("diagnostics", session.library().diagnostics()),
            Operation::Mode { concise, effort } => {
                concise.inspect(|concise| session.set_concise(*concise));
                effort.inspect(|effort| session.set_effort(*effort));
                session.poll().into()
            }
            Operation::Compact => session.compact().into(),
            Operation::Clear => session.clear().into(),
            Operation::Reload => session.reload().into(),
            Operation::Trust { trusted } => {
                session.library().reconfigure_blocking(|config| {
                    config.trust = if trusted { Trust::Granted } else { Trust::Denied }
                });
                session.poll().into()
            }
            Operation::Save => done.with("state", session.save()),
            Operation::Restore { state } => match SessionState::deserialize(state) {
                Ok(state) => {
                    session.restore(state);
                    session.poll().into()
                }
                Err(error) => Answer::failure("invalid-state", &error.to_string()),
            },
            Operation::Subagent { name, .. } if name.is_empty() => {
                Answer::failure("invalid-request", "a subagent needs a name")
            }
            Operation::Subagent { name, .. } if is_taken => {
                Answer::failure("invalid-request", &format!("the name `{name}` is in use"))
            }
            Operation::Subagent { name, fork } => {
                let subagent = fork.map_or_else(|| session.subagent(), |fork| session.fork(&fork));
                self.0.insert(name, subagent);
                done
            }
            Operation::Close if own_name.is_empty() => {
                Answer::failure("invalid-request", "the main session ends with its input")
            }
            Operation::Close => {
                self.0.remove(own_name);
                done
            }
        }
    }
}
