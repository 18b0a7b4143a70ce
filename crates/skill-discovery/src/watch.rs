//! Tells a [`Discovery`] what changed on disk. Watches are shallow, and bounded in number.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender};
use std::time::{Duration, Instant};

use foldhash::HashSet;
use notify::event::{EventKind, ModifyKind};
use notify::{Event, EventKindMask, RecommendedWatcher, RecursiveMode, Watcher as _};
use skill_types::{Code, Diagnostic, SkillKind};

use crate::file::POLICY_FILE;
use crate::forest::Forest;
use crate::root::{Node, Tree};
use crate::{Discovery, NestedRoots};

/// A burst of changes is over after this long without one.
const QUIET: Duration = Duration::from_millis(150);
/// A burst that never ends is still reported this often.
const MAX_BURST: Duration = Duration::from_secs(5);
/// The least time between two polls of folders that have no watch.
const POLL: Duration = Duration::from_secs(2);
/// Keeps polling to a small share of one core, however many skills there are.
const POLL_PER_SKILL: Duration = Duration::from_micros(200);

/// Waits for changes that bear on a [`Discovery`].
///
/// ```no_run
/// use skill_discovery::{Config, Discovery, Watcher};
///
/// let mut discovery = Discovery::new(Config::from_env("myagent")?);
/// let mut watcher = Watcher::new();
/// loop {
///     watcher.plan(&discovery);
///     let Some(changes) = watcher.wait() else { break };
///     changes.apply(&mut discovery);
///     println!("{} skills", discovery.scan().catalog.skills().len());
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Watcher {
    backend: notify::Result<RecommendedWatcher>,
    signals: Receiver<Signal>,
    sender: Sender<Signal>,
    plan: Plan,
    watched: HashSet<PathBuf>,
    /// Watched folders that were removed or renamed.
    replaced: HashSet<PathBuf>,
}

#[derive(Debug, Default)]
struct Plan {
    /// Roots and files that may not exist yet. Only the way to them matters in the folders above.
    goals: Vec<PathBuf>,
    /// Folders in which every change matters, the more important first.
    folders: Vec<PathBuf>,
    limit: usize,
    skills: u32,
}

#[derive(Debug)]
enum Signal {
    Event(notify::Result<Event>),
    Replan,
    Stop,
}

/// Wakes a [`Watcher`] from another thread, and stops it when dropped.
#[derive(Debug)]
pub struct WatchHandle(Sender<Signal>);

impl WatchHandle {
    /// Makes [`Watcher::wait`] return, because the discovery changed in another way and needs a
    /// new plan.
    pub fn wake(&self) {
        // A watcher that is gone needs no waking.
        drop(self.0.send(Signal::Replan));
    }
}

impl Drop for WatchHandle {
    fn drop(&mut self) {
        drop(self.0.send(Signal::Stop));
    }
}

/// One burst of changes.
#[derive(Debug, Default)]
pub struct Changes {
    paths: BTreeSet<PathBuf>,
    /// Events were lost or were never asked for, so anything may have changed.
    is_unknown: bool,
    degraded: Option<Diagnostic>,
}

impl Changes {
    /// The files and folders that changed, as far as they are known.
    pub fn paths(&self) -> Vec<PathBuf> {
        self.paths.iter().cloned().collect()
    }

    /// Brings the discovery up to date.
    pub fn apply(&self, discovery: &mut Discovery) {
        discovery.set_watch_diagnostic(self.degraded.clone());
        if self.is_unknown {
            discovery.reload();
        } else if !self.paths.is_empty() {
            discovery.refresh(&self.paths());
        }
    }
}

impl Default for Watcher {
    fn default() -> Self {
        Self::new()
    }
}

