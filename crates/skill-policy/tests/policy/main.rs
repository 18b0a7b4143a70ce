//! Rules, tools and the ledger, on a disk that exists only in this file.
#![cfg(test)]

mod edges;
mod ledger;
mod policy;
mod rules;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use skill_policy::skill_types::ToolRule;
use skill_policy::*;

use self::Outcome::{Denied, Granted, NotCovered};

/// A disk with the project `/p` and the home folder `/h`. `a>b` is a link.
struct Files;

const FILES: &str = "/p/.env /p/README.md /p/src/a.rs /p/secrets/k /etc/hosts /h/dotfiles/aws/key \
    /p/src/cfg>/outside/missing /p/src/link>/outside/deep /p/src/alias>a.rs /p/notes>.env \
    /p/src/loop>loop /h/.app/trust.json /h/.aws>dotfiles/aws";

impl Files {
    fn paths() -> impl Iterator<Item = &'static Path> {
        FILES.split(' ').flat_map(|file| Path::new(file.split('>').next().unwrap()).ancestors())
    }
}

impl FileSystem for Files {
    fn read_link(&self, path: &Path) -> Option<PathBuf> {
        let mut links = FILES.split(' ').filter_map(|file| file.split_once('>'));
        links.find(|(link, _)| path == Path::new(link)).map(|(_, target)| target.into())
    }

    fn exists(&self, path: &Path) -> bool {
        let needs_folder = path.to_str().unwrap().ends_with("/.");
        Self::paths()
            .any(|known| if needs_folder { known.parent() == Some(path) } else { known == path })
    }

    fn list(&self, folder: &Path, _max: usize) -> Vec<OsString> {
        let inside = Self::paths().filter(|path| path.parent() == Some(folder));
        let names: std::collections::BTreeSet<_> = inside.filter_map(Path::file_name).collect();
        names.into_iter().map(Into::into).collect()
    }
}

fn places() -> PathContext<'static> {
    PathContext::at("/p").with_home(Some(Path::new("/h"))).with_files(&Files)
}

fn list(rules: &str) -> RuleList {
    ToolRule::parse_list(rules).map(Result::unwrap).collect()
}

fn verdict(grants: &str, denials: &str, tool: &str, input: Value) -> Verdict {
    let mut policy = Policy::default();
    policy.deny = list(denials);
    policy.protected.extend(["/h/.app/trust.json".into(), "/h/.aws/key".into()]);
    let grants = list(grants);
    let rules = InForce::new([&grants], []);
    policy.judge(&ToolMap::default().action(&ToolCall::new(tool, input)), &rules, &places())
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Outcome {
    Granted,
    Denied,
    NotCovered,
}

#[track_caller]
fn check(grants: &str, denials: &str, tool: &str, input: Value, expected: Outcome) {
    let label = format!("{tool} {input} with [{grants}] against [{denials}]");
    let verdict = verdict(grants, denials, tool, input);
    let outcome = match verdict {
        Verdict::Granted => Granted,
        Verdict::Denied(_) => Denied,
        Verdict::NotCovered(_) => NotCovered,
    };
    assert_eq!(outcome, expected, "{label}: {verdict:?}");
}

#[track_caller]
fn lines(grants: &str, denials: &str, expected: Outcome, lines: &[&str]) {
    for line in lines {
        check(grants, denials, "Bash", json!({"command": line}), expected);
    }
}

#[track_caller]
fn paths(grants: &str, denials: &str, tool: &str, expected: Outcome, paths: &[&str]) {
    for path in paths {
        check(grants, denials, tool, json!({"file_path": path}), expected);
    }
}
