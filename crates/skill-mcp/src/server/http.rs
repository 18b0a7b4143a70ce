//! Streamable HTTP without state, so that any process can answer any request.

use std::convert::Infallible;
use std::net::{IpAddr, TcpListener};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use http_body_util::combinators::BoxBody;
use http_body_util::{BodyExt, Full};
use hyper::body::{Bytes, Incoming};
use hyper::header::{AUTHORIZATION, HeaderValue, WWW_AUTHENTICATE};
use hyper::http::uri::Authority;
use hyper::server::conn::http1;
use hyper::{Request, StatusCode};
use hyper_util::rt::{TokioIo, TokioTimer};
use rmcp::transport::streamable_http_server::session::never::NeverSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use subtle::ConstantTimeEq;

use super::Server;
use super::arguments::ClientKind;
use super::client_header::{Handshake, SESSION_ID};
use super::handler::Handler;

type Response = hyper::Response<BoxBody<Bytes, Infallible>>;
type Service = StreamableHttpService<Handler, NeverSessionManager>;

/// Who may use a server over HTTP. By default: any program on this machine, and no web page.
#[derive(Clone, Default)]
#[non_exhaustive]
pub struct HttpAccess {
    /// Each request must have `Authorization: Bearer` with it. Only loopback is served without one.
    pub token: Option<String>,
    /// The names that `Host` may have, beside `localhost` and the address that was connected to.
    pub hosts: Vec<String>,
    /// The web pages that may send requests, such as `https://app.example.com`.
    pub origins: Vec<String>,
}

impl HttpAccess {
    /// Whether it is safe to serve on this address.
    ///
    /// # Errors
    ///
    /// If there is no token and the address is not loopback, or if a value could never match.
    pub fn check(&self, address: IpAddr) -> io::Result<()> {
        let error = match &self.token {
            _ if self.hosts.iter().any(|host| host.parse::<Authority>().is_err()) => {
                "a host is a name without a scheme, such as skills.example.com"
            }
            _ if self.origins.iter().any(|origin| with_port(origin).is_none()) => {
                "an origin has a scheme, such as https://app.example.com"
            }
            None if !address.is_loopback() => "an address that is not loopback needs a token",
            Some(token) if token.is_empty() || !token.bytes().all(|it| it.is_ascii_graphic()) => {
                "the token must be printable ASCII without spaces, and not empty"
            }
            _ => return Ok(()),
        };
        Err(io::Error::new(io::ErrorKind::InvalidInput, error))
    }

    fn admits(&self, request: &Request<Incoming>) -> bool {
        let Some(token) = &self.token else { return true };
        let header = request.headers().get(AUTHORIZATION).and_then(|it| it.to_str().ok());
        header.and_then(|it| it.split_once(' ')).is_some_and(|(scheme, given)| {
            scheme.eq_ignore_ascii_case("bearer")
                && given.trim().as_bytes().ct_eq(token.as_bytes()).into()
        })
    }
}

impl Server {
    /// Serves any number of clients, at any path, until the future is dropped.
    ///
    /// For clients on other machines, open the server with an empty `Options::paths`, so that their
    /// models are shown no path of this one.
    ///
    /// # Errors
    ///
    /// If `access` fails its [check](HttpAccess::check), or the listener cannot be used.
    pub async fn serve_http(
        self,
        listener: TcpListener,
        access: HttpAccess,
    ) -> io::Result<Infallible> {
        access.check(listener.local_addr()?.ip())?;
        listener.set_nonblocking(true)?;
        let (listener, access) = (tokio::net::TcpListener::from_std(listener)?, Arc::new(access));
        let mut connections = tokio::task::JoinSet::new();
        loop {
            while connections.try_join_next().is_some() {}
            let accepted = listener.accept().await;
            let Ok((address, stream)) = accepted.and_then(|(it, _)| Ok((it.local_addr()?, it)))
            else {
                // Most likely there are no descriptors left, until some client hangs up.
                tokio::time::sleep(Duration::from_millis(100)).await;
                continue;
            };
            drop(stream.set_nodelay(true));
            let (service, access) = (self.service(address.ip(), &access), Arc::clone(&access));
            let answer = move |request| answer(request, service.clone(), Arc::clone(&access));
            // With a timer, a connection that sends no request is closed.
            let connection = http1::Builder::new()
                .timer(TokioTimer::new())
                .serve_connection(TokioIo::new(stream), hyper::service::service_fn(answer));
            connections.spawn(connection);
        }
    }

    fn service(&self, address: IpAddr, access: &HttpAccess) -> Service {
        let mut config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(true)
            .with_allowed_origins(access.origins.iter().filter_map(|origin| with_port(origin)))
            .enforce_origin_validation();
        config.allowed_hosts.push(address.to_canonical().to_string());
        config.allowed_hosts.extend(access.hosts.iter().cloned());
        let server = self.clone();
        StreamableHttpService::new(move || Ok(Handler::new(server.clone())), Arc::default(), config)
    }
}

/// Without a port, rmcp would admit the pages of any.
fn with_port(origin: &str) -> Option<String> {
    let url = reqwest::Url::parse(origin).ok()?;
    Some(format!("{}://{}:{}", url.scheme(), url.host_str()?, url.port_or_known_default()?))
}

async fn answer(
    mut request: Request<Incoming>,
    service: Service,
    access: Arc<HttpAccess>,
) -> Result<Response, Infallible> {
    if !access.admits(&request) {
        let mut error = Response::new(Full::from("This server needs its token.\n").boxed());
        *error.status_mut() = StatusCode::UNAUTHORIZED;
        error.headers_mut().insert(WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
        return Ok(error);
    }
    let handshake = Handshake::default();
    request.extensions_mut().insert(handshake.clone());
    let mut response = service.handle(request).await;
    if let Some(client) = handshake.0.get().filter(|client| **client != ClientKind::Usual) {
        response.headers_mut().insert(SESSION_ID, HeaderValue::from_static(client.name()));
    }
    Ok(response)
}

impl fmt::Debug for HttpAccess {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut access = f.debug_struct("HttpAccess");
        access.field("hosts", &self.hosts).field("origins", &self.origins).finish_non_exhaustive()
    }
}
