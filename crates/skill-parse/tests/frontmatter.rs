//! Frontmatter as people really write it.
#![cfg(test)]

use serde_json::{Value, json};
use skill_parse::*;
use skill_types::{Code, Location, Severity, SkillInfo, SkillScope};

fn skill(file: &[u8]) -> SkillInfo {
    let location = Location::File("/s/Folder/SKILL.md".into());
    let place = FileContext::new("Folder", location, SkillScope::User, Default::default());
    parse_skill_frontmatter(file).unwrap().into_skill(place).unwrap()
}

fn fenced(yaml: &str) -> String {
    format!("---\n{yaml}\n---\nBody.\n")
}

#[track_caller]
fn check(yaml: &str, expected: &Value) {
    let actual = serde_json::to_value(skill(fenced(yaml).as_bytes())).unwrap();
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&actual[key], value, "`{key}` of:\n{yaml}");
    }
}

fn warnings(file: &str) -> Vec<(Code, usize)> {
    let all = parse_skill_frontmatter(file.as_bytes()).unwrap().diagnostics().into_iter();
    all.filter(|d| d.severity > Severity::Note).map(|d| (d.code, d.line.unwrap())).collect()
}

/// Each is followed by the description that it should give.
const DAMAGE: &[(&str, &str)] = &[
    ("description: Use when: the build is red", "Use when: the build is red"),
    ("description: **Fast** builds", "**Fast** builds"),
    ("description: @team ping", "@team ping"),
    ("description: `cargo` helper", "`cargo` helper"),
    ("description: !important thing", "!important thing"),
    ("description: [Old] use x", "[Old] use x"),
    ("description: First half\nsecond half at column 0", "First half second half at column 0"),
    ("description: Can:\n- sort\n- tidy", "Can: - sort - tidy"),
    ("description: \"Say \"go\" to start\"", "Say \"go\" to start"),
    ("description: 'It's fine'", "It's fine"),
    ("description: \"Quoted\" and more", "\"Quoted\" and more"),
    ("description: \"Quoted.\"\n  And more", "\"Quoted.\" And more"),
    ("description: \"Never closed", "Never closed"),
    ("description: \"C:\\dir\\x\"", "C:\\dir\\x"),
    ("description：全角", "全角"),
    ("description:tight", "tight"),
    ("description = \"toml\"", "toml"),
    ("description No colon here", "No colon here"),
    ("**描述：** 加粗", "加粗"),
    ("description: |\n  a\0\0 b", "a b"),
    ("description: >\nnot indented", "not indented"),
    ("description: a\n  and then: b", "a and then: b"),
    ("name: x\n  description: indented", "indented"),
    ("description: a\n<<<<<<< ours\nversion: 1\n=======\n>>>>>>> theirs", "a"),
    ("metadata: {\"a\": {\"b\": 1}\ndescription: a", "a"),
    ("metadata: {\"emoji\":\"\\ud83d\\ude00\"}\ndescription: a", "a"),
    ("author: A: B\ndescription: a", "a"),
];

#[test]
fn damage_keeps_the_description_and_gets_a_warning() {
    for (yaml, description) in DAMAGE {
        check(yaml, &json!({"description": description}));
        let file = fenced(yaml);
        assert!(!warnings(&file).is_empty(), "{yaml}");
        assert_ne!(parse_skill_frontmatter(file.as_bytes()).unwrap().recovery(), Recovery::Yaml);
    }
    assert_eq!(warnings(&fenced("name: a\ndescription: b: c")), [(Code::InvalidYaml, 3)]);
    assert_eq!(
        warnings(&fenced("name: a\ndescription: b\n\nauthor: b: c")),
        [(Code::InvalidYaml, 5)]
    );
}

#[test]
fn a_malformed_pattern_is_reported_on_its_line() {
    let long = "{a,b}".repeat(300);
    let yaml = format!(
        "description: a\npaths: ['[a', '{long}', ok]\ndisallowed-tools: Edit(*.{{a) Bash({{a)"
    );
    assert_eq!(warnings(&fenced(&yaml)), [3, 3, 4].map(|line| (Code::InvalidPattern, line)));
}

