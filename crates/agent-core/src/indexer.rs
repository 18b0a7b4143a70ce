//! Keeps the search index in step with the catalog, in the background and only once it is needed.

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use futures_timer::Delay;
use skill_search::{Hit, Ranker, Status, Step, Work};
use skill_support::sync::lock;
use skill_types::{Catalog, Code, Diagnostic, SkillInfo};

use crate::ranker_choice::RankerChoice;
use crate::threads::{Signal, catch_panic, timeout};

/// How fast a slow disk reads bodies. A message waits for them only if they would be in time at
/// this rate.
const BODIES_PER_SECOND: f64 = 1500.0;

/// Names and descriptions take a fraction of this, unless the cache is on a disk that has stalled.
const MAX_FIRST_STAGE: Duration = Duration::from_secs(10);

type ReadBody = Arc<dyn Fn(&SkillInfo) -> Option<String> + Send + Sync>;

pub(crate) struct Indexer {
    state: Mutex<State>,
    changed: Signal,
    /// How many bodies the running update has read.
    bodies_read: AtomicU64,
}

struct State {
    choice: RankerChoice,
    /// The ranker of that choice.
    ranker: Arc<dyn Ranker>,
    /// The last ranker that got far enough to answer.
    answering: Option<Arc<dyn Ranker>>,
    newest: Option<(Catalog, ReadBody)>,
    /// `newest` or `ranker` has changed since the thread last looked.
    has_new_input: bool,
    is_needed: bool,
    stage: Stage,
    /// The ranker's last panic, until an update succeeds.
    failure: Option<Diagnostic>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Stage {
    Idle,
    /// Indexing names and descriptions, and reading the cache.
    WithoutBodies,
    /// Reading bodies: this many, if the ranker has said.
    Bodies(Option<usize>),
}

impl Indexer {
    pub(crate) fn new(choice: RankerChoice) -> Arc<Self> {
        let state = State {
            ranker: choice.make(),
            choice,
            answering: None,
            newest: None,
            has_new_input: false,
            is_needed: false,
            stage: Stage::Idle,
            failure: None,
        };
        Arc::new(Self { state: state.into(), changed: Signal::default(), bodies_read: 0.into() })
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    /// Hands over a new catalog, which is indexed once anything needs the index.
    pub(crate) fn follow(self: &Arc<Self>, catalog: Catalog, read_body: ReadBody) {
        let mut state = self.state();
        (state.newest, state.has_new_input) = (Some((catalog, read_body)), true);
        self.wake(&mut state);
    }

    /// Moves to another ranker if the choice has changed. The old one answers until that can.
    pub(crate) fn choose(self: &Arc<Self>, choice: RankerChoice) {
        let mut state = self.state();
        if !state.choice.is_same_as(&choice) {
            (state.ranker, state.choice, state.has_new_input) = (choice.make(), choice, true);
            self.wake(&mut state);
        }
    }

    pub(crate) fn start(self: &Arc<Self>) {
        let mut state = self.state();
        state.is_needed = true;
        self.wake(&mut state);
    }

    /// Waits until the ranker has been updated with the newest catalog.
    pub(crate) async fn wait_for_update(self: &Arc<Self>) {
        self.start();
        self.changed.wait_until(|| self.state().stage == Stage::Idle).await;
    }

    /// Waits for the update, unless that would take longer than `deadline`. Then it waits only
    /// until names and descriptions can answer.
    pub(crate) async fn wait_for_message(self: &Arc<Self>, deadline: Duration) {
        self.start();
        let max_bodies = deadline.as_secs_f64() * BODIES_PER_SECOND;
        let is_done_or_far_off = || match self.state().stage {
            Stage::Idle => true,
            Stage::Bodies(Some(bodies)) => bodies as f64 > max_bodies,
            Stage::Bodies(None) | Stage::WithoutBodies => false,
        };
        timeout(deadline, self.changed.wait_until(is_done_or_far_off)).await;
        let is_past_first_stage = || {
            let state = self.state();
            state.answering.is_some() || state.stage != Stage::WithoutBodies
        };
        timeout(MAX_FIRST_STAGE, self.changed.wait_until(is_past_first_stage)).await;
    }

    /// Waits for the update, and for whatever the ranker goes on to do in the background.
    pub(crate) async fn wait_until_idle(self: &Arc<Self>) {
        self.wait_for_update().await;
        // A ranker has no way to call back.
        while self.status().work.is_some() {
            Delay::new(Duration::from_millis(5)).await;
        }
    }

    /// Whether a query may take long enough to need a thread of its own.
    pub(crate) fn may_block(&self) -> bool {
        !self.state().choice.is_words_alone()
    }

    /// Asks the ranker as it is now. One that has never been updated has no hits.
    pub(crate) fn ask(
        &self,
        ask: impl FnOnce(&dyn Ranker) -> Vec<Hit>,
    ) -> Result<Vec<Hit>, Diagnostic> {
        let state = self.state();
        let Some(ranker) = state.answering.clone() else {
            return state.failure.clone().map_or(Ok(Vec::new()), Err);
        };
        drop(state);
        guarded(|| ask(&*ranker))
            .inspect_err(|failure| self.state().failure = Some(failure.clone()))
    }

    pub(crate) fn status(&self) -> Status {
        let state = self.state();
        let (ranker, stage) = (Arc::clone(&state.ranker), state.stage);
        let mut diagnostics = Vec::from_iter(state.failure.clone());
        diagnostics.extend(state.choice.diagnostic());
        drop(state);
        let mut status = guarded(|| ranker.status()).unwrap_or_default();
        status.diagnostics.append(&mut diagnostics);
        let indexing = |done, total| Some(Work::new(Step::Indexing, done, total));
        let done = self.bodies_read.load(Ordering::Relaxed);
        status.work = match stage {
            Stage::Idle => status.work,
            Stage::WithoutBodies | Stage::Bodies(None) => indexing(0, 0),
            Stage::Bodies(Some(total)) => indexing(done.min(total as u64), total as u64),
        };
        status
    }

    fn wake(self: &Arc<Self>, state: &mut State) {
        if state.is_needed && state.has_new_input && state.stage == Stage::Idle {
            let indexer = Arc::clone(self);
            let thread = std::thread::Builder::new().name("skill-index".into());
            if thread.spawn(move || indexer.work()).is_ok() {
                state.stage = Stage::WithoutBodies;
            }
        }
    }

    fn work(&self) {
        let mut state = self.state();
        while std::mem::take(&mut state.has_new_input)
            && let Some((catalog, read_body)) = state.newest.clone()
        {
            let ranker = Arc::clone(&state.ranker);
            state.stage = Stage::WithoutBodies;
            drop(state);
            let updated = guarded(|| self.update(&ranker, &catalog, &read_body));
            state = self.state();
            match updated {
                Ok(()) => (state.answering, state.failure) = (Some(ranker), None),
                Err(failure) => state.failure = Some(failure),
            }
        }
        state.stage = Stage::Idle;
        drop(state);
        self.changed.notify();
    }

    fn update(&self, ranker: &Arc<dyn Ranker>, catalog: &Catalog, read_body: &ReadBody) {
        let _span = tracing::debug_span!("index", skills = catalog.skills().len()).entered();
        let backlog = ranker.update_without_bodies(catalog.skills());
        self.bodies_read.store(0, Ordering::Relaxed);
        let mut state = self.state();
        state.stage = Stage::Bodies(backlog);
        if backlog.is_some() {
            state.answering = Some(Arc::clone(ranker));
        }
        drop(state);
        self.changed.notify();
        ranker.update(catalog.skills(), &|skill| {
            self.bodies_read.fetch_add(1, Ordering::Relaxed);
            read_body(skill)
        });
    }
}

/// Runs a ranker's code, which may be a host's, and turns a panic into a diagnostic.
fn guarded<T>(work: impl FnOnce() -> T) -> Result<T, Diagnostic> {
    catch_panic(work).map_err(|panic| {
        Diagnostic::new(Code::RankerFailed, format!("the ranker panicked: {panic}"))
    })
}
