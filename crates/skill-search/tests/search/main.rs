//! The crate through its public interface.
#![cfg(test)]

mod caching;
mod meaning;
mod ranking;
mod suggestions;
mod updates;

use std::sync::Arc;

use skill_search::{Hit, Index, Query, Ranker};
use skill_types::{Location, SkillInfo, SkillScope};

/// Thirty skills, one a line: `name | description | body`.
const CATALOG: &str = include_str!("catalog.txt");

fn skill(name: &str, description: &str) -> SkillInfo {
    let file = Location::File(format!("skills/{name}/SKILL.md").into());
    SkillInfo::new(name.parse().unwrap(), description, SkillScope::User, file)
}

/// Indexes lines of `name | description | body`.
fn index(lines: &str) -> Index {
    let rows: Vec<Vec<_>> = lines.lines().map(|l| l.split('|').map(str::trim).collect()).collect();
    let skills: Vec<_> = rows.iter().map(|row| Arc::new(skill(row[0], row[1]))).collect();
    Index::of(&skills, &|skill| {
        Some(rows.iter().find(|row| skill.name == row[0])?.get(2)?.to_string())
    })
}

fn names(hits: &[Hit]) -> Vec<&str> {
    hits.iter().map(|hit| hit.skill.name.as_str()).collect()
}

#[track_caller]
fn check(index: &Index, text: &str, expected: &[&str]) {
    assert_eq!(names(&index.search(&Query::new(text))), expected, "for {text:?}");
}