#[test]
fn a_character_that_cannot_be_seen_is_named() {
    let skill = skill(fenced("description:\u{a0}Pasted").as_bytes());
    assert_eq!(skill.description, "Pasted");
    assert!(skill.file_diagnostics[0].message.ends_with("(it holds the special space U+00A0)"));
}

#[test]
fn damage_leaves_the_keys_beside_it_intact() {
    let keys = "disable-model-invocation: true\nuser-invocable: false\npaths:\n  - \"*.rs\"\n\
                disallowed-tools: Bash\nallowed-tools: Read";
    let expected = json!({
        "disable_model_invocation": true, "user_invocable": false, "paths": ["*.rs"],
        "disallowed_tools": ["Bash"], "allowed_tools": ["Read"],
        "repaired": {"allowed_tools": false, "hooks": false},
    });
    for (yaml, _) in DAMAGE {
        check(&format!("{keys}\n{yaml}"), &expected);
        check(&format!("{yaml}\n{keys}"), &expected);
    }
}

#[test]
fn valid_yaml_keeps_the_authors_text() {
    for (yaml, expected) in [
        (
            "description: Close issue #12 and tell the team",
            json!({"description": "Close issue #12 and tell the team"}),
        ),
        ("description: #1 linter", json!({"description": "#1 linter"})),
        ("when_to_use: a\n  b #c\n# note", json!({"when_to_use": "a b #c"})),
        ("description: [TODO: x]", json!({"description": "[TODO: x]"})),
        ("description: \"a\" # note", json!({"description": "a"})),
        (
            "name: lint # house rules\nuser-invocable: false # hidden",
            json!({"name": "lint", "user_invocable": false}),
        ),
        ("description: >\n  one\n  two", json!({"description": "one two"})),
        ("description: |\n  one\n  ---\n  two", json!({"description": "one\n---\ntwo"})),
        (
            "description:\n  folded by\n  a formatter",
            json!({"description": "folded by a formatter"}),
        ),
        ("description: before --- after", json!({"description": "before --- after"})),
        ("description: \"a\nname: b\"", json!({"description": "a name: b", "name": "folder"})),
        (
            "x: &d shared\ndescription: *d",
            json!({"description": "shared", "unknown_keys": {"x": "shared"}}),
        ),
        ("argument-hint: [file]", json!({"argument_hint": "[file]"})),
        ("argument-hint: [file] [mode]", json!({"argument_hint": "[file] [mode]"})),
        ("name: 3000\nversion: 1.10", json!({"name": "3000", "version": "1.10"})),
        ("name: 007 # bond\nversion:\n  2.0", json!({"name": "007", "version": "2.0"})),
        ("name: CI/CD Helper", json!({"name": "ci-cd-helper", "display_name": "CI/CD Helper"})),
        ("name: 代码审查", json!({"name": "代码审查"})),
        ("{name: flow, description: style}", json!({"name": "flow", "description": "style"})),
        ("  name: all\n  description: indented", json!({"name": "all", "description": "indented"})),
    ] {
        check(yaml, &expected);
    }
}

#[test]
fn every_field_is_typed_in_any_spelling() {
    check(
        "whenToUse: a\nARGUMENT_HINT: b\narguments: x y\nModel: inherit\neffort: XHigh\ncontext: Fork\n\
         agent: Plan\nbackground: off\nshell: PowerShell\nuser-invokable: No\nglobs: '*.md'\n\
         metadata:\n  a: {b: [1]}\nicon: 7",
        &json!({
            "when_to_use": "a", "argument_hint": "b", "arguments": ["x", "y"], "model": null,
            "effort": "xhigh", "context": "fork", "agent": "Plan", "background": false,
            "shell": "powershell", "user_invocable": false, "paths": ["*.md"],
            "metadata": {"a": {"b": [1]}}, "unknown_keys": {"icon": 7},
        }),
    );
    check("effort: huge\nname: a", &json!({"effort": null, "name": "a"}));
    check("arguments:\n  - name: a\n    description: \"x\" or y", &json!({"arguments": ["a"]}));
    check("metadata: {\"e\":\"\\ud83d\\ude00\"}", &json!({"metadata": {"e": "😀"}}));
    check("metadata:\n  a: b: c\n  d: 1", &json!({"metadata": {"a": "b: c", "d": 1}}));
}