impl Watcher {
    /// A watcher with nothing to watch yet. If the system refuses, it polls instead.
    pub fn new() -> Self {
        let (sender, signals) = mpsc::channel();
        let events = sender.clone();
        // Our own reading would otherwise come back as events.
        let config = notify::Config::default().with_event_kinds(EventKindMask::CORE);
        let backend =
            RecommendedWatcher::new(move |event| drop(events.send(Signal::Event(event))), config);
        Self {
            backend,
            signals,
            sender,
            plan: Plan::default(),
            watched: HashSet::default(),
            replaced: HashSet::default(),
        }
    }

    /// A handle that ends [`wait`](Self::wait) when it is dropped.
    pub fn handle(&self) -> WatchHandle {
        WatchHandle(self.sender.clone())
    }

    /// Notes what is to be watched. This asks the disk only about dead links, so a lock can be
    /// held over it.
    pub fn plan(&mut self, discovery: &Discovery) {
        self.plan_with_nested(discovery, &NestedRoots::default());
    }

    /// [`plan`](Self::plan), for nested roots too.
    pub fn plan_with_nested(&mut self, discovery: &Discovery, nested: &NestedRoots) {
        let forests = || [&discovery.forest].into_iter().chain(nested.forests.values());
        let trees = || forests().flat_map(|forest| &forest.trees);
        let roots = trees().map(|tree| &tree.root.path);
        let links = forests().flat_map(Forest::links).map(|(real, _)| real.to_owned());
        let target = |link: &PathBuf| {
            Some(skill_support::fs::real_path(&link.parent()?.join(link.read_link().ok()?)))
        };
        let links = links.chain(discovery.scan.dead_links.iter().filter_map(target));
        let goals = roots.chain(&discovery.scan.layout.inputs).cloned().chain(links).collect();
        let listed =
            trees().flat_map(|tree| tree.folder_contents.values()).map(|l| l.folder.real.clone());
        let limit = discovery.config.limits.watches;
        let folders =
            listed.chain(trees().flat_map(skill_folders)).take(limit.saturating_add(1)).collect();
        let skills = discovery.scan.catalog.skills().len().try_into().unwrap_or(u32::MAX);
        self.plan = Plan { goals, folders, limit, skills };
    }

