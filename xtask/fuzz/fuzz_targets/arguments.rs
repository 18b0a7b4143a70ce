//! Splitting drops nothing but white space and quotes.
#![no_main]

libfuzzer_sys::fuzz_target!(|text: &str| {
    let kept = |text: &str| text.replace(|c: char| c.is_whitespace() || "\"'“”".contains(c), "");
    assert_eq!(kept(&agent_core::skill_expand::split_arguments(text).concat()), kept(text));
});
