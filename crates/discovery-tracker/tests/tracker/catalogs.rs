//! Which skills exist for one session, and which of them a name finds.

use super::*;

fn layered(private: usize) -> Catalogs {
    let shared = catalog(["deploy", "review", "secret", "local-0000"].map(plain));
    Catalogs::from(shared)
        .with_private(catalog(many(private, SkillScope::Local, "Private")))
        .with_nested(catalog(["nested", "secret-nested"].map(plain)))
        .with_filter(Some(Arc::new(|skill| {
            skill.scope != SkillScope::Local && !skill.name.as_str().starts_with("secret")
        })))
}

#[test]
fn private_skills_hide_shared_ones_and_the_filter_hides_the_rest() {
    let catalogs = layered(1);
    assert_eq!(names(catalogs.skills()), ["local-0000", "nested", "deploy", "review"]);
    assert_eq!(names(&catalogs.unshared()), ["local-0000", "nested"]);
    assert_eq!(catalogs.get("local-0000").unwrap().description, "Private");
    assert_eq!(layered(20).skills().count(), 23);
    assert!(catalogs.is_filtered() && !Catalogs::default().is_filtered());

    for typed in ["secret", "Secret", "user:secret", "secret-nested"] {
        assert!(catalogs.get(typed).is_none(), "{typed}");
    }
    for typed in ["deploy", "DEPLOY", "deploy!", "user:deploy"] {
        assert_eq!(catalogs.get(typed).unwrap().name, "deploy");
    }
    assert_eq!(catalogs.similar_names("deplyo", |_| true), ["deploy"]);
    assert_eq!(catalogs.similar_names("deplyo", |_| false), [""; 0]);
    assert_eq!(catalogs.similar_names("secrte", |_| true), [""; 0]);
}

#[test]
fn a_gate_outside_the_view_never_opens_and_clearing_drops_the_nested_skills() {
    let hidden = catalog([skill("secret", SkillScope::User, "", &["*.rs"])]);
    let mut tracker = Tracker::new(layered(0).with_shared(hidden), Workspace::at("/p"));
    assert_eq!(tracker.activate_for_paths(&[Touch::file("a.rs")]), [""; 0]);
    assert_eq!(names(tracker.catalogs().skills()), ["nested"]);
    tracker.clear();
    assert_eq!(tracker.catalogs().skills().count(), 0);
}

fn written_as(mut skill: SkillInfo, written: &str) -> SkillInfo {
    skill.spelling.get_or_insert_default().own = Some(written.into());
    skill
}

#[test]
fn a_name_as_written_comes_before_its_normal_form() {
    let catalogs = Catalogs::from(catalog([
        written_as(plain("git-helper"), "git_helper"),
        plain("git-helper"),
    ]));
    assert_eq!(catalogs.get("Git_Helper").unwrap().name, "git-helper-2");
    assert_eq!(catalogs.get("git helper").unwrap().name, "git-helper");
    assert!(catalogs.get_as_written("git helper").is_none());
}

#[test]
fn the_users_slash_runs_a_skill_that_lost_its_name_to_one_for_the_model_alone() {
    let mut winner = skill("ship", SkillScope::Repo, "For the model", &[]);
    winner.fields.user_invocable = false;
    let winner = Arc::new(winner);
    let with_loser = |description| {
        let loser = skill("ship", SkillScope::User, description, &[]);
        Catalogs::from(Catalog::resolve(
            vec![Arc::clone(&winner), loser.into()],
            &NameSettings::default(),
        ))
    };
    let catalogs = with_loser("For the user");
    assert_eq!(names(catalogs.displaced()), ["user:ship"]);
    assert_eq!(catalogs.for_user(&winner, "Ship").description, "For the user");
    assert_eq!(catalogs.for_user(&winner, "repo:ship").description, "For the model");

    assert_eq!(catalogs.names_changed_since(&catalogs).count(), 0);
    assert!(with_loser("Edited").names_changed_since(&catalogs).any(|name| *name == "ship"));
}
