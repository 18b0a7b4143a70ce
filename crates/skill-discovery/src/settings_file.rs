//! Reads one `settings.toml` from the disk.

use std::path::Path;

use skill_parse::{SettingsOwner, parse_settings, parse_settings_restrictions};
use skill_types::settings::Settings;
use skill_types::{Code, Diagnostic, Visibility};

use crate::Limits;
use crate::file::{read_file, read_oversized};

/// The settings in a file. A missing file has the defaults.
pub(crate) fn read(
    path: &Path,
    owner: SettingsOwner,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Settings {
    match read_file(path, limits) {
        Ok(None) => Settings::default(),
        Ok(Some(bytes)) => {
            let (settings, mistakes) = parse_settings(&skill_parse::decode(&bytes), owner);
            diagnostics.extend(mistakes.into_iter().map(|mistake| mistake.at(path)));
            settings
        }
        Err(unreadable) => {
            let settings = restrictions_of_unread(path, &unreadable);
            diagnostics.push(unreadable);
            settings
        }
    }
}

/// What still holds of a file that is too large or cannot be opened.
fn restrictions_of_unread(path: &Path, why: &Diagnostic) -> Settings {
    if let Some(text) = read_oversized(path, why) {
        return parse_settings_restrictions(&text);
    }
    let mut settings = Settings::default();
    // It may hide any skill, so all are hidden from the model.
    if why.code != Code::NotRegularFile {
        settings.restrict("*".parse().map(|all| (all, Visibility::ManualOnly)));
    }
    settings
}
