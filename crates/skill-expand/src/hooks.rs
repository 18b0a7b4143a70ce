//! Fills the variables into a skill's hooks, so that a host can run them as they are.

use skill_types::{Hook, HookAction, SkillInfo};

use crate::Variables;
use crate::bind::Binder;
use crate::variables::variable_at;

impl Variables {
    /// The skill's hooks, with its folders and its plugin's options written into each command, quoted
    /// for the shell. The folders are in each command's [`env`](Hook::env) too.
    pub fn fill_hooks(&self, skill: &SkillInfo) -> Vec<Hook> {
        let mut hooks = skill.fields.hooks.clone();
        for hook in &mut hooks {
            let HookAction::Command { command, args, shell, .. } = &mut hook.action else {
                continue;
            };
            hook.env = self.folders(skill).collect();
            if let Some(args) = args {
                for word in args.iter_mut().chain([command]) {
                    *word = self.pieces(word, skill).into_iter().map(Piece::into_text).collect();
                }
                continue;
            }
            let pieces = self.pieces(command, skill);
            let mut binder = Binder::new(shell.unwrap_or_default(), pieces.len() > 1);
            for piece in pieces {
                match piece {
                    Piece::Text(text) => binder.text(text),
                    Piece::Value(value) => binder.literal(&value),
                }
            }
            *command = binder.finish().script;
        }
        hooks
    }

    fn pieces<'t>(&self, text: &'t str, skill: &SkillInfo) -> Vec<Piece<'t>> {
        let (mut pieces, mut copied) = (Vec::new(), 0);
        for (at, _) in text.match_indices(['$', '{']) {
            let Some((name, len)) = hook_variable_at(&text[at..]) else { continue };
            let is_part = at < copied || text[..at].ends_with(['\\', '$']);
            // These differ between sessions, and each would then need an approval of its own.
            let is_per_session = name.ends_with("SESSION_ID") || name.ends_with("EFFORT");
            if let Some(value) = self.get(name, skill).filter(|_| !is_part && !is_per_session) {
                pieces.extend([Piece::Text(&text[copied..at]), Piece::Value(value.into_owned())]);
                copied = at + len;
            }
        }
        pieces.push(Piece::Text(&text[copied..]));
        pieces
    }
}

enum Piece<'a> {
    Text(&'a str),
    Value(String),
}

impl Piece<'_> {
    fn into_text(self) -> String {
        match self {
            Self::Text(text) => text.to_owned(),
            Self::Value(value) => value,
        }
    }
}

/// Hooks are written for a shell, so `$NAME` counts as well as `${NAME}`.
fn hook_variable_at(text: &str) -> Option<(&str, usize)> {
    variable_at(text).or_else(|| {
        let rest = text.strip_prefix('$')?;
        let len =
            rest.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
        Some((&rest[..len], len + 1))
    })
}
