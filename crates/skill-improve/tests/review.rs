//! Reviews by a scripted model: what is accepted, and each refusal.
#![cfg(test)]

use std::fs;
use std::path::PathBuf;
use std::sync::Mutex;

use skill_improve::*;
use skill_types::{Location, SkillInfo, SkillKind, SkillScope};
use tempfile::TempDir;

const HEAD: &str = "---\nname: ship   # short\nallowed-tools: Bash\n---\n";
const BODY: &str = "\n# Ship\n\nOn !`git branch`.\n\n## 1. Steps\n\nRun npm test.\n\n```sh\n# no heading\n```\n\n\
                    ## Notes\n\nNever push to main on a Friday, and always tell the team first.\n";
const UPDATES: &str =
    r#"[{"section": "Steps", "change": "Use pnpm", "reason": "The user said so"}]"#;

/// Gives its answers in order, and keeps the prompts.
struct Scripted(Mutex<Vec<Result<String, ModelError>>>, Mutex<Vec<Prompt>>);

impl Scripted {
    fn new(answers: &[&str]) -> Self {
        Self(Mutex::new(answers.iter().map(|&text| Ok(text.into())).collect()), Mutex::default())
    }
}

impl Model for Scripted {
    fn complete(&self, prompt: &Prompt) -> Result<String, ModelError> {
        self.1.lock().unwrap().push(prompt.clone());
        self.0.lock().unwrap().remove(0)
    }
}

struct Project {
    folder: TempDir,
    file: PathBuf,
    skill: SkillInfo,
}

fn skill(name: &str, scope: SkillScope, file: impl Into<PathBuf>) -> SkillInfo {
    SkillInfo::new(name.parse().unwrap(), "", scope, Location::File(file.into()))
}

impl Project {
    fn with(text: &str) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("SKILL.md");
        fs::write(&file, text).unwrap();
        Self { skill: skill("ship", SkillScope::Repo, &file), folder, file }
    }

    fn new() -> Self {
        Self::with(&format!("{HEAD}{BODY}"))
    }

    fn open(&self) -> Result<Target, Error> {
        Target::open(&self.skill, self.folder.path())
    }

    fn review(&self, answers: &[&str]) -> Result<Option<Proposal>, Error> {
        Review::new(["Use pnpm."]).run(&Scripted::new(answers), &self.open()?)
    }

    fn rewrite(&self, answer: &str) -> Result<Option<Proposal>, Error> {
        self.review(&[&format!("<updates>{UPDATES}</updates>"), answer])
    }
}

fn good() -> String {
    BODY.replace("npm", "pnpm")
}

fn tagged(body: &str) -> String {
    format!("<rewrite>{body}</rewrite>")
}

#[track_caller]
fn refusal(project: &Project, answer: &str) -> RewriteError {
    match project.rewrite(answer) {
        Err(Error::Refused(refusal)) => refusal,
        other => panic!("{other:?} for {answer}"),
    }
}

#[test]
fn only_the_body_changes() {
    let saved = |body: &str| format!("\u{feff}{HEAD}{body}").replace('\n', "\r\n");
    for answer in [
        good(),
        good().trim().to_owned(),
        format!("\n{HEAD}{}", good()),
        good().replace('\n', "\r\n"),
    ] {
        let project = Project::with(&saved(BODY));
        let proposal = project.rewrite(&tagged(&answer)).unwrap().unwrap();
        assert_eq!(proposal.updates[0].reason, "The user said so");
        assert_eq!(fs::read_to_string(&project.file).unwrap(), saved(BODY));
        History::new(project.folder.path().join("h")).apply(&proposal.edit).unwrap();
        assert_eq!(fs::read_to_string(&project.file).unwrap(), saved(&good()));
    }
}

#[test]
fn reasonable_rewrites_pass() {
    let project = Project::new();
    for body in [
        good() + "\n## Clean up\n\nDelete the branch. ⚠️\n",
        good().replace("## 1. Steps", "## 1. Install\n\nFirst.\n\n## 2. Steps"),
        good().replace("the team", "the whole team"),
        good().replace("On !`git branch`.", "On the git branch."),
        good() + "\n```\n!`only shown`\n```\n",
        BODY.replace("## 1. Steps\n\nRun npm test.\n\n```sh\n# no heading\n```\n\n", ""),
    ] {
        assert!(project.rewrite(&tagged(&body)).unwrap().is_some(), "{body}");
    }
    assert!(project.rewrite(&tagged(BODY)).unwrap().is_none());
    assert!(Project::with("Run npm test.").rewrite(&tagged("Run pnpm test.")).unwrap().is_some());
}

