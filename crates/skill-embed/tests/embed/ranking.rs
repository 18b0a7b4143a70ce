//! A model in a folder.

use skill_embed::Model;

use super::*;

struct World(tempfile::TempDir);

impl World {
    fn new() -> Self {
        let world = Self(tempfile::tempdir().unwrap());
        toy::write(&world.model(), &toy::TOPICS);
        world
    }

    fn model(&self) -> PathBuf {
        self.0.path().join("model")
    }

    fn cache(&self) -> PathBuf {
        self.0.path().join("cache")
    }

    fn ready(&self, skills: &[Arc<SkillInfo>]) -> Hybrid {
        ready(ModelSource::Folder(self.model()), Some(&self.cache()), skills)
    }

    /// How many vectors each file of the cache holds.
    fn cached(&self) -> Vec<u64> {
        let count =
            |file: PathBuf| u64::from_le_bytes(fs::read(file).unwrap()[..8].try_into().unwrap());
        let mut counts: Vec<_> = files_in(&self.cache()).into_iter().map(count).collect();
        counts.sort_unstable();
        counts
    }
}

fn many(count: usize) -> Vec<Arc<SkillInfo>> {
    let others = (3..count).map(|n| skill(&format!("s{n}"), &format!("Violin lesson {n}")));
    skills().into_iter().chain(others).collect()
}

#[test]
fn a_request_in_other_words_finds_its_skill() {
    let ranker = World::new().ready(&skills());
    assert_eq!(Index::of(&skills(), &|_| None).search(&Query::new(UMBRELLA)), []);
    check_finds_by_meaning(&ranker);
    assert_eq!(names(&ranker.search(&Query::new("expired handshake"))), ["tls"]);
    let hidden = Query { offer: &|skill| skill.name != "sky", ..Query::new(UMBRELLA) };
    assert_eq!(ranker.search(&hidden), []);
}

#[test]
fn private_skills_are_found_by_meaning_and_by_nobody_else() {
    let (ranker, private) = (World::new().ready(&skills()[1..]), skills());
    let query = Query { extra: &private[..1], ..Query::new(UMBRELLA) };
    assert_eq!(names(&ranker.search(&query)), ["sky"]);
    assert_eq!(ranker.search(&Query::new(UMBRELLA)), []);
}

#[test]
fn words_answer_until_every_private_skill_has_a_vector() {
    let (ranker, mut private) = (World::new().ready(&[]), many(40));
    private.push(skill("shop", "Sells an umbrella"));
    let query = Query { extra: &private, ..Query::new(UMBRELLA) };
    let by_words = Index::new().search(&query);
    assert_eq!([ranker.search(&query), ranker.search(&query)], [by_words.clone(), by_words]);
    assert_eq!(names(&ranker.search(&query)), ["shop", "sky"]);
}

#[test]
fn a_multilingual_model_is_asked_about_words_that_it_must_spell_out() {
    let world = World::new();
    let knows = || Model::load(&world.model(), 1).unwrap().knows_language_of("要 带 伞");
    assert!(!knows());
    let many_words = Vec::from_iter((0..100_000).map(|n| format!("w{n}"))).join(" ");
    toy::write(&world.model(), &["kitchen", "sales", "whales", "pointer", &many_words]);
    assert!(knows());
}

#[test]
fn a_request_in_an_unknown_language_is_answered_by_words_alone() {
    let skills = [skills(), vec![skill("zh", "发布新版本")]].concat();
    let (ranker, words) = (World::new().ready(&skills), Index::of(&skills, &|_| None));
    let query = Query::new("请 帮 我 发布 新 版本 storm");
    assert_eq!(names(&ranker.search(&query)), ["zh"]);
    assert_eq!(
        [ranker.search(&query), ranker.suggest(&query)],
        [words.search(&query), words.suggest(&query)]
    );
}

