//! Names, clashes and tool rules.
#![cfg(test)]

use std::sync::Arc;

use skill_types::*;

/// `scope root/category/folder [name]`
fn skill(spec: &str) -> Arc<SkillInfo> {
    let words: Vec<&str> = spec.split(' ').collect();
    let managed = words[0] == "managed";
    let scope = if managed { "server" } else { words[0] };
    let scope: SkillScope = serde_json::from_value(scope.into()).unwrap();
    let folder = words[1].rsplit('/').next().unwrap();
    let name = words.get(2).unwrap_or(&folder).parse().unwrap();
    let location = Location::File(format!("/{}/SKILL.md", words[1]).into());
    let mut skill = SkillInfo::new(name, words[1], scope, location);
    skill.folder_name = folder.parse().unwrap();
    let origin = Arc::make_mut(&mut skill.origin);
    origin.root = Some(format!("/{}", words[1].split('/').next().unwrap()).into());
    origin.managed = managed;
    Arc::new(skill)
}

fn catalog(specs: &[&str], rules: &NameSettings) -> Catalog {
    Catalog::resolve(specs.iter().map(|spec| skill(spec)).collect(), rules)
}

#[track_caller]
fn check(specs: &[&str], listed: &[&str], lookups: &[(&str, &str)]) {
    let mut rules = NameSettings::default();
    rules.reserved = ["help".parse().unwrap()].into();
    let catalog = catalog(specs, &rules);
    let names: Vec<&str> = catalog.skills().iter().map(|skill| skill.name.as_str()).collect();
    assert_eq!(names, listed);
    for (at, skill) in catalog.skills().iter().enumerate() {
        assert_eq!(catalog.position(&skill.name), Some(at));
    }
    for (typed, folder) in lookups {
        assert_eq!(catalog.get(typed).map_or("", |skill| &skill.description), *folder, "{typed}");
    }
}

#[test]
fn the_nearer_scope_wins_and_the_loser_stays_reachable() {
    let lookups = [("x", "r/x"), ("user:x", "u/x"), ("REPO:X", "r/x"), ("local:x", "")];
    check(&["user u/x", "repo r/x", "user u/y"], &["x", "y"], &lookups);
}

#[test]
fn managed_names_are_reserved() {
    check(&["local l/x", "managed m/x"], &["x"], &[("x", "m/x"), ("local:x", "l/x")]);
}

#[test]
fn within_a_scope_both_stay() {
    check(&["user u/a-old a", "user u/a"], &["a-old", "a"], &[("a", "u/a")]);
    check(&["user u/p x", "user u/q x"], &["x", "q"], &[("p", "u/p"), ("q", "u/q")]);
    check(&["user u/one/x", "user u/two/x"], &["x", "two:x"], &[("two:x", "u/two/x")]);
    check(&["user u/x", "user v/x"], &["x"], &[("user:x", "u/x")]);
}

#[test]
fn built_in_commands_keep_their_names() {
    let lookups = [("help", ""), ("user:help", "u/help")];
    check(&["user u/help", "plugin p/kit:help"], &["user:help", "kit:help"], &lookups);
}

#[test]
fn a_plugin_skill_answers_to_its_bare_name_while_that_is_free() {
    let specs = ["plugin p/kit:a", "plugin p/kit:b", "user u/b"];
    check(&specs, &["b", "kit:a", "kit:b"], &[("a", "p/kit:a"), ("b", "u/b")]);
}

#[test]
fn a_setting_follows_a_skill_under_its_qualified_name() {
    let mut rules = NameSettings::default();
    rules.visibility = [("x".parse().unwrap(), Visibility::Off)].into_iter().collect();
    let catalog = catalog(&["repo r/x", "repo r/x-old x", "user u/x"], &rules);
    assert_eq!(catalog.get("user:x").unwrap().visibility, Visibility::Off);
    assert_eq!(catalog.get("x-old").unwrap().visibility, Visibility::On);
    let nested = catalog.extension(
        [skill("local n/x")],
        |name| catalog.get(name.as_str()).cloned(),
        |_| vec!["pkg".into(), "My_Api".into()],
    );
    assert_eq!(nested.get("pkg/my_api:x").unwrap().visibility, Visibility::Off);
}

#[test]
fn titles_become_names() {
    for (title, name) in [
        ("CI/CD Helper", "ci-cd-helper"),
        ("代码审查", "代码审查"),
        ("--a__b--", "a-b"),
        ("a-", "a"),
        ("Cafe\u{301}", "café"),
        ("हिन्दी", "हिन्दी"),
        ("go ❤\u{fe0f}", "go"),
    ] {
        assert_eq!(SkillName::from_title(title).unwrap(), name);
    }
    assert!(SkillName::from_title("🎉").is_err());
    assert!("a::b".parse::<SkillName>().is_err());
}

#[test]
fn a_space_before_the_parenthesis_does_not_widen_a_rule() {
    let rules: Vec<_> = ToolRule::parse_list("Bash (git *) Read").flatten().collect();
    let parts: Vec<_> = rules.iter().map(|rule| (rule.tool(), rule.specifier())).collect();
    assert_eq!(parts, [("Bash", Some("git *")), ("Read", None)]);
    assert!(ToolRule::parse_list("Bash(git *").all(|rule| rule.is_err()));
}

#[test]
fn a_name_holds_nothing_hidden() {
    let name = SkillName::from_title("ship\u{3164}\u{e0150}it\u{34f}").unwrap();
    assert_eq!(name, "ship-it");
}

#[test]
fn a_pattern_is_written_as_loosely_as_a_name() {
    let fits = |pattern: &str, name| pattern.parse::<NamePattern>().unwrap().matches(name);
    assert!(fits("Team_*", "team-admin") && fits(" /team-admin ", "team-admin"));
    assert!(fits("kit:*", "kit:review") && fits("*", "a") && fits("*-é*", "x-école"));
    assert!(!fits("team-*", "team") && !fits("team", "team-admin") && !fits("kit:*", "kitten"));
    for bad in ["", "-", "team-?", "{a,b}", "a,b", "kit:", "!a"] {
        assert!(bad.parse::<NamePattern>().is_err(), "{bad}");
    }
}
