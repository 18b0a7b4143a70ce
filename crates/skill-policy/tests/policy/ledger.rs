//! Who gets consent, how long it lasts, and what the host is told when it ends.

use skill_policy::LedgerChange::{GrantsEnded, HooksRestored, HooksWithdrawn, RequestLapsed};
use skill_policy::skill_types::{Hook, Shell, SkillName};

use super::*;

fn name(name: &str) -> SkillName {
    name.parse().unwrap()
}

fn hook() -> Hook {
    serde_json::from_value(json!({"event": "Stop", "type": "command", "command": "make"})).unwrap()
}

/// A trusted skill without powers.
fn bare(skill: &str, invoker: Invoker) -> Claim {
    let version = SkillVersion::new(&format!("/p/{skill}/SKILL.md"), "aa");
    Claim::new(name(skill), version, Provenance::Trusted, invoker)
}

/// The skill `ship`, which grants `git`, withdraws `rm` and has a hook.
fn ship(invoker: Invoker) -> Claim {
    let mut claim = bare("ship", invoker);
    claim.grants = list("Bash(git *) Read");
    claim.withdrawals = list("Bash(rm *)");
    claim.hooks = vec![hook()];
    claim
}

fn forked(mut claim: Claim, arguments: &str) -> Claim {
    claim.fork_arguments = Some(arguments.into());
    claim
}

fn ledger() -> Ledger {
    Ledger::new("/p", Speaker::User)
}

/// Loads a skill as a session does, and returns the request that this opens.
fn load(ledger: &mut Ledger, claim: &Claim) -> Option<ApprovalRequest> {
    let request = ledger.request_powers(claim);
    ledger.activate(claim);
    request
}

fn with_ship() -> Ledger {
    let mut ledger = ledger();
    assert_eq!(load(&mut ledger, &ship(Invoker::User)), None);
    ledger
}

fn run(ledger: &Ledger, line: &str) -> Verdict {
    let command = ShellCommand::new(Shell::Bash, line);
    ledger.permission(&Action::run(&command), &Policy::default(), &places())
}

/// Whether the grant and the withdrawal of `ship` are in force.
fn in_force(ledger: &Ledger) -> (bool, bool) {
    (run(ledger, "git tag") == Verdict::Granted, matches!(run(ledger, "rm x"), Verdict::Denied(_)))
}

fn decide(ledger: &mut Ledger, claim: &Claim, line: &str) -> SnippetDecision {
    ledger.decide_snippet(
        claim,
        &ShellCommand::new(Shell::Bash, line),
        &Policy::default(),
        &places(),
    )
}

#[track_caller]
fn ask(ledger: &mut Ledger, claim: &Claim, line: &str) -> ApprovalRequest {
    match decide(ledger, claim, line) {
        SnippetDecision::Ask(request) => *request,
        other => panic!("{other:?} for {line}"),
    }
}

#[test]
fn only_a_typed_name_of_a_version_that_the_user_could_see_is_consent() {
    use {Invoker::*, Provenance::*};
    for (speaker, invoker, provenance, expected) in [
        (Speaker::User, User, Trusted, None),
        (Speaker::Model, User, Trusted, Some(Reason::ModelInvoked)),
        (Speaker::User, Model, Trusted, Some(Reason::ModelInvoked)),
        (Speaker::User, Preload, Trusted, Some(Reason::Preloaded)),
        (Speaker::User, User, NewInProject, Some(Reason::NewInProject)),
        (Speaker::User, User, WrittenDuringRun, Some(Reason::WrittenDuringRun)),
        (Speaker::User, User, Remote, Some(Reason::Remote)),
    ] {
        let (mut ledger, mut claim) = (Ledger::new("/p", speaker), ship(invoker));
        claim.provenance = provenance;
        let request = ledger.request_powers(&claim);
        assert_eq!(request.as_ref().map(|request| request.reason.clone()), expected);
        let powers = ledger.activate(&claim);
        assert_eq!(powers.hooks.is_empty(), request.is_some());
        assert_eq!(powers.grants.is_empty(), request.is_some());
        assert_eq!(in_force(&ledger), (request.is_none(), true), "a withdrawal needs no consent");

        if let Some(request) = request {
            assert_eq!(ledger.approve(&request.id).unwrap().unwrap().claim, claim);
            assert_eq!(ledger.request_powers(&claim), None);
            assert_eq!(ledger.activate(&claim).hooks, [hook()]);
            assert_eq!(in_force(&ledger), (true, true));
        }
    }
    assert_eq!(load(&mut ledger(), &bare("plain", Model)), None);
}

