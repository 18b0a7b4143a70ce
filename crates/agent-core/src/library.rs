//! The skills of one project, kept current and shared by its sessions.

use std::collections::BTreeMap;
use std::fmt;
use std::path::PathBuf;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use discovery_tracker::Roster;
use skill_discovery::{Config, Discovery, Limits, Scan};
use skill_types::{Diagnostic, SkillName};
use tokio::sync::watch;

use crate::indexer::Indexer;
use crate::session::unblock;
use crate::{Options, Session, SkillSource, blocking, source};

/// The skills of one project, from every source. Clones share them, and sessions see each change
/// at their next event.
#[derive(Clone)]
pub struct Library(pub(crate) Arc<Shared>);

pub(crate) struct Shared {
    pub(crate) options: Options,
    pub(crate) indexer: Arc<Indexer>,
    /// Held over disk work. Sessions read `published` instead.
    discovery: Mutex<Discovery>,
    sources: Mutex<Sources>,
    answered: Condvar,
    pub(crate) published: watch::Sender<Arc<Snapshot>>,
    #[cfg(feature = "watch")]
    watcher: std::sync::OnceLock<skill_discovery::WatchHandle>,
}

/// What sessions see at one moment.
#[derive(Debug)]
pub(crate) struct Snapshot {
    pub(crate) scan: Scan,
    pub(crate) roster: Roster,
    pub(crate) limits: Limits,
    pub(crate) home: Option<PathBuf>,
}

#[derive(Default)]
struct Sources {
    attached: BTreeMap<SkillName, Arc<dyn SkillSource>>,
    /// For each source that is being listed, the number of the newest request.
    awaited: BTreeMap<SkillName, u64>,
    requests: u64,
}

pub(crate) fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Snapshot {
    fn of(discovery: &Discovery, roster: Roster) -> Arc<Self> {
        let Config { limits, home, .. } = discovery.config();
        Arc::new(Self {
            scan: discovery.scan().clone(),
            roster,
            limits: *limits,
            home: home.clone(),
        })
    }
}

impl Library {
    /// Finds the skills. This cannot fail: what did not load is in [`diagnostics`](Self::diagnostics).
    pub async fn open(config: Config, options: Options) -> Self {
        unblock(move || Self::open_blocking(config, options)).await
    }

    /// [`open`](Self::open), on the calling thread.
    pub fn open_blocking(config: Config, options: Options) -> Self {
        let ranker =
            options.ranker.clone().unwrap_or_else(|| Arc::new(skill_search::Index::default()));
        let indexer = Indexer::new(ranker, config.limits);
        let discovery = Discovery::new(config);
        let catalog = discovery.scan().catalog.clone();
        indexer.follow(catalog.clone());
        let library = Self(Arc::new(Shared {
            published: watch::Sender::new(Snapshot::of(&discovery, catalog.into())),
            discovery: discovery.into(),
            sources: Mutex::default(),
            answered: Condvar::new(),
            #[cfg(feature = "watch")]
            watcher: std::sync::OnceLock::new(),
            options,
            indexer,
        }));
        #[cfg(feature = "watch")]
        if library.0.options.watch {
            library.watch();
        }
        library
    }

    /// A new session. It reads no file and takes little memory.
    pub fn session(&self) -> Session {
        self.blocking_session().into()
    }

    /// A new session that does its disk work on the calling thread.
    pub fn blocking_session(&self) -> blocking::Session {
        blocking::Session::new(self.clone())
    }

    /// The catalog, the settings and the state of trust as they are now.
    pub fn scan(&self) -> Scan {
        self.snapshot().scan.clone()
    }

