//! Which model to ask, and where.

use std::fmt;
use std::time::Duration;

use genai::adapter::AdapterKind;
use reqwest::Url;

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

    pub(super) fn adapter(&self) -> Result<AdapterKind, InvalidConfig> {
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

/// Why no [`Client`](crate::Client) could be made.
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

pub(super) fn base_url(address: &str) -> Result<Url, InvalidConfig> {
    let url = Url::parse(address).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let mut url = url.ok_or_else(|| InvalidConfig::Address(address.to_owned()))?;
    // Without the slash, genai would replace the last segment instead of adding to it.
    url.set_path(&format!("{}/", url.path().trim_end_matches('/')));
    Ok(url)
}
