//! Paths, judged by their text alone. Nothing here asks the disk.

use std::borrow::Cow;
use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

/// The conventions by which a system writes paths.
///
/// It is a value, and no `cfg`, so that the rules for Windows are tested on every system.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum PathStyle {
    /// Only `/` separates, and every other character is part of a name.
    Unix,
    /// `\` separates too, a path may begin with a drive, and one file has several spellings.
    Windows,
}

impl PathStyle {
    /// The style of the system that this program was built for.
    pub const NATIVE: Self = if cfg!(windows) { Self::Windows } else { Self::Unix };

    /// The path with `/` between its parts.
    pub fn with_forward_slashes(self, path: Cow<'_, str>) -> Cow<'_, str> {
        match self {
            Self::Windows if path.contains('\\') => path.replace('\\', "/").into(),
            _ => path,
        }
    }

    /// The plain spelling of the file that the system opens for this path.
    ///
    /// Windows opens `.env` for `.env.`, `.env ` and `.env::$DATA`, and `C:/x` for `\\?\C:\x`. A
    /// rule about the first must hold for all of them.
    pub fn plain_spelling(self, path: &str) -> Cow<'_, str> {
        if self == Self::Unix {
            return path.into();
        }
        let path = self.with_forward_slashes(path.into());
        let path = match path.strip_prefix("//?/").or_else(|| path.strip_prefix("//./")) {
            Some(rest) => {
                rest.strip_prefix("UNC/").map_or(rest.to_owned(), |unc| format!("//{unc}"))
            }
            None => path.into_owned(),
        };
        let (drive, rest) = path.split_at(if starts_with_drive(&path) { 2 } else { 0 });
        let parts: Vec<&str> = rest.split('/').map(plain_windows_name).collect();
        [drive, &parts.join("/")].concat().into()
    }

    /// What Git Bash takes the path for, if that is another: `C:/x` for `/c/x`.
    pub fn in_git_bash(self, path: &str) -> Option<String> {
        match path.as_bytes() {
            [b'/', drive] | [b'/', drive, b'/', ..]
                if self == Self::Windows && drive.is_ascii_alphabetic() =>
            {
                let drive = char::from(drive.to_ascii_uppercase());
                Some(format!("{drive}:/{}", path.get(3..).unwrap_or_default()))
            }
            _ => None,
        }
    }
}

/// One part of a Windows path, without the name of a stream and the dots and spaces at its end.
fn plain_windows_name(name: &str) -> &str {
    let file = name.split(':').next().unwrap_or(name);
    match file.trim_end_matches(['.', ' ']) {
        // `.` and `..` mean what they do everywhere.
        "" => file.trim_end_matches(' '),
        plain => plain,
    }
}

fn starts_with_drive(path: &str) -> bool {
    matches!(path.as_bytes(), [drive, b':', ..] if drive.is_ascii_alphabetic())
}

/// A path of this system, with `/` between its parts. Every shell takes those, and bash would take
/// the backslashes of Windows for escapes.
pub fn to_forward_slashes(path: &Path) -> Cow<'_, str> {
    PathStyle::NATIVE.with_forward_slashes(path.to_string_lossy())
}

/// Whether the text is an absolute path on Unix or on Windows. A model may work on another system
/// than its host.
pub fn is_absolute_anywhere(path: &str) -> bool {
    path.starts_with('/') || (starts_with_drive(path) && path[2..].starts_with(['/', '\\']))
}

/// Whether a relative path only ever goes down, on any system.
pub fn is_plain_path(path: &str) -> bool {
    !starts_with_drive(path)
        && !path.contains(|c: char| c == '\\' || c.is_control())
        && path.split('/').all(|part| !matches!(part, "" | "." | ".."))
}

/// The path from `base`, or from `home` if its first part is `~`. `None` if it needs a home folder
/// and there is none.
pub fn join_or_expand_home(base: &Path, path: &Path, home: Option<&Path>) -> Option<PathBuf> {
    match path.strip_prefix("~") {
        Ok(rest) => Some(home?.components().chain(rest.components()).collect()),
        Err(_) => Some(base.join(path)),
    }
}

/// The path with `.` and `..` worked out by name, without following links.
pub fn normalize(path: &Path) -> PathBuf {
    let mut normal = PathBuf::with_capacity(path.as_os_str().len());
    for part in path.components() {
        push_by_name(&mut normal, part);
    }
    normal
}

/// Takes one step along a path: `..` removes the last part, and `.` does nothing.
pub fn push_by_name(path: &mut PathBuf, part: Component<'_>) {
    match part {
        Component::CurDir => {}
        Component::ParentDir => _ = path.pop(),
        _ => path.push(part),
    }
}

/// Whether an entry of this name in a skill's folder is part of the skill. Dot-files are not, nor
/// is what running its scripts leaves behind, or each run would make another version.
pub fn is_resource(name: &OsStr) -> bool {
    !name.as_encoded_bytes().starts_with(b".")
        && !["node_modules", "venv", "__pycache__"].iter().any(|skipped| name == *skipped)
}
