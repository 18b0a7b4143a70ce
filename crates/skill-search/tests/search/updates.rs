use std::sync::{Arc, Barrier, Mutex};
use std::thread;
use std::time::SystemTime;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skill_search::{Index, Query, Ranker};
use skill_types::{Location, Revision, SkillInfo, Visibility};

use crate::{check, skill};

const WORDS: [&str; 7] = ["kafka", "queue", "mail", "robot", "vault", "proxy", "shard"];

/// A skill whose description follows from its number, and its [`body`] from its revision.
fn numbered(n: usize, stamp: u64) -> Arc<SkillInfo> {
    let mut skill = skill(&format!("s{n}"), &format!("{} {}", WORDS[n % 7], WORDS[n % 5]));
    skill.revision = Some(Revision::new(stamp, SystemTime::UNIX_EPOCH));
    Arc::new(skill)
}

fn body(skill: &SkillInfo) -> Option<String> {
    let stamp = skill.revision?.stamp as usize;
    Some(format!("v{stamp} {}", WORDS[..stamp % 8].join(" ")))
}

/// Updates the index, and returns the names of the skills that it read.
fn update(index: &Index, skills: &[Arc<SkillInfo>]) -> Vec<String> {
    let read = Mutex::new(Vec::new());
    index.update(skills, &|skill| {
        read.lock().unwrap().push(skill.name.to_string());
        body(skill)
    });
    read.into_inner().unwrap()
}

#[test]
fn only_changed_skills_are_read_again() {
    let mut skills: Vec<_> = (0..9_000).map(|n| numbered(n, 0)).collect();
    let index = Index::new();
    assert_eq!(update(&index, &skills).len(), 9_000);
    assert_eq!(update(&index, &skills), [""; 0]);

    skills[1] = numbered(1, 8);
    Arc::make_mut(&mut skills[2]).description = "fresh".into();
    Arc::make_mut(&mut skills[3]).name = "renamed".parse().unwrap();
    Arc::make_mut(&mut skills[4]).location = Location::File("moved/SKILL.md".into());
    Arc::make_mut(&mut skills[5]).fields.when_to_use = Some("fresh".into());
    skills[6] = numbered(6, 0);
    skills.remove(7);
    assert_eq!(update(&index, &skills), ["s1", "s2", "renamed", "s4", "s5"]);
    check(&index, "v8", &["s1"]);
    check(&index, "fresh", &["s2", "s5"]);
    check(&index, "s3 s7", &[]);
    check(&index, "s8999", &["s8999"]);
}

#[test]
fn hits_carry_the_newest_skill_and_the_old_one_is_let_go() {
    let mut skills = [numbered(0, 0)];
    let index = Index::of(&skills, &body);
    let old = Arc::downgrade(&skills[0]);
    Arc::make_mut(&mut skills[0]).visibility = Visibility::Off;
    assert_eq!(update(&index, &skills), [""; 0]);
    assert!(Arc::ptr_eq(&index.search(&Query::new("kafka"))[0].skill, &skills[0]));
    assert!(old.upgrade().is_none());

    update(&index, &[]);
    check(&index, "kafka", &[]);
    assert_eq!(Arc::strong_count(&skills[0]), 1);
}

#[test]
fn a_search_during_an_update_sees_the_skills_from_before() {
    let index = Index::of(&[numbered(0, 1)], &body);
    let reading = Barrier::new(2);
    let slow_body = |skill: &SkillInfo| {
        reading.wait();
        reading.wait();
        body(skill)
    };
    let during = thread::scope(|scope| {
        scope.spawn(|| index.update(&[numbered(0, 2)], &slow_body));
        reading.wait();
        let hits = index.search(&Query::new("v1"));
        reading.wait();
        hits
    });
    assert_eq!(during.len(), 1);
    check(&index, "v1", &[]);
    check(&index, "v2", &["s0"]);
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::with_cases(24) })]

    #[test]
    fn any_history_answers_as_a_fresh_index(
        history in vec(vec((0..40usize, proptest::option::of(0..20u64)), 0..12), 1..25),
    ) {
        let index = Index::new();
        let mut slots = vec![None; 40];
        for changes in history {
            for (n, stamp) in changes {
                slots[n] = stamp.map(|stamp| numbered(n, stamp));
            }
            let mut skills: Vec<_> = slots.iter().flatten().cloned().collect();
            index.update(&skills, &body);
            skills.reverse();
            let fresh = Index::of(&skills, &body);
            for text in ["kafka queue", "vault proxy shard v3", "s7 mail"] {
                let query = Query { limit: 40, ..Query::new(text) };
                prop_assert_eq!(index.search(&query), fresh.search(&query));
            }
        }
    }
}
