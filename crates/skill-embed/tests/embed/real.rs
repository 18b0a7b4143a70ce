//! The model that the manual recommends. `cargo test -p skill-embed -- --ignored` runs this.

use super::*;

#[test]
#[ignore = "downloads a model of 23 MB"]
fn minilm_finds_by_meaning_stays_quiet_and_leaves_other_languages_to_words() {
    let skills = [
        skill("forecast", "Reports the weather for a city: rain, wind and temperature"),
        skill("tls", "Issues and rotates TLS certificates"),
        skill("release", "Tags a release and writes its changelog"),
        skill("flights", "Compares airline fares and books plane tickets"),
        skill("translate", "Converts a document from one language into another"),
        skill("shujuku", "设计数据库表结构，编写迁移脚本"),
        skill("ceshi", "为代码编写单元测试"),
    ];
    let cache = tempfile::tempdir().unwrap();
    let model = ModelSource::named("Xenova/all-MiniLM-L6-v2", None);
    let (ranker, words) =
        (ready(model, Some(cache.path()), &skills), Index::of(&skills, &|_| None));
    assert_eq!(ranker.status().diagnostics, []);

    for (request, expected) in [
        ("will I need an umbrella tomorrow?", "forecast"),
        ("the browser says our https connection is insecure", "tls"),
        ("I want to fly to Lisbon cheaply", "flights"),
        ("is it going to be hot", "forecast"),
        ("put this letter in French", "translate"),
    ] {
        assert_eq!(words.search(&Query::new(request)), []);
        assert_eq!(ranker.search(&Query::new(request))[0].skill.name, expected);
    }
    assert_eq!(
        ranker.suggest(&Query::new("turn this text from English to French"))[0].skill.name,
        "translate"
    );
    for chatter in ["thanks, go on", "my cat just walked over the keyboard", "今天天气真不错"]
    {
        assert_eq!(ranker.suggest(&Query::new(chatter)), [], "{chatter}");
    }
    for foreign in ["帮我写单元测试", "Выпусти новую версию и обнови changelog"]
    {
        let query = Query::new(foreign);
        assert_eq!(ranker.search(&query), words.search(&query));
    }
}
