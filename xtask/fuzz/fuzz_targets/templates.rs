//! The first line is the arguments, and the rest is a body. No snippet is run.
#![no_main]

use agent_core::skill_expand::{
    Envelope, Expansion, SnippetOutcome, Variables, build_skill_message, check_body,
};
use agent_core::skill_types::{Location, Shell, SkillInfo, SkillScope};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (arguments, body) = text.split_once('\n').unwrap_or(("", text));
    let mut skill = SkillInfo::new(
        "s".parse().unwrap(),
        "",
        SkillScope::User,
        Location::File("/s/SKILL.md".into()),
    );
    skill.fields.arguments.extend((!arguments.is_empty()).then(|| "a".to_owned()));
    skill.fields.shell = if arguments.starts_with('p') { Shell::PowerShell } else { Shell::Bash };
    check_body(&skill, body, 1, |_| false);
    let (variables, arguments) = (Variables::default(), format!("{arguments} \u{10ffff}"));
    let Ok(mut expansion) = Expansion::new(&skill, body, &arguments, &variables) else { return };
    expansion.resolve_snippets(|command| {
        assert!(
            body.contains('\u{10ffff}') || !command.script.contains('\u{10ffff}'),
            "an argument is in a script"
        );
        SnippetOutcome::Refused(command.display.as_str().into())
    });
    let _ = (
        expansion.mentions(),
        expansion.write_without_arguments(body.len() / 2, &mut String::new()),
    );
    let message = build_skill_message(&expansion, Envelope::Typed).to_ascii_lowercase();
    assert_eq!(
        (message.matches("</skill>").count(), message.matches("<system-reminder").count()),
        (1, 0)
    );
});
