//! The plugins that Grok Build and Gemini CLI keep as folders at home.

use std::path::Path;

use serde_json::Value;
use skill_support::path::to_forward_slashes;
use skill_support::text::matches_wildcard;
use skill_types::{Code, Diagnostic};

use super::Plugin;
use crate::Limits;
use crate::file::{is_skipped, read_json};
use crate::vendor::table::VendorSpec;

/// Gemini CLI keeps this beside its extensions. It has for each a list of patterns for working
/// directories, where one with `!` turns it off, and the last that matches decides.
pub(crate) const ENABLEMENT: &str = "extension-enablement.json";

/// Each folder in `folder` as a plugin, in order of name. `switched_off` has some that are not enabled,
/// by their folders' names or their manifests'.
pub(crate) fn plugins_in(
    folder: &Path,
    vendor: &VendorSpec,
    switched_off: &[String],
    cwd: &Path,
    limits: &Limits,
    diagnostics: &mut Vec<Diagnostic>,
) -> Vec<Plugin> {
    let entries = std::fs::read_dir(folder).into_iter().flatten().flatten().take(limits.entries);
    let mut names: Vec<_> = entries.map(|entry| entry.file_name()).collect();
    names.retain(|name| !is_skipped(name) && folder.join(name).is_dir());
    names.sort();
    if names.is_empty() {
        return Vec::new();
    }
    let enablement = read_json::<Value>(&folder.join(ENABLEMENT), Code::InvalidSettings, limits);
    diagnostics.extend(enablement.as_ref().err().cloned());
    let cwd = format!("{}/", to_forward_slashes(cwd).trim_end_matches('/'));
    let plugin = |folder_name: std::ffi::OsString| {
        let mut plugin =
            Plugin { manifest: vendor.manifest, ..Plugin::trusted(folder.join(&folder_name)) };
        let folder_name = folder_name.to_string_lossy().into_owned();
        let name = name_in_manifest(&plugin, limits).unwrap_or_else(|| folder_name.clone());
        let is_on = |name: &String| {
            let is_enabled_here = match &enablement {
                Ok(Some(enablement)) => is_enabled(&enablement[name]["overrides"], &cwd),
                Ok(None) => true,
                // Which of them it turns off is unknown.
                Err(_) => false,
            };
            is_enabled_here && !switched_off.iter().any(|off| off.eq_ignore_ascii_case(name))
        };
        plugin.enabled = is_on(&name) && is_on(&folder_name);
        plugin.name = Some(name);
        plugin
    };
    names.into_iter().map(plugin).collect()
}

/// A manifest that is broken is reported when the plugin is read.
fn name_in_manifest(plugin: &Plugin, limits: &Limits) -> Option<String> {
    let file = plugin.path.join(plugin.manifest_in(&plugin.path));
    read_json::<super::Manifest>(&file, Code::InvalidPlugin, limits).ok()??.name
}

fn is_enabled(overrides: &Value, cwd: &str) -> bool {
    let mut patterns = overrides.as_array().into_iter().flatten().filter_map(Value::as_str);
    let last = patterns.rfind(|pattern| matches_wildcard(pattern.trim_start_matches('!'), cwd));
    last.is_none_or(|pattern| !pattern.starts_with('!'))
}
