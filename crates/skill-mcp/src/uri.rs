//! Relative paths inside URIs.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};
use skill_support::path::is_plain_path;

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

pub(crate) fn encode_segment(segment: &str) -> String {
    utf8_percent_encode(segment, RESERVED).to_string()
}

pub(crate) fn encode_path(path: &str) -> String {
    path.split('/').map(encode_segment).collect::<Vec<_>>().join("/")
}

/// The path that part of a URI spells, if it is [plain](is_plain_path).
pub(crate) fn decode_path(encoded: &str) -> Option<String> {
    let path = percent_decode_str(encoded).decode_utf8().ok()?;
    let keeps_its_parts = path.matches('/').count() == encoded.matches('/').count();
    (keeps_its_parts && is_plain_path(&path)).then(|| path.into_owned())
}
