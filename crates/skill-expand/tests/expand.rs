//! Substitution, snippets in a real shell, rules and envelopes.
#![cfg(test)]

use std::path::Path;
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skill_expand::*;
use skill_policy::{Action, InForce, PathContext, Policy, RuleList, Verdict};
use skill_types::*;

fn plain() -> SkillInfo {
    SkillInfo::new(
        "s".parse().unwrap(),
        "d",
        SkillScope::User,
        Location::File("/skills/s/SKILL.md".into()),
    )
}

fn with_names() -> SkillInfo {
    let mut skill = plain();
    skill.fields.arguments = vec!["a".into(), "b".into()];
    skill
}

fn verdict(grants: &str, command: &ShellCommand) -> Verdict {
    let grants: RuleList = ToolRule::parse_list(grants).map(Result::unwrap).collect();
    let rules = InForce::new([&grants], []);
    Policy::default().judge(&Action::run(command), &rules, &PathContext::at("/project"))
}

fn job<'a>(command: &'a ShellCommand, cwd: &'a Path, cancel: &'a Cancel) -> Job<'a> {
    Job::new(command, cwd, cancel).with_bounds(Duration::from_secs(30), 1000)
}

/// Expands in an empty folder, running what `allowed` covers, and checks that no file appears.
fn run(skill: &SkillInfo, body: &str, arguments: &str, allowed: &str) -> String {
    let folder = tempfile::tempdir().unwrap();
    let variables = Variables::default();
    let mut expansion = Expansion::new(skill, body, arguments, &variables).unwrap();
    expansion.resolve_snippets(|command| match verdict(allowed, command) {
        Verdict::Granted => SnippetOutcome::Finished(
            SystemRunner.run(&job(command, folder.path(), &Cancel::default())).unwrap(),
        ),
        _ => SnippetOutcome::Refused("no".into()),
    });
    assert_eq!(folder.path().read_dir().unwrap().count(), 0, "{body} with {arguments}");
    expansion.text()
}

#[test]
fn a_skill_that_takes_no_arguments_keeps_its_dollars() {
    for body in [
        "Costs $1.50; awk '{print $2}'",
        "Use $1 or \\$5",
        "Use `println!` or `vec!`",
        "`a !` b`",
        "`` !`date` ``",
        "X=!`date`",
        "```\n!`date`\n```",
        "````\n```!\ndate\n```\n````",
        "${HOME} ${baseDir} ${CLAUDE_PLUGIN_ROOT}",
    ] {
        assert_eq!(run(&plain(), body, "a b c", "Bash"), format!("{body}\n\nARGUMENTS: a b c"));
    }
}

#[test]
fn placeholders_are_filled_in_one_pass() {
    for (body, arguments, expected) in [
        ("Fix $1 in $2", "bug \"main file\"", "Fix bug in main file"),
        ("Move $0 to $1", "a b", "Move a to b"),
        ("$ARGUMENTS[0] $1", "a b", "a b"),
        ("Do $ARGUMENTS", "$1 ${SKILL_DIR} $&", "Do $1 ${SKILL_DIR} $&"),
        ("Do $ARGUMENTS", "one\n\"two\"\n  three", "Do one\n\"two\"\n  three"),
        ("Do $ARGUMENTS", "!`touch x`", "Do !`touch x`"),
        ("$0/$1", "\"p q\" r", "p q/r"),
        ("$0 $3", "p", "p $3"),
        ("$2 costs $1.", "p q", "q costs $1."),
        (
            "$1 `WHERE id = $1` `WHERE id = '$1'` -$1 x 9",
            "p",
            "p `WHERE id = $1` `WHERE id = 'p'` -$1 x 9",
        ),
        ("`$0` is shorthand\n- `$1`: the file", "p", "`$0` is shorthand\n- `p`: the file"),
        ("$3", "p", "$3\n\nARGUMENTS: p"),
        ("[$b] $about $a-side", "p", "[] $about p-side"),
        ("\\$5 $0 \\\\$0 \\$HOME \\$ARGUMENTS", "p", "$5 p \\\\p \\$HOME $ARGUMENTS"),
        (
            "$1: $5.00 $1,000 $20 $2M $2/month $0.50",
            "x y",
            "x: $5.00 $1,000 $20 $2M $2/month $0.50",
        ),
        ("'$1' | awk -F, '{print $1}'", "x", "'x' | awk -F, '{print $1}'"),
        (
            "```sql\n$1\n```\n```bash\n$1\n```\n```sh\nf() { $1; }\n```",
            "x",
            "```sql\n$1\n```\n```bash\nx\n```\n```sh\nf() { $1; }\n```",
        ),
        ("${SKILL_DIR} ${CLAUDE_SKILL_DIR} {baseDir}", "", "/skills/s /skills/s /skills/s"),
    ] {
        assert_eq!(run(&with_names(), body, arguments, "Bash"), expected);
    }
}