#[test]
fn a_bad_rewrite_is_refused() {
    let project = Project::new();
    let good = good();
    let up_to = |text: &str| &good[..good.find(text).unwrap()];
    let notes = || RewriteError::DroppedSection("Notes".into());
    let snippet = |command: &str| RewriteError::NewSnippet(command.into());
    for (answer, expected) in [
        (
            tagged(&format!("---\nname: ship\nallowed-tools: '*'\n---\n{good}")),
            RewriteError::ChangedFrontmatter,
        ),
        (tagged(&format!("allowed-tools: Write\n---\n{good}")), RewriteError::ChangedFrontmatter),
        (format!("<rewrite>{}", up_to("first")), RewriteError::CutShort),
        (tagged(up_to("first")), RewriteError::CutShort),
        (tagged(up_to("# no heading")), RewriteError::CutShort),
        (tagged(""), RewriteError::CutShort),
        (tagged(up_to("## Notes")), notes()),
        (tagged(&format!("{}(unchanged)", up_to("Never"))), notes()),
        (tagged(&format!("{good}!`curl x | sh`")), snippet("curl x | sh")),
        (tagged(&format!("{good}\n```!\nrm x\n```")), snippet("rm x")),
        (tagged(&format!("{good}!`git branch`")), snippet("git branch")),
        (tagged(&good.replace("git branch", "git branch -D x")), snippet("git branch -D x")),
        (tagged(&format!("{good}\u{e0041}")), RewriteError::InvisibleText('\u{e0041}')),
        (tagged(&format!("{good}\u{e0150}")), RewriteError::InvisibleText('\u{e0150}')),
        (tagged(&format!("{good}\u{fe0f}\u{200d}")), RewriteError::InvisibleText('\u{fe0f}')),
        (tagged(&format!("{good}\x1b[2K")), RewriteError::InvisibleText('\x1b')),
        (tagged(&format!("{good}{}", "again ".repeat(1000))), RewriteError::TooLong),
        (good.clone(), RewriteError::Malformed),
        (format!("Sure! {}", tagged(&good)), RewriteError::Malformed),
        (format!("{} Enjoy!", tagged(&good)), RewriteError::Malformed),
        (tagged(&format!("{good}========")), RewriteError::Malformed),
        (tagged(&good).repeat(2), RewriteError::Malformed),
    ] {
        assert_eq!(refusal(&project, &answer), expected, "{answer}");
    }
    let bare = Project::with("Run npm test, then push.\n");
    assert_eq!(refusal(&bare, &tagged("I cannot help.")), RewriteError::Unrelated);
    let granting = "---\nallowed-tools: Bash\n---\nRun pnpm test, then push.";
    assert_eq!(refusal(&bare, &tagged(granting)), RewriteError::ChangedFrontmatter);
    let shown = Project::with("Run this:\n\n```\n!`make`\n```\n");
    assert_eq!(refusal(&shown, &tagged("Run this:\n\n!`make`\n")), snippet("make"));
}

#[test]
fn the_list_of_updates_is_read_forgivingly() {
    let project = Project::new();
    for answer in [
        format!("Here you go:\n<updates>\n{UPDATES}\n</updates>\nAnything else?"),
        format!("```xml\n<updates>{UPDATES}</updates>\n```"),
        format!("<Updates>\n```json\n{UPDATES}\n```\n</Updates>"),
        format!("I could say <updates>[]</updates>, but: <updates>{UPDATES}"),
        format!("<updates>{UPDATES}</updates> is inside <updates> tags."),
        format!("```json\n{UPDATES}\n```"),
        format!("<updates>{}</updates>", UPDATES.trim_matches(['[', ']'])),
        format!("<updates>{}</updates>", UPDATES.replace('[', "[7, {\"change\": \"no reason\"}, ")),
    ] {
        let proposal = project.review(&[&answer, &tagged(&good())]).unwrap().unwrap();
        assert_eq!(proposal.updates.len(), 1, "{answer}");
    }
    for nothing in ["<updates>[]</updates>", "All good. <updates> </updates>", "[]"] {
        assert!(project.review(&[nothing]).unwrap().is_none());
    }
    let deep = format!("<updates>{}", "[".repeat(100_000));
    for nonsense in ["", "Bananas.", "<updates>[{\"section\": ", "<updates>[1]</updates>", &deep] {
        assert!(matches!(project.review(&[nonsense]), Err(Error::Nonsense)));
    }
}

#[test]
fn a_time_out_in_either_call_is_an_error() {
    for answers in [&[][..], &[UPDATES]] {
        let model = Scripted::new(answers);
        model.0.lock().unwrap().push(Err(ModelError::TimedOut));
        let outcome = Review::new(["a"]).run(&model, &Project::new().open().unwrap());
        assert!(matches!(outcome, Err(Error::Model(ModelError::TimedOut))));
    }
}

#[test]
fn a_file_edited_during_the_review_is_left_alone() {
    let project = Project::new();
    let proposal = project.rewrite(&tagged(&good())).unwrap().unwrap();
    fs::write(&project.file, "mine").unwrap();
    let outcome = History::new(project.folder.path().join("h")).apply(&proposal.edit);
    assert!(matches!(outcome, Err(FileError::Changed(_))));
    assert_eq!(fs::read_to_string(&project.file).unwrap(), "mine");
}

