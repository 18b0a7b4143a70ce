//! The command that runs one of a skill's scripts.

use std::borrow::Cow;

use skill_policy::ShellCommand;
use skill_types::Shell;

use crate::bind::{Binder, Value, quoted, variable_for};

/// The variable that holds the text of a script that the runner cannot reach.
const TEXT: &str = "SKILLGATE_SCRIPT";

/// One of a skill's files, to be run.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Script<'a> {
    /// The skill's base directory, as its grants spell it.
    pub folder: &'a str,
    /// Whether the runner has that folder. If not, `text` is handed to the interpreter.
    pub is_in_reach: bool,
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

impl<'a> Script<'a> {
    /// A script that the runner can reach, and that is not executable.
    pub fn new(folder: &'a str, path: &'a str, text: &'a str) -> Self {
        Self { folder, is_in_reach: true, path, text, is_executable: false }
    }

    /// The command to judge and to show. The folder and the arguments reach the shell through its
    /// environment. Pass it through [`runnable`] before running it.
    ///
    /// # Errors
    ///
    /// If it needs an interpreter, and none is known for it.
    pub fn command(self, arguments: &[String]) -> Result<ShellCommand, UnknownLanguage> {
        let mut line = Binder::new(Shell::Bash, true);
        if !(self.is_in_reach && self.is_executable && self.text.starts_with("#!")) {
            line.text(interpreter_of(self.path)?);
            line.text(" ");
        }
        // Only the folder is a value. Were the file's name one too, the rules would take it for a
        // program that an argument chose.
        line.value(Value::Variable(self.folder));
        line.text(&["/", &quoted(self.path)].concat());
        if !arguments.is_empty() {
            line.text(" ");
            line.value(Value::Arguments("", arguments));
        }
        let mut command = line.finish();
        if !self.is_in_reach {
            command.env.insert(TEXT.to_owned(), self.text.to_owned());
        }
        Ok(command)
    }
}

/// The command as a runner must get it. For a [`Script`] that is out of its reach, the script's text
/// takes the place of its path. Any other command stays as it is.
pub fn runnable(command: &ShellCommand) -> Cow<'_, ShellCommand> {
    if !command.env.contains_key(TEXT) {
        return Cow::Borrowed(command);
    }
    // The arguments must be where they would be after the name of the script's file.
    let mut script = match command.script.split(' ').next() {
        Some("python3") => format!("python3 -c \"${TEXT}\""),
        Some("node") => format!("node -e \"${TEXT}\" -- script"),
        _ => format!("bash -c \"${TEXT}\" script"),
    };
    // The first value is the folder.
    let arguments = (1..).map(variable_for).take_while(|name| command.env.contains_key(name));
    arguments.for_each(|name| script.extend([" \"$", &name, "\""]));
    let mut runnable = command.clone();
    runnable.script = script;
    Cow::Owned(runnable)
}

fn interpreter_of(name: &str) -> Result<&'static str, UnknownLanguage> {
    match &*name.rsplit_once('.').ok_or(UnknownLanguage)?.1.to_ascii_lowercase() {
        "sh" | "bash" => Ok("bash"),
        "py" => Ok("python3"),
        "js" | "mjs" | "cjs" => Ok("node"),
        _ => Err(UnknownLanguage),
    }
}
