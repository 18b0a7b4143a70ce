//! Which version of a skill is on disk, and whether the user could have seen it.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Arc, Mutex};
use std::time::SystemTime;

use discovery_tracker::Tracker;
use skill_discovery::Fingerprint;
use skill_policy::{Ledger, Provenance, SkillVersion};
use skill_support::digest::Digest;
use skill_support::sync::lock;
use skill_types::{Authority, Diagnostic, Location, SkillInfo, SkillName, Visibility};

use crate::fetched::Fetched;
use crate::snapshot::Snapshot;
use crate::source::traits::RemoteSkill;

/// The fingerprints that a session has taken. Only skills with powers have one.
#[derive(Clone, Debug)]
pub(crate) struct Versions {
    /// When the library was opened. Trust for one run covers the project as it was then.
    run_started: SystemTime,
    pub(crate) session_started: SystemTime,
    /// Fingerprints by the skill's location. They are facts about the disk, so clones and subagents
    /// share them.
    known: Arc<Mutex<HashMap<String, Arc<KnownFiles>>>>,
}

#[derive(Debug)]
struct KnownFiles {
    fingerprint: Fingerprint,
    written: SystemTime,
}

/// A version, as it stands now.
pub(crate) struct Observed {
    pub(crate) version: SkillVersion,
    pub(crate) provenance: Provenance,
    /// None of its files has changed since the session began.
    pub(crate) is_older_than_session: bool,
}

impl Versions {
    pub(crate) fn new(run_started: SystemTime, session_started: SystemTime) -> Self {
        Self { run_started, session_started, known: Arc::default() }
    }

    /// The version of a skill that was just fetched. `skill` and `body` are what it holds.
    pub(crate) fn of_fetched(
        &self,
        listed: &SkillInfo,
        skill: &SkillInfo,
        fetched: &Fetched,
        body: &str,
        snapshot: &Snapshot,
    ) -> Result<Observed, Diagnostic> {
        let place = place_of(skill);
        let file = match fetched {
            Fetched::Local { file, .. } => file,
            Fetched::Remote(remote) => return Ok(of_remote(listed, skill, remote)),
        };
        let earlier = lock(&self.known).get(&*place).cloned();
        if let Some(known) = &earlier
            && known.fingerprint.is_of(file)
            && known.fingerprint.is_current()
        {
            return Ok(self.judge(skill, known, snapshot));
        }
        let fingerprint = Fingerprint::take(skill, file, body, &snapshot.scan, &snapshot.limits)?;
        let written = match earlier {
            // Saving a file as it was makes no new version.
            Some(known) if known.fingerprint.digest() == fingerprint.digest() => known.written,
            Some(_) => SystemTime::now(),
            None => fingerprint.last_change().max(fetched.written()),
        };
        let known = Arc::new(KnownFiles { fingerprint, written });
        lock(&self.known).insert(place.into_owned(), Arc::clone(&known));
        Ok(self.judge(skill, &known, snapshot))
    }

    /// The version that a local skill has on disk now. Its files are read only if they changed.
    fn on_disk(&self, listed: &SkillInfo, snapshot: &Snapshot) -> Option<Observed> {
        let known = lock(&self.known).get(&*place_of(listed)).cloned();
        if let Some(known) = known.filter(|known| known.fingerprint.is_current()) {
            return Some(self.judge(listed, &known, snapshot));
        }
        let fetched = Fetched::from_disk(listed, &snapshot.limits).ok()?;
        let (skill, body) = fetched.read(listed, &snapshot.limits.file).ok()?;
        self.of_fetched(listed, &skill, &fetched, &body, snapshot).ok()
    }

    /// Tells the ledger how each of its versions that `select` picks stands now. Says whether any
    /// has ended.
    pub(crate) fn check(
        &self,
        ledger: &mut Ledger,
        select: impl Fn(&Ledger, &SkillVersion) -> bool,
        tracker: &Tracker,
        snapshot: &Snapshot,
    ) -> bool {
        let before = ledger.versions().count();
        let selected = ledger.versions().filter(|(version, _)| select(ledger, version));
        let observe = |(version, name): (&SkillVersion, _)| {
            (version.clone(), self.observe(version, name, tracker, snapshot))
        };
        for (version, now) in Vec::from_iter(selected.map(observe)) {
            ledger.observe(&version, now);
        }
        ledger.versions().count() < before
    }

