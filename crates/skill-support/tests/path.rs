//! The rules for paths, those of Windows included, on any system.
#![cfg(test)]

use std::path::Path;

use skill_support::path::*;

#[test]
fn windows_has_many_spellings_for_one_file_and_unix_has_one() {
    for (written, plain) in [
        (r"src\a.rs", "src/a.rs"),
        (".env.", ".env"),
        (".git. /config ", ".git/config"),
        (".env::$DATA", ".env"),
        (r"C:\app\.git::$INDEX_ALLOCATION\config", "C:/app/.git/config"),
        (r"\\?\C:\app\.env", "C:/app/.env"),
        (r"\\.\C:\app", "C:/app"),
        (r"\\?\UNC\server\share\a", "//server/share/a"),
        (r"..\.\a\.. \b", ".././a/../b"),
        (r"~\.ssh", "~/.ssh"),
    ] {
        assert_eq!(PathStyle::Windows.plain_spelling(written), plain);
        assert_eq!(PathStyle::Unix.plain_spelling(written), written);
    }
}

#[test]
fn git_bash_writes_a_drive_as_a_folder() {
    assert_eq!(PathStyle::Windows.in_git_bash("/c/app/.env").as_deref(), Some("C:/app/.env"));
    assert_eq!(PathStyle::Windows.in_git_bash("/d").as_deref(), Some("D:/"));
    assert_eq!(PathStyle::Windows.in_git_bash("/etc/hosts"), None);
    assert_eq!(PathStyle::Unix.in_git_bash("/c/app"), None);
}

#[test]
fn a_path_that_is_absolute_on_either_system_is_not_plain() {
    for path in ["/etc/hosts", "C:/app", r"c:\app"] {
        assert!(is_absolute_anywhere(path) && !is_plain_path(path), "{path}");
    }
    for path in ["C:app", "a/../b", r"a\b", "a//b", ""] {
        assert!(!is_absolute_anywhere(path) && !is_plain_path(path), "{path}");
    }
    assert!(is_plain_path("references/at 10:30.md"));
}

#[test]
fn only_a_tilde_that_is_the_whole_first_part_means_home() {
    let join = |path: &str, home: Option<&str>| {
        join_or_expand_home(Path::new("/base"), Path::new(path), home.map(Path::new))
    };
    assert_eq!(join("~/a", Some("/home")), Some("/home/a".into()));
    assert_eq!(join("~", Some("/home")), Some("/home".into()));
    assert_eq!(join("~a/b", Some("/home")), Some("/base/~a/b".into()));
    assert_eq!(join("~/a", None), None);
}