    /// Every finding, notes included.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.snapshot().scan.diagnostics().collect()
    }

    /// Changes the configuration, such as its trust, plugins or settings, for live sessions too.
    pub async fn reconfigure(&self, change: impl FnOnce(&mut Config) + Send + 'static) {
        let library = self.clone();
        unblock(move || library.reconfigure_blocking(change)).await;
    }

    /// [`reconfigure`](Self::reconfigure), on the calling thread.
    pub fn reconfigure_blocking(&self, change: impl FnOnce(&mut Config)) {
        self.update(|discovery| discovery.reconfigure(change));
    }

    /// Adds a source, or replaces the one with this label. It is listed in the background, and its
    /// skills are announced when they arrive.
    pub fn attach(&self, label: SkillName, source: Arc<dyn SkillSource>) {
        lock(&self.0.sources).attached.insert(label.clone(), source);
        self.list_in_background(label);
    }

    /// Removes a source. Its skills stop loading at once, and leave the catalog in the background.
    pub fn detach(&self, label: &SkillName) {
        lock(&self.0.sources).attached.remove(label);
        self.list_in_background(label.clone());
    }

    /// Waits until every source has answered or failed, and says whether that was in time.
    pub async fn wait_for_sources(&self, patience: Duration) -> bool {
        let library = self.clone();
        unblock(move || library.wait_for_sources_blocking(patience)).await
    }

    /// [`wait_for_sources`](Self::wait_for_sources), on the calling thread.
    pub fn wait_for_sources_blocking(&self, patience: Duration) -> bool {
        let waited =
            self.0.answered.wait_timeout_while(lock(&self.0.sources), patience, |sources| {
                !sources.awaited.is_empty()
            });
        !waited.unwrap_or_else(PoisonError::into_inner).1.timed_out()
    }

    /// The labels of the sources that are being listed.
    pub fn awaited_sources(&self) -> Vec<SkillName> {
        lock(&self.0.sources).awaited.keys().cloned().collect()
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.published.borrow())
    }

    pub(crate) fn source(&self, label: &SkillName) -> Option<Arc<dyn SkillSource>> {
        lock(&self.0.sources).attached.get(label).cloned()
    }

    pub(crate) fn reload(&self) {
        self.update(Discovery::reload);
        let labels: Vec<_> = lock(&self.0.sources).attached.keys().cloned().collect();
        labels.into_iter().for_each(|label| self.list_in_background(label));
    }

    /// Changes the discovery, and publishes the result.
    pub(crate) fn update(&self, change: impl FnOnce(&mut Discovery)) {
        self.publish(change);
        #[cfg(feature = "watch")]
        self.0.watcher.get().inspect(|watcher| watcher.wake());
    }

    fn publish(&self, change: impl FnOnce(&mut Discovery)) {
        let mut discovery = lock(&self.0.discovery);
        change(&mut discovery);
        let (catalog, mut roster) = (&discovery.scan().catalog, self.snapshot().roster.clone());
        if !catalog.ptr_eq(roster.catalog()) {
            roster = catalog.clone().into();
            self.0.indexer.follow(catalog.clone());
        }
        let sources = lock(&self.0.sources);
        let roster = roster.awaiting(sources.awaited.keys().cloned());
        let replaced = self.0.published.send_replace(Snapshot::of(&discovery, roster));
        drop(sources);
        self.0.answered.notify_all();
        drop(replaced);
    }

    fn list_in_background(&self, label: SkillName) {
        let mut sources = lock(&self.0.sources);
        sources.requests += 1;
        let (request, source) = (sources.requests, sources.attached.get(&label).cloned());
        sources.awaited.insert(label.clone(), request);
        self.0.published.send_modify(|now| {
            let roster = now.roster.clone().awaiting(sources.awaited.keys().cloned());
            *now = Arc::new(Snapshot {
                scan: now.scan.clone(),
                roster,
                limits: now.limits,
                home: now.home.clone(),
            });
        });
        let (shared, limits, own_label) =
            (Arc::downgrade(&self.0), self.snapshot().limits, label.clone());
        let list = move || {
            let listed = source.map(|source| source::list(&label, &*source, &limits));
            let Some(library) = shared.upgrade().map(Self) else { return };
            let (skills, problems) = listed.unwrap_or_default();
            let is_newest = |sources: &Sources| sources.awaited.get(&label) == Some(&request);
            library.publish(|discovery| {
                if is_newest(&lock(&library.0.sources)) {
                    discovery.set_remote(&label, skills);
                    discovery.set_notices(&format!("source {label}"), problems);
                }
            });
            // Only now, so that whoever stops waiting sees the skills.
            library.publish(|_| {
                let mut sources = lock(&library.0.sources);
                if is_newest(&sources) {
                    sources.awaited.remove(&label);
                }
            });
        };
        if let Err(error) = std::thread::Builder::new().name("skill-source".into()).spawn(list) {
            tracing::warn!(source = %own_label, %error, "cannot list the source");
            sources.awaited.remove(&own_label);
        }
    }

    /// Sets the watches on a thread of their own, which ends with the last clone of the library.
    #[cfg(feature = "watch")]
    fn watch(&self) {
        let shared = Arc::downgrade(&self.0);
        let follow = move || {
            // The first reminder comes first. What changes meanwhile is found when the watches are set.
            std::thread::sleep(Duration::from_millis(100));
            shared.upgrade()?;
            let mut watcher = skill_discovery::Watcher::new();
            shared.upgrade()?.watcher.set(watcher.handle()).ok()?;
            loop {
                watcher.plan(&lock(&shared.upgrade()?.discovery));
                let changes = watcher.wait()?;
                Self(shared.upgrade()?).publish(|discovery| changes.apply(discovery));
            }
        };
        if let Err(error) =
            std::thread::Builder::new().name("skill-watch".into()).spawn::<_, Option<()>>(follow)
        {
            let problem = Diagnostic::new(
                skill_types::Code::WatchDegraded,
                format!("nothing is watched: {error}"),
            );
            self.publish(|discovery| discovery.set_notices("watch", vec![problem]));
        }
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skills = self.snapshot().scan.catalog.skills().len();
        f.debug_struct("Library").field("skills", &skills).finish_non_exhaustive()
    }
}
