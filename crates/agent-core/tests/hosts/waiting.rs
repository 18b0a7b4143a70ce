//! Async callbacks, threads and cancelling.

use std::pin::pin;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::task::{Context, Poll, Waker};

use tokio::sync::Semaphore;

use super::*;

#[test]
fn two_thousand_approvals_wait_at_once_on_six_threads() {
    const WAITING: usize = 2_000;
    let mut runtime = tokio::runtime::Builder::new_multi_thread();
    let runtime = runtime.worker_threads(2).max_blocking_threads(4).enable_time().build().unwrap();
    let world = World::with(&[
        ("skills/ship/SKILL.md", "---\nallowed-tools: Bash(make)\n---\nShip."),
        ("skills/plain/SKILL.md", "Plain."),
    ]);
    let (asked, answers) = (Arc::new(Semaphore::new(0)), Arc::new(Semaphore::new(0)));
    let mut of_library = Options::default();
    let (count, answer) = (asked.clone(), answers.clone());
    of_library.async_approver = Some(Arc::new(move |_: ApprovalRequest, session: SessionInfo| {
        count.add_permits(1);
        let answer = answer.clone();
        async move { answer.acquire().await.is_ok() && session.id.ends_with('0') }
    }));
    let library = Library::open_blocking(world.config.clone(), of_library);
    let work = async {
        let wait = |n: usize| {
            let mut session = library.session();
            session.set_id(&n.to_string());
            tokio::spawn(async move {
                drop(session.invoke("ship", "", Invoker::Model).await);
                session.permission(&bash("make")).await == Verdict::Granted
            })
        };
        let waiting: Vec<_> = (0..WAITING).map(wait).collect();
        drop(asked.acquire_many(WAITING as u32).await.unwrap());
        assert_has(&library.session().invoke("plain", "", Invoker::Model).await.content, "Plain.");
        answers.add_permits(WAITING);
        for (n, task) in waiting.into_iter().enumerate() {
            assert_eq!(task.await.unwrap(), n % 10 == 0);
        }
    };
    runtime.block_on(async { tokio::time::timeout(LONG_WAIT, work).await }).unwrap();
}

/// There is no runtime here, so a future that asked for a thread would panic.
#[track_caller]
fn at_once<T>(future: impl Future<Output = T>) -> T {
    match pin!(future).poll(&mut Context::from_waker(Waker::noop())) {
        Poll::Ready(output) => output,
        Poll::Pending => panic!("it waited"),
    }
}

#[test]
fn an_event_that_needs_no_disk_takes_no_thread() {
    let world = World::with(&[("skills/plain/SKILL.md", "Plain.")]);
    let library = world.library();
    library.blocking_session().search("wait for the index", 1);
    let own = options(|it| {
        (it.deny, it.skills) = (parsed(&["Bash(rm *)"]), vec![Skill::new("mine", "Mine.")]);
    });
    let mut session = at_once(library.session_with(own)).unwrap();
    assert_has(&text(&at_once(session.prompt("Hello"))), "- plain");
    assert!(matches!(at_once(session.permission(&bash("rm x"))), Verdict::Denied(_)));
    assert_eq!(at_once(session.tools_finished(vec![bash("make")])), Reply::default());
    assert_eq!(at_once(session.search("plain", 1)).len(), 1);
    assert_has(&at_once(session.invoke("mine", "", Invoker::Model)).content, "Mine.");
    let state = stored(&session);
    at_once(session.restore(state));
    drop((at_once(session.poll()), at_once(session.compact()), at_once(session.clear())));

    let sandbox = Arc::new(Sandbox::default());
    let library = in_code(&[("ship", "---\nallowed-tools: Bash\n---\n!`date`")]);
    let own = options(|it| it.snippets = Some(Snippets::run_by(sandbox)));
    let mut session = at_once(library.session_with(own)).unwrap();
    assert_has(&text(&at_once(session.prompt("/ship"))), "ran date");
    assert_eq!(at_once(session.permission(&bash("cat a"))), Verdict::Granted);
    drop(at_once(session.touched(vec![Touch::file("a.rs")])));
}

/// Drops the event once it is stuck in the command `hang`.
fn cancel<T>(event: impl Future<Output = T>) {
    assert!(pin!(event).poll(&mut Context::from_waker(Waker::noop())).is_pending());
}

fn sandboxed(library: &Library, sandbox: &Arc<Sandbox>) -> Session {
    open(library, |it| it.snippets = Some(Snippets::run_by(sandbox.clone()))).into()
}

fn interrupted(reply: &Reply) -> Vec<(&str, bool)> {
    fn of(effect: &Effect) -> Option<(&str, bool)> {
        let Effect::Interrupted { command, has_finished, .. } = effect else { return None };
        Some((command, *has_finished))
    }
    reply.effects.iter().filter_map(of).collect()
}

