//! No message goes without suggestions while the index is being built.

use std::sync::mpsc;

use agent_core::skill_search::{Index, Query, ReadBody, Step};
use agent_core::skill_types::Code;

use super::*;

/// The built-in index on a disk so slow that no body arrives until the test lets it.
struct SlowDisk {
    index: Index,
    gate: Mutex<mpsc::Receiver<()>>,
}

impl Ranker for SlowDisk {
    fn update_without_bodies(&self, skills: &[Arc<SkillInfo>]) -> Option<usize> {
        self.index.update_without_bodies(skills)
    }

    fn update(&self, skills: &[Arc<SkillInfo>], read_body: ReadBody<'_>) {
        _ = self.gate.lock().unwrap().recv();
        self.index.update(skills, read_body);
    }

    fn search(&self, query: &Query<'_>) -> Vec<Hit> {
        self.index.search(query)
    }

    fn suggest(&self, query: &Query<'_>) -> Vec<Hit> {
        self.index.suggest(query)
    }
}

fn world(count: usize) -> World {
    let world = World::with(&[]);
    for n in 0..count {
        let text = format!("---\ndescription: Looks after topic{n} in detail\n---\nword{n}");
        world.write(&format!("skills/s{n}/SKILL.md"), &text);
    }
    world
}

fn small_budget() -> Options {
    let mut options = Options::default();
    options.budget = Budget::tokens(150);
    options
}

#[test]
fn descriptions_answer_while_the_bodies_are_being_read() {
    let world = world(60);
    for deadline in [Duration::ZERO, Duration::from_millis(50)] {
        let (release, gate) = mpsc::channel();
        let mut options = small_budget();
        options.ranker = Some(Arc::new(SlowDisk { index: Index::new(), gate: gate.into() }));
        options.suggestion_deadline = Some(deadline);
        let library = Library::open_blocking(world.config.clone(), options);
        let mut session = library.blocking_session();
        assert!(text(&session.prompt("check topic42")).contains("- s42: Looks after topic42"));
        let work = library.index_status().work.unwrap();
        assert_eq!((work.step, work.done, work.total), (Step::Indexing, 0, 60));
        assert!(!library.wait_for_index_blocking(Duration::from_millis(1)));

        drop(release);
        assert!(library.wait_for_index_blocking(LONG_WAIT));
        assert_eq!(session.search("word7", 1)[0].skill.name, "s7");
    }
}

#[test]
fn a_shortened_description_comes_whole_with_the_message_that_needs_it() {
    let world = World::with(&[]);
    let description =
        |n| format!("Tends topic{n}. {}Use when it breaks.", "More words. ".repeat(50));
    for n in 0..60 {
        let text = format!("---\ndescription: {}\n---\n", description(n));
        world.write(&format!("skills/s{n}/SKILL.md"), &text);
    }
    let mut session = world.library().blocking_session();
    let listing = text(&session.poll());
    assert!(listing.contains("… Use when it breaks.\n") && listing.contains("`search_skills`"));
    assert!(text(&session.prompt("repair topic9")).contains(&description(9)));
    assert!(!text(&session.prompt("repair topic9")).contains("s9"));
}

#[test]
fn the_cache_follows_the_home_folder_and_is_used_only_when_set() {
    let mut world = world(3);
    let fill = |config: &Config| {
        // A file that was only just written is not cached.
        std::thread::sleep(Duration::from_millis(30));
        let library = Library::open_blocking(config.clone(), Options::default());
        assert!(library.wait_for_index_blocking(LONG_WAIT));
    };
    world.config.home = Some(world.path("home"));
    fill(&world.config);
    assert!(!world.path("home").exists());
    world.config.cache_dir = Some("cache".into());
    fill(&world.config);
    assert_eq!(std::fs::read_dir(world.path("home/cache")).unwrap().count(), 1);
    world.config.home = None;
    assert_eq!(world.config.cache_folder(), None);
}

#[test]
fn a_model_that_is_named_later_and_cannot_be_used_leaves_word_search_and_says_why() {
    let world = world(3);
    let library = world.library();
    let mut session = library.blocking_session();
    let before = session.search("topic1 word2", 5);
    let missing = world.path("no-such-model").display().to_string();
    library.reconfigure_blocking(|config| config.settings.search.model = Some(missing));
    assert!(library.wait_for_index_blocking(LONG_WAIT));
    assert_eq!(session.search("topic1 word2", 5), before);
    let [problem] = &library.diagnostics()[..] else { panic!("{:?}", library.diagnostics()) };
    assert!(problem.code == Code::ModelFailed && problem.message.contains("no-such-model"));

    library.reconfigure_blocking(|config| config.settings.search.model = None);
    assert_eq!(library.diagnostics(), []);
}

#[test]
fn what_the_model_has_found_or_loaded_is_not_suggested_until_it_is_lost() {
    let world = world(60);
    let mut session =
        Library::open_blocking(world.config.clone(), small_budget()).blocking_session();
    let listing = text(&session.poll());
    assert!(call(&mut session, "search_skills", json!({"query": "topic1"})).content.contains("s1"));
    let loaded = call(&mut session, "skill", json!({"name": "s2"})).content;
    let ask = |session: &mut blocking::Session| {
        [1, 2, 3].map(|n| text(&session.prompt(&format!("topic{n}"))))
    };
    let is_suggestion = |reply: String| reply.contains("may bear on");
    let replies = ask(&mut session);
    assert_eq!(replies.clone().map(is_suggestion), [false, false, true]);
    assert_eq!(text(&session.context([&*listing, &loaded, &replies[2]])), "");
    assert_eq!(ask(&mut session).map(is_suggestion), [true, false, false]);
}

#[test]
fn a_folder_that_is_swapped_and_swapped_back_leaves_no_wrong_body_in_the_cache() {
    let mut world = world(2);
    world.write("other/s0/SKILL.md", "---\ndescription: Looks after topic0 in detail\n---\nzebra");
    world.config.cache_dir = Some(world.path("cache"));
    std::thread::sleep(Duration::from_millis(30));
    let rename = |from, to| std::fs::rename(world.path(from), world.path(to)).unwrap();
    let mut session = world.library().blocking_session();
    rename("skills", "first");
    rename("other", "skills");
    session.search("zebra", 1);
    rename("skills", "other");
    rename("first", "skills");
    let mut session = world.library().blocking_session();
    assert_eq!([session.search("word0", 1).len(), session.search("zebra", 1).len()], [1, 0]);
}
