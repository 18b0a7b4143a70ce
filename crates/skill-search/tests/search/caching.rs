//! The cache changes how soon the index is ready, and never what it answers.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::{Duration, SystemTime};

use skill_search::{Cache, Pack};
use skill_types::{Code, Revision};

use super::*;

/// A body follows from its skill's stamp, as a file's text does.
fn version(n: usize, stamp: u64) -> Arc<SkillInfo> {
    let mut skill = skill(&format!("s{n}"), &format!("Handles topic{} and area{}", n % 17, n % 5));
    let since = SystemTime::UNIX_EPOCH;
    skill.revision = Some(Revision::new(stamp, since));
    skill.into()
}

fn catalog(count: usize) -> Vec<Arc<SkillInfo>> {
    (0..count).map(|n| version(n, n as u64)).collect()
}

fn body(skill: &SkillInfo) -> Option<String> {
    let stamp = skill.revision.map_or(0, |revision| revision.stamp);
    Some(format!("detail{} step{} ", stamp % 31, stamp % 7).repeat(1 + stamp as usize % 4))
}

fn answers(index: &Index) -> Vec<Vec<Hit>> {
    let queries = ["topic3 detail5", "area2 step1 detail30", "s7", "handles step4"];
    queries.map(|text| index.search(&Query { limit: 50, ..Query::new(text) })).into()
}

/// Starts as a new process would, checks the answers, and says how many bodies it had to read.
#[track_caller]
fn start(cache: &Cache, skills: &[Arc<SkillInfo>]) -> usize {
    let (index, reads) = (Index::with_cache(cache.clone()), AtomicUsize::new(0));
    index.update_without_bodies(skills);
    index.update(skills, &|skill| {
        reads.fetch_add(1, Ordering::Relaxed);
        body(skill)
    });
    assert_eq!(answers(&index), answers(&Index::of(skills, &body)));
    reads.into_inner()
}

fn files(folder: &Path) -> Vec<PathBuf> {
    fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect()
}

fn new_cache() -> (tempfile::TempDir, Cache) {
    let folder = tempfile::tempdir().unwrap();
    let cache = Cache::new(folder.path().join("cache"));
    (folder, cache)
}

#[test]
fn a_new_process_reads_only_the_bodies_that_changed() {
    let ((_folder, cache), mut skills) = (new_cache(), catalog(300));
    assert_eq!([start(&cache, &skills), start(&cache, &skills)], [300, 0]);
    assert_eq!(Index::with_cache(cache.clone()).update_without_bodies(&skills), Some(0));
    skills[7] = version(7, 1000);
    skills.truncate(280);
    skills.push(version(500, 500));
    assert_eq!(start(&cache, &skills), 2);
    // Another project has some of the same skills.
    let other: Vec<_> = (200..400).map(|n| version(n, n as u64)).collect();
    assert_eq!([start(&cache, &other), start(&cache, &other)], [100, 0]);
}

#[test]
fn names_and_descriptions_answer_before_any_body_is_read() {
    let (index, skills) = (Index::new(), catalog(40));
    assert_eq!(index.update_without_bodies(&skills), Some(40));
    assert_eq!(names(&index.suggest(&Query::new("topic16"))), ["s16", "s33"]);
    check(&index, "detail9", &[]);
    index.update(&skills, &body);
    check(&index, "detail9", &["s9"]);
}

#[test]
fn what_a_later_process_could_not_check_is_not_cached() {
    let ((_folder, cache), mut skills) = (new_cache(), catalog(10));
    Arc::make_mut(&mut skills[0]).revision = None;
    // It may be written again within the same tick of the clock.
    let just_written = SystemTime::now() + Duration::from_secs(60);
    Arc::make_mut(&mut skills[1]).revision.as_mut().unwrap().since = just_written;
    let unreadable = |skill: &SkillInfo| body(skill).filter(|_| skill.name != "s2");
    Index::with_cache(cache.clone()).update(&skills, &unreadable);
    assert_eq!(start(&cache, &skills), 3);
}

#[test]
fn damage_of_any_kind_costs_only_time() {
    let mut random = fastrand::Rng::with_seed(3);
    let ((_folder, cache), skills) = (new_cache(), catalog(70));
    start(&cache, &skills);
    for round in 0..40 {
        let [file] = &files(cache.folder())[..] else { panic!("one file is expected") };
        let mut bytes = fs::read(file).unwrap();
        let at = random.usize(..if round < 12 { 16 } else { bytes.len() });
        match round % 4 {
            0 => bytes.truncate(at),
            1 => bytes[at] ^= 1 << random.u8(..8),
            2 => random.fill(&mut bytes[at..]),
            _ => bytes.push(0),
        }
        fs::write(file, bytes).unwrap();
        assert_eq!([start(&cache, &skills), start(&cache, &skills)], [70, 0], "round {round}");
    }
}

