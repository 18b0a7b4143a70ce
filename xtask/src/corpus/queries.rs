//! Whether the right skill is found for real requests, and no hidden one ever is.

use std::collections::BTreeSet;
use std::path::Path;

use agent_core::SkillName;
use agent_core::skill_types::Visibility;

use super::Report;
use super::requests::{Method, Request, brings_suggestion, chatter, ndcg, places, shown};
use crate::shell::{entries, write};

/// FNV-1a, so that the split is the same everywhere and for good.
fn hash(name: &SkillName) -> u64 {
    name.as_str().bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

pub(super) fn report(
    skills: &Path,
    requests: &[Request],
    method: Method<'_>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let library = method.library(skills, |_, _| {})?;
    let what = |what: &str| format!("{what}, {}", method.label());
    let mut all_places = Vec::new();
    for (half, bit) in [("tuning half", 0), ("held-out half", 1)] {
        let of_half = requests.iter().filter(|request| (hash(&request.skill) >> 32) & 1 == bit);
        let places = places(&library, of_half);
        let first = places.iter().filter(|place| **place == Some(0)).count();
        report.at_least(80.0, &what(&format!("right skill first, {half}")), first, places.len());
        let found = places.iter().flatten().count();
        report.at_least(97.0, &what(&format!("in the top five, {half}")), found, places.len());
        all_places.extend(places);
    }
    report.score_of_at_least(91.0, &what("nDCG@5"), ndcg(&all_places));

    let chatter = chatter()?;
    let quiet = chatter.iter().filter(|message| !brings_suggestion(&library, message)).count();
    report.at_least(96.0, &what("small talk that brings no suggestion"), quiet, chatter.len());
    report_hidden(skills, requests, method, report)
}

fn report_hidden(
    skills: &Path,
    requests: &[Request],
    method: Method<'_>,
    report: &mut Report,
) -> anyhow::Result<()> {
    let scratch = tempfile::tempdir()?;
    // A tenth of the wanted skills: half of them gated, and half hidden by the settings.
    let wanted: BTreeSet<_> = requests.iter().map(|request| &request.skill).collect();
    let tenth: Vec<SkillName> = wanted.into_iter().step_by(10).cloned().collect();
    let (gated, hidden) = tenth.split_at(tenth.len() / 2);
    let copy = scratch.path().join("copy");
    for folder in entries(skills) {
        let (name, text) =
            (folder.file_name().unwrap_or_default(), std::fs::read(folder.join("SKILL.md"))?);
        let gate = if gated.iter().any(|gated| name == gated.as_str()) {
            "---\npaths: \"*.probe\"\n"
        } else {
            "---\n"
        };
        write(
            copy.join(name).join("SKILL.md"),
            &skill_parse::decode(&text).replacen("---\n", gate, 1),
        )?;
    }
    let states = [Visibility::Off, Visibility::ManualOnly].into_iter().cycle();
    let reduced = method.library(&copy, |config, _| {
        config.settings.skills.extend(hidden.iter().map(|name| name.clone().into()).zip(states));
    })?;
    let catalog = reduced.scan().catalog;
    let unseen = catalog.skills().iter().filter(|skill| tenth.contains(&skill.folder_name));
    let names: Vec<_> = unseen.map(|skill| skill.name.clone()).collect();
    let is_clean = |request: &&Request| {
        let (seen, hits) = (
            shown(&reduced, &request.query),
            reduced.blocking_session().search(&request.query, 10),
        );
        !names.iter().any(|name| {
            seen.contains(&format!("\n- {name}:")) || hits.iter().any(|hit| hit.skill.name == *name)
        })
    };
    let what = format!(
        "requests that show none of {} hidden or gated skills, {}",
        names.len(),
        method.label()
    );
    report.at_least(100.0, &what, requests.iter().filter(is_clean).count(), requests.len());
    Ok(())
}
