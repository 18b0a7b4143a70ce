//! Shares jobs among the cores, with no pool that outlives them.

use std::sync::{LazyLock, Mutex};
use std::thread;

use crate::sync::lock;

/// The most threads that [`for_each`] uses: one for each core, up to eight. More would only wait
/// for the file system's own locks.
pub fn max_threads() -> usize {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(8));
    *CORES
}

/// Runs `work` on each job with one `State` for each thread, and returns the states. `threads` is
/// how many would have enough to do; the calling thread is one of them.
///
/// # Panics
///
/// Only if `work` does.
pub fn for_each<Job, State: Default + Send>(
    jobs: impl Iterator<Item = Job> + Send,
    threads: usize,
    work: impl Fn(&mut State, Job) + Sync,
) -> Vec<State> {
    let jobs = Mutex::new(jobs);
    let next = || lock(&jobs).next();
    let drain = || {
        let mut state = State::default();
        while let Some(job) = next() {
            work(&mut state, job);
        }
        state
    };
    if threads < 2 {
        return vec![drain()];
    }
    thread::scope(|scope| {
        // If the system refuses a thread, the others do its share.
        let spawn = |_| thread::Builder::new().spawn_scoped(scope, drain).ok();
        let helpers: Vec<_> = (1..threads.min(max_threads())).filter_map(spawn).collect();
        let own = drain();
        let joined = helpers.into_iter().map(thread::ScopedJoinHandle::join);
        joined
            .map(|state| state.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain([own])
            .collect()
    })
}

/// [`for_each`] for jobs that each have a result. The results come in no particular order.
pub fn map<Job, Output: Send>(
    jobs: impl Iterator<Item = Job> + Send,
    threads: usize,
    work: impl Fn(Job) -> Output + Sync,
) -> Vec<Output> {
    let push = |outputs: &mut Vec<Output>, job| outputs.push(work(job));
    for_each(jobs, threads, push).into_iter().flatten().collect()
}
