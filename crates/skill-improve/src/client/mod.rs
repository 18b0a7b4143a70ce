//! A [`Model`] behind a provider's HTTP API.

mod config;
mod failure;
mod ollama;

use std::fmt;
use std::time::Duration;

use genai::ModelIden;
use genai::adapter::AdapterKind;
use genai::chat::{ChatMessage, ChatOptions, ChatRequest, StopReason};
use genai::resolver::{AuthData, Endpoint, ProviderConfig};
use skill_support::net::is_loopback;

use self::config::base_url;
pub use self::config::{ClientConfig, InvalidConfig};
use self::failure::{Failure, root_cause};
use self::ollama::Ollama;
use crate::{Model, ModelError, Prompt};

/// How often a request is sent again when the provider is overloaded or limiting requests.
const RETRIES: u32 = 2;

/// A model behind a provider's API. It follows no redirect, and can be called from any thread.
pub struct Client {
    backend: Backend,
    name: String,
    timeout: Duration,
}

enum Backend {
    Genai(genai::Client, ModelIden),
    Ollama(Ollama),
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("model", &self.name).finish_non_exhaustive()
    }
}

impl Client {
    /// Checks the configuration, and sends nothing yet.
    ///
    /// It makes ring the process's rustls provider, unless there is one. The usual proxy variables
    /// apply, except to an address on this machine.
    ///
    /// # Errors
    ///
    /// If the provider is unknown, or the address is no HTTP URL.
    pub fn new(config: ClientConfig) -> Result<Self, InvalidConfig> {
        let adapter = config.adapter()?;
        let ClientConfig { name, key, timeout, .. } = config;
        let by_default = (adapter == AdapterKind::Ollama).then_some(ollama::DEFAULT_ADDRESS);
        let address = config.address.as_deref().or(by_default).map(base_url).transpose()?;
        let is_local = address.as_ref().and_then(|url| url.host_str()).is_some_and(is_loopback);
        let http =
            http_client(is_local).map_err(|error| InvalidConfig::Http(root_cause(&error)))?;
        if let (AdapterKind::Ollama, Some(address)) = (adapter, address.clone()) {
            let backend = Backend::Ollama(Ollama { http, address, model: name.clone(), key });
            return Ok(Self { backend, name, timeout });
        }

        let provider = ProviderConfig {
            endpoint: address.map(|url| Endpoint::from_owned(url.as_str())),
            auth: Some(AuthData::from_single(key.unwrap_or_default())),
        };
        let mut options = ChatOptions::default().with_normalize_reasoning_content(true);
        // A small model needs this to answer reliably. Many hosted ones refuse any temperature.
        if is_local {
            options = options.with_temperature(0.0);
        }
        let genai = genai::Client::builder()
            .with_reqwest(http)
            .with_chat_options(options)
            .append_provider_config(adapter, provider)
            .build()
            .map_err(|error| InvalidConfig::Http(error.to_string()))?;
        Ok(Self { backend: Backend::Genai(genai, ModelIden::new(adapter, &name)), name, timeout })
    }

    async fn ask(&self, prompt: &Prompt) -> Result<String, ModelError> {
        for attempt in 0..=RETRIES {
            let answer = match &self.backend {
                Backend::Genai(client, model) => ask_genai(client, model, prompt).await,
                Backend::Ollama(ollama) => ollama.ask(prompt).await,
            };
            let pause = match answer {
                Ok(text) => return Ok(text),
                Err(Failure::Final(error)) => return Err(error),
                Err(Failure::Busy { retry_after }) => {
                    retry_after.unwrap_or(Duration::from_secs(1 << attempt))
                }
            };
            if attempt == RETRIES || pause >= self.timeout / 2 {
                break;
            }
            tokio::time::sleep(pause).await;
        }
        Err(ModelError::RateLimited)
    }
}

async fn ask_genai(
    client: &genai::Client,
    model: &ModelIden,
    prompt: &Prompt,
) -> Result<String, Failure> {
    let mut messages = Vec::new();
    for (question, answer) in &prompt.examples {
        messages.extend([ChatMessage::user(question), ChatMessage::assistant(answer)]);
    }
    messages.push(ChatMessage::user(&prompt.user));
    let request = ChatRequest::new(messages).with_system(&prompt.system);
    let response = client.exec_chat(model.clone(), request, None).await?;
    let was_stopped = matches!(
        response.stop_reason,
        Some(StopReason::MaxTokens(_) | StopReason::ContentFilter(_))
    );
    let text = response.into_texts().concat();
    // OpenAI reports a refusal as an ordinary end, with no content.
    if was_stopped || text.is_empty() {
        return Err(Failure::Final(ModelError::CutShort));
    }
    Ok(text)
}

fn http_client(is_local: bool) -> reqwest::Result<reqwest::Client> {
    #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // Each call has a runtime of its own, which no connection can outlive.
    let http = reqwest::Client::builder()
        .pool_max_idle_per_host(0)
        .redirect(reqwest::redirect::Policy::none());
    if is_local { http.no_proxy().build() } else { http.build() }
}

impl Model for Client {
    fn complete(&self, prompt: &Prompt) -> Result<String, ModelError> {
        let call = || {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let runtime = runtime.map_err(|error| ModelError::Failed(error.to_string()))?;
            let answer = runtime
                .block_on(async { tokio::time::timeout(self.timeout, self.ask(prompt)).await });
            // A name look-up that hangs must not hold up the caller.
            runtime.shutdown_background();
            answer.unwrap_or(Err(ModelError::TimedOut))
        };
        // tokio panics if the caller's own thread is already inside a runtime.
        let outcome = std::thread::scope(|scope| scope.spawn(call).join());
        outcome.unwrap_or_else(|_| Err(ModelError::Failed("the client panicked".to_owned())))
    }
}