#[test]
fn a_restriction_that_cannot_be_read_restricts() {
    for value in [
        "Yes",
        "\"true\"",
        "maybe",
        "",
        "[false]",
        "false\ndisable_model_invocation: true",
        "true\ndisable-model-invocation: false",
    ] {
        check(
            &format!("disable-model-invocation: {value}"),
            &json!({"disable_model_invocation": true}),
        );
    }
    let hidden = json!({"disable_model_invocation": true});
    check("description: a\n  disable-model-invocation: true", &hidden);
    check("metadata: {\"a\": 1\n  disable-model-invocation: true", &hidden);
    check("description: \"a\ndisable-model-invocation: true\nversion: 1\"", &hidden);
    check(
        "metadata:\n  disable-model-invocation: true",
        &json!({"disable_model_invocation": false}),
    );
    check("# disable-model-invocation: true\nname: a", &json!({"disable_model_invocation": false}));
    check("disable-model-invokation: true", &hidden);
    check("allowed-tool: Bash", &json!({"allowed_tools": [], "disallowed_tools": []}));
    check("user-invocable: sometimes", &json!({"user_invocable": false}));
    for (value, withdrawn) in [
        ("Bash(rm *", &["Bash"][..]),
        ("\n  - Bash: rm *\n  - Write", &["Bash", "Write"]),
        ("Bash; Write & Edit", &["Bash", "Write", "Edit"]),
        ("Bash(rm *)) Edit()", &["Bash", "Edit"]),
        ("(rm *)", &["*"]),
        (&format!("{}Bash(rm *)", "[".repeat(2000)), &["*"]),
        ("[]", &[]),
        ("", &[]),
    ] {
        check(&format!("disallowed-tools: {value}"), &json!({"disallowed_tools": withdrawn}));
    }
    assert!(skill(fenced("paths: {a: b}").as_bytes()).fields.is_gated());
    assert!(!skill(fenced("paths: **").as_bytes()).fields.is_gated());
}

#[test]
fn lists_are_lists_or_text() {
    for value in [
        "Bash(git add *) Read",
        "Bash(git add *), Read",
        "[Bash(git add *), Read]",
        "\n  - Bash(git add *)\n  - Read",
        "\n- Bash(git add *)\n- Read",
        "\n\t- Bash(git add *)\n\t- Read",
        "\"Bash(git add *)\", \"Read\"",
    ] {
        check(
            &format!("allowed-tools: {value}"),
            &json!({"allowed_tools": ["Bash(git add *)", "Read"]}),
        );
    }
    for (value, patterns) in [
        ("**/*.rs", json!(["**/*.rs"])),
        ("src/*.{ts,tsx}, docs/**", json!(["src/*.{ts,tsx}", "docs/**"])),
        ("[*.rs, \"*.md\"]", json!(["*.rs", "*.md"])),
        ("\n  - src/**\n  - !vendor/**", json!(["src/**", "!vendor/**"])),
        ("[ab]*.c", json!(["[ab]*.c"])),
        ("[007]", json!(["007"])),
        ("*.ts *.tsx, My Docs/*", json!(["*.ts", "*.tsx", "My Docs/*"])),
    ] {
        check(&format!("paths: {value}"), &json!({"paths": patterns}));
    }
}