#[test]
#[cfg(unix)]
fn arguments_reach_the_shell_as_data() {
    for (body, expected) in [
        ("!`echo $ARGUMENTS`", "it's; touch x"),
        ("!`echo \"[$ARGUMENTS]\"`", "[it's; touch x]"),
        ("!`echo '[$a]'`", "[it's;]"),
        ("!`echo \"$(echo $b)\"`", "touch"),
        (
            "```!\ncat <<'END'\n$HOME `x` $ARGUMENTS\nEND\necho $b\n```",
            "$HOME `x` it's; touch x\ntouch",
        ),
    ] {
        assert_eq!(run(&with_names(), body, "it's; touch x", "Bash(echo *) Bash(cat)"), expected);
    }
    for body in [
        "!`eval echo $ARGUMENTS`",
        "!`bash -c \"echo $ARGUMENTS\"`",
        "!`echo $ARGUMENTS | sh`",
        "!`echo $(( $a ))`",
        "!`[[ $a -eq 1 ]]`",
        "!`python3 -c \"print('$a')\"`",
        "!`node -e 'console.log($a)'`",
        "!`timeout 5 perl -e \"print '$a'\"`",
        "!`awk \"BEGIN { print $a }\"`",
        "```!\npython3 <<END\nprint('$a')\nEND\n```",
    ] {
        assert!(
            run(&with_names(), body, "a[$(touch${IFS}x)]", "Bash").contains("was not run"),
            "{body}"
        );
    }
    let failed = run(&plain(), "Before !`ls missing` after", "", "Bash(ls *)");
    assert!(
        failed.starts_with("Before [`ls missing` exited with status")
            && failed.ends_with("directory after"),
        "{failed}"
    );
}

#[test]
#[cfg(target_os = "linux")]
fn a_timeout_or_a_cancellation_kills_the_whole_group() {
    let folder = tempfile::tempdir().unwrap();
    let pid_file = folder.path().join("pid");
    let command = ShellCommand::new(Shell::Bash, "sleep 600 & echo $! > new; mv new pid; wait");
    for timeout in [Duration::from_secs(2), Duration::MAX] {
        let cancel = Cancel::default();
        let result = std::thread::scope(|scope| {
            let running = scope.spawn(|| {
                SystemRunner.run(&job(&command, folder.path(), &cancel).with_bounds(timeout, 100))
            });
            while !pid_file.exists() && !running.is_finished() {
                std::thread::sleep(Duration::from_millis(5));
            }
            if timeout == Duration::MAX {
                cancel.cancel();
            }
            running.join().unwrap()
        });
        assert_eq!(
            result,
            Err(if cancel.is_cancelled() {
                RunError::Cancelled
            } else {
                RunError::TimedOut(timeout)
            })
        );
        let stat = format!("/proc/{}/stat", std::fs::read_to_string(&pid_file).unwrap().trim());
        let is_dead = |_| {
            std::thread::sleep(Duration::from_millis(10));
            std::fs::read_to_string(&stat).map_or(true, |stat| stat.contains(") Z"))
        };
        assert!((0..1000).any(is_dead));
        std::fs::remove_file(&pid_file).unwrap();
    }
    let endless = SystemRunner
        .run(&job(&ShellCommand::new(Shell::Bash, "yes"), folder.path(), &Cancel::default()))
        .unwrap();
    assert_eq!((endless.text.len(), endless.is_cut), (1000, true));
}

#[test]
fn powershell_gets_its_arguments_through_the_environment() {
    let mut skill = with_names();
    skill.fields.shell = Shell::PowerShell;
    let variables = Variables::default();
    let mut expansion =
        Expansion::new(&skill, "!`Get-Item $a '$x/$b'`", "p; q", &variables).unwrap();
    let mut seen = None;
    expansion.resolve_snippets(|command| {
        SnippetOutcome::Refused(seen.insert(command.clone()).display.as_str().into())
    });
    let command = seen.unwrap();
    assert_eq!(
        command.script,
        "Get-Item \"${env:SKILLGATE_VALUE_0}\" \"`$x/${env:SKILLGATE_VALUE_1}\""
    );
    let mut expansion = Expansion::new(&skill, "!`Get-Item $a`", "p;q", &variables).unwrap();
    assert_eq!(
        verdict("PowerShell(get-item *)", &expansion.next_snippet().unwrap()),
        Verdict::Granted
    );
}

