//! Finds skills by scope and trust: in the project, the home folder, managed folders and plugins.
//!
//! ```
//! use skill_discovery::{Config, Trust, discover};
//!
//! let project = tempfile::tempdir()?;
//! let folder = project.path().join(".agents/skills/deploy");
//! std::fs::create_dir_all(&folder)?;
//! std::fs::write(folder.join("SKILL.md"), "---\ndescription: Ship it\n---\nRun make.")?;
//!
//! // `Config::from_env("myagent")` would add the real home folder.
//! let mut config = Config::new("myagent", project.path());
//! let scan = discover(config.clone());
//! assert!(scan.catalog.skills().is_empty(), "a project is untrusted by default");
//! assert_eq!(scan.withheld.len(), 1);
//!
//! config.trust = Trust::Granted;
//! assert_eq!(discover(config).catalog.get("deploy").unwrap().description, "Ship it");
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! [`discover`] scans once. A [`Discovery`] keeps what it found and reads again only what changed;
//! with the `watch` feature, a `Watcher` tells it what did. Nothing here fails as a whole: each
//! problem is a diagnostic in the [`Scan`], beside the skills that loaded.

mod bundled;
mod config;
mod discovery;
mod disk;
mod duplicates;
mod file;
mod fingerprint;
mod forest;
mod gitignore;
mod inspect;
mod layout;
mod limits;
mod named_paths;
mod nested;
mod not_loaded;
mod plugin;
mod programs;
mod project;
mod resources;
mod root;
mod scan;
mod settings_file;
mod trust;
mod trust_file;
mod unloaded;
mod vendor;
mod visit;
mod walk;
#[cfg(feature = "watch")]
mod watch;

pub use bundled::{Bundle, Bundled, BundledSkill};
pub use config::{Config, Trust};
pub use discovery::{Discovery, discover, read_settings};
pub use file::{SkillFile, hiding_policy, read_file, read_skill_file};
pub use fingerprint::Fingerprint;
pub use inspect::scan_path;
pub use layout::StateSetting;
pub use limits::Limits;
pub use nested::{NestedRoots, NestedScan};
pub use not_loaded::{NotLoaded, Unloaded};
pub use plugin::Plugin;
pub use programs::Programs;
pub use project::Project;
pub use resources::{Resource, Resources, list_skill_files, own_place};
pub use scan::Scan;
pub use skill_parse;
pub use skill_types;
pub use skill_types::settings::Settings;
pub use trust::{ReviewedSkill, TrustStore};
pub use trust_file::Approval;
pub use unloaded::UnreadVendor;
pub use vendor::table::Vendor;
pub use vendor::{Restrictions, VendorRules};
#[cfg(feature = "watch")]
pub use watch::{Changes, WatchHandle, Watcher};
