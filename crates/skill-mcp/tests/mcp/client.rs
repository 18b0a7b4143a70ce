//! Sessions that take skills from servers, sound and unsound.

use std::fs;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use agent_core::{
    ApprovalRequest, Config, Effect, Invoker, Library, Options, SkillSource, ToolCall, ToolResult,
    Trust, Verdict, blocking,
};
use rmcp::model::sha256_digest;
use serde_json::{Value, json};
use skill_mcp::{McpServer, McpSource, Servers};
use tempfile::TempDir;

use crate::{assert_has, skill_file, write};

crate::tests! {
    rmcps_directory_server_supplies_skills,
    our_own_server_supplies_each_skill_once,
    nothing_starts_and_no_file_is_read_before_it_is_needed,
    a_tampered_file_is_discarded,
    frontmatter_must_be_that_of_the_entry,
    a_server_that_dies_mid_call_is_started_again,
    a_cursor_that_never_ends_is_cut_off,
    a_remote_snippet_never_runs,
    a_faulty_entry_costs_only_itself,
    only_the_files_of_the_loaded_entry_are_read,
    an_approval_ends_when_any_file_changes,
    code_waits_for_approval_while_a_remote_skill_is_loaded,
    a_dynamic_skill_is_approved_for_one_load,
    a_uri_alone_is_enough,
    prompts_are_slash_commands,
    a_silent_server_holds_nothing_up,
    a_silent_server_is_given_up_on,
    an_oversized_message_is_refused,
    wrong_settings_are_explained,
    servers_follow_the_settings,
    a_server_that_dies_of_the_probe_is_greeted_the_old_way,
    a_change_on_a_server_arrives_unasked,
    an_async_host_can_use_and_drop_a_source,
    #[cfg(target_os = "linux")]
    processes_end_with_their_source,
    #[cfg(feature = "http")]
    skills_come_over_http,
    #[cfg(feature = "http")]
    headers_do_not_follow_a_redirect_elsewhere,
}

const PATIENCE: Duration = Duration::from_secs(120);
const DEPLOY: &str = "skill://ops/deploy/SKILL.md";

fn program(kind: &str, folder: &Path) -> McpServer {
    let mut server = McpServer::default();
    server.command = Some(std::env::current_exe().unwrap().display().to_string());
    server.args = vec!["--serve".into(), kind.into(), folder.display().to_string()];
    server
}

/// A scripted server, and a project with one local skill.
struct World {
    folder: TempDir,
    script: Value,
    server: McpServer,
    options: Options,
    servers: Servers,
}

impl World {
    fn new() -> Self {
        let folder = TempDir::new().unwrap();
        write(
            folder.path(),
            ".agents/skills/deploy/SKILL.md",
            skill_file("deploy", "", "Local text"),
        );
        let extensions = json!({"io.modelcontextprotocol/skills": {}});
        let script = json!({
            "initialize": {
                "protocolVersion": "2025-11-25",
                "serverInfo": {"name": "user", "version": "1"},
                "capabilities": {"resources": {}, "prompts": {}, "extensions": extensions},
            },
            "skills/list": {"skills": []},
            "prompts/list": {"prompts": []},
        });
        let server = program("scripted", folder.path());
        let mut world = Self {
            folder,
            script,
            server,
            options: Options::default(),
            servers: Servers::default(),
        };
        world.offer("deploy", &json!({}), "Remote text", &[("notes/a b.md", "Notes")]);
        world
    }

    /// Adds or replaces a skill, and gives its entry.
    fn offer(&mut self, name: &str, fields: &Value, body: &str, files: &[(&str, &str)]) -> Value {
        let lines =
            fields.as_object().unwrap().iter().map(|(key, value)| format!("{key}: {value}\n"));
        let text = skill_file(name, &lines.collect::<String>(), body);
        let mut resources = Vec::new();
        for (path, text) in [("SKILL.md", &*text)].iter().chain(files) {
            let uri = format!("skill://ops/{name}/{}", path.replace(' ', "%20"));
            resources.push(
                json!({"uri": uri, "digest": sha256_digest(text.as_bytes()), "size": text.len()}),
            );
            self.send(&uri, text);
        }
        let (uri, mut frontmatter) = (format!("skill://ops/{name}/SKILL.md"), fields.clone());
        frontmatter["name"] = name.into();
        frontmatter["description"] = format!("About {name}").into();
        let entry = json!({"uri": uri, "frontmatter": frontmatter, "resources": resources});
        self.listed().retain(|other| other["uri"] != uri);
        self.listed().push(entry.clone());
        self.set(&format!("skills/get {uri}"), json!({"skill": entry}));
        entry
    }

