//! A folder in which rankers keep what they have worked out, for later processes.

use std::cmp::Reverse;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use foldhash::HashSet;
use skill_support::fs::{DRAFT_PREFIX, Draft, create_private_folder};
use skill_support::parallel;
use skill_types::{Code, Diagnostic};
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

const EXTENSION: &str = "pack";
/// Every process looks into each file, so their number is bounded as well as their size.
const MAX_FILES: usize = 512;
const MAX_UNUSED_AGE: Duration = Duration::from_secs(30 * 24 * 3600);
const MAX_KEYS: usize = 1 << 16;
/// A large pack is read only if more than one in this many of its records is needed.
const MAX_KEYS_FOR_EACH_NEEDED: usize = 16;
const LARGE_BYTES: u64 = 1 << 20;

/// A folder of [`Pack`]s, each of which only its user can read.
///
/// A file is written whole and never changed, and its name holds its checksum. So any number of
/// processes may share the folder, and what is damaged or deleted is merely worked out again.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cache {
    folder: PathBuf,
    max_bytes: u64,
}

/// Records that are stored and read together.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Pack {
    /// For each record, a hash of all that it was worked out from. At most 65,536.
    pub keys: Vec<u64>,
    /// The records, in whatever format the ranker has chosen.
    pub data: Vec<u8>,
}

impl Pack {
    /// Records in `data`, with a key for each.
    pub fn new(keys: Vec<u64>, data: Vec<u8>) -> Self {
        Self { keys, data }
    }
}

impl Cache {
    /// A cache of at most 1 GiB. The folder is made when something is first stored.
    pub fn new(folder: impl Into<PathBuf>) -> Self {
        Self { folder: folder.into(), max_bytes: 1 << 30 }
    }

    /// Sets another size. The packs that have gone unused the longest are removed to keep to it.
    #[must_use]
    pub fn limited_to(self, max_bytes: u64) -> Self {
        Self { max_bytes, ..self }
    }

    /// The folder.
    pub fn folder(&self) -> &Path {
        &self.folder
    }

    /// Intact packs of this format that hold many of these keys, and perhaps others too.
    pub fn load(&self, format: u64, keys: impl IntoIterator<Item = u64>) -> Vec<Pack> {
        let prefix = format!("{format:016x}-");
        let files = self.files().filter(|file| file.name.starts_with(&prefix));
        let files: Vec<_> = files.filter(|file| file.len <= self.max_bytes).collect();
        if files.is_empty() {
            return Vec::new();
        }
        let chosen = choose(&files, keys.into_iter().collect());
        let packs = parallel::map(chosen.iter(), chosen.len(), |file| file.read(format).ok());
        packs.into_iter().flatten().collect()
    }

    /// Adds a pack. `format` must differ between any two ways of working out or laying out records.
    ///
    /// # Errors
    ///
    /// [`Code::CacheFailed`] if the folder cannot be written.
    pub fn store(&self, format: u64, pack: &Pack) -> Result<(), Diagnostic> {
        let written = self.write(format, pack);
        self.trim();
        written.map_err(|error| {
            let message = format!("the cache cannot be written: {}", error.kind());
            Diagnostic::new(Code::CacheFailed, message).at(&self.folder)
        })
    }

    fn write(&self, format: u64, pack: &Pack) -> io::Result<()> {
        create_private_folder(&self.folder)?;
        // Only the user can read a draft. One that a killed process leaves is trimmed.
        let count = (pack.keys.len() as u64).to_le_bytes();
        let path = self.folder.join(pack.file_name(format));
        Draft::write(&path, &[&count, &pack.key_bytes(), &pack.data])?.commit()
    }

    /// Removes a pack that a fuller one has replaced.
    pub fn remove(&self, format: u64, pack: &Pack) {
        _ = fs::remove_file(self.folder.join(pack.file_name(format)));
    }

