//! What one entry of a folder is: a skill, a command, a category, a diagnostic or nothing.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::SystemTime;

use foldhash::HashMap;
use skill_parse::FileContext;
use skill_support::fs::has_reliable_stamp;
use skill_types::{
    Code, Diagnostic, Dialect, Location, Revision, Severity, SkillInfo, SkillKind, SkillName,
    Visibility, fold_case,
};

use crate::Limits;
use crate::disk::{self, Handle, Kind, Links, Stat, unreadable};
use crate::file::SKILL_FILE;
use crate::file::{self, POLICY_FILE, is_markdown, is_skipped};
use crate::root::{Child, Folder, FolderContents, Found, Node, RootKind};

/// Enough for the frontmatter of all but a few skills in a thousand.
const FIRST_READ: usize = 2048;

/// What all the threads of one walk share.
pub(crate) struct WalkContext<'a> {
    pub(crate) limits: &'a Limits,
    pub(crate) ignored: &'a [PathBuf],
    /// What earlier walks found, by the path of the file.
    pub(crate) known: HashMap<OsString, Found>,
    pub(crate) now: SystemTime,
    /// Whether a file that is not `known` has appeared since an earlier walk of its root.
    pub(crate) is_rescan: bool,
}

pub(crate) enum Visited {
    Node(Node),
    Category(FolderContents),
}

/// Visits the entries of one folder, on one thread.
pub(crate) struct Visitor<'a> {
    pub(crate) context: &'a WalkContext<'a>,
    pub(crate) parent: &'a Arc<Folder>,
    pub(crate) disk: &'a Handle,
    /// A buffer for the start of a file, reused from one to the next.
    pub(crate) head: &'a mut Vec<u8>,
    /// Entries that all threads have listed at this level of the root.
    pub(crate) listed: &'a AtomicUsize,
}

