//! Whether the right skill is found for real requests, and reaches the model.

use std::collections::BTreeSet;
use std::path::Path;
use std::time::Duration;

use agent_core::skill_types::Visibility;
use agent_core::{Config, Library, Options, SkillInfo, SkillName};
use serde::Deserialize;

use super::Report;
use crate::shell::{entries, workspace, write};

#[derive(Deserialize)]
struct Request {
    query: String,
    /// The name of its folder.
    skill: SkillName,
}

/// FNV-1a, so that the split is the same everywhere and for good.
fn hash(name: &SkillName) -> u64 {
    name.as_str().bytes().fold(0xcbf2_9ce4_8422_2325, |hash, byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

fn library(cwd: &Path, skills: &Path, hidden: &[SkillName]) -> Library {
    let (mut config, mut options) = (Config::new("corpus", cwd), Options::default());
    config.settings.extra_paths.push(skills.to_owned());
    config.settings.skills.extend(
        hidden.iter().cloned().zip([Visibility::Off, Visibility::ManualOnly].into_iter().cycle()),
    );
    options.suggestion_deadline = Some(Duration::MAX);
    Library::open_blocking(config, options)
}

/// All that the model sees of a fresh session after one message, apart from that message.
fn shown(library: &Library, message: &str) -> String {
    let messages = library
        .blocking_session()
        .prompt(message)
        .messages
        .into_iter()
        .map(|message| message.content);
    messages.filter(|content| content.starts_with("<system-reminder>")).collect()
}

pub(super) fn report(skills: &Path, queries: &Path, report: &mut Report) -> anyhow::Result<()> {
    let requests: Vec<Request> = std::fs::read_to_string(queries)?
        .lines()
        .map(serde_json::from_str)
        .collect::<Result<_, _>>()?;
    let scratch = tempfile::tempdir()?;
    let all = library(scratch.path(), skills, &[]);
    let mut session = all.blocking_session();
    for (half, bit) in [("tuning half", 0), ("held-out half", 1)] {
        let of_half = requests.iter().filter(|request| (hash(&request.skill) >> 32) & 1 == bit);
        let place = |request: &Request| {
            session
                .search(&request.query, 5)
                .iter()
                .position(|hit| hit.skill.folder_name == request.skill)
        };
        let places: Vec<_> = of_half.map(place).collect();
        report.at_least(
            80.0,
            &format!("right skill first, {half}"),
            places.iter().filter(|place| **place == Some(0)).count(),
            places.len(),
        );
        report.at_least(
            97.0,
            &format!("right skill in the top five, {half}"),
            places.iter().flatten().count(),
            places.len(),
        );
    }
    let named = |folder: &SkillName| {
        session
            .skills()
            .find(|skill| skill.folder_name == *folder)
            .map(|skill: &std::sync::Arc<SkillInfo>| skill.name.clone())
    };
    let is_described = |request: &&Request| {
        named(&request.skill)
            .is_some_and(|name| shown(&all, &request.query).contains(&format!("\n- {name}: ")))
    };
    report.at_least(
        93.0,
        "requests whose skill is described to the model",
        requests.iter().filter(is_described).count(),
        requests.len(),
    );

    let chatter = std::fs::read_to_string(workspace().join("tests/search/no-skill-messages.txt"))?;
    let chatter: Vec<_> =
        chatter.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).collect();
    let quiet =
        chatter.iter().filter(|message| !shown(&all, message).contains("may bear on")).count();
    report.at_least(
        96.0,
        "messages that need no skill and bring no suggestion",
        quiet,
        chatter.len(),
    );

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
    let reduced = library(scratch.path(), &copy, hidden);
    let names: Vec<_> = tenth.iter().filter_map(named).collect();
    let is_clean = |request: &&Request| {
        let (seen, hits) = (
            shown(&reduced, &request.query),
            reduced.blocking_session().search(&request.query, 10),
        );
        !names.iter().any(|name| {
            seen.contains(&format!("\n- {name}:")) || hits.iter().any(|hit| hit.skill.name == *name)
        })
    };
    let what = format!("requests that show none of {} hidden or gated skills", names.len());
    report.at_least(100.0, &what, requests.iter().filter(is_clean).count(), requests.len());
    Ok(())
}
