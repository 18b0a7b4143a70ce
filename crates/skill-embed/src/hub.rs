//! Downloads a model from the Hugging Face Hub into the cache.

use std::fmt;
use std::fs::{self, File, TryLockError};
use std::io::{self, Read, Write};
use std::path::Path;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::blocking::Client;
use skill_search::Cache;
use skill_support::fs::create_private_folder;
use skill_support::fs::open_lock_file;

use crate::files::{ANY_NETWORK, NETWORKS, POOLING, TOKENIZER, WEIGHTS_SUFFIX};
use crate::{Error, Model};

/// The longest wait for the next bytes.
const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_FILE_BYTES: u64 = 4 << 30;
const MAX_UNUSED_AGE: Duration = Duration::from_secs(30 * 24 * 3600);
/// The file that marks a finished download. It is written last and holds the checksum of the
/// others. Its time is that of the last use.
const CHECKSUM_FILE: &str = "checksum";

/// A callback that gets the bytes received of a file, and its size. Returning `false` ends the
/// download.
type Progress<'a> = &'a dyn Fn(u64, u64) -> bool;

/// The Hugging Face Hub, or a mirror of it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Hub {
    /// Its address, without a path.
    pub endpoint: String,
    /// For private repositories. It is sent to the endpoint alone.
    pub token: Option<String>,
    /// Use only what was downloaded before.
    pub is_offline: bool,
}

impl Default for Hub {
    fn default() -> Self {
        Self { endpoint: "https://huggingface.co".into(), token: None, is_offline: false }
    }
}

impl Hub {
    /// The default, as changed by `HF_ENDPOINT`, `HF_TOKEN` and `HF_HUB_OFFLINE`.
    pub fn from_env() -> Self {
        let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
        let is_yes = |value: String| ["1", "true", "yes", "on"].contains(&&*value.to_lowercase());
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or(Self::default().endpoint),
            token: variable("HF_TOKEN"),
            is_offline: variable("HF_HUB_OFFLINE").is_some_and(is_yes),
        }
    }

    /// Loads the cache's copy. One that is missing or damaged is downloaded first.
    pub(crate) fn load(
        &self,
        name: &str,
        cache: Option<&Cache>,
        threads: usize,
        progress: Progress<'_>,
    ) -> Result<Model, Error> {
        let failed = |cause: &str| Error::Download { name: name.into(), cause: cause.into() };
        if !is_repository(name) {
            return Err(failed("its name is not `owner/model`"));
        }
        let cache = cache.ok_or_else(|| failed("there is no cache folder to keep it in"))?;
        let models = cache.folder().join("skill-embed-models");
        let folder = models.join(name.replace('/', "+"));
        if let Some(copy) = load_copy(&folder, threads) {
            return Ok(copy);
        }
        if self.is_offline {
            return Err(failed("it is not in the cache, and this run fetches nothing"));
        }
        let lock = lock(&models, progress);
        let _lock = lock.map_err(|error| failed(&format!("{}: {error}", models.display())))?;
        // Another process may have held the lock to download the same model.
        if let Some(copy) = load_copy(&folder, threads) {
            return Ok(copy);
        }
        remove_unused(&models);
        Download::new(self, name, &folder, progress)?.all()?;
        // A proxy's login page downloads well, so only what loads counts as a copy.
        let model = Model::load(&folder, threads)?;
        let path = folder.join(CHECKSUM_FILE);
        fs::write(&path, model.checksum.to_string()).map_err(|error| Error::file(&path, error))?;
        Ok(model)
    }
}

/// Leaves out the token.
impl fmt::Debug for Hub {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Hub").field("is_offline", &self.is_offline).finish_non_exhaustive()
    }
}

/// Whether a name is `owner/model`, and so is safe in an address and as a folder's name.
pub(crate) fn is_repository(name: &str) -> bool {
    let is_part = |part: &str| {
        part.starts_with(|c: char| c.is_ascii_alphanumeric())
            && part.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
    };
    name.split_once('/').is_some_and(|(owner, model)| is_part(owner) && is_part(model))
}

/// Loads the copy in the cache, if the folder holds exactly what was downloaded.
fn load_copy(folder: &Path, threads: usize) -> Option<Model> {
    let path = Some(folder.join(CHECKSUM_FILE)).filter(|path| path.is_file())?;
    let expected: u64 = fs::read_to_string(&path).ok()?.parse().ok()?;
    let model = Model::load(folder, threads).ok().filter(|model| model.checksum == expected)?;
    // A read-only cache still serves.
    _ = File::options().write(true).open(&path).and_then(|it| it.set_modified(SystemTime::now()));
    Some(model)
}

