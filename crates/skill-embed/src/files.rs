//! The files of a sentence-transformer that was exported to ONNX.

use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use serde::Deserialize;
use xxhash_rust::xxh3::Xxh3;

use crate::Error;

pub(crate) const TOKENIZER: &str = "tokenizer.json";
pub(crate) const POOLING: &str = "1_Pooling/config.json";
/// In order of preference. Quantised weights are a quarter of the size, and rank as well.
pub(crate) const NETWORKS: [&str; 4] =
    ["onnx/model_quantized.onnx", "model_quantized.onnx", "onnx/model.onnx", "model.onnx"];
pub(crate) const ANY_NETWORK: &str = "`model.onnx` or `onnx/model.onnx`";

/// A large network keeps its weights in a second file, whose name ends with this.
pub(crate) const WEIGHTS_SUFFIX: &str = "_data";

pub(crate) struct Files {
    pub(crate) tokenizer: PathBuf,
    pub(crate) network: PathBuf,
    pooling: PathBuf,
}

/// How the vectors of a text's tokens become one.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Pooling {
    Mean,
    First,
    Last,
}

impl Files {
    pub(crate) fn find(folder: &Path) -> Result<Self, Error> {
        if folder.is_file() {
            return Err(Error::file(folder, "it is a file; name the model's folder"));
        }
        folder.read_dir().map_err(|error| Error::file(folder, error))?;
        let missing = |what| Error::Missing { place: folder.display().to_string(), what };
        let tokenizer = folder.join(TOKENIZER);
        if !tokenizer.is_file() {
            return Err(missing("`tokenizer.json`"));
        }
        let usual = NETWORKS.into_iter().map(|name| folder.join(name)).find(|path| path.is_file());
        let network = usual.or_else(|| any_network(folder)).ok_or_else(|| missing(ANY_NETWORK))?;
        Ok(Self { tokenizer, network, pooling: folder.join(POOLING) })
    }

    pub(crate) fn pooling(&self) -> Result<Pooling, Error> {
        #[derive(Default, Deserialize)]
        #[serde(default)]
        struct Config {
            pooling_mode_cls_token: bool,
            pooling_mode_lasttoken: bool,
        }

        if !self.pooling.is_file() {
            return Ok(Pooling::Mean);
        }
        let bytes = std::fs::read(&self.pooling).map_err(|it| Error::file(&self.pooling, it))?;
        match serde_json::from_slice(&bytes).map_err(|it| Error::file(&self.pooling, it))? {
            Config { pooling_mode_cls_token: true, .. } => Ok(Pooling::First),
            Config { pooling_mode_lasttoken: true, .. } => Ok(Pooling::Last),
            _ => Ok(Pooling::Mean),
        }
    }

    /// A hash of all the files, which tells the vectors of one model from another's.
    pub(crate) fn checksum(&self) -> Result<u64, Error> {
        let mut weights = self.network.clone().into_os_string();
        weights.push(WEIGHTS_SUFFIX);
        let mut hash = Xxh3::new();
        let all = [&self.tokenizer, &self.network, &weights.into(), &self.pooling];
        for path in all.into_iter().filter(|path| path.is_file()) {
            let read = File::open(path).and_then(|mut file| io::copy(&mut file, &mut hash));
            read.map_err(|error| Error::file(path, error))?;
        }
        Ok(hash.digest())
    }
}

/// The first `.onnx` file by name, for an export that has none of the usual ones.
fn any_network(folder: &Path) -> Option<PathBuf> {
    let folders = [folder.to_owned(), folder.join("onnx")];
    let entries = folders.iter().flat_map(|folder| folder.read_dir()).flatten().flatten();
    let is_network = |path: &PathBuf| path.extension().is_some_and(|it| it == "onnx");
    entries.map(|entry| entry.path()).filter(|path| is_network(path) && path.is_file()).min()
}
