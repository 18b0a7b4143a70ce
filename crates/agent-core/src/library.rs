//! The skills of every source, kept current and shared by sessions.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::{Duration, SystemTime};

use skill_discovery::{Config, Discovery, NestedRoots, Scan, UnreadVendor};
use skill_search::Status;
use skill_support::sync::lock;
use skill_types::{Diagnostic, SkillInfo, SkillName, ToolRule};

use crate::environment::{Environment, EnvironmentOptions};
use crate::indexer::Indexer;
use crate::options::{Options, malformed_denials};
use crate::publisher::{Publisher, Topic};
use crate::ranker_choice::RankerChoice;
use crate::snapshot::Snapshot;
use crate::source::Source;
use crate::source::attached::Attached;
use crate::threads::timeout;
#[cfg(feature = "tokio")]
use crate::threads::unblock;

/// The skills of every source: the disk, the host's code or database, and servers. Clones share
/// them, and sessions see each change at their next event.
#[derive(Clone)]
pub struct Library(Arc<Shared>);

struct Shared {
    options: Arc<Options>,
    opened: SystemTime,
    /// Locked during disk work. Sessions read the publisher's snapshots instead, and so never wait
    /// for it.
    disk: Mutex<Disk>,
    publisher: Arc<Publisher>,
    #[cfg(feature = "watch")]
    watcher: std::sync::OnceLock<skill_discovery::WatchHandle>,
}

/// The disk as a source. Its roots give the scopes, and trust gives the authority.
struct Disk {
    discovery: Discovery,
    /// The nested roots that any session has come across.
    nested: NestedRoots,
}

impl Library {
    /// Finds the skills. This cannot fail: what did not load is in [`diagnostics`](Self::diagnostics).
    #[cfg(feature = "tokio")]
    pub async fn open(config: Config, options: Options) -> Self {
        unblock(move || Self::open_blocking(config, options)).await
    }

    /// Finds the skills, on the calling thread. This cannot fail: what did not load is in
    /// [`diagnostics`](Self::diagnostics).
    pub fn open_blocking(config: Config, mut options: Options) -> Self {
        let opened = SystemTime::now();
        let discovery = Discovery::new(config);
        options.paths =
            options.paths.map(|paths| EnvironmentOptions::with_real(&paths, discovery.scan()));
        let (deny, own_diagnostics) =
            (options.deny.clone().into(), malformed_denials(&options.deny));
        let indexer = Indexer::new(RankerChoice::of(&discovery, &options));
        let library = Self(Arc::new(Shared {
            publisher: Publisher::new(&discovery, deny, own_diagnostics, indexer),
            disk: Disk { discovery, nested: NestedRoots::default() }.into(),
            #[cfg(feature = "watch")]
            watcher: std::sync::OnceLock::new(),
            options: options.into(),
            opened,
        }));
        #[cfg(feature = "watch")]
        if library.0.options.watch {
            library.watch();
        }
        library
    }

    /// A library that has only what is [attached](Self::attach), and never looks at a disk or a
    /// home folder. Its models' files are taken to be [elsewhere](Options::paths).
    pub fn without_disk(options: Options) -> Self {
        Self::open_blocking(Config::without_disk(), options)
    }

    /// The catalog of all sources, the settings and the state of trust as they are now.
    pub fn scan(&self) -> Scan {
        let mut scan = self.snapshot().scan.clone();
        scan.add_diagnostics(self.index_status().diagnostics);
        scan
    }

    /// Every diagnostic, notes included.
    pub fn diagnostics(&self) -> Vec<Diagnostic> {
        self.scan().diagnostics().chain(self.snapshot().nested.diagnostics()).collect()
    }

    /// Changes the configuration, such as its trust, plugins or settings, for live sessions too.
    #[cfg(feature = "tokio")]
    pub async fn reconfigure(&self, change: impl FnOnce(&mut Config) + Send + 'static) {
        let library = self.clone();
        unblock(move || library.reconfigure_blocking(change)).await;
    }

