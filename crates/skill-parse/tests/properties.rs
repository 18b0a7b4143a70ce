//! The parser against serde_yaml, and against arbitrary damage.
#![cfg(test)]

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Map, Value};
use skill_parse::{Recovery, parse_skill_frontmatter};

fn config() -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(2027);
    ProptestConfig { cases: 4000, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Text thick with YAML's own punctuation; about a third of the documents made of it are valid.
fn value() -> impl Strategy<Value = String> {
    let pieces = vec![
        "a", "word", "b c", "é", "語", " ", "1.10", "true", "null", "~", ":", ": ", " #", "#", "-",
        "'", "\"", "\\n", "[", "]", "{", "}", ",", "*", "&x ", "*x", "|", ">", "\t", "\u{85}",
        "\u{2028}", "\u{a0}", "\n  ", "\n\n  ", "\n  k: ", "\n  - ", "\n",
    ];
    let piece = prop_oneof![Just("text"), prop::sample::select(pieces)];
    let text = prop::collection::vec(piece, 0..5).prop_map(|pieces| pieces.concat());
    let style = prop::sample::select(vec![
        ("", ""),
        ("", ""),
        ("\"", "\""),
        ("'", "'"),
        ("|\n  ", ""),
        (">-\n  ", ""),
        ("[", "]"),
    ]);
    (style, text).prop_map(|((open, close), text)| format!("{open}{text}{close}"))
}

fn document() -> impl Strategy<Value = String> {
    let keys = prop::sample::subsequence(
        vec!["name", "description", "license", "metadata", "x", "y"],
        1..4,
    );
    (keys.prop_shuffle(), prop::collection::vec(value(), 3)).prop_map(|(keys, values)| {
        keys.iter().zip(values).map(|(key, value)| format!("{key}: {value}\n")).collect()
    })
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn valid_yaml_reads_as_serde_yaml_reads_it(yaml in document()) {
        let reference = serde_yaml::from_str::<serde_yaml::Value>(&yaml).map(serde_json::to_value);
        let Ok(Ok(Value::Object(mut reference))) = reference else { return Ok(()) };
        let file = format!("---\n{yaml}---\n");
        let parsed = parse_skill_frontmatter(file.as_bytes()).unwrap();
        prop_assert_eq!(parsed.recovery(), Recovery::Yaml);
        let (read, fields) = (&parsed.frontmatter, &parsed.frontmatter.fields);
        for (key, actual) in [("name", &read.name), ("description", &read.description), ("license", &fields.license)] {
            let keeps_hash = key == "description" && yaml.contains('#');
            match reference.remove(key) {
                _ if keeps_hash => {}
                Some(Value::String(text)) => prop_assert_eq!(actual.as_deref().unwrap_or(""), text.trim()),
                None | Some(Value::Null) => prop_assert_eq!(actual, &None),
                Some(_) => {} // Text fields keep the author's text.
            }
        }
        let metadata = reference.remove("metadata").and_then(|value| value.as_object().cloned());
        prop_assert_eq!(&fields.extras.get().metadata, &metadata.unwrap_or_else(Map::new));
        prop_assert_eq!(&fields.extras.get().unknown, &reference);
    }

    #[test]
    fn no_damage_lifts_a_restriction(before in document(), after in document(), close in "(---\n|---# T\n|)") {
        let file = format!("---\n{before}disable-model-invocation: true\npaths: a\n{after}{close}Body");
        let fields = parse_skill_frontmatter(file.as_bytes()).unwrap().frontmatter.fields;
        prop_assert!(fields.disable_model_invocation && fields.is_gated());
    }
}
