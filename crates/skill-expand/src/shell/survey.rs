//! Which commands a line runs, as a real shell parser sees it.

use brush_parser::ast::{
    AndOr, Command, CommandPrefixOrSuffixItem as Item, CompoundCommand, CompoundList,
    IoFileRedirectTarget as Target, IoRedirect, SimpleCommand,
};
use brush_parser::word::{WordPiece, WordPieceWithSource};
use brush_parser::{Parser, ParserOptions};
use skill_types::Shell;

use super::{ShellCommand, screen};

const UNPARSED: &str = "it cannot be parsed";
const REINTERPRETS: &str = "it would run its arguments as code";

/// One program with its arguments.
#[derive(Debug, Default)]
pub(crate) struct Simple {
    /// `NAME=value` before the program.
    pub(crate) assignments: Vec<String>,
    /// With quotes taken off and values bound. Other expansions stay as written.
    pub(crate) words: Vec<String>,
    /// With the author's quotes, and values bound.
    pub(crate) quoted: Vec<String>,
    /// Whether a word has an expansion whose result is unknown.
    pub(crate) is_dynamic: bool,
}

#[derive(Debug)]
pub(crate) struct Survey<'a> {
    source: &'a ShellCommand,
    pub(crate) commands: Vec<Simple>,
    /// Why no rule can cover the line.
    pub(crate) obstacle: Option<&'static str>,
    /// The line may run more than `commands` shows, so only a rule for the whole tool covers it.
    pub(crate) is_partial: bool,
}

#[derive(Default)]
struct Word {
    plain: String,
    is_dynamic: bool,
    is_bound: bool,
}

impl<'a> Survey<'a> {
    pub(crate) fn of(source: &'a ShellCommand) -> Self {
        let mut survey = Self { source, commands: Vec::new(), obstacle: None, is_partial: false };
        if let Some(refusal) = screen::too_long(&source.script) {
            survey.obstacle = Some(refusal);
        } else if source.shell == Shell::PowerShell {
            survey.powershell();
        } else {
            // A fault in the parser must not take the host down.
            let parsed = std::panic::catch_unwind(std::panic::AssertUnwindSafe(|| {
                survey.script(&source.script);
            }));
            survey.obstacle = survey.obstacle.or(parsed.is_err().then_some(UNPARSED));
        }
        if survey.is_partial && source.has_arguments {
            // Arithmetic and tests evaluate `a[$(…)]` even when it comes from a variable.
            survey.obstacle.get_or_insert(REINTERPRETS);
        }
        survey
    }

    /// With no parser for PowerShell, only one program with plain words is understood.
    fn powershell(&mut self) {
        let bound = self.bind(&self.source.script.replace("${env:", "${"));
        let mut own = self.source.script.replace("${env:SKILLGATE_VALUE_", "").replace('}', "");
        own.make_ascii_lowercase();
        self.is_partial =
            own.contains(|c: char| !c.is_alphanumeric() && !" -_./\\:=,*\"'".contains(c));
        if own.contains('>') {
            self.obstacle = Some("it redirects to a file");
        } else if self.source.has_arguments
            && ["iex", "invoke-", "cmd", "pwsh", "powershell"].iter().any(|name| own.contains(name))
        {
            self.obstacle = Some(REINTERPRETS);
        }
        let words = crate::split_arguments(&bound);
        self.commands.push(Simple {
            words,
            quoted: vec![bound],
            is_dynamic: true,
            ..Simple::default()
        });
    }

    fn script(&mut self, script: &str) {
        if let Some(refusal) = screen::refusal(script) {
            self.obstacle = Some(refusal);
            return;
        }
        match Parser::new(script.as_bytes(), &ParserOptions::default()).parse_program() {
            Ok(program) => program.complete_commands.iter().for_each(|list| self.list(list)),
            Err(_) => self.obstacle = Some(UNPARSED),
        }
    }

    fn list(&mut self, list: &CompoundList) {
        for item in &list.0 {
            let further = item.0.additional.iter().map(|(AndOr::And(next) | AndOr::Or(next))| next);
            for command in
                [&item.0.first].into_iter().chain(further).flat_map(|pipeline| &pipeline.seq)
            {
                self.command(command);
            }
        }
    }

    fn command(&mut self, command: &Command) {
        let (compound, redirects) = match command {
            Command::Simple(simple) => return self.simple(simple),
            Command::Compound(compound, redirects) => (Some(compound), redirects),
            Command::Function(function) => (Some(&function.body.0), &function.body.1),
            Command::ExtendedTest(_, redirects) => (None, redirects),
        };
        self.is_partial |= !matches!(command, Command::Compound(..));
        compound.into_iter().for_each(|compound| self.compound(compound));
        redirects.iter().flat_map(|list| &list.0).for_each(|redirect| self.redirect(redirect));
    }