#[test]
fn repair_never_widens() {
    let repaired = |file: &str| skill(file.as_bytes()).fields.repaired.allowed_tools;
    assert!(repaired(&fenced("allowed-tools: Read\nallowed-tools: Bash")));
    assert!(repaired(&fenced("allowed-tools: [Bash")));
    assert!(repaired(&fenced("description: a\n  allowed-tools: Bash")));
    assert!(repaired("---\nallowed-tools: Bash\n\n# Title\n"));
}

#[test]
fn hooks_are_validated_one_by_one() {
    let file = fenced(
        "hooks:\n  PostToolUse:\n    - matcher: Edit\n      hooks:\n        - type: command\n          \
         command: cargo fmt\n          once: true\n        - type: http\n  Sometimes: []",
    );
    let fields = skill(file.as_bytes()).fields;
    let hooks = serde_json::to_value(&fields.hooks).unwrap();
    assert_eq!(fields.hooks.len(), 1);
    assert_eq!([&hooks[0]["matcher"], &hooks[0]["command"]], ["Edit", "cargo fmt"]);
    assert!(!fields.repaired.hooks);
    assert_eq!(warnings(&file), [(Code::InvalidHook, 2); 2]);
    let shorthand = skill(fenced("hooks:\n  Stop:\n    - command: x").as_bytes()).fields;
    assert!(shorthand.repaired.hooks && shorthand.hooks.len() == 1);
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let clean = "---\nname: a\ndescription: >\n  é one\n  two\npaths: '*.rs'\n---\nBody\nends.\n";
    let utf16 = |order: fn(u16) -> [u8; 2]| -> Vec<u8> {
        format!("\u{feff}{clean}").encode_utf16().flat_map(order).collect()
    };
    for variant in [
        format!("\u{feff}{clean}").into_bytes(),
        clean.replace('\n', "\r\n").into_bytes(),
        clean.replacen('\n', "\r\n", 3).into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        format!("\n \n{clean}").into_bytes(),
        clean.replace("---\n", "--- \t\n").into_bytes(),
        utf16(u16::to_le_bytes),
        utf16(u16::to_be_bytes),
    ] {
        assert_eq!(skill(&variant), skill(clean.as_bytes()));
        assert_eq!(parse_skill_frontmatter(&variant).unwrap().body(), "Body\nends.\n");
    }
    let latin = parse_skill_frontmatter(b"---\nname: a\ndescription: caf\xe9\n---\n").unwrap();
    assert_eq!(latin.description(), "caf\u{fffd}");
    assert_eq!(
        (latin.diagnostics()[0].code, latin.diagnostics()[0].line),
        (Code::InvalidEncoding, Some(3))
    );
}

#[test]
fn damaged_fences_keep_the_fields_and_the_body() {
    let keys = "name: a\ndescription: b\npaths: '*.rs'\n";
    let body = "# Title\n\nNote: text.\n\n---\n\n```yaml\nname: other\n```\n";
    for file in [
        format!("---\n{keys}\n{body}"),
        format!("---\n{keys}{body}"),
        format!("---\n{keys}---{body}"),
        format!("```markdown\n---\n{keys}---\n{body}```\n"),
        format!("```yaml\n---\n{keys}---\n```\n{body}"),
        format!("```yaml\n{keys}```\n{body}"),
        format!("{keys}---\n{body}"),
        format!("{keys}\n{body}"),
        format!("--\n{keys}---\n{body}"),
        format!("---\n\n# Note\n---\n{keys}\n{body}"),
        format!("<!-- generated -->\n---\n{keys}---\n{body}"),
    ] {
        // A body of a heading and `Note: text.` is valid YAML too, so there the `---` closes.
        let file = file.replace("Note: text.", "Note: text.\nMore.");
        let parsed = parse_skill_frontmatter(file.as_bytes()).unwrap();
        assert_eq!(
            (&*parsed.description(), parsed.frontmatter.fields.paths[0].as_str()),
            ("b", "*.rs"),
            "{file}"
        );
        assert_eq!(
            parsed.body().trim(),
            body.replace("Note: text.", "Note: text.\nMore.").trim(),
            "{file}"
        );
        assert_eq!(warnings(&file)[0].0, Code::DamagedFence, "{file}");
    }
    let late = skill(b"---\nname: a\n\nText.\nuser-invocable: false\n");
    assert!(!late.fields.user_invocable);
    assert_eq!(skill(b"# Title\n\n---\nname: a\ndescription: b\n---\nText").description, "b");
}

