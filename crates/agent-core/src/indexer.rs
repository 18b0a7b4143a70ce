//! Keeps the search index in step with the catalog, in the background and only once it is needed.

use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use skill_search::{Hit, Ranker};
use skill_types::{Catalog, Code, Diagnostic, SkillInfo};

use crate::threads::{Signal, catch_panic, lock, timeout};

type ReadBody = Box<dyn Fn(&SkillInfo) -> Option<String> + Send + Sync>;

pub(crate) struct Indexer {
    ranker: Arc<dyn Ranker>,
    progress: Mutex<Progress>,
    caught_up: Signal,
}

#[derive(Default)]
struct Progress {
    /// The newest catalog, until a thread takes it up.
    next: Option<(Catalog, ReadBody)>,
    is_needed: bool,
    is_working: bool,
    was_built: bool,
    /// The ranker's last panic, until an update succeeds.
    failure: Option<Diagnostic>,
}

impl Indexer {
    pub(crate) fn new(ranker: Arc<dyn Ranker>) -> Arc<Self> {
        Arc::new(Self { ranker, progress: Mutex::default(), caught_up: Signal::default() })
    }

    fn progress(&self) -> MutexGuard<'_, Progress> {
        lock(&self.progress)
    }

    pub(crate) fn follow(self: &Arc<Self>, catalog: Catalog, read_body: ReadBody) {
        let mut progress = self.progress();
        progress.next = Some((catalog, read_body));
        self.wake(&mut progress);
    }

    pub(crate) fn start(self: &Arc<Self>) {
        let mut progress = self.progress();
        progress.is_needed = true;
        self.wake(&mut progress);
    }

    /// Waits until the index is current or the time is up.
    pub(crate) async fn catch_up(self: &Arc<Self>, limit: Duration) {
        self.start();
        timeout(limit, self.caught_up.wait_until(|| !self.progress().is_working)).await;
    }

    /// Asks the ranker as it is now. One that has never been built has no hits.
    pub(crate) fn ask(
        &self,
        ask: impl FnOnce(&dyn Ranker) -> Vec<Hit>,
    ) -> Result<Vec<Hit>, Diagnostic> {
        let progress = self.progress();
        if !progress.was_built {
            return progress.failure.clone().map_or(Ok(Vec::new()), Err);
        }
        drop(progress);
        let hits = catch_panic(|| ask(&*self.ranker)).map_err(|panic| panicked(&panic));
        hits.inspect_err(|failure| self.progress().failure = Some(failure.clone()))
    }

    pub(crate) fn failure(&self) -> Option<Diagnostic> {
        self.progress().failure.clone()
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
        while let Some((catalog, read_body)) = progress.next.take() {
            drop(progress);
            let _span = tracing::debug_span!("index", skills = catalog.skills().len()).entered();
            let updated = catch_panic(|| self.ranker.update(catalog.skills(), &*read_body));
            progress = self.progress();
            progress.was_built |= updated.is_ok();
            progress.failure = updated.err().map(|panic| panicked(&panic));
        }
        progress.is_working = false;
        drop(progress);
        self.caught_up.notify();
    }
}

fn panicked(message: &str) -> Diagnostic {
    Diagnostic::new(Code::RankerFailed, format!("the ranker panicked: {message}"))
}
