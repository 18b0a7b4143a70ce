//! What a host implements to supply skills.

use crate::callbacks::{BoxFuture, SessionInfo};

/// Whatever went wrong in a source.
pub type SourceError = Box<dyn std::error::Error + Send + Sync>;

/// A supply of skills whose methods may block. See [`Source`](crate::Source) for its authority.
///
/// An error, a panic or a timeout fails that one call: in a listing it becomes a diagnostic, and in
/// a load an error.
pub trait SkillSource: Send + Sync + 'static {
    /// Lists the source's skills. It is called in the background, on attaching and on each reload.
    ///
    /// # Errors
    ///
    /// Any error becomes a diagnostic. A source with the host's authority keeps its last listing.
    fn list(&self) -> Result<RemoteListing, SourceError>;

    /// Returns one skill, when it is invoked. Most sources leave `arguments` for the session to
    /// fill in.
    ///
    /// # Errors
    ///
    /// Any error fails that load.
    fn fetch(&self, uri: &str, arguments: &str) -> Result<RemoteSkill, SourceError>;

    /// Reads one of the [files](RemoteSkill::files) of a skill, as it was in the given `version`.
    ///
    /// # Errors
    ///
    /// Any error fails that tool call. By default every file is an error.
    fn read(&self, uri: &str, version: Option<&str>, file: &str) -> Result<String, SourceError> {
        let _ = (uri, version);
        Err(no_such_file(file))
    }
}

/// A [`SkillSource`] that holds no thread while it waits, and is told which session asks.
pub trait AsyncSkillSource: Send + Sync + 'static {
    /// As [`SkillSource::list`]. The listing is the library's, and so no one session's.
    fn list(&self) -> BoxFuture<'_, Result<RemoteListing, SourceError>>;

    /// As [`SkillSource::fetch`].
    fn fetch<'a>(
        &'a self,
        uri: &'a str,
        arguments: &'a str,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<RemoteSkill, SourceError>>;

    /// As [`SkillSource::read`].
    fn read<'a>(
        &'a self,
        uri: &'a str,
        version: Option<&'a str>,
        file: &'a str,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<String, SourceError>> {
        let _ = (uri, version, session);
        Box::pin(async move { Err(no_such_file(file)) })
    }
}

pub(super) fn no_such_file(file: &str) -> SourceError {
    format!("the skill has no file `{file}`").into()
}

/// What a source offers.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RemoteListing {
    /// The skills.
    pub entries: Vec<RemoteEntry>,
    /// Why others were left out.
    #[serde(default)]
    pub problems: Vec<String>,
}

/// One skill of a source, as it is listed.
#[derive(Clone, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RemoteEntry {
    /// Identifies it within the source. With the host's authority, the model is told it only if it
    /// is an absolute path.
    pub uri: String,
    /// Its name, if the frontmatter gives none.
    pub name: String,
    /// Its `SKILL.md`, at least to the end of the frontmatter. With the host's authority, as much
    /// of the body as this holds is searched too.
    pub head: String,
}

/// One skill of a source, as it is loaded.
#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub struct RemoteSkill {
    /// Its `SKILL.md`.
    pub text: String,
    /// The source has filled in the arguments itself, so `text` is the body and nothing more.
    #[serde(default)]
    pub is_rendered: bool,
    /// The relative paths of its other files.
    #[serde(default)]
    pub files: Vec<String>,
    /// Changes whenever any of its files does. Without it an approval holds for one load only,
    /// unless the skill is the host's own and has no other files.
    #[serde(default)]
    pub version: Option<String>,
}
