//! From what a source says that it has to skills for a catalog.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::SystemTime;

use skill_discovery::Limits;
use skill_parse::FileContext;
use skill_types::{Authority, Code, Diagnostic, Location, Origin, Revision, SkillInfo, SkillName};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::memory::Memory;
use super::traits::{RemoteEntry, RemoteListing};
use super::{Backend, Source};

/// One answer of one source.
#[derive(Default)]
pub(crate) struct SourceSkills {
    pub(crate) skills: Vec<Arc<SkillInfo>>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    texts: Texts,
}

/// The bodies that the search may index. An untrusted source's are never indexed.
#[derive(Default)]
enum Texts {
    #[default]
    None,
    Memory(Arc<Memory>),
    ByAddress(HashMap<String, String>),
}

pub(crate) fn failure(label: &SkillName, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::SourceFailed, format!("the source `{label}`: {what}"))
}

impl SourceSkills {
    pub(crate) fn failed(diagnostic: Diagnostic) -> Self {
        Self { diagnostics: vec![diagnostic], ..Self::default() }
    }

    /// Whatever an untrusted source says, its skills come out inside its namespace.
    pub(super) fn new(
        listing: RemoteListing,
        label: &SkillName,
        source: &Source,
        limits: &Limits,
    ) -> Self {
        let RemoteListing { entries, problems } = listing;
        let mut listed = Self::default();
        listed.diagnostics.extend(problems.into_iter().map(|text| failure(label, text)));
        if entries.len() > limits.entries {
            let message = format!("it lists more than the limit `entries` of {}", limits.entries);
            listed.diagnostics.push(failure(label, message));
        }
        listed.texts = match (&source.backend, source.authority) {
            (_, Authority::Untrusted) => Texts::None,
            (Backend::Memory(memory), _) => Texts::Memory(Arc::clone(memory)),
            _ => Texts::ByAddress(HashMap::new()),
        };
        let mut origin = Origin::default();
        origin.authority = source.authority;
        let (origin, mut uses) = (Arc::new(origin), HashMap::new());
        for entry in entries.into_iter().take(limits.entries) {
            let location = Location::Remote { source: label.clone(), uri: entry.uri.clone() };
            let mut place =
                FileContext::new(&entry.name, location, source.scope(), Arc::clone(&origin));
            if source.authority == Authority::Untrusted {
                place.namespace = Some(label);
            }
            let parsed = skill_parse::parse_within(entry.head.as_bytes(), &limits.file);
            let parsed = parsed.map_err(|diagnostic| place.location.place(diagnostic));
            match parsed.and_then(|parsed| parsed.into_skill(place)) {
                Ok(skill) => listed.add(skill, entry, &mut uses),
                Err(diagnostic) => listed.diagnostics.push(diagnostic),
            }
        }
        listed
    }

    /// The body of one of its skills, for the search.
    pub(crate) fn body(&self, uri: &str, limits: &Limits) -> Option<String> {
        let text = match &self.texts {
            Texts::None => return None,
            Texts::Memory(memory) => memory.get(uri)?.0,
            Texts::ByAddress(texts) => texts.get(uri)?,
        };
        Some(String::from(&*skill_parse::parse_body(text.as_bytes(), &limits.file).ok()?))
    }

    fn add(
        &mut self,
        mut skill: SkillInfo,
        entry: RemoteEntry,
        uses: &mut HashMap<(SkillName, Option<String>), usize>,
    ) {
        // Names may repeat within a source, and there is no folder to tell them apart. Those that
        // differ in spelling are the catalog's to separate.
        let written = skill.spelling.as_ref().and_then(|spelling| spelling.own.clone());
        let count = uses.entry((skill.name.clone(), written)).or_default();
        *count += 1;
        if *count > 1 {
            (skill.name, skill.spelling) = (skill.name.numbered(*count), None);
        }
        if *count > 1 || skill.untrusted_source().is_some() {
            skill.folder_name = skill.name.clone();
        }
        let head = xxh3_64(entry.head.as_bytes());
        let stamp = match &mut self.texts {
            Texts::None => None,
            Texts::Memory(memory) => {
                memory.get(&entry.uri).map(|(_, files)| xxh3_64_with_seed(files.as_bytes(), head))
            }
            Texts::ByAddress(texts) => {
                texts.insert(entry.uri, entry.head);
                Some(head)
            }
        };
        let since = SystemTime::UNIX_EPOCH;
        skill.revision = stamp.map(|stamp| Revision::new(stamp, since));
        self.skills.push(skill.into());
    }
}
