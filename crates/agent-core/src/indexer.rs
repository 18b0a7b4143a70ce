//! Keeps the search index in step with the catalog, in the background and only once it is needed.

use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use skill_discovery::Limits;
use skill_search::Ranker;
use skill_types::{Catalog, SkillInfo};

use crate::threads::lock;

pub(crate) struct Indexer {
    ranker: Arc<dyn Ranker>,
    limits: Limits,
    progress: Mutex<Progress>,
    caught_up: Condvar,
}

#[derive(Default)]
struct Progress {
    /// The newest catalog, until a thread takes it up.
    next: Option<Catalog>,
    is_needed: bool,
    is_working: bool,
    was_built: bool,
}

impl Indexer {
    pub(crate) fn new(ranker: Arc<dyn Ranker>, limits: Limits) -> Arc<Self> {
        Arc::new(Self { ranker, limits, progress: Mutex::default(), caught_up: Condvar::new() })
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    pub(crate) fn follow(self: &Arc<Self>, catalog: Catalog) {
        let mut progress = self.progress();
        progress.next = Some(catalog);
        self.wake(&mut progress);
    }

    pub(crate) fn start(self: &Arc<Self>) {
        let mut progress = self.progress();
        progress.is_needed = true;
        self.wake(&mut progress);
    }

    /// The ranker, once it is current or the time is up. `None` if it has never been built.
    pub(crate) fn ready_within(self: &Arc<Self>, patience: Duration) -> Option<&dyn Ranker> {
        self.start();
        let waited = self
            .caught_up
            .wait_timeout_while(self.progress(), patience, |progress| progress.is_working);
        waited.unwrap_or_else(PoisonError::into_inner).0.was_built.then_some(&*self.ranker)
    }

    fn wake(self: &Arc<Self>, progress: &mut Progress) {
        if progress.is_needed && progress.next.is_some() && !progress.is_working {
            let indexer = Arc::clone(self);
            progress.is_working = std::thread::Builder::new()
                .name("skill-index".into())
                .spawn(move || indexer.work())
                .is_ok();
        }
    }

    fn work(&self) {
        let mut progress = self.progress();
        while let Some(catalog) = progress.next.take() {
            drop(progress);
            let _span = tracing::debug_span!("index", skills = catalog.skills().len()).entered();
            // A host's ranker that panics must not leave searches waiting for ever.
            let update = std::panic::AssertUnwindSafe(|| {
                self.ranker.update(catalog.skills(), &|skill| self.body(skill));
            });
            let is_built = std::panic::catch_unwind(update).is_ok();
            progress = self.progress();
            progress.was_built |= is_built;
        }
        progress.is_working = false;
        self.caught_up.notify_all();
    }

    fn body(&self, skill: &SkillInfo) -> Option<String> {
        let file = skill_discovery::read_skill_file(skill, &self.limits).ok()?;
        Some(String::from(&*skill_parse::parse_body(&file.bytes, &self.limits.file).ok()?))
    }
}
