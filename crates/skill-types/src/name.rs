//! Skill names, in the one form in which they are compared.

use std::borrow::{Borrow, Cow};
use std::fmt;
use std::str::FromStr;

use compact_str::{CompactString, format_compact};
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A name such as `deploy`, `ops:dump` or `pkg/api:deploy`.
///
/// Each part is lower-case letters and digits with single hyphens between them, so a name is safe
/// to write into any message.
///
/// ```
/// use skill_types::SkillName;
///
/// assert_eq!(SkillName::from_title("CI/CD Helper")?, "ci-cd-helper");
/// assert_eq!(SkillName::from_title("C++ and C#")?, "c-plus-plus-and-c-sharp");
/// assert_eq!("Kit:Code_Review".parse::<SkillName>()?, "kit:code-review");
/// # Ok::<(), skill_types::InvalidName>(())
/// ```
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema), schemars(with = "String"))]
#[serde(try_from = "String")]
pub struct SkillName(CompactString);

/// Text that holds no usable name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a skill name: each part needs a letter or a digit")]
pub struct InvalidName(String);

impl SkillName {
    /// Makes an unqualified name of any text: each run of other characters becomes one hyphen.
    /// A `+` or `#` that ends a word is spelled out, since it tells one language from another.
    ///
    /// # Errors
    ///
    /// If the text has no letter and no digit.
    pub fn from_title(title: &str) -> Result<Self, InvalidName> {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit();
        let mut after_word = false;
        let already_normal = title.bytes().all(|byte| {
            let fits = is_plain(byte) || (byte == b'-' && after_word);
            after_word = byte != b'-';
            fits
        });
        if already_normal && after_word {
            return Ok(Self(title.into()));
        }
        let mut name = CompactString::default();
        let mut gap = false;
        // macOS stores folder names decomposed, and people type them composed.
        for c in with_signs_spelled_out(title).chars().flat_map(char::to_lowercase).nfc() {
            // Some fillers and marks that draw nothing count as letters.
            let is_part = c.is_alphanumeric() || (!gap && !name.is_empty() && is_combining_mark(c));
            if is_part && !crate::text::is_invisible(c) {
                if gap && !name.is_empty() {
                    name.push('-');
                }
                name.push(c);
                gap = false;
            } else {
                gap = true;
            }
        }
        if name.is_empty() { Err(InvalidName(title.to_owned())) } else { Ok(Self(name)) }
    }

    /// This name inside a namespace: `namespace:name`.
    pub fn under(&self, namespace: &SkillName) -> Self {
        Self(format_compact!("{namespace}:{self}"))
    }

    /// This name with a number after it, as in `name-2`.
    #[must_use]
    pub fn numbered(&self, number: usize) -> Self {
        Self(format_compact!("{self}-{number}"))
    }

    /// This name qualified by folders, as in `pkg/api:name`. Folders without a letter or a digit
    /// are left out.
    pub fn under_folders<'a>(&self, folders: impl IntoIterator<Item = &'a str>) -> Self {
        let parts: Vec<_> =
            folders.into_iter().filter_map(|part| Some(Self::from_title(part).ok()?.0)).collect();
        if parts.is_empty() { self.clone() } else { self.under(&Self(parts.join("/").into())) }
    }

    /// The last part, without any qualifier.
    pub fn bare(&self) -> &str {
        self.0.rsplit(':').next().unwrap_or_default()
    }

    /// The whole name.
    pub fn as_str(&self) -> &str {
        &self.0
    }
}

fn with_signs_spelled_out(title: &str) -> Cow<'_, str> {
    if !title.contains(['+', '#']) {
        return title.into();
    }
    let (mut spelled, mut is_in_word) = (String::new(), false);
    for (at, c) in title.char_indices() {
        let (before, after) = (&title[..at], &title[at + c.len_utf8()..]);
        // `c++17` counts, and `issue#12` and `a+b` do not.
        let ends_word =
            is_in_word && (before.ends_with('+') || !after.starts_with(char::is_alphanumeric));
        match c {
            '+' if ends_word => spelled.push_str("-plus-"),
            '#' if ends_word => spelled.push_str("-sharp-"),
            _ => {
                spelled.push(c);
                is_in_word = c.is_alphanumeric();
            }
        }
    }
    spelled.into()
}

/// Reads a name as someone typed it, keeping its qualifiers.
impl FromStr for SkillName {
    type Err = InvalidName;

    fn from_str(typed: &str) -> Result<Self, InvalidName> {
        let invalid = |_| InvalidName(typed.to_owned());
        let Some((qualifiers, bare)) = typed.rsplit_once(':') else {
            return Self::from_title(typed);
        };
        let mut name = CompactString::default();
        for qualifier in qualifiers.split(':') {
            for folder in qualifier.split('/') {
                name.push_str(&Self::from_title(folder).map_err(invalid)?.0);
                name.push('/');
            }
            name.pop();
            name.push(':');
        }
        name.push_str(&Self::from_title(bare).map_err(invalid)?.0);
        Ok(Self(name))
    }
}

impl TryFrom<String> for SkillName {
    type Error = InvalidName;

    fn try_from(typed: String) -> Result<Self, InvalidName> {
        typed.parse()
    }
}

impl From<crate::SkillScope> for SkillName {
    fn from(scope: crate::SkillScope) -> Self {
        Self(scope.as_str().into())
    }
}

impl Borrow<str> for SkillName {
    fn borrow(&self) -> &str {
        &self.0
    }
}

impl AsRef<str> for SkillName {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

impl PartialEq<&str> for SkillName {
    fn eq(&self, other: &&str) -> bool {
        self.0 == *other
    }
}

impl fmt::Display for SkillName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&self.0)
    }
}

impl fmt::Debug for SkillName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.0, f)
    }
}