    /// Changes the configuration on the calling thread, for live sessions too.
    pub fn reconfigure_blocking(&self, change: impl FnOnce(&mut Config)) {
        self.update(&[], |disk| disk.discovery.reconfigure(change));
    }

    /// Adds a source, or replaces the one with this label. Skills from code are there at once. Any
    /// other source is listed in the background, and its skills are announced when they arrive.
    pub fn attach(&self, label: SkillName, source: impl Into<Source>) {
        self.0.publisher.attach(Attached::new(label, source.into()));
    }

    /// Lists one source anew, in the background: after it has changed, or after a listing failed.
    pub fn reload_source(&self, label: &SkillName) {
        self.0.publisher.list_again(Some(label));
    }

    /// Why a source's last listing failed, or left skills out. These are among the
    /// [`diagnostics`](Self::diagnostics) too.
    pub fn source_diagnostics(&self, label: &SkillName) -> Vec<Diagnostic> {
        self.0.publisher.source_diagnostics(label)
    }

    /// Removes a source, with its skills.
    pub fn detach(&self, label: &SkillName) {
        self.0.publisher.detach(label);
    }

    /// Waits until every source has answered or failed, and says whether that was in time.
    pub async fn wait_for_sources(&self, limit: Duration) -> bool {
        let have_answered = || self.snapshot().being_listed.is_empty();
        timeout(limit, self.0.publisher.changed.wait_until(have_answered)).await.is_some()
    }

    /// [`wait_for_sources`](Self::wait_for_sources), on the calling thread.
    pub fn wait_for_sources_blocking(&self, limit: Duration) -> bool {
        pollster::block_on(self.wait_for_sources(limit))
    }

    /// The labels of the sources that are being listed.
    pub fn awaited_sources(&self) -> Vec<SkillName> {
        self.snapshot().being_listed.clone()
    }

    /// Has the search index built, with the model's download and vectors if one is named, and says
    /// whether all that ended in time. It goes on in the background otherwise. A failure ends it too:
    /// see [`index_status`](Self::index_status).
    ///
    /// Sessions need no such call. It is for a server that warms up, or to fill the cache.
    pub async fn wait_for_index(&self, limit: Duration) -> bool {
        timeout(limit, self.indexer().wait_until_idle()).await.is_some()
    }

    /// [`wait_for_index`](Self::wait_for_index), on the calling thread.
    pub fn wait_for_index_blocking(&self, limit: Duration) -> bool {
        pollster::block_on(self.wait_for_index(limit))
    }

    /// What the search index is working on, and what has gone wrong with it, its cache or its model.
    /// Those diagnostics are among the [`diagnostics`](Self::diagnostics) too.
    pub fn index_status(&self) -> Status {
        self.indexer().status()
    }

    /// The rule of the host's, or of another agent's settings, that forbids handing this file to
    /// the model. This follows links.
    pub fn forbids_reading(&self, path: &Path) -> Option<ToolRule> {
        Environment::new(self.snapshot(), &EnvironmentOptions::default()).forbids_reading(path, &[])
    }

    /// The rule of the host's, or of another agent's settings, that forbids the model this skill.
    pub fn forbids_loading(&self, skill: &SkillInfo) -> Option<ToolRule> {
        Environment::new(self.snapshot(), &EnvironmentOptions::default())
            .forbids_loading(skill, &[])
    }

    /// The known agents whose folders are not read and hold skills, here or at home. This asks the disk.
    pub fn unread_vendors(&self) -> Vec<UnreadVendor> {
        self.snapshot().scan.unread_vendors(&self.config())
    }

    /// The options that it was opened with.
    pub fn options(&self) -> &Options {
        &self.0.options
    }

    pub(crate) fn shared_options(&self) -> &Arc<Options> {
        &self.0.options
    }

    pub(crate) fn config(&self) -> Config {
        lock(&self.0.disk).discovery.config().clone()
    }

