//! `skillgate session`: one JSON line in, one JSON line out.

use std::io::{self, BufRead, BufReader, BufWriter, Read};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use agent_core::{Budget, Improver, Options, ReadOnlyCommands};
use encoding_rs_io::DecodeReaderBytesBuilder;
use skill_protocol::{Dispatcher, Failure};
use skill_types::ToolRule;

use crate::host::Host;
use crate::terminal::write_json;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The model's context window; a listing takes at most 2% of it
    #[arg(long, value_name = "TOKENS")]
    context_window: Option<usize>,
    /// A rule that no skill's grant overrides, such as 'Bash(rm *)'
    #[arg(long, value_name = "RULE")]
    deny: Vec<ToolRule>,
    /// Run snippets that only look at the project, such as `git status`, without approval
    #[arg(long)]
    approve_read_only: bool,
    /// Kill a snippet after this long
    #[arg(long, value_name = "SECONDS")]
    snippet_timeout: Option<u64>,
    /// Run no snippet at all
    #[arg(long)]
    no_snippets: bool,
    /// Offer no `search_skills` tool, and make no suggestions
    #[arg(long)]
    no_search: bool,
    /// Do not watch for changes; `reload` still finds them
    #[arg(long)]
    no_watch: bool,
    /// The longest request line
    #[arg(long, value_name = "BYTES", default_value_t = 32 << 20)]
    request_bytes: usize,
    /// Send the user's messages to a model that proposes improvements to the project skill in use
    #[arg(long)]
    improve: bool,
    #[command(flatten)]
    model: crate::model::Args,
}

impl Args {
    fn into_options(self, host: &Host) -> anyhow::Result<Options> {
        let mut options = Options::default();
        if self.improve {
            let client = self.model.client(skill_discovery::discover(host.config()?).settings())?;
            options.improve = Some(Improver { model: Arc::new(client), history: host.history()? });
        }
        options.budget = self.context_window.map(Budget::for_window).unwrap_or_default();
        options.deny = self.deny;
        if self.approve_read_only {
            options.approver = Some(Arc::new(ReadOnlyCommands));
        }
        if self.no_snippets {
            options.snippets = None;
        }
        if let Some((snippets, seconds)) = options.snippets.as_mut().zip(self.snippet_timeout) {
            snippets.timeout = Duration::from_secs(seconds);
        }
        options.search_tool = !self.no_search;
        if self.no_search {
            options.suggestion_deadline = None;
        }
        options.watch = !self.no_watch;
        Ok(options)
    }
}

pub(crate) fn run(host: &Host, args: Args) -> anyhow::Result<ExitCode> {
    let limit = args.request_bytes;
    let library = host.library(args.into_options(host)?)?;
    let runtime = tokio::runtime::Builder::new_current_thread().build()?;
    let (dispatcher, mut outputs) = Dispatcher::new(library.clone(), runtime.handle().clone());
    let reader = std::thread::Builder::new().name("requests".into());
    let reader = reader.spawn(move || read_requests(&dispatcher, limit))?;
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    let written = runtime.block_on(async {
        while let Some(output) = outputs.next().await {
            host.servers.follow(&library);
            write_json(&mut out, &output)?;
        }
        anyhow::Ok(())
    });
    // This stops any snippet that is still running because the answers could not be written.
    drop(runtime);
    written?;
    reader.join().map_err(|_| anyhow::anyhow!("the requests could not be read"))??;
    Ok(ExitCode::SUCCESS)
}

/// Reads on while requests are under way, since a line may cancel one or answer its call.
fn read_requests(dispatcher: &Dispatcher, limit: usize) -> io::Result<()> {
    let mut input =
        BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(io::stdin().lock()));
    loop {
        pollster::block_on(dispatcher.ready());
        let mut line = Vec::new();
        if input.by_ref().take((limit as u64).saturating_add(1)).read_until(b'\n', &mut line)? == 0
        {
            return Ok(());
        }
        if line.len() > limit && !line.ends_with(b"\n") {
            let message = format!("the request is over the limit `--request-bytes` of {limit}");
            dispatcher.refuse(&line, Failure::new("limit-exceeded", message));
            input.skip_until(b'\n')?;
        } else if !line.trim_ascii().is_empty() {
            dispatcher.submit_json(&line);
        }
    }
}
