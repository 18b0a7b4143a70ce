//! What can go wrong with a server, in words for its user.

use rmcp::ServiceError;
use rmcp::service::ClientInitializeError;
#[cfg(feature = "http")]
use rmcp::transport::streamable_http_client::StreamableHttpError;
use skill_support::text::{one_line, truncate};

#[derive(Clone, Debug, thiserror::Error)]
pub(super) enum Error {
    #[error("{0}")]
    Settings(String),
    #[error("cannot start {what}: {why}")]
    Start { what: String, why: String },
    #[error("the connection failed: {0}")]
    Broken(String),
    #[error("the connection was closed")]
    Closed,
    #[error("the server did not answer within its limit `seconds` of {0}")]
    Silent(u32),
    #[error("the server went over its limit `{name}` of {value}")]
    Limit { name: &'static str, value: usize },
    #[error("the server sent the same cursor twice, so its pages would never end")]
    CursorLoop,
    #[error("the pages did not end within ten times the limit `seconds` of {0}")]
    SlowListing(u32),
    #[error("the server refused: {0}")]
    Refused(String),
    #[error("the server's answer is malformed: {0}")]
    Malformed(String),
    #[error("the server asks for input, which this client cannot give")]
    WantsInput,
    #[error("the server offers neither the skills extension nor prompts")]
    NothingOffered,
    #[error("what the server sent was discarded: {0}")]
    Mismatch(String),
    #[error("the skill has changed since it was loaded; load it again")]
    Changed,
    #[error("`{}` is not among the skill's files", brief(.0))]
    NotListed(String),
    #[error("{0} is not text")]
    NotText(String),
    #[error("the server no longer lists this prompt")]
    NoSuchPrompt,
    #[error("the argument `{name}` is missing; the prompt takes {usage}")]
    MissingArgument { name: String, usage: String },
}

impl Error {
    pub(super) fn ended() -> Self {
        Self::Broken("the server went away before it answered".into())
    }

    /// Only the innermost cause is kept: the others repeat the address, which may hold a secret.
    fn broken(error: &(dyn std::error::Error + 'static)) -> Self {
        let innermost = std::iter::successors(Some(error), |error| cause_of(*error)).last();
        Self::Broken(brief(&innermost.unwrap_or(error).to_string()))
    }
}

/// The error's source. The HTTP transport holds one that it does not give as such.
fn cause_of<'a>(
    error: &'a (dyn std::error::Error + 'static),
) -> Option<&'a (dyn std::error::Error + 'static)> {
    #[cfg(feature = "http")]
    if let Some(StreamableHttpError::<reqwest::Error>::Client(cause)) = error.downcast_ref() {
        return Some(cause);
    }
    error.source()
}

/// A server's own words, on one short line.
pub(super) fn brief(text: &str) -> String {
    one_line(truncate(text, 400)).into_owned()
}

impl From<ServiceError> for Error {
    fn from(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) => Self::Refused(brief(&error.message)),
            ServiceError::TransportClosed => Self::ended(),
            ServiceError::TransportSend(cause) => Self::broken(&*cause.error),
            ServiceError::ResponseTooLarge { max_line_length: value } => {
                Self::Limit { name: "message_bytes", value }
            }
            other => Self::Malformed(brief(&other.to_string())),
        }
    }
}

impl From<ClientInitializeError> for Error {
    fn from(error: ClientInitializeError) -> Self {
        match error {
            ClientInitializeError::ConnectionClosed(_) => Self::ended(),
            ClientInitializeError::TransportError { error, .. } => Self::broken(&*error.error),
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => (*fallback).into(),
            other => Self::Broken(brief(&other.to_string())),
        }
    }
}

impl From<serde_json::Error> for Error {
    fn from(error: serde_json::Error) -> Self {
        Self::Malformed(brief(&error.to_string()))
    }
}
