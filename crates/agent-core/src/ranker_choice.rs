//! Which ranker a library uses: the host's, the word index, or that with an embedding model.

use std::path::PathBuf;
use std::sync::Arc;

use skill_discovery::Discovery;
use skill_search::{Cache, Index, Ranker};
use skill_types::settings::SearchSettings;
use skill_types::{Code, Diagnostic};

use crate::options::Options;

pub(crate) enum RankerChoice {
    FromHost(Arc<dyn Ranker>),
    BuiltIn(BuiltIn),
}

#[derive(PartialEq)]
pub(crate) struct BuiltIn {
    settings: SearchSettings,
    cache: Option<Cache>,
    home: Option<PathBuf>,
    downloads_model: bool,
}

impl RankerChoice {
    pub(crate) fn of(discovery: &Discovery, options: &Options) -> Self {
        if let Some(ranker) = &options.ranker {
            return Self::FromHost(Arc::clone(ranker));
        }
        let (config, mut settings) =
            (discovery.config(), discovery.scan().settings().search.clone());
        settings.model.take_if(|model| model.trim().is_empty());
        Self::BuiltIn(BuiltIn {
            settings,
            cache: config.cache_folder().map(Cache::new),
            home: config.home.clone(),
            downloads_model: options.downloads_model,
        })
    }

    pub(crate) fn is_same_as(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::FromHost(own), Self::FromHost(other)) => Arc::ptr_eq(own, other),
            (Self::BuiltIn(own), Self::BuiltIn(other)) => own == other,
            _ => false,
        }
    }

    pub(crate) fn is_words_alone(&self) -> bool {
        matches!(self, Self::BuiltIn(own) if own.settings.model.is_none())
    }

    /// This reads nothing yet.
    pub(crate) fn make(&self) -> Arc<dyn Ranker> {
        let own = match self {
            Self::FromHost(ranker) => return Arc::clone(ranker),
            Self::BuiltIn(own) => own,
        };
        #[cfg(feature = "embed")]
        if let Some(model) = &own.settings.model {
            return Arc::new(own.hybrid(model));
        }
        Arc::new(own.cache.clone().map(Index::with_cache).unwrap_or_default())
    }

    /// Says so if the settings name a model that this build cannot run.
    pub(crate) fn diagnostic(&self) -> Option<Diagnostic> {
        let Self::BuiltIn(own) = self else { return None };
        if cfg!(feature = "embed") {
            return None;
        }
        let model = own.settings.model.as_ref()?;
        let why = "this program was built without the feature `embed` of agent-core";
        Some(Diagnostic::new(Code::ModelFailed, format!("`{model}` is not used: {why}")))
    }
}

#[cfg(feature = "embed")]
impl BuiltIn {
    fn hybrid(&self, model: &str) -> skill_embed::Hybrid {
        let mut source = skill_embed::ModelSource::named(model, self.home.as_deref());
        if let skill_embed::ModelSource::Hub { hub, .. } = &mut source {
            hub.is_offline |= !self.downloads_model;
        }
        let mut options = skill_embed::Options::new(source);
        options.cache.clone_from(&self.cache);
        options.threads = self.settings.threads.map_or(options.threads, usize::from);
        skill_embed::Hybrid::new(options)
    }
}