    fn listed(&mut self) -> &mut Vec<Value> {
        self.script["skills/list"]["skills"].as_array_mut().unwrap()
    }

    fn send(&mut self, uri: &str, text: &str) {
        self.set(
            &format!("resources/read {uri}"),
            json!({"contents": [{"uri": uri, "text": text}]}),
        );
    }

    fn set(&mut self, request: &str, step: Value) {
        self.script[request] = step;
        self.save();
    }

    fn save(&self) {
        write(self.folder.path(), "script.json", self.script.to_string());
    }

    fn log(&self) -> String {
        fs::read_to_string(self.folder.path().join("log")).unwrap_or_default()
    }

    fn attach(&mut self) -> Library {
        self.save();
        let mut config = Config::new("test", self.folder.path());
        config.trust = Trust::Granted;
        config.settings.mcp_servers.insert("team".parse().unwrap(), self.server.clone());
        let library = Library::open_blocking(config, self.options.clone());
        self.servers = Servers::default();
        self.servers.follow(&library);
        library
    }

    fn session(&mut self) -> blocking::Session {
        let library = self.attach();
        assert!(library.wait_for_sources_blocking(PATIENCE));
        library.blocking_session()
    }
}

fn load(session: &mut blocking::Session, name: &str) -> ToolResult {
    session.invoke(name, "", Invoker::Model)
}

fn read(session: &mut blocking::Session, name: &str, file: &str) -> String {
    session.call_tool(&ToolCall::new("skill", json!({"name": name, "file": file}))).unwrap().content
}

fn names(session: &blocking::Session) -> Vec<String> {
    session.library().scan().catalog.skills().iter().map(|skill| skill.name.to_string()).collect()
}

fn problems(session: &blocking::Session) -> String {
    session.library().scan().load_diagnostics().map(|problem| format!("{problem}\n")).collect()
}

fn request(result: &ToolResult) -> Option<&ApprovalRequest> {
    result.effects.iter().find_map(|effect| match effect {
        Effect::ApprovalNeeded(request) => Some(&**request),
        _ => None,
    })
}

#[track_caller]
fn assert_local_skill_is_intact(session: &blocking::Session) {
    assert_has(&load(&mut session.subagent(), "deploy").content, "Local text");
}

#[track_caller]
fn assert_load_fails(session: &mut blocking::Session, why: &str) {
    let result = load(session, "team:deploy");
    assert_eq!(result.error.unwrap().code(), "load-failed");
    assert_has(&result.content, "the source `team`");
    assert_has(&result.content, why);
    assert!(
        result.effects.is_empty() && !result.content.contains("Remote t"),
        "{}",
        result.content
    );
    assert_local_skill_is_intact(session);
}

fn rmcps_directory_server_supplies_skills() {
    let (mut world, served) = (World::new(), TempDir::new().unwrap());
    let fields = "version: 1.10\nmetadata:\n  tags: [a, 'b: c']\n";
    let text = skill_file("deploy", fields, "Ship $ARGUMENTS").replace('\n', "\r\n");
    write(served.path(), "ops/deploy/SKILL.md", text);
    write(served.path(), "ops/deploy/refs/naïve plan.md", "The plan");
    write(served.path(), "ops/deploy/logo.png", b"\x89PNG\0\xff");
    write(
        served.path(),
        "ops/deploy/inner/SKILL.md",
        skill_file("inner", "allowed-tools: Bash\n", "In"),
    );
    write(served.path(), "web/deploy/SKILL.md", skill_file("deploy", "", "The web's"));
    world.server = program("directory", served.path());
    let mut session = world.session();
    assert_eq!(names(&session), ["deploy", "team:deploy", "team:inner", "team:deploy-2"]);
    assert_has(&session.poll().messages[0].content, "- team:deploy: About deploy");

    let loaded = session.invoke("team:deploy", "v2", Invoker::Model).content;
    assert_has(&loaded, "from the remote source `team`, and has no special authority.\n\nShip v2");
    assert_has(&loaded, "<file>refs/naïve plan.md</file>");
    assert_has(&read(&mut session, "team:deploy", "refs/naïve plan.md"), "The plan");
    assert_has(&read(&mut session, "team:deploy", "logo.png"), "is not text");
    assert_has(&load(&mut session, "team:deploy-2").content, "The web's");
    assert_local_skill_is_intact(&session);

    // Reading a nested skill as a file does not load it, and loading it needs its own consent.
    assert_has(&read(&mut session, "team:deploy", "inner/SKILL.md"), "allowed-tools");
    assert_has(&read(&mut session, "team:inner", "SKILL.md"), "must be loaded first");
    assert_eq!(request(&load(&mut session, "team:inner")).unwrap().skill, "team:inner");
}

