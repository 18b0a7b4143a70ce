//! Which of the programs that skills require are installed.

use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard};

use foldhash::HashMap;
use skill_support::sync::lock;

/// The programs in [`Config::program_dirs`](crate::Config::program_dirs). Each is looked for when it
/// is first asked about, and the answer holds until the next reload. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Programs {
    folders: Arc<[PathBuf]>,
    answers: Arc<Mutex<HashMap<String, bool>>>,
}

impl Programs {
    pub(crate) fn new(folders: &[PathBuf]) -> Self {
        Self { folders: folders.into(), answers: Arc::default() }
    }

    /// Whether a program is installed. With no folders to look in, each is taken to be.
    pub fn has(&self, program: &str) -> bool {
        if self.folders.is_empty() {
            return true;
        }
        let look_for = || {
            let path = std::env::join_paths(&*self.folders).ok();
            which::which_in_global(program, path).is_ok_and(|mut found| found.next().is_some())
        };
        *self.answers().entry(program.to_owned()).or_insert_with(look_for)
    }

    /// Whether these give another answer than `older` did to anything that it was asked.
    pub fn differ_from(&self, older: &Self) -> bool {
        if Arc::ptr_eq(&self.answers, &older.answers) {
            return false;
        }
        let earlier = older.answers().clone();
        earlier.iter().any(|(program, was_there)| self.has(program) != *was_there)
    }

    fn answers(&self) -> MutexGuard<'_, HashMap<String, bool>> {
        lock(&self.answers)
    }
}
