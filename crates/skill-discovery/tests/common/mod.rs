use std::path::PathBuf;

use skill_discovery::{Config, Scan, Trust};
use skill_support::fs::real_path;

/// A trusted project and a home folder.
pub(crate) struct World {
    _folder: tempfile::TempDir,
    base: PathBuf,
}

impl World {
    pub(crate) fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        let world = Self { base: real_path(folder.path()), _folder: folder };
        world.write("project/.git/HEAD", "");
        world.write("home/.profile", "");
        world
    }

    pub(crate) fn path(&self, path: &str) -> PathBuf {
        self.base.join(path)
    }

    pub(crate) fn write(&self, path: &str, text: &str) -> PathBuf {
        let path = self.path(path);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(&path, text).unwrap();
        path
    }

    pub(crate) fn config(&self) -> Config {
        let mut config = Config::new("app", self.path("project"));
        (config.home, config.trust) = (Some(self.path("home")), Trust::Granted);
        config
    }
}

/// `name: description` for each skill, then the code of each problem.
pub(crate) fn summary(scan: &Scan) -> Vec<String> {
    let skills =
        scan.catalog.skills().iter().map(|skill| format!("{}: {}", skill.name, skill.description));
    skills.chain(scan.load_diagnostics().map(|problem| problem.code.to_string())).collect()
}