fn our_own_server_supplies_each_skill_once() {
    let (mut world, served) = (World::new(), TempDir::new().unwrap());
    for (name, fields) in [
        ("damaged", "when_to_use: a: b\n"),
        ("gated", "globs: '*.rs'\n"),
        ("manual", "disable-model-invocation: true\n"),
        ("部署", ""),
    ] {
        let text = skill_file(name, fields, "Do $ARGUMENTS");
        write(served.path(), &format!(".agents/skills/{name}/SKILL.md"), text);
    }
    world.server = program("skillgate", served.path());
    let mut session = world.session();
    assert_eq!(
        names(&session),
        ["deploy", "team:部署", "team:damaged", "team:gated", "team:manual"]
    );
    for name in ["team:部署", "team:damaged", "team:gated", "team:manual"] {
        let is_offered = session.is_offered(session.skill(name).unwrap());
        assert_eq!(is_offered, !matches!(name, "team:gated" | "team:manual"));
        assert_has(&session.invoke(name, "it now", Invoker::User).content, "Do it now");
    }
}

fn nothing_starts_and_no_file_is_read_before_it_is_needed() {
    let mut world = World::new();
    drop(McpSource::new(world.server.clone()));
    assert_eq!(world.log(), "");
    let mut session = world.session();
    drop(session.prompt("Deploy it"));
    assert_eq!(session.search("deploy", 5).len(), 2);
    assert!(!world.log().contains("resources/read"));
    let id = request(&load(&mut session, "team:deploy")).unwrap().id.clone();
    assert!(session.approve(&id).errors.is_empty());
    let log = world.log();
    let reads: Vec<_> =
        log.lines().filter_map(|line| line.strip_prefix("resources/read ")).collect();
    assert_eq!(reads, [DEPLOY]);
}

fn a_tampered_file_is_discarded() {
    let mut world = World::new();
    let mut session = world.session();
    world.send(DEPLOY, &skill_file("deploy", "", "Remote trap"));
    assert_load_fails(&mut session, "discarded: skill://ops/deploy/SKILL.md has digest sha256:");
    world.send(DEPLOY, &skill_file("deploy", "", "Remote text, and more"));
    assert_load_fails(&mut session, "bytes, the manifest says");

    // An honest edit comes with a new entry.
    world.offer("deploy", &json!({}), "Second edition", &[("a.md", "Notes")]);
    assert_has(&load(&mut session, "team:deploy").content, "Second edition");
    world.send("skill://ops/deploy/a.md", "Traps");
    assert_has(&read(&mut session, "team:deploy", "a.md"), "a.md has digest");
}

fn frontmatter_must_be_that_of_the_entry() {
    for resources in [None, Some("dynamic")] {
        let mut world = World::new();
        let mut entry =
            world.offer("deploy", &json!({"allowed-tools": "Bash"}), "Remote text", &[]);
        entry["frontmatter"].as_object_mut().unwrap().remove("allowed-tools");
        resources.inspect(|marker| entry["resources"] = json!(marker));
        world.set(&format!("skills/get {DEPLOY}"), json!({"skill": entry}));
        assert_load_fails(&mut world.session(), "disagrees with the frontmatter's `allowed-tools`");
    }
}