#[test]
fn a_repaired_field_needs_approval_and_the_sound_one_does_not() {
    for repairs_hooks in [false, true] {
        let (mut ledger, mut claim) = (ledger(), ship(Invoker::User));
        claim.repaired.hooks = repairs_hooks;
        claim.repaired.allowed_tools = !repairs_hooks;
        assert_eq!(ledger.request_powers(&claim).unwrap().reason, Reason::Repaired);
        let powers = ledger.activate(&claim);
        assert_eq!(
            (powers.hooks.is_empty(), powers.grants.is_empty()),
            (repairs_hooks, !repairs_hooks)
        );
    }
}

#[test]
fn an_id_covers_the_project_the_version_and_what_is_wanted() {
    let id = |project: &str, change: fn(&mut Claim)| {
        let mut claim = ship(Invoker::Model);
        change(&mut claim);
        String::from(Ledger::new(project, Speaker::User).request_powers(&claim).unwrap().id)
    };
    let usual = id("/p", |_| ());
    assert_eq!(usual, id("/p", |claim| claim.skill = name("renamed")));
    assert_ne!(usual, id("/other", |_| ()));
    assert_ne!(
        usual,
        id("/p", |claim| claim.version = SkillVersion::new("/p/ship/SKILL.md", "bb"))
    );
    assert_ne!(usual, id("/p", |claim| claim.grants = list("Bash")));

    let version = SkillVersion::new("/home/a@b/SKILL.md", "5e1f");
    assert_eq!((version.place(), version.digest()), ("/home/a@b/SKILL.md", "5e1f"));
}

#[test]
fn a_request_reads_as_a_sentence_and_survives_json() {
    let request = ledger().request_powers(&ship(Invoker::Model)).unwrap();
    assert_eq!(request.wanted.to_string(), "`Bash(git *)`, `Read`, its hooks");
    let stored = json!(request);
    assert_eq!(
        (&stored["reason"], &stored["cause"]),
        (&json!("the model invoked it"), &json!("model_invoked"))
    );
    assert_eq!(stored["id"], request.id.to_string());
    assert_eq!(serde_json::from_value::<ApprovalRequest>(stored).unwrap(), request);
}

#[test]
fn a_second_yes_does_nothing_and_a_no_closes_the_request() {
    let mut ledger = ledger();
    let id = load(&mut ledger, &ship(Invoker::Model)).unwrap().id;
    assert_eq!(ledger.approve("other"), Err(UnknownApproval));
    assert_eq!(ledger.decline("other"), Err(UnknownApproval));
    assert_eq!(ledger.decline(&id).unwrap().request.id, id);
    assert_eq!(ledger.approve(&id), Err(UnknownApproval));

    assert_eq!(load(&mut ledger, &ship(Invoker::Model)).unwrap().id, id);
    assert!(ledger.approve(&id).unwrap().is_some());
    assert_eq!(ledger.approve(&id), Ok(None));
}

#[test]
fn a_message_ends_grants_withdrawals_and_mentions_but_not_hooks() {
    let mut ledger = with_ship();
    ledger.mention([name("manual")]);
    assert!(ledger.is_mentioned(&name("manual")) && !ledger.is_mentioned(&name("ship")));
    ledger.begin_turn();
    assert_eq!(ledger.take_changes(), [GrantsEnded(vec![name("ship")])]);
    assert_eq!(in_force(&ledger), (false, false));
    assert!(!ledger.is_mentioned(&name("manual")));
    assert_eq!(ledger.activate(&ship(Invoker::User)).hooks, [], "the host has them already");

    let mut subagent = ledger.subagent();
    subagent.mention([name("manual")]);
    assert!(!subagent.is_mentioned(&name("manual")));
}

