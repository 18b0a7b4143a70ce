//! The command that runs one of a skill's scripts.

use skill_policy::ShellCommand;
use skill_types::Shell;

use crate::bind::{Binder, Value, quoted};

/// One of a skill's files, to be run.
#[derive(Clone, Copy, Debug)]
pub struct Script<'a> {
    /// The skill's folder as the runner has it. Without one, `text` is handed to the interpreter.
    pub folder: Option<&'a str>,
    /// Relative to that folder. Its extension chooses the interpreter.
    pub path: &'a str,
    /// Its code.
    pub text: &'a str,
    /// With this and a `#!` line, it is started as a program.
    pub is_executable: bool,
}

/// The script's extension names no interpreter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("it is not executable, and ends in none of .sh, .py, .js, .mjs and .cjs")]
pub struct UnknownLanguage;

impl Script<'_> {
    /// The command. The folder, the text and the arguments reach the shell through its environment.
    ///
    /// # Errors
    ///
    /// If it needs an interpreter, and none is known for it.
    pub fn command(self, arguments: &[String]) -> Result<ShellCommand, UnknownLanguage> {
        let mut line = Binder::new(Shell::Bash, true);
        if let Some(folder) = self.folder {
            if !(self.is_executable && self.text.starts_with("#!")) {
                line.text(interpreter_of(self.path)?);
                line.text(" ");
            }
            // A rule takes a program whose name is a value for one that an argument chose.
            line.value(Value::Variable(folder));
            line.text(&["/", &quoted(self.path)].concat());
        } else {
            let interpreter = interpreter_of(self.path)?;
            line.text(interpreter);
            line.text(if interpreter == "node" { " -e " } else { " -c " });
            line.value(Value::Variable(self.text));
            // The script's arguments must be where they would be after its file's name.
            match interpreter {
                "bash" => line.text(" script"),
                "node" => line.text(" -- script"),
                _ => {}
            }
        }
        if !arguments.is_empty() {
            line.text(" ");
            line.value(Value::Arguments("", arguments));
        }
        Ok(line.finish())
    }
}

fn interpreter_of(name: &str) -> Result<&'static str, UnknownLanguage> {
    match &*name.rsplit_once('.').ok_or(UnknownLanguage)?.1.to_ascii_lowercase() {
        "sh" | "bash" => Ok("bash"),
        "py" => Ok("python3"),
        "js" | "mjs" | "cjs" => Ok("node"),
        _ => Err(UnknownLanguage),
    }
}
