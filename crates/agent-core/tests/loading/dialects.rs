//! Other agents' commands go through the same pipeline, under the same consent.

use crate::*;

fn expanded(path: &str, file: &str, message: &str) -> String {
    let world = World::with(&[(path, file)]).reading_every_vendor();
    assert_eq!(world.problems(), [""; 0]);
    text(&world.session().prompt(message))
}

#[test]
fn a_toml_command_takes_only_its_own_placeholders() {
    let file =
        "description = \"Fixes: it\"\nprompt = '''\n---\nFix {{args}} for $1 and $ARGUMENTS.\n'''";
    let output = expanded("~/.gemini/commands/git/fix.toml", file, "/git:fix the \"bug\"");
    assert_has(&output, "---\nFix the \"bug\" for $1 and $ARGUMENTS.");
    assert_has(&output, "Fixes: it");
}

#[test]
fn a_toml_commands_snippet_asks_and_takes_its_arguments_as_data() {
    let file =
        "allowed-tools = \"Bash\"\nprompt = \"Got !{printf '[%s]' {{args}} | awk '{print}'}\"";
    let world = World::with(&[(".gemini/commands/echo.toml", file)]).reading_every_vendor();
    let mut session = world.session();
    assert_lacks(&text(&session.prompt("/echo a; touch x")), "[a;");
    let id = session.open_requests().next().unwrap().id.to_string();
    assert_has(&text(&session.approve(&id)), "[a; touch x]");
    assert!(!world.path("x").exists());
}

#[test]
fn a_toml_commands_file_is_attached_unless_it_is_denied() {
    let mut world = World::with(&[
        (".gemini/commands/review.toml", "prompt = \"See @{docs/a b.md} and @{.env}\""),
        ("docs/a b.md", ""),
        (".env", ""),
    ])
    .reading_every_vendor();
    world.options.deny = vec!["Read(.env)".parse().unwrap()];
    let references = |effect: Effect| match effect {
        Effect::Invoked(invocation) => Some(invocation.references),
        _ => None,
    };
    let attached = world.session().prompt("/review").effects.into_iter().find_map(references);
    assert_eq!(attached.unwrap(), [world.path("docs/a b.md")]);
}

#[test]
fn a_malformed_toml_command_has_its_line_and_costs_no_other() {
    for (file, line) in [
        ("description = \"D\"\nprompt = \"open", 2),
        ("\n\nprompt = 3", 3),
        ("description = \"D\"", 1),
        ("# Note\nprompt = \" \"", 2),
        ("prompt = \"\"\"\nOne\nRun !{ls\n\"\"\"", 3),
    ] {
        let world = World::with(&[
            (".gemini/commands/bad.toml", file),
            (".gemini/commands/good.toml", "\u{feff}prompt = \"\"\"\r\nGood.\r\n\"\"\"\r\n"),
        ])
        .reading_every_vendor();
        assert_eq!(world.problems(), [format!("invalid-command bad.toml:{line}")], "{file}");
        assert_eq!(world.offered(), ["good"]);
    }
}

#[test]
fn a_codex_prompt_takes_named_arguments() {
    let file = "---\ndescription: D\n---\nOpen $FILE as $TITLE for $$5, in $HOME.";
    let output = expanded("~/.codex/prompts/draft.md", file, "/draft FILE=a.rs TITLE=\"A b\"");
    assert_has(&output, "Open a.rs as A b for $5, in $HOME.");
    let output = expanded("~/.codex/prompts/draft.md", file, "/draft FILE=a.rs be brief");
    assert_has(&output, "in $HOME.\n\nARGUMENTS: FILE=a.rs be brief");
}

#[test]
fn a_copilot_prompt_takes_its_inputs_by_name_or_by_position() {
    let file =
        "---\nagent: ask\n---\nMove ${input:from:Where from?} to ${input:to}, not ${input:from}.";
    let path = ".github/prompts/move.prompt.md";
    assert_has(&expanded(path, file, "/move to=b from=a"), "Move a to b, not a.");
    assert_has(&expanded(path, file, "/move a b"), "Move a to b, not a.");
    assert_has(&expanded(path, file, "/move from=a b c"), "Move a to b c, not a.");
    assert_has(&expanded(path, file, "/move x=1 b"), "Move x=1 to b, not x=1.");
    assert_has(&expanded(path, file, "/move a b c"), "not a.\n\nARGUMENTS: a b c");
    assert_has(&expanded(path, "Explain ${input:code}.", "/move all of it"), "Explain all of it.");
    let world =
        World::with(&[(".github/prompts/notes.md", "No prompt file.")]).reading_every_vendor();
    assert_eq!(world.offered(), [""; 0]);
}

#[test]
fn an_opencode_command_gives_the_rest_to_its_last_placeholder_and_may_fork() {
    let path = ".opencode/command/make.md";
    assert_has(&expanded(path, "Make $1 with $2.", "/make a b c"), "Make a with b c.");
    for (keys, forks) in [("subtask: true", true), ("agent: review", true), ("agent: build", false)]
    {
        let world =
            World::with(&[(path, &format!("---\n{keys}\n---\nBody."))]).reading_every_vendor();
        let effects = world.session().prompt("/make").effects;
        assert_eq!(effects.iter().any(|it| it.as_fork().is_some()), forks, "{keys}");
    }
}

#[test]
fn an_untrusted_projects_commands_are_not_read() {
    let mut world = World::with(&[
        (".gemini/commands/a.toml", "prompt = \"A\""),
        (".github/prompts/b.prompt.md", "B"),
        (".codex/prompts/c.md", "C"),
    ])
    .reading_every_vendor();
    assert_eq!(world.offered(), ["a", "b", "c"]);
    world.config.trust = Trust::Stored;
    assert_eq!(world.offered(), [""; 0]);
}