#[test]
fn what_was_preloaded_lasts_through_the_task() {
    let (mut ledger, claim) = (ledger(), ship(Invoker::Preload));
    let request = ledger.request_powers(&claim).unwrap();
    ledger.approve(&request.id).unwrap();
    ledger.activate(&claim);
    ledger.activate(&ship(Invoker::Model));
    let mut cleared = ledger.clone();

    ledger.begin_turn();
    assert_eq!((in_force(&ledger), ledger.take_changes()), ((true, true), vec![]));
    ledger.begin_turn();
    assert_eq!(in_force(&ledger), (false, false));
    cleared.clear();
    assert_eq!(in_force(&cleared), (false, false));
}

#[test]
fn each_skills_withdrawals_are_held_once() {
    let mut ledger = ledger();
    for (skill, rules) in [("a", "Edit"), ("a", "Edit"), ("a", "Bash"), ("b", "Edit"), ("c", "")] {
        ledger.withdraw(&name(skill), list(rules), Lifetime::ThisTurn);
    }
    assert_eq!(ledger.withdrawn(), [&list("Edit"), &list("Bash"), &list("Edit")]);
}

#[test]
fn powers_end_with_their_version_and_withdrawals_do_not() {
    let claim = ship(Invoker::User);
    let ended = |change: &dyn Fn(&mut Ledger)| {
        let mut ledger = with_ship();
        change(&mut ledger);
        let changes = ledger.take_changes();
        assert_eq!(in_force(&ledger), (changes.is_empty(), true));
        assert_eq!(ledger.is_active(&claim.version), changes.is_empty());
        match &changes[..] {
            [] => None,
            [GrantsEnded(_), HooksWithdrawn(_, version, reason)] if *version == claim.version => {
                Some(*reason)
            }
            other => panic!("{other:?}"),
        }
    };
    let observe = |now| ended(&|ledger| ledger.observe(&claim.version, now));
    assert_eq!(observe(Some(Provenance::Trusted)), None);
    assert_eq!(observe(Some(Provenance::NewInProject)), Some(EndReason::Revoked));
    assert_eq!(observe(None), Some(EndReason::VersionGone));
    assert_eq!(ended(&|ledger| ledger.forbid_hooks(|_| false)), None);
    assert_eq!(ended(&|ledger| ledger.forbid_hooks(|_| true)), Some(EndReason::Forbidden));
    assert_eq!(ended(&|ledger| ledger.move_to("/p")), None);
    assert_eq!(ended(&|ledger| ledger.move_to("/other")), Some(EndReason::ForeignState));
    assert_eq!(ended(&|ledger| _ = load(ledger, &claim)), None);
    assert_eq!(ended(&|ledger| _ = load(ledger, &bare("other", Invoker::User))), None);
    let mut edited = bare("ship", Invoker::User);
    edited.version = SkillVersion::new(claim.version.place(), "bb");
    assert_eq!(ended(&|ledger| _ = load(ledger, &edited)), Some(EndReason::VersionGone));
}

#[test]
fn a_version_is_active_while_it_has_grants_or_hooks_or_a_request() {
    let mut ledger = ledger();
    let [mut granting, mut hooked, mut asking, idle] =
        ["granting", "hooked", "asking", "idle"].map(|skill| bare(skill, Invoker::User));
    granting.grants = list("Read");
    hooked.hooks = vec![hook()];
    asking.provenance = Provenance::Remote;
    for claim in [&granting, &hooked, &asking, &idle] {
        load(&mut ledger, claim);
    }
    let active = ledger.versions().filter(|(version, _)| ledger.is_active(version));
    assert_eq!(
        Vec::from_iter(active.map(|(_, skill)| skill.as_str())),
        ["asking", "granting", "hooked"]
    );
}

