//! Reads what a skill needs of the system, in the forms that other agents have set.

use std::sync::LazyLock;

use memchr::memmem::Finder;
use serde_json::Value;
use skill_types::{ExtraFields, OperatingSystem, Requirements};

/// OpenClaw keeps its keys in `metadata`, under its name or an earlier one.
const OPENCLAW: [&str; 3] = ["openclaw", "clawdbot", "moltbot"];

/// False for nearly every frontmatter, whose unknown keys then need not be parsed yet.
pub(crate) fn may_be_in(frontmatter: &str) -> bool {
    static WORDS: LazyLock<[Finder<'_>; 5]> = LazyLock::new(|| {
        ["platforms", "requires", "openclaw", "clawdbot", "moltbot"].map(Finder::new)
    });
    WORDS.iter().any(|word| word.find(frontmatter.as_bytes()).is_some())
}

pub(crate) fn read(extras: &ExtraFields) -> Option<Box<Requirements>> {
    let openclaw = OPENCLAW.iter().find_map(|name| extras.metadata.get(*name)?.as_object());
    let is_always_on = openclaw.is_some_and(|it| it.get("always") == Some(&Value::Bool(true)));
    let mut places =
        [Some(&extras.unknown), Some(&extras.metadata), openclaw].into_iter().flatten();
    let systems = [extras.unknown.get("platforms"), openclaw.and_then(|it| it.get("os"))];

    let mut requirements = Requirements::default();
    requirements.systems = systems.into_iter().flatten().find_map(as_systems).unwrap_or_default();
    if let Some(requires) =
        places.find_map(|it| it.get("requires")?.as_object()).filter(|_| !is_always_on)
    {
        let programs = |keys: &[&str]| {
            keys.iter().find_map(|key| requires.get(*key)).map(words).unwrap_or_default()
        };
        requirements.programs = programs(&["bins", "bin"]);
        requirements.any_program = programs(&["anyBins", "any_bins", "any-bins"]);
    }
    (requirements != Requirements::default()).then(|| requirements.into())
}

/// `None` if any entry is no system. Some authors list agents or app stores under `platforms`.
fn as_systems(value: &Value) -> Option<Vec<OperatingSystem>> {
    words(value).iter().map(|word| word.parse().ok()).collect()
}

fn words(value: &Value) -> Vec<String> {
    /// Each program is looked for in every folder of the `PATH`.
    const MAX_WORDS: usize = 64;
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    let words = items.iter().filter_map(Value::as_str).flat_map(|text| text.split([',', ' ']));
    words.filter(|word| !word.is_empty()).take(MAX_WORDS).map(str::to_owned).collect()
}
