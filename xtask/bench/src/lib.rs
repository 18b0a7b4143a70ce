//! What the timing and the memory benchmarks share.

pub mod samples;
pub mod timing;
pub mod users;
pub mod world;