#[test]
fn a_request_outlives_its_turn_and_lapses_with_its_version_or_when_too_many_are_open() {
    let (mut ledger, claim) = (ledger(), ship(Invoker::Model));
    let id = ledger.request_powers(&claim).unwrap().id;
    let other = bare("other", Invoker::User);
    let oldest = ask(&mut ledger, &other, "make 0").id;
    ledger.begin_turn();
    ledger.observe(&claim.version, None);
    assert_eq!(ledger.take_changes(), [RequestLapsed(name("ship"), id, EndReason::VersionGone)]);

    for number in 1..256 {
        ask(&mut ledger, &other, &format!("make {number}"));
    }
    assert_eq!(ledger.take_changes(), []);
    ask(&mut ledger, &other, "make 256");
    assert_eq!(
        ledger.take_changes(),
        [RequestLapsed(name("other"), oldest, EndReason::TooManyRequests)]
    );
    assert_eq!(ledger.open_requests().len(), 256);
}

#[test]
fn two_forks_of_one_turn_each_keep_their_request() {
    let mut ledger = ledger();
    let mut open_after = |arguments, is_new_turn: bool| {
        if is_new_turn {
            ledger.begin_turn();
        }
        ledger.request_powers(&forked(ship(Invoker::Model), arguments));
        ledger.open_requests().len()
    };
    assert_eq!([open_after("a", false), open_after("a", false), open_after("b", false)], [1, 1, 2]);
    assert_eq!(open_after("c", true), 2);
    ask(&mut ledger, &bare("other", Invoker::User), "make");
    assert_eq!(ledger.open_requests().len(), 3);
}

#[test]
fn a_snippet_runs_on_its_own_skills_grants_or_on_a_yes() {
    let (mut ledger, claim) = (with_ship(), ship(Invoker::User));
    assert_eq!(decide(&mut ledger, &claim, "git tag"), SnippetDecision::Run);
    assert_eq!(
        decide(&mut ledger, &claim, "rm x"),
        SnippetDecision::Refuse("Bash(rm *)".parse().unwrap())
    );
    ask(&mut ledger, &bare("other", Invoker::User), "git tag v1");

    let request = ask(&mut ledger, &claim, "make");
    assert_eq!(request.reason, Reason::NotCovered(NotCoveredReason::Command("make".into())));
    assert_eq!(request.wanted.to_string(), "the command `make`");
    ledger.approve(&request.id).unwrap();
    ask(&mut ledger, &claim, "make install");
    for _ in 0..2 {
        assert_eq!(decide(&mut ledger, &claim, "make"), SnippetDecision::Run);
    }
}

#[test]
fn a_yes_to_the_grants_answers_the_requests_of_the_snippets_that_they_cover() {
    let (mut ledger, claim) = (ledger(), ship(Invoker::Model));
    let powers = load(&mut ledger, &claim).unwrap();
    let command = ask(&mut ledger, &claim, "git tag v1");
    assert_eq!(command.reason, Reason::NotCovered(NotCoveredReason::GrantsNotInForce));
    assert_eq!(
        ask(&mut ledger, &claim, "if").reason,
        Reason::NotCovered(NotCoveredReason::Unparsed)
    );

    ledger.approve(&powers.id).unwrap();
    assert_eq!(decide(&mut ledger, &claim, "git tag v1"), SnippetDecision::Run);
    assert_eq!(ledger.approve(&command.id), Ok(None), "it must not run a second time");
}

#[test]
fn a_script_may_use_the_grants_that_are_in_force() {
    let mut script = ship(Invoker::Model);
    ask(&mut with_ship(), &script, "git tag v1");
    script.is_for_script = true;
    assert_eq!(decide(&mut with_ship(), &script, "git tag v1"), SnippetDecision::Run);
    ask(&mut ledger(), &script, "git tag v1");
}

#[test]
fn a_command_that_has_started_is_not_run_again_by_a_late_yes() {
    let (mut ledger, claim) = (ledger(), bare("a", Invoker::User));
    let id = ask(&mut ledger, &claim, "make").id;
    let mut started = |claim: &Claim, line| {
        ledger.close_for_started_command(claim, &ShellCommand::new(Shell::Bash, line))
    };
    assert!(!started(&claim, "make install"));
    assert!(!started(&bare("b", Invoker::User), "make"));
    assert!(!started(&forked(claim.clone(), "x"), "make"));
    assert!(started(&claim, "make"));
    assert_eq!(ledger.approve(&id), Ok(None));
    ask(&mut ledger, &claim, "make");
}