#[test]
fn nonsense_with_a_true_checksum_does_not_panic() {
    let mut random = fastrand::Rng::with_seed(4);
    let ((_folder, cache), skills) = (new_cache(), catalog(20));
    start(&cache, &skills);
    let file = files(cache.folder()).remove(0);
    let format =
        u64::from_str_radix(&file.file_name().unwrap().to_str().unwrap()[..16], 16).unwrap();
    let bytes = fs::read(&file).unwrap();
    let keys = bytes[8..].as_chunks().0[..20].iter().copied().map(u64::from_le_bytes);
    let good = cache.load(format, keys).remove(0);
    let mut taken = 0;
    for _ in 0..300 {
        fs::remove_dir_all(cache.folder()).unwrap();
        let mut pack = good.clone();
        for _ in 0..4 {
            let at = random.usize(..pack.data.len());
            pack.data[at] = random.u8(..);
        }
        cache.store(format, &pack).unwrap();
        let index = Index::with_cache(cache.clone());
        taken += usize::from(index.update_without_bodies(&skills) == Some(0));
        answers(&index);
        index.update(&skills[..9], &body);
        answers(&index);
    }
    assert!(taken > 100, "only {taken} were searched");
}

#[test]
fn a_cache_that_cannot_be_written_says_so_and_changes_no_answer() {
    let ((_folder, cache), skills) = (new_cache(), catalog(30));
    fs::write(cache.folder(), "a file is in the way").unwrap();
    assert_eq!(start(&cache, &skills), 30);
    let index = Index::with_cache(cache);
    index.update(&skills, &body);
    assert_eq!(index.status().diagnostics[0].code, Code::CacheFailed);
}

#[test]
fn the_least_recently_used_packs_go_and_other_files_stay() {
    let (_folder, cache) = new_cache();
    let cache = cache.limited_to(3500);
    let store = |key| cache.store(1, &Pack::new(vec![key], vec![0; 1000])).unwrap();
    let age_by = |days: u64| {
        for path in files(cache.folder()) {
            let file = fs::File::options().write(true).open(path).unwrap();
            let time = file.metadata().unwrap().modified().unwrap();
            file.set_modified(time - Duration::from_secs(days * 24 * 3600)).unwrap();
        }
    };
    for key in 1..=3 {
        store(key);
        age_by(1);
    }
    let notes = cache.folder().join("notes.pack");
    fs::write(&notes, [0; 9000]).unwrap();
    assert_eq!(cache.load(1, [1]).len(), 1);
    store(4);
    let held = || [1, 2, 3, 4, 5].map(|key| cache.load(1, [key]).len());
    assert_eq!(held(), [1, 0, 1, 1, 0]);
    age_by(31);
    store(5);
    assert_eq!(held(), [0, 0, 0, 0, 1]);
    assert!(notes.exists() && cache.load(2, [5]).is_empty());
}

#[test]
fn many_small_packs_do_not_push_out_a_large_one() {
    let (_folder, cache) = new_cache();
    cache.store(1, &Pack::new(vec![0], vec![0; 1000])).unwrap();
    for key in 1..520 {
        cache.store(1, &Pack::new(vec![key], Vec::new())).unwrap();
    }
    assert_eq!((files(cache.folder()).len(), cache.load(1, [0]).len()), (512, 1));
}

#[cfg(unix)]
#[test]
fn only_the_user_can_read_it() {
    use std::os::unix::fs::PermissionsExt;
    let (_folder, cache) = new_cache();
    start(&cache, &catalog(5));
    for path in files(cache.folder()).into_iter().chain([cache.folder().to_owned()]) {
        assert_eq!(fs::metadata(path).unwrap().permissions().mode() & 0o077, 0);
    }
}

/// If this fails, raise `FORMAT`, so that no old file is read.
#[test]
fn the_format_changes_only_with_its_number() {
    let (_folder, cache) = new_cache();
    Index::with_cache(cache.clone()).update(&catalog(1), &|_| Some(CATALOG.into()));
    let file = files(cache.folder()).remove(0);
    assert_eq!(xxhash_rust::xxh3::xxh3_64(&fs::read(file).unwrap()), 7_685_527_521_082_256_818);
}
