//! What can be known about a command line before it runs.

use skill_support::text::truncate;
use skill_types::Shell;

use super::command::ShellCommand;
use super::named_file::{FileAccess, NamedFile, is_stream};
use super::operands::files_named_by;
use super::parsed_line::{Command, ParsedLine, Values, Word, is_among};
use super::{bash, evaluators, powershell, read_only, wrappers};
use crate::tool::patched_paths;
use crate::verdict::NotCoveredReason;

/// The longest line that is parsed.
const MAX_LINE_BYTES: usize = 10_000;
/// How much of a longer line is searched for denied commands. No grant covers such a line.
const MAX_GUESSED_BYTES: usize = 64_000;
/// Commands that others run, at all depths together. Each may be nearly as long as the line.
const MAX_WRAPPED: usize = 64;

/// Which commands a line runs: in pipes, lists, loops and substitutions too.
///
/// ```
/// use skill_policy::skill_types::Shell;
/// use skill_policy::{CommandAnalysis, ShellCommand};
///
/// let line = ShellCommand::new(Shell::Bash, "git tag \"v$(date +%Y)\" && make");
/// let analysis = CommandAnalysis::of(&line);
/// let programs: Vec<_> = analysis.commands().map(|words| words[0]).collect();
/// assert_eq!(programs, ["git", "date", "make"]);
/// assert_eq!(analysis.why_incomplete(), None);
/// ```
#[derive(Debug, Default)]
pub struct CommandAnalysis {
    pub(crate) shell: Shell,
    /// What the shell itself runs. Each needs a grant.
    pub(crate) commands: Vec<Command>,
    /// What those run in turn, such as the command after `sudo`. Only denials judge these.
    pub(crate) wrapped: Vec<Command>,
    pub(crate) files: Vec<NamedFile>,
    /// Each folder that the line may move to. `None` for one that is not known in advance.
    pub(crate) folders: Vec<Option<String>>,
    /// The files of the patches that it hands to `apply_patch`.
    pub(crate) patched: Vec<String>,
    /// Why no rule can cover the line.
    pub(crate) obstacle: Option<NotCoveredReason>,
    /// The shell may run more than `commands`, so only a rule for the whole tool covers the line.
    pub(crate) is_opaque: bool,
    /// A command may run something that `wrapped` does not show.
    pub(crate) hides_commands: bool,
    has_arguments: bool,
    wrapped_so_far: usize,
}

impl CommandAnalysis {
    /// Analyses a line of at most 10,000 bytes. A longer one has a [reason why it is incomplete](Self::why_incomplete).
    pub fn of(command: &ShellCommand) -> Self {
        let mut analysis = Self::new(command.shell);
        analysis.has_arguments = command.has_arguments;
        analysis.add_line(&command.script, &command.env);
        if analysis.is_opaque && command.has_arguments {
            // Arithmetic and tests evaluate `a[$(…)]` even when it comes from a variable.
            analysis.obstacle.get_or_insert(NotCoveredReason::ArgumentsAsCode);
        }
        analysis
    }

    /// The words of each command, without their quotes. Expansions stay as they were written.
    pub fn commands(&self) -> impl Iterator<Item = Vec<&str>> {
        let with_program = self.commands.iter().filter(|command| !command.words.is_empty());
        with_program.map(|command| command.words.iter().map(|word| &*word.text).collect())
    }

    /// Why the shell may run more than [`commands`](Self::commands), if it may.
    pub fn why_incomplete(&self) -> Option<NotCoveredReason> {
        match &self.obstacle {
            None if self.is_opaque => Some(NotCoveredReason::Opaque),
            obstacle => obstacle.clone(),
        }
    }

    pub(crate) fn new(shell: Shell) -> Self {
        Self { shell, ..Self::default() }
    }

    pub(crate) fn add_line(&mut self, line: &str, values: &Values) {
        let script = self.parse(line, values).unwrap_or_else(|reason| {
            self.obstacle = Some(reason);
            // A long patch is common, and is still a patch.
            if line.contains("apply_patch") {
                self.add_patch(line);
            }
            ParsedLine::guess(truncate(line, MAX_GUESSED_BYTES))
        });
        self.is_opaque |= script.is_opaque;
        self.add_redirections(&script, true);
        for command in script.commands {
            self.add_command(command);
        }
    }

