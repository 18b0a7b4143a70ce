use std::sync::Arc;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skill_search::{Index, Query, Ranker};
use skill_types::{SkillInfo, SkillScope};

use crate::{CATALOG, check, index, names, skill};

#[test]
fn every_field_is_searched() {
    let mut found = skill("alpha", "bravo");
    found.fields.when_to_use = Some("charlie".into());
    let index = Index::of(&[Arc::new(found)], &|_| Some("delta".into()));
    for word in ["alpha", "bravo", "charlie", "delta"] {
        check(&index, word, &["alpha"]);
    }
    check(&index, "echo", &[]);
}

#[test]
fn the_name_beats_the_description_which_beats_the_body() {
    let index =
        index("body | mail robot | queue\nhead | mail queue | robot\nqueue | mail post | robot");
    check(&index, "queue", &["queue", "head", "body"]);
}

#[test]
fn a_rare_word_beats_a_common_one() {
    let index = index("b | server red\nc | server green\nx | kafka blue");
    check(&index, "kafka server", &["x", "b", "c"]);
}

#[test]
fn a_phrase_beats_its_scattered_words() {
    let index = index("b | red | request logs, pull images\nx | blue | pull request, images logs");
    check(&index, "pull request", &["x", "b"]);
}

#[test]
fn a_mention_in_a_long_body_counts_for_less() {
    let index = index(&format!("b | red | kafka {}\nx | blue | kafka", "padding ".repeat(99)));
    check(&index, "kafka", &["x", "b"]);
}

#[test]
fn spelling_does_not_matter() {
    let index = index("cv | Polishing résumés\ndb | ПОИСК in snake_case\nkana | データ");
    for text in
        ["polished", "RESUME", "re\u{301}sume\u{301}", "ｐｏｌｉｓｈ", "“polish”…", "⚠️polish"]
    {
        check(&index, text, &["cv"]);
    }
    check(&index, "поиск", &["db"]);
    check(&index, "snake", &["db"]);
    check(&index, "ﾃﾞｰﾀ", &["kana"]);
}

#[test]
fn chinese_and_japanese_need_no_spaces() {
    let index = index(CATALOG);
    for (text, expected) in [
        ("怎么回滚生产环境的服务", "deploy-zh"),
        ("图", "charts-zh"),
        ("帮我处理PDF文件", "pdf"),
        ("昨日の議事録をお願いします", "minutes-ja"),
        ("データベースバックアップ", "backup-ja"),
    ] {
        assert_eq!(index.search(&Query::new(text))[0].skill.name, expected, "for {text}");
    }
}

#[test]
fn a_name_of_mere_grammar_is_found() {
    let index = index("how-to | Guides\nplugin:why | Reasons");
    check(&index, "How to", &["how-to"]);
    check(&index, "why", &["plugin:why"]);
    check(&index, "the of and", &[]);
}

#[test]
fn ties_go_by_scope_then_name() {
    let mut local = skill("z9", "kafka one");
    local.scope = SkillScope::Local;
    let skills = [skill("c9", "kafka two"), local, skill("b9", "kafka six")].map(Arc::new);
    check(&Index::of(&skills, &|_| None), "kafka", &["z9", "b9", "c9"]);
}

#[test]
fn the_offer_applies_before_the_limit() {
    let lines: String = (0..200).map(|n| format!("s{n} | kafka topic{n}\n")).collect();
    let index = index(&(lines + "weak | other | kafka"));
    let offer = |skill: &SkillInfo| skill.name == "weak";
    assert_eq!(names(&index.search(&Query { offer: &offer, ..Query::new("kafka") })), ["weak"]);
    for (limit, expected) in [(0, 0), (1, 1), (150, 150), (usize::MAX, 201)] {
        let hits = index.search(&Query { limit, ..Query::new("kafka") });
        assert_eq!(hits.len(), expected);
        assert!(hits.is_sorted_by(|a, b| a.score >= b.score));
    }
}

#[test]
fn an_extra_skill_scores_as_if_it_were_indexed() {
    let extra = [Arc::new(skill("mtls", "Rotates client certificates"))];
    let shared = index(CATALOG);
    let query = Query { extra: &extra, ..Query::new("rotate a client certificate") };
    let together = index(&format!("{CATALOG}mtls | Rotates client certificates"));
    assert_eq!(shared.search(&query), together.search(&Query::new(query.text)));
    assert_eq!(shared.suggest(&query)[0].skill.name, "mtls");

    let refused = shared.search(&Query { offer: &|skill| skill.name != "mtls", ..query });
    assert_eq!(refused[0].skill.name, "tls");
    assert_eq!(shared.search(&Query::new(query.text))[0].skill.name, "tls");
}

#[test]
fn copies_do_not_crowd_out_other_skills() {
    let copies: String = (0..100).map(|n| format!("copy{n} | Rotates keys | vault\n")).collect();
    let index = index(&(copies + "other | Rotates keys on a schedule | vault"));
    let hits = index.search(&Query { limit: 3, ..Query::new("rotate keys") });
    assert_eq!(names(&hits), ["copy0", "other", "copy1"]);
    assert_eq!(index.search(&Query::new("rotate keys with copy77"))[0].skill.name, "copy77");
}

#[test]
fn only_the_start_of_a_huge_body_and_the_ends_of_a_huge_query_count() {
    let padding = "語 padding ".repeat(200_000);
    let index = index(&format!("big | red | early {padding} tardy").replace(" padding", " filler"));
    check(&index, "early", &["big"]);
    check(&index, "tardy", &[]);

    let padding = padding.replace('語', "é");
    check(&index, &format!("early {padding}"), &["big"]);
    check(&index, &format!("{padding} early"), &["big"]);
    check(&index, &format!("{padding} early {padding}"), &[]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_text_can_be_indexed_and_asked(text in "(\\PC|[a-z 的図のデ\u{301}\0]){0,60}") {
        let text = format!("{text} kafka");
        let index = Index::of(&[Arc::new(skill("any", &text))], &|_| Some(text.clone()));
        let hits = index.search(&Query::new(&text));
        prop_assert!(hits.len() == 1 && hits[0].score.is_normal());
        prop_assert!(index.suggest(&Query::new(&text)).iter().all(|hit| hits.contains(hit)));
    }
}
