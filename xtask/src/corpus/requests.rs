//! Labelled requests, and the libraries that they are put to.

use std::path::{Path, PathBuf};
use std::time::Duration;

use agent_core::{Config, Library, Options, SkillName};
use anyhow::ensure;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::shell::{target_dir, workspace};

#[derive(Deserialize)]
pub(super) struct Request {
    pub(super) query: String,
    /// The name of its folder.
    pub(super) skill: SkillName,
}

pub(super) fn read_lines<T: DeserializeOwned>(path: &Path) -> anyhow::Result<Vec<T>> {
    let text = std::fs::read_to_string(path)?;
    Ok(text.lines().map(serde_json::from_str).collect::<Result<_, _>>()?)
}

/// Small talk and follow-ups.
pub(super) fn chatter() -> anyhow::Result<Vec<String>> {
    let text = std::fs::read_to_string(workspace().join("tests/search/no-skill-messages.txt"))?;
    let lines = text.lines().filter(|line| !line.is_empty() && !line.starts_with('#'));
    Ok(lines.map(str::to_owned).collect())
}

/// How skills are searched: by words, or with this model too.
#[derive(Clone, Copy)]
pub(super) struct Method<'a>(pub(super) Option<&'a str>);

impl Method<'_> {
    pub(super) fn label(self) -> &'static str {
        if self.0.is_some() { "with the model" } else { "by words" }
    }

    /// A library of the skills in a folder, whose index is complete.
    pub(super) fn library(
        self,
        skills: &Path,
        change: impl FnOnce(&mut Config, &mut Options),
    ) -> anyhow::Result<Library> {
        let (mut config, mut options) = (Config::new("corpus", skills), Options::default());
        config.skills_dirs = vec![PathBuf::from(skills)];
        config.settings.search.model = self.0.map(str::to_owned);
        config.cache_dir = self.0.map(|_| target_dir().join("search-cache"));
        change(&mut config, &mut options);
        let library = Library::open_blocking(config, options);
        library.wait_for_index_blocking(Duration::MAX);
        let diagnostics = library.index_status().diagnostics;
        ensure!(diagnostics.is_empty(), "{}", diagnostics[0]);
        Ok(library)
    }
}

/// All that the model sees of a fresh session after one message, apart from that message.
pub(super) fn shown(library: &Library, message: &str) -> String {
    let messages = library.blocking_session().prompt(message).messages;
    let contents = messages.into_iter().map(|message| message.content);
    contents.filter(|content| content.starts_with("<system-reminder>")).collect()
}

pub(super) fn brings_suggestion(library: &Library, message: &str) -> bool {
    shown(library, message).contains("may bear on")
}

/// Where each request's skill is among the five best, counted from zero.
pub(super) fn places<'a>(
    library: &Library,
    requests: impl IntoIterator<Item = &'a Request>,
) -> Vec<Option<usize>> {
    let mut session = library.blocking_session();
    let place = |request: &Request| {
        let hits = session.search(&request.query, 5);
        hits.iter().position(|hit| hit.skill.folder_name == request.skill)
    };
    requests.into_iter().map(place).collect()
}

/// The mean nDCG@5 of those places, out of 100.
pub(super) fn ndcg(places: &[Option<usize>]) -> f64 {
    let gain: f64 = places.iter().flatten().map(|place| 1.0 / (*place as f64 + 2.0).log2()).sum();
    100.0 * gain / places.len().max(1) as f64
}
