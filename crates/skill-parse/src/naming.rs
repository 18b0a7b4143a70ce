//! The names of a skill: from its frontmatter, its folder or file, and what qualifies those.

use skill_types::{Code, Diagnostic, Dialect, SkillKind, SkillName, Spelling, fold_case};

use crate::FileContext;

/// A listing names whole scopes or nothing of them, so one long name could empty it.
const MAX_NAME_BYTES: usize = 512;

pub(crate) struct Names {
    pub(crate) listed: SkillName,
    pub(crate) of_folder: SkillName,
    pub(crate) spelling: Option<Box<Spelling>>,
}

/// One name with its qualifiers.
struct Qualified {
    normal: SkillName,
    /// `None` if it is the normal form.
    written: Option<String>,
}

pub(crate) fn names(
    in_frontmatter: Option<&str>,
    place: &FileContext<'_>,
) -> Result<Names, Diagnostic> {
    let too_long = || {
        Diagnostic::new(
            Code::LimitExceeded,
            format!("the name is over the limit of {MAX_NAME_BYTES} bytes"),
        )
    };
    if in_frontmatter.is_some_and(|name| name.len() > MAX_NAME_BYTES) {
        return Err(too_long());
    }
    let own = in_frontmatter.map(|name| without_namespace(name, place));
    let own = own.filter(|name| *name != place.folder).and_then(|name| qualified(name, place));
    let (listed, other, is_by_file) = match (own, qualified(place.folder, place)) {
        (own, Some(file)) if own.is_none() || is_named_by_file(place) => (file, own, true),
        (Some(own), folder) => (own, folder, false),
        _ => {
            let message = "the skill needs a `name`, or a folder name, with a letter or a digit";
            return Err(Diagnostic::new(Code::InvalidName, message));
        }
    };
    if listed.normal.as_str().len() > MAX_NAME_BYTES {
        return Err(too_long());
    }
    let mut spelling = Spelling::default();
    let mut of_folder = listed.normal.clone();
    spelling.own = listed.written;
    if let Some(other) = other {
        if other.normal == listed.normal && other.written.is_none() {
            spelling.others.extend(spelling.own.take());
        }
        spelling.others.extend(other.written);
        if !is_by_file {
            of_folder = other.normal;
        } else if other.normal != listed.normal {
            spelling.alias = Some(other.normal);
        }
    }
    let spelling = (spelling != Spelling::default()).then(|| spelling.into());
    Ok(Names { listed: listed.normal, of_folder, spelling })
}

/// A command's `name` is only a title. A lone file that the settings name is no such command.
fn is_named_by_file(place: &FileContext<'_>) -> bool {
    let is_lone =
        place.origin.plugin.is_none() && place.origin.root.as_deref() == place.location.file();
    place.kind == SkillKind::Command && place.dialect != Dialect::Copilot && !is_lone
}

/// `kit:ship` in the plugin `kit` is `ship`.
fn without_namespace<'a>(name: &'a str, place: &FileContext<'_>) -> &'a str {
    match name.rsplit_once(':').zip(place.namespace) {
        Some(((prefix, rest), namespace)) if prefix.parse().as_ref() == Ok(namespace) => rest,
        _ => name,
    }
}

fn qualified(title: &str, place: &FileContext<'_>) -> Option<Qualified> {
    let bare = SkillName::from_title(title).ok()?;
    let is_normal = bare == title && place.written_namespace.is_none();
    let Some(namespace) = place.namespace else {
        let written = (!is_normal).then(|| fold_case(title)).filter(|it| bare != it.as_str());
        return Some(Qualified { normal: bare, written });
    };
    let normal = bare.under(namespace);
    let prefix = place.written_namespace.unwrap_or(namespace.as_str());
    let written = (!is_normal).then(|| fold_case(&format!("{prefix}:{title}")));
    Some(Qualified { written: written.filter(|it| normal != it.as_str()), normal })
}
