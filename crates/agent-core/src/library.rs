//! The skills of one project, kept current and shared by its sessions.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Condvar, Mutex, PoisonError};
use std::time::{Duration, SystemTime};

use skill_discovery::{Config, Discovery, Scan};
use skill_types::{Code, Diagnostic, SkillInfo, SkillName, ToolRule};
use tokio::sync::watch;

use crate::indexer::Indexer;
use crate::options::Options;
use crate::snapshot::Snapshot;
use crate::source::{self, SkillSource};
use crate::threads::{lock, unblock};

/// The skills of one project, from every source. Clones share them, and sessions see each change
/// at their next event.
#[derive(Clone)]
pub struct Library(Arc<Shared>);

struct Shared {
    options: Options,
    opened: SystemTime,
    indexer: Arc<Indexer>,
    /// Held over disk work. Sessions read `published` instead.
    discovery: Mutex<Discovery>,
    sources: Mutex<Sources>,
    answered: Condvar,
    published: watch::Sender<Arc<Snapshot>>,
    #[cfg(feature = "watch")]
    watcher: std::sync::OnceLock<skill_discovery::WatchHandle>,
}

#[derive(Default)]
struct Sources {
    attached: BTreeMap<SkillName, Arc<dyn SkillSource>>,
    /// For each source that is being listed, the number of the newest request.
    awaited: BTreeMap<SkillName, u64>,
    requests: u64,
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
        let opened = SystemTime::now();
        let mut discovery = Discovery::new(config);
        discovery.set_notices("deny", malformed_denials(&options.deny));
        let catalog = discovery.scan().catalog.clone();
        indexer.follow(catalog.clone());
        let library = Self(Arc::new(Shared {
            published: watch::Sender::new(
                Snapshot::new(&discovery, catalog.into(), options.deny.clone().into()).into(),
            ),
            opened,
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

    /// The rule of the host's, or of another agent's settings, that forbids handing this file to
    /// the model. This follows links.
    pub fn forbids_reading(&self, path: &Path) -> Option<ToolRule> {
        self.snapshot().forbids_reading(path, &[])
    }

    /// The rule of the host's, or of another agent's settings, that forbids the model this skill.
    pub fn forbids_loading(&self, skill: &SkillInfo) -> Option<ToolRule> {
        self.snapshot().forbids_loading(skill, &[])
    }

    pub(crate) fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn opened(&self) -> SystemTime {
        self.0.opened
    }

    pub(crate) fn indexer(&self) -> &Arc<Indexer> {
        &self.0.indexer
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&self.0.published.borrow())
    }

    pub(crate) fn subscribe(&self) -> watch::Receiver<Arc<Snapshot>> {
        self.0.published.subscribe()
    }

    pub(crate) fn source(&self, label: &SkillName) -> Result<Arc<dyn SkillSource>, Diagnostic> {
        let attached = lock(&self.0.sources).attached.get(label).cloned();
        attached.ok_or_else(|| source::failure(label, "it was detached"))
    }

    /// Looks at the disk again, and asks each source anew.
    pub(crate) fn reload(&self) {
        self.rescan();
        let labels: Vec<_> = lock(&self.0.sources).attached.keys().cloned().collect();
        labels.into_iter().for_each(|label| self.list_in_background(label));
    }

    pub(crate) fn rescan(&self) {
        self.update(Discovery::reload);
    }

    /// Trust that another process withdrew must not wait for a watcher, which many hosts lack.
    pub(crate) fn check_settings(&self) {
        if self.snapshot().scan.has_stale_settings() {
            self.rescan();
        }
    }

    pub(crate) fn refresh(&self, changed: &[PathBuf]) {
        self.update(|discovery| discovery.refresh(changed));
    }

    pub(crate) fn add_nested(&self, owners: &[PathBuf]) {
        self.update(|discovery| owners.iter().for_each(|owner| discovery.add_nested(owner)));
    }

    /// Adds a version to the trust store. A failure becomes a diagnostic: the yes still holds for
    /// its session.
    pub(crate) fn store_approval(&self, skill: &SkillInfo, digest: &str) {
        self.update(|discovery| {
            let Some(store) = discovery.config().trust_store() else { return };
            let stored = store.approve(discovery.scan().project(), skill, digest);
            discovery.set_notices("approvals", stored.err().into_iter().collect());
            discovery.reload();
        });
    }

    /// Changes the discovery, and publishes the result.
    fn update(&self, change: impl FnOnce(&mut Discovery)) {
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
        let deny = self.snapshot().policy.deny.clone();
        let replaced =
            self.0.published.send_replace(Snapshot::new(&discovery, roster, deny).into());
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
            *now = Arc::new(Snapshot { roster, ..Snapshot::clone(now) });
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
            let problem =
                Diagnostic::new(Code::WatchDegraded, format!("nothing is watched: {error}"));
            self.publish(|discovery| discovery.set_notices("watch", vec![problem]));
        }
    }
}

fn malformed_denials(deny: &[ToolRule]) -> Vec<Diagnostic> {
    let finding = |rule: &ToolRule| {
        let invalid = rule.path_pattern()?.check().err()?;
        Some(Diagnostic::new(
            Code::InvalidPattern,
            format!("`{rule}` denies the whole tool: {invalid}"),
        ))
    };
    deny.iter().filter_map(finding).collect()
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skills = self.snapshot().scan.catalog.skills().len();
        f.debug_struct("Library").field("skills", &skills).finish_non_exhaustive()
    }
}