    /// Adds a program that is started with no shell, or the line of `["bash", "-lc", LINE]`.
    pub(crate) fn add_argv(&mut self, argv: &[&str]) {
        if let [shell, "-c" | "-lc", line] = argv
            && wrappers::is_usual_shell(shell)
        {
            return self.add_line(line, &Values::new());
        }
        const MAX_WORDS: usize = MAX_LINE_BYTES / 2;
        if argv.len() > MAX_WORDS {
            self.obstacle = Some(NotCoveredReason::TooLong);
        }
        let word = |text: &&str| {
            let is_plain = text.chars().all(|c| c.is_alphanumeric() || "-_./:=,@+%".contains(c));
            let quoted = format!("'{}'", text.replace('\'', r"'\''"));
            Word {
                written: if is_plain { (*text).to_owned() } else { quoted },
                ..Word::literal(text)
            }
        };
        let words = argv.iter().take(MAX_WORDS).map(word).collect();
        self.add_command(Command { words, ..Command::default() });
    }

    /// Whether its commands change nothing. Its files and redirections are for the caller to check.
    pub(crate) fn is_read_only(&self) -> bool {
        self.why_incomplete().is_none() && self.commands.iter().all(read_only::is_read_only)
    }

    fn parse(&self, line: &str, values: &Values) -> Result<ParsedLine, NotCoveredReason> {
        match self.shell {
            _ if line.len() > MAX_LINE_BYTES => Err(NotCoveredReason::TooLong),
            Shell::Bash => bash::parse(line, values).ok_or(NotCoveredReason::Unparsed),
            Shell::PowerShell => Ok(powershell::parse(line, values)),
        }
    }

    fn add_redirections(&mut self, script: &ParsedLine, needs_grant: bool) {
        for redirection in script.redirections.iter().filter(|it| !is_stream(&it.target.text)) {
            let access = if redirection.writes { FileAccess::Write } else { FileAccess::Read };
            let mut file = NamedFile::named_by(&redirection.target, access);
            // bash opens a connection for `/dev/tcp/…`, which no rule for files was meant to allow.
            if file.path.as_ref().is_some_and(|path| path.starts_with("/dev/")) {
                file.path = None;
            }
            self.files.push(NamedFile { needs_grant, is_redirection: true, ..file });
        }
    }

    fn add_command(&mut self, command: Command) {
        let layers = wrappers::within_timing_wrappers(&command);
        let runs = layers.last().unwrap_or(&command);
        let has_unknown_program = runs.words.first().is_some_and(|program| !program.is_literal());
        self.is_opaque |= has_unknown_program || evaluators::hides_code(runs);
        self.inspect(&command);
        self.commands.push(command);
    }

    /// Notes what a command does with files, and what it runs in turn.
    fn inspect(&mut self, command: &Command) {
        let operand = command.arguments().iter().find(|word| !is_among("-L -P --", &word.text));
        match command.program() {
            "cd" | "pushd" | "set-location" => {
                let folder = operand.map_or(Some("~".to_owned()), |word| {
                    let folder = NamedFile::named_by(word, FileAccess::Unknown);
                    folder.path.filter(|path| !folder.is_glob && !path.starts_with(['-', '+']))
                });
                self.folders.push(folder);
            }
            "apply_patch" | "applypatch" => match operand.or(command.input.as_ref()) {
                Some(patch) => {
                    self.add_patch(&patch.text);
                    self.hides_commands |= !patch.is_literal();
                }
                None => self.hides_commands = true,
            },
            _ => self.files.extend(files_named_by(command)),
        }
        if self.has_arguments && evaluators::runs_data_as_code(command) {
            self.obstacle.get_or_insert(NotCoveredReason::ArgumentsAsCode);
        }
        let wrapped = wrappers::wrapped_by(command);
        for inner in wrapped.commands {
            self.add_wrapped(inner);
        }
        for code in wrapped.code {
            let script = self.parse(&code.text, &Values::new());
            let script = script
                .unwrap_or_else(|_| ParsedLine::guess(truncate(&code.text, MAX_GUESSED_BYTES)));
            self.hides_commands |= script.is_opaque || !code.is_literal();
            self.add_redirections(&script, false);
            for inner in script.commands {
                self.add_wrapped(inner);
            }
        }
    }

    fn add_wrapped(&mut self, command: Command) {
        self.wrapped_so_far += 1;
        let has_unknown_program = command.words.first().is_some_and(|word| !word.is_literal());
        self.hides_commands |= has_unknown_program || evaluators::hides_code(&command);
        if self.wrapped_so_far <= MAX_WRAPPED {
            self.inspect(&command);
        } else {
            self.hides_commands = true;
        }
        self.wrapped.push(command);
    }

    fn add_patch(&mut self, patch: &str) {
        self.patched.extend(patched_paths(patch).into_iter().map(str::to_owned));
    }
}
