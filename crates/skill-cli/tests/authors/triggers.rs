//! `skillgate test`

use crate::*;

const EVALS: &str = ".agents/skills/pdf/evals/evals.json";

fn with_tests(path: &str, tests: &str) -> World {
    World::with(&[
        (".agents/skills/pdf/SKILL.md", &described("Fills PDF forms and merges documents")),
        (".agents/skills/sheets/SKILL.md", &described("Merges spreadsheet cells and draws charts")),
        (path, tests),
    ])
}

#[test]
fn each_published_format_is_read() {
    for (path, tests) in [
        (
            ".agents/skills/pdf/triggers.json",
            r#"[{"query": "fill a PDF form", "should_trigger": true}]"#,
        ),
        (EVALS, r#"[{"prompt": "fill a PDF form"}]"#),
        (
            EVALS,
            "\u{feff}{\"evals\": [{\"question\": \"fill a PDF form\", \"expected_output\": \"\"}]}\r\n",
        ),
        (EVALS, r#"{"cases": [{"query": "draw a chart", "should_trigger": false}]}"#),
    ] {
        assert_has(&with_tests(path, tests).run("test", 0), "1 of 1 test passed");
    }
}

#[test]
fn a_miss_shows_the_rank_and_the_rivals_and_fails() {
    let world =
        with_tests(EVALS, r#"[{"query": "merge spreadsheet cells"}, {"query": "bake bread"}]"#);
    let output = world.run("test pdf", 1);
    assert_has(&output, "MISS rank 2     merge spreadsheet cells\n       behind sheets");
    assert_has(&output, "MISS not found  bake bread");
    assert_has(&world.run("test --top 2", 1), "1 of 2 tests passed");
    assert_eq!(world.json("test")["skills"][0]["tests"][0]["rivals"], json!(["sheets"]));

    world.write(EVALS, r#"[{"query": "fill PDF forms", "should_trigger": false}]"#);
    assert_has(&world.run("test", 1), "MISS rank 1     (should not trigger)");
}

#[test]
fn a_malformed_test_has_its_line_and_the_others_still_run() {
    let world = with_tests(
        EVALS,
        "[\n{\"query\": \"fill a PDF form\"},\n{\"query\": \"a\", \"should_trigger\": \"maybe\"}\n]",
    );
    world.write(".agents/skills/sheets/evals/evals.json", "[\n{\"query\": \"a\"},\n]");
    let output = world.run("test", 1);
    assert_has(&output, "1 of 1 test passed");
    assert_has(&output, "pdf/evals/evals.json:3");
    assert_eq!(world.diagnostics("check"), ["invalid-test:3", "invalid-test:3"]);
}

#[test]
fn a_run_that_tested_nothing_fails() {
    let world = with_tests(".agents/skills/pdf/package.json", "{}");
    assert_has(&world.run("test", 1), "no skill has trigger tests");
    assert_has(&world.run("test pdf", 1), "it has no trigger tests");
    assert_has(&world.run("test sheet", 1), "`sheets`");
}

#[test]
fn a_flag_in_another_spelling_is_read_and_a_slip_in_it_is_reported() {
    let world = World::with(&[(".agents/skills/ship/SKILL.md", &described("Cuts a release"))]);
    let with_flag = |key: &str| {
        let tests = json!({"tests": [{"query": "bake some bread", key: false}]});
        world.write(".agents/skills/ship/evals/evals.json", tests.to_string());
    };
    for key in ["shouldTrigger", "should-trigger"] {
        with_flag(key);
        assert_has(&world.run("test", 0), "should not trigger");
    }
    with_flag("should_triger");
    assert_has(&world.run("test", 1), "`should_triger` should be `should_trigger`");
}
