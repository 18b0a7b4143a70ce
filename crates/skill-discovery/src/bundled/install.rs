//! Installs the host's bundled skills, and removes the untouched copies of earlier releases.

use std::collections::{BTreeMap, BTreeSet};
use std::path::{Component, Path};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use skill_support::fs::real_path;
use skill_types::{Code, Diagnostic};

use super::{Bundle, Bundled, BundledSkill};
use crate::file::{read_file, read_json};
use crate::{Config, Limits, Vendor, disk};

/// Where the skills go, within the host's dot-folder.
pub(crate) const SKILLS: &str = "bundled/skills";
const MANIFEST: &str = "bundled/manifest.json";
const VERSION: u32 = 1;

#[derive(Default, Serialize, Deserialize)]
struct Manifest {
    version: u32,
    /// For each folder, the digest of every release that was installed.
    #[serde(default)]
    releases: BTreeMap<String, BTreeSet<String>>,
}

pub(crate) fn install(config: &Config) -> Vec<Diagnostic> {
    let (Bundled::Install(bundle), home) = (&config.bundled, &config.home) else {
        return Vec::new();
    };
    let diagnostic = |message: String| {
        Diagnostic::new(Code::StorageFailed, format!("bundled skills: {message}"))
    };
    let (Some(home), Some(app_dir)) = (home, config.app_dir()) else {
        return vec![diagnostic("there is no home folder to install them in".into())];
    };
    let extra_vendors = Vendor::all_named(&config.settings.extra_vendors);
    let vendors = config.vendors.iter().chain(&extra_vendors);
    let foreign: Vec<_> = vendors.map(|vendor| home.join(&vendor.at_home)).collect();
    let is_foreign = |path: &Path| {
        let real = real_path(path);
        foreign
            .iter()
            .flat_map(|dir| [real_path(dir), real_path(&dir.join("skills"))])
            .any(|dir| real.starts_with(dir))
    };
    if is_foreign(&app_dir.join(SKILLS)) {
        return vec![
            diagnostic("they are not installed in another agent's folder".into()).at(app_dir),
        ];
    }
    let is_plain = |path: &Path| path.symlink_metadata().is_ok_and(|facts| facts.is_dir());
    let users = app_dir.join("skills");
    let installer = Installer {
        bundle,
        app_dir: &app_dir,
        may_clean: is_plain(&app_dir) && is_plain(&users) && !is_foreign(&users),
        may_retire: is_plain(&app_dir.join("bundled")) && is_plain(&app_dir.join(SKILLS)),
    };
    let failures = installer.run().unwrap_or_else(|error| vec![error.to_string()]);
    failures.into_iter().map(|failure| diagnostic(failure).at(app_dir.join(SKILLS))).collect()
}

struct Installer<'a> {
    bundle: &'a Bundle,
    app_dir: &'a Path,
    may_clean: bool,
    may_retire: bool,
}

impl Installer<'_> {
    /// Returns what went wrong with single skills.
    fn run(&self) -> io::Result<Vec<String>> {
        if self.bundle.skills.is_empty() {
            return Ok(Vec::new());
        }
        let (skills, manifest_path) = (self.app_dir.join(SKILLS), self.app_dir.join(MANIFEST));
        let _lock = disk::lock(&manifest_path)?;
        let stored = read_json(&manifest_path, Code::StorageFailed, &Limits::default())
            .map_err(io::Error::other)?;
        let mut manifest = stored.unwrap_or(Manifest { version: VERSION, ..Manifest::default() });
        if manifest.version != VERSION {
            return Err(io::Error::other(format!(
                "the manifest has the unknown version {}",
                manifest.version
            )));
        }
        let digests: Vec<String> = self.bundle.skills.iter().map(BundledSkill::digest).collect();
        let mut is_new = false;
        for (skill, digest) in self.bundle.skills.iter().zip(&digests) {
            is_new |=
                manifest.releases.entry(skill.folder.clone()).or_default().insert(digest.clone());
        }
        // First, so that a crash never leaves a folder that cannot be proved ours.
        if is_new {
            disk::store(&manifest_path, &manifest)?;
        }
        let released: BTreeSet<_> =
            manifest.releases.values().flatten().chain(&self.bundle.earlier_digests).collect();
        let is_ours = |path: &Path| {
            BundledSkill::digest_at(path).is_some_and(|digest| released.contains(&digest))
        };

        let mut failures = Vec::new();
        for (skill, digest) in self.bundle.skills.iter().zip(digests) {
            let place = skills.join(&skill.folder);
            let installed = if BundledSkill::digest_at(&place) == Some(digest) {
                Ok(())
            } else if place.symlink_metadata().is_err() || is_ours(&place) {
                skill.install(&skills)
            } else {
                Err(io::Error::other("it was edited, so it is kept and not updated"))
            };
            let old_copy = self.app_dir.join("skills").join(&skill.folder);
            let cleaned = installed
                .and_then(|()| if self.may_clean { remove_if(&old_copy, is_ours) } else { Ok(()) });
            if let Err(error) = cleaned {
                failures.push(format!("`{}`: {error}", skill.folder));
            }
        }
        for folder in manifest.releases.keys() {
            let is_retired = self.bundle.skills.iter().all(|skill| skill.folder != *folder);
            if is_retired && self.may_retire {
                remove_if(&skills.join(folder), is_ours)?;
            }
        }
        Ok(failures)
    }
}

