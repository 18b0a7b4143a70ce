//! The skills that ship with a host.

pub(crate) mod install;

use std::borrow::Cow;
use std::collections::BTreeMap;

/// What to do about the skills that ship with the host.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub enum Bundled {
    /// Load what is installed, and change nothing.
    #[default]
    Installed,
    /// Install these, clean up after earlier releases, and load them.
    Install(Bundle),
    /// Load none, and change nothing.
    Off,
}

/// The skills that ship with this release of the host.
#[derive(Clone, Debug, Default)]
pub struct Bundle {
    /// The skills.
    pub skills: Vec<BundledSkill>,
    /// The [digests](BundledSkill::digest) of skills that earlier releases unpacked among the
    /// user's own. Releases that were installed through Skillgate are remembered without this.
    pub earlier_digests: Vec<String>,
}

impl Bundle {
    /// A bundle of these skills, with no earlier copies to clean up.
    pub fn new(skills: impl IntoIterator<Item = BundledSkill>) -> Self {
        Self { skills: Vec::from_iter(skills), earlier_digests: Vec::new() }
    }
}

/// One skill's folder, compiled into the host.
#[derive(Clone, Debug)]
pub struct BundledSkill {
    folder: String,
    files: BTreeMap<String, Cow<'static, [u8]>>,
}

impl BundledSkill {
    /// A skill with its `SKILL.md`.
    pub fn new(folder: &str, skill_md: impl Into<Cow<'static, [u8]>>) -> Self {
        Self { folder: folder.to_owned(), files: BTreeMap::new() }.with_file("SKILL.md", skill_md)
    }

    /// Adds a file, with `/` between the parts of its path. One that starts with `#!` is installed
    /// as executable.
    #[must_use]
    pub fn with_file(mut self, path: &str, bytes: impl Into<Cow<'static, [u8]>>) -> Self {
        self.files.insert(path.to_owned(), bytes.into());
        self
    }

    /// SHA-256 over the folder's name and its files' paths and bytes, in hexadecimal.
    pub fn digest(&self) -> String {
        let mut digest = skill_support::digest::Digest::default();
        digest.add(&self.folder);
        for (path, bytes) in &self.files {
            digest.add(path);
            digest.add(bytes);
        }
        digest.finish()
    }
}
