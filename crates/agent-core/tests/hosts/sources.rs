//! Sources with a scope and an authority.

use super::*;

const FORKS: &str = "---\ndescription: Audits\ncontext: fork\nmodel: big\nallowed-tools: Bash(date)\n---\nOn !`date`, check the ledgers.";

#[derive(Clone, Copy, PartialEq)]
enum Fault {
    None,
    Hangs,
    Panics,
}

/// One skill. It notes who fetched it, and may fail in listing or else in fetching.
struct Database {
    in_list: Fault,
    in_fetch: Fault,
    asked_by: Mutex<Vec<SessionInfo>>,
}

fn database(in_list: Fault, in_fetch: Fault) -> Arc<Database> {
    Arc::new(Database { in_list, in_fetch, asked_by: Mutex::default() })
}

impl Fault {
    fn happen(self) {
        assert!(self != Self::Panics, "the pool is gone");
        if self == Self::Hangs {
            std::thread::sleep(LONG_WAIT);
        }
    }

    async fn happen_async(self) {
        assert!(self != Self::Panics, "the pool is gone");
        // This needs the runtime, also when the source is listed in the background.
        tokio::time::sleep(if self == Self::Hangs { LONG_WAIT } else { Duration::from_millis(1) })
            .await;
    }
}

impl SkillSource for Database {
    fn list(&self) -> Result<RemoteListing, SourceError> {
        self.in_list.happen();
        let entry = RemoteEntry { uri: "db://7".into(), name: "audit".into(), head: FORKS.into() };
        Ok(RemoteListing { entries: vec![entry], problems: Vec::new() })
    }

    fn fetch(&self, _uri: &str, _arguments: &str) -> Result<RemoteSkill, SourceError> {
        self.in_fetch.happen();
        Ok(RemoteSkill { text: FORKS.into(), ..RemoteSkill::default() })
    }
}

impl AsyncSkillSource for Database {
    fn list(&self) -> BoxFuture<'_, Result<RemoteListing, SourceError>> {
        Box::pin(async {
            self.in_list.happen_async().await;
            SkillSource::list(self)
        })
    }

    fn fetch<'a>(
        &'a self,
        uri: &'a str,
        arguments: &'a str,
        session: &'a SessionInfo,
    ) -> BoxFuture<'a, Result<RemoteSkill, SourceError>> {
        self.asked_by.lock().unwrap().push(session.clone());
        Box::pin(async move {
            self.in_fetch.happen_async().await;
            SkillSource::fetch(self, uri, arguments)
        })
    }
}

#[tokio::test]
async fn the_hosts_database_is_as_good_as_the_users_disk_and_a_strangers_is_not() {
    let (library, source) =
        (Library::without_disk(Options::default()), database(Fault::None, Fault::None));
    let own = Source::new_async(source.clone()).with_authority(Authority::Host);
    library.attach("db".parse().unwrap(), own);
    library.attach("guest".parse().unwrap(), Source::new_async(source.clone()));
    assert!(library.wait_for_sources(LONG_WAIT).await);
    let sandbox = Arc::new(Sandbox::default());
    let options = options(|it| {
        (it.id, it.name) = (Some("s1".into()), Some("u1".into()));
        it.snippets = Some(Snippets::run_by(sandbox.clone()));
    });
    let mut session = library.session_with(options).await.unwrap();

    let typed = session.prompt("/audit").await;
    assert_has(&text(&typed), "- audit: Audits\n- guest:audit: Audits (db://7)");
    let fork = typed.effects.iter().find_map(Effect::as_fork).unwrap();
    assert_has(&fork.prompt, "On ran date, check");
    assert_lacks(&fork.prompt, "authority");
    assert_eq!((fork.model.as_deref(), session.open_requests().count()), (Some("big"), 0));
    let mut subagent = session.fork(fork);
    drop(subagent.prompt(&fork.prompt).await);
    assert_eq!(subagent.permission(&bash("date")).await, Verdict::Granted);
    let hits = session.search("ledgers", 5).await;
    assert_eq!(Vec::from_iter(hits.iter().map(|hit| &hit.skill.name)), [&"audit"]);

    let strangers = subagent.invoke("guest:audit", "", Invoker::Model).await.content;
    assert_has(&strangers, "has no special authority");
    assert_eq!(sandbox.ran(), ["u1@.: date"]);
    let asked = source.asked_by.lock().unwrap();
    assert_eq!(
        Vec::from_iter(asked.iter().map(|it| (&*it.id, it.is_subagent))),
        [("s1", false), ("s1", true)]
    );
}

