//! Each path is the trimmed end of one line.
#![no_main]

libfuzzer_sys::fuzz_target!(|patch: &str| {
    let mut lines = patch.lines();
    for path in agent_core::patched_paths(patch) {
        assert!(!path.is_empty() && lines.any(|line| line.trim_end().ends_with(path)));
    }
});
