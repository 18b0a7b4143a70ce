//! The first line is a list of rules, and the rest is a command line, a path or a name to judge.
#![no_main]

use agent_core::skill_policy::{InForce, PathContext, Policy, RuleList};
use agent_core::skill_types::ToolRule;
use agent_core::{ToolCall, ToolMap, Verdict};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let (list, subject) = text.split_once('\n').unwrap_or((text, ""));
    let rules: RuleList = ToolRule::parse_list(list).flatten().collect();
    rules.iter().for_each(|rule| assert_eq!(rule.as_str().parse().as_ref(), Ok(rule)));
    for tool in ["Bash", "PowerShell", "Read", "apply_patch", "WebFetch", "Agent"] {
        let call = ToolCall::new(tool, subject.into());
        let (action, places) = (ToolMap::default().action(&call), PathContext::at("/p"));
        let both = &InForce::new([&rules], [&rules]);
        let verdict = Policy::default().judge(&action, both, &places);
        // A `!` takes a denial back, and a line that only quotes text needs no rule.
        let is_exempt = list.contains('!') || subject.contains("<<");
        assert!(is_exempt || verdict != Verdict::Granted, "what a rule grants, it also denies");
        action.touched(&places);
    }
});
