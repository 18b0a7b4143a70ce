//! Carries out the requests that change the library, and so every session.

use std::sync::Arc;

use agent_core::skill_discovery::Vendor;
use agent_core::{Config, Diagnostic, Library, Plugin, Project, Source, Trust};

use crate::answer::{Failure, duration};
use crate::callbacks::{Calls, HostSource};
use crate::request::{Attach, Configure};

/// Runs disk work off the runtime.
pub(crate) async fn blocking<T: Send + 'static>(
    work: impl FnOnce() -> T + Send + 'static,
) -> Result<T, Failure> {
    tokio::task::spawn_blocking(work).await.map_err(|error| Failure::new("panicked", error))
}

pub(crate) async fn trust(library: &Library, trusted: bool, store: bool) -> Result<(), Failure> {
    reconfigure(library, move |config| {
        if !store {
            config.trust = if trusted { Trust::Granted } else { Trust::Denied };
            return Ok(());
        }
        let failed = |why: String| Failure::new("storage-failed", why);
        let no_home = || failed("there is no home folder to store trust in".into());
        let (store, project) = (config.trust_store().ok_or_else(no_home)?, Project::locate(config));
        let stored = if trusted { store.trust(&project) } else { store.untrust(&project) };
        stored.map_err(|diagnostic| failed(diagnostic.to_string()))?;
        config.trust = Trust::Stored;
        Ok(())
    })
    .await
}

pub(crate) async fn configure(library: &Library, change: Configure) -> Result<(), Failure> {
    reconfigure(library, move |config| {
        if let Some(cwd) = change.cwd.map(|cwd| config.cwd.join(cwd)) {
            if !cwd.is_dir() {
                return Err(Failure::invalid_option(format!(
                    "`cwd`: {} is not a folder",
                    cwd.display()
                )));
            }
            config.cwd = cwd;
        }
        replace(&mut config.reserved_names, change.reserved_names.map(FromIterator::from_iter));
        replace(&mut config.vendors, change.vendors.as_deref().map(Vendor::all_named));
        replace(&mut config.added_dirs, change.added_dirs);
        replace(&mut config.workspace_user_dir, change.workspace_user_dir.map(Some));
        replace(&mut config.skills_dirs, change.skills_dirs);
        replace(&mut config.managed_dirs, change.managed_dirs);
        replace(
            &mut config.plugins,
            change.plugins.map(|it| it.iter().map(Plugin::trusted).collect()),
        );
        replace(&mut config.settings, change.settings);
        Ok(())
    })
    .await
}

/// Returns what is wrong with the source, as far as that is known at once.
pub(crate) fn attach(
    library: &Library,
    attach: Attach,
    calls: &Arc<Calls>,
) -> Result<Vec<Diagnostic>, Failure> {
    let Attach { label, skills, authority, scope, seconds } = attach;
    let mut source = match skills {
        Some(skills) => Source::skills(skills),
        None => {
            Source::new_async(Arc::new(HostSource { label: label.clone(), calls: calls.clone() }))
        }
    };
    if let Some(authority) = authority {
        source = source.with_authority(authority);
    }
    if let Some(scope) = scope {
        source = source.with_scope(scope);
    }
    if let Some(seconds) = seconds {
        source = source.with_timeout(duration("seconds", seconds)?);
    }
    library.attach(label.clone(), source);
    Ok(library.source_diagnostics(&label))
}

async fn reconfigure(
    library: &Library,
    change: impl FnOnce(&mut Config) -> Result<(), Failure> + Send + 'static,
) -> Result<(), Failure> {
    let library = library.clone();
    blocking(move || {
        let mut outcome = Ok(());
        library.reconfigure_blocking(|config| outcome = change(config));
        outcome
    })
    .await?
}

fn replace<T>(field: &mut T, value: Option<T>) {
    if let Some(value) = value {
        *field = value;
    }
}
