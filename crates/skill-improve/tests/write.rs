//! The write path, on real files and processes.
#![cfg(test)]

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use skill_improve::{Edit, FileError, FileSnapshot, History, Undone};
use tempfile::TempDir;

struct World {
    root: PathBuf,
    file: PathBuf,
    history: History,
    _folder: TempDir,
}

fn world(bytes: impl AsRef<[u8]>) -> World {
    let folder = tempfile::tempdir().unwrap();
    let root = dunce::canonicalize(folder.path()).unwrap();
    fs::create_dir(root.join("skill")).unwrap();
    let file = root.join("skill/SKILL.md");
    fs::write(&file, bytes).unwrap();
    World { history: History::new(root.join("history")), root, file, _folder: folder }
}

fn edit(file: &Path, text: &str) -> Edit {
    FileSnapshot::read(file).unwrap().edit(text)
}

impl World {
    fn write(&self, text: &str) {
        self.history.apply(&edit(&self.file, text)).unwrap();
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.file).unwrap()
    }

    fn undo(&self) -> Option<Result<Undone, FileError>> {
        self.history.undo(None).unwrap().pop()
    }
}

#[test]
fn encoding_and_line_ends_are_kept_and_undo_restores_the_bytes() {
    let savers: [fn(&str) -> Vec<u8>; 7] = [
        |text| text.into(),
        |text| format!("\u{feff}{text}").into(),
        |text| text.replace('\n', "\r\n").into(),
        |text| text.replace('\n', "\r").into(),
        |text| text.replacen('\n', "\r\n", 1).into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_be_bytes).collect(),
    ];
    let (old, new) = ("a\né\nb\nend", "a\né\n😀\nmore\nend");
    for save in savers {
        let world = world(save(old));
        assert!(edit(&world.file, new).diff().contains("@@\n a\n é\n-b\n+😀\n+more\n end"));
        world.write(new);
        assert_eq!(fs::read(&world.file).unwrap(), save(new));
        assert_eq!(world.undo().unwrap().unwrap(), Undone::Restored(world.file.clone()));
        assert_eq!(fs::read(&world.file).unwrap(), save(old));
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 64,
        rng_seed: RngSeed::Fixed(2027),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn mixed_line_ends_never_change_the_text(old in "[ab\r\n]{0,12}", new in "[ab\n]{0,12}") {
        let world = world(old);
        world.write(&new);
        let written = fs::read(&world.file).unwrap();
        prop_assert_eq!(skill_parse::decode(&written), new);
    }
}

#[test]
fn what_cannot_be_written_back_is_not_read() {
    assert!(matches!(FileSnapshot::read(&world(b"caf\xe9").file), Err(FileError::NotText(_))));
    let large = world(vec![b'x'; (4 << 20) + 1]);
    assert!(FileSnapshot::read(&large.file).unwrap_err().to_string().contains("file_bytes"));
    assert!(
        FileSnapshot::read(&large.root).unwrap_err().to_string().contains("not a regular file")
    );
}

#[cfg(unix)]
#[test]
fn modes_and_links_are_kept() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let world = world("old\n");
    let link = world.root.join("link.md");
    symlink(&world.file, &link).unwrap();
    fs::set_permissions(&world.file, fs::Permissions::from_mode(0o754)).unwrap();
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    world.history.apply(&edit(&link, "new\n")).unwrap();
    assert!(link.is_symlink());
    assert_eq!((&*world.text(), mode(&world.file)), ("new\n", 0o754));
    assert_eq!(mode(&world.root.join("history/00000001/00000001")), 0o600);

    let stale = edit(&link, "newer\n");
    let twin = world.root.join("twin.md");
    fs::copy(&world.file, &twin).unwrap();
    fs::remove_file(&link).unwrap();
    symlink(&twin, &link).unwrap();
    assert!(matches!(world.history.apply(&stale), Err(FileError::Changed(_))));

    fs::hard_link(&world.file, world.root.join("hard.md")).unwrap();
    assert!(matches!(world.history.apply(&edit(&world.file, "")), Err(FileError::HardLinked(_))));
    assert_eq!(world.text(), "new\n");
}

#[test]
fn a_file_edited_meanwhile_is_left_alone() {
    let world = world("old\n");
    let stale = edit(&world.file, "new\n");
    fs::write(&world.file, "own\n").unwrap();
    assert!(matches!(world.history.apply(&stale), Err(FileError::Changed(_))));
    assert_eq!(world.text(), "own\n");
    assert!(world.undo().is_none());
    assert_eq!(fs::read_dir(world.root.join("skill")).unwrap().count(), 1);
}

#[test]
fn undo_goes_back_write_by_write_and_spares_later_edits() {
    let world = world("0");
    world.write("1");
    world.write("2");
    fs::write(&world.file, "own").unwrap();
    assert!(matches!(world.undo(), Some(Err(FileError::Changed(_)))));
    assert_eq!(world.text(), "own");
    fs::write(&world.file, "2").unwrap();
    world.undo().unwrap().unwrap();
    assert_eq!(world.text(), "1");
    fs::write(&world.file, "0").unwrap();
    assert!(matches!(world.undo(), Some(Ok(Undone::AlreadyOld(_)))));
    assert!(world.undo().is_none());
}

