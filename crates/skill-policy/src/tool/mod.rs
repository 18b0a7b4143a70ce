//! What a tool call does.

mod action;
mod call;
mod known;
mod map;
mod patch;

pub(crate) use action::Line;
pub use action::{Action, Touched};
pub use call::ToolCall;
pub use known::Access;
pub(crate) use known::is_known_tool;
pub use map::ToolMap;
pub use patch::patched_paths;
