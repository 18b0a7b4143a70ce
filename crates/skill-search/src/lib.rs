//! Ranks skills against a request, with no model, download or service.
//!
//! ```
//! use std::sync::Arc;
//!
//! use skill_search::{Index, Query, Ranker};
//! use skill_search::skill_types::{Location, SkillInfo, SkillScope};
//!
//! let mut skills = Vec::new();
//! for (name, description) in [
//!     ("tls", "Issues and rotates TLS certificates"),
//!     ("release", "Tags a release and writes its changelog"),
//! ] {
//!     let file = Location::File(format!("skills/{name}/SKILL.md").into());
//!     skills.push(Arc::new(SkillInfo::new(name.parse()?, description, SkillScope::Repo, file)));
//! }
//!
//! // The closure supplies each skill's body. Without bodies, the frontmatter is searched.
//! let index = Index::of(&skills, &|_| None);
//!
//! let hits = index.search(&Query::new("rotate a certificate"));
//! assert_eq!(hits[0].skill.name, "tls");
//!
//! // A suggestion comes only when a skill is really relevant.
//! assert_eq!(index.suggest(&Query::new("the certificate needs rotating")).len(), 1);
//! assert!(index.suggest(&Query::new("thanks, go on")).is_empty());
//! # Ok::<(), skill_types::InvalidName>(())
//! ```
//!
//! [`Index`] is the built-in [`Ranker`]. A host can put its own behind that trait, and
//! `skill-embed` adds sentence embeddings. Nothing here knows of sessions, or opens any file but
//! those of a [`Cache`].

mod builder;
mod cache;
mod index;
mod pairs;
mod rank;
mod ranker;
mod request;
mod segment;
mod shard;
mod suggest;
mod topic;
mod words;

pub use cache::{Cache, Pack};
pub use index::Index;
pub use ranker::{Hit, Query, Ranker, ReadBody, Similarity, Status, Step, Work};
pub use skill_types;
