//! The first line is a list of rules, and the rest is a command line, a text or a path to judge.
#![no_main]

use std::path::Path;

use agent_core::skill_expand::{Places, Rules, ShellCommand, Subject, Verdict};
use agent_core::skill_types::{Shell, ToolRule};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (list, line) = text.split_once('\n').unwrap_or((text, ""));
    let rules: Vec<_> = ToolRule::parse_list(list).flatten().collect();
    rules.iter().for_each(|rule| assert_eq!(rule.as_str().parse().as_ref(), Ok(rule)));
    let both = Rules { allow: &rules, deny: &rules };
    for shell in [Shell::Bash, Shell::PowerShell] {
        let command = ShellCommand::new(shell, line);
        let is_granted = both.judge_command(&command) == Verdict::Granted;
        assert!(!is_granted, "what a rule grants, the same rule denies");
    }
    let places = Places { cwd: Path::new("/p"), project: Path::new("/p"), home: None };
    for subject in [Subject::Text(line), Subject::Paths(&[Path::new("/p").join(line)], places)] {
        assert_ne!(both.judge(&["Read"], subject), Verdict::Granted);
    }
});
