//! Joins what the disk and the other sources have said last into one snapshot for all sessions.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use discovery_tracker::PreparedCatalog;
use futures_channel::oneshot;
use skill_discovery::{Discovery, Limits, NestedScan, Scan};
use skill_policy::RuleList;
use skill_support::sync::lock;
use skill_types::{Authority, Catalog, Diagnostic, Location, SkillInfo, SkillName};

use crate::indexer::Indexer;
use crate::snapshot::{Snapshot, policy_of};
use crate::source::attached::Attached;
use crate::source::listing::{SourceSkills, failure};
use crate::threads::{Signal, unless};

/// Makes a new [`Snapshot`] whenever the disk or a source has news.
pub(crate) struct Publisher {
    /// Never held over disk work or a call to a source.
    inputs: Mutex<Inputs>,
    current: Mutex<Arc<Snapshot>>,
    pub(crate) changed: Signal,
    pub(crate) indexer: Arc<Indexer>,
}

/// All that the next snapshot is made from.
struct Inputs {
    disk: Scan,
    nested: NestedScan,
    limits: Limits,
    deny: RuleList,
    sources: BTreeMap<SkillName, SourceState>,
    /// The library's own diagnostics.
    own_diagnostics: BTreeMap<Topic, Vec<Diagnostic>>,
    /// The skills have changed since the last snapshot.
    has_new_skills: bool,
}

/// What a library's own diagnostics are about. New ones replace the earlier ones of their topic.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Topic {
    Approvals,
    Options,
    #[cfg(feature = "watch")]
    Watch,
}

/// What is known of one attached source.
struct SourceState {
    source: Arc<Attached>,
    /// Its last answer. `None` until there is one.
    listed: Option<Arc<SourceSkills>>,
    /// Why its last listing failed, if it did.
    failure: Option<Diagnostic>,
    /// At most one is under way, so that reloading often neither piles them up nor starves them.
    listing: Option<ListRequest>,
}

impl SourceState {
    fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.failure.iter().chain(self.listed.iter().flat_map(|listed| &listed.diagnostics))
    }

    /// Whether it may have skills that the catalog lacks, which resumed sessions must not give up.
    fn is_incomplete(&self) -> bool {
        self.listing.is_some()
            || (self.listed.is_none() && self.source.authority() == Authority::Host)
    }

    /// Records a listing's result. The host's own source keeps its last skills after a failure, so
    /// that a moment's trouble in a database does not end every session's powers.
    fn take_answer(&mut self, answer: Result<SourceSkills, Diagnostic>) {
        self.failure = answer.as_ref().err().cloned();
        match answer {
            Ok(listed) => self.listed = Some(listed.into()),
            Err(_) if self.source.authority() == Authority::Host => {}
            Err(_) => self.listed = None,
        }
    }
}

struct ListRequest {
    /// The source was asked anew meanwhile, so another is to follow.
    is_outdated: bool,
    /// Dropping it ends the listing's thread.
    _wanted: oneshot::Sender<()>,
}

impl Publisher {
    pub(crate) fn new(
        discovery: &Discovery,
        deny: RuleList,
        own_diagnostics: Vec<Diagnostic>,
        indexer: Arc<Indexer>,
    ) -> Arc<Self> {
        let mut inputs = Inputs {
            disk: discovery.scan().clone(),
            nested: NestedScan::default(),
            limits: discovery.config().limits,
            deny,
            sources: BTreeMap::new(),
            own_diagnostics: [(Topic::Options, own_diagnostics)].into(),
            has_new_skills: true,
        };
        let current = Mutex::new(inputs.snapshot(None, &indexer).into());
        Arc::new(Self { inputs: inputs.into(), current, changed: Signal::default(), indexer })
    }

    pub(crate) fn snapshot(&self) -> Arc<Snapshot> {
        Arc::clone(&lock(&self.current))
    }

    pub(crate) fn set_disk(&self, discovery: &Discovery, nested: &NestedScan) {
        self.publish(|inputs| {
            inputs.has_new_skills = !inputs.disk.catalog.ptr_eq(&discovery.scan().catalog);
            (inputs.disk, inputs.nested) = (discovery.scan().clone(), nested.clone());
            inputs.limits = discovery.config().limits;
        });
    }

    pub(crate) fn set_own_diagnostics(&self, topic: Topic, own_diagnostics: Vec<Diagnostic>) {
        self.publish(|inputs| drop(inputs.own_diagnostics.insert(topic, own_diagnostics)));
    }

    /// The source of a skill that is not on disk.
    pub(crate) fn source(&self, label: &SkillName) -> Option<Arc<Attached>> {
        Some(Arc::clone(&lock(&self.inputs).sources.get(label)?.source))
    }

    pub(crate) fn source_diagnostics(&self, label: &SkillName) -> Vec<Diagnostic> {
        let inputs = lock(&self.inputs);
        inputs.sources.get(label).into_iter().flat_map(SourceState::diagnostics).cloned().collect()
    }

    pub(crate) fn attach(self: &Arc<Self>, source: Attached) {
        let (source, limits) = (Arc::new(source), self.snapshot().limits);
        let at_once = if source.has_label_of_scope() {
            let why = "its label is that of a scope, whose skills it would hide";
            Some(SourceSkills::failed(failure(&source.label, why)))
        } else {
            source.list_now(&limits)
        };
        let must_ask = at_once.is_none();
        self.publish(|inputs| {
            // The skills of a replaced source stay until the new one answers, if both have the same
            // authority.
            let replaced = inputs.sources.remove(&source.label);
            let replaced = replaced.filter(|old| old.source.authority() == source.authority());
            let listed = at_once.map(Arc::new).or(replaced.and_then(|old| old.listed));
            let state =
                SourceState { source: Arc::clone(&source), listed, failure: None, listing: None };
            inputs.sources.insert(source.label.clone(), state);
            inputs.has_new_skills = true;
            if must_ask {
                self.begin_listing(inputs, &source.label);
            }
        });
    }

