//! What `check` finds, and what it must leave alone.

use crate::*;

const FILE: &str = ".agents/skills/ship/SKILL.md";

fn diagnostics_in(text: &str) -> Vec<String> {
    World::with(&[(FILE, text)]).diagnostics("check")
}

#[test]
fn each_slip_is_a_warning_on_its_line() {
    let large = format!("---\ndescription: Ships\n---\n{}", "Many words here.\n".repeat(3000));
    for (text, expected) in [
        ("---\ndescripton: Ships\n---\nBody.", &["no-description:1", "misspelled-key:2"][..]),
        ("---\ndescription: Ships\nalowed-tools: Read\n---\nBody.", &["misspelled-key:3"]),
        (
            "---\ndescription: Ships\nallowed-tools:\n- Read\n- Bsah(git *)\n---\nBody.",
            &["misspelled-tool:5"],
        ),
        ("---\ndescription: Ships\ndisallowed-tools: Wirte\n---\nBody.", &["misspelled-tool:3"]),
        ("---\nname: ship\ndescription: TODO\n---\nBody.", &["placeholder-description:3"]),
        ("---\ndescription: Ships\n---\n\n", &["empty-body:1"]),
        ("---\ndescription: Ships\n---\nRun:\n\n```sh\nls\n", &["unclosed-fence:6"]),
        ("---\ndescription: Ships\n---\nBo\u{200b}dy.", &["hidden-characters:4"]),
        (&large, &["large-body:4"]),
    ] {
        let world = World::with(&[(FILE, text)]);
        assert_eq!(world.diagnostics("check"), expected);
        assert_has(&world.run("check", 1), "0 errors");
    }
}

#[test]
fn what_only_looks_like_a_slip_is_none() {
    for text in [
        "---\ndescription: Ships\nallowed-tools: Bash(${CLAUDE_PLUGIN_ROOT}/x.sh *)\n---\n!`\"${CLAUDE_PLUGIN_ROOT}/x.sh\" \"$ARGUMENTS\"`",
        "---\ndescription: Ships\n---\nSum the cell $C$3, and `=B$2`.",
        "---\ndescription: Ships\nallowed-tools: read_file mcp__git__log Deploy\nauthor: A\ntags: [a]\n---\nBody.",
        "---\ndescription: Ships\n---\n````md\n```sh\n````\n\n- An item:\n  ```\n  code\n  ```\n",
    ] {
        assert_eq!(diagnostics_in(text), [""; 0], "{text}");
    }
}

#[test]
fn a_placeholder_is_told_from_a_description_that_has_its_words() {
    for (description, is_placeholder) in [
        ("'[TODO: explain what it does]'", true),
        ("tbd", true),
        ("<what it does>", true),
        ("Replace with description of the skill and when to use it.", true),
        ("TODO lists for teams", false),
        ("Writes a description of a pull request", false),
        ("'[beta] Ships releases [v2]'", false),
    ] {
        let found = diagnostics_in(&described(description));
        assert_eq!(
            found.iter().any(|it| it.starts_with("placeholder")),
            is_placeholder,
            "{description}"
        );
    }
}

#[test]
fn a_grant_of_a_whole_shell_is_a_note() {
    for (rule, is_whole) in
        [("Bash", true), ("Bash(*)", true), ("Bash(sh -c *)", true), ("Bash(git *)", false)]
    {
        let world = World::with(&[(
            FILE,
            &format!("---\ndescription: Ships\nallowed-tools: {rule}\n---\nBody."),
        )]);
        assert_eq!(world.run("check", 0).contains("shell-grant"), is_whole, "{rule}");
    }
}

#[test]
fn names_clash_only_among_skills_that_load_together() {
    let named =
        |description: &str| format!("---\nname: ship\ndescription: {description}\n---\nBody.");
    let (one, other) = (named("Cuts a release"), named("Books freight"));
    for (path, text, expected) in [
        (".agents/skills/freight/SKILL.md", &other, &["name-clash:2"][..]),
        (".claude/skills/ship/SKILL.md", &other, &["name-clash:2"]),
        (".claude/skills/ship/SKILL.md", &one, &[]),
        ("pkg/.agents/skills/ship/SKILL.md", &other, &[]),
        ("plugins/kit/skills/ship/SKILL.md", &other, &[]),
    ] {
        assert_eq!(
            World::with(&[(FILE, &one), (path, text)]).diagnostics("check"),
            expected,
            "{path}"
        );
    }
}

