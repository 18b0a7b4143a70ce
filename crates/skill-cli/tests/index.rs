//! The cache and the embedding model, as real processes meet them.
#![cfg(test)]
#![cfg(unix)]

#[path = "../../skill-embed/tests/embed/toy.rs"]
mod toy;

use std::fs;
use std::io::Write;
use std::os::unix::fs::PermissionsExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};

const SEARCH: &str = "search --json topic3 detail5 umbrella tomorrow";

/// A home folder with 150 skills and a model.
struct World(tempfile::TempDir);

impl World {
    fn new() -> Self {
        let world = Self(tempfile::tempdir().unwrap());
        for n in 0..149 {
            let text = format!("---\ndescription: Violin topic{}\n---\ndetail{}", n % 17, n % 31);
            world.write(&format!(".agents/skills/s{n}/SKILL.md"), &text);
        }
        world.write(".agents/skills/sky/SKILL.md", "Forecasts the weather");
        world.write("project/.git/HEAD", "");
        toy::write(&world.path("model"), &toy::TOPICS);
        // A file that was only just written is not cached.
        std::thread::sleep(Duration::from_millis(30));
        world
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    fn write(&self, path: &str, text: &str) {
        fs::create_dir_all(self.path(path).parent().unwrap()).unwrap();
        fs::write(self.path(path), text).unwrap();
    }

    fn name_model(&self, model: &str) {
        self.write(".skillgate/settings.toml", &format!("[search]\nmodel = '{model}'"));
    }

    fn cache(&self) -> PathBuf {
        self.path(if cfg!(target_os = "macos") { "Library/Caches" } else { ".cache" })
            .join("skillgate")
    }

    fn cached(&self) -> Vec<PathBuf> {
        let entries = fs::read_dir(self.cache()).into_iter().flatten();
        entries.map(|entry| entry.unwrap().path()).collect()
    }

    fn spawn(&self, words: &str) -> Child {
        let mut command = Command::new(env!("CARGO_BIN_EXE_skillgate"));
        command.args(words.split(' ')).current_dir(self.path("project"));
        command.env_clear().env("HOME", self.0.path()).env("HF_HUB_OFFLINE", "1");
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
    }

    #[track_caller]
    fn run(&self, words: &str, status: i32) -> String {
        finish(self.spawn(words), status)
    }

    fn session(&self, requests: &[Value]) -> Vec<Value> {
        let mut child = self.spawn("session --context-window 10000");
        for request in requests {
            writeln!(child.stdin.as_mut().unwrap(), "{request}").unwrap();
        }
        finish(child, 0).lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

/// All that the process printed.
#[track_caller]
fn finish(child: Child, status: i32) -> String {
    let output = child.wait_with_output().unwrap();
    let printed = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    assert_eq!(output.status.code(), Some(status), "{printed}");
    printed
}

#[test]
fn a_cache_in_any_state_gives_the_answers_of_none() {
    for model in [None, Some("~/model")] {
        let world = World::new();
        model.inspect(|model| world.name_model(model));
        let uncached = || world.run(&format!("--no-cache {SEARCH}"), 0);
        let expected = uncached();
        assert_eq!(expected.contains("\"sky\""), model.is_some());
        assert!(!world.cache().exists());

        for process in Vec::from_iter((0..10).map(|_| world.spawn(SEARCH))) {
            assert_eq!(finish(process, 0), expected);
        }
        // Processes that race may each leave a pack, but one that comes later needs none of its own.
        let packs = world.cached().len();
        assert!(packs > usize::from(model.is_some()));
        assert_eq!(world.run(SEARCH, 0), expected);
        assert!(world.cached().len() <= packs);
        let damages: [fn(&mut Vec<u8>); 3] =
            [|it| it.truncate(it.len() / 2), |it| fastrand::Rng::with_seed(1).fill(it), Vec::clear];
        for damage in damages {
            for file in world.cached() {
                let mut bytes = fs::read(&file).unwrap();
                damage(&mut bytes);
                fs::write(file, bytes).unwrap();
            }
            assert_eq!(world.run(SEARCH, 0), expected);
        }

        world.write(".agents/skills/s3/SKILL.md", "---\ndescription: Violin topic3\n---\ndetail5");
        fs::set_permissions(world.cache(), fs::Permissions::from_mode(0o500)).unwrap();
        assert_ne!(uncached(), expected);
        assert_eq!(world.run(SEARCH, 0), uncached());
        fs::set_permissions(world.cache(), fs::Permissions::from_mode(0o700)).unwrap();
    }
}

#[test]
fn after_index_the_first_message_of_a_session_is_understood() {
    let world = World::new();
    world.name_model("~/model");
    assert!(world.run("index", 0).starts_with("Indexed 150 skills by words and with ~/model, in "));
    let prompt = json!({"op": "prompt", "text": "will I need the umbrella tomorrow"});
    let wait = json!({"op": "wait_for_index", "seconds": 60});
    let answers = world.session(&[json!({"op": "start"}), prompt, wait]);
    assert!(answers[1]["messages"].to_string().contains("- sky: Forecasts the weather"));
    assert_eq!((&answers[2]["indexed"], &answers[2]["diagnostics"]), (&json!(true), &json!([])));
}

#[test]
fn each_command_says_why_a_model_is_not_used() {
    let world = World::new();
    for (model, why) in [("~/gone", "gone: "), ("team/model", "team/model is not downloaded")] {
        world.name_model(model);
        assert!(world.run("index", 1).contains(why));
        let found = world.run("search weather", 0);
        assert!(
            found.starts_with("sky") && found.contains(why) && found.contains("skillgate index")
        );
        let wait = json!({"op": "wait_for_index", "seconds": 60});
        let answers = world.session(&[json!({"op": "start"}), wait]);
        assert_eq!(answers[1]["diagnostics"][0]["code"], "model-failed");
    }
}

#[test]
fn a_slip_in_the_settings_is_not_passed_over() {
    let world = World::new();
    world.write(".skillgate/settings.toml", "[search]\nmodle = '~/model'");
    assert!(world.run("index", 1).contains("`modle`") && world.run(SEARCH, 0).contains("`modle`"));
}

#[test]
fn a_project_cannot_name_a_model() {
    let world = World::new();
    world.write("project/.skillgate/settings.toml", "[search]\nmodel = '~/model'");
    assert!(!world.run(&format!("--trust {SEARCH}"), 0).contains("\"sky\""));
    assert!(world.run("--trust list", 0).contains("only the user's own settings"));
}

#[test]
fn index_fails_without_a_cache_that_it_can_write() {
    let world = World::new();
    assert!(world.run("--no-home index", 1).contains("--cache-dir"));
    assert!(world.run("--cache-dir .git/HEAD index", 1).contains("cache-failed"));
    assert!(!world.cache().exists());
}