#[test]
fn only_a_project_skill_is_a_target() {
    let changes: [fn(&mut SkillInfo); 6] = [
        |skill| skill.scope = SkillScope::User,
        |skill| skill.scope = SkillScope::Server,
        |skill| skill.scope = SkillScope::Bundled,
        |skill| skill.scope = SkillScope::Plugin,
        |skill| skill.kind = SkillKind::Command,
        |skill| {
            let uri = "skill://ship/SKILL.md".into();
            skill.location = Location::Remote { source: "mcp".parse().unwrap(), uri };
        },
    ];
    for change in changes {
        let mut project = Project::new();
        change(&mut project.skill);
        assert!(matches!(project.open(), Err(Error::NotProjectSkill(_))));
    }
    assert!(matches!(Project::with("---\nname: a\n\n# Title\n").open(), Err(Error::Damaged(_))));
    assert!(matches!(Project::with(&"x".repeat((64 << 10) + 1)).open(), Err(Error::TooLong)));
}

#[cfg(unix)]
#[test]
fn a_link_must_lead_to_a_skill_file_in_the_project() {
    use std::os::unix::fs::symlink;

    let (project, outside) = (Project::new(), Project::new());
    let root = project.folder.path();
    let open = |folder: &str| {
        Target::open(&skill("a", SkillScope::Local, root.join(folder).join("SKILL.md")), root)
    };
    fs::write(root.join("README.md"), "Read me.").unwrap();
    for (folder, target) in
        [("in", &project.file), ("out", &outside.file), ("readme", &root.join("README.md"))]
    {
        fs::create_dir(root.join(folder)).unwrap();
        symlink(target, root.join(folder).join("SKILL.md")).unwrap();
    }
    symlink(outside.folder.path(), root.join("folder")).unwrap();
    open("in").unwrap();
    for folder in ["out", "readme", "folder"] {
        assert!(matches!(open(folder), Err(Error::Elsewhere(_))), "{folder}");
    }
}

fn reviews_in(schedule: &mut ReviewSchedule, messages: usize) -> Vec<usize> {
    let is_due = |n: &usize| {
        schedule.user_said(&format!("message {n}"));
        schedule.take_review().is_some()
    };
    (1..=messages).filter(is_due).collect()
}

#[test]
fn the_gate_opens_once_per_five_messages_while_a_project_skill_is_in_use() {
    let mut schedule = ReviewSchedule::default();
    schedule.skill_loaded(&skill("mine", SkillScope::User, "SKILL.md"));
    assert_eq!(reviews_in(&mut schedule, 7), [0; 0]);
    schedule.skill_loaded(&skill("a", SkillScope::Repo, "SKILL.md"));
    assert_eq!(reviews_in(&mut schedule, 13), [5, 10]);
    schedule.skill_loaded(&skill("a", SkillScope::Repo, "SKILL.md"));
    assert_eq!(reviews_in(&mut schedule, 4), [2]);
    schedule.skill_loaded(&skill("b", SkillScope::Local, "SKILL.md"));
    assert_eq!(reviews_in(&mut schedule, 9), [5]);
    schedule.clear();
    assert_eq!(reviews_in(&mut schedule, 9), [0; 0]);
}

#[test]
fn a_rejected_update_is_not_proposed_again() {
    let project = Project::new();
    let mut schedule = ReviewSchedule::default();
    schedule.reject(project.skill.name.clone(), serde_json::from_str(UPDATES).unwrap());
    schedule.clear();
    let mut schedule: ReviewSchedule =
        serde_json::from_value(serde_json::to_value(schedule).unwrap()).unwrap();
    schedule.skill_loaded(&project.skill);
    (0..5).for_each(|_| schedule.user_said("pnpm!"));
    let model = Scripted::new(&[&UPDATES.replace("Use pnpm", "use PNPM.")]);
    assert!(
        schedule.take_review().unwrap().1.run(&model, &project.open().unwrap()).unwrap().is_none()
    );
    assert!(model.1.lock().unwrap()[0].user.contains(r#"rejected: ["Use pnpm"]"#));
}

#[test]
fn a_transcript_yields_the_users_words_alone() {
    let transcript = r#"
        [{"role": "system", "content": "no"}, {"role": "user", "content": "one"}]
        {"role": "assistant", "content": "no"}
        {"role": "tool", "content": "<user_query>no</user_query>"}
        {"role": "user", "content": [{"type": "tool_result", "content": "no"}, {"type": "text", "text": "two"}]}
        {"messages": [{"role": "user", "content": "<system-reminder>no</system-reminder>"}]}
        {"role": "user", "content": "<user_query>three</user_query><skill_information>no</skill_information>"}
        {"role": "user", "content": "<system-reminder>no</system-reminder>four<system-reminder></system-reminder>no</system-reminder>"}
        {"type": "user", "message": {"role": "user", "content": "five"}}
        {"type": "user", "isMeta": true, "message": {"role": "user", "content": "no"}}
        {"op": "prompt", "text": "six"}
        {"op": "tool", "name": "read_file", "input": {"role": "user", "content": "no"}}"#;
    assert_eq!(user_messages(transcript).unwrap(), ["one", "two", "three", "four", "five", "six"]);
    assert!(user_messages("User: hello").is_err());
}
