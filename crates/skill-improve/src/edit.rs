//! A change to a file's text, in the file's own encoding and line ends.

use std::path::{Path, PathBuf};
use std::time::Duration;

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use similar::{DiffTag, TextDiff};

use crate::write::{self, FileError};

/// A text file as it was at one moment.
#[derive(Clone, Debug)]
pub struct FileSnapshot {
    pub(crate) path: PathBuf,
    pub(crate) real_path: PathBuf,
    pub(crate) bytes: Vec<u8>,
    text: String,
}

/// A new version of a file, ready to be shown and then [applied](crate::History::apply).
#[derive(Clone, Debug)]
pub struct Edit {
    pub(crate) base: FileSnapshot,
    pub(crate) bytes: Vec<u8>,
    diff: String,
}

impl FileSnapshot {
    /// Reads a regular file of at most 4 MiB, in UTF-8 or UTF-16, through any links.
    ///
    /// # Errors
    ///
    /// If the file cannot be read, is too large, or is not text.
    pub fn read(path: &Path) -> Result<Self, FileError> {
        let real_path = write::existing_real_path(path)?;
        let bytes = write::read(&real_path)?;
        let (_, _, has_bad_bytes) = UTF_8.decode(&bytes);
        if has_bad_bytes {
            return Err(FileError::NotText(path.to_owned()));
        }
        let text = skill_parse::decode(&bytes).into_owned();
        Ok(Self { path: path.to_owned(), real_path, bytes, text })
    }

    /// The file's bytes.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Changes the file to `text`, which has `\n` line ends and no byte order mark.
    ///
    /// Lines that stay keep their bytes. A new line ends as the line before it does.
    pub fn edit(&self, text: &str) -> Edit {
        // Past the deadline the diff is still right, but longer than it need be.
        let diff =
            TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*self.text, text);
        let stored = UTF_8.decode(&self.bytes).0;
        let old_ends: Vec<&str> = line_ends(&stored).collect();
        let mut ends = vec![None; text.split_inclusive('\n').count()];
        for op in diff.ops().iter().filter(|op| op.tag() != DiffTag::Insert) {
            for (old, new) in op.old_range().zip(op.new_range()) {
                if let Some(end) = ends.get_mut(new) {
                    *end = old_ends.get(old).copied();
                }
            }
        }

        let mut restored = String::with_capacity(text.len() + ends.len());
        let mut end = old_ends.first().copied().unwrap_or("\n");
        for (line, own_end) in text.split_inclusive('\n').zip(ends) {
            end = own_end.unwrap_or(end);
            match line.strip_suffix('\n') {
                // After a lone `\r`, a lone `\n` would not count as a line.
                Some("") if restored.ends_with('\r') && end == "\n" => restored.push_str("\r\n"),
                Some(content) => restored.extend([content, end]),
                None => restored.push_str(line),
            }
        }
        let name = self.path.to_string_lossy();
        let diff = diff.unified_diff().header(&name, &name).to_string();
        Edit { base: self.clone(), bytes: self.encode(&restored), diff }
    }

    fn encode(&self, text: &str) -> Vec<u8> {
        let (encoding, mark) = Encoding::for_bom(&self.bytes).unwrap_or((UTF_8, 0));
        let mut bytes = self.bytes[..mark].to_vec();
        // encoding_rs reads UTF-16, but does not write it.
        if encoding == UTF_16LE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_le_bytes));
        } else if encoding == UTF_16BE {
            bytes.extend(text.encode_utf16().flat_map(u16::to_be_bytes));
        } else {
            bytes.extend(text.as_bytes());
        }
        bytes
    }
}

impl Edit {
    /// The file, by the path under which it was read.
    pub fn path(&self) -> &Path {
        &self.base.path
    }

    /// The change as a unified diff. It quotes the file: filter it before it reaches a terminal.
    pub fn diff(&self) -> &str {
        &self.diff
    }
}

fn line_ends(text: &str) -> impl Iterator<Item = &str> {
    text.match_indices(['\r', '\n']).filter_map(|(at, end)| match end {
        "\r" if text[at..].starts_with("\r\n") => Some("\r\n"),
        "\n" if text[..at].ends_with('\r') => None,
        end => Some(end),
    })
}
