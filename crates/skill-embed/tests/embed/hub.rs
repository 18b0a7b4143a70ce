//! A model that is downloaded.

use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;
use std::sync::{Mutex, mpsc};

use skill_embed::Hub;
use skill_embed::skill_search::Step;

use super::*;

/// Serves `team/toy` whole, and `team/truncate` with its network cut short.
struct MockHub {
    hub: Hub,
    /// The first line and the `authorization` of each request.
    requests: Arc<Mutex<Vec<String>>>,
    cache: tempfile::TempDir,
}

impl MockHub {
    /// It answers nothing until `gate` has no sender.
    fn behind(gate: mpsc::Receiver<()>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let mut hub = Hub::default();
        hub.endpoint = format!("http://{}", listener.local_addr().unwrap());
        hub.token = Some("secret".into());
        let requests = Arc::<Mutex<Vec<String>>>::default();
        let log = Arc::clone(&requests);
        std::thread::spawn(move || {
            _ = gate.recv();
            for mut stream in listener.incoming().flatten() {
                let lines = BufReader::new(&stream).lines().map_while(Result::ok);
                let head = Vec::from_iter(lines.take_while(|line| !line.is_empty())).join("\n");
                _ = stream.write_all(&answer(head.split(' ').nth(1).unwrap_or_default()));
                log.lock().unwrap().push(head);
            }
        });
        Self { hub, requests, cache: tempfile::tempdir().unwrap() }
    }

    fn new() -> Self {
        Self::behind(mpsc::channel().1)
    }

    fn source(&self, name: &str) -> ModelSource {
        ModelSource::Hub { hub: self.hub.clone(), name: name.into() }
    }

    fn ready(&self, name: &str) -> Hybrid {
        ready(self.source(name), Some(self.cache.path()), &skills())
    }

    fn downloads(&self) -> usize {
        self.requests.lock().unwrap().iter().filter(|it| it.contains("/tokenizer.json")).count()
    }
}

fn answer(path: &str) -> Vec<u8> {
    let (repository, file) = path.split_once("/resolve/main/").unwrap();
    let found = toy::files(&toy::TOPICS).into_iter().find(|(name, _)| *name == file);
    let (status, body) = match (repository, found) {
        ("/team/toy" | "/team/cut", Some((_, body))) => (200, body),
        ("/team/portal", _) => (200, b"<html>Log in</html>".into()),
        ("/team/busy", _) => (503, Vec::new()),
        _ => (404, Vec::new()),
    };
    let head = format!(
        "HTTP/1.1 {status} -\r\nconnection: close\r\ncontent-length: {}\r\n\r\n",
        body.len()
    );
    let sent = if repository == "/team/cut" && file.ends_with("onnx") {
        body.len() / 2
    } else {
        body.len()
    };
    [head.as_bytes(), &body[..sent]].concat()
}

#[test]
fn a_model_is_downloaded_once_however_many_want_it() {
    let mock = MockHub::new();
    std::thread::scope(|scope| {
        for _ in 0..4 {
            scope.spawn(|| check_finds_by_meaning(&mock.ready("team/toy")));
        }
    });
    check_finds_by_meaning(&mock.ready("team/toy"));
    assert_eq!(mock.downloads(), 1);
    assert!(mock.requests.lock().unwrap().iter().all(|head| head.contains("Bearer secret")));
    assert!(!format!("{:?}", mock.source("team/toy")).contains("secret"));
}

#[test]
fn words_answer_while_the_hub_keeps_it_waiting() {
    let (release, gate) = mpsc::channel();
    let mock = MockHub::behind(gate);
    let mut options = Options::new(mock.source("team/toy"));
    options.cache = Some(Cache::new(mock.cache.path()));
    let ranker = Hybrid::new(options);
    ranker.update(&skills(), &|_| None);
    assert_eq!(ranker.status().work.unwrap().step, Step::Downloading);
    assert_eq!(names(&ranker.search(&Query::new("the weather"))), ["sky"]);
    drop(release);
    ranker.wait();
    check_finds_by_meaning(&ranker);
}

#[test]
fn a_damaged_copy_is_downloaded_again() {
    let mock = MockHub::new();
    mock.ready("team/toy");
    let files = files_in(mock.cache.path());
    let network = files.iter().find(|file| file.ends_with("model.onnx")).unwrap();
    // A change among the weights leaves a model that loads.
    let mut bytes = fs::read(network).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 1;
    fs::write(network, bytes).unwrap();
    check_finds_by_meaning(&mock.ready("team/toy"));
    for file in &files {
        fs::write(file, "noise").unwrap();
    }
    check_finds_by_meaning(&mock.ready("team/toy"));
    assert_eq!(mock.downloads(), 3);
}

#[test]
fn a_download_that_does_not_load_is_tried_once_in_each_process() {
    let mock = MockHub::new();
    let ranker = mock.ready("team/portal");
    ranker.update(&skills(), &|_| None);
    ranker.wait();
    check_goes_by_words(&ranker, "team+portal");
    assert_eq!(mock.downloads(), 1);
    mock.ready("team/portal");
    assert_eq!(mock.downloads(), 2);
}

#[test]
fn a_failed_download_leaves_word_search_and_says_why() {
    let mut mock = MockHub::new();
    check_goes_by_words(&mock.ready("team/typo"), "no such model");
    check_goes_by_words(&mock.ready("team/busy"), "503");
    check_goes_by_words(&mock.ready("team/cut"), "team/cut is not downloaded");
    check_goes_by_words(&mock.ready("team/cut"), "team/cut is not downloaded");
    check_goes_by_words(&mock.ready("../up"), "not `owner/model`");
    check_goes_by_words(&ready(mock.source("team/toy"), None, &skills()), "no cache folder");
    mock.hub.is_offline = true;
    check_goes_by_words(&mock.ready("team/toy"), "fetches nothing");
}
