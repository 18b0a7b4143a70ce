//! A [`Model`] on genai.

use std::error::Error;
use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use genai::ModelIden;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, StopReason};
use genai::resolver::{AuthData, Endpoint, ProviderConfig};
use reqwest::{StatusCode, Url};
use skill_support::text::{one_line, truncate};

use crate::{Model, ModelError, Prompt};

/// How often a request is sent again when the provider is limiting requests.
const RETRIES: usize = 2;

/// Which model to ask. It has no default: nothing is sent anywhere that the user did not name.
#[derive(Clone)]
#[non_exhaustive]
pub struct ClientConfig {
    /// A provider by genai's name for it, such as `anthropic`, `gemini`, `ollama` or `openai`.
    /// Servers such as llama.cpp's are `openai` with an address.
    pub provider: String,
    /// The provider's name for the model.
    pub name: String,
    /// The API's base, such as `http://127.0.0.1:8080/v1`. Default: the provider's own.
    pub address: Option<String>,
    /// The API key. It is never taken from the environment.
    pub key: Option<String>,
    /// The deadline for one answer, retries included. Default: two minutes.
    pub timeout: Duration,
}

impl ClientConfig {
    /// A model at its provider's own address, without a key.
    pub fn new(provider: impl Into<String>, name: impl Into<String>) -> Self {
        let (provider, name) = (provider.into(), name.into());
        Self { provider, name, address: None, key: None, timeout: Duration::from_secs(120) }
    }

    /// The environment variable that usually holds the provider's key. There is none with an
    /// address, so that a provider's key does not go to another server unasked.
    pub fn usual_key_env(&self) -> Option<&'static str> {
        self.adapter().ok()?.default_key_env_name().filter(|_| self.address.is_none())
    }

    fn adapter(&self) -> Result<AdapterKind, InvalidConfig> {
        let known = AdapterKind::all().iter().copied();
        let mut named =
            known.filter(|kind| kind.as_lower_str().eq_ignore_ascii_case(&self.provider));
        named.next().ok_or_else(|| InvalidConfig::Provider(self.provider.clone()))
    }
}

/// Leaves out the key, and the address, which may hold one too.
impl fmt::Debug for ClientConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut config = f.debug_struct("ClientConfig");
        config.field("provider", &self.provider).field("name", &self.name).finish_non_exhaustive()
    }
}

/// Why no [`Client`] could be made.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum InvalidConfig {
    /// genai does not know the provider.
    #[error("unknown provider `{0}`; the providers are {known}", known = providers())]
    Provider(String),
    /// The address is no URL.
    #[error("the address `{0}` is not an http:// or https:// URL")]
    Address(String),
    /// The HTTP client could not be set up.
    #[error("no HTTP client: {0}")]
    Http(String),
}

fn providers() -> String {
    AdapterKind::all().iter().map(AdapterKind::as_lower_str).collect::<Vec<_>>().join(", ")
}

/// A model behind a provider's API. It follows no redirect, and can be called from any thread.
pub struct Client {
    genai: genai::Client,
    model: ModelIden,
    timeout: Duration,
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("model", &self.model).finish_non_exhaustive()
    }
}

impl Client {
    /// Checks the configuration, and sends nothing yet.
    ///
    /// Makes ring the process's rustls provider, unless it has one. The usual proxy variables
    /// apply, except to an address on this machine.
    pub fn new(config: ClientConfig) -> Result<Self, InvalidConfig> {
        let adapter = config.adapter()?;
        let address = config.address.as_deref().map(base_url).transpose()?;
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        // Each call has a runtime of its own, which no connection can outlive.
        let mut http = reqwest::Client::builder()
            .pool_max_idle_per_host(0)
            .redirect(reqwest::redirect::Policy::none());
        if address.as_ref().is_some_and(is_loopback) {
            http = http.no_proxy();
        }
        let provider = ProviderConfig {
            endpoint: address.map(|url| Endpoint::from_owned(url.as_str())),
            auth: Some(AuthData::from_single(config.key.unwrap_or_default())),
        };
        let genai = genai::Client::builder()
            .with_reqwest(http.build().map_err(|error| InvalidConfig::Http(root_cause(&error)))?)
            .with_chat_options(ChatOptions::default().with_normalize_reasoning_content(true))
            .append_provider_config(adapter, provider)
            .build()
            .map_err(|error| InvalidConfig::Http(error.to_string()))?;
        Ok(Self { genai, model: ModelIden::new(adapter, config.name), timeout: config.timeout })
    }

    async fn ask(&self, prompt: &Prompt) -> Result<String, ModelError> {
        let request = ChatRequest::from_user(&prompt.user).with_system(&prompt.system);
        for retries_left in (0..=RETRIES).rev() {
            let error = match self.genai.exec_chat(self.model.clone(), request.clone(), None).await
            {
                Ok(response) => {
                    return match response.stop_reason {
                        Some(StopReason::MaxTokens(_) | StopReason::ContentFilter(_)) => {
                            Err(ModelError::CutShort)
                        }
                        _ => Ok(response.into_texts().concat()),
                    };
                }
                Err(error) if error.status() == Some(StatusCode::TOO_MANY_REQUESTS) => error,
                Err(error) => return Err(failure(&error)),
            };
            let pause = retry_after(&error).unwrap_or(Duration::from_secs(1));
            if retries_left == 0 || pause >= self.timeout / 2 {
                break;
            }
            tokio::time::sleep(pause).await;
        }
        Err(ModelError::RateLimited)
    }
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

fn base_url(address: &str) -> Result<Url, InvalidConfig> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| InvalidConfig::Address(address.to_owned()))?;
    // Without the slash, genai would replace the last segment instead of adding to it.
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}

fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse().is_ok_and(|ip: IpAddr| ip.is_loopback())
}

fn retry_after(error: &genai::Error) -> Option<Duration> {
    let seconds = error.headers()?.get(reqwest::header::RETRY_AFTER)?.to_str().ok()?;
    seconds.parse().ok().map(Duration::from_secs)
}

fn failure(error: &genai::Error) -> ModelError {
    let text = match error {
        genai::Error::WebModelCall { webc_error: genai::webc::Error::Reqwest(error), .. } => {
            format!("{error}: {}", root_cause(error))
        }
        genai::Error::WebModelCall { webc_error, .. } => webc_error.to_string(),
        // Its own wording quotes the whole prompt.
        genai::Error::ChatResponseGeneration { cause, .. } => cause.clone(),
        other => other.to_string(),
    };
    ModelError::Failed(truncate(&one_line(&text), 400).to_owned())
}

fn root_cause(error: &(dyn Error + 'static)) -> String {
    let causes = std::iter::successors(Some(error), |&error| error.source());
    causes.last().unwrap_or(error).to_string()
}
