//! The users of a server, each with a view and skills of their own.

use agent_core::{SessionOptions, Skill};

use crate::samples::Samples;

/// Three private skills, and a filter: by turns the names with one initial, which are few enough to
/// be listed, and all but those, which are only counted.
pub fn options_of(user: usize, samples: &Samples) -> anyhow::Result<SessionOptions> {
    let pattern = format!("{}*", char::from(b'a' + (user / 2 % 26) as u8)).parse()?;
    let mut options = SessionOptions::default();
    if user.is_multiple_of(2) {
        options.only = Some(vec![pattern]);
    } else {
        options.except = vec![pattern];
    }
    options.skills = Vec::from_iter((0..3).map(|n| {
        let head = format!("---\ndescription: Task {n}, as user {user} likes it done\n---\n");
        Skill::new(format!("own-{n}"), head + &samples.long_body(2_000))
    }));
    Ok(options)
}
