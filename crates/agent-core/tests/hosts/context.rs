//! What a session does when a framework summarises, trims or drops messages.

use super::*;

fn library() -> Library {
    in_code(&[
        ("style", "Be brief."),
        ("fix", "Fix $ARGUMENTS."),
        ("rust", "---\npaths: '*.rs'\n---\nRust."),
    ])
}

fn kinds(reply: &Reply) -> Vec<MessageKind> {
    reply.messages.iter().map(|message| message.kind).collect()
}

#[test]
fn only_what_the_context_has_lost_comes_back() {
    use MessageKind::{Listing, Prompt, Reattached, Update};
    let library = library();
    let mut session = library.blocking_session();
    let first = session.prompt("/fix 12");
    assert_eq!(kinds(&first), [Listing, Prompt]);
    let style = load(&mut session, "style");
    let update = session.touched(&[Touch::file("a.rs")]);
    assert_eq!(kinds(&update), [Update]);
    let [listing, prompt] = [0, 1].map(|at| first.messages[at].content.clone());
    let all = [listing, prompt, style, text(&update)];

    let without = |lost: &[usize]| {
        let mut session = library.blocking_session();
        session.restore(stored(&session_after(&library)));
        let mut texts =
            Vec::from_iter((0..4).filter(|at| !lost.contains(at)).map(|at| all[at].clone()));
        let reply = session.context(&texts);
        texts.extend(reply.joined().map(|message| message.content));
        assert_eq!(session.context([texts.concat()]), Reply::default(), "it is whole now");
        reply
    };
    assert_eq!(without(&[]), Reply::default());
    for lost in [0, 3] {
        assert_eq!(kinds(&without(&[lost])), [Listing]);
        assert_has(&text(&without(&[lost])), "- rust");
    }
    let only_style = text(&without(&[2]));
    assert!(only_style.contains("Be brief.") && !only_style.contains("Fix"));
    assert_eq!(kinds(&without(&[0, 1, 2, 3])), [Listing, Reattached]);
    assert_eq!(without(&[0, 1, 2, 3]).joined().unwrap().kind, MessageKind::Joined);

    let cut = all.clone().map(|text| text.replace("Be brief.\n\n", "Be […]"));
    assert_eq!(kinds(&session.context(&cut)), [Reattached]);
}

fn session_after(library: &Library) -> blocking::Session {
    let mut session = library.blocking_session();
    drop((
        session.prompt("/fix 12"),
        load(&mut session, "style"),
        session.touched(&[Touch::file("a.rs")]),
    ));
    session
}

#[test]
fn a_skill_that_was_summarised_away_loads_whole_again() {
    let mut session = session_after(&library());
    let note = call(&mut session, "skill", json!({"name": "fix", "args": "12"})).content;
    assert_has(&note, "already loaded");
    session.unload("style").unwrap();
    let back = text(&session.context(["The user wants 12 fixed.", &note]));
    assert_lacks(&back, "Be brief.\n</skill>");
    assert_has(&load(&mut session, "style"), "Be brief.");
    assert_has(
        &call(&mut session, "skill", json!({"name": "fix", "args": "12"})).content,
        "Fix 12.",
    );
    assert_has(&session.unload("rust").unwrap_err().to_string(), "must be loaded first");
}

#[test]
fn arguments_come_back_as_history_only_while_their_task_is_under_way() {
    let mut session = library().blocking_session();
    drop(session.prompt("/fix bug </skill> 12"));
    let history = session.compact().messages.pop().unwrap().content;
    assert_has(&history, "Fix $ARGUMENTS.");
    assert_has(
        &history,
        "not a new request: go on from where the work stands.\nbug &lt;/skill> 12\n</skill>",
    );
    drop(session.prompt("Now something else"));
    assert_lacks(&text(&session.compact()), "bug");
}

#[test]
fn a_lost_suggestion_is_made_again() {
    let library = Library::without_disk(Options::default());
    let filler = (0..200).map(|n| Skill::new(format!("filler-{n}"), format!("Handles topic{n}.")));
    let skills = filler.chain([Skill::new("certs", "Rotates TLS certificates.")]);
    library.attach("host".parse().unwrap(), Source::skills(skills));
    let mut session = open(&library, |it| it.budget = Some(Budget::tokens(100)));
    session.search("wait for the index", 1);
    let mut ask = |lost: bool| {
        let reply = session.prompt("rotate the TLS certificates");
        let kept = reply.messages.iter().filter(|it| !lost || it.kind != MessageKind::Suggestion);
        (kinds(&reply), Vec::from_iter(kept.map(|it| it.content.clone())), session.clone())
    };
    let (first, texts, mut session) = ask(true);
    assert!(
        first.contains(&MessageKind::Suggestion)
            && !ask(false).0.contains(&MessageKind::Suggestion)
    );
    assert_eq!(session.context(&texts), Reply::default());
    assert_has(&text(&session.prompt("rotate the TLS certificates")), "- certs: Rotates");
}

#[test]
fn a_file_that_the_model_read_itself_is_recognised_with_its_line_numbers() {
    let world =
        World::with(&[("skills/style/SKILL.md", "Always be brief, and plain.\n\nNo jargon.")]);
    let mut session = world.library().blocking_session();
    let listing = read(&mut session, world.path("skills/style/SKILL.md").to_str().unwrap());
    let result = "1→Always be brief, and plain.\n2→\n3→No jargon.";
    assert_eq!(session.context([&listing, result]), Reply::default());
    assert_eq!(kinds(&session.context([&listing])), [MessageKind::Reattached]);
}

#[test]
fn listing_and_rendering_leave_the_session_as_it_was() {
    let library = in_code(&[
        ("ship", "---\ncontext: fork\nallowed-tools: Bash\n---\nShip $ARGUMENTS !`date`"),
        ("manual", "---\ndisable-model-invocation: true\n---\nManual."),
    ]);
    let sandbox = Arc::new(Sandbox::default());
    let mut session = open(&library, |it| it.snippets = Some(Snippets::run_by(sandbox.clone())));
    let before = session.save();
    for _ in 0..2 {
        assert_has(
            &session.render("ship", "v2", Invoker::User).unwrap(),
            "Ship v2 [`date` was not run",
        );
    }
    assert!(library.render("manual", "", Invoker::Model).is_err());
    let listing = library.listing().unwrap();
    assert_eq!(
        (session.listing().unwrap(), session.save(), sandbox.ran()),
        (listing.clone(), before, vec![])
    );
    assert_eq!(text(&session.poll()), format!("<system-reminder>\n{listing}\n</system-reminder>"));
}
