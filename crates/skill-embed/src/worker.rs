//! Gets the model and embeds what is new, on a thread that runs only while there is work.

use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use foldhash::HashSet;
use skill_search::{Status, Step, Work};
use skill_support::parallel;
use skill_support::sync::lock;
use skill_types::{Code, Diagnostic, SkillInfo};

use crate::error::without_panic;
use crate::stored::{self, Writer};
use crate::table::{Table, Vectors, key_of, text_of};
use crate::{Error, Model, ModelSource, Options};

/// With at most this many skills to embed, a query waits for them instead of going by words alone.
pub(crate) const FEW: usize = 16;

/// How many skills are embedded between two writes to the cache: a fifth of a second's work.
const BATCH: usize = 64;

type Skills = Arc<[Arc<SkillInfo>]>;

pub(crate) struct Worker {
    options: Options,
    state: Mutex<State>,
    changed: Condvar,
}

#[derive(Default)]
struct State {
    newest: Option<Skills>,
    /// `newest` has changed since the thread last looked.
    has_news: bool,
    is_stopped: bool,
    /// Set exactly while the thread runs.
    work: Option<Work>,
    /// `None` while many skills lack a vector, since those that have one would be favoured.
    table: Option<Arc<Table>>,
    model_diagnostic: Option<Diagnostic>,
    cache_diagnostic: Option<Diagnostic>,
    /// Kept between the thread's runs.
    memory: Memory,
}

#[derive(Default)]
struct Memory {
    model: Option<Arc<Model>>,
    vectors: Vectors,
    writer: Writer,
    /// Why a downloaded model is of no use. Downloading it at every change would not help.
    lasting_error: Option<Error>,
}

impl Worker {
    pub(crate) fn new(options: Options) -> Arc<Self> {
        Arc::new(Self { options, state: Mutex::default(), changed: Condvar::new() })
    }

    /// Starts on these skills, unless they are those of the last call.
    pub(crate) fn follow(self: &Arc<Self>, skills: &[Arc<SkillInfo>]) {
        let mut state = self.state();
        let is_same = |old: &Skills| old.iter().map(Arc::as_ptr).eq(skills.iter().map(Arc::as_ptr));
        if state.newest.as_ref().is_some_and(is_same) {
            return;
        }
        (state.newest, state.has_news) = (Some(skills.into()), true);
        if state.work.is_none() {
            let worker = Arc::clone(self);
            let thread = std::thread::Builder::new().name("skill-embed".into());
            match thread.spawn(move || worker.run()) {
                Ok(_) => state.work = Some(Work::new(Step::Loading, 0, 0)),
                Err(error) => state.model_diagnostic = Some(diagnostic(&Error::run(error))),
            }
        }
    }

    /// Blocks for as long as the predicate holds for the thread's current step.
    pub(crate) fn wait_while(&self, is_awaited: impl Fn(Step) -> bool) {
        let is_busy = |state: &mut State| state.work.is_some_and(|work| is_awaited(work.step));
        drop(self.changed.wait_while(self.state(), is_busy));
    }

    /// Ends the thread at its next step.
    pub(crate) fn stop(&self) {
        self.state().is_stopped = true;
    }

    pub(crate) fn table(&self) -> Option<Arc<Table>> {
        self.state().table.clone()
    }

    pub(crate) fn report(&self, error: &Error) {
        self.state().model_diagnostic = Some(diagnostic(error));
    }

    pub(crate) fn add_to(&self, status: &mut Status) {
        let state = self.state();
        status.work = state.work;
        status
            .diagnostics
            .extend(state.model_diagnostic.iter().chain(&state.cache_diagnostic).cloned());
        status.diagnostics.dedup();
    }

