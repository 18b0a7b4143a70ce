//! Tool rules: which calls a list of them covers as grants, and which it forbids as denials.

mod command;
mod denial;
mod grant;
mod list;
mod path;
mod resolved;
mod text;

pub(crate) use denial::{Denial, denial_in};
pub(crate) use grant::uncovered_part;
pub use list::RuleList;
pub(crate) use resolved::ResolvedAction;