    pub(crate) fn opened(&self) -> SystemTime {
        self.0.opened
    }

    pub(crate) fn indexer(&self) -> &Arc<Indexer> {
        &self.0.publisher.indexer
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        self.0.publisher.snapshot()
    }

    /// Waits for a snapshot that is newer than this one.
    #[cfg(feature = "tokio")]
    pub(crate) async fn newer_than(&self, generation: u64) {
        self.0.publisher.changed.wait_until(|| self.snapshot().generation > generation).await;
    }

    pub(crate) fn source(&self, label: &SkillName) -> Option<Arc<Attached>> {
        self.0.publisher.source(label)
    }

    /// Looks at the disk again, and asks each source anew.
    pub(crate) fn reload(&self) {
        self.rescan();
        self.0.publisher.list_again(None);
    }

    pub(crate) fn rescan(&self) {
        self.update(&[], |disk| disk.discovery.reload());
    }

    /// Scans again if the trust store or a settings file has changed. Trust that another process
    /// withdrew must not wait for a watcher, which many hosts lack.
    pub(crate) fn check_settings(&self) {
        if self.snapshot().scan.has_stale_settings() {
            self.rescan();
        }
    }

    pub(crate) fn refresh(&self, changed: &[PathBuf]) {
        self.update(changed, |disk| disk.discovery.refresh(changed));
    }

    pub(crate) fn read_nested(&self, folders: &[PathBuf]) {
        self.update(&[], |disk| disk.nested.add(folders, &disk.discovery));
    }

    /// Adds a version to the trust store. A failure becomes a diagnostic: the yes still holds for
    /// its session.
    pub(crate) fn store_approval(&self, skill: &SkillInfo, digest: &str) {
        self.update(&[], |Disk { discovery, .. }| {
            let Some(store) = discovery.config().trust_store() else { return };
            let stored = store.approve(discovery.scan().project(), skill, digest);
            self.0.publisher.set_own_diagnostics(Topic::Approvals, Vec::from_iter(stored.err()));
            discovery.reload();
        });
    }

    /// Changes what is known of the disk, publishes that, and has the watcher plan anew.
    fn update(&self, changed: &[PathBuf], change: impl FnOnce(&mut Disk)) {
        self.publish(changed, change);
        #[cfg(feature = "watch")]
        if let Some(watcher) = self.0.watcher.get() {
            watcher.wake();
        }
    }

    fn publish(&self, changed: &[PathBuf], change: impl FnOnce(&mut Disk)) {
        let disk = &mut *lock(&self.0.disk);
        change(disk);
        disk.nested.follow(&disk.discovery, changed);
        self.indexer().choose(RankerChoice::of(&disk.discovery, &self.0.options));
        self.0.publisher.set_disk(&disk.discovery, disk.nested.scan());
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
                Self(shared.upgrade()?).plan(&mut watcher);
                let changes = watcher.wait()?;
                let apply = |disk: &mut Disk| changes.apply(&mut disk.discovery);
                Self(shared.upgrade()?).publish(&changes.paths(), apply);
            }
        };
        if let Err(error) =
            std::thread::Builder::new().name("skill-watch".into()).spawn::<_, Option<()>>(follow)
        {
            let message = format!("nothing is watched: {error}");
            let diagnostic = Diagnostic::new(skill_types::Code::WatchDegraded, message);
            self.0.publisher.set_own_diagnostics(Topic::Watch, vec![diagnostic]);
        }
    }

    #[cfg(feature = "watch")]
    fn plan(&self, watcher: &mut skill_discovery::Watcher) {
        let disk = lock(&self.0.disk);
        watcher.plan_with_nested(&disk.discovery, &disk.nested);
    }
}

impl fmt::Debug for Library {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let skills = self.snapshot().scan.catalog.skills().len();
        f.debug_struct("Library").field("skills", &skills).finish_non_exhaustive()
    }
}
