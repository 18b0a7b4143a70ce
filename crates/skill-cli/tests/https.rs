//! The three HTTP clients over TLS on loopback: the model's, MCP's and the model hub's.
//!
//! Only on Linux can a test name its own root certificate, through `SSL_CERT_FILE`.
#![cfg(test)]
#![cfg(target_os = "linux")]

use std::fs;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{SocketAddr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::Arc;

use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivateKeyDer;

struct World {
    folder: tempfile::TempDir,
}

impl World {
    fn new() -> Self {
        let world = Self { folder: tempfile::tempdir().unwrap() };
        world.write("project/.agents/skills/ship/SKILL.md", "Run npm test.");
        let unrelated = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        world.write("unrelated.pem", &unrelated.cert.pem());
        world
    }

    fn write(&self, path: &str, text: &str) {
        let path = self.folder.path().join(path);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, text).unwrap();
    }

    /// Puts TLS in front of a plain server, and returns its address. Its certificate is `server.pem`.
    fn with_tls(&self, backend: SocketAddr) -> String {
        let certified = rcgen::generate_simple_self_signed(["localhost".into()]).unwrap();
        self.write("server.pem", &certified.cert.pem());
        let key = PrivateKeyDer::Pkcs8(certified.signing_key.serialize_der().into());
        #[allow(deprecated, reason = "ring is the provider that the product uses too")]
        let provider = tokio_rustls::rustls::crypto::ring::default_provider();
        let config = ServerConfig::builder_with_provider(provider.into());
        let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let config = config.with_single_cert(vec![certified.cert.der().clone()], key).unwrap();
        let acceptor = TlsAcceptor::from(Arc::new(config));
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let port = listener.local_addr().unwrap().port();
        listener.set_nonblocking(true).unwrap();
        let forward = async move {
            let listener = tokio::net::TcpListener::from_std(listener).unwrap();
            while let Ok((client, _)) = listener.accept().await {
                let handshake = acceptor.accept(client);
                tokio::spawn(async move {
                    let mut client = handshake.await?;
                    let mut server = tokio::net::TcpStream::connect(backend).await?;
                    tokio::io::copy_bidirectional(&mut client, &mut server).await
                });
            }
        };
        let runtime = tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap();
        std::thread::spawn(move || runtime.block_on(forward));
        format!("https://localhost:{port}")
    }

    fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
        command
            .arg("--trust")
            .args(line.split(' '))
            .current_dir(self.folder.path().join("project"));
        command.env_clear().env("HOME", self.folder.path().join("home"));
        command
    }

    /// The command says `expected` if it trusts the server's certificate, and otherwise blames that.
    #[track_caller]
    fn check(&self, mut command: Command, expected: &str) {
        for (roots, is_trusted) in [("unrelated.pem", false), ("server.pem", true)] {
            let output =
                command.env("SSL_CERT_FILE", self.folder.path().join(roots)).output().unwrap();
            let output = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
            assert_eq!(output.contains(expected), is_trusted, "{output}");
            assert_eq!(output.contains("certificate"), !is_trusted, "{output}");
        }
    }
}

/// A plain server that gives every request the same answer.
fn always(status: &'static str, body: &'static str) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let (mut stream, mut head) = (BufReader::new(stream.unwrap()), String::new());
            while stream.read_line(&mut head).unwrap() > 2 {}
            let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
            stream.read_exact(&mut vec![0; length.map_or(0, |it| it.parse().unwrap())]).unwrap();
            let headers = "content-type: application/json\r\nconnection: close";
            let answer = format!(
                "HTTP/1.1 {status}\r\n{headers}\r\ncontent-length: {}\r\n\r\n{body}",
                body.len()
            );
            stream.get_mut().write_all(answer.as_bytes()).unwrap();
        }
    });
    address
}

#[test]
fn a_model_is_asked_only_under_a_trusted_certificate() {
    let world = World::new();
    world.write("project/talk.json", r#"{"role": "user", "content": "We thank you."}"#);
    let answer = r#"{"choices": [{"message": {"content": "chat"}, "finish_reason": "stop"}]}"#;
    let address = world.with_tls(always("200 OK", answer));
    let model = format!("--provider openai --model small --address {address}/v1");
    let command = world.command(&format!("improve ship --transcript talk.json {model}"));
    world.check(command, "nothing to improve");
}

#[test]
fn an_mcp_server_is_listed_only_under_a_trusted_certificate() {
    let world = World::new();
    let mut server =
        world.command("mcp --http 127.0.0.1:0").stderr(Stdio::piped()).spawn().unwrap();
    let mut lines = BufReader::new(server.stderr.take().unwrap()).lines().map_while(Result::ok);
    let backend = lines.find_map(|line| {
        line.strip_prefix("Serving on http://")?.strip_suffix("/mcp")?.parse().ok()
    });
    let address = world.with_tls(backend.unwrap());
    world.write(
        "home/.skillgate/settings.toml",
        &format!("[mcp_servers.team]\nurl = '{address}/mcp'"),
    );
    let outcome =
        std::panic::catch_unwind(|| world.check(world.command("list --mcp-wait 60"), "team:ship"));
    server.kill().unwrap();
    server.wait().unwrap();
    outcome.unwrap();
}

#[test]
fn the_hub_is_asked_only_under_a_trusted_certificate() {
    let world = World::new();
    world.write("home/.skillgate/settings.toml", "[search]\nmodel = 'some/model'");
    let mut command = world.command("index");
    command.env("HF_ENDPOINT", world.with_tls(always("418 Teapot", "")));
    world.check(command, "418");
}