    /// How a version stands now: `None` if it is gone, switched off or withheld. `name` is the one
    /// that its skill last had.
    pub(crate) fn observe(
        &self,
        version: &SkillVersion,
        name: &SkillName,
        tracker: &Tracker,
        snapshot: &Snapshot,
    ) -> Option<Provenance> {
        let Some(skill) = skill_at(version, name, tracker) else {
            // A resumed session may be quicker than the source of its skills.
            if snapshot.scan.catalog.get(name.as_str()).is_some() {
                return None;
            }
            let label = version.place().split(' ').next();
            let mut awaited = snapshot.prepared.awaited().iter();
            let (_, authority) = awaited.find(|(awaited, _)| Some(awaited.as_str()) == label)?;
            return Some(provenance_of(*authority));
        };
        if let Location::Remote { .. } = skill.location {
            let is_same = version.digest().starts_with(&digest_of_listing(skill));
            return is_same.then_some(provenance_of(skill.origin.authority));
        }
        let now = self.on_disk(skill, snapshot)?;
        (now.version == *version).then_some(now.provenance)
    }

    /// The version of a skill on disk, with whether the user could have seen it.
    fn judge(&self, skill: &SkillInfo, known: &KnownFiles, snapshot: &Snapshot) -> Observed {
        let (scan, digest) = (&snapshot.scan, known.fingerprint.digest());
        let is_older_than_session = known.written <= self.session_started;
        let provenance = if !scan.needs_trust(skill) {
            if is_older_than_session { Provenance::Trusted } else { Provenance::WrittenDuringRun }
        } else if scan.is_approved(skill, digest) {
            Provenance::Trusted
        } else if scan.is_trust_stored() {
            Provenance::NewInProject
        } else if is_older_than_session && known.written <= self.run_started {
            Provenance::Trusted
        } else {
            Provenance::WrittenDuringRun
        };
        Observed {
            version: SkillVersion::new(&place_of(skill), digest),
            provenance,
            is_older_than_session,
        }
    }
}

/// A remote skill's digest begins with that of its listing, which can be checked without a fetch.
fn of_remote(listed: &SkillInfo, fetched: &SkillInfo, remote: &RemoteSkill) -> Observed {
    let mut content = Digest::default();
    // Without a version its files may be anything, so no two loads count as the same.
    let is_only_text = listed.origin.authority == Authority::Host && remote.files.is_empty();
    let unique = || if is_only_text { String::new() } else { format!("{:?}", SystemTime::now()) };
    content.add(remote.version.clone().unwrap_or_else(unique));
    content.add(&remote.text);
    let digest = digest_of_listing(listed) + &content.finish();
    let version = SkillVersion::new(&place_of(listed), &digest);
    let (then, now) = (&listed.fields, &fetched.fields);
    let is_as_listed = then.allowed_tools == now.allowed_tools && then.hooks == now.hooks;
    let provenance = match provenance_of(listed.origin.authority) {
        Provenance::Trusted if !is_as_listed => Provenance::WrittenDuringRun,
        provenance => provenance,
    };
    Observed { version, provenance, is_older_than_session: false }
}

fn provenance_of(authority: Authority) -> Provenance {
    match authority {
        Authority::Host => Provenance::Trusted,
        Authority::Untrusted => Provenance::Remote,
    }
}

fn digest_of_listing(listed: &SkillInfo) -> String {
    let mut digest = Digest::default();
    let powers = (&listed.fields.allowed_tools, &listed.fields.hooks);
    digest.add(serde_json::to_string(&(&listed.description, powers)).unwrap_or_default());
    // Of the host's own skills, more than the frontmatter is known without a fetch.
    if let Some(revision) = listed.revision {
        digest.add(revision.stamp.to_le_bytes());
    }
    digest.finish()
}

/// Two sources may use the same address, so a remote skill's place has its source's label too.
pub(crate) fn place_of(skill: &SkillInfo) -> Cow<'_, str> {
    match &skill.location {
        Location::File(_) => skill.location.to_text(),
        Location::Remote { source, uri } => format!("{source} {uri}").into(),
    }
}

/// The usable skill that lives where this version did, whatever its name is now.
pub(crate) fn skill_at<'t>(
    version: &SkillVersion,
    name: &SkillName,
    tracker: &'t Tracker,
) -> Option<&'t Arc<SkillInfo>> {
    let listed = tracker.catalogs().displaced().chain(tracker.catalogs().skills());
    let mut likeliest_first = tracker.named(name).into_iter().chain(listed);
    let skill = likeliest_first.find(|skill| place_of(skill) == version.place())?;
    (skill.visibility != Visibility::Off).then_some(skill)
}
