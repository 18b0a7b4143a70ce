//! A catalog, served over MCP.

mod arguments;
mod changes;
#[cfg(feature = "http")]
mod client_header;
mod document;
mod extension;
mod handler;
#[cfg(feature = "http")]
mod http;
mod instructions;
mod prompts;
mod served;
mod stdio;
mod tools;

use std::fmt;
use std::sync::{Arc, Mutex};

use agent_core::{Config, Diagnostic, Library, Options};
use skill_discovery::Limits;
use skill_support::sync::lock;

#[cfg(feature = "http")]
pub use self::http::HttpAccess;
use self::served::ServedSkills;

/// Serves the skills on this disk: through the skills extension, through the `skill` and
/// `search_skills` tools, and as prompts.
///
/// It runs no snippet and serves no remote skill. It remembers nothing of a client, because it
/// cannot know what is still in that client's context.
///
/// ```no_run
/// use agent_core::{Config, Options};
///
/// skill_mcp::Server::open(Config::from_env("myagent")?, Options::default()).serve_stdio()?;
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Clone)]
pub struct Server {
    library: Library,
    limits: Limits,
    can_search: bool,
    skills: Arc<Mutex<Option<Arc<ServedSkills>>>>,
    report: Arc<dyn Fn(&Diagnostic) + Send + Sync>,
    /// The diagnostics of the search index that have been reported.
    index_diagnostics: Arc<Mutex<Vec<Diagnostic>>>,
}

impl Server {
    /// Finds the skills, on the calling thread. The snippets and the approver in `options` are not
    /// used. Its deny rules keep skills and their files from every route but the prompts.
    pub fn open(config: Config, mut options: Options) -> Self {
        options.skill_tool = true;
        Self {
            limits: config.limits,
            can_search: options.search_tool,
            library: Library::open_blocking(config, options),
            skills: Arc::default(),
            report: Arc::new(|_| {}),
            index_diagnostics: Arc::default(),
        }
    }

    /// Calls `report` at once for whatever did not load. Later it is called for each skill or file
    /// that a listing leaves out, and for trouble with the search.
    #[must_use]
    pub fn on_diagnostic(self, report: impl Fn(&Diagnostic) + Send + Sync + 'static) -> Self {
        self.library.scan().load_diagnostics().for_each(|diagnostic| report(&diagnostic));
        Self { report: Arc::new(report), ..self }
    }

    fn skills(&self) -> Arc<ServedSkills> {
        let mut skills = lock(&self.skills);
        let scan = self.library.scan();
        skills.take_if(|skills| !skills.is_of(&scan));
        Arc::clone(
            skills.get_or_insert_with(|| ServedSkills::new(self.library.clone(), scan).into()),
        )
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("library", &self.library).finish_non_exhaustive()
    }
}
