//! Skills that are not found on disk: in the host's code or database, or on an MCP server.

pub(crate) mod attached;
pub(crate) mod listing;
pub(crate) mod memory;
pub(crate) mod traits;

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use skill_types::{Authority, SkillScope};

use self::memory::{Memory, Skill};
use self::traits::{AsyncSkillSource, SkillSource};

/// A supply of skills with its authority and its scope, for
/// [`Library::attach`](crate::Library::attach). An `Arc` of any [`SkillSource`] converts into an
/// untrusted one.
#[derive(Clone)]
pub struct Source {
    backend: Backend,
    authority: Authority,
    scope: Option<SkillScope>,
    timeout: Duration,
}

#[derive(Clone)]
enum Backend {
    Memory(Arc<Memory>),
    Blocking(Arc<dyn SkillSource>),
    Async(Arc<dyn AsyncSkillSource>),
}

impl Source {
    /// Skills that are defined in code. They have the host's authority, and are there as soon as
    /// they are attached.
    pub fn skills(skills: impl IntoIterator<Item = Skill>) -> Self {
        Self::of(Backend::Memory(Memory::new(skills).into())).with_authority(Authority::Host)
    }

    /// An untrusted source whose methods block. Each call gets a thread of its own.
    pub fn new(source: Arc<dyn SkillSource>) -> Self {
        Self::of(Backend::Blocking(source))
    }

    /// An untrusted source whose methods are async. If it is attached within a tokio runtime, its
    /// futures run in that runtime's context.
    pub fn new_async(source: Arc<dyn AsyncSkillSource>) -> Self {
        Self::of(Backend::Async(source))
    }

    /// Sets whether its skills are the host's own or untrusted.
    #[must_use]
    pub fn with_authority(self, authority: Authority) -> Self {
        Self { authority, ..self }
    }

    /// Sets its skills' priority in a clash of names and in the listing. Default: `User` with the
    /// host's authority, and otherwise `Plugin`.
    #[must_use]
    pub fn with_scope(self, scope: SkillScope) -> Self {
        Self { scope: Some(scope), ..self }
    }

    /// Sets how long one call may take before it counts as failed. Default: 60 s.
    #[must_use]
    pub fn with_timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }

    fn of(backend: Backend) -> Self {
        let timeout = Duration::from_secs(60);
        Self { backend, authority: Authority::Untrusted, scope: None, timeout }
    }

    fn scope(&self) -> SkillScope {
        self.scope.unwrap_or(match self.authority {
            Authority::Host => SkillScope::User,
            Authority::Untrusted => SkillScope::Plugin,
        })
    }
}

impl<S: SkillSource> From<Arc<S>> for Source {
    fn from(source: Arc<S>) -> Self {
        Self::new(source)
    }
}

impl From<Arc<dyn SkillSource>> for Source {
    fn from(source: Arc<dyn SkillSource>) -> Self {
        Self::new(source)
    }
}

impl fmt::Debug for Source {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut source = f.debug_struct("Source");
        source.field("authority", &self.authority).field("scope", &self.scope());
        source.finish_non_exhaustive()
    }
}
