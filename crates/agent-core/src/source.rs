//! Skills that live elsewhere: in a database, behind a service, on an MCP server.

use std::collections::HashMap;
use std::sync::Arc;

use skill_parse::Placement;
use skill_types::{Code, Diagnostic, Location, SkillInfo, SkillKind, SkillName, SkillScope};

/// Whatever went wrong in a source.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// A supply of remote skills, for [`Library::attach`](crate::Library::attach).
///
/// Its methods are called on threads that may block, and should give up after a timeout of their
/// own. Its skills are named `label:name`. They never run a snippet, and their grants and hooks
/// always need approval.
pub trait SkillSource: Send + Sync + 'static {
    /// What there is, without any body. Called in the background, on attaching and on each reload.
    fn list(&self) -> Result<RemoteListing, SourceError>;

    /// One skill, when it is invoked. Most sources leave `arguments` for the session to fill in.
    fn fetch(&self, uri: &str, arguments: &str) -> Result<RemoteSkill, SourceError>;

    /// One of the [files](RemoteSkill::files) of a skill, as it was in the given `version`.
    fn read(&self, uri: &str, version: Option<&str>, file: &str) -> Result<String, SourceError> {
        let _ = version;
        Err(format!("{uri} has no file `{file}`").into())
    }
}

/// What a source offers.
#[derive(Clone, Debug, Default)]
pub struct RemoteListing {
    /// The skills.
    pub entries: Vec<RemoteEntry>,
    /// Why others were left out.
    pub problems: Vec<String>,
}

/// One remote skill, as it is listed.
#[derive(Clone, Debug)]
pub struct RemoteEntry {
    /// Identifies it within the source.
    pub uri: String,
    /// Its name, if the frontmatter gives none.
    pub name: String,
    /// Its `SKILL.md`, at least to the end of the frontmatter.
    pub head: String,
}

/// One remote skill, as it is loaded.
#[derive(Clone, Debug, Default)]
pub struct RemoteSkill {
    /// Its `SKILL.md`.
    pub text: String,
    /// The source has filled in the arguments itself, so `text` is the body and nothing more.
    pub is_rendered: bool,
    /// The relative paths of its other files.
    pub files: Vec<String>,
    /// Changes whenever any of its files does. Without it, an approval holds for one load only.
    pub version: Option<String>,
}

pub(crate) fn failure(label: &SkillName, what: impl std::fmt::Display) -> Diagnostic {
    Diagnostic::new(Code::SourceFailed, format!("the source `{label}`: {what}"))
}

/// Lists a source. Whatever it says, its skills come out remote and inside its namespace.
pub(crate) fn list(
    label: &SkillName,
    source: &dyn SkillSource,
    limits: &skill_discovery::Limits,
) -> (Vec<Arc<SkillInfo>>, Vec<Diagnostic>) {
    let is_scope = serde_json::from_value::<SkillScope>(label.as_str().into()).is_ok();
    let listing = if is_scope {
        Err("its label is that of a scope, whose skills it would hide".into())
    } else {
        source.list()
    };
    let RemoteListing { entries, problems } = listing.unwrap_or_else(|error| RemoteListing {
        problems: vec![error.to_string()],
        entries: Vec::new(),
    });
    let mut problems: Vec<_> =
        problems.into_iter().map(|problem| failure(label, problem)).collect();
    if entries.len() > limits.entries {
        problems.push(failure(
            label,
            format!("it lists more than the limit `entries` of {}", limits.entries),
        ));
    }
    let origin = Arc::default();
    let mut uses: HashMap<SkillName, usize> = HashMap::new();
    let mut skills = Vec::new();
    for RemoteEntry { uri, name, head } in entries.into_iter().take(limits.entries) {
        let location = Location::Remote { source: label.clone(), uri };
        let parsed = skill_parse::parse_within(head.as_bytes(), &limits.file)
            .map_err(|refusal| location.place(refusal));
        let (scope, kind, origin) = (SkillScope::Plugin, SkillKind::Skill, Arc::clone(&origin));
        match parsed.and_then(|parsed| {
            parsed.into_skill(Placement {
                folder: &name,
                namespace: Some(label),
                location,
                scope,
                kind,
                origin,
            })
        }) {
            Ok(mut skill) => {
                // Names may repeat within a source, and there is no folder to tell them apart.
                let count =
                    uses.entry(skill.name.clone()).and_modify(|count| *count += 1).or_insert(1);
                if let (2.., Ok(numbered)) = (*count, format!("{}-{count}", skill.name).parse()) {
                    skill.name = numbered;
                }
                skill.folder_name = skill.name.clone();
                skills.push(skill.into());
            }
            Err(problem) => problems.push(problem),
        }
    }
    (skills, problems)
}
