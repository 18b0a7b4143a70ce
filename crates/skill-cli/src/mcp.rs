//! `skillgate mcp`

use std::io::Write;
use std::net::{TcpListener, ToSocketAddrs};
use std::process::ExitCode;

use agent_core::{Budget, Options, PathMap, Severity};
use anyhow::{Context, ensure};
use skill_mcp::{HttpAccess, Server};

use crate::host::Host;
use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The model's context window; the listing takes at most 2% of it
    #[arg(long, value_name = "TOKENS")]
    context_window: Option<usize>,
    /// Do not watch for changes
    #[arg(long)]
    no_watch: bool,
    /// Serve over HTTP on this address, such as 127.0.0.1:8420. Any but loopback needs a token in
    /// SKILLGATE_MCP_TOKEN
    #[arg(long, value_name = "ADDRESS")]
    http: Option<String>,
    /// A name by which clients reach this server, such as skills.example.com
    #[arg(long, value_name = "NAME", requires = "http")]
    allow_host: Vec<String>,
    /// A web page that may send requests, such as https://app.example.com
    #[arg(long, value_name = "ORIGIN", requires = "http")]
    allow_origin: Vec<String>,
}

const TOKEN_VARIABLE: &str = "SKILLGATE_MCP_TOKEN";

/// This starts none of the user's MCP servers, one of which may well be this command.
pub(crate) fn run(host: &Host, args: &Args) -> anyhow::Result<ExitCode> {
    let http = args.http.as_deref().map(|address| listen(address, args)).transpose()?;
    let mut config = host.config()?;
    // Claude Code starts a server in a folder of its own choice, and names the project here.
    if let Some(project) = std::env::var_os("CLAUDE_PROJECT_DIR")
        && !project.is_empty()
        && !host.names_directory()
    {
        config.cwd.push(project);
        ensure!(
            config.cwd.is_dir(),
            "CLAUDE_PROJECT_DIR: {} is not a folder",
            config.cwd.display()
        );
    }
    let mut options = Options::default();
    if http.is_some() {
        // A client on another machine cannot use this one's paths.
        options.paths = Some(PathMap::default());
    }
    options.budget = args.context_window.map(Budget::for_window).unwrap_or_default();
    options.watch = !args.no_watch;
    let server = Server::open(config, options).on_diagnostic(|diagnostic| {
        if diagnostic.severity > Severity::Note {
            drop(terminal::write_diagnostic(&mut anstream::stderr(), diagnostic));
        }
    });
    match http {
        None => server.serve_stdio()?,
        Some((listener, access)) => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build()?;
            writeln!(std::io::stderr(), "Serving on http://{}/mcp", listener.local_addr()?)?;
            runtime.block_on(server.serve_http(listener, access))?;
        }
    }
    Ok(ExitCode::SUCCESS)
}

fn listen(address: &str, args: &Args) -> anyhow::Result<(TcpListener, HttpAccess)> {
    let mut access = HttpAccess::default();
    access.token =
        std::env::var_os(TOKEN_VARIABLE).map(|it| it.to_string_lossy().trim().to_owned());
    (access.hosts, access.origins) = (args.allow_host.clone(), args.allow_origin.clone());
    let addresses = address.to_socket_addrs();
    let addresses =
        Vec::from_iter(addresses.context("`--http` takes HOST:PORT, such as 127.0.0.1:8420")?);
    for address in &addresses {
        access
            .check(address.ip())
            .with_context(|| format!("check {TOKEN_VARIABLE} and the options"))?;
    }
    let listener =
        TcpListener::bind(&*addresses).with_context(|| format!("cannot listen on {address}"))?;
    Ok((listener, access))
}
