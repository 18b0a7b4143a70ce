//! All that may pass between a host and a dispatcher, and reading it from JSON.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::answer::{Answer, Failure};
use crate::call::{Call, CallReply};
use crate::request::Request;

/// From the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Input {
    /// It gets exactly one answer.
    Request(Request),
    /// It answers a call.
    Reply(CallReply),
}

/// To the host. One that supplies no approver, runner or source gets only answers.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged)]
pub enum Output {
    /// The answer to a request.
    Answer(Box<Answer>),
    /// A question to the host.
    Call(Box<Call>),
    /// A call is no longer awaited, after a timeout or a `cancel`. Stop any command that it started.
    CallCancelled {
        /// Its number.
        call_cancelled: u64,
    },
}

/// JSON that is neither a request nor a reply, with what could be made out of it.
pub(crate) struct Unreadable {
    pub(crate) failure: Failure,
    pub(crate) id: Option<Value>,
    pub(crate) session: Option<String>,
    /// The call that it was meant to answer.
    pub(crate) reply: Option<u64>,
}

pub(crate) fn read(json: &[u8]) -> Result<Input, Box<Unreadable>> {
    let object: Map<String, Value> = serde_json::from_slice(json).map_err(|error| {
        let message = format!("a request is one JSON object on a line that ends in LF: {error}");
        Unreadable {
            failure: Failure::invalid_request(message),
            id: None,
            session: None,
            reply: None,
        }
    })?;
    let is_reply = object.contains_key("reply") && !object.contains_key("op");
    let input = if is_reply {
        CallReply::deserialize(&object).map(Input::Reply)
    } else {
        Request::deserialize(&object).map(Input::Request)
    };
    input.map_err(|error| {
        Box::new(Unreadable {
            failure: Failure::invalid_request(with_its_key(&error.to_string(), &object)),
            id: object.get("id").cloned(),
            session: object.get("session").and_then(Value::as_str).map(str::to_owned),
            reply: object.get("reply").and_then(Value::as_u64).filter(|_| is_reply),
        })
    })
}

/// serde does not say under which key a value is wrong, so each is tried alone.
fn with_its_key(error: &str, request: &Map<String, Value>) -> String {
    let fails_alike = |keys: &[&str]| {
        let part =
            keys.iter().filter_map(|key| Some(((*key).to_owned(), request.get(*key)?.clone())));
        Request::deserialize(Map::from_iter(part)).is_err_and(|other| other.to_string() == error)
    };
    let names_its_key = |key: &str| error.starts_with(&format!("unknown field `{key}`"));
    let culprit = request.keys().find(|key| fails_alike(&["op", key]));
    match culprit.filter(|key| !fails_alike(&["op"]) && !names_its_key(key)) {
        Some(key) => format!("`{key}`: {error}"),
        None => error.to_owned(),
    }
}