    pub(crate) fn detach(&self, label: &SkillName) {
        self.publish(|inputs| inputs.has_new_skills = inputs.sources.remove(label).is_some());
    }

    /// Asks one source anew, or all of them, in the background.
    pub(crate) fn list_again(self: &Arc<Self>, only: Option<&SkillName>) {
        self.publish(|inputs| {
            let sources = inputs.sources.values().map(|state| &state.source);
            let sources = sources
                .filter(|it| it.must_be_asked() && only.is_none_or(|only| *only == it.label));
            for label in Vec::from_iter(sources.map(|source| source.label.clone())) {
                self.begin_listing(inputs, &label);
            }
        });
    }

    fn begin_listing(self: &Arc<Self>, inputs: &mut Inputs, label: &SkillName) {
        let Some(state) = inputs.sources.get_mut(label) else { return };
        if let Some(listing) = &mut state.listing {
            listing.is_outdated = true;
            return;
        }
        let (publisher, source) = (Arc::downgrade(self), Arc::clone(&state.source));
        let ((wanted, unwanted), limits) = (oneshot::channel(), inputs.limits);
        let list = move || {
            let listed = pollster::block_on(unless(unwanted, source.list(&limits)));
            if let Some((listed, publisher)) = listed.zip(publisher.upgrade()) {
                publisher.end_listing(&source, listed);
            }
        };
        match std::thread::Builder::new().name("skill-source".into()).spawn(list) {
            Ok(_) => state.listing = Some(ListRequest { is_outdated: false, _wanted: wanted }),
            Err(error) => {
                state.take_answer(Err(failure(label, error)));
                inputs.has_new_skills = true;
            }
        }
    }

    fn end_listing(
        self: &Arc<Self>,
        source: &Arc<Attached>,
        listed: Result<SourceSkills, Diagnostic>,
    ) {
        self.publish(|inputs| {
            let state = inputs.sources.get_mut(&source.label);
            let Some(state) = state.filter(|state| Arc::ptr_eq(&state.source, source)) else {
                return;
            };
            state.take_answer(listed);
            inputs.has_new_skills = true;
            if state.listing.take().is_some_and(|listing| listing.is_outdated) {
                self.begin_listing(inputs, &source.label);
            }
        });
    }

    fn publish(&self, change: impl FnOnce(&mut Inputs)) {
        let mut inputs = lock(&self.inputs);
        change(&mut inputs);
        let before = self.snapshot();
        *lock(&self.current) = inputs.snapshot(Some(&before), &self.indexer).into();
        drop(inputs);
        self.changed.notify();
    }
}

impl Inputs {
    fn snapshot(&mut self, before: Option<&Snapshot>, indexer: &Arc<Indexer>) -> Snapshot {
        let has_new_skills = std::mem::take(&mut self.has_new_skills);
        let (prepared, by_place) = match before.filter(|_| !has_new_skills) {
            Some(before) => (before.prepared.clone(), Arc::clone(&before.by_place)),
            None => (PreparedCatalog::from(self.resolve(indexer)), Arc::default()),
        };
        let awaited = self.sources.iter().filter(|(_, state)| state.is_incomplete());
        let prepared =
            prepared.awaiting(awaited.map(|(label, it)| (label.clone(), it.source.authority())));
        let being_listed = self.sources.iter().filter(|(_, state)| state.listing.is_some());
        let mut scan = self.disk.clone();
        scan.catalog = prepared.catalog().clone();
        let of_sources = self.sources.values().flat_map(SourceState::diagnostics);
        scan.add_diagnostics(
            self.own_diagnostics.values().flatten().chain(of_sources).cloned().collect(),
        );
        Snapshot {
            generation: before.map_or(0, |before| before.generation + 1),
            policy: policy_of(&scan, self.deny.clone()).into(),
            being_listed: being_listed.map(|(label, _)| label.clone()).collect(),
            nested: self.nested.clone(),
            limits: self.limits,
            scan,
            prepared,
            by_place,
        }
    }

    /// Makes one catalog of all sources, and has the index follow it.
    fn resolve(&self, indexer: &Arc<Indexer>) -> Catalog {
        let listed =
            self.sources.iter().filter_map(|(label, it)| Some((label.clone(), it.listed.clone()?)));
        let (listed, limits): (BTreeMap<_, _>, _) = (listed.collect(), self.limits);
        let others = listed.values().flat_map(|listed| listed.skills.iter().cloned());
        let catalog = self.disk.catalog_with(others.collect());
        let body = move |skill: &SkillInfo| match &skill.location {
            Location::Remote { source, uri } => listed.get(source)?.body(uri, &limits),
            Location::File(_) => {
                let file = skill_discovery::read_skill_file(skill, &limits).ok()?;
                // Another version's body would be cached as this one's.
                skill.revision.filter(|listed| listed.stamp == file.revision.stamp)?;
                Some(String::from(&*skill_parse::parse_body(&file.bytes, &limits.file).ok()?))
            }
        };
        indexer.follow(catalog.clone(), Arc::new(body));
        catalog
    }
}
