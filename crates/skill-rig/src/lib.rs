#![doc = include_str!("../README.md")]

mod builder;
mod history;
mod hook;
mod skills;

pub use agent_core;
pub use builder::WithSkills;
pub use skills::Skills;
