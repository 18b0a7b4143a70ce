//! The server as a process, spoken to in plain JSON-RPC.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::path::Path;
use std::process::{Child, ChildStdout, Command, Stdio};

use base64::prelude::{BASE64_STANDARD, Engine};
use rmcp::model::sha256_digest;
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::{assert_has, skill_file, write};

crate::tests! {
    a_sound_skill_is_served_byte_for_byte,
    other_skills_get_a_frontmatter_that_hosts_accept,
    nothing_outside_a_skills_folder_is_served,
    #[cfg(unix)]
    links_lead_nowhere_else,
    hidden_skills_never_reach_the_model,
    a_prompt_runs_the_command_that_shares_a_name_with_a_skill_for_the_model,
    hidden_characters_are_not_served,
    what_is_denied_is_not_served,
    a_gate_opens_for_the_files_that_a_call_names,
    no_snippet_runs_and_each_load_is_whole,
    a_large_catalog_comes_in_pages_and_within_the_budget,
    a_skill_is_cut_to_what_hosts_must_take,
    a_new_skill_is_announced,
    the_instructions_fit_at_every_size,
}

struct Client {
    project: TempDir,
    server: Child,
    output: BufReader<ChildStdout>,
    greeting: Value,
}

impl Client {
    /// Paths start at `.agents`.
    fn of(files: &[(&str, &[u8])]) -> Self {
        let project = TempDir::new().unwrap();
        for (path, bytes) in files {
            write(&project.path().join(".agents"), path, bytes);
        }
        let mut server = Command::new(std::env::current_exe().unwrap())
            .args([Path::new("--serve"), Path::new("skillgate"), project.path()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(fs::File::create(project.path().join("log")).unwrap())
            .spawn()
            .unwrap();
        let output = BufReader::new(server.stdout.take().unwrap());
        let mut client = Self { project, server, output, greeting: Value::Null };
        client.greeting = client.ask("server/discover", json!({}));
        client
    }

    fn send(&mut self, method: &str, mut params: Value) {
        params["_meta"] = json!({
            "io.modelcontextprotocol/protocolVersion": "2026-07-28",
            "io.modelcontextprotocol/clientInfo": {"name": "test", "version": "1"},
            "io.modelcontextprotocol/clientCapabilities": {},
        });
        let request = json!({"jsonrpc": "2.0", "id": method, "method": method, "params": params});
        writeln!(self.server.stdin.as_ref().unwrap(), "{request}").unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut line = String::new();
        self.output.read_line(&mut line).unwrap();
        serde_json::from_str(&line).unwrap()
    }

    /// The result, or the error.
    fn ask(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        let answer = self.receive();
        answer.get("result").unwrap_or(&answer["error"]).clone()
    }

    fn list(&mut self, method: &str, list: &str, key: &str) -> Vec<String> {
        let (mut all, mut params) = (Vec::new(), json!({}));
        loop {
            let page = self.ask(method, params);
            all.extend(texts(&page[list], key));
            let Some(cursor) = page.get("nextCursor") else { return all };
            params = json!({"cursor": cursor});
        }
    }

    fn entry(&mut self, uri: &str) -> Value {
        self.ask("skills/get", json!({"uri": uri}))["skill"].take()
    }

    fn read(&mut self, uri: &str) -> Vec<u8> {
        let contents = &self.ask("resources/read", json!({"uri": uri}))["contents"][0];
        let blob = || BASE64_STANDARD.decode(contents["blob"].as_str().unwrap()).unwrap();
        contents["text"].as_str().map_or_else(blob, Vec::from)
    }

    fn tool(&mut self, name: &str, input: &Value) -> String {
        let result = self.ask("tools/call", json!({"name": name, "arguments": input}));
        let text = result["content"][0]["text"].as_str().unwrap();
        assert_eq!(result["isError"] == true, text.starts_with("Error: "));
        text.to_owned()
    }

    fn prompt(&mut self, name: &str, args: &str) -> String {
        self.ask("prompts/get", json!({"name": name, "arguments": {"args": args}})).to_string()
    }

    fn log(&self) -> String {
        fs::read_to_string(self.project.path().join("log")).unwrap()
    }

    #[track_caller]
    fn assert_unknown(&mut self, uri: &str) {
        for method in ["skills/get", "resources/read", "resources/directory/read"] {
            assert_eq!(self.ask(method, json!({"uri": uri}))["code"], -32602, "{method} {uri}");
        }
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.server.kill().unwrap();
        self.server.wait().unwrap();
    }
}

fn texts(list: &Value, key: &str) -> Vec<String> {
    list.as_array().unwrap().iter().map(|item| item[key].as_str().unwrap().to_owned()).collect()
}

fn a_sound_skill_is_served_byte_for_byte() {
    let text = "---\r\nname: plan # a comment\r\ndescription: >\r\n  Plans\r\nx: [1, {y: z}]\r\n---\r\nBody";
    let files: [(&str, &[u8]); 3] = [
        ("skills/plan/SKILL.md", text.as_bytes()),
        ("skills/plan/logo.png", b"\x89PNG\xff"),
        ("skills/plan/refs/100% é.md", b"Notes"),
    ];
    let mut client = Client::of(&files);
    let extension =
        &client.greeting["capabilities"]["extensions"]["io.modelcontextprotocol/skills"];
    assert_eq!(*extension, json!({"directoryRead": true}));
    let page = client.ask("skills/list", json!({}));
    assert_eq!((&page["ttlMs"], &page["cacheScope"]), (&json!(0), &json!("private")));
    let entry = client.entry("skill://plan/SKILL.md");
    assert_eq!(page["skills"], json!([entry]));
    assert_eq!(
        entry["frontmatter"],
        json!({"name": "plan", "description": "Plans\n", "x": [1, {"y": "z"}]})
    );
    for (at, (_, bytes)) in files.into_iter().enumerate() {
        let file = &entry["resources"][at];
        assert_eq!(client.read(file["uri"].as_str().unwrap()), bytes);
        assert_eq!(
            (&file["digest"], &file["size"]),
            (&json!(sha256_digest(bytes)), &json!(bytes.len()))
        );
    }
    let top =
        client.ask("resources/directory/read", json!({"uri": "skill://plan"}))["resources"].take();
    assert_eq!(
        texts(&top, "uri"),
        ["skill://plan/SKILL.md", "skill://plan/logo.png", "skill://plan/refs"]
    );
    assert_eq!(top[2]["mimeType"], "inode/directory");
    let refs = client.ask("resources/directory/read", json!({"uri": "skill://plan/refs"}));
    assert_eq!(refs["resources"][0]["uri"], entry["resources"][2]["uri"]);
    let file = json!({"uri": "skill://plan/logo.png"});
    assert_eq!(client.ask("resources/directory/read", file)["code"], -32602);
    assert_eq!(client.tool("skill", &json!({"name": "plan", "file": "refs/100% é.md"})), "Notes");
}

fn other_skills_get_a_frontmatter_that_hosts_accept() {
    let long = skill_file(&"long-".repeat(20), "", "Body").replace("About", &"é".repeat(2000));
    let wide =
        "\u{feff}---\ndescription: Wide\n---\nBody".encode_utf16().flat_map(u16::to_le_bytes);
    let mut client = Client::of(&[
        ("commands/ops/dump.md", b"Dumps it.\n\nBody"),
        ("skills/broken/SKILL.md", b"---\ndescription: Use: now\nuserInvocable: no\nallowed-tools: Read\nallowed-tools: Bash\n---\nBody"),
        ("skills/long/SKILL.md", long.as_bytes()),
        ("skills/title/skill.md", b"---\nname: CI/CD Helper\ndescription: \"a\\u0085b\"\n'on': 1\n---\nBody"),
        ("skills/wide/SKILL.md", &wide.collect::<Vec<_>>()),
    ]);
    let uris = client.list("skills/list", "skills", "uri");
    assert_eq!(uris.len(), 5, "{}", client.log());
    assert_eq!(
        uris[..3],
        ["skill://_ops/dump/SKILL.md", "skill://broken/SKILL.md", "skill://ci-cd-helper/SKILL.md"]
    );
    assert_eq!(client.list("resources/list", "resources", "uri"), uris);
    for uri in &uris {
        let (entry, bytes) = (client.entry(uri), client.read(uri));
        let parsed = skill_parse::parse_skill_frontmatter(&bytes).unwrap();
        assert_eq!(json!(parsed.yaml(&Default::default())), entry["frontmatter"]);
        assert_eq!(
            entry["resources"],
            json!([{"uri": uri, "digest": sha256_digest(&bytes), "size": bytes.len()}])
        );
        assert!(parsed.body().ends_with("Body") && parsed.description().chars().count() <= 1024);
    }
    let repaired = json!({"name": "broken", "description": "Use: now", "user-invocable": false});
    assert_eq!(client.entry(&uris[1])["frontmatter"], repaired);
}

fn nothing_outside_a_skills_folder_is_served() {
    let mut client = Client::of(&[
        ("skills/plan/SKILL.md", b"Plans"),
        ("skills/plan/.env", b"secret"),
        ("skills/plan/.git/config", b"secret"),
        ("skills/plan/refs/a.md", b"Notes"),
        ("skills/key", b"secret"),
        ("commands/go.md", b"Goes"),
        ("commands/key", b"secret"),
    ]);
    let absolute = client.project.path().join(".agents/skills/key").display().to_string();
    for path in [
        ".env",
        "%2Eenv",
        ".git",
        ".git/config",
        "..",
        "../key",
        "%2e%2e/key",
        "..%2Fkey",
        "..%5Ckey",
        "%252e%252e/key",
        "refs/../../key",
        "refs%2Fa.md",
        "refs/",
        "refs/a.md%00",
        "",
        &absolute,
    ] {
        client.assert_unknown(&format!("skill://plan/{path}"));
        let text = client.tool("skill", &json!({"name": "plan", "file": path}));
        assert!(!text.contains("secret"), "{text}");
    }
    for uri in
        ["skill://go/key", "skill://key", "skill://", "skill://_", &format!("file://{absolute}")]
    {
        client.assert_unknown(uri);
    }
    let files = texts(&client.entry("skill://plan/SKILL.md")["resources"], "uri");
    assert_eq!(files, ["skill://plan/SKILL.md", "skill://plan/refs/a.md"]);
}

#[cfg(unix)]
fn links_lead_nowhere_else() {
    let mut client = Client::of(&[
        ("skills/plan/SKILL.md", b"Plans"),
        ("skills/plan/.env", b"secret"),
        ("skills/plan/a.md", b"Notes"),
        ("private/key.md", b"secret"),
    ]);
    let folder = client.project.path().join(".agents/skills/plan");
    for (link, target) in [
        ("b.md", "a.md"),
        ("out.md", "../../private/key.md"),
        ("dir", "../../private"),
        ("env", ".env"),
        ("loop", "loop"),
    ] {
        std::os::unix::fs::symlink(target, folder.join(link)).unwrap();
    }
    assert!(Command::new("mkfifo").arg(folder.join("pipe")).status().unwrap().success());
    let files = texts(&client.entry("skill://plan/SKILL.md")["resources"], "uri");
    assert_eq!(files, ["skill://plan/SKILL.md", "skill://plan/a.md", "skill://plan/b.md"]);
    for path in ["out.md", "dir", "dir/key.md", "env", "loop", "pipe"] {
        client.assert_unknown(&format!("skill://plan/{path}"));
    }
    assert_has(&client.log(), "out.md: it is not served");
}

fn hidden_characters_are_not_served() {
    let text =
        "---\nname: a\ndescription: A\u{e0041}\nargument-hint: \"\\U000E0042\"\n---\nBody\u{e0043}";
    let mut client = Client::of(&[
        ("skills/a/SKILL.md", text.as_bytes()),
        ("skills/a/more.md", "More\u{e0044}".as_bytes()),
    ]);
    let served = client.read("skill://a/SKILL.md");
    assert_eq!(
        client.entry("skill://a/SKILL.md")["resources"][0]["digest"],
        sha256_digest(&served)
    );
    let mut seen = vec![client.greeting.to_string(), String::from_utf8(served).unwrap()];
    seen.extend(
        ["skills/list", "resources/list", "prompts/list"]
            .map(|method| client.ask(method, json!({})).to_string()),
    );
    seen.extend([
        client.prompt("a", ""),
        client.tool("skill", &json!({"name": "a", "file": "more.md"})),
    ]);
    assert!(seen.iter().all(|text| text.is_ascii() && !text.contains("E0042")), "{seen:?}");
    assert_eq!(client.read("skill://a/more.md"), b"More");
}

fn what_is_denied_is_not_served() {
    let mut client = Client::of(&[
        ("../.claude/settings.json", br#"{"permissions": {"deny": ["Read(*.pem)", "Skill(b)"]}}"#),
        ("skills/a/SKILL.md", skill_file("a", "", "Body").as_bytes()),
        ("skills/a/key.pem", b"Zebra"),
        ("skills/b/SKILL.md", skill_file("b", "", "Zebra").as_bytes()),
    ]);
    assert_eq!(client.entry("skill://a/SKILL.md")["resources"].as_array().unwrap().len(), 1);
    client.assert_unknown("skill://a/key.pem");
    client.assert_unknown("skill://b/SKILL.md");
    for input in [json!({"name": "a", "file": "key.pem"}), json!({"name": "b"})] {
        assert!(client.tool("skill", &input).starts_with("Error: "));
    }
}

fn hidden_skills_never_reach_the_model() {
    let settings = b"extra_paths = ['.agents/skills/open/inner']\n[skills]\nveiled-set = 'manual-only'\nveiled-off = 'off'\nterse = 'name-only'";
    let mut client = Client::of(&[
        ("../.test/settings.toml", settings),
        ("skills/open/SKILL.md", skill_file("open", "user-invocable: false\n", "Zebra").as_bytes()),
        (
            "skills/open/inner/SKILL.md",
            skill_file("veiled-inner", "disable-model-invocation: true\n", "Zebra").as_bytes(),
        ),
        ("skills/terse/SKILL.md", skill_file("terse", "", "Zebra").as_bytes()),
        (
            "skills/a/SKILL.md",
            skill_file("veiled-flag", "disableModelInvocation: maybe\n", "Zebra").as_bytes(),
        ),
        ("skills/b/SKILL.md", skill_file("veiled-set", "", "Zebra").as_bytes()),
        ("skills/c/SKILL.md", skill_file("veiled-off", "", "Zebra").as_bytes()),
    ]);
    let seen = [
        client.greeting.to_string(),
        client.ask("skills/list", json!({})).to_string(),
        client.ask("resources/list", json!({})).to_string(),
        client.tool("search_skills", &json!({"query": "veiled zebra"})),
        client.tool("search_skills", &json!({"query": ""})),
    ];
    for text in seen {
        assert_has(&text, "About open");
        assert!(
            ["veiled", "inner", "About terse"].iter().all(|word| !text.contains(word)),
            "{text}"
        );
    }
    assert!(!client.tool("skill", &json!({"name": "veiled-fla"})).contains("veiled-flag"));
    client.assert_unknown("skill://open/inner/SKILL.md");
    for name in ["veiled-flag", "veiled-set", "veiled-off", "veiled-inner"] {
        client.assert_unknown(&format!("skill://{name}/SKILL.md"));
        assert_has(&client.tool("skill", &json!({"name": name})), "Error: ");
        assert_has(&client.tool("skill", &json!({"name": name, "file": "SKILL.md"})), "Error: ");
        assert_eq!(client.prompt(name, "").contains("Zebra"), name != "veiled-off");
    }
    let prompts = client.list("prompts/list", "prompts", "name");
    assert_eq!(prompts, ["terse", "veiled-flag", "veiled-inner", "veiled-set"]);
    assert_has(&client.prompt("open", ""), "-32602");
}

fn a_gate_opens_for_the_files_that_a_call_names() {
    let text = skill_file("proto", "paths: '*.proto'\n", "Never reuse a tag");
    let mut client = Client::of(&[("skills/proto/SKILL.md", text.as_bytes())]);
    assert_eq!(client.greeting.get("instructions"), None);
    assert_eq!(client.entry("skill://proto/SKILL.md")["frontmatter"]["paths"], "*.proto");
    for (paths, is_open) in
        [(json!(["api/user.proto"]), true), (json!(["main.rs"]), false), (json!(null), false)]
    {
        for query in ["reuse a tag", ""] {
            let found = client.tool("search_skills", &json!({"query": query, "paths": paths}));
            assert_eq!(found.contains("proto"), is_open, "{found}");
        }
        let loaded = client.tool("skill", &json!({"name": "proto", "paths": paths}));
        assert_eq!(loaded.contains("Never reuse"), is_open, "{loaded}");
    }
    assert_has(&client.prompt("proto", ""), "Never reuse");
}

fn no_snippet_runs_and_each_load_is_whole() {
    let text =
        skill_file("run", "allowed-tools: Bash\ncontext: fork\n", "Fix $ARGUMENTS !`touch ran`");
    let mut client = Client::of(&[("skills/run/SKILL.md", text.as_bytes())]);
    for _ in 0..2 {
        for text in [
            client.tool("skill", &json!({"name": "run", "args": "it"})),
            client.prompt("run", "it"),
        ] {
            assert_has(&text, "Fix it [`touch ran` was not run");
        }
    }
    assert!(!client.project.path().join("ran").exists());
    assert_has(&client.tool("skill", &json!({"name": 1})), "the input of `skill` is wrong");
    assert_eq!(client.ask("tools/call", json!({"name": "bash"}))["code"], -32602);
}

fn a_large_catalog_comes_in_pages_and_within_the_budget() {
    let file = |at| {
        (
            format!("skills/s{at:03}/SKILL.md"),
            format!("A skill for topic{at}. {}", "Words. ".repeat(20)),
        )
    };
    let files: Vec<_> = (0..450).map(file).collect();
    let mut client =
        Client::of(&Vec::from_iter(files.iter().map(|(path, text)| (&**path, text.as_bytes()))));
    assert_eq!(client.ask("tools/list", json!({})), Client::of(&[]).ask("tools/list", json!({})));
    let instructions = client.greeting["instructions"].as_str().unwrap();
    assert!(instructions.len() <= 2048 && !instructions.contains("system-reminder"));
    assert!(instructions.starts_with("Before you start a task, call `search_skills`"));
    assert_has(&client.tool("search_skills", &json!({"query": ""})), "s449");
    assert_has(&client.tool("skill", &json!({"name": ""})), "s449");
    assert!(client.tool("search_skills", &json!({"query": "topic317"})).starts_with("- s317: "));
    assert_eq!(client.list("prompts/list", "prompts", "name").len(), 450);
    assert_eq!(client.ask("skills/list", json!({"cursor": "7"}))["code"], -32602);

    // A skill that goes between two pages moves no other.
    let first = client.ask("skills/list", json!({}));
    assert_eq!(first["skills"].as_array().unwrap().len(), 200);
    fs::remove_dir_all(client.project.path().join(".agents/skills/s000")).unwrap();
    assert_has(&client.tool("skill", &json!({"name": "s000"})), "Error: ");
    let second = client.ask("skills/list", json!({"cursor": first["nextCursor"]}));
    assert_eq!(second["skills"][0]["uri"], "skill://s200/SKILL.md");
}

fn a_skill_is_cut_to_what_hosts_must_take() {
    let mut client = Client::of(&[("skills/big/SKILL.md", b"Big")]);
    let folder = client.project.path().join(".agents/skills/big");
    fs::File::create(folder.join("a-film")).unwrap().set_len(17 << 20).unwrap();
    (0..600).for_each(|at| drop(write(&folder, &format!("refs/{at}"), "x")));
    let files = texts(&client.entry("skill://big/SKILL.md")["resources"], "uri");
    assert_eq!(files.len(), 512);
    client.assert_unknown("skill://big/a-film");
    assert_has(&client.log(), "512 files and 16 MiB");
}

fn a_new_skill_is_announced() {
    let mut client = Client::of(&[("skills/old/SKILL.md", b"Old")]);
    client.send("subscriptions/listen", json!({"notifications": {"promptsListChanged": true}}));
    assert_eq!(client.receive()["method"], "notifications/subscriptions/acknowledged");
    write(client.project.path(), ".agents/skills/new/SKILL.md", "New");
    assert_eq!(client.receive()["method"], "notifications/prompts/list_changed");
    assert_eq!(
        client.list("skills/list", "skills", "uri"),
        ["skill://new/SKILL.md", "skill://old/SKILL.md"]
    );
}

fn a_prompt_runs_the_command_that_shares_a_name_with_a_skill_for_the_model() {
    let mut client = Client::of(&[
        ("skills/tidy/SKILL.md", b"---\nuser-invocable: false\n---\nFor the model."),
        ("commands/tidy.md", b"For the user."),
    ]);
    assert_eq!(client.list("prompts/list", "prompts", "name"), ["tidy"]);
    assert_has(&client.prompt("tidy", ""), "For the user.");
    assert_has(&client.tool("skill", &json!({"name": "tidy"})), "For the model.");
}

fn the_instructions_fit_at_every_size() {
    for count in [1, 8, 30, 120] {
        let file = |at| (format!("skills/skill-{at}/SKILL.md"), "説明の文です。".repeat(30));
        let files: Vec<_> = (0..count).map(file).collect();
        let client = Client::of(&Vec::from_iter(
            files.iter().map(|(path, text)| (&**path, text.as_bytes())),
        ));
        let instructions = client.greeting["instructions"].as_str().unwrap();
        assert!(instructions.len() <= 2048, "{count}: {}", instructions.len());
        assert_has(instructions, "skill-0");
    }
}
