//! Asks Ollama directly, since genai cannot set the size of its context.
//!
//! Ollama's default context is a few thousand tokens, and it drops the start of a longer prompt
//! without an error.

use reqwest::Url;
use serde_json::{Value, json};

use super::failure::Failure;
use crate::{ModelError, Prompt};

pub(super) const DEFAULT_ADDRESS: &str = "http://localhost:11434/";
const MIN_CONTEXT_TOKENS: usize = 4096;

pub(super) struct Ollama {
    pub(super) http: reqwest::Client,
    pub(super) address: Url,
    pub(super) model: String,
    pub(super) key: Option<String>,
}

impl Ollama {
    pub(super) async fn ask(&self, prompt: &Prompt) -> Result<String, Failure> {
        let message = |role: &str, content: &str| json!({"role": role, "content": content});
        let mut messages = vec![message("system", &prompt.system)];
        for (question, answer) in &prompt.examples {
            messages.extend([message("user", question), message("assistant", answer)]);
        }
        messages.push(message("user", &prompt.user));
        let options = json!({"num_ctx": context_tokens(prompt), "temperature": 0});
        let body =
            json!({"model": self.model, "messages": messages, "stream": false, "options": options});

        let mut request =
            self.http.post(format!("{}api/chat", self.address)).body(body.to_string());
        if let Some(key) = &self.key {
            request = request.bearer_auth(key);
        }
        let response = request.header("content-type", "application/json").send().await?;
        let (status, headers) = (response.status(), response.headers().clone());
        let body = response.text().await?;
        if !status.is_success() {
            return Err(Failure::of_status(status, &headers, &body));
        }
        let answer: Value = serde_json::from_str(&body)?;
        match answer["message"]["content"].as_str() {
            Some(text) if answer["done_reason"] != "length" => Ok(text.to_owned()),
            _ => Err(Failure::Final(ModelError::CutShort)),
        }
    }
}

/// Room for the prompt, and for an answer as long as its question. It is a power of two, since
/// Ollama loads the model again whenever the size changes.
fn context_tokens(prompt: &Prompt) -> usize {
    /// Fewer than most text has, so that other scripts than Latin fit too.
    const BYTES_PER_TOKEN: usize = 2;
    let examples: usize =
        prompt.examples.iter().map(|(question, answer)| question.len() + answer.len()).sum();
    let bytes = prompt.system.len() + examples + 2 * prompt.user.len();
    (bytes / BYTES_PER_TOKEN).next_power_of_two().max(MIN_CONTEXT_TOKENS)
}