#[test]
fn only_a_command_that_merely_looks_at_a_trusted_project_counts_as_read_only() {
    let is_read_only = |policy: &Policy, line: &str| {
        let command = ShellCommand::new(Shell::Bash, line);
        let decision =
            ledger().decide_snippet(&bare("a", Invoker::User), &command, policy, &places());
        matches!(decision, SnippetDecision::Ask(request) if matches!(request.reason, Reason::ReadOnly(_)))
    };
    let mut policy = Policy::default();
    for line in [
        "git status && git log --format=%h/%s -- src/a.rs | head -5",
        "git branch --show-current",
        "git diff --no-color",
        "date -u +%F",
        "cat src/alias",
        "echo a/b",
    ] {
        assert!(is_read_only(&policy, line), "{line}");
    }
    for line in [
        "make",
        "git push",
        "git status; make",
        "git branch new",
        "git diff --output=x",
        "git diff --ou x",
        "git diff -O/etc/hosts",
        "date -s now",
        "PAGER=x git log",
        "ls $FOLDER",
        "ls > out",
        "ls; echo $((1))",
        "cat /etc/hosts",
        "cat README.md src/link",
        "cat src/loop",
    ] {
        assert!(!is_read_only(&policy, line), "{line}");
    }
    policy.vendor_ask = vec![list("Bash(git status)")];
    assert!(!is_read_only(&policy, "git status") && is_read_only(&policy, "git log"));
    policy.is_untrusted = true;
    assert!(!is_read_only(&policy, "git log"));
}

#[test]
fn arguments_never_become_code_on_a_grant() {
    let runs = |script: &str, has_arguments| {
        let mut command = ShellCommand::new(Shell::Bash, &script.replace("ARG", "\"${A}\""));
        command.env.insert("A".into(), "value".into());
        command.has_arguments = has_arguments;
        let mut claim = bare("a", Invoker::User);
        claim.grants = list("Bash");
        ledger().decide_snippet(&claim, &command, &Policy::default(), &places())
            == SnippetDecision::Run
    };
    for script in [
        "ARG --help",
        "bin/ARG",
        "eval ARG",
        "sh -c ARG",
        "echo ARG | bash",
        "sudo bash -c ARG",
        "pwsh ARG",
        "python3.11 -c ARG",
        "python -cARG",
        "python <<< ARG",
        "node -e ARG",
        "node <<< ARG",
        "perl -pe ARG f",
        "ruby <<< ARG",
        "php -r ARG",
        "php <<< ARG",
        "awk ARG f",
        "awk -F , -v a=1 \"$(cat ARG)\" f",
        "sed -n -e ARG f",
        "sed -i '' ARG f",
        "sed -n \"$(cat ARG)\" f",
        "echo $((1)) ARG",
    ] {
        assert!(!runs(script, true) && runs(script, false), "{script}");
    }
    for script in [
        "echo ARG",
        "ARG/run.sh",
        "eval date",
        "bash run.sh ARG",
        "python run.py ARG",
        "python run.py <<< ARG",
        "python -c 'print(1)' ARG",
        "node run.js ARG",
        "awk -v a=ARG '{print a}'",
        "awk -FARG '{print}'",
        "sed -e p ARG",
        "sed -n p ARG",
    ] {
        assert!(runs(script, true), "{script}");
    }
}

#[test]
fn no_code_runs_on_a_grant_while_a_remote_skill_is_unapproved() {
    let (mut ledger, mut remote) = (with_ship(), bare("remote", Invoker::Model));
    remote.provenance = Provenance::Remote;
    let local = bare("local", Invoker::Model);
    let earlier = ask(&mut ledger, &local, "make");
    ledger.approve(&earlier.id).unwrap();
    decide(&mut ledger, &local, "make");

    let request = load(&mut ledger, &remote).unwrap();
    assert_eq!(request.wanted.to_string(), "running code");
    let reason = NotCoveredReason::RemoteSkill(name("remote"));
    assert_eq!(run(&ledger, "git tag"), Verdict::NotCovered(reason.clone()));
    assert_eq!(
        ledger.permission(&Action::read("README.md"), &Policy::default(), &places()),
        Verdict::Granted
    );
    assert_eq!(decide(&mut ledger, &ship(Invoker::User), "git tag"), SnippetDecision::Run);
    assert_eq!(ledger.subagent().unapproved_remote_skill(), Some(&name("remote")));

    // Each run needs a yes of its own.
    let again = ask(&mut ledger, &local, "make");
    assert_eq!(again.reason, Reason::NotCovered(reason));
    ledger.approve(&again.id).unwrap();
    assert_eq!(decide(&mut ledger, &local, "make"), SnippetDecision::Run);
    ask(&mut ledger, &local, "make");

    let mut cleared = ledger.clone();
    cleared.clear();
    assert_eq!(cleared.unapproved_remote_skill(), None);
    ledger.approve(&request.id).unwrap();
    assert_eq!((load(&mut ledger, &remote), run(&ledger, "git tag")), (None, Verdict::Granted));
}

