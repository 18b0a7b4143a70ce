//! The vocabulary that every Skillgate crate shares, and the one resolver of skill names.
//!
//! ```
//! use skill_types::{Catalog, Location, SkillInfo, SkillScope};
//!
//! let deploy = |scope, path: &str| -> Result<SkillInfo, skill_types::InvalidName> {
//!     Ok(SkillInfo::new("Deploy".parse()?, "Ship it", scope, Location::File(path.into())))
//! };
//! let catalog = Catalog::from_iter([
//!     deploy(SkillScope::User, "/home/me/.agents/skills/deploy/SKILL.md")?,
//!     deploy(SkillScope::Repo, "/src/app/.agents/skills/deploy/SKILL.md")?,
//! ]);
//!
//! // The repository's skill wins the name, and the user's stays within reach.
//! assert_eq!(catalog.get("deploy").unwrap().scope, SkillScope::Repo);
//! assert_eq!(catalog.get("user:deploy").unwrap().scope, SkillScope::User);
//! assert_eq!(catalog.clashes().len(), 1);
//! # Ok::<(), skill_types::InvalidName>(())
//! ```
//!
//! Nothing here opens a file or reads YAML.

mod catalog;
mod diagnostic;
mod dialect;
mod fields;
mod hidden;
mod hook;
mod info;
mod location;
mod name;
mod name_pattern;
mod origin;
mod path_map;
mod path_pattern;
mod requirements;
mod resolve;
mod scope;
pub mod settings;
mod shell;
mod spelling;
mod spelling_clash;
mod states;
pub mod text;
mod tool_rule;

pub use catalog::Catalog;
pub use diagnostic::{Code, Diagnostic, Severity};
pub use dialect::Dialect;
pub use fields::{Context, Effort, ExtraFields, Extras, Repaired, SkillFields};
pub use hook::{Hook, HookAction, HookEvent, OnFailure};
pub use info::{Revision, SkillInfo, SkillKind, Visibility};
pub use location::Location;
pub use name::{InvalidName, SkillName};
pub use name_pattern::{InvalidNamePattern, NamePattern};
pub use origin::{Authority, Origin, PluginInfo};
pub use path_map::PathMap;
pub use path_pattern::{Anchor, InvalidPattern, PathPattern};
pub use requirements::{OperatingSystem, Requirements, UnknownSystem, Unmet};
pub use resolve::{Clash, ClashOutcome, Duplicate, NameSettings};
pub use scope::SkillScope;
pub use shell::Shell;
pub use skill_support::markdown::Snippet;
pub use skill_support::path::PathStyle;
pub use spelling::{Spelling, fold_case};
pub use states::SkillStates;
pub use tool_rule::{InvalidToolRule, ToolRule};