    /// Removes files until the rest are within the bounds. Another process may be quicker.
    fn trim(&self) {
        let mut files: Vec<_> = self.files().collect();
        // When they are too many, the smallest go: those took the least work.
        files.sort_by_key(|file| Reverse(file.len));
        for file in files.split_off(files.len().min(MAX_FILES)) {
            _ = fs::remove_file(file.path);
        }
        files.sort_by_key(|file| Reverse(file.used));
        let mut bytes = 0_u64;
        for file in files {
            bytes = bytes.saturating_add(file.len);
            let is_old = file.used.elapsed().is_ok_and(|unused| unused > MAX_UNUSED_AGE);
            if is_old || bytes > self.max_bytes {
                _ = fs::remove_file(file.path);
            }
        }
    }

    /// The files that a cache made. Nothing else in the folder is ever opened or removed.
    fn files(&self) -> impl Iterator<Item = PackFile> {
        fs::read_dir(&self.folder).into_iter().flatten().filter_map(|entry| {
            let entry = entry.ok()?;
            let name = entry.file_name().into_string().ok().filter(|name| is_own(name))?;
            let facts = entry.metadata().ok().filter(fs::Metadata::is_file)?;
            Some(PackFile {
                path: entry.path(),
                name,
                len: facts.len(),
                used: facts.modified().ok()?,
            })
        })
    }
}

fn is_own(name: &str) -> bool {
    let is_hash = |part: &str| part.len() == 16 && part.bytes().all(|b| b.is_ascii_hexdigit());
    let Some((stem, EXTENSION)) = name.rsplit_once('.') else {
        return name.starts_with(DRAFT_PREFIX);
    };
    stem.split_once('-').is_some_and(|(a, b)| is_hash(a) && is_hash(b))
}

/// Few files that together hold most of the keys: the fullest first, then those that still add much.
fn choose(files: &[PackFile], mut needed: HashSet<u64>) -> Vec<&PackFile> {
    let count = |keys: &[u64], needed: &HashSet<u64>| {
        keys.iter().filter(|key| needed.contains(key)).count()
    };
    let mut candidates: Vec<_> =
        files.iter().filter_map(|file| Some((file, file.keys().ok()?))).collect();
    candidates.sort_by_cached_key(|(file, keys)| (Reverse(count(keys, &needed)), file.len));
    let mut chosen = Vec::new();
    for (file, keys) in candidates {
        let fewest = if file.len > LARGE_BYTES { keys.len() / MAX_KEYS_FOR_EACH_NEEDED } else { 0 };
        if count(&keys, &needed) > fewest {
            chosen.push(file);
            for key in keys {
                needed.remove(&key);
            }
        }
    }
    chosen
}

struct PackFile {
    path: PathBuf,
    name: String,
    len: u64,
    used: SystemTime,
}

impl PackFile {
    /// Not yet checked against the checksum.
    fn keys(&self) -> io::Result<Vec<u64>> {
        read_keys(&mut File::open(&self.path)?)
    }

    fn read(&self, format: u64) -> io::Result<Pack> {
        let mut file = File::open(&self.path)?;
        let mut pack = Pack { keys: read_keys(&mut file)?, data: Vec::new() };
        file.read_to_end(&mut pack.data)?;
        if pack.file_name(format) != self.name {
            fs::remove_file(&self.path)?;
            return Err(io::ErrorKind::InvalidData.into());
        }
        // A read-only cache still serves.
        _ = file.set_modified(SystemTime::now());
        Ok(pack)
    }
}

fn read_keys(file: &mut File) -> io::Result<Vec<u64>> {
    let mut count = [0; 8];
    file.read_exact(&mut count)?;
    let count = usize::try_from(u64::from_le_bytes(count)).ok().filter(|count| *count <= MAX_KEYS);
    let mut keys = vec![[0; 8]; count.ok_or(io::ErrorKind::InvalidData)?];
    file.read_exact(keys.as_flattened_mut())?;
    Ok(keys.into_iter().map(u64::from_le_bytes).collect())
}

impl Pack {
    fn key_bytes(&self) -> Vec<u8> {
        self.keys.iter().flat_map(|key| key.to_le_bytes()).collect()
    }

    fn file_name(&self, format: u64) -> String {
        let checksum = xxh3_64_with_seed(&self.data, format ^ xxh3_64(&self.key_bytes()));
        format!("{format:016x}-{checksum:016x}.{EXTENSION}")
    }
}