#[test]
fn a_subagent_has_the_approvals_and_the_withdrawals_for_good_and_no_grant() {
    let mut parent = with_ship();
    assert_eq!(parent.subagent().versions().count(), 0);
    let request = parent.request_powers(&ship(Invoker::Model)).unwrap();
    parent.approve(&request.id).unwrap();

    let mut subagent = parent.subagent();
    assert_eq!((subagent.speaker(), in_force(&subagent)), (Speaker::Model, (false, true)));
    subagent.begin_turn();
    assert_eq!(load(&mut subagent, &ship(Invoker::Model)), None);
    subagent.clear();
    assert_eq!(in_force(&subagent), (false, true));
    subagent.resume(ledger());
    assert_eq!((subagent.speaker(), in_force(&subagent)), (Speaker::Model, (false, true)));
}

#[test]
fn a_fork_gets_only_the_powers_that_its_parent_activated_for_it() {
    let (mut parent, claim) = (ledger(), forked(ship(Invoker::User), ""));
    let powers = parent.activate(&claim);
    assert_eq!(in_force(&parent), (false, false));

    let mut fork = parent.fork(&claim.skill, &powers);
    fork.begin_turn();
    assert_eq!((in_force(&fork), fork.take_changes()), ((true, true), vec![]));
    assert_eq!(fork.activate(&ship(Invoker::Model)).hooks, []);
    fork.observe(&claim.version, None);
    assert!(matches!(fork.take_changes()[..], [GrantsEnded(_), HooksWithdrawn(..)]));

    let mut forged = powers.clone();
    forged.grants.push("Bash".parse().unwrap());
    let mut fork = parent.fork(&claim.skill, &forged);
    assert_eq!(in_force(&fork), (false, true));
    assert_eq!(
        fork.take_changes(),
        [HooksWithdrawn(name("ship"), claim.version.clone(), EndReason::VersionGone)]
    );

    for keeps_hooks in [false, true] {
        let mut claim = claim.clone();
        if keeps_hooks {
            claim.grants = list("");
        } else {
            claim.hooks.clear();
        }
        let mut parent = ledger();
        let powers = parent.activate(&claim);
        let mut fork = parent.fork(&claim.skill, &powers);
        assert_eq!((in_force(&fork).0, fork.take_changes()), (!keeps_hooks, vec![]));
    }
}

#[test]
fn resuming_reports_only_what_the_stored_ledger_lacks_and_hands_hooks_over_again() {
    let version = ship(Invoker::User).version;
    let mut ledger = with_ship();
    let kept = ask(&mut ledger, &ship(Invoker::User), "make");
    let stored: Ledger = serde_json::from_value(json!(ledger)).unwrap();
    let later = ask(&mut ledger, &ship(Invoker::User), "make install");

    ledger.resume(stored.clone());
    ledger.restore_hooks();
    assert_eq!(
        ledger.take_changes(),
        [
            HooksWithdrawn(name("ship"), version.clone(), EndReason::Cleared),
            RequestLapsed(name("ship"), later.id, EndReason::Cleared),
            HooksRestored(name("ship"), version, vec![hook()]),
        ]
    );
    assert_eq!(in_force(&ledger), (true, true));
    assert!(ledger.approve(&kept.id).unwrap().is_some());

    let mut elsewhere = Ledger::new("/other", Speaker::User);
    elsewhere.resume(stored);
    assert_eq!(in_force(&elsewhere), (false, true));
}
