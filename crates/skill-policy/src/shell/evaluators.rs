//! Commands that take some of their words as code.

use super::parsed_line::{Command, Word, is_among, is_special_variable, is_variable_name};
use super::wrappers::is_shell;

/// Builtins whose operands name variables. bash evaluates a subscript there, as in `a[$(…)]`.
const NAME_VARIABLES: &str =
    "declare typeset local readonly export read unset mapfile readarray getopts wait";

/// Whether a builtin may run code that the line does not show, or change what later commands mean.
pub(super) fn hides_code(command: &Command) -> bool {
    let arguments = command.arguments();
    let may_be_v = |word: &Word| word.text.starts_with("-v") || word.may_become_option();
    match command.program() {
        "let" | "alias" | "hash" | "enable" | "compgen" | "complete" | "bind" | "fc" => true,
        "printf" => arguments.first().is_some_and(may_be_v),
        "test" | "[" => {
            let may_have_subscript = |word: &Word| !word.is_literal() || word.text.contains('[');
            let splits = |word: &Word| word.may_split && word.may_become_option();
            arguments.iter().any(splits)
                || arguments
                    .windows(2)
                    .any(|pair| may_be_v(&pair[0]) && may_have_subscript(&pair[1]))
        }
        program if is_among(NAME_VARIABLES, program) => !arguments.iter().all(is_harmless_operand),
        _ => false,
    }
}

fn is_harmless_operand(word: &Word) -> bool {
    let name = word.assigned_name().unwrap_or(&word.text);
    // Other options make integers, arrays, references or callbacks, whose values are evaluated.
    (is_variable_name(name) && !is_special_variable(name)) || is_among("-r -s -t -x", name)
}

/// Whether data that reached the command, or its input, could be run as code.
pub(super) fn runs_data_as_code(command: &Command) -> bool {
    let (program, arguments) = (command.program(), command.arguments());
    let holds_data = |word: &Word| word.value_until.is_some() || word.expanded_until.is_some();
    let follows = |options: &str| {
        let is_option = |word: &Word| is_among(options, &word.text);
        let is_attached =
            |word: &Word| options.split(' ').any(|option| word.text.starts_with(option));
        arguments.windows(2).any(|pair| is_option(&pair[0]) && holds_data(&pair[1]))
            || arguments.iter().any(|word| is_attached(word) && holds_data(word))
    };
    let first_operand = arguments.iter().find(|word| !word.text.starts_with('-'));
    let reads_code = first_operand.is_none() && command.input.as_ref().is_some_and(holds_data);
    // A value may give the program's folder, as `${SKILL_DIR}` does, but not its name.
    let names_program = |word: &Word| {
        word.value_until.is_some_and(|end| word.text.rfind('/').is_none_or(|slash| slash < end))
    };
    match program.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.') {
        _ if command.words.first().is_some_and(names_program) => true,
        "eval" | "source" | "" | "trap" => arguments.iter().any(holds_data),
        "invoke-expression" | "invoke-command" | "cmd" | "pwsh" | "powershell" => true,
        "python" | "pypy" => follows("-c") || reads_code,
        "node" | "bun" => follows("-e -p --eval --print") || reads_code,
        "perl" | "ruby" | "lua" | "osascript" => follows("-e -E -ne -pe") || reads_code,
        "php" => follows("-r") || reads_code,
        "awk" | "gawk" | "mawk" | "sed" | "gsed" => {
            follows("-e -f --expression --file --source")
                || script_of(arguments).is_some_and(holds_data)
        }
        // A shell that is given no script file runs an argument, or its input.
        _ if is_shell(program) => {
            arguments.first().is_none_or(|word| word.text.starts_with(['-', '+']))
        }
        _ => false,
    }
}

/// The operand that `awk` or `sed` takes as its script, unless an option gives that.
fn script_of(arguments: &[Word]) -> Option<&Word> {
    let mut words = arguments.iter();
    while let Some(word) = words.next() {
        match &*word.text {
            // An empty word is the suffix that `sed -i` takes on macOS.
            "" if word.value_until.is_none() => {}
            _ if word.value_until.is_some() && !word.text.starts_with("-F") => return Some(word),
            "-e" | "-f" | "--expression" | "--file" => return None,
            "-v" | "-F" => _ = words.next(),
            text if text.starts_with('-') => {}
            _ => return Some(word),
        }
    }
    None
}
