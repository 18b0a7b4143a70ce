//! The model that proposes improvements: from flags and the user's own settings, and nowhere else.

use std::time::Duration;

use anyhow::Context;
use skill_discovery::Settings;
use skill_improve::{Client, ClientConfig};

#[derive(clap::Args)]
#[group(id = "model-options")]
#[command(next_help_heading = "Model options (default: [model] in your own settings.toml)")]
pub(crate) struct Args {
    /// The provider, such as anthropic, gemini, ollama or openai
    #[arg(long, value_name = "NAME")]
    provider: Option<String>,
    /// The provider's name for the model
    #[arg(long, value_name = "NAME")]
    model: Option<String>,
    /// The API's base, if it is not the provider's own
    #[arg(long, value_name = "URL")]
    address: Option<String>,
    /// The environment variable that holds the key
    #[arg(long, value_name = "NAME")]
    key_env: Option<String>,
    /// Give up on an answer after this long [default: 120]
    #[arg(long, value_name = "SECONDS")]
    model_timeout: Option<u32>,
}

impl Args {
    /// Discovery has already dropped any `model` that a project set.
    pub(crate) fn client(&self, settings: &Settings) -> anyhow::Result<Client> {
        let agrees = |flag: &Option<String>, set: &Option<String>| flag.is_none() || flag == set;
        // A stored key is for the stored provider and address alone.
        let stored = settings
            .model
            .clone()
            .filter(|set| set.provider.is_none() || agrees(&self.provider, &set.provider));
        let stored = stored.unwrap_or_default();
        let stored_key_env = stored.key_env.filter(|_| agrees(&self.address, &stored.address));

        let named =
            self.provider.clone().or(stored.provider).zip(self.model.clone().or(stored.name));
        let (provider, name) = named.context(
            "no model is configured: pass --provider and --model, or set `provider` and `name` \
             under [model] in your own settings.toml",
        )?;
        let mut config = ClientConfig::new(provider, name);
        config.address = self.address.clone().or(stored.address);
        let key_env = self.key_env.clone().or(stored_key_env);
        if let Some(variable) = key_env.as_deref().or(config.usual_key_env()) {
            let key = std::env::var(variable).ok();
            config.key =
                Some(key.with_context(|| format!("the model's key is not in ${variable}"))?);
        }
        if let Some(seconds) = self.model_timeout {
            config.timeout = Duration::from_secs(seconds.into());
        }
        Ok(Client::new(config)?)
    }
}
