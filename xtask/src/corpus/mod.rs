//! How a corpus of public files loads, expands and ranks. No snippet is ever run.

mod consent;
mod damaged;
mod expansion;
mod queries;
mod requests;
mod sizes;
mod toole;

use std::path::Path;
use std::sync::Arc;

use agent_core::skill_discovery::{discover, scan_path};
use agent_core::{Config, Plugin, SkillInfo};
use anyhow::ensure;

use self::requests::{Method, Request, read_lines};
use crate::shell::entries;

/// Prints each figure, and remembers whether all reached their targets.
struct Report {
    missed: usize,
}

impl Report {
    fn at_least(&mut self, percent: f64, what: &str, count: usize, of: usize) {
        let share = 100.0 * count as f64 / of.max(1) as f64;
        let verdict = if share >= percent { "" } else { "  MISSED" };
        self.missed += usize::from(share < percent);
        println!("{what}: {count} of {of} ({share:.1}%){verdict}");
    }

    fn score_of_at_least(&mut self, least: f64, what: &str, score: f64) {
        self.missed += usize::from(score < least);
        println!("{what}: {score:.1}{}", if score < least { "  MISSED" } else { "" });
    }
}

pub(crate) fn report(
    dir: &Path,
    shows_placeholders: bool,
    model: Option<&str>,
) -> anyhow::Result<()> {
    let has = |part: &str| Some(dir.join(part)).filter(|path| path.exists());
    ensure!(
        ["skills", "commands", "damaged", "plugins"].into_iter().any(|part| has(part).is_some()),
        "{} holds no corpus",
        dir.display()
    );
    let mut report = Report { missed: 0 };
    let mut loaded: Vec<Arc<SkillInfo>> = Vec::new();
    for (part, folder) in
        ["skills", "commands"].into_iter().filter_map(|part| Some((part, has(part)?)))
    {
        let found = scan_path(&folder, &Config::without_disk()).into_iter();
        let skills: Vec<_> = found
            .filter_map(|found| found.inspect_err(|diagnostic| println!("{diagnostic}")).ok())
            .collect();
        report.at_least(100.0, &format!("{part} that load"), skills.len(), entries(&folder).len());
        loaded.extend(skills);
    }
    expansion::report(&loaded, shows_placeholders, &mut report)?;
    consent::report(&loaded, &mut report)?;
    if let Some(folder) = has("damaged") {
        damaged::report(&folder, &mut report)?;
    }
    if let Some(folder) = has("plugins") {
        plugins(&folder, &mut report)?;
    }
    for method in [Method(None)].into_iter().chain(model.map(|model| Method(Some(model)))) {
        if let Some((skills, queries)) = has("skills").zip(has("queries.jsonl")) {
            let requests: Vec<Request> = read_lines(&queries)?;
            queries::report(&skills, &requests, method, &mut report)?;
            sizes::report(&skills, &requests, method, &mut report)?;
        }
        if let Some(folder) = has("toole") {
            toole::report(&folder, method, &mut report)?;
        }
    }
    ensure!(report.missed == 0, "{} figures missed their targets", report.missed);
    Ok(())
}

fn plugins(folder: &Path, report: &mut Report) -> anyhow::Result<()> {
    let empty = tempfile::tempdir()?;
    let plugins = entries(folder);
    let (mut supplying, mut whole) = (0, 0);
    for plugin in &plugins {
        let mut config = Config::new("corpus", empty.path());
        config.plugins.push(Plugin::trusted(plugin));
        let scan = discover(config);
        let prefix = format!("{}:", plugin.file_name().unwrap_or_default().display());
        let qualified = scan
            .catalog
            .skills()
            .iter()
            .filter(|skill| skill.name.as_str().starts_with(&prefix))
            .count();
        let files = entries(&plugin.join("skills")).len() + entries(&plugin.join("commands")).len();
        supplying += usize::from(qualified > 0);
        whole += usize::from(
            scan.load_diagnostics().next().is_none()
                && qualified + scan.catalog.clashes().len() >= files,
        );
    }
    println!(
        "plugins: {supplying} supply skills or commands, {} are empty",
        plugins.len() - supplying
    );
    report.at_least(
        100.0,
        "plugins that load whole, under qualified names and without an error",
        whole,
        plugins.len(),
    );
    Ok(())
}
