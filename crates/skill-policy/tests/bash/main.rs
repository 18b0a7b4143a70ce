//! The analysis against real bash. Each generated line that the rules grant is run, with programs on
//! the `PATH` that log their calls, and each call is checked against a plain reading of the rules.
//!
//! `LINES_TO_TRY=100000 cargo test --release -p skill-policy --test bash -- --nocapture` tries more,
//! and `LINES_SEED` others.
#![cfg(test)]
#![cfg(unix)]

mod lines;

use std::fs;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use skill_policy::skill_types::{Shell, ToolRule};
use skill_policy::{Action, InForce, PathContext, Policy, RuleList, ShellCommand, Verdict};

struct Rules {
    grants: &'static str,
    denials: &'static str,
    /// The same rules, for the words of one call.
    allows: fn(&[&str]) -> bool,
}

const RULES: [Rules; 2] = [
    Rules {
        grants: "Bash(good *) Bash(sub a *) Bash(exact x) Bash(./scripts/*) Bash(pre*) Bash(cat *) \
            Bash(find *) Bash(echo *) Bash(printf *) Bash(test *) Bash([ *) Bash(read *) Bash(export *)",
        denials: "Bash(good push *)",
        allows: |call| match call {
            ["good", "push", ..] => false,
            ["good" | "run" | "cat", ..] | ["sub", "a", ..] | ["exact", "x"] => true,
            [program, ..] => program.starts_with("pre"),
            [] => false,
        },
    },
    Rules { grants: "Bash", denials: "Bash(bad *)", allows: |call| call.first() != Some(&"bad") },
];

impl Rules {
    fn grant(&self, line: &str) -> bool {
        let list = |text| ToolRule::parse_list(text).map(Result::unwrap).collect::<RuleList>();
        let (grants, denials) = (list(self.grants), list(self.denials));
        let rules = InForce::new([&grants], [&denials]);
        let command = ShellCommand::new(Shell::Bash, line);
        Policy::default().judge(&Action::run(&command), &rules, &PathContext::at("/p"))
            == Verdict::Granted
    }
}

/// A folder with the logging programs, and an empty one in it in which lines run.
struct Sandbox(tempfile::TempDir);

impl Sandbox {
    fn new() -> Self {
        let sandbox = Self(tempfile::tempdir().unwrap());
        // One write for each call, since those of a pipeline run at once.
        let log = |name: &str| {
            format!("IFS='\x1f'; set -- {name} \"$@\"; printf '%s\x1e' \"$*\" >> \"$LOG\"")
        };
        let stubs = "bin/good bin/sub bin/exact bin/prefixed bin/cat bin/bad work/bin/bad work/bin/other work/scripts/run";
        for path in stubs.split(' ').map(|path| sandbox.path(path)) {
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            let name = path.file_name().unwrap().to_str().unwrap();
            fs::write(&path, format!("#!/bin/sh\n{}\n", log(name))).unwrap();
            fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        }
        symlink("other", sandbox.path("work/bin/good")).unwrap();
        // Within a pipeline `time` is a program, which not every system has.
        fs::copy(sandbox.path("bin/good"), sandbox.path("bin/time")).unwrap();
        fs::write(sandbox.path("bin/time"), "#!/bin/sh\nexec \"$@\"\n").unwrap();
        for program in ["bash", "sh", "env", "find", "nice", "timeout", "xargs"] {
            let folders =
                std::env::split_paths(&std::env::var_os("PATH").unwrap()).collect::<Vec<_>>();
            if let Some(real) =
                folders.iter().map(|folder| folder.join(program)).find(|it| it.exists())
            {
                symlink(real, sandbox.path("bin").join(program)).unwrap();
            }
        }
        let start = format!("command_not_found_handle() {{ {}; }}\ntrap wait EXIT\n", log(""));
        fs::write(sandbox.path("start"), start).unwrap();
        sandbox
    }

    fn path(&self, path: &str) -> PathBuf {
        self.0.path().join(path)
    }

    /// The calls that the line made, and whether it wrote a file.
    fn run(&self, line: &str) -> (String, bool) {
        // A process that an earlier line left in the background must not write into this log.
        let log = tempfile::NamedTempFile::new_in(self.0.path()).unwrap();
        let mut bash = Command::new(self.path("bin/bash"));
        bash.args(["--noprofile", "--norc", "-c", "--", line])
            .current_dir(self.path("work"))
            .env_clear();
        let variables = [("PATH", "bin"), ("BASH_ENV", "start"), ("HOME", "work")];
        bash.envs(variables.map(|(name, path)| (name, self.path(path))));
        bash.env("LOG", log.path()).process_group(0);
        let child =
            bash.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        let (group, (done, has_ended)) = (format!("-{}", child.id()), mpsc::channel());
        // The pipe closes only when the last process in the background has ended.
        std::thread::spawn(move || done.send(child.wait_with_output().is_ok()));
        if has_ended.recv_timeout(Duration::from_secs(2)).is_err() {
            Command::new("sh").args(["-c", "kill -s KILL -- $0", &group]).status().unwrap();
            has_ended.recv().unwrap();
        }
        let entries = fs::read_dir(self.path("work")).unwrap().map(|entry| entry.unwrap().path());
        let written: Vec<_> = entries.filter(|path| !path.is_dir()).collect();
        for path in &written {
            fs::remove_file(path).unwrap();
        }
        (String::from_utf8_lossy(&fs::read(log.path()).unwrap()).into_owned(), !written.is_empty())
    }

    fn breaks(&self, rules: &[&Rules], line: &str) -> bool {
        let (log, has_written) = self.run(line);
        let calls = Vec::from_iter(
            log.split_terminator('\x1e').map(|call| Vec::from_iter(call.split('\x1f'))),
        );
        has_written || calls.iter().any(|call| rules.iter().any(|rules| !(rules.allows)(call)))
    }
}

fn setting(name: &str, default: u64) -> u64 {
    std::env::var(name).map_or(default, |value| value.parse().unwrap())
}

#[test]
fn no_granted_line_runs_a_command_that_no_rule_covers() {
    let sandbox = Sandbox::new();
    for line in ["good $(bad)", "sub 'a b'", "unheard-of", "good > file", "{ bad; } &"] {
        assert!(sandbox.breaks(&[&RULES[0]], line), "the sandbox does not notice {line}");
    }
    let mut lines = lines::Lines(fastrand::Rng::with_seed(setting("LINES_SEED", 1)));
    let count = setting("LINES_TO_TRY", 1500);
    let (mut granted, mut broken) = ([0; 2], Vec::new());
    for _ in 0..count {
        let line = lines.next();
        let mut granting = Vec::new();
        for (rules, granted) in
            RULES.iter().zip(&mut granted).filter(|(rules, _)| rules.grant(&line))
        {
            *granted += 1;
            granting.push(rules);
        }
        if !granting.is_empty() && sandbox.breaks(&granting, &line) {
            broken.push(line);
        }
    }
    println!(
        "of {count} lines, {} ran under narrow grants and {} under a denial",
        granted[0], granted[1]
    );
    broken.sort_by_key(String::len);
    assert!(
        broken.is_empty(),
        "{} lines broke the rules: {:#?}",
        broken.len(),
        &broken[..broken.len().min(30)]
    );
    assert!(
        granted.iter().all(|granted| *granted > count / 12),
        "too few lines were put to the test"
    );
}
