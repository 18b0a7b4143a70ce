//! A description for a skill that has none.

use skill_support::text::{one_line, truncate};

use crate::block::outside_code;
use crate::limits::LOOKAHEAD;

const MAX_SUMMARY_BYTES: usize = 1024;

/// The body's first prose paragraph, else its first heading or list item, on one line.
pub(crate) fn summarize(body: &str) -> String {
    let mut paragraph = String::new();
    let mut fallback = None;
    let mut in_comment = false;
    let mut in_open_fence = false;
    for (_, line) in outside_code(truncate(body, LOOKAHEAD)) {
        let line = line.trim().trim_start_matches(['>', ' ']);
        in_comment |= line.starts_with("<!--");
        let is_fence = line.starts_with("```") || line.starts_with("~~~");
        in_open_fence ^= is_fence;
        let is_hidden = in_comment || in_open_fence || is_fence;
        in_comment &= !line.contains("-->");
        let is_marked =
            line.starts_with('#') || ["- ", "* ", "+ "].iter().any(|m| line.starts_with(m));
        let is_markup = line.starts_with(['|', '<', '!']) || line.starts_with("[![");
        if !is_hidden && !is_marked && !is_markup && line.contains(char::is_alphanumeric) {
            paragraph.extend([line, " "]);
        } else if !paragraph.is_empty() {
            break;
        } else if is_marked && !is_hidden {
            fallback.get_or_insert(line.trim_start_matches(['#', '-', '*', '+', ' ']));
        }
    }
    let text = if paragraph.is_empty() { fallback.unwrap_or_default() } else { &paragraph };
    truncate(&one_line(text), MAX_SUMMARY_BYTES).to_owned()
}
