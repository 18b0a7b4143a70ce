//! Whether tool rules allow or forbid one use of a tool.

use std::path::{Path, PathBuf};

use globset::{GlobBuilder, GlobSet};
use serde::Serialize;
use skill_types::{Shell, ToolRule};

use crate::ShellCommand;
use crate::shell::{Simple, Survey};

/// The rules in force. A denial outranks any grant.
#[derive(Clone, Copy, Debug, Default)]
pub struct Rules<'a> {
    /// What is approved in advance.
    pub allow: &'a [ToolRule],
    /// What is forbidden.
    pub deny: &'a [ToolRule],
}

/// What the rules say.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "verdict", content = "detail", rename_all = "snake_case")]
pub enum Verdict {
    /// The grants cover all of it.
    Granted,
    /// This rule forbids it, or part of it.
    Denied(ToolRule),
    /// No grant covers it, for this reason. It is for the host to decide.
    NotCovered(String),
}

/// What a rule's specifier is matched against.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// A command line: each program that it runs is judged.
    Command(&'a ShellCommand),
    /// Absolute paths, each of which is judged, gitignore-style.
    Paths(&'a [PathBuf], Places<'a>),
    /// One text, such as `domain:example.org` or a subagent's type.
    Text(&'a str),
    /// Nothing that a specifier could match.
    Unknown,
}

/// Where the patterns of path rules start.
#[derive(Clone, Copy, Debug)]
pub struct Places<'a> {
    /// For `x` and `./x`.
    pub cwd: &'a Path,
    /// For `/x`. An absolute path is written `//x`.
    pub project: &'a Path,
    /// For `~/x`.
    pub home: Option<&'a Path>,
}

impl Rules<'_> {
    /// Judges a snippet, or the input of a shell tool.
    pub fn judge_command(&self, command: &ShellCommand) -> Verdict {
        let tool = if command.shell == Shell::Bash { "Bash" } else { "PowerShell" };
        self.judge(&[tool], Subject::Command(command))
    }

    /// Judges one use of a tool that goes by any of `names`.
    pub fn judge(&self, names: &[&str], subject: Subject<'_>) -> Verdict {
        let is_for_tool = |rule: &&ToolRule| names.iter().any(|name| names_tool(rule.tool(), name));
        let deny = self.deny.iter().filter(is_for_tool);
        // A wildcard grants only among the tools of one MCP server.
        let is_bounded = |rule: &&ToolRule| {
            rule.tool().split_once('*').is_none_or(|(start, _)| {
                start.starts_with("mcp__") && start.matches("__").count() > 1
            })
        };
        let allow: Vec<_> =
            self.allow.iter().filter(is_for_tool).filter(is_bounded).map(narrowing).collect();
        let denial = |forbids: &dyn Fn(&str) -> bool| {
            deny.clone().find(|rule| narrowing(rule).is_none_or(forbids)).cloned()
        };
        let covers =
            |fits: &dyn Fn(&str) -> bool| allow.iter().any(|specifier| specifier.is_none_or(fits));

        let (denied, gap) = match subject {
            Subject::Unknown => {
                (denial(&|_| true), (!covers(&|_| false)).then(|| "no rule covers it".to_owned()))
            }
            Subject::Text(text) => {
                let fits = |specifier: &str| matches_command(specifier, text);
                (denial(&fits), (!covers(&fits)).then(|| format!("no rule covers `{text}`")))
            }
            Subject::Paths(paths, places) => {
                let open = paths
                    .iter()
                    .find(|path| !covers(&|specifier| matches_path(specifier, path, places)));
                let denied = denial(&|specifier| {
                    paths.iter().any(|path| matches_path(specifier, path, places))
                });
                (denied, open.map(|path| format!("no rule covers {}", path.display())))
            }
            Subject::Command(command) => {
                let survey = Survey::of(command);
                let fold = |text: &str| {
                    if command.shell == Shell::Bash { text.to_owned() } else { text.to_lowercase() }
                };
                let fits = |specifier: &str, texts: &[String]| {
                    texts.iter().any(|text| matches_command(&fold(specifier), &fold(text)))
                };
                let is_unclear = survey.is_partial || survey.obstacle.is_some();
                let denied = denial(&|specifier| {
                    let start = specifier.split(['*', ':']).next().unwrap_or_default().trim();
                    survey.commands.iter().any(|simple| fits(specifier, &all_readings(simple)))
                        || (is_unclear && fold(&command.display).contains(&fold(start)))
                });
                let open = survey
                    .commands
                    .iter()
                    .find(|simple| !covers(&|specifier| fits(specifier, &exact_readings(simple))));
                let is_hidden =
                    (survey.is_partial || survey.commands.is_empty()) && !covers(&|_| false);
                let gap = survey
                    .obstacle
                    .or(is_hidden.then_some("what it runs cannot be told in advance"))
                    .map(str::to_owned);
                (
                    denied,
                    gap.or_else(|| {
                        open.map(|simple| {
                            format!(
                                "no rule covers `{}`",
                                skill_types::text::cut(&exact_readings(simple)[0], 200)
                            )
                        })
                    }),
                )
            }
        };
        denied.map(Verdict::Denied).or(gap.map(Verdict::NotCovered)).unwrap_or(Verdict::Granted)
    }
}

