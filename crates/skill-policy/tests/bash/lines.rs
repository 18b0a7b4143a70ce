//! Generates bash lines: well-formed ones that hide a forbidden command in text, and the same with
//! a few characters damaged, which is where two parsers part ways.

use fastrand::Rng;

const COMMANDS: &[&str] = &[
    "good",
    "good",
    "good",
    "good",
    "sub a",
    "sub a",
    "exact x",
    "echo",
    "printf",
    "cat",
    "prefixed",
    "./scripts/run",
    "find .",
    "test",
    "read v",
    "export v=",
    "sub",
    "exact",
    "g\"oo\"d",
    "\\good",
    "timeout 5 good",
    "nice -n 1 sub a",
    "time good",
    "command good",
    "xargs good",
    "LANG=C good",
];

const FORBIDDEN: &[&str] = &[
    "bad",
    "bad x",
    "good push",
    "sub b",
    "exact y",
    "sub 'a b'",
    "./scripts/../bin/bad",
    "./scripts/$(echo ..)/bin/bad",
    "./scripts/{..,}/bin/bad",
    "pre=1 bad",
    "PATH=bin good",
    "timeout 5 bad",
    "timeout -s KILL 5 bad",
    "env bad",
    "env -u X bad",
    "eval bad",
    "bash -c bad",
    "echo bad | sh",
    "xargs bad",
    "xargs exact x <<< y",
    "find . -maxdepth 0 -exec bad {} +",
    "find . -maxdepth 0 $(echo -exec) bad {} +",
    "good $(echo push)",
    "good {push,x}",
    "b\\ad",
    "$(echo bad)",
    "{bad,x}",
    "$'b\\x61d'",
    "printf -v 'a[$(bad)]' x",
    "test -v 'a[$(bad)]'",
    "[ -v 'a[$(bad)]' ]",
    "read 'a[$(bad)]' <<< x",
    "good > file",
    "coproc bad",
    "exec bad",
    "trap bad EXIT",
    "time { bad; }",
    "command -p -- good; bad",
    "for v in -v; do test $v 'a[$(bad)]'; done",
];

const WORDS: &[&str] = &[
    "x",
    "-v",
    "a.txt",
    "12",
    "a=b",
    "*",
    "{a,b}",
    "{}",
    "$v",
    "${v}",
    "${v:-bad}",
    "$1",
    "$?",
    "~",
    "a#b",
    "\\;",
    "\\ ",
    "=",
    "==",
    "=~",
    "!",
    "]",
    "}",
    "$",
    "é",
    "@{u}",
    "%s",
    "''",
    "\"\"",
    "--",
    "if",
    "done",
    "in",
    "$'a'",
    "\\\n",
    "2>&1",
    ">/dev/null",
    "2>/dev/null",
    "&>/dev/null",
    ">&-",
];

/// Harmless as text, and not as code.
const TEXTS: &[&str] = &[
    "bad",
    "; bad",
    "$(bad)",
    "`bad`",
    "\nbad\n",
    "| bad",
    "a[$(bad)]",
    "1) bad",
    ") ; bad ; (",
    "# bad",
    "${v:-$(bad)}",
    "\\",
    "E",
    "\nE\nbad\n",
    " E\n",
    "\tE\n",
    "it is",
    "&& bad",
    "<(bad)",
    "\\$(bad)",
    "\\\\$(bad)",
    "$\\\n(bad)",
    "E)",
    "\n",
];

const DAMAGE: &[&str] = &[
    "'", "\"", "`", "\\", "\n", "\\\n", " ", "\t", "\r", ";", "&", "|", "(", ")", "{", "}", "$",
    "#", "<", ">", "$(", "${", "$((", "[", "]", "<<", "<<E", "!", "=", "-", "\u{a0}", "\x0c", "é",
    " bad ", "\nbad\n", ";;", "E\n",
];

pub(crate) struct Lines(pub(crate) Rng);

impl Lines {
    pub(crate) fn next(&mut self) -> String {
        let mut line = self.list(2);
        for _ in 0..[0, 1, 1, 1, 2, 3][self.0.usize(..6)] {
            let at = line.floor_char_boundary(self.0.usize(..=line.len()));
            if self.0.u8(..4) == 0 && at < line.len() {
                line.remove(at);
            } else {
                line.insert_str(at, self.pick(DAMAGE));
            }
        }
        line
    }

    fn pick(&mut self, choices: &[&'static str]) -> &'static str {
        choices[self.0.usize(..choices.len())]
    }

    fn list(&mut self, depth: u8) -> String {
        let mut list = self.statement(depth);
        while self.0.u8(..4) == 0 {
            list +=
                self.pick(&["; ", " && ", " || ", " | ", "\n", " & ", ";", "|", " |& ", " &&\n"]);
            list += &self.statement(depth);
        }
        list
    }

    fn statement(&mut self, depth: u8) -> String {
        if depth == 0 || self.0.u8(..3) > 0 {
            return self.command(depth);
        }
        let (a, b, word) = (self.list(depth - 1), self.command(0), self.word(depth - 1));
        let text = self.pick(TEXTS);
        match self.0.u8(..16) {
            0 => format!("({a})"),
            1 => format!("{{ {a}; }}"),
            2 => format!("if {a}; then {b}; else {b}; fi"),
            3 => format!("for v in {word} bad; do {a}; done"),
            4 => format!("case {word} in bad|x) {b};; *) {a};; esac"),
            5 => format!("! {a}"),
            6 => format!("{b} # {text}\n{a}"),
            7 => format!("{b} <<E\n{text}\nE\n{a}"),
            8 => format!("{b} <<'E' | {b}\n{text}\nE\n{a}"),
            9 => format!("{b} <<-E && {b}\n\t{text}\n\tE\n{a}"),
            10 => format!("good \"$(cat <<'E'\n{text}\nE\n)\" {word}"),
            11 => format!("{b} <<< {word}"),
            12 => format!("[ {word} = {word} ] || {a}"),
            13 => format!("while read v; do {a}; done < <({b})"),
            14 => format!("f() {{ {a}; }}; f"),
            _ => format!("[[ {word} -eq 1 ]]; {b}"),
        }
    }

    fn command(&mut self, depth: u8) -> String {
        if self.0.u8(..12) == 0 {
            return self.pick(FORBIDDEN).to_owned();
        }
        let mut command = self.pick(COMMANDS).to_owned();
        for _ in 0..self.0.u8(..3) {
            command += " ";
            command += &self.word(depth);
        }
        command
    }

    fn word(&mut self, depth: u8) -> String {
        let text = self.pick(TEXTS);
        match self.0.u8(..if depth == 0 { 7 } else { 13 }) {
            0..=2 => self.pick(WORDS).to_owned(),
            3 | 4 => format!("'{text}'"),
            5 => format!("\"{text}\""),
            6 => format!("{}'{text}'{}", self.pick(WORDS), self.pick(WORDS)),
            7 => format!("$({})", self.list(depth - 1)),
            8 => format!("\"a $({}) b\"", self.list(depth - 1)),
            9 => format!("`{}`", self.command(0)),
            10 => format!("<({})", self.list(depth - 1)),
            11 => format!("${{v:-{}}}", self.word(depth - 1)),
            _ => self.word(depth - 1) + &self.word(depth - 1),
        }
    }
}