#[test]
fn a_scope_settles_a_clash_with_the_disk() {
    let world = World::with(&[("skills/ship/SKILL.md", "From the disk.")]);
    let library = world.library();
    for (scope, winner, loser) in [
        (SkillScope::Repo, "From code.", "user:ship"),
        (SkillScope::Bundled, "From the disk.", "bundled:ship"),
    ] {
        let source = Source::skills([Skill::new("ship", "From code.")]).with_scope(scope);
        library.attach("host".parse().unwrap(), source);
        assert_has(&library.render("ship", "", Invoker::Model).unwrap(), winner);
        assert_lacks(&library.render(loser, "", Invoker::Model).unwrap(), winner);
    }
    library.detach(&"host".parse().unwrap());
    assert!(library.render("bundled:ship", "", Invoker::Model).is_err());
}

#[test]
fn replacing_a_skill_in_code_or_one_of_its_files_ends_its_powers() {
    let skill = Skill::new("ship", "---\nallowed-tools: Bash(make)\n---\nShip.");
    let library = Library::without_disk(Options::default());
    let attach =
        |skill: &Skill| library.attach("host".parse().unwrap(), Source::skills([skill.clone()]));
    attach(&skill);
    let mut session = library.blocking_session();
    drop(session.prompt("/ship"));
    attach(&skill);
    assert_eq!(session.permission(&bash("make")), Verdict::Granted);
    attach(&skill.with_file("Makefile", "all:"));
    assert_ne!(session.permission(&bash("make")), Verdict::Granted);
}

#[test]
fn a_library_without_a_disk_runs_nothing_on_this_machine() {
    let world = World::with(&[]);
    let skill = format!("---\nallowed-tools: Bash\n---\n!`touch {}`", world.path("ran").display());
    let reply = in_code(&[("mark", &skill)]).blocking_session().prompt("/mark");
    assert_has(&text(&reply), "was not run: there is no way to run commands where your files are");
    assert!(!world.path("ran").exists());
}

#[tokio::test]
async fn a_source_that_hangs_or_panics_fails_alone_and_says_why() {
    for (fault, why) in [
        (Fault::Hangs, "did not answer within 200ms"),
        (Fault::Panics, "panicked: the pool is gone"),
    ] {
        for make in [|it: Arc<Database>| Source::new(it), |it: Arc<Database>| Source::new_async(it)]
        {
            let library = in_code(&[("sound", "Sound.")]);
            let attach = |label: &str, database| {
                let source = make(database).with_timeout(Duration::from_millis(200));
                library.attach(label.parse().unwrap(), source);
            };
            attach("unlisted", database(fault, Fault::None));
            attach("db", database(Fault::None, fault));
            assert!(library.wait_for_sources(LONG_WAIT).await);
            let problems: Vec<_> = library.scan().load_diagnostics().map(|it| it.message).collect();
            assert_eq!(problems, [format!("the source `unlisted`: it {why}")]);

            let (mut stuck, mut other) = (library.session(), library.session());
            let order = Mutex::new(Vec::new());
            let load = async |session: &mut Session, name| {
                let result = session.invoke(name, "", Invoker::Model).await;
                order.lock().unwrap().push(name);
                result.content
            };
            let (failed, sound) =
                tokio::join!(load(&mut stuck, "db:audit"), load(&mut other, "sound"));
            assert_has(&failed, why);
            assert_has(&sound, "Sound.");
            assert!(fault == Fault::Panics || order.lock().unwrap()[0] == "sound");
            assert_has(&load(&mut stuck, "sound").await, "Sound.");
        }
    }
}

/// A row that can be edited, in a database whose listings can be held up or made to fail.
struct Row {
    text: Mutex<String>,
    is_down: Mutex<bool>,
    listings: Mutex<usize>,
    hold: Mutex<()>,
}

fn row(text: &str) -> Arc<Row> {
    let (is_down, listings, hold) = Default::default();
    Arc::new(Row { text: text.to_owned().into(), is_down, listings, hold })
}

impl Row {
    fn text(&self) -> Result<String, SourceError> {
        if *self.is_down.lock().unwrap() {
            return Err("postgres://app:secret@db is down".into());
        }
        Ok(self.text.lock().unwrap().clone())
    }

    fn library(self: &Arc<Self>) -> Library {
        let library = Library::without_disk(Options::default());
        library.attach(
            "db".parse().unwrap(),
            Source::new(self.clone()).with_authority(Authority::Host),
        );
        library
    }