#[test]
fn descriptions_that_a_model_could_not_tell_apart_are_found() {
    let about = |subject: &str| {
        described(&format!(
            "Reviews {subject} code for style, bugs and missing tests. Use it before a pull request is opened"
        ))
    };
    for (skills, is_found) in [
        ([("review", about("the")), ("audit", about("all"))], true),
        ([("java-review", about("Java")), ("python-review", about("Python"))], false),
        ([("review", about("the")), ("ship", described("Cuts a release"))], false),
        (
            [
                ("a", described("审查代码的风格错误和缺失的测试")),
                ("b", described("审查代码风格错误和缺失测试")),
            ],
            true,
        ),
    ] {
        let world = World::with(&[]);
        for (name, text) in &skills {
            world.write(&format!("skills/{name}/SKILL.md"), text);
        }
        assert_eq!(world.diagnostics("check") == ["similar-description:2"], is_found, "{skills:?}");
    }
}

#[test]
fn strict_judges_as_the_reference_validator_does() {
    for (path, text, is_valid) in [
        ("cafe\u{301}/SKILL.md", "---\nname: café\ndescription: Brews\n---\nBody.", true),
        ("café/SKILL.md", "---\nname: cafe\u{301}\ndescription: Brews\n---\nBody.", true),
        ("ship/skill.md", "---\r\nname: ship\r\ndescription: Ships\r\n---\r\nBody.", true),
        ("ship/SKILL.md", "---\nname: ship\ndescription:\n  - Ships\n---\nBody.", false),
        ("ship/SKILL.md", "\u{feff}---\nname: ship\ndescription: Ships\n---\nBody.", false),
        ("ship/Skill.md", "---\nname: ship\ndescription: Ships\n---\nBody.", false),
        (
            "ship/SKILL.md",
            "---\nname: ship\ndescription: Ships\nmetadata: {a: b}\n---\nBody.",
            false,
        ),
    ] {
        let found = World::with(&[(path, text)]).diagnostics("check --strict");
        assert_eq!(
            !found.iter().any(|it| it.starts_with("spec-violation")),
            is_valid,
            "{path} {text}"
        );
    }
}

#[test]
fn strict_never_advises_moving_a_key_that_acts() {
    for (key, may_move) in [
        ("disable-model-invocation: true", false),
        ("disable_model_invocaton: true", false),
        ("paths: src/**", false),
        ("platforms: macos", false),
        ("author: A", true),
    ] {
        let world = World::with(&[(
            FILE,
            &format!("---\nname: ship\ndescription: Ships\n{key}\n---\nBody."),
        )]);
        assert_eq!(world.run("check --strict", 1).contains("under `metadata`"), may_move, "{key}");
    }
}

#[test]
fn a_link_may_lead_into_the_skills_folder_or_its_project() {
    let body = "[a](${CLAUDE_SKILL_DIR}/here.md) [b](docs/plan.md)\n[c]({baseDir}/gone.md)";
    let world = World::with(&[
        (".agents/skills/a/SKILL.md", &format!("---\ndescription: Ships\n---\n{body}")),
        (".agents/skills/a/here.md", ""),
        ("docs/plan.md", ""),
    ]);
    assert_eq!(world.diagnostics("check"), ["missing-link:5"]);
}

#[test]
fn descriptions_that_each_stress_their_own_subject_are_not_alike() {
    let about = |place: &str| {
        described(&format!(
            "Deploys the current branch to {place} with helm, waits for every pod and then reports \
             its health. Use when someone asks to push a build out to {place}."
        ))
    };
    let world = World::with(&[
        ("skills/a/SKILL.md", &about("staging")),
        ("skills/b/SKILL.md", &about("production")),
    ]);
    assert_eq!(world.diagnostics("check"), [""; 0]);
    world.write("skills/b/SKILL.md", about("staging"));
    assert_eq!(world.diagnostics("check"), ["similar-description:2"]);
}

#[test]
fn a_near_miss_for_a_fork_is_reported() {
    for (value, expected) in [("forked", &["invalid-field:3"][..]), ("Fork", &[]), ("inherit", &[])]
    {
        let text = format!("---\ndescription: Ships\ncontext: {value}\n---\nBody.");
        assert_eq!(World::with(&[("skills/a/SKILL.md", &text)]).diagnostics("check"), expected);
    }
}
