//! The servers that the tests talk to.

use std::fs;
use std::io::{BufRead, Write};
use std::path::Path;

use agent_core::{Config, Options, Trust};
use rmcp::handler::server::skill_catalog::SkillCatalog;
use rmcp::model::*;
use rmcp::service::RequestContext;
use rmcp::{ErrorData, RoleServer, ServerHandler, ServiceExt};
use serde_json::{Value, json};

pub(crate) fn serve(kind: &str, folder: &Path) {
    match kind {
        "scripted" => {
            crate::write(folder, "pid", std::process::id().to_string());
            let mut lines = std::io::stdin().lock().lines();
            while let Some(line) = lines.next() {
                if let Some(answer) = answer(folder, &line.unwrap()) {
                    if answer["result"] == "die at the next line" {
                        crate::write(folder, "last line", lines.next().unwrap().unwrap());
                        return;
                    }
                    println!("{answer}");
                }
            }
        }
        "directory" => {
            let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
            let server = Directory(SkillCatalog::from_dir(folder).unwrap());
            runtime.unwrap().block_on(async {
                server.serve(rmcp::transport::stdio()).await.unwrap().waiting().await.unwrap();
            });
        }
        _ => {
            let mut config = Config::new("test", folder);
            (config.trust, config.read_settings_files) = (Trust::Granted, true);
            let mut options = Options::default();
            options.watch = true;
            let server = skill_mcp::Server::open(config, options);
            server.on_diagnostic(|problem| eprintln!("{problem}")).serve_stdio().unwrap();
        }
    }
}

/// Answers from `script.json`, which maps a method and its URI, name or cursor to a result or to a
/// way of failing. Each request is added to `log`.
fn answer(folder: &Path, request: &str) -> Option<Value> {
    let request: Value = serde_json::from_str(request).unwrap();
    let (id, method, params) =
        (request.get("id")?, request["method"].as_str()?, &request["params"]);
    let subject = ["uri", "name", "cursor"].into_iter().find_map(|key| params[key].as_str());
    let key = [method].into_iter().chain(subject).collect::<Vec<_>>().join(" ");
    let log = fs::File::options().create(true).append(true).open(folder.join("log"));
    log.unwrap().write_all(format!("{key}\n").as_bytes()).unwrap();
    let script: Value =
        serde_json::from_slice(&fs::read(folder.join("script.json")).unwrap()).unwrap();
    let Some(step) = script.get(&key).or(script.get(format!("{method} *"))) else {
        let error = json!({"code": -32601, "message": format!("no {key}")});
        return Some(json!({"jsonrpc": "2.0", "id": id, "error": error}));
    };
    let result = match step.as_str() {
        Some("die") => {
            eprintln!("starting\nout of memory");
            std::process::exit(3)
        }
        Some("hang") => loop {
            std::thread::park();
        },
        Some("more") => json!({"skills": [], "nextCursor": format!("page-{id}")}),
        Some("echo") => {
            let mut arguments = params["arguments"].clone();
            arguments.sort_all_objects();
            let text = arguments.to_string();
            json!({"messages": [{"role": "user", "content": {"type": "text", "text": text}}]})
        }
        _ => step.clone(),
    };
    Some(json!({"jsonrpc": "2.0", "id": id, "result": result}))
}

/// The scripted server over HTTP, for whoever has the key. `/away` redirects to `elsewhere`.
#[cfg(feature = "http")]
pub(crate) fn listen(folder: &Path, elsewhere: &str) -> String {
    use std::io::{BufReader, Read};

    let listener = std::net::TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("http://{}", listener.local_addr().unwrap());
    let (folder, elsewhere) = (folder.to_owned(), elsewhere.to_owned());
    std::thread::spawn(move || {
        for stream in listener.incoming() {
            let mut stream = BufReader::new(stream.unwrap());
            let lines = stream.by_ref().lines().map_while(Result::ok);
            let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
            let Some(first) = head.first() else { continue };
            let length = head.iter().find_map(|line| line.strip_prefix("content-length: "));
            let mut body = String::new();
            let mut rest = stream.by_ref().take(length.map_or(0, |it| it.parse().unwrap()));
            rest.read_to_string(&mut body).unwrap();
            let (status, body) = if first.starts_with("POST /away") {
                (format!("307 Away\r\nlocation: {elsewhere}"), String::new())
            } else if !head.iter().any(|line| line == "x-key: sesame") {
                ("401 Unauthorized".into(), String::new())
            } else if !first.starts_with("POST") {
                ("405 No".into(), String::new())
            } else if let Some(answer) = answer(&folder, &body) {
                if answer["result"] == "hang up" {
                    continue;
                }
                ("200 OK\r\ncontent-type: application/json".into(), answer.to_string())
            } else {
                ("202 Accepted".into(), String::new())
            };
            let length = body.len();
            let head =
                format!("HTTP/1.1 {status}\r\nconnection: close\r\ncontent-length: {length}");
            drop(stream.get_mut().write_all(format!("{head}\r\n\r\n{body}").as_bytes()));
        }
    });
    address
}

/// rmcp's own directory server, wired as its documentation shows.
struct Directory(SkillCatalog);

type Context = RequestContext<RoleServer>;

impl ServerHandler for Directory {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_resources().enable_skills().build())
    }

    async fn list_skills(
        &self,
        _: Option<PaginatedRequestParams>,
        _: Context,
    ) -> Result<ListSkillsResult, ErrorData> {
        Ok(self.0.list_skills())
    }

    async fn get_skill(
        &self,
        request: GetSkillRequestParams,
        _: Context,
    ) -> Result<GetSkillResult, ErrorData> {
        self.0.get_skill(&request.uri)
    }

    async fn read_resource(
        &self,
        request: ReadResourceRequestParams,
        _: Context,
    ) -> Result<ReadResourceResponse, ErrorData> {
        let found = self.0.read_resource(&request.uri);
        found.map(Into::into).ok_or_else(|| ErrorData::invalid_params("no such file", None))
    }
}