    fn compound(&mut self, compound: &CompoundCommand) {
        match compound {
            CompoundCommand::BraceGroup(group) => self.list(&group.list),
            CompoundCommand::Subshell(subshell) => self.list(&subshell.list),
            CompoundCommand::IfClause(clause) => {
                let elses = clause
                    .elses
                    .iter()
                    .flatten()
                    .flat_map(|other| other.condition.iter().chain([&other.body]));
                [&clause.condition, &clause.then]
                    .into_iter()
                    .chain(elses)
                    .for_each(|list| self.list(list));
            }
            CompoundCommand::WhileClause(clause) | CompoundCommand::UntilClause(clause) => {
                self.list(&clause.0);
                self.list(&clause.1.list);
            }
            CompoundCommand::ForClause(clause) => {
                // `for PATH in …` would change what every command means.
                self.is_partial |=
                    clause.variable_name.contains(char::is_uppercase) || self.source.has_arguments;
                clause.values.iter().flatten().for_each(|value| _ = self.word(&value.value));
                self.list(&clause.body.list);
            }
            CompoundCommand::CaseClause(clause) => {
                let patterns = clause.cases.iter().flat_map(|case| &case.patterns);
                patterns.chain([&clause.value]).for_each(|word| _ = self.word(&word.value));
                clause
                    .cases
                    .iter()
                    .filter_map(|case| case.cmd.as_ref())
                    .for_each(|list| self.list(list));
            }
            _ => self.obstacle = Some("it uses arithmetic or a coprocess"),
        }
    }

    fn simple(&mut self, command: &SimpleCommand) {
        let mut simple = Simple::default();
        let mut is_bound = false;
        let name = command.word_or_name.clone().map(Item::Word);
        let (prefix, suffix) =
            (command.prefix.iter().flat_map(|p| &p.0), command.suffix.iter().flat_map(|s| &s.0));
        for item in prefix.chain(&name).chain(suffix) {
            match item {
                Item::IoRedirect(redirect) => self.redirect(redirect),
                Item::ProcessSubstitution(_, subshell) => {
                    self.list(&subshell.list);
                    simple.words.push("<(…)".into());
                    simple.quoted.push("<(…)".into());
                    simple.is_dynamic = true;
                }
                Item::AssignmentWord(_, written) if simple.words.is_empty() => {
                    self.is_partial |= written.value.contains('[');
                    simple.assignments.push(self.word(&written.value).plain);
                }
                Item::Word(written) | Item::AssignmentWord(_, written) => {
                    let word = self.word(&written.value);
                    self.is_partial |= word.is_dynamic && simple.words.is_empty();
                    simple.is_dynamic |= word.is_dynamic;
                    is_bound |= word.is_bound || word.is_dynamic;
                    simple.words.push(word.plain);
                    simple.quoted.push(self.bind(&written.value));
                }
            }
        }
        if self.source.has_arguments && reinterprets(&simple, is_bound) {
            self.obstacle = Some(REINTERPRETS);
        }
        if !simple.words.is_empty() || !simple.assignments.is_empty() {
            self.commands.push(simple);
        }
    }

    fn redirect(&mut self, redirect: &IoRedirect) {
        let is_descriptor =
            |word: &str| word == "-" || word.bytes().all(|byte| byte.is_ascii_digit());
        match redirect {
            IoRedirect::File(_, _, Target::Fd(_)) => {}
            IoRedirect::File(_, _, Target::Duplicate(word)) if is_descriptor(&word.value) => {}
            IoRedirect::File(_, _, Target::ProcessSubstitution(_, subshell)) => {
                self.list(&subshell.list);
            }
            IoRedirect::File(_, _, Target::Filename(word) | Target::Duplicate(word))
            | IoRedirect::OutputAndError(word, _) => {
                if self.word(&word.value).plain != "/dev/null" {
                    self.obstacle = Some("it redirects to a file");
                }
            }
            IoRedirect::HereString(_, word) => _ = self.word(&word.value),
            IoRedirect::HereDocument(_, here) => {
                let text = here
                    .doc
                    .value
                    .replace("${SKILLGATE_VALUE_", "")
                    .replace("\\\\", "")
                    .replace("\\$", "")
                    .replace("\\`", "");
                self.is_partial |= here.requires_expansion
                    && ["$(", "${", "$[", "`", "\\\n"].iter().any(|start| text.contains(start));
            }
        }
    }

