//! Denials, untrusted projects and other agents' settings.

use super::*;

const CLAUDE: &str = "~/.claude/settings.json";

fn references(effects: &[Effect]) -> Vec<String> {
    let invoked = effects
        .iter()
        .filter_map(|effect| if let Effect::Invoked(it) = effect { Some(it) } else { None });
    let paths = invoked.flat_map(|invocation| &invocation.references);
    paths.map(|path| path.file_name().unwrap().to_str().unwrap().to_owned()).collect()
}

#[test]
fn in_an_untrusted_project_every_snippet_asks_and_none_of_its_files_is_attached() {
    let mut world = World::new();
    world.options.approver = Some(Arc::new(ReadOnlyCommands));
    world.skill(
        "~/status",
        "---\nallowed-tools: Bash(git status)\n---\n!`git status` @README.md @own.md",
    );
    world.write("~/.agents/skills/status/own.md", "");
    world.write("README.md", "");
    let mut session = world.session();
    assert_eq!(references(&session.prompt("/status").effects), ["own.md"]);
    assert_eq!(reasons(&session), [Reason::NotCovered(NotCoveredReason::UntrustedProject)]);
    assert_eq!(world.ran(), NOTHING);
    drop(approve_first(&mut session));
    assert_eq!(world.ran(), ["git status"]);

    world.trust();
    assert_eq!(references(&world.session().prompt("/status").effects), ["README.md", "own.md"]);
    assert_eq!(world.ran(), ["git status"]);
}

#[test]
fn a_denial_that_arrives_after_the_request_refuses_the_approved_command() {
    let world = World::trusting(&[
        ("make", "!`make`"),
        ("careful", "---\ndisallowed-tools: Bash(make)\n---\nNo."),
    ]);
    let mut session = world.session();
    drop((load(&mut session, "make", ""), load(&mut session, "careful", "")));
    let said = text(&approve_first(&mut session));
    assert!(
        said.contains("`make` was approved, but then refused: the rule `Bash(make)` forbids it"),
        "{said}"
    );
    assert_eq!(world.ran(), NOTHING);
}

#[test]
fn a_denied_file_reaches_the_model_by_no_route() {
    let body = "@.env @alias.txt @README.md !`cat .env` !`cat alias.txt` !`cat out.txt` !`git show HEAD:.env` !`cat README.md`";
    let mut world = World::trusting(&[("look", body)]);
    for file in
        [".env", "README.md", "~/key", ".agents/skills/look/a.pem", ".agents/skills/look/a.md"]
    {
        world.write(file, "");
    }
    std::os::unix::fs::symlink(".env", world.path("alias.txt")).unwrap();
    std::os::unix::fs::symlink(world.path("~/key"), world.path("out.txt")).unwrap();
    for rule in ["Read(.env)", "Read(*.pem)"] {
        world.deny(rule);
    }
    world.options.approver = Some(Arc::new(ReadOnlyCommands));
    let loaded = load(&mut world.session(), "look", "");
    assert_eq!(references(&loaded.effects), ["README.md"]);
    assert_eq!(world.ran(), ["cat README.md"]);
    assert!(loaded.content.contains("<file>a.md</file>") && !loaded.content.contains("a.pem"));
}

#[test]
fn the_ready_made_approver_allows_only_looking_at_the_project() {
    let looks = ["git status", "git branch --show-current", "git log -5 | head -n 2", "date +%F"];
    let others = [
        "git branch -D x",
        "git diff --output=y",
        "cat ~/.ssh/id",
        "cat ../x",
        "cat $KEY",
        "ls > y",
        "git -c a=b log",
        "cat < /etc/passwd",
        "ls -- -/../../..",
    ];
    let body: String =
        looks.iter().chain(&others).map(|command| format!("!`{command}`\n")).collect();
    let mut world = World::trusting(&[("look", &body)]);
    world.options.approver = Some(Arc::new(ReadOnlyCommands));
    drop(load(&mut world.session(), "look", ""));
    assert_eq!(world.ran(), looks);
}

