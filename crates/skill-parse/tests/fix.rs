//! Repair: the smallest edit, the same meaning, and nothing that is a guess.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skill_parse::{Fix, Recovery, fix, parse_skill_frontmatter};
use skill_types::Repaired;

fn fixed(file: &str) -> Option<Fix> {
    fix(&parse_skill_frontmatter(file.as_bytes()).unwrap())
}

fn fenced(yaml: &str) -> String {
    format!("---\n# Kept.\nlicense:   MIT # too\n{yaml}\n\n# And this.\nz: [1,  2]\n---\nBody: x\n")
}

#[track_caller]
fn check(file: &str, expected: &str) {
    assert_eq!(fixed(file).map(|fix| fix.text).as_deref(), Some(expected), "{file}");
    assert_eq!(parse_skill_frontmatter(expected.as_bytes()).unwrap().recovery(), Recovery::Yaml);
    assert_eq!(fixed(expected), None);
}

#[test]
fn an_entry_gets_the_smallest_edit() {
    for (damaged, expected) in [
        ("description: Use when: red", "description: \"Use when: red\""),
        ("description: **Fast** \"go\"", "description: '**Fast** \"go\"'"),
        ("description: \"It's \"go\" now\"", r#"description: "It's \"go\" now""#),
        ("description: \"C:\\dir\\x\"", "description: 'C:\\dir\\x'"),
        ("description: Close #12", "description: \"Close #12\""),
        ("description: One\ntwo", "description: One\n  two"),
        ("description: Can:\n- sort\n- tidy", "description: >-\n  Can:\n  - sort\n  - tidy"),
        ("description: >\nnot indented", "description: >\n  not indented"),
        ("description: |\n  a\0 b", "description: |\n  a b"),
        ("description：全角", "description: 全角"),
        ("Description: capital", "description: capital"),
        ("**名称：tidy**\n**作者：** 我", "name: tidy\n# **作者：** 我"),
        ("version=1.10", "version: \"1.10\""),
        ("用户可调用：否", "user-invocable: false"),
        ("argument-hint: [file]", "argument-hint: \"[file]\""),
        ("argument-hint: [a] [b] # two", "argument-hint: \"[a] [b]\" # two"),
        ("paths: **/*.rs", "paths: \"**/*.rs\""),
        ("paths:\n  - src/**\n  # No.\n  - *.md", "paths:\n  - src/**\n  # No.\n  - \"*.md\""),
        ("paths:\n\t- a\n\t- b", "paths:\n  - a\n  - b"),
        ("paths: [*.rs, *.md]", "paths: [\"*.rs\",\"*.md\"]"),
        ("metadata:\n  a: b: c\n  d:  1", "metadata:\n  a: \"b: c\"\n  d:  1"),
        ("metadata: {\"a\": {\"b\": 1}", "metadata: {\"a\": {\"b\": 1}}"),
        ("metadata: {\"e\": \"\\ud83d\\ude00\\u00e9\"}", "metadata: {\"e\": \"😀\\u00e9\"}"),
        ("author: A: B", "author: \"A: B\""),
        ("name: x\n  user-invocable: false", "name: x\nuser-invocable: false"),
        ("version: 1\nname: x\nversion: 1\nmodel: m", "version: 1\nname: x\nmodel: m"),
    ] {
        check(&fenced(damaged), &fenced(expected));
    }
    check(
        "---\n  name: a\n  description: b: c\n---\n",
        "---\n  name: a\n  description: \"b: c\"\n---\n",
    );
    check("---\n  name: a\ndescription: b\n---\n", "---\nname: a\ndescription: b\n---\n");
}

#[test]
fn fences_are_put_right() {
    let (keys, body) = ("name: a\ndescription: b\n", "# Title\n\nText.\n");
    for file in [
        format!("---\n{keys}{body}"),
        format!("---\n{keys}---{body}"),
        format!("---\n{keys}-----\n{body}"),
        format!("{keys}---\n{body}"),
        format!("--\n{keys}---\n{body}"),
        format!("```markdown\n---\n{keys}---\n{body}```\n"),
        format!("```yaml\n{keys}```\n{body}"),
    ] {
        check(&file, &format!("---\n{keys}---\n{body}"));
    }
    check(
        "---\n\n## 名称：a\n**描述：** b\n\n# T\n",
        "---\n\nname: a\ndescription: b\n---\n\n# T\n",
    );
}

#[test]
fn what_is_sound_or_uncertain_is_left() {
    for yaml in [
        "name:    spaced\nversion: 1.10",
        "globs: '*.rs'",
        "name: a\nname: b",
        "disable-model-invocation: no: really",
        "disallowed-tools: *Bash(rm",
        "description: a: b\n<<<<<<< ours\nversion: 1\n=======\n>>>>>>> theirs",
        "metadata: {\"a\": [1\n  b: c",
    ] {
        assert_eq!(fixed(&fenced(yaml)), None, "{yaml}");
    }
    for file in [
        "No frontmatter.\n",
        "# Title\n\n---\nname: a\ndescription: b\n---\nText",
        "<!-- licence -->\n---\nname: a\ndescription: b\n---\nText",
        // Closing this would leave the restriction behind in the body.
        "---\nname: a\n\nText.\nuser-invocable: false\n",
    ] {
        assert_eq!(fixed(file), None, "{file}");
    }
    assert_eq!(fix(&parse_skill_frontmatter(b"---\nname: caf\xe9: x\n---\n").unwrap()), None);
}

#[test]
fn a_guessed_grant_goes_on_needing_approval() {
    for file in [
        fenced("description: a: b\nallowed-tools: Read\nallowed-tools: Bash"),
        fenced("description: a: b\nallowed-tools: Bash\nallowed-tools: Bash\nmodel: m"),
        fenced("description: a\n  allowed-tools: Bash"),
        fenced("allowed-tools: [Bash"),
        fenced("allowed-tools=Bash"),
        fenced(
            "hooks:\n  Stop:\n    - hooks:\n        - type: command\n          command: \"a\" && \"b\"",
        ),
        "---\ndescription: a: b\n\nallowed-tools: Bash\n\n# Title\n".to_owned(),
        "name: a\nallowed-tools: Bash\n---\n".to_owned(),
    ] {
        let repaired = |file: &str| {
            parse_skill_frontmatter(file.as_bytes()).unwrap().frontmatter.fields.repaired
        };
        assert_ne!(repaired(&file), Repaired::default(), "{file}");
        let fix = fixed(&file);
        // The damage beside the grant is still fixed.
        assert!(fix.is_some() || !file.contains("a: b"), "{file}");
        assert!(
            fix.is_none_or(|fix| !fix.confirms_grants && repaired(&fix.text) == repaired(&file)),
            "{file}"
        );
    }
}

#[test]
fn a_certain_grant_is_confirmed_aloud() {
    for (file, expected) in [
        (fenced("allowed-tools: Bash(git log: *)"), fenced("allowed-tools: \"Bash(git log: *)\"")),
        (
            "---\nallowed-tools: Read\n---# T\n".into(),
            "---\nallowed-tools: Read\n---\n# T\n".into(),
        ),
    ] {
        check(&file, &expected);
        assert!(fixed(&file).unwrap().confirms_grants);
    }
}

fn file() -> impl Strategy<Value = String> {
    let key = prop::sample::select(vec![
        "name: ",
        "description: ",
        "description：",
        "paths: ",
        "metadata: ",
        "x: ",
        "  version: ",
        "user-invocable: ",
        "allowed-tools: ",
        "argument-hint: ",
        "",
    ]);
    let piece = prop::sample::select(vec![
        "a", "Read", "é", " ", "1.10", "false", ": ", " #", "'", "\"", "\\", "[", "]", "{", "}",
        ",", "*", "|", ">", "\t", "\u{85}", "\\ud83d", "\n  ", "\n  k: ", "\n- ", "\n",
    ]);
    let entry = (key, prop::collection::vec(piece, 0..5))
        .prop_map(|(key, value)| format!("{key}{}\n", value.concat()));
    ("(---\n){0,1}", prop::collection::vec(entry, 1..4), "(---\n|---|)")
        .prop_map(|(open, entries, close)| format!("{open}{}{close}# Body\n", entries.concat()))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 2000,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_fix_keeps_the_meaning_and_is_final(file in file()) {
        let Some(fix) = fixed(&file) else { return Ok(()) };
        let before = parse_skill_frontmatter(file.as_bytes()).unwrap();
        let mut after = parse_skill_frontmatter(fix.text.as_bytes()).unwrap();
        prop_assert!(!before.diagnostics().is_empty());
        if fix.confirms_grants {
            after.frontmatter.fields.repaired = before.frontmatter.fields.repaired;
        }
        prop_assert_eq!((&after.frontmatter, after.body()), (&before.frontmatter, before.body()));
        prop_assert_eq!(fixed(&fix.text), None);
    }
}