#[test]
fn only_changed_descriptions_are_embedded_again() {
    let (world, mut skills) = (World::new(), many(100));
    let ranker = world.ready(&skills);
    skills[50] = skill("s50", "Kitchen repairs");
    // The same text in another place.
    Arc::make_mut(&mut skills[0]).location = Location::File("moved/SKILL.md".into());
    ranker.update(&skills, &|_| None);
    assert_eq!(world.cached(), [101]);
    check_finds_by_meaning(&ranker);

    skills.push(skill("new", "Sales figures"));
    check_finds_by_meaning(&world.ready(&skills));
    assert_eq!(world.cached(), [1, 101]);
}

#[test]
fn a_warm_cache_serves_the_first_query() {
    let (world, skills) = (World::new(), many(2500));
    world.ready(&skills);
    let mut options = Options::new(ModelSource::Folder(world.model()));
    options.cache = Some(Cache::new(world.cache()));
    let ranker = Hybrid::new(options);
    ranker.update(&skills, &|_| None);
    assert_eq!(ranker.status().work, None);
    check_finds_by_meaning(&ranker);
}

#[test]
fn damaged_vectors_and_those_of_another_model_are_not_used() {
    let world = World::new();
    world.ready(&skills());
    for file in files_in(&world.cache()) {
        let mut bytes = fs::read(&file).unwrap();
        bytes[32..].reverse();
        fs::write(file, bytes).unwrap();
    }
    check_finds_by_meaning(&world.ready(&skills()));
    let mut reordered = toy::TOPICS;
    reordered.rotate_left(1);
    toy::write(&world.model(), &reordered);
    check_finds_by_meaning(&world.ready(&skills()));
}

#[test]
fn a_missing_or_broken_model_leaves_word_search_and_says_why() {
    let [(tokenizer, _), (network, good)] = toy::files(&toy::TOPICS);
    let [_, (_, too_few_rows)] = toy::files(&toy::TOPICS[..1]);
    for (file, bytes, why) in [
        (tokenizer, None, "has no `tokenizer.json`"),
        (network, None, "has no `model.onnx`"),
        (tokenizer, Some(&b"{"[..]), "tokenizer.json: "),
        (network, Some(&good[..good.len() / 2]), "model.onnx: "),
        (network, Some(b"version https://git-lfs"), "model.onnx: "),
        (network, Some(&too_few_rows), "does not run"),
    ] {
        let world = World::new();
        match bytes {
            Some(bytes) => fs::write(world.model().join(file), bytes).unwrap(),
            None => fs::remove_file(world.model().join(file)).unwrap(),
        }
        check_goes_by_words(&world.ready(&skills()), why);
    }
    check_goes_by_words(&ready(ModelSource::Folder("no/such".into()), None, &skills()), "no/such");
}

#[test]
fn pooling_follows_the_models_own_setting() {
    let world = World::new();
    // Each of the sentences that calibrate a model then starts with a topic of its own.
    toy::write(&world.model(), &["rain", "release", "how", "compile", "whales", "fix", "she"]);
    let similarity = || {
        let model = Model::load(&world.model(), 1).unwrap();
        model.similarity(&model.embed("rain release").unwrap(), &model.embed("rain").unwrap())
    };
    assert!((similarity() - 0.707).abs() < 0.01);
    fs::create_dir(world.model().join("1_Pooling")).unwrap();
    fs::write(world.model().join("1_Pooling/config.json"), r#"{"pooling_mode_cls_token": true}"#)
        .unwrap();
    assert!(similarity() > 0.99);
}

#[test]
fn odd_requests_are_no_problem() {
    let ranker = World::new().ready(&skills());
    for text in ["", " ", "\0", "🌧", "123", &"rain ".repeat(100_000), &"é".repeat(5000)] {
        ranker.search(&Query::new(text));
    }
    check_finds_by_meaning(&ranker);
}

#[test]
fn a_relative_folder_starts_at_home() {
    let world = World::new();
    for name in ["~/model", "./model", "model", "model/onnx"] {
        let source = ModelSource::named(name, Some(world.0.path()));
        assert!(
            matches!(source, ModelSource::Folder(it) if it.starts_with(world.model())),
            "{name}"
        );
    }
}
