//! Locks and atomic writes, on real files.
#![cfg(test)]

use std::fs;

use skill_support::fs::*;

#[test]
fn a_file_changes_only_when_its_draft_is_committed() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("a.txt");
    fs::write(&file, "old").unwrap();
    drop(Draft::write(&file, &[b"dropped"]).unwrap());
    let draft = Draft::write(&file, &[b"ne", b"w"]).unwrap().synced().unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "old");
    draft.commit().unwrap();
    assert_eq!(fs::read_to_string(&file).unwrap(), "new");
    assert_eq!(folder.path().read_dir().unwrap().count(), 1);
}

#[test]
fn a_lock_keeps_others_out_until_it_is_dropped() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("new/lock");
    let held = lock_file(&path).unwrap();
    assert!(open_lock_file(&path).unwrap().try_lock().is_err());
    drop(held);
    open_lock_file(&path).unwrap().try_lock().unwrap();
}