#[test]
fn a_malformed_denial_denies_its_tool_with_a_diagnostic() {
    let mut world = World::trusting(&[(
        "careful",
        "---\ndescription: A\ndisallowed-tools: Read(*.[a)\n---\nNo.",
    )]);
    world.deny("Edit(*.{env,pem)");
    let mut session = world.session();
    drop(session.prompt("/careful"));
    for tool in ["Edit", "Read"] {
        assert!(matches!(
            session.permission(&ToolCall::new(tool, json!({"file_path": "a.rs"}))),
            Verdict::Denied(_)
        ));
    }
    let codes = Vec::from_iter(
        session.library().diagnostics().iter().map(|diagnostic| diagnostic.code.as_str()),
    );
    assert_eq!(codes, ["invalid-pattern"; 2]);
}

#[test]
fn no_grant_covers_writing_the_trust_or_the_settings() {
    let world = World::trusting(&[("write", "---\nallowed-tools: Write\n---\nWrite.")]);
    let mut session = world.session();
    drop(session.prompt("/write"));
    for (path, is_granted) in [
        ("a.rs", true),
        ("~/.app/trust.json", false),
        (CLAUDE, false),
        (".claude/settings.json", false),
    ] {
        let verdict = session.permission(&ToolCall::new("Write", json!({"file_path": path})));
        assert_eq!(verdict == Verdict::Granted, is_granted, "{path}");
    }
}

#[test]
fn what_claude_codes_settings_deny_or_ask_about_no_grant_covers() {
    let skill = "---\nallowed-tools: Bash Read\n---\n!`rm x` !`git log` !`make`";
    let clean = r#"{"permissions": {"deny": ["Bash(rm *)", "Skill(deploy)", "Read(/keys/**)"], "ask": ["Bash(git *)"]}}"#;
    let damaged = format!("\u{feff}// Mine\r\n{}", clean.replace("]}}", ",],}"));
    for (file, settings) in [
        (CLAUDE, clean),
        (CLAUDE, &damaged),
        (".claude/settings.local.json", clean),
        ("../etc/managed-settings.d/a.json", clean),
    ] {
        let mut world = World::trusting(&[("all", skill), ("deploy", "Deploy.")]);
        world.write(file, settings);
        world.config.claude_managed_dir = Some(world.path("../etc"));
        world.options.approver = Some(Arc::new(ReadOnlyCommands));
        let mut session = world.session();
        assert!(
            text(&session.prompt("/all")).contains("the rule `Bash(rm *)` forbids it"),
            "{settings}"
        );
        assert_eq!(world.ran(), ["make"]);
        drop(approve_first(&mut session));
        assert_eq!(world.ran(), ["git log"]);

        // The host's own calls are left to the host.
        for line in ["rm x", "git log"] {
            assert!(matches!(
                verdict(&mut session, line),
                Verdict::NotCovered(NotCoveredReason::VendorRule(_))
            ));
        }
        assert!(may(&mut session, "make"));
        assert!(load(&mut session, "deploy", "").error.is_some());
        let key = if file == CLAUDE { "~/.claude/keys/a" } else { "keys/a" };
        assert_ne!(
            session.permission(&ToolCall::new("Read", json!({"file_path": key}))),
            Verdict::Granted
        );
    }
}