#[test]
fn several_files_are_one_write_and_can_be_undone_apart() {
    let world = world("a");
    let [b, c] = ["b", "c"].map(|name| world.root.join(name));
    fs::write(&b, "b").and_then(|()| fs::write(&c, "c")).unwrap();
    let edits = [&world.file, &b, &c].map(|file| edit(file, "new"));
    assert!(world.history.apply_all(&edits).unwrap().iter().all(Result::is_ok));
    let texts = || [&world.file, &b, &c].map(|file| fs::read_to_string(file).unwrap());
    world.history.undo(Some(&b)).unwrap();
    assert_eq!(texts(), ["new", "b", "new"]);
    world.history.undo(None).unwrap();
    assert_eq!(texts(), ["a", "b", "c"]);
}

#[test]
fn the_last_hundred_writes_are_kept() {
    let world = world("0");
    (1..=103).for_each(|n| world.write(&n.to_string()));
    assert_eq!(std::iter::from_fn(|| world.undo()).count(), 100);
    assert_eq!(world.text(), "3");
}

#[test]
fn a_history_of_version_1_opens_and_a_later_one_is_refused() {
    let world = world("new\n");
    let record = include_str!("fixtures/history-v1/00000007/00000001")
        .replace("\"FILE\"", &serde_json::to_string(&world.file).unwrap());
    let place = world.root.join("history/00000007/00000001");
    fs::create_dir_all(place.parent().unwrap()).unwrap();
    fs::write(&place, record.replace("\"version\":1", "\"version\":2")).unwrap();
    assert!(matches!(world.history.undo(None), Err(FileError::UnknownRecord(_))));
    fs::write(&place, record).unwrap();
    world.undo().unwrap().unwrap();
    assert_eq!(world.text(), "old\n");
}

/// Runs the test `child_process` of this program in a process of its own.
fn child(world: &World, job: &str) -> std::process::Child {
    let mut command = Command::new(std::env::current_exe().unwrap());
    command.args(["--exact", "child_process", "--ignored", "--nocapture"]);
    command.env("ROOT", &world.root).env("JOB", job).stdout(Stdio::piped()).spawn().unwrap()
}

fn version(n: usize) -> String {
    format!("{n}\n{}\n", n.to_string().repeat(20_000))
}

fn number(text: &str) -> usize {
    text.lines().next().unwrap().parse().unwrap()
}

#[test]
#[ignore = "the other half of the two tests below"]
fn child_process() {
    let Some(root) = std::env::var_os("ROOT").map(PathBuf::from) else { return };
    let (file, history) = (root.join("skill/SKILL.md"), History::new(root.join("history")));
    let change = |change: &dyn Fn(&str) -> String| {
        let snapshot = FileSnapshot::read(&file).unwrap();
        snapshot.edit(&change(str::from_utf8(snapshot.bytes()).unwrap()))
    };
    let job = std::env::var("JOB").unwrap();
    if job == "count" {
        let next = change(&|text| version(number(text) + 1));
        println!("ready");
        history.apply(&next).unwrap();
        return;
    }
    for n in 0..40 {
        while let Err(error) = history.apply(&change(&|text| format!("{text}{job} {n}\n"))) {
            assert!(matches!(error, FileError::Changed(_)), "{error}");
        }
    }
}

#[test]
fn a_killed_writer_leaves_the_old_file_or_the_new() {
    let world = world(version(0));
    let mut seed = 2027_u32;
    // Growing and shrinking keeps the kills around the rename, however fast the disk is.
    let mut window = Duration::from_millis(2);
    let mut landed = 0;
    for _ in 0..200 {
        let mut writer = child(&world, "count");
        let mut lines = BufReader::new(writer.stdout.take().unwrap()).lines();
        assert!(lines.any(|line| line.unwrap().ends_with("ready")));
        seed = seed.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
        std::thread::sleep(window * (seed >> 24) / 256);
        writer.kill().unwrap();
        writer.wait().unwrap();
        let text = world.text();
        let has_landed = text != version(landed);
        landed += usize::from(has_landed);
        assert!(text == version(landed), "neither the old file nor the new");
        window =
            if has_landed { window * 4 / 5 } else { window * 5 / 4 + Duration::from_micros(1) };
    }
    println!("{landed} of 200 writes landed before the kill");
    assert!((1..200).contains(&landed));

    world.write("last");
    assert_eq!(fs::read_dir(world.root.join("skill")).unwrap().count(), 1, "a draft was left");
    while let Some(undone) = world.undo() {
        undone.unwrap();
        assert!(world.text() == version(number(&world.text())));
    }
}

#[test]
fn two_writers_at_once_lose_nothing() {
    let world = world("");
    for writer in ["a", "b"].map(|job| child(&world, job)) {
        assert!(writer.wait_with_output().unwrap().status.success());
    }
    let text = world.text();
    for job in ["a", "b"] {
        let own: Vec<_> = text.lines().filter(|line| line.starts_with(job)).collect();
        assert_eq!(own, (0..40).map(|n| format!("{job} {n}")).collect::<Vec<_>>());
    }
    assert_eq!(std::iter::from_fn(|| world.undo()).map(Result::unwrap).count(), 80);
    assert_eq!(world.text(), "");
}
