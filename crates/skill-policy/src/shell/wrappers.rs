//! Programs that run another command, such as `timeout 5 …`, `sudo …` and `find -exec …`.

use super::parsed_line::{Command, Word, is_among};

/// Wrappers that change only when or how a command runs. A grant looks past them.
const TIMING: &str = "timeout time nice nohup stdbuf command builtin noglob xargs";
/// Wrappers that a grant covers only if it spells the whole command out.
const EXACT_ONLY: &str =
    "watch setsid ionice flock chrt taskset chroot nsenter unshare script parallel strace ltrace";
/// Other wrappers. A grant for one covers whatever it runs.
const OTHERS: &str = "sudo doas su env exec busybox caffeinate nocorrect";

/// The arguments with which `find` runs a command.
const FIND_RUNS: &str = "-exec -execdir -ok -okdir";
/// Those with which it deletes or writes files, or takes its paths from one.
const FIND_WRITES: &str = "-delete -rm -fprint -fprint0 -fprintf -fls -files0-from";

/// A wrapper's short options that take a value, and how many operands precede its command.
fn syntax(wrapper: &str) -> (&'static str, usize) {
    match wrapper {
        "timeout" => ("sk", 1),
        "time" => ("fo", 0),
        "nice" | "watch" => ("n", 0),
        "stdbuf" => ("ioe", 0),
        "xargs" => ("IEdLnPsa", 0),
        "ionice" => ("cnpPu", 0),
        "flock" => ("wE", 1),
        "chrt" | "taskset" | "chroot" => ("", 1),
        "nsenter" => ("t", 0),
        "strace" | "ltrace" => ("eops", 0),
        "parallel" => ("j", 0),
        "sudo" | "doas" => ("ugpCDhRrTtU", 0),
        "env" => ("uC", 0),
        "exec" => ("a", 0),
        _ => ("", 0),
    }
}

/// Where among a wrapper's arguments its command may begin. There are two answers, because a long
/// option may or may not take the next word as its value.
fn command_starts(wrapper: &str, arguments: &[Word]) -> [usize; 2] {
    let (with_value, operands) = syntax(wrapper);
    // Unlike the shell, these take any word with a `=` as a variable, whatever its name or quotes.
    let sets_variable = |word: &Word| {
        word.assigned_name().is_some() || (is_among("env sudo", wrapper) && word.text.contains('='))
    };
    [false, true].map(|long_takes_value| {
        let mut at = 0;
        while let Some(word) = arguments.get(at) {
            let text = &*word.text;
            if text == "--" {
                at += 1 + arguments[at + 1..].iter().take_while(|word| sets_variable(word)).count();
                break;
            } else if text.starts_with("--") {
                at += 1 + usize::from(long_takes_value && !text.contains('='));
            } else if text == "-" && !is_among("env su", wrapper) {
                // To the others a lone dash is the name of a program.
                break;
            } else if text.starts_with('-') {
                let takes_next = text.find(|c| with_value.contains(c)) == Some(text.len() - 1);
                at += 1 + usize::from(takes_next);
            } else if sets_variable(word) {
                at += 1;
            } else {
                break;
            }
        }
        (at + operands).min(arguments.len())
    })
}

fn only_looks_up(command: &Command) -> bool {
    let first = command.arguments().first().map_or("", |word| &word.text);
    command.program() == "command" && is_among("-v -V", first)
}

/// What wrappers such as `timeout 5` run, from the outermost to the innermost, as far as is certain.
pub(crate) fn within_timing_wrappers(command: &Command) -> Vec<Command> {
    const MAX_LAYERS: usize = 8;
    std::iter::successors(without_timing_wrapper(command), without_timing_wrapper)
        .take(MAX_LAYERS)
        .collect()
}

fn without_timing_wrapper(command: &Command) -> Option<Command> {
    let (wrapper, arguments) = (&*command.words.first()?.text, command.arguments());
    if !is_among(TIMING, wrapper) || only_looks_up(command) {
        return None;
    }
    let [start, other] = command_starts(wrapper, arguments);
    let (own, wrapped) = arguments.split_at(start);
    let is_plain = |word: &Word| word.is_literal() && word.assigned_name().is_none();
    // With options, `xargs` can rewrite its command, and `time` can write a file.
    let has_effects = is_among("xargs time", wrapper) && !own.is_empty();
    if start != other || wrapped.is_empty() || has_effects || !own.iter().all(is_plain) {
        return None;
    }
    let mut inner = Command { assignments: command.assignments.clone(), ..Command::of(wrapped) };
    if wrapper == "xargs" {
        inner.words.push(Word::unknown());
    }
    Some(inner)
}

/// Whether only a rule without a wildcard may cover the command.
pub(crate) fn needs_exact_rule(command: &Command) -> bool {
    let acts = |word: &Word| {
        is_among(FIND_RUNS, &word.text)
            || is_among(FIND_WRITES, &word.text)
            || word.may_become_option()
    };
    match command.program() {
        "find" => command.arguments().iter().any(acts),
        // Bare `xargs` is looked past, and with options it is a program like any other.
        "xargs" => false,
        // What is left of a timing wrapper here could not be looked past.
        program => {
            is_among(EXACT_ONLY, program) || (is_among(TIMING, program) && !only_looks_up(command))
        }
    }
}

