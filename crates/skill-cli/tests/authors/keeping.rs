//! `new`, and what `list` and `why` tell a team.

use crate::*;

#[test]
fn a_new_skill_loads_and_fails_the_check_only_until_it_is_described() {
    let world = World::with(&[]);
    assert_has(&world.run("new ship", 0), ".agents/skills/ship/SKILL.md");
    assert_eq!(world.diagnostics("check --strict"), ["placeholder-description:3"]);
    for name in ["2024", "null", "café"] {
        let made =
            world.output(&["new", name, "--dir", name, "--description", "Use when: \"a\" # b"]);
        assert!(made.status.success());
        assert_eq!(world.diagnostics(&format!("check --strict {name}")), [""; 0]);
        let skill = &world.json(&format!("check {name}"))[0]["skill"];
        assert_eq!([&skill["name"], &skill["description"]], [name, "Use when: \"a\" # b"]);
    }
    world.run("new mine --user", 0);
    assert_eq!(world.json("why mine")["skill"]["scope"], "user");
}

#[test]
fn new_never_overwrites_and_takes_only_a_name() {
    let world = World::with(&[
        (".agents/skills/ship/skill.md", "Mine."),
        (".agents/skills/group/a/SKILL.md", "A"),
    ]);
    world.link(".agents/skills/dead", "nowhere");
    for name in ["ship", "group", "dead"] {
        assert_has(&world.run(&format!("new {name}"), 1), "left alone");
        assert!(!world.path(&format!(".agents/skills/{name}/SKILL.md")).exists() || name == "ship");
    }
    assert_eq!(world.read(".agents/skills/ship/skill.md"), "Mine.");
    assert_has(&world.run("new ../My_Skill", 1), "`my-skill`");
}

#[test]
fn list_gives_both_costs_of_each_skill() {
    let long = format!("---\ndescription: Short\n---\n{}", "word ".repeat(800));
    let world = World::with(&[
        (".agents/skills/long/SKILL.md", &long),
        (
            ".agents/skills/manual/SKILL.md",
            "---\ndisable-model-invocation: true\n---\nFour and four.",
        ),
    ]);
    let skills = &world.json("list")["skills"];
    assert_eq!(skills[0]["tokens"]["loaded"], 1000);
    assert!((10..60).contains(&skills[0]["tokens"]["listing"].as_u64().unwrap()));
    assert_eq!(skills[1]["tokens"], json!({"listing": 0, "loaded": 4}));
    assert_has(&world.run("list", 0), "  1000  Short");
}

#[test]
fn the_advice_on_a_vendor_that_is_not_read_works() {
    let world = World::with(&[(".codex/skills/foreign/SKILL.md", "Body.")]);
    let advice = "`extra_vendors = [\"codex\"]` at the top of ~/.skillgate/settings.toml";
    assert_has(&world.run("list", 0), advice);
    assert_has(&world.run("why foreign", 1), advice);
    world.write("../home/.skillgate/settings.toml", advice.split('`').nth(1).unwrap());
    assert!(!world.run("list", 0).contains("extra_vendors"));
    assert_has(&world.run("why foreign", 0), "listed in full");
}
