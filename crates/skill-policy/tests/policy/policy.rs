//! The restrictions that hold whatever is granted, and the reason that each verdict gives.

use skill_policy::skill_types::{Hook, PathStyle, Shell, SkillFields};

use super::*;

fn judge(policy: &Policy, grants: &str, tool: &str, input: Value) -> Verdict {
    let call = ToolCall::new(tool, input);
    policy.judge(&ToolMap::default().action(&call), &InForce::new([&list(grants)], []), &places())
}

#[test]
fn each_verdict_says_why_no_grant_covers_the_call() {
    let long = format!("git {}", "x".repeat(9_997));
    for (line, expected) in [
        ("make all", "no rule covers `make all`"),
        ("git log 'open", "it cannot be parsed"),
        (&long, "it is over the limit of 10,000 bytes"),
        ("git log $((1 + 2))", "what it runs cannot be told in advance"),
        ("git log > out", "it redirects to a file"),
        ("git log | tee out", "no rule covers /p/out"),
        ("git rm $FILE", "which file it writes cannot be told in advance"),
        ("git rm .git/config", "no grant covers writing /p/.git/config"),
        ("git $ACTION", "it may break the rule `Bash(git push *)`"),
    ] {
        let denial = if expected.contains("push") { "Bash(git push *)" } else { "" };
        let verdict = verdict("Bash(git *) Bash(tee *)", denial, "Bash", json!({"command": line}));
        assert_eq!(json!(verdict), json!({"verdict": "not_covered", "detail": expected}));
    }
    lines("Bash(git *)", "", Granted, &[&long[..10_000]]);
}

#[test]
fn another_agents_rules_stop_grants_and_skillgates_own_acts_but_deny_no_tool_call() {
    let mut policy = Policy::default();
    policy.vendor_deny = vec![list("Read(.env)")];
    policy.vendor_ask = vec![list("Read(README.md)")];
    for (file, rule) in [(".env", "Read(.env)"), ("README.md", "Read(README.md)")] {
        let reason = NotCoveredReason::VendorRule(rule.parse().unwrap());
        assert_eq!(
            judge(&policy, "Read", "Read", json!({"path": file})),
            Verdict::NotCovered(reason)
        );
    }
    let forbids = |file| policy.forbids(&Action::read(file), &[], &places());
    assert_eq!(forbids(".env").unwrap().as_str(), "Read(.env)");
    assert_eq!(forbids("README.md"), None);
}

#[test]
fn each_list_of_denials_forbids_by_itself() {
    let rules = list("Skill(ship)");
    let forbids = |change: &dyn Fn(&mut Policy), withdrawals: &[&RuleList]| {
        let mut policy = Policy::default();
        change(&mut policy);
        let is_forbidden =
            policy.forbids(&Action::load_skill(["ship"]), withdrawals, &places()).is_some();
        assert_eq!(policy.has_denials(withdrawals), is_forbidden);
        is_forbidden
    };
    assert!(forbids(&|policy| policy.deny = rules.clone(), &[]));
    assert!(forbids(&|policy| policy.session_deny = rules.clone(), &[]));
    assert!(forbids(&|policy| policy.vendor_deny = vec![rules.clone()], &[]));
    assert!(forbids(&|_| (), &[&rules]));
    assert!(!forbids(&|_| (), &[]));
}

#[test]
fn a_denial_forbids_the_command_of_a_hook() {
    let mut policy = Policy::default();
    policy.deny = list("Bash(rm *)");
    let is_forbidden = |mut hook: Value| {
        hook["event"] = "Stop".into();
        policy.forbids_hook(&serde_json::from_value::<Hook>(hook).unwrap(), &places()).is_some()
    };
    assert!(is_forbidden(json!({"type": "command", "command": "make && rm x"})));
    assert!(is_forbidden(json!({"type": "command", "command": "rm", "args": ["x"]})));
    assert!(!is_forbidden(json!({"type": "command", "command": "echo", "args": ["; rm x"]})));
    assert!(!is_forbidden(json!({"type": "prompt", "prompt": "rm x"})));
}

