//! What one session has been told about skills, and what to tell it next.
//!
//! ```
//! use discovery_tracker::{Touch, Tracker, Workspace};
//! use discovery_tracker::skill_types::{Catalog, Location, SkillInfo, SkillScope};
//!
//! let file = Location::File("/app/.agents/skills/proto/SKILL.md".into());
//! let mut proto = SkillInfo::new("proto".parse()?, "Style for protobuf", SkillScope::Repo, file);
//! proto.fields.paths = vec!["*.proto".into()];
//!
//! let mut tracker = Tracker::new(Catalog::from_iter([proto]), Workspace::at("/app"));
//! assert!(tracker.is_pending("proto"));
//! assert!(tracker.next_announcement().is_none());
//!
//! tracker.activate_for_paths(&[Touch::file("api/user.proto")]);
//! let update = tracker.next_announcement().unwrap();
//! assert!(update.reminder.unwrap().contains("- proto: Style for protobuf"));
//! assert!(tracker.next_announcement().is_none(), "a skill is announced once");
//! # Ok::<(), skill_types::InvalidName>(())
//! ```
//!
//! A [`Tracker`] is a pure state machine: it opens no file and reads no clock, and equal state
//! gives equal bytes.

mod announced;
mod budget;
mod catalogs;
mod context;
mod description;
mod gate;
mod listing;
mod model_access;
mod pattern;
mod prepared;
mod report;
mod sketch;
mod state;
mod tracker;
mod workspace;

pub use budget::Budget;
pub use catalogs::{Catalogs, Filter};
pub use context::TextHash;
pub use description::describe;
pub use model_access::ModelAccess;
pub use prepared::PreparedCatalog;
pub use report::{Detail, ListingReport, SkillUpdateEffects};
pub use skill_types;
pub use state::TrackerState;
pub use tracker::Tracker;
pub use workspace::{Touch, Workspace};