/// The specifier, unless the rule is for the whole tool.
fn narrowing(rule: &ToolRule) -> Option<&str> {
    rule.specifier().filter(|specifier| *specifier != "*")
}

fn names_tool(pattern: &str, tool: &str) -> bool {
    let is_server = pattern.starts_with("mcp__") && pattern.matches("__").count() == 1;
    pattern.eq_ignore_ascii_case(tool)
        || wildcard(pattern, tool)
        || (is_server && tool.strip_prefix(pattern).is_some_and(|rest| rest.starts_with("__")))
}

/// The texts that a grant may match: the command with and without its quotes, and what a wrapper
/// that changes nothing but timing wraps.
fn exact_readings(simple: &Simple) -> Vec<String> {
    let whole = |words: &[String]| [&simple.assignments[..], words].concat().join(" ");
    let words: Vec<&str> = simple.words.iter().map(|word| &**word).collect();
    // A program's name with a space in it must not pass for a program and an argument.
    let is_one_name = words.first().is_none_or(|name| !name.contains(' ') || name.starts_with('/'));
    let plain = is_one_name.then(|| whole(&simple.words));
    let wrapped = match words[..] {
        ["timeout", seconds, ..] if seconds.starts_with(|c: char| c.is_ascii_digit()) => {
            Some(whole(&simple.words[2..]))
        }
        ["nice" | "nohup", ..] => Some(whole(&simple.words[1..])),
        _ => None,
    };
    plain.into_iter().chain([whole(&simple.quoted)]).chain(wrapped).collect()
}

/// The texts that a denial may match: also past any assignment, wrapper and folder.
fn all_readings(simple: &Simple) -> Vec<String> {
    let mut readings = exact_readings(simple);
    let mut program = simple.program().to_vec();
    readings.push(program.join(" "));
    if let Some(name) = program.first_mut() {
        name.drain(..name.rfind('/').map_or(0, |slash| slash + 1));
    }
    readings.extend([program.join(" "), simple.words.join(" ")]);
    readings
}

/// `*` spans anything. A last ` *` or `:*` also matches the bare command, if it is the only one.
fn matches_command(specifier: &str, command: &str) -> bool {
    match specifier.strip_suffix(":*").or_else(|| specifier.strip_suffix(" *")) {
        Some(start) => {
            (command == start && !start.contains('*')) || wildcard(&format!("{start} *"), command)
        }
        None => wildcard(specifier, command),
    }
}

fn wildcard(pattern: &str, text: &str) -> bool {
    let Some((first, rest)) = pattern.split_once('*') else { return pattern == text };
    let (middle, last) = rest.rsplit_once('*').unwrap_or(("", rest));
    let between = text.strip_prefix(first).and_then(|text| text.strip_suffix(last));
    between
        .and_then(|text| {
            middle.split('*').try_fold(text, |text, part| Some(text.split_once(part)?.1))
        })
        .is_some()
}

fn matches_path(specifier: &str, path: &Path, places: Places<'_>) -> bool {
    let file_system = path.ancestors().last();
    let starts = [
        ("//", file_system),
        ("~/", places.home),
        ("/", Some(places.project)),
        ("./", Some(places.cwd)),
    ];
    let anchored = starts
        .into_iter()
        .find_map(|(mark, base)| Some((base, specifier.strip_prefix(mark)?.to_owned())));
    let anywhere = if specifier.trim_end_matches('/').contains('/') { "" } else { "**/" };
    let (base, pattern) =
        anchored.unwrap_or_else(|| (Some(places.cwd), format!("{anywhere}{specifier}")));
    let glob = GlobBuilder::new(skill_types::text::cut(pattern.trim_end_matches('/'), 1024))
        .literal_separator(true)
        .build();
    let (Some(inside), Ok(glob)) = (
        base.and_then(|base| path.strip_prefix(base).ok()),
        glob.and_then(|glob| GlobSet::new([glob])),
    ) else {
        return false;
    };
    inside.ancestors().any(|path| !path.as_os_str().is_empty() && glob.is_match(path))
}