    /// Sets the planned watches, and blocks until a burst of changes is over. `None` once stopped.
    pub fn wait(&mut self) -> Option<Changes> {
        let mut changes = self.set_watches();
        let started = Instant::now();
        let poll = POLL.max(POLL_PER_SKILL.saturating_mul(self.plan.skills));
        let mut burst = (!changes.paths.is_empty()).then_some((started, started));
        let folders: HashSet<&Path> = self.plan.folders.iter().map(PathBuf::as_path).collect();
        let ways: HashSet<&Path> =
            self.plan.goals.iter().flat_map(|goal| goal.ancestors()).collect();
        loop {
            let deadline = match burst {
                Some((first, last)) => Some((last + QUIET).min(first + MAX_BURST)),
                None => changes.degraded.as_ref().map(|_| started + poll),
            };
            let signal =
                match deadline.map(|deadline| deadline.checked_duration_since(Instant::now())) {
                    Some(Some(left)) => self.signals.recv_timeout(left),
                    Some(None) => Err(RecvTimeoutError::Timeout),
                    None => self.signals.recv().map_err(Into::into),
                };
            let is_relevant = match signal {
                Ok(Signal::Stop) | Err(RecvTimeoutError::Disconnected) => return None,
                Err(RecvTimeoutError::Timeout) => {
                    // Without a watch on each folder, a burst is seen only in part.
                    changes.is_unknown |= changes.degraded.is_some();
                    return Some(changes);
                }
                Ok(Signal::Replan) => true,
                Ok(Signal::Event(Ok(event))) if !event.need_rescan() => {
                    let is_gone = matches!(
                        event.kind,
                        EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_))
                    );
                    let mut paths = event.paths;
                    paths.retain(|path| {
                        ways.contains(&**path)
                            || path.ancestors().take(2).any(|dir| folders.contains(dir))
                    });
                    for gone in paths.iter().filter(|_| is_gone) {
                        // A folder that is made anew under the same name needs a new watch.
                        if self.watched.contains(gone) {
                            self.replaced.insert(gone.clone());
                        }
                    }
                    let is_relevant = !paths.is_empty();
                    changes.paths.extend(paths);
                    is_relevant
                }
                Ok(Signal::Event(_)) => {
                    changes.is_unknown = true;
                    true
                }
            };
            if is_relevant {
                let now = Instant::now();
                burst = Some((burst.map_or(now, |(first, _)| first), now));
            }
        }
    }

    /// Returns the folders that were not watched so far, since they may have changed meanwhile.
    fn set_watches(&mut self) -> Changes {
        let mut changes = Changes::default();
        let degraded = |why: String| {
            let message = format!("some changes are noticed only every few seconds: {why}");
            Some(Diagnostic::new(Code::WatchDegraded, message))
        };
        let backend = match &mut self.backend {
            Ok(backend) => backend,
            Err(error) => return Changes { degraded: degraded(error.to_string()), ..changes },
        };
        let Plan { goals, folders, limit, .. } = &self.plan;
        let mut above: Vec<&Path> = goals.iter().filter_map(|goal| goal.parent()).collect();
        above.dedup();
        let nearest = above.into_iter().filter_map(|dir| dir.ancestors().find(|dir| dir.is_dir()));
        let mut wanted = HashSet::default();
        for folder in nearest.chain(folders.iter().map(PathBuf::as_path)) {
            if wanted.len() >= *limit && !wanted.contains(folder) {
                changes.degraded =
                    degraded(format!("there are more folders than the limit `watches` of {limit}"));
                break;
            }
            wanted.insert(folder);
        }
        let replaced = std::mem::take(&mut self.replaced);
        let is_stale = |folder: &PathBuf| {
            !wanted.contains(&**folder) || folder.ancestors().any(|dir| replaced.contains(dir))
        };
        for stale in self.watched.extract_if(is_stale) {
            // The system drops the watch of a removed folder by itself.
            drop(backend.unwatch(&stale));
        }
        for folder in wanted {
            if self.watched.contains(folder) {
                continue;
            }
            match backend.watch(folder, RecursiveMode::NonRecursive) {
                Ok(()) => {
                    self.watched.insert(folder.to_owned());
                    changes.paths.insert(folder.to_owned());
                }
                Err(_) if !folder.is_dir() => {}
                Err(error) => changes.degraded = degraded(error.to_string()),
            }
        }
        changes
    }
}

/// The real folders of a tree's skills, and of its entries that failed to load.
fn skill_folders(tree: &Tree) -> impl Iterator<Item = PathBuf> {
    let own =
        [(tree.root.path.parent().map(Path::to_owned), tree.root.path.file_name(), &tree.own)];
    let children = tree.folder_contents.values().flat_map(|contents| {
        contents
            .children
            .iter()
            .map(|child| (Some(contents.folder.real.clone()), Some(&*child.name), &child.node))
    });
    own.into_iter().chain(children).flat_map(|(parent, name, node)| {
        let in_place = parent.zip(name).map(|(parent, name)| parent.join(name));
        let (folder, has_policy) = match node {
            Node::Skill(found) if found.skill.kind == SkillKind::Skill => {
                let linked = found.target.as_deref().filter(|real| {
                    real.file_name() == found.skill.location.file().and_then(Path::file_name)
                });
                (
                    linked.and_then(Path::parent).map(Path::to_owned).or(in_place),
                    found.policy.is_some(),
                )
            }
            Node::Diagnostic(diagnostic)
                if diagnostic.path.as_ref().is_some_and(|path| path.file_name() != name) =>
            {
                (in_place, false)
            }
            _ => (None, false),
        };
        let policy = folder
            .as_ref()
            .filter(|_| has_policy)
            .map(|folder| folder.join(POLICY_FILE).with_file_name("").components().collect());
        folder.into_iter().chain(policy)
    })
}