    fn state(&self) -> MutexGuard<'_, State> {
        lock(&self.state)
    }

    fn set_work(&self, step: Step, done: u64, total: u64) {
        self.state().work = Some(Work::new(step, done, total));
        self.changed.notify_all();
    }

    fn run(&self) {
        let mut state = self.state();
        let mut memory = std::mem::take(&mut state.memory);
        while state.has_news && !state.is_stopped {
            state.has_news = false;
            let skills = state.newest.clone().unwrap_or_default();
            drop(state);
            let outcome = without_panic(|| self.cover(skills, &mut memory));
            state = self.state();
            state.model_diagnostic = outcome.err().map(|error| diagnostic(&error));
        }
        (state.memory, state.work) = (memory, None);
        self.changed.notify_all();
    }

    /// Publishes a table for these skills, unless newer ones arrive first.
    fn cover(&self, skills: Skills, memory: &mut Memory) -> Result<(), Error> {
        let model = self.model(memory)?;
        let keys: Vec<_> = skills.iter().map(|skill| key_of(skill)).collect();
        let vectors = &mut memory.vectors;
        if let Some(cache) = &self.options.cache {
            let lacking: Vec<_> =
                keys.iter().copied().filter(|it| !vectors.contains_key(it)).collect();
            vectors.extend(stored::load(cache, &model, &lacking));
        }
        let mut wanted = HashSet::default();
        let mut missing = Vec::new();
        for (skill, key) in skills.iter().zip(&keys) {
            if wanted.insert(*key) && !vectors.contains_key(key) {
                missing.push((*key, &**skill));
            }
        }
        vectors.retain(|key, _| wanted.contains(key));
        if self.embed(&model, &missing, memory)? {
            let table = Table::new(model, skills, &keys, memory.vectors.clone());
            self.state().table = Some(table.into());
        }
        Ok(())
    }

    /// Adds the missing vectors, and stores them as it goes. Says whether it got to the end.
    fn embed(
        &self,
        model: &Model,
        missing: &[(u64, &SkillInfo)],
        memory: &mut Memory,
    ) -> Result<bool, Error> {
        let embed = |(key, skill): &(u64, &SkillInfo)| Ok((*key, model.embed(&text_of(skill))?));
        let mut done = 0;
        for batch in missing.chunks(BATCH) {
            if done > 0 && self.is_outdated() {
                return Ok(false);
            }
            if missing.len() > FEW {
                self.state().table = None;
                self.set_work(Step::Embedding, done as u64, missing.len() as u64);
            }
            let embedded = parallel::map(batch.iter(), model.threads.min(batch.len()), embed);
            let embedded = embedded.into_iter().collect::<Result<Vec<_>, Error>>()?;
            memory.vectors.extend(embedded.iter().cloned());
            if let Some(cache) = &self.options.cache {
                let stored = memory.writer.add(cache, model, embedded);
                self.state().cache_diagnostic = stored.err();
            }
            done += batch.len();
        }
        Ok(true)
    }

    fn is_outdated(&self) -> bool {
        let state = self.state();
        state.has_news || state.is_stopped
    }

    fn model(&self, memory: &mut Memory) -> Result<Arc<Model>, Error> {
        if let Some(model) = &memory.model {
            return Ok(Arc::clone(model));
        }
        if let Some(error) = &memory.lasting_error {
            return Err(error.clone());
        }
        let is_in_folder = matches!(self.options.model, ModelSource::Folder(_));
        match self.get_model() {
            Ok(model) => Ok(Arc::clone(memory.model.insert(model.into()))),
            Err(error) if is_in_folder || matches!(error, Error::Download { .. }) => Err(error),
            Err(error) => Err(memory.lasting_error.insert(error).clone()),
        }
    }

    fn get_model(&self) -> Result<Model, Error> {
        let Options { model, threads, .. } = &self.options;
        match model {
            ModelSource::Folder(folder) => Model::load(folder, *threads),
            #[cfg(feature = "hub")]
            ModelSource::Hub { hub, name } => {
                let progress = |done, total| {
                    self.set_work(Step::Downloading, done, total);
                    !self.state().is_stopped
                };
                hub.load(name, self.options.cache.as_ref(), *threads, &progress)
            }
        }
    }
}

fn diagnostic(error: &Error) -> Diagnostic {
    Diagnostic::new(Code::ModelFailed, format!("search goes by words alone: {error}"))
}