/// An option that makes `git` run a program of the caller's choice. A grant must name it.
pub(crate) fn option_that_runs_code(command: &Command) -> Option<&'static str> {
    if command.program() != "git" {
        return None;
    }
    let mut words = command.arguments().iter().map(|word| &*word.text);
    while let Some(word) = words.next().filter(|word| word.starts_with('-')) {
        let mut options = ["-c", "--config-env", "--exec-path"].into_iter();
        if let Some(option) = options.find(|option| word.starts_with(option)) {
            return Some(option);
        }
        if is_among("-C --git-dir --work-tree --namespace", word) {
            words.next();
        }
    }
    None
}

/// What else a command may run, for denials to judge.
#[derive(Default)]
pub(super) struct Wrapped {
    pub(super) commands: Vec<Command>,
    /// Words that a shell will read as a line of code.
    pub(super) code: Vec<Word>,
}

/// Whether a call that names this shell may have its line judged as bash's.
pub(crate) fn is_usual_shell(path: &str) -> bool {
    let name = ["/bin/", "/usr/bin/"].iter().find_map(|folder| path.strip_prefix(folder));
    is_among("sh bash zsh", name.unwrap_or(path))
}

pub(super) fn is_shell(program: &str) -> bool {
    is_among("sh bash zsh dash ksh ash fish", program)
}

pub(super) fn wrapped_by(command: &Command) -> Wrapped {
    let (program, arguments) = (command.program(), command.arguments());
    let mut wrapped = Wrapped::default();
    match program {
        "find" => {
            let actions = arguments.split(|word| is_among(FIND_RUNS, &word.text)).skip(1);
            let commands =
                actions.filter_map(|rest| rest.split(|word| is_among("; +", &word.text)).next());
            wrapped.commands.extend(commands.map(Command::of));
            if arguments.iter().any(Word::may_become_option) {
                wrapped.code.push(Word::unknown());
            }
        }
        "eval" => wrapped.code.push(joined(arguments)),
        "trap" => {
            wrapped.code.extend(arguments.iter().find(|word| !word.text.starts_with('-')).cloned());
        }
        "source" | "." => wrapped.commands.push(Command::of(arguments)),
        _ if is_shell(program) => wrapped = run_by_shell(command),
        _ if only_looks_up(command) => {}
        _ if [TIMING, EXACT_ONLY, OTHERS].iter().any(|names| is_among(names, program)) => {
            let [start, other] = command_starts(program, arguments);
            let starts = if other == start { vec![start] } else { vec![start, other] };
            for start in starts {
                let mut inner =
                    Command { input: command.input.clone(), ..Command::of(&arguments[start..]) };
                if is_among("xargs parallel", program) && !inner.words.is_empty() {
                    inner.words.push(Word::unknown());
                }
                if is_among("watch parallel", program) {
                    wrapped.code.push(joined(&inner.words));
                }
                wrapped.commands.push(inner);
            }
            if is_among("env su flock script", program) {
                let takes_code =
                    |word: &Word| is_among("-c -S -qc --command --split-string", &word.text);
                let pairs = arguments.windows(2).filter(|pair| takes_code(&pair[0]));
                wrapped.code.extend(pairs.map(|pair| pair[1].clone()));
            }
        }
        _ => {}
    }
    wrapped.commands.retain(|command| !command.words.is_empty());
    wrapped
}

fn run_by_shell(shell: &Command) -> Wrapped {
    let mut rest = shell.arguments();
    let (mut takes_code, mut reads_input) = (false, false);
    while let [option, after @ ..] = rest
        && option.text.starts_with(['-', '+'])
    {
        let letters = if option.text.starts_with("--") { "" } else { &option.text };
        takes_code |= letters.contains('c');
        reads_input |= letters.contains('s');
        let takes_value =
            letters.ends_with(['o', 'O']) || is_among("--rcfile --init-file", &option.text);
        rest = after.get(usize::from(takes_value)..).unwrap_or_default();
    }
    let code = match rest.first() {
        Some(code) if takes_code => code.clone(),
        Some(file) if !reads_input && !file.text.starts_with("/dev/") => {
            return Wrapped { commands: vec![Command::of(rest)], code: Vec::new() };
        }
        _ => shell.input.clone().unwrap_or_else(Word::unknown),
    };
    Wrapped { commands: Vec::new(), code: vec![code] }
}

fn joined(words: &[Word]) -> Word {
    let texts: Vec<&str> = words.iter().map(|word| &*word.text).collect();
    let mut line = Word::literal(&texts.join(" "));
    line.value_until = words.iter().find_map(|word| word.value_until.and(Some(line.text.len())));
    if !words.iter().all(Word::is_literal) {
        line.unknown_from = Some(0);
    }
    line
}
