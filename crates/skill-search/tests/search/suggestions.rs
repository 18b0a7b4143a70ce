use skill_search::{Index, Query, Ranker};

use crate::{CATALOG, index, names};

const NO_SKILL: &str = include_str!("../../../../tests/search/no-skill-messages.txt");

const REQUESTS: &[(&str, &str)] = &[
    ("rotate a certificate", "tls"),
    ("terraform", "terraform"),
    ("could you write a Dockerfile?", "docker"),
    ("how do I write a Dockerfile?", "docker"),
    ("open my Excel file", "spreadsheet"),
    ("fix the failing test", "flaky-tests"),
    ("thanks! now cut a release please", "release"),
    ("why is this SQL query so slow?", "sql-tuning"),
    (
        "My pod has been in CrashLoopBackOff since this morning, any idea how to debug it?",
        "kubernetes",
    ),
    ("I need to add a column to the orders table in Postgres, write the migration", "db-migrate"),
    ("好的，把服务部署到生产环境", "deploy-zh"),
    ("議事録を作成してください", "minutes-ja"),
];

/// The catalog, and the catalog fifty times over under other names.
fn catalogs() -> [Index; 2] {
    let copy =
        |n| CATALOG.lines().map(move |line| line.replacen(" |", &format!("-{n} |"), 1) + "\n");
    [index(CATALOG), index(&(0..50).flat_map(copy).collect::<String>())]
}

#[test]
fn a_request_brings_its_skill() {
    for index in catalogs() {
        for (text, expected) in REQUESTS {
            let hits = index.suggest(&Query::new(text));
            let first = names(&hits).first().map(|name| name.trim_end_matches("-0"));
            assert_eq!(first, Some(*expected), "for {text}");
        }
    }
}

#[test]
fn small_talk_and_follow_ups_bring_nothing() {
    let messages: Vec<_> = NO_SKILL.lines().filter(|line| !line.starts_with('#')).collect();
    assert_eq!(messages.len(), 50);
    for index in catalogs() {
        for text in &messages {
            assert_eq!(names(&index.suggest(&Query::new(text))), [""; 0], "for {text}");
        }
        // The silence is the threshold's work, for most of these do match something.
        let matching = messages.iter().filter(|text| !index.search(&Query::new(text)).is_empty());
        assert!(matching.count() > 25);
    }
}

#[test]
fn a_stray_word_is_not_enough() {
    let index = index(CATALOG);
    let query = Query::new("my daughter baked bread and left crumbs on the table");
    assert!(!index.search(&query).is_empty());
    assert!(index.suggest(&query).is_empty());
}

#[test]
fn weak_matches_do_not_ride_along() {
    let index = index(CATALOG);
    let query = Query::new("rotate a TLS certificate");
    assert_eq!(names(&index.search(&query)), ["tls", "secrets"]);
    assert_eq!(names(&index.suggest(&query)), ["tls"]);
    assert!(index.suggest(&Query { offer: &|skill| skill.name != "tls", ..query }).is_empty());
}

#[test]
fn one_word_is_enough_in_an_order_but_not_in_conversation() {
    let index = index(CATALOG);
    assert_eq!(names(&index.suggest(&Query::new("make slides"))), ["slides"]);
    for text in ["let it slide", "oops, wrong slide", "you slide", "any slides?", "好的，slides"]
    {
        assert!(index.suggest(&Query::new(text)).is_empty(), "for {text}");
    }
}
