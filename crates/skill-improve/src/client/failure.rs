//! Tells the failures of a provider that may pass from those that will not.

use std::error::Error;
use std::time::Duration;

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use skill_support::text::{one_line, truncate};

use crate::ModelError;

/// Why one request gave no answer.
pub(super) enum Failure {
    /// The service is overloaded or is limiting requests. It may say how long to wait.
    Busy { retry_after: Option<Duration> },
    /// Sending the request again would not help.
    Final(ModelError),
}

impl Failure {
    pub(super) fn of_status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        let seconds = headers.get(RETRY_AFTER).and_then(|value| value.to_str().ok()?.parse().ok());
        let retry_after = seconds.map(Duration::from_secs);
        // Some providers report an empty account with the status of a rate limit. A real rate
        // limit may mention billing too, but it says when to come back.
        let lower = body.to_lowercase();
        let mentions_money = ["insufficient", "billing", "credit", "balance"]
            .iter()
            .any(|word| lower.contains(word));
        let says_when = retry_after.is_some()
            || ["retrydelay", "try again in"].iter().any(|hint| lower.contains(hint));
        match status.as_u16() {
            429 if !mentions_money || says_when => Self::Busy { retry_after },
            // Anthropic's status for overload is 529.
            502..=504 | 529 => Self::Busy { retry_after },
            400 if lower.contains("\"content_filter\"") => Self::Final(ModelError::CutShort),
            _ => Self::in_words(&format!("{status}: {body}")),
        }
    }

    fn in_words(text: &str) -> Self {
        Self::Final(ModelError::Failed(truncate(&one_line(text), 400).to_owned()))
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::in_words(&format!("{error}: {}", root_cause(&error)))
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::in_words(&format!("the answer is not JSON: {error}"))
    }
}

impl From<genai::Error> for Failure {
    fn from(error: genai::Error) -> Self {
        use genai::webc::Error::{Reqwest, ResponseFailedStatus};
        match error {
            genai::Error::WebModelCall { webc_error, .. } => match webc_error {
                ResponseFailedStatus { status, body, headers } => {
                    Self::of_status(status, &headers, &body)
                }
                Reqwest(error) => error.into(),
                other => Self::in_words(&other.to_string()),
            },
            // Gemini sends no content at all when it stops a prompt or an answer. genai passes
            // that on only as text.
            genai::Error::ChatResponseGeneration { cause, .. }
                if cause.contains("finishReason") =>
            {
                Self::Final(ModelError::CutShort)
            }
            // The error's own wording quotes the whole prompt.
            genai::Error::ChatResponseGeneration { cause, .. } => Self::in_words(&cause),
            other => Self::in_words(&other.to_string()),
        }
    }
}

pub(super) fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.last().unwrap_or(error).to_string()
}
