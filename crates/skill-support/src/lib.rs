//! Plumbing that the crates of Skillgate share, so that each piece of it is written once.
//!
//! **Do not depend on this crate.** Its API changes whenever the other crates need it to. They
//! re-export the few types of it that their own signatures use.

pub mod digest;
pub mod fence;
#[cfg(feature = "fs")]
pub mod fs;
pub mod loose;
pub mod markdown;
pub mod net;
pub mod parallel;
pub mod path;
pub mod sync;
pub mod text;
pub mod unicode;
