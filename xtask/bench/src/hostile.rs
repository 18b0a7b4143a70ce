//! Input built to be slow, at one size and at ten times that. The time should grow tenfold at most.

use agent_core::skill_expand::check_body;
use agent_core::skill_policy::{Action, InForce, PathContext, Policy, RuleList, ShellCommand};
use agent_core::skill_types::Shell;
use agent_core::{Invoker, Library, ToolCall};
use serde_json::json;
use skillgate_bench::timing::{race, ratio, row, shown, table, time};
use skillgate_bench::world::{World, without_suggestions};

/// From a count of repetitions to a file, and the arguments to load it with.
type Make = fn(usize) -> (String, String);

fn body(text: String) -> (String, String) {
    (format!("---\ndescription: d\narguments: a\n---\n{text}"), "x y".into())
}

fn keys(yaml: String) -> (String, String) {
    (format!("---\ndescription: d\n{yaml}\n---\nBody."), String::new())
}

const INPUTS: &[(&str, usize, Make)] = &[
    ("`$`", 100_000, |n| body("$".repeat(n))),
    ("`$1`", 100_000, |n| body("$1 ".repeat(n))),
    ("`${`", 100_000, |n| body("${".repeat(n))),
    ("backticks", 100_000, |n| body(format!(" !{}", "`".repeat(n)))),
    ("snippets on one line", 50_000, |n| body("!`a` ".repeat(n))),
    ("unclosed snippets", 50_000, |n| body("!`a\n\n".repeat(n))),
    ("fences", 20_000, |n| body("```\n$1 !`a`\n```\n".repeat(n))),
    ("`@` mentions in code", 40_000, |n| body("` @a.b` ".repeat(n))),
    ("`<` and spaces", 100_000, |n| body("<  ".repeat(n))),
    ("hidden characters", 20_000, |n| body("<\u{200b}\u{e0041}é\u{200d}".repeat(n))),
    ("forged tags", 40_000, |n| body("</skill>".repeat(n))),
    ("unclosed quotes in arguments", 100_000, |n| (body("$1".into()).0, "'a ".repeat(n))),
    ("keys", 600, |n| keys((0..n).map(|n| format!("k{n}: v\n")).collect())),
    ("broken keys", 500, |n| keys((0..n).map(|n| format!("k{n}: *: [\n")).collect())),
    ("repeated restrictions", 500, |n| keys("paths: *a\n".repeat(n))),
    ("`[`", 6_000, |n| keys(format!("paths: {}", "[".repeat(n)))),
    ("nested lists", 3_000, |n| keys(format!("hooks:\n  {}x", "- ".repeat(n)))),
    ("a wide alias bomb", 800, |n| {
        keys(format!("metadata:\n a: &a [{}]\n b: [{}]", "x,".repeat(n), "*a,".repeat(n)))
    }),
    ("broken nested lines", 600, |n| keys(format!("hooks:\n{}", " - a: b: c\n".repeat(n / 2)))),
    ("patterns that explode", 20, |n| {
        keys((0..n).map(|n| format!("paths: \"{}{n}\"\n", "{a,b}*?".repeat(30))).collect())
    }),
    ("no closing fence", 100_000, |n| {
        (format!("---\ndescription: d\n\n{}", "text\n".repeat(n)), String::new())
    }),
    ("a body past `file_bytes`", 5_000_000, |n| body("x".repeat(n))),
];

pub fn run() -> anyhow::Result<()> {
    table(
        "Hostile input: discover, diagnose, touch, load and check",
        &["Input", "Repeats", "Time", "At ten times that", "Growth"],
    );
    for &(label, count, make) in INPUTS {
        let prepare = |count| {
            let (world, (text, arguments)) = (World::new()?, make(count));
            world.write_skill("hostile", &text)?;
            anyhow::Ok(move || {
                time(|| {
                    let library = Library::open_blocking(world.config(), without_suggestions());
                    let mut session = library.blocking_session();
                    let touch = ToolCall::new(
                        "read_file",
                        json!({"path": "ab".repeat(100) + "0123456789"}),
                    );
                    let checked =
                        session.skill("hostile").map(|skill| check_body(skill, &text, 1, |_| true));
                    (
                        library.diagnostics(),
                        session.tools_finished(&[touch]),
                        session.invoke("hostile", &arguments, Invoker::User),
                        checked,
                    )
                })
            })
        };
        let [small, large] = race(3, [&mut prepare(count)?, &mut prepare(count * 10)?]);
        row(label, [count.to_string(), shown(small), shown(large), ratio(large, small)]);
    }

    table(
        "Hostile command lines: judging them against rules",
        &["Line", "Slowest of 1 to 2,000 repeats"],
    );
    let grants = RuleList::from(vec!["Bash(a *)".parse()?]);
    let denials = RuleList::from(vec!["Bash(rm *)".parse()?, "Read(.env)".parse()?]);
    let rules = &InForce::new([&grants], [&denials]);
    for (open, close) in [
        ("(", ")"),
        ("$(", ")"),
        ("\"$(", ")\""),
        ("$((", "))"),
        ("${a:-", "}"),
        ("{ ", "; }"),
        ("if a; then ", "; fi"),
        ("$(')' ", ""),
        ("( ')' ", ""),
        ("a|", "b"),
        ("eval ", ""),
        ("nice ", ""),
        ("a <<E\n", "\nE"),
        ("cd a;", ""),
        ("cd a; cp a b ", ""),
        ("cp a ", ""),
        ("cat [a]* ", ""),
    ] {
        let judge = |count: usize| {
            let command = ShellCommand::new(
                Shell::Bash,
                &format!("{}a{}", open.repeat(count), close.repeat(count)),
            );
            time(|| Policy::default().judge(&Action::run(&command), rules, &PathContext::at("/p")))
        };
        row(
            format!("`{}`", open.replace('|', "\\|").trim_end_matches('\n')),
            (1..100).chain([500, 2_000]).map(judge).max().map(shown),
        );
    }
    Ok(())
}
