//! Reads the trigger tests in a skill's folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde_json::Value;
use serde_json::value::RawValue;
use skill_discovery::{Limits, read_file};
use skill_types::{Code, Diagnostic, Severity, SkillInfo, SkillKind, SkillName};

/// Besides the skill's own.
const FOLDERS: [&str; 4] = ["evals", "eval", "tests", "test"];
const LIST_KEYS: [&str; 4] = ["evals", "cases", "queries", "tests"];
const FLAG_KEYS: [&str; 3] = ["should_trigger", "shouldTrigger", "should-trigger"];
const REQUEST_KEYS: [&str; 3] = ["query", "prompt", "question"];

/// One request, and whether it is meant for the skill.
pub(crate) struct Case {
    pub(crate) query: String,
    pub(crate) should_trigger: bool,
}

#[derive(Default)]
pub(crate) struct Cases {
    pub(crate) cases: Vec<Case>,
    /// Files and entries that are broken.
    pub(crate) mistakes: Vec<Diagnostic>,
    /// Those that are sound JSON in another shape, which may well be meant for another tool.
    pub(crate) unknown: Vec<Diagnostic>,
}

/// Reads `evals/evals.json`, and any other JSON file that has a `should_trigger`.
pub(crate) fn read(skill: &SkillInfo, limits: &Limits) -> Cases {
    let mut all = Cases::default();
    let file = skill.location.file().filter(|_| skill.kind == SkillKind::Skill);
    for path in file.and_then(Path::parent).map(json_files).unwrap_or_default() {
        let is_by_name = path.file_stem().is_some_and(|it| it.eq_ignore_ascii_case("evals"));
        match read_file(&path, limits) {
            Ok(bytes) => {
                let text = skill_parse::decode(bytes.as_deref().unwrap_or_default());
                if is_by_name || FLAG_KEYS.iter().any(|key| text.contains(&format!("\"{key}\""))) {
                    all.add_file(&text, &path, skill);
                }
            }
            Err(diagnostic) if is_by_name => all.mistakes.push(diagnostic),
            Err(_) => {}
        }
    }
    all
}

fn json_files(folder: &Path) -> Vec<PathBuf> {
    let entries =
        |folder: &Path| folder.read_dir().into_iter().flatten().flatten().map(|it| it.path());
    let mut files = Vec::new();
    for path in entries(folder) {
        if FOLDERS
            .iter()
            .any(|name| path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(name)))
        {
            files.extend(entries(&path));
        }
        files.push(path);
    }
    files.retain(|path| path.extension().is_some_and(|it| it.eq_ignore_ascii_case("json")));
    files.sort();
    files
}

impl Cases {
    /// What `check` reports, which must not fail a project for another tool's file.
    pub(crate) fn diagnostics(mut self) -> Vec<Diagnostic> {
        self.unknown.dedup_by(|later, first| later.path == first.path);
        self.unknown.iter_mut().for_each(|diagnostic| diagnostic.severity = Severity::Note);
        [self.mistakes, self.unknown].concat()
    }

    fn add_file(&mut self, text: &str, path: &Path, skill: &SkillInfo) {
        let diagnostic = |message: String, line| {
            Diagnostic::new(Code::InvalidTest, message).at(path).on_line(line)
        };
        let whole: &RawValue = match serde_json::from_str(text) {
            Ok(whole) => whole,
            Err(error) => {
                return self
                    .mistakes
                    .push(diagnostic(format!("it is not JSON: {error}"), error.line().max(1)));
            }
        };
        let Some(entries) = entries_of(whole) else {
            return self.unknown.push(diagnostic(
                "it holds no list of tests, bare or under `evals`, `cases`, `queries` or `tests`"
                    .into(),
                1,
            ));
        };
        let (mut counted, mut line) = (0, 1);
        for entry in entries {
            // Each entry is a slice of the text, which gives its place.
            let start = entry.get().as_ptr().addr() - text.as_ptr().addr();
            line += text[counted..start].matches('\n').count();
            counted = start;
            let entry: Value = serde_json::from_str(entry.get()).unwrap_or_default();
            let query = REQUEST_KEYS
                .iter()
                .find_map(|key| entry[key].as_str().filter(|it| !it.trim().is_empty()));
            let no_query = || {
                diagnostic(
                    "this test has no text under `query`, `prompt` or `question`".into(),
                    line,
                )
            };
            if let Some(typo) = misspelled_flag(&entry) {
                self.mistakes
                    .push(diagnostic(format!("`{typo}` should be `should_trigger`"), line));
                continue;
            }
            match (query, should_trigger(&entry, skill)) {
                (Some(query), Some(should_trigger)) => {
                    self.cases.push(Case { query: query.to_owned(), should_trigger });
                }
                (Some(_), None) => self
                    .mistakes
                    .push(diagnostic("`should_trigger` must be true or false".into(), line)),
                (None, _) if flag_of(&entry).is_some() => {
                    self.mistakes.push(no_query());
                }
                (None, _) => self.unknown.push(no_query()),
            }
        }
    }
}

fn entries_of(whole: &RawValue) -> Option<Vec<&RawValue>> {
    let list = match serde_json::from_str::<BTreeMap<String, &RawValue>>(whole.get()) {
        Ok(keys) => *LIST_KEYS.iter().find_map(|key| keys.get(*key))?,
        Err(_) => whole,
    };
    serde_json::from_str(list.get()).ok()
}

fn flag_of(entry: &Value) -> Option<&Value> {
    FLAG_KEYS.iter().find_map(|key| entry.get(key))
}

/// Were it passed over, a request that must not trigger would count as one that must.
fn misspelled_flag(entry: &Value) -> Option<&String> {
    let keys = entry.as_object().filter(|_| flag_of(entry).is_none())?.keys();
    keys.into_iter().find(|key| {
        key.len() < 32 && strsim::damerau_levenshtein(&key.to_lowercase(), FLAG_KEYS[0]) <= 2
    })
}

/// An entry that says nothing is a request for the skill. `None` if it says something unclear.
fn should_trigger(entry: &Value, skill: &SkillInfo) -> Option<bool> {
    match (flag_of(entry), entry.get("expected_skill")) {
        (Some(Value::String(flag)), _) => flag.trim().to_lowercase().parse().ok(),
        (Some(flag), _) => flag.as_bool(),
        (None, Some(Value::Null)) => Some(false),
        (None, Some(Value::String(name))) => {
            let expected = name.parse::<SkillName>();
            Some(expected.is_ok_and(|it| skill.names().any(|own| own.bare() == it.bare())))
        }
        (None, _) => Some(true),
    }
}
