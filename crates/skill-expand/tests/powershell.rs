//! Snippets on a real PowerShell. Run them with `cargo test --test powershell -- --ignored`.
#![cfg(test)]

use std::time::Duration;

use skill_expand::{
    Cancel, Expansion, Job, RunError, Runner, ShellCommand, SystemRunner, Variables,
};
use skill_types::{Location, Shell, SkillInfo, SkillScope};

/// The body with its snippets run, for a skill whose one argument is called `name`.
fn expand(body: &str, arguments: &str) -> String {
    let file = Location::File("/skills/s/SKILL.md".into());
    let mut skill = SkillInfo::new("s".parse().unwrap(), "", SkillScope::User, file);
    skill.fields.shell = Shell::PowerShell;
    skill.fields.arguments = vec!["name".into()];
    let (variables, folder, cancel) =
        (Variables::default(), tempfile::tempdir().unwrap(), Cancel::default());
    let mut expansion = Expansion::new(&skill, body, arguments, &variables).unwrap();
    expansion.resolve_snippets(|command| {
        SystemRunner.run(&Job::new(command, folder.path(), &cancel)).into()
    });
    assert_eq!(folder.path().read_dir().unwrap().count(), 0, "a value ran as a command");
    expansion.text()
}

#[test]
#[ignore = "needs PowerShell"]
fn a_value_stays_text_in_any_quotes() {
    let body = "```!\nWrite-Output $name\nWrite-Output '<$name>'\nWrite-Output \"[$name]\"\n```";
    for value in
        ["plain", "a;New-Item(x)", "$(New-Item`tx)", "a'b\"c", "-Verbose", "@a,b|c", "é“x”"]
    {
        assert_eq!(expand(body, value), format!("{value}\n<{value}>\n[{value}]"));
    }
}

#[test]
#[ignore = "needs PowerShell"]
fn the_authors_quotes_keep_their_meaning() {
    let body =
        "```!\n$own = 2\nWrite-Output 'it''s $own \"q\" $name' \"$own $name\" $ARGUMENTS\n```";
    assert_eq!(expand(body, "one \"two words\""), "it's $own \"q\" one\n2 one\none\ntwo words");
}

#[test]
#[ignore = "needs PowerShell"]
fn a_status_and_a_timeout_are_reported() {
    assert!(expand("!`Write-Output half; exit 3`", "").ends_with("exited with status 3]\nhalf"));
    let (command, cancel) =
        (ShellCommand::new(Shell::PowerShell, "Start-Sleep 600"), Cancel::default());
    let timeout = Duration::from_secs(1);
    let job = Job::new(&command, ".".as_ref(), &cancel).with_bounds(timeout, 100);
    assert_eq!(SystemRunner.run(&job), Err(RunError::TimedOut(timeout)));
}
