//! All that may pass between a host and a dispatcher, and reading it from JSON.

use std::fmt;

use serde::de::{IgnoredAny, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::{Map, Value};

use crate::answer::{Answer, Failure};
use crate::call::{Call, CallReply};
use crate::request::Request;

/// From the host.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(untagged)]
pub enum Input {
    /// A request, which gets exactly one answer.
    Request(Request),
    /// The reply to a call.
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
        /// The number of that call.
        call_cancelled: u64,
    },
}

/// Whom a line was for, as far as that can be read before its first fault.
#[derive(Default)]
pub(crate) struct Address {
    pub(crate) id: Option<Value>,
    pub(crate) session: Option<String>,
    /// The call that it was meant to answer.
    pub(crate) reply: Option<u64>,
}

impl Address {
    /// A host that pairs answers with requests needs the `id` back even from a broken line.
    pub(crate) fn of(json: &[u8]) -> Self {
        let mut address = Self::default();
        // What was found before the fault is all that is wanted.
        drop(serde_json::Deserializer::from_slice(json).deserialize_map(&mut address));
        address
    }
}

impl<'de> Visitor<'de> for &mut Address {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("an object")
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        while let Some(key) = object.next_key::<String>()? {
            match &*key {
                "id" => self.id = object.next_value()?,
                "session" => self.session = object.next_value::<Value>()?.as_str().map(Into::into),
                "reply" => self.reply = object.next_value::<Value>()?.as_u64(),
                _ => _ = object.next_value::<IgnoredAny>()?,
            }
        }
        Ok(())
    }
}

pub(crate) fn read(json: &[u8]) -> Result<Input, Failure> {
    let object: Map<String, Value> = serde_json::from_slice(json).map_err(|error| {
        let message = format!("a request is one JSON object on a line that ends in LF: {error}");
        Failure::invalid_request(message)
    })?;
    if !object.contains_key("op")
        && let Some(number) = object.get("reply")
    {
        let invalid =
            |error| Failure::invalid_request(format!("the reply to call {number}: {error}"));
        return CallReply::deserialize(&object).map(Input::Reply).map_err(invalid);
    }
    let invalid = |error: serde_json::Error| naming_the_wrong_key(&error.to_string(), &object);
    Request::deserialize(&object)
        .map(Input::Request)
        .map_err(invalid)
        .map_err(Failure::invalid_request)
}

/// Adds the key whose value is wrong to an error. serde does not say which it is, so each is tried
/// alone.
fn naming_the_wrong_key(error: &str, request: &Map<String, Value>) -> String {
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