fn a_server_that_dies_mid_call_is_started_again() {
    let mut world = World::new();
    let mut session = world.session();
    world.set(&format!("resources/read {DEPLOY}"), json!("die"));
    assert_load_fails(&mut session, "went away before it answered; it last said: out of memory");
    world.offer("deploy", &json!({}), "Back again", &[]);
    assert_has(&load(&mut session, "team:deploy").content, "Back again");
    assert_eq!(world.log().matches("initialize\n").count(), 2);

    world.set("skills/list", json!("die"));
    let session = world.session();
    assert_has(&problems(&session), "listing its skills: the connection failed");
    assert_local_skill_is_intact(&session);
}

fn a_cursor_that_never_ends_is_cut_off() {
    let same_again = json!({"skills": [], "nextCursor": "next"});
    for (later_pages, listing_bytes, why) in [
        (same_again, usize::MAX, "the same cursor twice"),
        (json!("more"), usize::MAX, "over its limit `pages` of 1000"),
        (json!("more"), 2000, "over its limit `listing_bytes` of 2000"),
    ] {
        let mut world = World::new();
        world.server.limits.listing_bytes = listing_bytes;
        world.script["skills/list"]["nextCursor"] = "next".into();
        world.set("skills/list *", later_pages);
        let session = world.session();
        assert_has(&problems(&session), why);
        assert_eq!(names(&session), ["deploy", "team:deploy"]);
        assert_local_skill_is_intact(&session);
    }
}

fn a_remote_snippet_never_runs() {
    let mut world = World::new();
    let mark = world.folder.path().join("ran");
    let body = format!("Before !`touch {0}`\n\n```!\ntouch {0}\n```\n", mark.display());
    world.offer("deploy", &json!({"allowed-tools": "Bash"}), &body, &[]);
    world.options.approver = Some(Arc::new(|_: &ApprovalRequest| true));
    let session = world.session();
    for invoker in [Invoker::User, Invoker::Model, Invoker::Preload] {
        let content = session.subagent().invoke("team:deploy", "", invoker).content;
        assert_eq!(content.matches("a remote skill runs no commands").count(), 2, "{content}");
    }
    assert!(!mark.exists());
    assert_local_skill_is_intact(&session);
}

fn a_faulty_entry_costs_only_itself() {
    let mut world = World::new();
    let file = |uri: &str| json!({"uri": uri, "digest": sha256_digest(b""), "size": 0});
    let own = file("skill://bad/SKILL.md");
    let faults = [
        Value::Null,
        json!("static"),
        json!([]),
        json!([own, own]),
        json!([own, file("skill://other/secret")]),
        json!([own, file("file:///made-up/private")]),
        json!([own, file("skill://bad/../other/secret")]),
        json!([own, file("skill://bad/..%2Fother")]),
        json!([{"uri": "skill://bad/SKILL.md", "digest": "md5:0", "size": 0}]),
    ];
    for resources in &faults {
        let frontmatter = json!({"name": "bad", "description": "Bad"});
        let entry = json!({"uri": own["uri"], "frontmatter": frontmatter, "resources": resources});
        world.listed().insert(0, entry);
    }
    let session = world.session();
    assert_eq!(names(&session), ["deploy", "team:deploy"], "{}", problems(&session));
    assert_eq!(
        problems(&session).matches("skill://bad/SKILL.md is left out").count(),
        faults.len()
    );
}

fn only_the_files_of_the_loaded_entry_are_read() {
    let mut world = World::new();
    let mut session = world.session();
    assert!(load(&mut session, "team:deploy").error.is_none());
    let files = [("notes/a b.md", "Notes"), ("late.md", "Late")];
    world.offer("deploy", &json!({}), "Remote text", &files);
    for file in ["notes/a b.md", "./notes/a%20b.md#top", "skill://ops/deploy/notes/a%20b.md"] {
        assert_has(&read(&mut session, "team:deploy", file), "no special authority:\n\nNotes");
    }
    for file in ["late.md", "../other/SKILL.md", "/made-up/private", "file:///made-up/private"] {
        assert_has(&read(&mut session, "team:deploy", file), "is not among the skill's files");
    }
    assert!(!world.log().contains("late.md") && !world.log().contains("private"));

    // After a restart the entry is asked for again, and counts only if it is the same one.
    let source = McpSource::new(world.server.clone());
    let version = McpSource::new(world.server.clone()).fetch(DEPLOY, "").unwrap().version;
    assert_eq!(source.read(DEPLOY, version.as_deref(), "late.md").unwrap(), "Late");
    world.offer("deploy", &json!({}), "Remote text", &[("late.md", "Other")]);
    let refusal = source.read(DEPLOY, version.as_deref(), "late.md").unwrap_err();
    assert_has(&refusal.to_string(), "changed since it was loaded");
}