#[test]
fn a_lists_own_root_takes_the_place_of_the_projects() {
    let mut policy = Policy::default();
    policy.deny = list("Read(/dotfiles/**)").rooted_at("/h".into());
    assert_ne!(policy.deny, list("Read(/dotfiles/**)"));
    assert_ne!(list("Read"), list("Edit"));
    let is_forbidden = |file| policy.forbids(&Action::read(file), &[], &places()).is_some();
    assert!(is_forbidden("/h/dotfiles/a") && !is_forbidden("/p/dotfiles/a"));
}

#[test]
fn a_denial_holds_for_the_path_that_a_file_has_outside_its_sandbox() {
    struct Mounted;
    impl FileSystem for Mounted {
        fn outside_paths(&self, path: &Path) -> Vec<PathBuf> {
            Vec::from_iter(path.strip_prefix("/mnt").map(|inside| Path::new("/srv").join(inside)))
        }
    }
    let mut policy = Policy::default();
    policy.deny = list("Read(//srv/keys/**)");
    let places = PathContext::at("/p").with_files(&Mounted);
    assert!(policy.forbids(&Action::read("/mnt/keys/a"), &[], &places).is_some());
    assert!(policy.forbids(&Action::read("/mnt/docs/a"), &[], &places).is_none());
}

#[test]
fn on_windows_a_denial_holds_for_every_spelling_of_its_file() {
    let mut policy = Policy::default();
    policy.deny = list("Read(.env) Read(secrets/**) Read(~/.ssh/**)");
    let mut places = places();
    for file in [".env.", ".env ", ".env::$DATA", r"secrets\k", r"src\..\.env", r"~\.ssh\id"] {
        places.style = PathStyle::Windows;
        assert!(policy.forbids(&Action::read(file), &[], &places).is_some(), "{file}");
        if cfg!(unix) {
            places.style = PathStyle::Unix;
            assert!(policy.forbids(&Action::read(file), &[], &places).is_none(), "{file}");
        }
    }
}

#[test]
fn a_wildcard_in_a_skills_folder_on_a_drive_covers_only_files_of_its_version() {
    lines("Bash(C:/skills/ship/*)", "", Granted, &["C:/skills/ship/run.sh"]);
    lines("Bash(C:/skills/ship/*)", "", NotCovered, &["C:/skills/ship/.hidden/run.sh"]);
}

#[test]
fn an_analysis_gives_each_commands_words_and_says_if_there_may_be_more() {
    let analyse = |line| CommandAnalysis::of(&ShellCommand::new(Shell::Bash, line));
    let plain = analyse("A=1; git commit -m 'a b' | wc");
    assert_eq!(Vec::from_iter(plain.commands()), [&["git", "commit", "-m", "a b"][..], &["wc"]]);
    assert_eq!(plain.why_incomplete(), None);
    assert_eq!(analyse("$PROGRAM").why_incomplete(), Some(NotCoveredReason::Opaque));
    assert_eq!(analyse("if").why_incomplete(), Some(NotCoveredReason::Unparsed));
}

#[test]
fn a_misspelled_tool_and_a_grant_of_every_command_are_reported() {
    let codes = |rule: &str| {
        let mut fields = SkillFields::default();
        fields.allowed_tools = vec![rule.parse().unwrap()];
        Vec::from_iter(check_rules(&fields).iter().map(|(_, found)| found.code.as_str()))
    };
    for rule in ["Raed", "web-fetc", "Bas", "Grepp(x)"] {
        assert_eq!(codes(rule), ["misspelled-tool"], "{rule}");
    }
    for rule in ["Bash", "Bash(*)", "bash(sh -c:*)", "PowerShell(pwsh *)"] {
        assert_eq!(codes(rule), ["shell-grant"], "{rule}");
    }
    for rule in
        ["Read", "todo_write", "Rea*", "Ba", "readfile", "Deploy", "Bash(git *)", "Bash(sh)"]
    {
        assert_eq!(codes(rule), [""; 0], "{rule}");
    }
}

#[test]
fn an_input_that_is_json_in_a_string_is_read_as_that_json() {
    let expected = ToolCall::new("Read", json!({"path": "a"}));
    assert_eq!(ToolCall::new("Read", json!(r#"{"path": "a"}"#)), expected);
    let sent = json!({"name": "Read", "input": r#"{"path": "a"}"#, "is_error": true});
    assert_eq!(serde_json::from_value::<ToolCall>(sent).unwrap(), expected.with_failed(true));
}
