//! Runs a sentence-transformer.

use std::fmt;
use std::path::Path;
use std::sync::Arc;

use rten::{ModelOptions, NodeId, RunOptions, ThreadPool, Value};

use crate::error::without_panic;
use crate::files::{Files, Pooling};
use crate::tokens::Tokenizer;
use crate::{Error, Vector};

/// Unrelated texts, from which a model's baseline is measured. Some models give them a cosine of 0,
/// and others one of 0.7.
const UNRELATED: [&str; 5] = [
    "How do I repair a leaking kitchen tap?",
    "Compile the quarterly sales figures into a table.",
    "Whales migrate thousands of miles each year.",
    "Fix the null pointer error in the login form.",
    "She played the violin at her brother's wedding.",
];

/// A sentence-transformer in memory. Any number of threads may use it at once.
pub struct Model {
    tokenizer: Tokenizer,
    network: rten::Model,
    output: NodeId,
    pooling: Pooling,
    pool: Arc<ThreadPool>,
    /// The mean cosine of unrelated texts.
    baseline: f32,
    pub(crate) dimensions: usize,
    pub(crate) threads: usize,
    /// A hash of its files.
    pub(crate) checksum: u64,
}

impl Model {
    /// Loads a folder with a `tokenizer.json` and an ONNX file, such as `onnx/model.onnx`. A
    /// `1_Pooling/config.json` is followed; without one, the tokens' vectors are averaged. The model
    /// keeps at most `threads` cores busy.
    ///
    /// # Errors
    ///
    /// If a file is missing or damaged, or the model does not turn a text into a vector.
    pub fn load(folder: &Path, threads: usize) -> Result<Self, Error> {
        let files = Files::find(folder)?;
        without_panic(|| Self::read(&files, threads.clamp(1, 64))?.calibrated())
    }

    /// The vector of a text's first 128 tokens. Equal texts give equal vectors.
    ///
    /// # Errors
    ///
    /// If the model fails on this text.
    pub fn embed(&self, text: &str) -> Result<Vector, Error> {
        // One text at a time: in a batch, a quantised model's rounding depends on the other texts.
        without_panic(|| Ok(Vector::rounded(&self.run(&self.tokenizer.input(text)?)?)))
    }

    /// From 0 for unrelated texts to 1 for equal ones, whatever range this model's cosines have.
    pub fn similarity(&self, a: &Vector, b: &Vector) -> f32 {
        ((a.cosine(b) - self.baseline) / (1.0 - self.baseline)).clamp(0.0, 1.0)
    }

    /// Whether the model's vocabulary has this text's words. If not, its vector is mostly noise.
    pub fn knows_language_of(&self, text: &str) -> bool {
        without_panic(|| Ok(self.tokenizer.knows_language_of(text))).unwrap_or(false)
    }

    fn read(files: &Files, threads: usize) -> Result<Self, Error> {
        let pool = Arc::new(ThreadPool::with_num_threads(threads));
        let read_network = || {
            let load =
                || ModelOptions::with_all_ops().prepack_weights(true).load_file(&files.network);
            let network = pool.run(load).map_err(|error| Error::file(&files.network, error))?;
            Ok((network, files.checksum()?))
        };
        // The first message waits for this, and the two take about as long.
        let (tokenizer, network) = std::thread::scope(|scope| {
            let network = scope.spawn(|| without_panic(read_network));
            (Tokenizer::load(&files.tokenizer), network.join())
        });
        let (network, checksum) = network.map_err(|_| Error::run("it is damaged"))??;
        let output =
            network.find_node("sentence_embedding").or(network.output_ids().first().copied());
        Ok(Self {
            tokenizer: tokenizer?,
            output: output.ok_or_else(|| Error::run("it has no output"))?,
            pooling: files.pooling()?,
            baseline: 0.0,
            dimensions: 0,
            network,
            pool,
            threads,
            checksum,
        })
    }

    fn calibrated(self) -> Result<Self, Error> {
        let vectors =
            UNRELATED.iter().map(|text| self.embed(text)).collect::<Result<Vec<_>, _>>()?;
        let mut cosines = Vec::new();
        for (at, vector) in vectors.iter().enumerate() {
            cosines.extend(vectors[..at].iter().map(|earlier| earlier.cosine(vector)));
        }
        let baseline = cosines.iter().sum::<f32>() / cosines.len() as f32;
        if baseline > 0.99 || vectors[0].cosine(&vectors[0]) == 0.0 {
            return Err(Error::run("it gives the same vector for every text"));
        }
        Ok(Self { baseline, dimensions: vectors[0].dimensions(), ..self })
    }

    fn run(&self, tokens: &[u32]) -> Result<Vec<f32>, Error> {
        let mut inputs = Vec::new();
        for &input in self.network.input_ids() {
            let name = self.network.node_info(input).and_then(|node| node.name());
            let values: Vec<i32> = match name.unwrap_or_default() {
                "input_ids" => tokens.iter().map(|token| token.cast_signed()).collect(),
                "attention_mask" => vec![1; tokens.len()],
                "token_type_ids" => vec![0; tokens.len()],
                "position_ids" => (0..).take(tokens.len()).collect(),
                other => return Err(Error::run(format!("it needs an input `{other}`"))),
            };
            let value = Value::from_shape([1, tokens.len()], values).map_err(Error::run)?;
            inputs.push((input, value.into()));
        }
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.pool)));
        let [output] =
            self.network.run_n(inputs, [self.output], Some(options)).map_err(Error::run)?;
        // Some networks do their own pooling.
        if let Ok((_, pooled)) = output.clone().into_shape_vec::<f32, 2>() {
            return Ok(pooled);
        }
        let ([_, _, dimensions], values) = output.into_shape_vec::<f32, 3>().map_err(Error::run)?;
        pool(self.pooling, &values, dimensions).ok_or_else(|| Error::run("its output is empty"))
    }
}

/// Makes one vector of those of the tokens. Only its direction matters, so a sum serves as a mean.
fn pool(pooling: Pooling, values: &[f32], dimensions: usize) -> Option<Vec<f32>> {
    let mut tokens = values.chunks(dimensions.max(1)).map(<[f32]>::to_vec);
    match pooling {
        Pooling::First => tokens.next(),
        Pooling::Last => tokens.next_back(),
        Pooling::Mean => tokens.reduce(|mut sum, token| {
            sum.iter_mut().zip(token).for_each(|(sum, value)| *sum += value);
            sum
        }),
    }
}

impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Model").field("dimensions", &self.dimensions).finish_non_exhaustive()
    }
}