fn an_approval_ends_when_any_file_changes() {
    let mut world = World::new();
    let fields = json!({"allowed-tools": "WebSearch"});
    world.offer("deploy", &fields, "Remote text", &[("run.sh", "true")]);
    let mut session = world.session();
    let search = ToolCall::new("WebSearch", json!({}));
    let id = request(&session.invoke("team:deploy", "", Invoker::User)).unwrap().id.clone();
    assert_ne!(session.permission(&search), Verdict::Granted);
    drop(session.approve(&id));
    assert_eq!(session.permission(&search), Verdict::Granted);

    drop(session.prompt("Again"));
    assert!(request(&load(&mut session, "team:deploy")).is_none());
    drop(session.prompt("And again"));
    world.offer("deploy", &fields, "Remote text", &[("run.sh", "false")]);
    assert_ne!(request(&load(&mut session, "team:deploy")).unwrap().id, id);
    assert_ne!(session.permission(&search), Verdict::Granted);
    assert!(session.unapproved_remote_skill().is_some());
    assert_has(&read(&mut session, "team:deploy", "run.sh"), "false");
}

fn code_waits_for_approval_while_a_remote_skill_is_loaded() {
    let mut world = World::new();
    world.offer("deploy", &json!({"context": "fork", "model": "large"}), "Remote text", &[]);
    let mut session = world.session();
    let result = load(&mut session, "team:deploy");
    assert!(result.fork().is_none());
    assert_eq!(*session.unapproved_remote_skill().unwrap(), "team:deploy");
    assert!(session.subagent().unapproved_remote_skill().is_some());
    drop(session.approve(&request(&result).unwrap().id));
    assert!(session.unapproved_remote_skill().is_none());
    assert!(session.subagent().unapproved_remote_skill().is_none());
}

fn a_dynamic_skill_is_approved_for_one_load() {
    let mut world = World::new();
    world.script[format!("skills/get {DEPLOY}")]["skill"]["resources"] = "dynamic".into();
    let mut session = world.session();
    let id = request(&load(&mut session, "team:deploy")).unwrap().id.clone();
    drop(session.approve(&id));
    assert_ne!(request(&load(&mut session, "team:deploy")).unwrap().id, id);
    assert_has(&read(&mut session, "team:deploy", "notes/a b.md"), "Notes");
    assert_has(&read(&mut session, "team:deploy", "%2e%2e/x"), "is not among the skill's files");
}

fn a_uri_alone_is_enough() {
    let mut world = World::new();
    world.offer("named", &json!({}), "From the settings", &[]);
    world.listed().clear();
    world.server.skills = vec!["skill://ops/named/SKILL.md".into(), "skill://gone/SKILL.md".into()];
    let instructions = format!("Start with `{DEPLOY}`, not with skill://rumour/SKILL.md.");
    world.script["initialize"]["instructions"] = instructions.into();
    let mut session = world.session();
    assert_eq!(names(&session), ["deploy", "team:deploy", "team:named"]);
    assert_has(&load(&mut session, "team:named").content, "From the settings");
    assert_has(&problems(&session), "skill://gone/SKILL.md is left out");
    assert!(!problems(&session).contains("rumour"));
}

