//! Ranks skills by meaning as well as by words, with a sentence-transformer that runs in this process.
//!
//! ```no_run
//! use skill_embed::skill_search::{Cache, Query, Ranker};
//! use skill_embed::{Hybrid, ModelSource, Options};
//!
//! let mut options = Options::new(ModelSource::Folder("/models/all-MiniLM-L6-v2".into()));
//! options.cache = Some(Cache::new("/var/cache/my-agent"));
//! let ranker = Hybrid::new(options);
//!
//! # let skills = Vec::new();
//! ranker.update(&skills, &|_| None);
//! // Words answer at once. Meaning joins in when the descriptions have been embedded.
//! ranker.wait();
//! for diagnostic in ranker.status().diagnostics {
//!     eprintln!("{diagnostic}");
//! }
//! let hits = ranker.search(&Query::new("will I need an umbrella tomorrow?"));
//! ```
//!
//! A host of `agent-core` needs none of this: it turns on that crate's `embed` feature, and names a
//! model in the settings. Nothing here knows of sessions.

mod error;
mod files;
#[cfg(feature = "hub")]
mod hub;
mod hybrid;
mod model;
mod options;
mod stored;
mod table;
mod tokens;
mod vector;
mod worker;

pub use error::Error;
#[cfg(feature = "hub")]
pub use hub::Hub;
pub use hybrid::Hybrid;
pub use model::Model;
pub use options::{ModelSource, Options};
pub use skill_search;
pub use vector::Vector;
