//! One connection, from its start to its end, behind calls that block.
//!
//! It has a thread and a runtime of its own, so it does not matter whether the caller has one.

use std::sync::{Mutex, mpsc};
use std::thread::JoinHandle;
use std::time::Duration;

use rmcp::model::ProtocolVersion;
use rmcp::service::{ClientCacheConfig, ClientLifecycleMode, ClientServiceExt, RunningService};
use rmcp::transport::Transport;
use rmcp::{Peer, RoleClient, ServiceError};
use skill_support::sync::lock;
use tokio::runtime::{self, Handle};
use tokio::sync::{oneshot, watch};

use super::changes::{Client, Listener};
use super::error::Error;
use super::nudging::Nudging;
use super::process::{GRACE, Process};
use crate::McpServer;

type Handshake = Option<Result<Peer<RoleClient>, Error>>;

pub(super) struct Connection {
    runtime: Handle,
    handshake: watch::Receiver<Handshake>,
    seconds: u32,
    running: Mutex<Option<Running>>,
}

struct Running {
    /// Dropping it stops the thread.
    keep_going: oneshot::Sender<()>,
    /// Returns a clause on how the process ended, for an error message.
    thread: JoinHandle<String>,
}

impl Connection {
    /// Starts to connect, and returns at once.
    pub(super) fn open(server: &McpServer, listener: Listener) -> Result<Self, Error> {
        let failed = |error: std::io::Error| Error::Start {
            what: "the client".into(),
            why: error.to_string(),
        };
        let (started, runtime) = mpsc::channel();
        let (send_handshake, handshake) = watch::channel(None);
        let (keep_going, stop) = oneshot::channel();
        let (seconds, server) = (server.limits.seconds, server.clone());
        let work = move || match runtime::Builder::new_current_thread().enable_all().build() {
            Ok(runtime) => {
                drop(started.send(Ok(runtime.handle().clone())));
                let ending = runtime.block_on(run(&server, &send_handshake, &listener, stop));
                // A look-up of a host's name cannot be cancelled, and is not worth waiting for.
                runtime.shutdown_background();
                ending
            }
            Err(error) => {
                drop(started.send(Err(error)));
                String::new()
            }
        };
        let thread =
            std::thread::Builder::new().name("skill-mcp".into()).spawn(work).map_err(failed)?;
        let runtime = runtime.recv().map_err(|_| Error::Closed)?.map_err(failed)?;
        Ok(Self {
            runtime,
            handshake,
            seconds,
            running: Some(Running { keep_going, thread }).into(),
        })
    }

    pub(super) fn is_alive(&self) -> bool {
        let is_usable = match &*self.handshake.borrow() {
            Some(outcome) => outcome.as_ref().is_ok_and(|peer| !peer.is_transport_closed()),
            None => true,
        };
        is_usable && lock(&self.running).is_some()
    }

    /// Waits for the handshake and then for `request`. A server that breaks off or stays silent
    /// is hung up on.
    pub(super) fn call<T, F>(
        &self,
        request: impl FnOnce(Peer<RoleClient>) -> F + Send + 'static,
    ) -> Result<T, Error>
    where
        T: Send + 'static,
        F: Future<Output = Result<T, ServiceError>> + Send,
    {
        let (mut handshake, seconds) = (self.handshake.clone(), self.seconds);
        let exchange = async move {
            let peer = handshake.wait_for(Option::is_some).await.ok().and_then(|peer| peer.clone());
            Ok(request(peer.ok_or(Error::Closed)??).await?)
        };
        let (answer, answered) = mpsc::channel();
        self.runtime.spawn(async move {
            let outcome = tokio::time::timeout(Duration::from_secs(seconds.into()), exchange).await;
            drop(answer.send(outcome.unwrap_or(Err(Error::Silent(seconds)))));
        });
        match answered.recv().unwrap_or(Err(Error::Closed)) {
            Err(Error::Broken(what)) => Err(Error::Broken(what + &self.close())),
            Err(silent @ Error::Silent(_)) => {
                self.close();
                Err(silent)
            }
            outcome => outcome,
        }
    }

    /// Ends the connection and any process. Returns a clause with its last line of stderr, or
    /// nothing.
    pub(super) fn close(&self) -> String {
        // The lock is held to the end, so that no caller returns while the process lives.
        let mut running = lock(&self.running);
        let Some(Running { keep_going, thread }) = running.take() else { return String::new() };
        drop(keep_going);
        thread.join().unwrap_or_default()
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        self.close();
    }
}

async fn run(
    server: &McpServer,
    send_handshake: &watch::Sender<Handshake>,
    listener: &Listener,
    mut stop: oneshot::Receiver<()>,
) -> String {
    let mut process = None;
    let service = tokio::select! {
        service = connect(server, &mut process) => Some(service),
        _ = &mut stop => None,
    };
    if let Some(service) = service {
        send_handshake
            .send_replace(Some(service.as_ref().map(|it| it.peer().clone()).map_err(Clone::clone)));
        match service {
            Ok(mut service) => {
                tokio::select! {
                    _ = stop => {}
                    () = service.service().follow(service.peer(), listener) => {}
                }
                drop(service.close_with_timeout(GRACE).await);
            }
            Err(_) => drop(stop.await),
        }
    }
    match process {
        Some(process) => process.end().await,
        None => String::new(),
    }
}

type Service = RunningService<RoleClient, Client>;

async fn connect(server: &McpServer, process: &mut Option<Process>) -> Result<Service, Error> {
    let probing = ClientLifecycleMode::Auto {
        preferred_versions: vec![ProtocolVersion::LATEST],
        legacy_version: Some(ProtocolVersion::LATEST_WITH_INITIALIZE),
    };
    match connect_in(probing, server, process).await {
        // A server on an old SDK dies of the probe for the newer protocol.
        Err(Error::Broken(_)) => connect_in(ClientLifecycleMode::Initialize, server, process).await,
        outcome => outcome,
    }
}

async fn connect_in(
    lifecycle: ClientLifecycleMode,
    server: &McpServer,
    process: &mut Option<Process>,
) -> Result<Service, Error> {
    match (&server.command, &server.url) {
        (Some(command), None) => {
            // Any earlier process ends first, since two may not be able to run at once.
            *process = None;
            let (started, transport) = Process::start(command, server)?;
            *process = Some(started);
            match lifecycle {
                ClientLifecycleMode::Initialize => shake_hands(transport, lifecycle).await,
                _ => shake_hands(Nudging::new(transport), lifecycle).await,
            }
        }
        #[cfg(feature = "http")]
        (None, Some(url)) => shake_hands(super::http::transport(url, server)?, lifecycle).await,
        #[cfg(not(feature = "http"))]
        (None, Some(_)) => Err(Error::Settings("`url` needs skill-mcp's feature `http`".into())),
        _ => Err(Error::Settings("its settings need either `command` or `url`, not both".into())),
    }
}

async fn shake_hands(
    transport: impl Transport<RoleClient> + 'static,
    lifecycle: ClientLifecycleMode,
) -> Result<Service, Error> {
    let service = Client::default().serve_with_lifecycle(transport, lifecycle).await?;
    // A cached file could be older than its entry, or hide that the server has died.
    service.set_response_cache_config(ClientCacheConfig::disabled()).await;
    Ok(service)
}
