//! The servers that the settings name.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use agent_core::{Library, Scan, SkillName, Source};
use skill_support::path::join_or_expand_home;

use super::McpSource;
use crate::McpServer;

/// Keeps the `mcp_servers` of one library's settings attached to it. Dropping this ends them all,
/// even those that are still being listed.
#[derive(Debug, Default)]
pub struct Servers(BTreeMap<SkillName, Arc<McpSource>>);

impl Servers {
    /// Attaches the servers that the settings name now, and ends those that they no longer do.
    /// It waits for no answer, and does nothing if nothing changed, so call it as often as you like.
    pub fn follow(&mut self, library: &Library) {
        let scan = library.scan();
        let wanted = &scan.settings().mcp_servers;
        for (label, source) in self.0.extract_if(.., |label, _| !wanted.contains_key(label)) {
            library.detach(&label);
            source.close();
        }
        for (label, server) in wanted {
            let mut server = server.clone();
            server.cwd = working_directory(&server, &scan);
            if self.0.get(label).is_none_or(|source| source.server != server) {
                let (its_library, its_label) = (library.clone(), label.clone());
                let list_again = move || its_library.reload_source(&its_label);
                let source = Arc::new(McpSource::new(server).on_change(list_again));
                // A server has time limits of its own, which its settings may raise.
                library
                    .attach(label.clone(), Source::new(source.clone()).with_timeout(Duration::MAX));
                if let Some(replaced) = self.0.insert(label.clone(), source) {
                    replaced.close();
                }
            }
        }
    }
}

impl Drop for Servers {
    fn drop(&mut self) {
        self.0.values().for_each(|source| source.close());
    }
}

fn working_directory(server: &McpServer, scan: &Scan) -> Option<PathBuf> {
    let path = server.cwd.as_deref().unwrap_or(Path::new("~"));
    join_or_expand_home(&scan.project().root, path, scan.home())
}
