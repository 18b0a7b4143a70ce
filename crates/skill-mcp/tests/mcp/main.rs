//! Both directions, on real processes and loopback sockets. Started with `--serve`, this program
//! is one of the servers.

#![cfg(test)]

mod client;
mod peers;
mod server;

use std::path::{Path, PathBuf};

use libtest_mimic::{Arguments, Trial};

macro_rules! tests {
    ($($(#[$condition:meta])* $name:ident,)*) => {
        pub(crate) const TESTS: &[(&str, fn())] =
            &[$($(#[$condition])* (concat!(module_path!(), "::", stringify!($name)), $name),)*];
    };
}
use tests;

fn main() {
    let args: Vec<_> = std::env::args().skip(1).collect();
    if let [flag, kind, folder] = &args[..]
        && flag == "--serve"
    {
        return peers::serve(kind, Path::new(folder));
    }
    let trials = client::TESTS.iter().chain(server::TESTS).map(|(name, test)| {
        Trial::test(*name, || {
            test();
            Ok(())
        })
    });
    libtest_mimic::run(&Arguments::from_args(), trials.collect()).exit();
}

fn write(folder: &Path, path: &str, contents: impl AsRef<[u8]>) -> PathBuf {
    let path = folder.join(path);
    std::fs::create_dir_all(path.parent().unwrap()).unwrap();
    std::fs::write(&path, contents).unwrap();
    path
}

fn skill_file(name: &str, more_fields: &str, body: &str) -> String {
    format!("---\nname: {name}\ndescription: About {name}\n{more_fields}---\n{body}")
}

#[track_caller]
fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "{part:?} is not in {text:?}");
}