    fn listed(self: &Arc<Self>) -> Library {
        let library = self.library();
        assert!(library.wait_for_sources_blocking(LONG_WAIT));
        library
    }
}

impl SkillSource for Row {
    fn list(&self) -> Result<RemoteListing, SourceError> {
        drop(self.hold.lock());
        *self.listings.lock().unwrap() += 1;
        let entry = RemoteEntry { uri: "db://7".into(), name: "ship".into(), head: self.text()? };
        Ok(RemoteListing { entries: vec![entry], problems: Vec::new() })
    }

    fn fetch(&self, _uri: &str, _arguments: &str) -> Result<RemoteSkill, SourceError> {
        Ok(RemoteSkill { text: self.text()?, ..RemoteSkill::default() })
    }
}

const SHIP: &str = "---\ndescription: Ships\nallowed-tools: Bash(make)\n---\nShip it.";

fn may_make(session: &mut blocking::Session) -> bool {
    session.permission(&bash("make")) == Verdict::Granted
}

#[test]
fn an_outage_of_the_hosts_database_ends_nothing_and_tells_the_model_no_secret() {
    let (row, label) = (row(SHIP), "db".parse().unwrap());
    let library = row.listed();
    let (mut typed, mut asked) = (library.blocking_session(), library.blocking_session());
    drop((typed.prompt("/ship"), asked.poll(), load(&mut asked, "ship")));
    let id = asked.open_requests().next().unwrap().id.clone();

    *row.is_down.lock().unwrap() = true;
    library.reload_source(&label);
    assert!(library.wait_for_sources_blocking(LONG_WAIT));
    assert_has(&library.source_diagnostics(&label)[0].message, "is down");
    assert!(typed.poll() == Reply::default() && may_make(&mut typed));
    let failed = typed.invoke("ship", "again", Invoker::Model);
    assert_has(&failed.error.unwrap().to_string(), "secret");
    assert_eq!(failed.content, "Error: the source of the skill `ship` failed");

    let fresh = row.listed();
    let mut resumed = fresh.blocking_session();
    resumed.restore(stored(&asked));
    assert_has(&resumed.approve(&id).errors[0].to_string(), "its request stays open");
    *row.is_down.lock().unwrap() = false;
    fresh.reload_source(&label);
    assert!(resumed.approve(&id).errors.is_empty() && may_make(&mut resumed));
    assert_eq!((text(&resumed.poll()), fresh.source_diagnostics(&label)), (String::new(), vec![]));
}

#[tokio::test]
async fn a_state_that_is_quicker_than_its_source_waits_where_it_needs_the_skill() {
    let row = row(SHIP);
    let mut first = row.listed().blocking_session();
    drop(first.prompt("/ship"));
    let (state, mut context) =
        (stored(&first), std::task::Context::from_waker(std::task::Waker::noop()));
    let (compacted, narrowed) = {
        let hold = row.hold.lock().unwrap();
        let library = row.library();
        let mut wide: Session = library.session();
        let mut narrow: Session = open(&library, |it| it.except = parsed(&["ship"])).into();
        let copy = state.clone();
        let mut compacted = Box::pin(async move {
            wide.restore(copy).await;
            wide.compact().await
        });
        let mut narrowed = Box::pin(async move {
            narrow.restore(state).await;
            narrow.permission(&bash("make")).await
        });
        assert!(compacted.as_mut().poll(&mut context).is_pending());
        assert!(narrowed.as_mut().poll(&mut context).is_pending());
        drop(hold);
        (compacted, narrowed)
    };
    assert_has(&text(&compacted.await), "Ship it.");
    assert_ne!(narrowed.await, Verdict::Granted);
}

#[test]
fn reloading_often_keeps_one_listing_under_way_and_one_to_follow() {
    let row = row(SHIP);
    let hold = row.hold.lock().unwrap();
    let library = row.library();
    (0..300).for_each(|_| drop(library.blocking_session().reload()));
    drop(hold);
    assert!(library.wait_for_sources_blocking(LONG_WAIT));
    assert_eq!(*row.listings.lock().unwrap(), 2);
}

#[test]
fn typing_a_name_is_no_consent_to_grants_that_its_listing_did_not_have() {
    let row = row("Ship it.");
    let mut session = row.listed().blocking_session();
    *row.text.lock().unwrap() = SHIP.into();
    drop(session.prompt("/ship"));
    assert!(!may_make(&mut session) && session.open_requests().count() == 1);
}
