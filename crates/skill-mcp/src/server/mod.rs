//! A catalog, served over MCP.

mod arguments;
mod changes;
mod document;
mod extension;
mod handler;
#[cfg(feature = "http")]
mod http;
mod instructions;
mod prompts;
mod shelf;
mod tools;

use std::sync::{Arc, Mutex};
use std::{fmt, io};

use agent_core::{Config, Diagnostic, Library, Options};
use rmcp::ServiceExt;
use rmcp::service::ServerInitializeError;
use skill_discovery::Limits;
use tokio::io::{AsyncRead, AsyncWrite};

#[cfg(feature = "http")]
pub use self::http::HttpAccess;
use self::shelf::Shelf;
use skill_support::sync::lock;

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
    shelf: Arc<Mutex<Option<Arc<Shelf>>>>,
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
            shelf: Arc::default(),
            report: Arc::new(|_| {}),
            index_diagnostics: Arc::default(),
        }
    }

    /// Hears of what did not load, at once, and later of each skill or file that a listing has to
    /// leave out, and of trouble with the search.
    #[must_use]
    pub fn on_problem(self, report: impl Fn(&Diagnostic) + Send + Sync + 'static) -> Self {
        self.library.scan().load_diagnostics().for_each(|diagnostic| report(&diagnostic));
        Self { report: Arc::new(report), ..self }
    }

    /// Serves one client over a pair of streams, until it hangs up.
    pub async fn serve(
        self,
        input: impl AsyncRead + Send + Unpin + 'static,
        output: impl AsyncWrite + Send + Unpin + 'static,
    ) -> io::Result<()> {
        match handler::Handler::new(self).serve((input, output)).await {
            Ok(service) => service.waiting().await.map(drop).map_err(io::Error::other),
            Err(ServerInitializeError::ConnectionClosed(_)) => Ok(()),
            Err(error) => Err(io::Error::other(error.to_string())),
        }
    }

    /// [`serve`](Self::serve) on standard input and output, for a program without a runtime.
    pub fn serve_stdio(self) -> io::Result<()> {
        let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
        let served = runtime.block_on(async {
            let (input, output) = rmcp::transport::io::stdio_pipes();
            self.serve(input, output).await
        });
        // A read of standard input cannot be cancelled.
        runtime.shutdown_background();
        served
    }

    fn shelf(&self) -> Arc<Shelf> {
        let mut shelf = lock(&self.shelf);
        let scan = self.library.scan();
        shelf.take_if(|shelf| !shelf.is_of(&scan));
        Arc::clone(shelf.get_or_insert_with(|| Shelf::new(self.library.clone(), scan).into()))
    }
}

impl fmt::Debug for Server {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Server").field("library", &self.library).finish_non_exhaustive()
    }
}
