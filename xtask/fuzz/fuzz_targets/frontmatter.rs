//! Any bytes parse; a head agrees with the whole file; a fix keeps every restriction.
#![no_main]

use std::path::Path;

use skill_parse::{Limits, check_spec, fix, parse_body, parse_head, parse_skill_frontmatter};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let limits = Limits::default();
    skill_parse::allows_implicit_invocation(bytes, &limits);
    let Ok(parsed) = parse_skill_frontmatter(bytes) else { return };
    let _ = (
        parsed.description(),
        parsed.recovery(),
        check_spec(&parsed, bytes, Path::new("a/SKILL.md")),
    );
    assert_eq!(&*parse_body(bytes, &limits).unwrap(), parsed.body());
    if let Some(Ok(head)) = parse_head(bytes, &limits) {
        assert_eq!(head.frontmatter, parsed.frontmatter);
    }
    if let Some(fixed) = fix(&parsed) {
        let before = &parsed.frontmatter.fields;
        let after = parse_skill_frontmatter(fixed.text.as_bytes()).unwrap().frontmatter.fields;
        assert_eq!(before.disable_model_invocation, after.disable_model_invocation);
        assert_eq!(
            (before.user_invocable, before.is_gated()),
            (after.user_invocable, after.is_gated())
        );
    }
});
