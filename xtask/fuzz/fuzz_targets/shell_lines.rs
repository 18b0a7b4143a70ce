//! A bash line. Nothing is run: a granted line must have only the granted program in its analysis.
#![no_main]

use agent_core::Verdict;
use agent_core::skill_policy::{
    Action, CommandAnalysis, InForce, PathContext, Policy, RuleList, ShellCommand,
};
use agent_core::skill_types::{Shell, ToolRule};

libfuzzer_sys::fuzz_target!(|line: &str| {
    let list = |rules| ToolRule::parse_list(rules).flatten().collect::<RuleList>();
    let (grants, denials) =
        (list("Bash(git *) Edit(docs/**)"), list("Bash(git push *) Read(.env)"));
    let command = ShellCommand::new(Shell::Bash, line);
    let rules = &InForce::new([&grants], [&denials]);
    if Policy::default().judge(&Action::run(&command), rules, &PathContext::at("/p"))
        == Verdict::Granted
    {
        let analysis = CommandAnalysis::of(&command);
        let needs_no_rule =
            "cat apply_patch timeout time nice nohup stdbuf command builtin noglob xargs";
        assert_eq!(analysis.why_incomplete(), None);
        for words in analysis.commands() {
            assert!(words[0] == "git" || needs_no_rule.split(' ').any(|name| name == words[0]));
            assert!(!words.starts_with(&["git", "push"]));
        }
    }
});