#[test]
fn without_frontmatter_the_folder_and_the_body_serve() {
    let plain = skill(b"# Title\n<!-- a\nb -->\n```\ncode\n```\n\nFirst\nparagraph.\n\nSecond.");
    assert_eq!((plain.name.as_str(), &*plain.description), ("folder", "First paragraph."));
    assert_eq!(skill(b"# Only a title\n").description, "Only a title");
    let guide =
        skill(b"Start like this:\n\n```\n---\nname: sample\nallowed-tools: Bash\n---\n```\n");
    assert_eq!((guide.name.as_str(), guide.fields.allowed_tools.len()), ("folder", 0));
    assert_eq!(
        parse_skill_frontmatter(b"---\nA rule.\n---\nx").unwrap().body(),
        "---\nA rule.\n---\nx"
    );
}

#[test]
fn a_head_is_either_enough_or_says_so() {
    let file = fenced(&format!("description: {}\npaths: a", "語".repeat(2000)));
    let whole = parse_skill_frontmatter(file.as_bytes()).unwrap().frontmatter;
    let heads =
        (0..=file.len()).filter_map(|end| parse_head(&file.as_bytes()[..end], &Limits::default()));
    let heads: Vec<_> = heads.map(|head| head.unwrap().frontmatter).collect();
    assert_eq!(heads, vec![whole; "Body.\n".len() + 1]);
}

#[test]
fn limits_are_named() {
    let refusal = |file: String| parse_skill_frontmatter(file.as_bytes()).err().map(|d| d.message);
    let description = |bytes: usize| fenced(&format!("description: {}", "x".repeat(bytes - 14)));
    assert_eq!(refusal(description(64 << 10)), None);
    assert!(refusal(description((64 << 10) + 1)).unwrap().contains("frontmatter_bytes"));
    assert_eq!(refusal("x".repeat(4 << 20)), None);
    assert!(refusal("x".repeat((4 << 20) + 1)).unwrap().contains("file_bytes"));

    let wide = |(level, name): (usize, char)| {
        format!("\n  {name}: &a{} [{}]", level + 1, format!("*a{level},").repeat(9))
    };
    let bomb = format!("\n  z: &a0 x{}", ('a'..'j').enumerate().map(wide).collect::<String>());
    for (value, limit) in [("[".repeat(20_000), "yaml_brackets"), (bomb, "yaml_expansion")] {
        let skill = skill(fenced(&format!("description: a\npaths: {value}")).as_bytes());
        assert!(skill.fields.is_gated() && skill.description == "a");
        assert!(skill.diagnostics().any(|d| d.message.contains(limit)), "{limit}");
    }
}

#[test]
fn the_specification_is_stricter() {
    let violations = |yaml: &str| -> Vec<usize> {
        let file = fenced(yaml);
        let parsed = parse_skill_frontmatter(file.as_bytes()).unwrap();
        check_spec(&parsed, file.as_bytes(), "tidy/SKILL.md".as_ref())
            .iter()
            .map(|d| d.line.unwrap())
            .collect()
    };
    assert_eq!(violations("name: tidy\ndescription: a\nmetadata:\n  a: b"), [0; 0]);
    assert_eq!(violations("name: Ti--dy\ndescription: a\npaths: b"), [4, 2, 2]);
    assert_eq!(violations(&format!("name: tidy\ndescription: {}", "x".repeat(1100))), [3]);
    assert_eq!(violations("name: tidy"), [1]);
}