impl Visitor<'_> {
    pub(crate) fn visit(&mut self, name: &OsStr, kind: Kind) -> Visited {
        self.try_visit(name, kind).unwrap_or_else(|diagnostic| Visited::Node(diagnostic.into()))
    }

    /// Whether the entry is a root itself. A root's parent is a placeholder with a depth of zero.
    fn is_root(&self) -> bool {
        self.parent.depth == 0
    }

    fn try_visit(&mut self, name: &OsStr, mut kind: Kind) -> Result<Visited, Diagnostic> {
        let (parent, origin) = (self.parent, &self.parent.root.origin);
        if !self.is_root() && is_skipped(name) {
            return Ok(Visited::Node(Node::Nothing));
        }
        let mut path = PathBuf::with_capacity(parent.path.as_os_str().len() + name.len() + 10);
        path.extend([parent.path.as_os_str(), name]);
        let mut real = None;
        if kind == Kind::Link || self.is_root() {
            let followed = self.disk.stat(&path, Links::Follow);
            let failure = if kind == Kind::Link { file::broken_link } else { unreadable };
            kind = followed.map_err(|error| failure(&path, &error))?.kind;
            real = Some(file::link_target(&path, origin)?);
        }
        if !self.context.ignored.is_empty() && !origin.managed {
            let real = real.clone().unwrap_or_else(|| parent.real.join(name));
            let is_ignored = |ignored: &PathBuf| {
                // Ignoring a skill's own file ignores its folder.
                let own_file = if ignored.ends_with(SKILL_FILE) { ignored.parent() } else { None };
                [&path, &real].iter().any(|path| path.starts_with(own_file.unwrap_or(ignored)))
            };
            if self.context.ignored.iter().any(is_ignored) {
                return Err(Diagnostic::new(Code::Ignored, "the settings ignore it").at(path));
            }
        }
        match kind {
            Kind::Folder => self.folder(path, name, real.as_deref()),
            _ => self.file(path, name, kind).map(Visited::Node),
        }
    }

    fn folder(
        &mut self,
        mut path: PathBuf,
        name: &OsStr,
        real: Option<&Path>,
    ) -> Result<Visited, Diagnostic> {
        let (parent, limits) = (self.parent, self.context.limits);
        let may_be_skill = !self.is_root() || parent.root.is_named;
        let link = real.filter(|_| may_be_skill);
        if parent.depth > limits.depth {
            let message =
                format!("it is deeper than the limit `depth` of {} folders", limits.depth);
            return Err(Diagnostic::new(Code::LimitExceeded, message).at(path));
        }
        if may_be_skill {
            path.push(SKILL_FILE);
            match self.disk.stat(&path, Links::Keep) {
                Ok(own) => {
                    return self.load(path, own, name, SkillKind::Skill, link).map(Visited::Node);
                }
                Err(error) if disk::is_absent(&error) => path.pop(),
                Err(error) => return Err(unreadable(&path, &error)),
            };
        }
        let real_folder = real.map_or_else(|| parent.real.join(name), Path::to_owned);
        let mut above = std::iter::successors(Some(parent), |folder| folder.parent.as_ref());
        if real.is_some() && above.any(|up| up.depth > 0 && up.real.starts_with(&real_folder)) {
            let message = format!("it links to {}, which holds it", real_folder.display());
            return Err(Diagnostic::new(Code::BrokenLink, message).at(path));
        }
        if is_over_entry_limit(self.listed, limits) {
            return Ok(Visited::Node(Node::Nothing));
        }
        let children = list(&path, self.listed, limits)?;
        let other_case = children.iter().find(|child| child.name.eq_ignore_ascii_case(SKILL_FILE));
        if may_be_skill && let Some(child) = other_case {
            path.push(&child.name);
            return self.stat_and_load(path, name, SkillKind::Skill, link).map(Visited::Node);
        }
        if parent.root.is_flat && !self.is_root() {
            return Ok(Visited::Node(Node::Nothing));
        }
        let folder = self.category(path, name, real_folder).into();
        Ok(Visited::Category(FolderContents { folder, children }))
    }

    fn category(&self, path: PathBuf, name: &OsStr, real: PathBuf) -> Folder {
        let parent = self.parent;
        let qualifies = parent.kind != RootKind::Skills || parent.root.origin.plugin.is_some();
        let title = name.to_string_lossy();
        let own = SkillName::from_title(&title).ok().filter(|_| qualifies && !self.is_root());
        let (mut namespace, mut written_namespace) =
            (parent.namespace.clone(), parent.written_namespace.clone());
        if let Some(own) = own {
            let outer = written_namespace.as_deref().or(namespace.as_ref().map(SkillName::as_str));
            let written =
                fold_case(&outer.map_or(title.to_string(), |outer| format!("{outer}:{title}")));
            let normal = namespace.map_or(own.clone(), |outer| own.under(&outer));
            written_namespace = Some(written).filter(|written| normal != written.as_str());
            namespace = Some(normal);
        }
        Folder {
            root: Arc::clone(&parent.root),
            parent: Some(Arc::clone(parent)),
            depth: parent.depth + 1,
            kind: parent.kind,
            path,
            real,
            namespace,
            written_namespace,
        }
    }

    fn file(&mut self, path: PathBuf, name: &OsStr, kind: Kind) -> Result<Node, Diagnostic> {
        let parent = self.parent;
        let stem = Path::new(name).file_stem().unwrap_or(name);
        if self.is_root() && name.eq_ignore_ascii_case(SKILL_FILE) {
            let folder = parent.path.file_name().unwrap_or(stem);
            return self.stat_and_load(path, folder, SkillKind::Skill, None);
        }
        let loose = |message: String, severity| {
            let mut diagnostic = Diagnostic::new(Code::LooseFile, message).at(&path);
            diagnostic.severity = severity;
            Err(diagnostic)
        };
        if parent.depth > 1 && parent.kind == RootKind::Skills && is_misnamed(name, &parent.path) {
            let message = format!("this file is not loaded; a skill's file is called {SKILL_FILE}");
            return loose(message, Severity::Warning);
        }
        let Some(dialect) = self.dialect_of(Path::new(name)) else {
            return self.other_file(&path, kind).map(|()| Node::Nothing);
        };
        if !self.is_root() && parent.kind == RootKind::Skills {
            let is_about =
                ["readme", "license", "changelog"].iter().any(|it| stem.eq_ignore_ascii_case(it));
            let is_meant = !is_about && parent.path.ends_with("skills");
            let message =
                format!("a skill is a folder with a {SKILL_FILE}, so this file is not loaded");
            return loose(message, if is_meant { Severity::Warning } else { Severity::Note });
        }
        if !self.is_root() && stem.eq_ignore_ascii_case("readme") {
            return loose("a README is no command".into(), Severity::Note);
        }
        let title = match dialect {
            Dialect::Copilot => Path::new(stem).file_stem().unwrap_or(stem),
            _ => stem,
        };
        self.stat_and_load(path, title, SkillKind::Command, None)
    }

    /// The format of a file here that is no `SKILL.md`. `None` if it cannot be a command.
    fn dialect_of(&self, file: &Path) -> Option<Dialect> {
        let RootKind::Commands(of_root) = self.parent.kind else {
            return is_markdown(file).then_some(Dialect::Usual);
        };
        match (of_root, dialect_by_name(file)) {
            (Dialect::Gemini | Dialect::Copilot, by_name) if by_name == of_root => Some(of_root),
            (Dialect::Copilot, _) => None,
            (Dialect::Gemini, _) => is_markdown(file).then_some(Dialect::Usual),
            _ => is_markdown(file).then_some(of_root),
        }
    }

    /// Reports a small file that stands where a link to a folder was.
    fn other_file(&self, path: &Path, kind: Kind) -> Result<(), Diagnostic> {
        let mut limits = *self.context.limits;
        limits.file.file_bytes = 1024;
        let bytes =
            if kind == Kind::File { file::read_file(path, &limits).unwrap_or(None) } else { None };
        match bytes.and_then(|bytes| skill_parse::link_as_text(&skill_parse::decode(&bytes))) {
            Some(diagnostic) => Err(diagnostic.at(path)),
            None => Ok(()),
        }
    }

    fn stat_and_load(
        &mut self,
        path: PathBuf,
        title: &OsStr,
        kind: SkillKind,
        folder_link: Option<&Path>,
    ) -> Result<Node, Diagnostic> {
        let own = self.disk.stat(&path, Links::Keep).map_err(|error| unreadable(&path, &error))?;
        self.load(path, own, title, kind, folder_link)
    }

    fn load(
        &mut self,
        path: PathBuf,
        own: Stat,
        title: &OsStr,
        kind: SkillKind,
        folder_link: Option<&Path>,
    ) -> Result<Node, Diagnostic> {
        let context = self.context;
        let (stat, target) =
            file::admit(self.disk, &path, own, &self.parent.root.origin, context.limits)?;
        let policy = if kind == SkillKind::Skill { self.policy_stat(&path) } else { None };
        let known = context.known.get(path.as_os_str());
        let is_in_real_folder = folder_link.is_none()
            && !self.is_root()
            && self.parent.real.as_os_str() == self.parent.path.as_os_str();
        let revision =
            known.and_then(|known| known.skill.revision).filter(|old| old.stamp == stat.stamp);
        let is_same_file = revision.is_some_and(|old| old.is_in_real_folder == is_in_real_folder);
        let unchanged =
            known.filter(|known| is_same_file && known.policy == policy.map(|stat| stat.stamp));
        let id = stat.id.unwrap_or_else(|| {
            xxhash_rust::xxh3::xxh3_128(
                skill_support::fs::real_path(&path).as_os_str().as_encoded_bytes(),
            )
        });
        let target = target.or_else(|| Some(folder_link?.join(path.file_name()?))).map(Into::into);
        let skill = match unchanged {
            Some(known) if known.has_reliable_stamp => Arc::clone(&known.skill),
            _ => {
                let mut skill = self.parse(path, &stat, title, kind)?;
                // A file that was moved into place keeps its old times.
                let since =
                    if context.is_rescan { context.now } else { stat.changed.max(own.changed) };
                let since = revision.map_or(since, |revision| revision.since);
                let mut revision = Revision::new(stat.stamp, since);
                revision.is_in_real_folder = is_in_real_folder;
                skill.revision = Some(revision);
                if policy.is_some() {
                    apply_policy(&mut skill, context.limits);
                }
                let same = unchanged.filter(|known| *known.skill == skill);
                same.map_or_else(|| Arc::new(skill), |known| Arc::clone(&known.skill))
            }
        };
        let has_reliable_stamp = has_reliable_stamp(stat.changed, context.now)
            && policy.is_none_or(|p| has_reliable_stamp(p.changed, context.now));
        Ok(Node::Skill(Found {
            skill,
            id,
            policy: policy.map(|p| p.stamp),
            has_reliable_stamp,
            target,
        }))
    }

    /// Reads no more of the file than its frontmatter and description need.
    fn parse(
        &mut self,
        path: PathBuf,
        stat: &Stat,
        title: &OsStr,
        kind: SkillKind,
    ) -> Result<SkillInfo, Diagnostic> {
        let dialect =
            self.dialect_of(&path).filter(|_| kind == SkillKind::Command).unwrap_or_default();
        let (limits, head) = (&self.context.limits.file, &mut *self.head);
        let len = usize::try_from(stat.len).unwrap_or(usize::MAX);
        let failed = |error: io::Error| unreadable(&path, &error);
        let mut file = self.disk.open(&path).map_err(failed)?;
        head.clear();
        let mut wanted = FIRST_READ;
        if dialect == Dialect::Gemini {
            disk::fill(&mut file, head, len).map_err(failed)?;
            *head =
                skill_parse::gemini_as_markdown(head).map_err(|diagnostic| diagnostic.at(&path))?;
            wanted = usize::MAX;
        }
        let parsed = loop {
            disk::fill(&mut file, head, wanted.min(len)).map_err(failed)?;
            if head.len() < wanted {
                break skill_parse::parse_within(head, limits);
            }
            if let Some(parsed) = skill_parse::parse_head(head, limits) {
                break parsed;
            }
            wanted = limits.head_bytes();
        };
        let root = &self.parent.root;
        let title = title.to_string_lossy();
        let parsed = parsed.map_err(|diagnostic| diagnostic.at(&path))?;
        let folder = root.title.as_deref().filter(|_| self.parent.depth == 0).unwrap_or(&title);
        let mut context =
            FileContext::new(folder, Location::File(path), root.scope, Arc::clone(&root.origin));
        context.namespace = self.parent.namespace.as_ref();
        context.written_namespace = self.parent.written_namespace.as_deref();
        context.kind = kind;
        context.dialect = dialect;
        parsed.into_skill(context)
    }

    fn policy_stat(&self, skill_file: &Path) -> Option<Stat> {
        self.disk.stat(&skill_file.with_file_name(POLICY_FILE), Links::Follow).ok()
    }
}