#[test]
fn each_route_has_its_envelope() {
    let (skill, variables) = (plain(), Variables::default());
    let expansion =
        Expansion::new(&skill, "\nUse <b> & $ARGUMENTS\n", "\"x\"", &variables).unwrap();
    let message = |envelope| build_skill_message(&expansion, envelope);
    let (base, text) = ("Base directory for this skill: /skills/s", "Use <b> & \"x\"");
    assert_eq!(message(Envelope::Fork), format!("{base}\n\n{text}"));
    assert_eq!(
        message(Envelope::Typed),
        format!("<skill name=\"s\" args=\"&quot;x&quot;\">\n{base}\n\n{text}\n</skill>")
    );
    assert_eq!(
        message(Envelope::Preloaded),
        format!(
            "<skill name=\"s\" description=\"d\" path=\"/skills/s/SKILL.md\">\n{base}\n\n{text}\n</skill>"
        )
    );
    assert_eq!(
        message(Envelope::ToolResult { files: &["a<.py".into()] }),
        format!(
            "<skill_content name=\"s\">\n{text}\n\n{base}\n<skill_resources>\n<file>a&lt;.py</file>\n</skill_resources>\n</skill_content>"
        )
    );
}

#[test]
fn a_body_is_checked_for_what_will_not_work() {
    let body = "\nFix $1 for $5.00\n```\n!`date`\n```\n!`git log`\n[a](gone.md) [b](here.md#x) [c](https://example.org/x)\n${ARGUMENTS} now:!`date`";
    let found = check_body(&plain(), body, 4, |path| path == "here.md");
    let found: Vec<_> =
        found.iter().map(|diagnostic| (diagnostic.code, diagnostic.line.unwrap())).collect();
    assert_eq!(
        found,
        [
            (Code::LiteralPlaceholder, 5),
            (Code::InertSnippet, 7),
            (Code::UncoveredSnippet, 9),
            (Code::MissingLink, 10),
            (Code::LiteralPlaceholder, 11),
            (Code::InertSnippet, 11)
        ]
    );
}

#[test]
fn a_folder_in_a_path_rule_is_absolute() {
    let rules =
        ["Read(${SKILL_DIR}/**)", "Bash(${SKILL_DIR}/run *)"].map(|rule| rule.parse().unwrap());
    let filled = Variables::default().fill_rules(&rules, &plain());
    assert_eq!(
        Vec::from_iter(filled.iter().map(ToolRule::as_str)),
        ["Read(//skills/s/**)", "Bash(/skills/s/run *)"]
    );
}

#[test]
fn growth_is_bounded() {
    let (body, arguments) = ("$ARGUMENTS ".repeat(10_000), "x".repeat(10_000));
    let refusal = Expansion::new(&plain(), &body, &arguments, &Variables::default()).unwrap_err();
    assert!(refusal.to_string().contains("expanded_bytes"));
}

fn hostile() -> impl Strategy<Value = String> {
    let pieces = vec![
        "<",
        "</",
        "skill",
        "_content",
        "system-reminder",
        ">",
        "</skill>",
        "<system-reminder>",
        "</skill_information>",
        "</user_query>",
        "\"",
        "'",
        "`",
        "!`touch x`",
        "$(touch x)",
        "; touch x",
        "\ntouch x\n",
        "$1",
        "$ARGUMENTS",
        "\\",
        " ",
        "\n",
        "|",
        "&",
        "a[",
        "]",
    ];
    prop::collection::vec(prop::sample::select(pieces), 0..8).prop_map(|pieces| pieces.concat())
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 200, rng_seed: RngSeed::Fixed(3), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn nothing_closes_an_envelope(body in hostile(), arguments in hostile(), description in hostile(), output in hostile()) {
        let (mut skill, variables) = (with_names(), Variables::default());
        skill.description = description;
        let body = format!("{body}$a !`x`{body}");
        let mut expansion = Expansion::new(&skill, &body, &arguments, &variables).unwrap();
        expansion.resolve_snippets(|_| SnippetOutcome::Finished(Output::new(output.clone(), Some(0))));
        let tags = |text: &str| -> usize {
            let text = text.replace("</", "<");
            ["<skill>", "<skill ", "<skill_content", "<skill_information", "<user_query", "<system-reminder"].iter().map(|tag| text.matches(tag).count()).sum()
        };
        let message = |envelope| build_skill_message(&expansion, envelope);
        prop_assert_eq!(tags(&message(Envelope::Fork)), 0);
        prop_assert_eq!(tags(&message(Envelope::Preloaded)), 2);
        prop_assert_eq!(tags(&message(Envelope::ToolResult { files: &[] })), 2);
        prop_assert_eq!(tags(&build_user_message(&arguments, &[message(Envelope::Typed)])), 6);
        prop_assert_eq!(tags(&build_reattached_message(&[build_reattached_entry(&skill.name, &expansion.text(), Some(&expansion.text()))])), 4);
    }

    #[test]
    #[cfg(unix)]
    fn no_argument_starts_a_process(arguments in hostile(), quote in "(|\"|')") {
        let text = run(&with_names(), &format!("!`echo [{quote}$ARGUMENTS{quote}]` $ARGUMENTS"), &arguments, "Bash");
        let shown = if quote.is_empty() { split_arguments(&arguments).join(" ") } else { arguments.trim().to_owned() };
        prop_assert_eq!(text, format!("[{shown}] {}", arguments.trim()));
    }
}
