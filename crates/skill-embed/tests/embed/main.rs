//! The crate through its public interface, on a toy model and on a hub at a loopback address.
#![cfg(test)]

#[cfg(feature = "hub")]
mod hub;
mod ranking;
#[cfg(feature = "hub")]
mod real;
mod toy;

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use skill_embed::skill_search::{Cache, Hit, Index, Query, Ranker};
use skill_embed::{Hybrid, ModelSource, Options};
use skill_types::{Code, Location, SkillInfo, SkillScope};

const UMBRELLA: &str = "will I need the umbrella tomorrow";

fn skill(name: &str, description: &str) -> Arc<SkillInfo> {
    let file = Location::File(format!("skills/{name}/SKILL.md").into());
    SkillInfo::new(name.parse().unwrap(), description, SkillScope::User, file).into()
}

fn skills() -> Vec<Arc<SkillInfo>> {
    vec![
        skill("sky", "Forecasts the weather"),
        skill("tls", "Issues and rotates certificates"),
        skill("ship", "Tags a release and writes its changelog"),
    ]
}

/// A ranker that has done all its work.
fn ready(model: ModelSource, cache: Option<&Path>, skills: &[Arc<SkillInfo>]) -> Hybrid {
    let mut options = Options::new(model);
    options.cache = cache.map(Cache::new);
    let ranker = Hybrid::new(options);
    ranker.update(skills, &|_| None);
    ranker.wait();
    ranker
}

fn names(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| hit.skill.name.as_str()).collect()
}

#[track_caller]
fn check_finds_by_meaning(ranker: &Hybrid) {
    assert_eq!(ranker.status().diagnostics, []);
    assert_eq!(names(&ranker.suggest(&Query::new(UMBRELLA))), ["sky"]);
}

#[track_caller]
fn check_goes_by_words(ranker: &Hybrid, why: &str) {
    let problems = ranker.status().diagnostics;
    assert!(
        problems[0].code == Code::ModelFailed && problems[0].message.contains(why),
        "{problems:?}"
    );
    let query = Query::new("the weather for the release");
    assert_eq!(ranker.search(&query), Index::of(&skills(), &|_| None).search(&query));
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path());
    entries.flat_map(|path| if path.is_dir() { files_in(&path) } else { vec![path] }).collect()
}
