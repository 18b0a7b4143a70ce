//! The commands for those who write and keep skills: `check`, `new`, `list`, `why` and `test`.
#![cfg(test)]
// Elsewhere `HOME` does not move the home folder.
#![cfg(unix)]

mod diagnostics;
mod keeping;
mod reports;
mod triggers;
mod walk;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use serde_json::{Value, json};

/// A trusted repository, with a home folder beside it.
struct World {
    _folder: tempfile::TempDir,
    project: PathBuf,
}

impl World {
    fn with(files: &[(&str, &str)]) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let project = folder.path().canonicalize().unwrap().join("project");
        let world = Self { _folder: folder, project };
        world.write(".git/HEAD", "");
        for (path, text) in files {
            world.write(path, text);
        }
        world
    }

    fn path(&self, path: &str) -> PathBuf {
        self.project.join(path)
    }

    fn write(&self, path: &str, text: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn read(&self, path: &str) -> String {
        fs::read_to_string(self.path(path)).unwrap()
    }

    fn link(&self, path: &str, to: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        std::os::unix::fs::symlink(self.path(to), self.path(path)).unwrap();
    }

    fn output(&self, words: &[&str]) -> std::process::Output {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
        command.env_clear().env("HOME", self.project.with_file_name("home"));
        command.arg("--trust").args(words).current_dir(&self.project).output().unwrap()
    }

    /// All the output of a command that must end with this status.
    #[track_caller]
    fn run(&self, line: &str, status: i32) -> String {
        let output = self.output(&Vec::from_iter(line.split(' ')));
        let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
        assert_eq!(output.status.code(), Some(status), "{line}\n{text}");
        text
    }

    fn json(&self, line: &str) -> Value {
        let output = self.output(&Vec::from_iter(line.split(' ').chain(["--json"])));
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// The files that `check` looks at, from the project's root, sorted.
    fn checked(&self, line: &str) -> Vec<String> {
        let files = self.json(line);
        let mut paths = Vec::from_iter(items(&files).map(|file| self.relative(&file["path"])));
        paths.sort();
        paths
    }

    /// Each diagnostic of `check` as `code:line`.
    fn diagnostics(&self, line: &str) -> Vec<String> {
        let files = self.json(line);
        let all = items(&files).flat_map(|file| items(&file["diagnostics"]));
        all.map(|it| format!("{}:{}", it["code"].as_str().unwrap(), it["line"])).collect()
    }

    fn relative(&self, path: &Value) -> String {
        path.as_str().unwrap().replace(&format!("{}/", self.project.display()), "")
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().unwrap().iter()
}

/// A sound skill.
fn described(description: &str) -> String {
    format!("---\ndescription: {description}\n---\nBody.\n")
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
