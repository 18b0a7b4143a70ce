//! Shares short jobs among the cores, with no pool that outlives them.

use std::sync::{LazyLock, Mutex, PoisonError};
use std::thread;

/// Beyond this many threads, the file system's own locks set the pace.
const MOST_THREADS: usize = 8;

/// Runs `work` on each job with one `State` a thread, and returns the states. `threads` is how
/// many would have enough to do.
pub(crate) fn for_each<Job, State: Default + Send>(
    jobs: impl Iterator<Item = Job> + Send,
    threads: usize,
    work: impl Fn(&mut State, Job) + Sync,
) -> Vec<State> {
    static CORES: LazyLock<usize> =
        LazyLock::new(|| thread::available_parallelism().map_or(1, usize::from).min(MOST_THREADS));
    let jobs = Mutex::new(jobs);
    let next = || jobs.lock().unwrap_or_else(PoisonError::into_inner).next();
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
        let helpers: Vec<_> = (1..threads.min(*CORES)).filter_map(spawn).collect();
        let own = drain();
        let joined = helpers.into_iter().map(thread::ScopedJoinHandle::join);
        joined
            .map(|state| state.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .chain([own])
            .collect()
    })
}