/// Waits until no other process is downloading.
fn lock(models: &Path, progress: Progress<'_>) -> io::Result<File> {
    create_private_folder(models)?;
    let file = open_lock_file(&models.join("lock"))?;
    while progress(0, 0) {
        match file.try_lock() {
            Ok(()) => return Ok(file),
            Err(TryLockError::WouldBlock) => std::thread::sleep(Duration::from_millis(50)),
            Err(TryLockError::Error(error)) => return Err(error),
        }
    }
    Err(io::ErrorKind::Interrupted.into())
}

/// Removes downloads that have long gone unused, and those that never finished.
fn remove_unused(models: &Path) {
    for entry in fs::read_dir(models).into_iter().flatten().flatten() {
        let used = fs::metadata(entry.path().join(CHECKSUM_FILE)).and_then(|it| it.modified());
        let is_unused =
            used.map_or(true, |used| used.elapsed().is_ok_and(|it| it > MAX_UNUSED_AGE));
        if is_unused && entry.file_name().to_string_lossy().contains('+') {
            _ = fs::remove_dir_all(entry.path());
        }
    }
}

struct Download<'a> {
    client: Client,
    hub: &'a Hub,
    name: &'a str,
    folder: &'a Path,
    progress: Progress<'a>,
}

impl<'a> Download<'a> {
    fn new(
        hub: &'a Hub,
        name: &'a str,
        folder: &'a Path,
        progress: Progress<'a>,
    ) -> Result<Self, Error> {
        // This fails only if the process has chosen a provider already.
        #[allow(deprecated, reason = "ring lacks post-quantum key exchange, but builds far faster")]
        let _ = rustls::crypto::ring::default_provider().install_default();
        let client = Client::builder().timeout(TIMEOUT).build();
        let client = client.map_err(|error| failure(name, &error))?;
        Ok(Self { client, hub, name, folder, progress })
    }

    fn all(&self) -> Result<(), Error> {
        // A damaged copy may be there.
        _ = fs::remove_dir_all(self.folder);
        if !self.file(TOKENIZER)? {
            let cause = "the hub has no such model with a `tokenizer.json`, or it needs a token. \
                         To name a folder, start with `/` or `~/`";
            return Err(Error::Download { name: self.name.into(), cause: cause.into() });
        }
        let network = self.network()?;
        self.file(&format!("{network}{WEIGHTS_SUFFIX}"))?;
        self.file(POOLING)?;
        Ok(())
    }

    fn network(&self) -> Result<&'static str, Error> {
        for network in NETWORKS {
            if self.file(network)? {
                return Ok(network);
            }
        }
        Err(Error::Missing { place: self.name.into(), what: ANY_NETWORK })
    }

    /// Downloads one file, and returns whether the repository has it.
    fn file(&self, file: &str) -> Result<bool, Error> {
        let endpoint = self.hub.endpoint.trim_end_matches('/');
        let mut request = self.client.get(format!("{endpoint}/{}/resolve/main/{file}", self.name));
        if let Some(token) = &self.hub.token {
            request = request.bearer_auth(token);
        }
        // The address may hold a password, or a redirect's signature.
        let failed = |error: reqwest::Error| failure(self.name, &error.without_url());
        let response = request.send().map_err(failed)?;
        // The hub refuses what does not exist, so as not to give private repositories away.
        let absent = [StatusCode::NOT_FOUND, StatusCode::UNAUTHORIZED, StatusCode::FORBIDDEN];
        if absent.contains(&response.status()) {
            return Ok(false);
        }
        let response = response.error_for_status().map_err(failed)?;
        let size = response.content_length().unwrap_or(0);
        let saved = self.save(response, size, &self.folder.join(file));
        saved.map(|()| true).map_err(|error| failure(self.name, &error))
    }

    fn save(&self, mut body: impl Read, size: u64, path: &Path) -> io::Result<()> {
        create_private_folder(path.parent().unwrap_or(self.folder))?;
        let (mut file, mut buffer, mut done) = (File::create(path)?, vec![0; 256 << 10], 0);
        loop {
            if done.max(size) > MAX_FILE_BYTES {
                return Err(io::Error::other("a file is over the limit of 4 GiB"));
            }
            if !(self.progress)(done, size) {
                return Err(io::Error::other("it is no longer wanted"));
            }
            let read = body.read(&mut buffer)?;
            if read == 0 {
                return Ok(());
            }
            file.write_all(&buffer[..read])?;
            done += read as u64;
        }
    }
}

/// The last cause in a chain is the one that says what happened.
fn failure(name: &str, error: &(dyn std::error::Error + 'static)) -> Error {
    let cause = std::iter::successors(Some(error), |error| error.source()).last().unwrap_or(error);
    Error::Download { name: name.into(), cause: cause.to_string() }
}
