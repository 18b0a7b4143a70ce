//! Finds near-identical descriptions, in time that grows with their number and not with its square.
//!
//! Each description gets a few MinHash keys, which two descriptions are likely to share only if they
//! share most of their words. Only those with a key in common are compared.

use std::collections::HashMap;

use rayon::prelude::*;
use skill_support::text::{is_unspaced, truncate};
use skill_types::SkillInfo;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

/// The share of all their words that two descriptions must have in common.
const MIN_SHARED_WORDS: f64 = 0.8;
/// With these, two that are just alike enough share a key 99.7% of the time.
const KEYS: u64 = 8;
const HASHES_IN_A_KEY: u64 = 3;
/// Thousands of descriptions may come from one template, so only the last few of a key are tried.
const MAX_TRIED: usize = 8;
/// The specification allows 1,024 characters.
const MAX_BYTES: usize = 4096;

/// Each skill whose description is nearly an earlier one's, with that earlier one.
pub(super) fn pairs<'s>(skills: &[&'s SkillInfo]) -> Vec<(&'s SkillInfo, &'s SkillInfo)> {
    let descriptions: Vec<Description> = skills.par_iter().map(|it| Description::of(it)).collect();
    let mut with_key: HashMap<u64, Vec<usize>> = HashMap::new();
    let mut pairs = Vec::new();
    for (index, description) in descriptions.iter().enumerate() {
        let lists = description.keys.iter().filter_map(|key| with_key.get(key));
        let mut earlier = lists.flat_map(|list| list.iter().rev().take(MAX_TRIED));
        let is_similar = |other: &&usize| {
            // A gate may keep the two from ever being offered together.
            skills[**other].fields.paths == skills[index].fields.paths
                && description.is_nearly(&descriptions[**other])
        };
        match earlier.find(is_similar) {
            Some(&other) => pairs.push((skills[index], skills[other])),
            None => description
                .keys
                .iter()
                .for_each(|key| with_key.entry(*key).or_default().push(index)),
        }
    }
    pairs
}

struct Description {
    /// The hashes of its words, sorted. `distinct` has each once, and `words_of_name` those of the
    /// name.
    words: Vec<u64>,
    distinct: Vec<u64>,
    words_of_name: Vec<u64>,
    keys: Vec<u64>,
}

impl Description {
    fn of(skill: &SkillInfo) -> Self {
        let when = skill.fields.when_to_use.as_deref().unwrap_or_default();
        let words = words_in(truncate(&[&skill.description, when].join(" "), MAX_BYTES));
        let mut distinct = words.clone();
        distinct.dedup();
        let least = |seed| {
            distinct
                .iter()
                .map(|word| xxh3_64_with_seed(&word.to_le_bytes(), seed))
                .min()
                .unwrap_or(0)
        };
        let key = |number: u64| {
            let seeds = (0..HASHES_IN_A_KEY).map(|row| number * HASHES_IN_A_KEY + row);
            seeds.map(least).fold(0, |key, hash| key ^ hash)
        };
        // An exact copy is found even among the thousands of a template.
        let of_all = distinct.iter().fold(0, |key, word| key ^ word);
        let keys = [of_all].into_iter().chain((0..KEYS).map(key)).collect();
        Self { words_of_name: words_in(skill.name.bare()), words, distinct, keys }
    }

    fn is_nearly(&self, other: &Self) -> bool {
        let shared =
            self.distinct.iter().filter(|word| other.distinct.binary_search(word).is_ok()).count();
        let all = self.distinct.len() + other.distinct.len() - shared;
        let have_own_subjects = self.names_own_subject(other)
            || other.names_own_subject(self)
            || (self.repeats_own_word(other) && other.repeats_own_word(self));
        shared as f64 >= MIN_SHARED_WORDS * all as f64 && !have_own_subjects
    }

    /// One text may stress `staging` where the other stresses `production`.
    fn repeats_own_word(&self, other: &Self) -> bool {
        self.distinct.iter().any(|word| self.uses_of(*word) > 1 && other.uses_of(*word) == 0)
    }

    /// The same text about `java` and about `python`, in skills named so, confuses no one.
    fn names_own_subject(&self, other: &Self) -> bool {
        self.words_of_name.iter().any(|word| self.uses_of(*word) > 2 * other.uses_of(*word))
    }

    fn uses_of(&self, word: u64) -> usize {
        self.words.partition_point(|it| *it <= word) - self.words.partition_point(|it| *it < word)
    }
}

/// In a script without spaces, each character counts as a word.
fn words_in(text: &str) -> Vec<u64> {
    let text = text.to_lowercase();
    let runs = text.split(|c: char| !c.is_alphanumeric());
    let spaced = runs.flat_map(|run| run.split(is_unspaced)).filter(|word| !word.is_empty());
    let unspaced = text.matches(|c: char| is_unspaced(c) && c.is_alphanumeric());
    let mut words = Vec::from_iter(spaced.chain(unspaced).map(|word| xxh3_64(word.as_bytes())));
    words.sort_unstable();
    words
}
