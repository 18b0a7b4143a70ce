//! All that a session waits for: a skill's text, the host's answer and a snippet's output.
//!
//! The logic that needs these is written once, as `async` functions over [`Outside`]. A driver
//! supplies the waiting, and decides nothing.

use std::path::Path;

use skill_discovery::read_skill_file;
use skill_expand::{Cancel, Job, SnippetOutcome};
use skill_policy::{ApprovalRequest, ShellCommand};
use skill_types::{Diagnostic, Location, SkillInfo, SkillName};

use crate::fetched::Fetched;
use crate::library::Library;
use crate::options::Snippets;
use crate::source;

pub(crate) trait Outside {
    /// The skill as it is now.
    async fn fetch(&self, skill: &SkillInfo, arguments: &str) -> Result<Fetched, Diagnostic>;

    /// One of the other files of a remote skill.
    async fn fetch_file(&self, file: RemoteFile<'_>) -> Result<String, Diagnostic>;

    /// Whether the host approves on the spot.
    async fn ask(&self, request: &ApprovalRequest) -> bool;

    /// Keeps the user's yes to one version of a project's skill, for later runs.
    async fn store_approval(&self, skill: &SkillInfo, digest: &str);

    async fn run(&self, command: &ShellCommand, cwd: &Path, snippets: &Snippets) -> SnippetOutcome;
}

#[derive(Clone, Copy)]
pub(crate) struct RemoteFile<'a> {
    pub(crate) source: &'a SkillName,
    pub(crate) uri: &'a str,
    pub(crate) version: Option<&'a str>,
    pub(crate) path: &'a str,
}

/// Waits on the calling thread, so its futures are ready when they are first polled.
pub(crate) struct ThisThread<'a> {
    pub(crate) library: Library,
    pub(crate) cancel: &'a Cancel,
}

impl Outside for ThisThread<'_> {
    async fn fetch(&self, skill: &SkillInfo, arguments: &str) -> Result<Fetched, Diagnostic> {
        let limits = self.library.snapshot().limits;
        match &skill.location {
            Location::Remote { source, uri } => {
                let remote = self.library.source(source)?.fetch(uri, arguments);
                let remote = remote.map_err(|error| source::failure(source, error))?;
                limits.file.check_file(remote.text.len() as u64)?;
                Ok(Fetched::Remote(remote))
            }
            Location::File(path) => {
                let fetched =
                    read_skill_file(skill, &limits).map(|file| Fetched::local(skill, file));
                if !matches!(fetched, Ok(Fetched::Local { listed: Some(_), .. })) {
                    self.library.refresh(std::slice::from_ref(path));
                }
                fetched
            }
        }
    }

    async fn fetch_file(&self, file: RemoteFile<'_>) -> Result<String, Diagnostic> {
        let text = self.library.source(file.source)?.read(file.uri, file.version, file.path);
        text.map_err(|error| source::failure(file.source, error))
    }

    async fn ask(&self, request: &ApprovalRequest) -> bool {
        self.library.options().approver.as_ref().is_some_and(|approver| approver.approve(request))
    }

    async fn store_approval(&self, skill: &SkillInfo, digest: &str) {
        self.library.store_approval(skill, digest);
    }

    async fn run(&self, command: &ShellCommand, cwd: &Path, snippets: &Snippets) -> SnippetOutcome {
        let _span = tracing::info_span!("snippet", script = command.script).entered();
        let Snippets { runner, timeout, output_bytes } = snippets;
        let job = Job {
            command,
            cwd,
            cancel: self.cancel,
            timeout: *timeout,
            output_bytes: *output_bytes,
        };
        runner.run(&job).into()
    }
}
