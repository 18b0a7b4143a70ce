//! How similarities from a model join the word scores.

use super::*;

fn only(name: &'static str, similarity: f32) -> impl Fn(&SkillInfo) -> f32 {
    move |skill| if skill.name == name { similarity } else { 0.05 }
}

fn small() -> Index {
    index(
        "weather | Forecasts rain and temperature
         tls | Issues and rotates TLS certificates for the ingress
         shop | Sells an umbrella, a coat or a hat",
    )
}

#[test]
fn meaning_decides_where_the_words_are_weak() {
    let query = Query::new("will I need an umbrella tomorrow");
    assert_eq!(names(&small().search(&query)), ["shop"]);
    assert_eq!(
        names(&small().search_with(&query, &only("weather", 0.4)))[..2],
        ["weather", "shop"]
    );
}

#[test]
fn strong_words_outweigh_it() {
    let query = Query::new("issue and rotate TLS certificates for the ingress");
    assert_eq!(names(&small().search_with(&query, &only("weather", 0.3)))[0], "tls");
}

#[test]
fn a_near_meaning_is_suggested_without_any_shared_word() {
    let query = Query::new("is a storm coming to Lisbon");
    assert_eq!(names(&small().suggest_with(&query, &only("weather", 0.5))), ["weather"]);
    assert_eq!(small().suggest_with(&query, &only("weather", 0.3)), []);
}

#[test]
fn small_talk_never_reaches_the_model() {
    let similarity = |_: &SkillInfo| panic!("it was asked");
    assert_eq!(small().suggest_with(&Query::new("thanks, go on"), &similarity), []);
}

#[test]
fn similarities_out_of_range_do_no_harm() {
    for odd in [f32::NAN, f32::NEG_INFINITY, -1.0] {
        assert_eq!(names(&small().search_with(&Query::new("ingress"), &|_| odd)), ["tls"]);
    }
    assert_eq!(names(&small().search_with(&Query::new("ingress"), &|_| f32::INFINITY))[0], "tls");
}