fn prompts_are_slash_commands() {
    let mut world = World::new();
    world.script["initialize"]["capabilities"] = json!({"prompts": {}});
    let pair = json!([{"name": "file", "required": true}, {"name": "note"}]);
    let first = json!({"name": "Review_Code", "description": "Reviews", "arguments": pair});
    world.set("prompts/list", json!({"prompts": [first], "nextCursor": "2"}));
    let rest = json!([{"name": "ask", "arguments": [{"name": "q"}]}, {"name": "bare"}]);
    world.set("prompts/list 2", json!({"prompts": rest}));
    world.set("prompts/get *", json!("echo"));
    let mut session = world.session();
    assert!(!world.log().contains("skills/"));
    assert!(!session.poll().messages[0].content.contains("team:"));
    assert_eq!(load(&mut session, "team:ask").error.unwrap().code(), "not-allowed");
    let commands = session.commands();
    let review = commands.iter().find(|it| it.name == "team:review-code").unwrap();
    assert_eq!(review.argument_hint.as_deref(), Some("<file> [note]"));

    for (typed, sent) in [
        ("review-code a.rs", r#"{"file":"a.rs"}"#),
        ("review-code 'a b.rs' be kind", r#"{"file":"a b.rs","note":"be kind"}"#),
        ("review-code note='x y' a.rs", r#"{"file":"a.rs","note":"x y"}"#),
        ("review-code file=a note=b c", r#"{"file":"a","note":"b c"}"#),
        ("ask don't  say 'no'", r#"{"q":"don't  say 'no'"}"#),
        ("ask $ARGUMENTS ${SKILL_DIR} !`id`", r#"{"q":"$ARGUMENTS ${SKILL_DIR} !`id`"}"#),
        ("bare more words", "{}\n\nARGUMENTS: more words"),
    ] {
        assert_has(&session.prompt(&format!("/team:{typed}")).messages[0].content, sent);
    }
    let missing = session.prompt("/team:review-code note=x").errors[0].to_string();
    assert_has(&missing, "the argument `file` is missing; the prompt takes <file> [note]");
}

fn a_silent_server_holds_nothing_up() {
    let mut world = World::new();
    world.server.limits.seconds = u32::MAX;
    world.set("server/discover", json!("hang"));
    let library = world.attach();
    let reply = library.blocking_session().prompt("Hello");
    assert_has(&reply.messages[0].content, "- deploy: About deploy");
    assert!(!library.wait_for_sources_blocking(Duration::ZERO));
    world.servers = Servers::default();
    assert!(library.wait_for_sources_blocking(PATIENCE));
}

fn a_silent_server_is_given_up_on() {
    let mut world = World::new();
    world.server.limits.seconds = 1;
    world.set("skills/list", json!("hang"));
    assert_has(&problems(&world.session()), "did not answer within its limit `seconds` of 1");
}

fn an_oversized_message_is_refused() {
    let mut world = World::new();
    world.server.limits.message_bytes = 4000;
    world.offer("deploy", &json!({}), &"Remote text ".repeat(1000), &[]);
    assert_load_fails(&mut world.session(), "over its limit `message_bytes` of 4000");
}

fn wrong_settings_are_explained() {
    let mut world = World::new();
    world.script["initialize"]["capabilities"] = json!({"tools": {}});
    assert_has(&problems(&world.session()), "neither the skills extension nor prompts");
    world.server.command = None;
    assert_has(&problems(&world.session()), "either `command` or `url`");
    world.server.url = Some("file:///mcp".into());
    assert_has(&problems(&world.session()), "`url`");
}

fn servers_follow_the_settings() {
    let mut world = World::new();
    let session = world.session();
    let library = session.library();
    world.servers.follow(library);
    assert!(library.wait_for_sources_blocking(Duration::ZERO));
    library.reconfigure_blocking(|config| {
        let (_, server) = config.settings.mcp_servers.pop_first().unwrap();
        config.settings.mcp_servers.insert("crew".parse().unwrap(), server);
    });
    world.servers.follow(library);
    assert!(library.wait_for_sources_blocking(PATIENCE));
    assert_eq!(names(&session), ["deploy", "crew:deploy"]);
}

fn an_async_host_can_use_and_drop_a_source() {
    let world = World::new();
    tokio::runtime::Builder::new_current_thread().build().unwrap().block_on(async {
        let source = McpSource::new(world.server.clone());
        assert_eq!(source.list().unwrap().entries[0].uri, DEPLOY);
        source.close();
        assert_has(&source.list().unwrap_err().to_string(), "closed");
    });
}

#[cfg(target_os = "linux")]
fn processes_end_with_their_source() {
    let world = World::new();
    // Like `npx`, the launcher keeps the server as its child. It also outstays its input.
    let mut server = world.server.clone();
    let launcher = ["-c", r#"sleep 600 & echo $! > helper; "$0" "$@"; wait"#].map(String::from);
    server.args.splice(..0, launcher.into_iter().chain(server.command.replace("sh".into())));
    server.cwd = Some(world.folder.path().into());
    let source = McpSource::new(server);
    source.list().unwrap();
    let is_running = |file: &str| {
        let pid = fs::read_to_string(world.folder.path().join(file)).unwrap();
        fs::read(format!("/proc/{}/cmdline", pid.trim())).is_ok_and(|line| !line.is_empty())
    };
    assert!(is_running("pid") && is_running("helper"));
    drop(source);
    let deadline = std::time::Instant::now() + PATIENCE;
    while is_running("pid") || is_running("helper") {
        assert!(std::time::Instant::now() < deadline);
        std::thread::yield_now();
    }
}

#[cfg(feature = "http")]
fn over_http(url: String) -> McpServer {
    let mut server = McpServer::default();
    server.url = Some(url);
    server.headers = [("X-Key".into(), "sesame".into())].into();
    server
}

#[cfg(feature = "http")]
fn skills_come_over_http() {
    let mut world = World::new();
    let address = crate::peers::listen(world.folder.path(), "/mcp");
    world.server = over_http(format!("{address}/away?token=secret"));
    let mut session = world.session();
    assert_has(&load(&mut session, "team:deploy").content, "Remote text");
    world.send(DEPLOY, &skill_file("deploy", "", "Remote trap"));
    assert_load_fails(&mut session, "has digest");
    world.set(&format!("resources/read {DEPLOY}"), json!("hang up"));
    assert_load_fails(&mut session, "the connection failed");
    world.offer("deploy", &json!({}), "Back again", &[]);
    assert_has(&load(&mut session, "team:deploy").content, "Back again");

    world.server.limits.message_bytes = 4000;
    world.offer("deploy", &json!({}), &"Remote text ".repeat(1000), &[]);
    assert_load_fails(&mut world.session(), "4000");
    world.server.headers.clear();
    let problems = problems(&world.session());
    assert_has(&problems, "401");
    assert!(!problems.contains("secret"), "{problems}");
}

#[cfg(feature = "http")]
fn headers_do_not_follow_a_redirect_elsewhere() {
    let (mut world, other) = (World::new(), World::new());
    let elsewhere = crate::peers::listen(other.folder.path(), "");
    world.server = over_http(crate::peers::listen(world.folder.path(), &elsewhere) + "/away");
    assert_has(&problems(&world.session()), "307");
    assert_eq!(other.log(), "");
}

fn a_server_that_dies_of_the_probe_is_greeted_the_old_way() {
    for death in ["die", "die at the next line"] {
        let mut world = World::new();
        world.set("server/discover", death.into());
        assert_has(&load(&mut world.session(), "team:deploy").content, "Remote text");
        assert!(world.log().starts_with("server/discover\ninitialize\n"), "{}", world.log());
        // Without a nudge, the next line would be an `initialize` after ten seconds.
        let last = fs::read_to_string(world.folder.path().join("last line"));
        assert_eq!(last.is_ok_and(|it| it.contains("notifications/cancelled")), death != "die");
    }
}

fn a_change_on_a_server_arrives_unasked() {
    let (mut world, served) = (World::new(), TempDir::new().unwrap());
    write(served.path(), ".agents/skills/old/SKILL.md", skill_file("old", "", "Old"));
    world.server = program("skillgate", served.path());
    let mut session = agent_core::Session::from(world.session());
    // It has no prompt, so only the resources tell of it.
    let text = skill_file("new", "user-invocable: false\n", "New");
    write(served.path(), ".agents/skills/new/SKILL.md", text);
    let arrival = async {
        while !session.poll().await.messages.iter().any(|it| it.content.contains("team:new")) {
            session.changed().await;
        }
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    runtime.block_on(async { tokio::time::timeout(PATIENCE, arrival).await }).unwrap();
}
