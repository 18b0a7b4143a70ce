//! The addresses of one catalog's skills, and their division into pages.

use std::collections::{BTreeMap, HashSet};
use std::ops::Bound;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use agent_core::{Library, Scan};
use rmcp::ErrorData;
use rmcp::model::{SKILL_MD, Skill, SkillFrontmatter, SkillResources, sha256_digest};
use skill_discovery::{Resources, own_place};
use skill_support::text::truncate;
use skill_types::{SkillInfo, SkillName};

use crate::uri;

const SCHEME: &str = "skill://";
const CURSOR: &str = "after:";
/// Clients give up after 64 or 100 pages, so pages grow with the catalog instead of multiplying.
const MAX_PAGES: usize = 50;
const MIN_PAGE_SIZE: usize = 200;

pub(super) type Skills = BTreeMap<String, Arc<SkillInfo>>;

/// The skills of one catalog that are served, with their addresses. It is rebuilt when the catalog
/// changes.
pub(super) struct ServedSkills {
    library: Library,
    scan: Scan,
    /// What the extension serves, by the URI of its directory.
    pub(super) by_uri: Skills,
    /// What the user may invoke, by name.
    pub(super) prompts: Skills,
    /// The folders and files of the skills that are not served. One may lie inside one that is.
    withheld: HashSet<PathBuf>,
}

impl ServedSkills {
    pub(super) fn new(library: Library, scan: Scan) -> Self {
        let catalog = &scan.catalog;
        let (served, hidden): (Vec<_>, Vec<_>) = catalog
            .skills()
            .iter()
            .partition(|skill| is_served(skill) && library.forbids_loading(skill).is_none());
        let prompt = |skill: &Arc<SkillInfo>| {
            let typed = catalog.user_fallback_for(skill).unwrap_or(skill);
            typed.user_may_use().then(|| (skill.name.to_string(), Arc::clone(typed)))
        };
        Self {
            by_uri: served.into_iter().map(|it| (directory(&it.name), Arc::clone(it))).collect(),
            prompts: catalog.skills().iter().filter_map(prompt).collect(),
            withheld: hidden
                .into_iter()
                .filter_map(|skill| own_place(skill).map(Path::to_owned))
                .collect(),
            library,
            scan,
        }
    }

    pub(super) fn is_of(&self, scan: &Scan) -> bool {
        self.scan.catalog.ptr_eq(&scan.catalog) && self.scan.restrictions() == scan.restrictions()
    }

    /// The files that are served beside a `SKILL.md` of `own_bytes`.
    pub(super) fn files_of(&self, skill: &SkillInfo, own_bytes: usize) -> Resources {
        Resources::of(skill, own_bytes, |file| {
            let mut inside = file.ancestors().take_while(|part| Some(*part) != own_place(skill));
            inside.any(|part| self.withheld.contains(part))
                || self.library.forbids_reading(file).is_some()
        })
    }

    /// The skill that a URI lies in, and the plain path inside it, which is empty for its directory.
    pub(super) fn find(&self, wanted: &str) -> Option<(&SkillInfo, String)> {
        let path = uri::decode_path(wanted.strip_prefix(SCHEME)?)?;
        let parts: Vec<_> = path.split('/').collect();
        let (directory, inside) = parts.split_at_checked(1 + usize::from(path.starts_with('_')))?;
        let skill = self.by_uri.get(&[SCHEME, &uri::encode_path(&directory.join("/"))].concat())?;
        Some((skill, inside.join("/")))
    }
}

/// A host may ignore `disable-model-invocation`, so a hidden skill is not handed over at all. A
/// gated one is, with its `paths`, since only the host sees which files are touched.
pub(super) fn is_served(skill: &SkillInfo) -> bool {
    skill.model_may_use() && !skill.fields.paths_unreadable
}

/// `skill://review`, or `skill://_kit/review` for `kit:review`. No name holds `_`, `.` or `~`, so
/// no two skills share a directory, and none lies inside another.
pub(super) fn directory(name: &SkillName) -> String {
    let own = uri::encode_segment(&served_name(name));
    match name.as_str().rsplit_once(':') {
        None => format!("{SCHEME}{own}"),
        Some((qualifier, _)) => {
            let qualifier = uri::encode_segment(&qualifier.replace(':', ".").replace('/', "~"));
            format!("{SCHEME}_{qualifier}/{own}")
        }
    }
}

pub(super) fn skill_uri(name: &SkillName) -> String {
    format!("{}/{SKILL_MD}", directory(name))
}

/// The bare name or, if the extension would refuse that, its ASCII start and a hash.
pub(super) fn served_name(name: &SkillName) -> String {
    let bare = name.bare();
    let is_accepted = || {
        let uri = format!("{SCHEME}{}/{SKILL_MD}", uri::encode_segment(bare));
        Skill::new(uri, SkillFrontmatter::new(bare, ""), SkillResources::Dynamic).validate().is_ok()
    };
    if (bare.is_ascii() && bare.len() <= 64) || is_accepted() {
        return bare.to_owned();
    }
    let words: Vec<_> = bare.split('-').filter(|word| word.is_ascii()).collect();
    let start = if words.is_empty() { "skill".into() } else { words.join("-") };
    let digest = sha256_digest(bare.as_bytes());
    format!("{}-{}", truncate(&start, 48).trim_end_matches('-'), &digest[digest.len() - 12..])
}

/// One page, and the cursor of the next. A cursor names the last skill that was sent, so a change
/// of the catalog between two pages neither repeats nor skips any other. `describe` gets a key
/// and its skill, and gives an item with its size in bytes.
pub(super) fn page<T>(
    skills: &Skills,
    cursor: Option<&str>,
    mut describe: impl FnMut(&str, &SkillInfo) -> Option<(T, usize)>,
) -> Result<(Vec<T>, Option<String>), ErrorData> {
    /// Half of what clients commonly take as one message.
    const MAX_BYTES: usize = 8 << 20;
    let start = match cursor.map(|cursor| cursor.strip_prefix(CURSOR)) {
        None => Bound::Unbounded,
        Some(Some(last)) => Bound::Excluded(last),
        Some(None) => return Err(ErrorData::invalid_params("the cursor is not valid", None)),
    };
    let size = skills.len().div_ceil(MAX_PAGES).max(MIN_PAGE_SIZE);
    let mut rest = skills.range::<str, _>((start, Bound::Unbounded)).peekable();
    let (mut items, mut bytes) = (Vec::new(), 0);
    while let Some((key, skill)) = rest.next() {
        if let Some((item, weight)) = describe(key, skill) {
            items.push(item);
            bytes += weight;
        }
        if (items.len() >= size || bytes >= MAX_BYTES) && rest.peek().is_some() {
            return Ok((items, Some(format!("{CURSOR}{key}"))));
        }
    }
    Ok((items, None))
}