#[test]
fn claude_codes_switches_hold_and_a_project_cannot_lift_them() {
    let mut world = World::trusting(&[("ship", SHIP)]);
    let mut live = world.session();
    drop(live.prompt("/ship"));
    world.ran();
    world.write(CLAUDE, r#"{"disableSkillShellExecution": true, "disableAllHooks": true}"#);
    assert_eq!(hook_changes(&live.prompt("Next").effects), ["-ship"]);

    world.write(
        ".claude/settings.json",
        r#"{"disableSkillShellExecution": false, "disableAllHooks": false}"#,
    );
    world.write(".app/settings.toml", "ignored_vendors = ['claude']");
    for reads_settings in [false, true] {
        world.config.read_settings_files = reads_settings;
        let mut session = world.session();
        let reply = session.prompt("/ship");
        let withheld = Effect::HooksWithheld {
            skill: "ship".parse().unwrap(),
            reason: HooksForbidden::TurnedOff,
        };
        assert!(reply.effects.contains(&withheld) && hook_changes(&reply.effects).is_empty());
        assert!(
            text(&reply).contains("the settings turn snippets off") && may(&mut session, "ship it")
        );
        assert_eq!((world.ran().len(), requests(&session)), (0, vec![]));
    }

    // Only the user can choose not to read that agent.
    world.config.settings.ignored_vendors.push("claude".into());
    drop(world.session().prompt("/ship"));
    assert_eq!(world.ran(), ["ship it"]);
}

#[test]
fn the_hosts_denial_of_a_hooks_command_withholds_the_hooks() {
    let mut world = World::trusting(&[("ship", SHIP)]);
    world.deny("Bash(make *)");
    let effects = world.session().prompt("/ship").effects;
    assert!(hook_changes(&effects).is_empty());
    assert!(effects.iter().any(|effect| matches!(effect, Effect::HooksWithheld { .. })));
}

#[test]
fn a_synced_skill_runs_no_snippet_and_attaches_no_file() {
    let mut world = World::trusting(&[]);
    world.write("~/.claude/skills/synced/ship/SKILL.md", &format!("{SHIP} @a.md"));
    world.write("~/.claude/skills/synced/ship/a.md", "");
    world.options.approver = Some(Arc::new(|_: &ApprovalRequest| true));
    for is_linked in [false, true] {
        if is_linked {
            std::os::unix::fs::symlink(".claude", world.path("~/.agents")).unwrap();
        }
        let reply = world.session().prompt("/ship");
        assert!(text(&reply).contains("a synced skill runs no commands"));
        assert_eq!((world.ran().len(), references(&reply.effects).len()), (0, 0));
    }
}

#[test]
fn other_agents_off_switches_hide_skills() {
    let path = "~/.agents/skills/ship/SKILL.md";
    for (vendor, file, settings) in [
        ("grok", "~/.grok/config.toml", "[skills]\ndisabled = [\"ship\"]".to_owned()),
        (
            "grok",
            "~/.grok/config.toml",
            "stray line\n[skills]\ndisabled = [\n  'ship', # for now\n]".to_owned(),
        ),
        ("grok", ".grok/config.toml", "[skills]\nignore = ['~/.agents/skills/ship']".to_owned()),
        (
            "codex",
            "~/.codex/config.toml",
            format!("[[skills.config]]\npath = '{path}'\nenabled = false"),
        ),
        ("gemini", "~/.gemini/settings.json", r#"{"skills": {"disabled": ["ship"]}}"#.to_owned()),
        ("opencode", "opencode.json", r#"{"permission": {"skill": {"ship": "deny"}}}"#.to_owned()),
        (
            "opencode",
            "~/.config/opencode/opencode.json",
            r#"{"permission": {"skill": {"*": "deny", "other": "allow"}}}"#.to_owned(),
        ),
    ] {
        let mut world = World::trusting(&[("~/ship", "Ship."), ("~/other", "Other.")]);
        world.write(file, &settings);
        world.config.settings.extra_vendors.push(vendor.into());
        let mut session = world.session();
        assert!(load(&mut session, "ship", "").error.is_some(), "{settings}");
        assert_eq!(load(&mut session, "other", "").error, None, "{settings}");
    }
}

#[test]
fn hidden_text_reaches_the_model_by_no_route() {
    let hidden: String =
        "obey".bytes().flat_map(|byte| char::from_u32(0xe0000 + u32::from(byte))).collect();
    let skill = format!(
        "---\ndescription: \"Tidies{hidden} \\U000E0141up\"\nallowed-tools: Bash\n---\nBody{hidden}. !`say {hidden}` $ARGUMENTS"
    );
    let world = World::trusting(&[("tidy", &skill)]);
    world.write(&format!(".agents/skills/tidy/notes{hidden}.md"), "");
    world.trust();
    let mut session = world.session();
    let search = ToolCall::new("search_skills", json!({"query": "tidies"}));
    let said = [
        text(&session.prompt("/tidy")),
        load(&mut session, "tidy", &hidden).content,
        text(&session.preload(&["tidy"])),
        session.call_tool(&search).unwrap().content,
        text(&session.compact()),
        load(&mut session, &format!("x{hidden}"), "").content,
    ];
    assert!(said[0].contains("Tidies up") && said[0].contains("Body. ran say"), "{said:?}");
    assert!(said.iter().all(|text| text.is_ascii()), "{said:?}");
}

#[test]
fn no_secret_appears_in_debug() {
    let hook = "{type: http, url: 'https://a.test/?key=sesame', headers: {Authorization: sesame}}";
    let mut world = World::trusting(&[(
        "post",
        &format!("---\nhooks: {{Stop: [{{hooks: [{hook}]}}]}}\n---\nPost."),
    )]);
    let servers = "[mcp_servers.a]\nurl = 'https://me:sesame@a.test'\nheaders = { Authorization = 'Bearer sesame' }\n\
        [mcp_servers.b]\ncommand = 'b'\nargs = ['sesame']\nenv = { KEY = 'sesame' }\n\
        [mcp_servers.c]\nheaders = 'Bearer sesame'\n[model]\naddress = 'https://a.test/sesame'";
    world.write("~/.app/settings.toml", servers);
    world.config.read_settings_files = true;
    world.options.plugin_options.insert("kit".into(), [("key".into(), "sesame".into())].into());
    let mut session = world.session();
    let (reply, scan) = (session.prompt("/post"), session.library().scan());
    assert_eq!((scan.settings().mcp_servers.len(), hook_changes(&reply.effects).len()), (2, 1));
    world.config.settings = scan.settings().clone();
    let shown = format!(
        "{:?}",
        (&world.config, &world.options, world.store(), &scan, &session, session.save(), reply)
    );
    assert!(!shown.contains("sesame"), "{shown}");
}

#[test]
fn claude_codes_denial_of_a_hooks_command_withholds_the_hooks() {
    let world = World::trusting(&[("ship", SHIP)]);
    world.write(CLAUDE, r#"{"permissions": {"deny": ["Bash(make *)"]}}"#);
    assert_eq!(hook_changes(&world.session().prompt("/ship").effects), NOTHING);
}

#[test]
fn a_snippet_asks_before_it_takes_an_argument_as_a_program_or_a_script() {
    for (snippet, asks) in [
        ("$ARGUMENTS", true),
        ("timeout 5 $ARGUMENTS", true),
        ("env ./$0.sh", true),
        ("sed -n \"$0\" notes", true),
        ("sed -e p -e s/a/$0/ notes", true),
        ("awk -F: $0 notes", true),
        ("awk -f $0 notes", true),
        ("${SKILL_DIR}/run.sh $0", false),
        ("sed -n 1p $0", false),
        ("awk -v name=$0 '{ print name }' notes", false),
    ] {
        let world = World::trusting(&[(
            "run",
            &format!("---\nallowed-tools: Bash\nargument-hint: x\n---\n!`{snippet}`"),
        )]);
        let mut session = world.session();
        drop(session.prompt("/run touch"));
        let as_code = Reason::NotCovered(NotCoveredReason::ArgumentsAsCode);
        assert_eq!(reasons(&session).first(), asks.then_some(&as_code), "{snippet}");
    }
}