#[tokio::test]
async fn a_cancelled_load_is_undone_but_its_yeses_and_its_commands_are_not_forgotten() {
    let (sandbox, questions) = (Arc::new(Sandbox::default()), Arc::new(AtomicUsize::new(0)));
    let count = questions.clone();
    let mut session: Session = open(&in_code(&[("ship", "!`one` !`hang` !`three`")]), |it| {
        let mut snippets = Snippets::run_by(sandbox.clone());
        snippets.timeout = Duration::from_millis(10);
        it.snippets = Some(snippets);
        it.async_approver = Some(Arc::new(move |_, _| {
            count.fetch_add(1, Ordering::Relaxed);
            std::future::ready(true)
        }));
    })
    .into();
    cancel(session.prompt("/ship"));
    assert_eq!(sandbox.ran(), ["@.: one", "@.: hang"]);
    let again = session.prompt("/ship").await;
    assert_eq!(interrupted(&again), [("one", true), ("hang", false)]);
    assert_eq!(again.messages[0].kind, MessageKind::Listing);
    assert_has(
        &text(&again),
        "ran one [`hang` failed: it was killed after the timeout of 10ms] ran three",
    );
    assert_eq!(questions.load(Ordering::Relaxed), 3);
}

#[tokio::test]
async fn an_approved_command_that_was_cancelled_never_runs_twice() {
    let sandbox = Arc::new(Sandbox::default());
    let library = in_code(&[("ship", "---\nallowed-tools: Bash\n---\n!`one` !`hang` !`three`")]);
    let mut session = sandboxed(&library, &sandbox);
    drop((session.poll().await, session.invoke("ship", "", Invoker::Model).await));
    let ids: Vec<_> = session.open_requests().map(|request| request.id.clone()).collect();
    cancel(session.approve(&ids[0]));

    let mut resumed = sandboxed(&library, &sandbox);
    resumed.restore(stored(&session)).await;
    assert_eq!(Vec::from_iter(resumed.open_requests().map(|it| &it.id)), [&ids[0], &ids[3]]);
    let second_yes = resumed.approve(&ids[2]).await;
    assert_eq!(interrupted(&second_yes), [("one", true), ("hang", false)]);
    let told = text(&second_yes);
    assert_has(&told, "ran one");
    assert_has(&told, "[`hang` failed: it was cancelled]");
    let rest = resumed.approve(&ids[0]).await;
    assert!(matches!(rest.effects[..], [Effect::Approved { .. }]), "{rest:?}");
    assert_eq!(sandbox.ran(), ["@.: one", "@.: hang", "@.: three"]);
}

#[tokio::test]
async fn a_fork_that_was_cancelled_goes_on_from_what_has_run() {
    let sandbox = Arc::new(Sandbox::default());
    let library = in_code(&[(
        "ship",
        "---\nallowed-tools: Bash\ncontext: fork\n---\n!`one` !`hang` !`three`",
    )]);
    let mut session = sandboxed(&library, &sandbox);
    drop(session.invoke("ship", "", Invoker::Model).await);
    let id = session.open_requests().next().unwrap().id.clone();
    cancel(session.approve(&id));
    let reply = session.approve(&id).await;
    let fork = reply.effects.iter().find_map(Effect::as_fork).unwrap();
    assert_has(&fork.prompt, "ran one [`hang` failed: it was cancelled] ran three");
    assert_eq!((sandbox.ran().len(), session.open_requests().count()), (3, 0));
}

/// It pins the hashes and the summary that a state holds, since none of them may change.
#[tokio::test]
async fn a_stored_state_with_unlisted_skills_and_a_cancelled_command_opens() {
    let library = in_code(&[("ship", "---\ndescription: Ships\n---\nShip $ARGUMENTS. !`hang`")]);
    let filler = |count| Source::skills((0..count).map(|n| Skill::new(format!("s{n}"), "Filler.")));
    library.attach("filler".parse().unwrap(), filler(3000));
    let stored: serde_json::Value =
        serde_json::from_str(include_str!("../formats/session-v2-large.json")).unwrap();
    let mut session = sandboxed(&library, &Arc::default());
    session.restore(serde_json::from_value(stored["state"].clone()).unwrap()).await;
    library.attach("filler".parse().unwrap(), filler(3001));
    let texts: Vec<String> = serde_json::from_value(stored["context"].clone()).unwrap();
    let reply = session.context(texts).await;
    assert_eq!(
        Vec::from_iter(reply.messages.iter().map(|it| it.kind)),
        [MessageKind::Command, MessageKind::Update]
    );
    assert_has(&text(&reply), "first.\n- s3000: Filler.\n<");
    assert_eq!(interrupted(&reply), [("hang", false)]);
    assert_has(&text(&session.compact().await), "stands.\nv2\n");
}
