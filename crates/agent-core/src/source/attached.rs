//! Calls to a source, which end in time and survive its panics.

use std::future::poll_fn;
use std::pin::pin;
use std::sync::Arc;
use std::task::Poll;

use futures_channel::oneshot;
use skill_discovery::Limits;
use skill_types::{Authority, Diagnostic, SkillName, SkillScope};

use super::listing::{SourceSkills, failure};
use super::traits::{RemoteSkill, SkillSource, SourceError};
use super::{Backend, Source};
use crate::callbacks::SessionInfo;
use crate::threads::{catch_panic, timeout};

/// A blocking call that hangs keeps its thread, so their number has a bound.
const MAX_THREADS: usize = 256;

/// A source under its label.
pub(crate) struct Attached {
    pub(crate) label: SkillName,
    source: Source,
    /// Each thread that is in one of its calls holds a clone.
    threads: Arc<()>,
    #[cfg(feature = "tokio")]
    runtime: Option<tokio::runtime::Handle>,
}

impl Attached {
    pub(crate) fn new(label: SkillName, source: Source) -> Self {
        Self {
            label,
            source,
            threads: Arc::default(),
            #[cfg(feature = "tokio")]
            runtime: tokio::runtime::Handle::try_current().ok(),
        }
    }

    pub(crate) fn authority(&self) -> Authority {
        self.source.authority
    }

    /// Whether its listing may differ from one call to the next.
    pub(crate) fn must_be_asked(&self) -> bool {
        !matches!(self.source.backend, Backend::Memory(_)) && !self.has_label_of_scope()
    }

    pub(crate) fn has_label_of_scope(&self) -> bool {
        serde_json::from_value::<SkillScope>(self.label.as_str().into()).is_ok()
    }

    /// The listing, if it needs no waiting.
    pub(crate) fn list_now(&self, limits: &Limits) -> Option<SourceSkills> {
        let Backend::Memory(memory) = &self.source.backend else { return None };
        Some(SourceSkills::new(memory.list(), &self.label, &self.source, limits))
    }

    pub(crate) async fn list(&self, limits: &Limits) -> Result<SourceSkills, Diagnostic> {
        let listing = match &self.source.backend {
            Backend::Memory(memory) => Ok(memory.list()),
            Backend::Blocking(source) => self.on_thread(source, SkillSource::list).await,
            Backend::Async(source) => self.guard(async { source.list().await }).await,
        };
        Ok(SourceSkills::new(listing?, &self.label, &self.source, limits))
    }

    /// Whether the skill certainly has no such file.
    pub(crate) fn lacks_file(&self, uri: &str, file: &str) -> bool {
        matches!(&self.source.backend, Backend::Memory(memory) if !memory.has_file(uri, file))
    }

    pub(crate) async fn fetch(
        &self,
        uri: &str,
        arguments: &str,
        session: &SessionInfo,
    ) -> Result<RemoteSkill, Diagnostic> {
        match &self.source.backend {
            Backend::Memory(memory) => memory.fetch(uri).map_err(|it| failure(&self.label, it)),
            Backend::Blocking(source) => {
                let (uri, arguments) = (uri.to_owned(), arguments.to_owned());
                self.on_thread(source, move |source| source.fetch(&uri, &arguments)).await
            }
            Backend::Async(source) => {
                self.guard(async { source.fetch(uri, arguments, session).await }).await
            }
        }
    }

    pub(crate) async fn read(
        &self,
        uri: &str,
        version: Option<&str>,
        file: &str,
        session: &SessionInfo,
    ) -> Result<String, Diagnostic> {
        match &self.source.backend {
            Backend::Memory(memory) => {
                memory.read(uri, file).map_err(|it| failure(&self.label, it))
            }
            Backend::Blocking(source) => {
                let (uri, version, file) =
                    (uri.to_owned(), version.map(str::to_owned), file.to_owned());
                self.on_thread(source, move |it| it.read(&uri, version.as_deref(), &file)).await
            }
            Backend::Async(source) => {
                self.guard(async { source.read(uri, version, file, session).await }).await
            }
        }
    }

    /// Makes a blocking call on a thread of its own, which can be left behind if the call hangs.
    async fn on_thread<T: Send + 'static>(
        &self,
        source: &Arc<dyn SkillSource>,
        call: impl FnOnce(&dyn SkillSource) -> Result<T, SourceError> + Send + 'static,
    ) -> Result<T, Diagnostic> {
        self.guard(async {
            let (source, slot) = (Arc::clone(source), Arc::clone(&self.threads));
            if Arc::strong_count(&slot) > MAX_THREADS + 1 {
                return Err(format!("it has yet to answer {MAX_THREADS} earlier calls").into());
            }
            let (sender, answer) = oneshot::channel();
            #[cfg(feature = "tokio")]
            let runtime = tokio::runtime::Handle::try_current().ok();
            std::thread::Builder::new().name("skill-source".into()).spawn(move || {
                #[cfg(feature = "tokio")]
                let _context = runtime.as_ref().map(tokio::runtime::Handle::enter);
                let result = catch_panic(|| call(&*source)).unwrap_or_else(panicked);
                drop((source, slot));
                // Nobody is waiting after a timeout.
                drop(sender.send(result));
            })?;
            answer.await?
        })
        .await
    }

    async fn guard<T>(
        &self,
        call: impl Future<Output = Result<T, SourceError>>,
    ) -> Result<T, Diagnostic> {
        let mut call = pin!(call);
        let guarded = poll_fn(|context| {
            #[cfg(feature = "tokio")]
            let _context = self.runtime.as_ref().map(tokio::runtime::Handle::enter);
            catch_panic(|| call.as_mut().poll(context))
                .unwrap_or_else(|it| Poll::Ready(panicked(it)))
        });
        let limit = self.source.timeout;
        let late = || Err(format!("it did not answer within {limit:?}").into());
        let answer = timeout(limit, guarded).await.unwrap_or_else(late);
        answer.map_err(|error| failure(&self.label, error))
    }
}

fn panicked<T>(message: impl std::fmt::Display) -> Result<T, SourceError> {
    Err(format!("it panicked: {message}").into())
}
