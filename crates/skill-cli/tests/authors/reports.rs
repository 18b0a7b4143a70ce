//! The levels and formats of `check`.

use crate::*;

/// It has a note, `shell-grant`, and a warning, `placeholder-description`.
const FLAWED: &str = "---\ndescription: TODO\nallowed-tools: Bash\n---\nBody.";

#[test]
fn options_and_settings_choose_what_fails() {
    let world = World::with(&[("skills/a/SKILL.md", FLAWED)]);
    assert_has(&world.run("check", 1), "0 errors, 1 warning, 1 note");
    assert_has(&world.run("check --allow placeholder-description", 0), "0 warnings, 1 note");
    assert_has(&world.run("check --deny shell-grant,placeholder-description", 1), "2 errors");
    assert_has(&world.run("check --allow shell-grants", 2), "shell-grant");

    world.write(
        ".skillgate/settings.toml",
        "[check]\nallow = [\"placeholder-description\"]\ndeny = [\"shell-grant\"]",
    );
    assert_has(&world.run("check", 1), "1 error, 0 warnings");
    assert_has(&world.run("check --allow shell-grant", 0), "0 errors, 0 warnings, 0 notes");

    world.write(
        ".skillgate/settings.toml",
        "[check]\nallow = [\"nothing\"]\ndeny = [\"shell-grant\"]",
    );
    assert_eq!(world.diagnostics("check")[0], "invalid-settings:2");
    assert_has(&world.run("check", 1), "error[shell-grant]");
}

#[test]
fn a_files_name_cannot_begin_an_annotation_of_its_own() {
    let world = World::with(&[("skills/a,b\n::error::x/SKILL.md", FLAWED)]);
    let output = world.run("check --format github", 1);
    let commands = Vec::from_iter(output.lines().filter(|line| line.starts_with("::")));
    assert_eq!(commands.len(), 2, "{output}");
    let start = "::warning file=skills/a%2Cb%0A%3A%3Aerror%3A%3Ax/SKILL.md,line=2,title=placeholder-description::the";
    assert_has(commands[0], start);
    assert!(commands[1].starts_with("::notice "));
}

#[test]
fn sarif_gives_each_finding_its_rule_its_level_and_its_place() {
    let world = World::with(&[("skills/a b/SKILL.md", FLAWED)]);
    let log: Value =
        serde_json::from_str(&world.run("check --format sarif --deny shell-grant", 1)).unwrap();
    let run = &log["runs"][0];
    let rules = Vec::from_iter(items(&run["tool"]["driver"]["rules"]).map(|rule| &rule["id"]));
    assert_eq!(rules, ["placeholder-description", "shell-grant"]);
    let results = items(&run["results"]).map(|result| {
        let place = &result["locations"][0]["physicalLocation"];
        json!([
            result["ruleId"],
            result["level"],
            place["artifactLocation"]["uri"],
            place["region"]["startLine"]
        ])
    });
    let uri = "skills/a%20b/SKILL.md";
    let expected = [
        json!(["placeholder-description", "warning", uri, 2]),
        json!(["shell-grant", "error", uri, 3]),
    ];
    assert_eq!(Vec::from_iter(results), expected);
}