/// Moves the folder aside and checks it again, so that a write in between is never lost.
fn remove_if(folder: &Path, is_ours: impl Fn(&Path) -> bool) -> io::Result<()> {
    let (true, Some(parent), Some(name)) = (is_ours(folder), folder.parent(), folder.file_name())
    else {
        return Ok(());
    };
    let aside = tempfile::tempdir_in(parent)?;
    let moved = aside.path().join(name);
    fs::rename(folder, &moved)?;
    if is_ours(&moved) {
        return aside.close();
    }
    let kept = aside.keep();
    fs::rename(&moved, folder).and_then(|()| fs::remove_dir(kept))
}

impl BundledSkill {
    /// The digest of a folder on disk. `None` if it holds what no release does: a link, an empty folder,
    /// or far too much.
    fn digest_at(path: &Path) -> Option<String> {
        const MAX_FILES: usize = 4096;
        if !path.symlink_metadata().ok()?.is_dir() {
            return None;
        }
        let mut limits = Limits::default();
        limits.file.file_bytes = 64 << 20;
        let mut skill =
            Self { folder: path.file_name()?.to_str()?.to_owned(), files: BTreeMap::new() };
        let mut folders = vec![String::new()];
        while let Some(folder) = folders.pop() {
            let mut entries = fs::read_dir(path.join(&folder)).ok()?.peekable();
            entries.peek()?;
            for entry in entries {
                let entry = entry.ok()?;
                let inside = format!("{folder}{}", entry.file_name().to_str()?);
                let kind = entry.file_type().ok()?;
                if skill.files.len() + folders.len() >= MAX_FILES
                    || !(kind.is_dir() || kind.is_file())
                {
                    return None;
                } else if kind.is_dir() {
                    folders.push(inside + "/");
                } else {
                    skill.files.insert(inside, read_file(&entry.path(), &limits).ok()??.into());
                }
            }
        }
        Some(skill.digest())
    }

    /// Writes the folder beside its place, then moves it there.
    fn install(&self, skills: &Path) -> io::Result<()> {
        let is_inside = |path: &str| {
            Path::new(path).components().all(|part| matches!(part, Component::Normal(_)))
        };
        let is_one_name = Path::new(&self.folder).components().count() == 1;
        if !is_one_name || !self.files.keys().chain([&self.folder]).all(|path| is_inside(path)) {
            return Err(io::Error::other("a path leaves the skill's folder"));
        }
        fs::create_dir_all(skills)?;
        let staging = tempfile::tempdir_in(skills)?;
        let (staged, place) = (staging.path().join("new"), skills.join(&self.folder));
        for (path, bytes) in &self.files {
            let file = staged.join(path);
            fs::create_dir_all(file.parent().unwrap_or(&staged))?;
            fs::write(&file, bytes)?;
            if bytes.starts_with(b"#!") {
                disk::make_executable(&file)?;
            }
        }
        if place.exists() {
            if disk::swap_folders(&staged, &place).is_ok() {
                return Ok(());
            }
            fs::rename(&place, staging.path().join("old"))?;
        }
        fs::rename(staged, place)
    }
}