fn apply_policy(skill: &mut SkillInfo, limits: &Limits) {
    if let Some(diagnostic) = file::hiding_policy(skill, limits) {
        skill.visibility = Visibility::ManualOnly;
        skill.file_diagnostics.push(diagnostic);
    }
}

/// Whether a file in a folder without a `SKILL.md` was plainly meant to be that.
fn is_misnamed(name: &OsStr, folder: &Path) -> bool {
    let file = Path::new(name);
    let typos = ["skills.md", "skill.md.txt", "skill.md.md", "skill.txt"];
    typos.iter().any(|typo| name.eq_ignore_ascii_case(typo))
        || (is_markdown(file) && file.file_stem() == folder.file_name())
}

/// The format that a command's file name shows.
pub(crate) fn dialect_by_name(file: &Path) -> Dialect {
    let name = file.file_name().unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    if name.ends_with(".toml") {
        Dialect::Gemini
    } else if name.ends_with(".prompt.md") {
        Dialect::Copilot
    } else {
        Dialect::Usual
    }
}

/// Whether a level of the walk has listed far more than the limit `entries`. This stops many links
/// to one large folder from each being listed. All categories of such a level are dropped, so the
/// result does not depend on which thread came first.
pub(crate) fn is_over_entry_limit(listed: &AtomicUsize, limits: &Limits) -> bool {
    listed.load(Ordering::Relaxed) / 4 > limits.entries
}

fn list(folder: &Path, listed: &AtomicUsize, limits: &Limits) -> Result<Vec<Child>, Diagnostic> {
    let child = |entry: io::Result<std::fs::DirEntry>| {
        let entry = entry?;
        let kind = entry.file_type().map_or(Kind::Other, Kind::from);
        Ok(Child { name: entry.file_name(), kind, node: Node::Nothing })
    };
    let max = limits.entries.saturating_add(1);
    let children =
        std::fs::read_dir(folder).and_then(|entries| entries.take(max).map(child).collect());
    let mut children: Vec<Child> = children.map_err(|error| unreadable(folder, &error))?;
    listed.fetch_add(children.len(), Ordering::Relaxed);
    if children.len() > limits.entries {
        return Err(too_many_entries(folder, limits));
    }
    children.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    Ok(children)
}

pub(crate) fn too_many_entries(folder: &Path, limits: &Limits) -> Diagnostic {
    let message = format!("it takes its root over the limit `entries` of {}", limits.entries);
    Diagnostic::new(Code::LimitExceeded, message).at(folder)
}