    fn word(&mut self, written: &str) -> Word {
        let mut word = Word::default();
        match brush_parser::word::parse(written, &ParserOptions::default()) {
            Ok(pieces) => self.pieces(&pieces, written, false, &mut word),
            Err(_) => self.obstacle = Some(UNPARSED),
        }
        word
    }

    fn pieces(
        &mut self,
        pieces: &[WordPieceWithSource],
        written: &str,
        is_quoted: bool,
        word: &mut Word,
    ) {
        for piece in pieces {
            let source = written.get(piece.start_index..piece.end_index).unwrap_or(written);
            let known = match &piece.piece {
                WordPiece::DoubleQuotedSequence(inner) => {
                    self.pieces(inner, written, true, word);
                    continue;
                }
                WordPiece::Text(text) => {
                    // What the parser left as text must not be something that the shell expands.
                    self.is_partial |= text.contains('`')
                        || ["$(", "${", "$["].iter().any(|start| text.contains(start));
                    word.is_dynamic |=
                        !is_quoted && text != "[" && text.contains(['*', '?', '[', '{']);
                    Some(&**text)
                }
                WordPiece::SingleQuotedText(text) => Some(&**text),
                WordPiece::EscapeSequence(text) => text.get(1..),
                WordPiece::TildeExpansion(_) | WordPiece::AnsiCQuotedText(_) => None,
                WordPiece::ParameterExpansion(_) => {
                    let inside = source.trim_start_matches(['$', '{']).trim_end_matches('}');
                    let (name, default) = inside.split_once(":-").unwrap_or((inside, ""));
                    let is_name = name.len() == 1
                        || name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
                    self.is_partial |= !is_name || default.contains(['$', '`', '(']);
                    let value = self.source.env.get(inside).filter(|_| is_quoted);
                    word.is_bound |= value.is_some();
                    value.map(|value| &**value)
                }
                WordPiece::CommandSubstitution(script)
                | WordPiece::BackquotedCommandSubstitution(script) => {
                    // Between backticks, a backslash quotes differently.
                    self.is_partial |= source.starts_with('`') && source.contains('\\');
                    self.script(script);
                    None
                }
                _ => {
                    self.is_partial = true;
                    None
                }
            };
            word.is_dynamic |= known.is_none();
            word.plain.push_str(known.unwrap_or(source));
        }
    }

    /// The text with each reference to a value replaced by that value.
    fn bind(&self, written: &str) -> String {
        let mut parts = written.split("${");
        let start = parts.next().unwrap_or_default().to_owned();
        parts.fold(start, |bound, part| {
            match part
                .split_once('}')
                .and_then(|(name, rest)| Some((self.source.env.get(name)?, rest)))
            {
                Some((value, rest)) => bound + value + rest,
                None => bound + "${" + part,
            }
        })
    }
}

/// Whether the shell would read data as code here. `takes_data` says if any word holds some.
fn reinterprets(simple: &Simple, takes_data: bool) -> bool {
    const EVALUATORS: &str = "eval source . let trap declare typeset local readonly export read unset mapfile readarray alias wait compgen";
    const SHELLS: [&str; 5] = ["sh", "bash", "zsh", "dash", "ksh"];
    let words = simple.program();
    let Some((program, rest)) = words.split_first() else { return false };
    let is_shell = |word: &String| SHELLS.contains(&word.rsplit('/').next().unwrap_or_default());
    let is_script_file = |word: &String| !word.starts_with(['-', '+']);
    let runs_text = words.iter().position(is_shell).is_some_and(|at| {
        (at == 0 || !["echo", "printf"].contains(&&**program))
            && words.get(at + 1).map_or(at == 0, |next| !is_script_file(next))
    });
    let names_variable = ["printf", "test", "["].contains(&&**program)
        && rest.iter().any(|word| word.starts_with("-v"));
    runs_text
        || (takes_data && (names_variable || EVALUATORS.split(' ').any(|name| name == program)))
}

impl Simple {
    /// The words from the real program on, past `timeout 5`, `env X=1` and their like.
    pub(crate) fn program(&self) -> &[String] {
        const WRAPPERS: &str =
            "timeout time nice nohup stdbuf command builtin exec env sudo xargs setsid noglob";
        let is_wrapper = |word: &String| WRAPPERS.split(' ').any(|name| name == word);
        let is_option = |word: &String| {
            word.starts_with(|c: char| c == '-' || c.is_ascii_digit()) || word.contains('=')
        };
        let wrapping = self
            .words
            .iter()
            .enumerate()
            .take_while(|(at, word)| is_wrapper(word) || (*at > 0 && is_option(word)));
        &self.words[wrapping.count()..]
    }
}
