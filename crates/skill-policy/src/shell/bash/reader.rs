//! Walks a syntax tree in the order of the source, and puts commands together from its tokens.

use tree_sitter::{Node, Tree};

use super::parameters::{parameter_name, plain_parameter};
use crate::shell::parsed_line::{
    Command, ParsedLine, Redirection, Values, Word, is_among, is_special_variable,
};

/// Substitutions within substitutions. Each level takes some stack.
const MAX_NESTED: usize = 16;

/// Words that bash takes as syntax where a command would start.
const RESERVED: &str =
    "if then elif else fi while until for do done case esac in select function coproc { } ! [[ ]]";

/// The line is malformed, or bash may read it otherwise than tree-sitter did.
pub(super) struct Unparsed;

type Result<T = ()> = std::result::Result<T, Unparsed>;

fn ensure(condition: bool) -> Result {
    if condition { Ok(()) } else { Err(Unparsed) }
}

pub(super) struct Reader<'a, 's> {
    source: &'a str,
    tree: &'s Tree,
    values: &'s Values,
    script: &'s mut ParsedLine,
    /// All of the source before this has been read.
    at: usize,
    /// The command of `script` that the next word belongs to.
    current: Option<usize>,
    /// Those whose text begins on the next line.
    here_documents: Vec<HereDocument>,
    depth: usize,
    backticks: Vec<(&'a str, usize)>,
}

struct HereDocument {
    command: usize,
    last_line: String,
    is_quoted: bool,
    strips_tabs: bool,
}

impl<'a, 's> Reader<'a, 's> {
    pub(super) fn new(
        source: &'a str,
        tree: &'s Tree,
        values: &'s Values,
        script: &'s mut ParsedLine,
        depth: usize,
    ) -> Self {
        let (here_documents, backticks) = (Vec::new(), Vec::new());
        Self {
            source,
            tree,
            values,
            script,
            at: 0,
            current: None,
            here_documents,
            depth,
            backticks,
        }
    }

    pub(super) fn read_all(&mut self) -> Result {
        self.read_children(self.tree.root_node())?;
        self.skip_gap(self.source.len())?;
        ensure(self.here_documents.is_empty())
    }

    /// The text between each pair of backticks, with its depth. It has not been read yet.
    pub(super) fn into_backticks(self) -> Vec<(&'a str, usize)> {
        self.backticks
    }

    fn rest(&self) -> &'a str {
        self.source.get(self.at..).unwrap_or_default()
    }

    /// A long list of commands makes a deep tree, so this does not recurse.
    fn read_children(&mut self, parent: Node<'s>) -> Result {
        let mut cursor = parent.walk();
        let mut descends = true;
        loop {
            if !(descends && cursor.goto_first_child()) {
                while !cursor.goto_next_sibling() {
                    if !cursor.goto_parent() {
                        return Ok(());
                    }
                }
            }
            descends = self.read_node(cursor.node(), cursor.field_name())?;
        }
    }

    /// Says whether the node's children are to be read next.
    fn read_node(&mut self, node: Node<'s>, field: Option<&str>) -> Result<bool> {
        let kind = node.kind();
        self.skip_gap(node.start_byte())?;
        if kind == "heredoc_end" {
            return ensure(self.at == node.end_byte()).map(|()| false);
        }
        if node.end_byte() <= self.at {
            return Ok(false);
        }
        let is_double = || self.rest().starts_with("[[") || self.rest().starts_with("((");
        match kind {
            "test_command" | "compound_statement" if is_double() => self.read_opaque(node)?,
            "array" => self.read_opaque(node)?,
            "c_style_for_statement" | "function_definition" => {
                let body = node.child_by_field_name("body").ok_or(Unparsed)?;
                self.script.is_opaque = true;
                self.at = body.start_byte();
                return Ok(true);
            }
            "case_item"
            | "case_statement"
            | "command"
            | "command_name"
            | "compound_statement"
            | "declaration_command"
            | "do_group"
            | "elif_clause"
            | "else_clause"
            | "file_redirect"
            | "for_statement"
            | "heredoc_redirect"
            | "herestring_redirect"
            | "if_statement"
            | "list"
            | "negated_command"
            | "pipeline"
            | "redirected_statement"
            | "subshell"
            | "test_command"
            | "binary_expression"
            | "unary_expression"
            | "unset_command"
            | "variable_assignment"
            | "variable_assignments"
            | "while_statement" => return Ok(true),
            "comment" => self.skip_comment(node)?,
            _ if !node.is_named() => self.read_token(node, kind)?,
            // The variable and the values of a `for`, and the value and the patterns of a `case`.
            _ if matches!(field, Some("variable" | "value")) && self.current.is_none() => {
                let word = self.read_word()?;
                self.script.is_opaque |=
                    field == Some("variable") && is_special_variable(&word.text);
                ensure(self.at == node.end_byte())?;
            }
            "ansi_c_string"
            | "arithmetic_expansion"
            | "brace_expression"
            | "command_substitution"
            | "concatenation"
            | "expansion"
            | "extglob_pattern"
            | "file_descriptor"
            | "number"
            | "process_substitution"
            | "raw_string"
            | "regex"
            | "simple_expansion"
            | "string"
            | "test_operator"
            | "variable_name"
            | "word" => self.read_words_until(node.end_byte())?,
            _ => return Err(Unparsed),
        }
        Ok(false)
    }

    fn read_token(&mut self, node: Node<'s>, token: &str) -> Result {
        let is_operator = token.starts_with([';', '&', '|', '(', ')', '<', '>']);
        let is_keyword = is_among(RESERVED, token) && (token != "!" || self.current.is_none());
        if !is_operator && !is_keyword {
            return self.read_words_until(node.end_byte());
        }
        ensure(self.source.get(self.at..node.end_byte()) == Some(token))?;
        self.at = node.end_byte();
        match token {
            ";" | "&" | "&&" | "||" | "|" | "|&" | ";;" | ";&" | ";;&" | ")" => self.current = None,
            "(" => ensure(self.current.is_none() && !self.rest().starts_with('('))?,
            "<<" | "<<-" => self.read_here_document_start(token == "<<-")?,
            "<<<" => {
                let text = self.read_operand()?;
                self.command().input = Some(text);
            }
            ">&-" | "<&-" => _ = self.command(),
            "<" | "<&" | ">" | ">>" | ">|" | ">&" | "&>" | "&>>" => self.read_redirection(token)?,
            _ => {
                ensure(is_keyword && self.current.is_none() && self.is_at_end_of_word())?;
                self.script.is_opaque |= token == "select";
            }
        }
        Ok(())
    }

    fn command(&mut self) -> &mut Command {
        let commands = &mut self.script.commands;
        let index = *self.current.get_or_insert_with(|| {
            commands.push(Command { is_substituted: self.depth > 0, ..Command::default() });
            commands.len() - 1
        });
        &mut commands[index]
    }

    fn read_words_until(&mut self, end: usize) -> Result {
        while self.at < end {
            // The command takes its place before any that its words substitute.
            self.command();
            let word = self.read_operand()?;
            if self.rest().starts_with(['<', '>']) {
                // `2>` names a descriptor, and `{name}>` assigns one to a variable.
                self.script.is_opaque |= word.written.starts_with('{');
                if word.written.bytes().all(|byte| byte.is_ascii_digit()) {
                    ensure(word.written.len() < 10)?;
                    continue;
                }
            }
            let command = self.command();
            let is_timed = |word: &Word| is_among("time -p --", &word.written);
            ensure(!(command.words.iter().all(is_timed) && is_among(RESERVED, &word.written)))?;
            command.push(word);
        }
        Ok(())
    }

    /// The next word on this line.
    fn read_operand(&mut self) -> Result<Word> {
        self.skip_blanks();
        self.read_word()
    }

    fn read_redirection(&mut self, operator: &str) -> Result {
        self.command();
        self.skip_blanks();
        let is_process = self.rest().starts_with(['<', '>']);
        let target = self.read_word()?;
        // bash ends `>&-x` after the dash.
        ensure(
            !operator.ends_with('&') || !target.written.starts_with('-') || target.written == "-",
        )?;
        let is_descriptor = operator.ends_with('&')
            && (target.text == "-" || target.text.bytes().all(|byte| byte.is_ascii_digit()));
        if !is_descriptor && !is_process {
            let writes = operator.contains('>');
            self.script.redirections.push(Redirection { target, writes });
        }
        Ok(())
    }

    fn read_here_document_start(&mut self, strips_tabs: bool) -> Result {
        self.command();
        let (command, word) = (self.current.ok_or(Unparsed)?, self.read_operand()?);
        ensure(word.is_literal() && !word.text.is_empty() && !word.written.contains(['$', '\n']))?;
        let (is_quoted, last_line) = (word.text != word.written, word.text);
        self.here_documents.push(HereDocument { command, last_line, is_quoted, strips_tabs });
        Ok(())
    }

    /// Reads from the start of a line to the end of the here-document's last line.
    fn read_here_document(&mut self, document: &HereDocument) -> Result {
        let start = self.at;
        let mut end = start;
        for line in self.rest().split('\n') {
            let bare = if document.strips_tabs { line.trim_start_matches('\t') } else { line };
            if bare == document.last_line {
                let mut text = Word::default();
                if document.is_quoted {
                    text = Word::literal(&self.source[start..end]);
                } else {
                    self.read_quoted(&mut text, Quoting::HereDocument { end })?;
                }
                self.script.commands[document.command].input = Some(text);
                self.at = end + line.len();
                return Ok(());
            }
            // A backslash joins two lines before they are compared, and in a substitution a line
            // such as `END)` ends the text too.
            ensure(document.is_quoted || !line.ends_with('\\'))?;
            ensure(
                self.depth == 0 || !(bare.starts_with(&document.last_line) && bare.contains(')')),
            )?;
            end += line.len() + 1;
        }
        Err(Unparsed)
    }

    fn skip_blanks(&mut self) {
        loop {
            self.at += self.rest().bytes().take_while(|byte| matches!(byte, b' ' | b'\t')).count();
            // A backslash before a line break could join two tokens, unless a blank parts them.
            let Some(after) = self.rest().strip_prefix("\\\n") else { return };
            if !self.source[..self.at].ends_with([' ', '\t']) && !after.starts_with([' ', '\t']) {
                return;
            }
            self.at += 2;
        }
    }

    /// Reads up to a token. Only blanks and line breaks may lie between two.
    fn skip_gap(&mut self, token_start: usize) -> Result {
        while self.at < token_start {
            self.skip_blanks();
            if self.at >= token_start {
                break;
            }
            ensure(self.rest().starts_with('\n'))?;
            self.at += 1;
            self.current = None;
            if let Some(document) = self.here_documents.pop() {
                ensure(self.here_documents.is_empty())?;
                self.read_here_document(&document)?;
            }
        }
        Ok(())
    }

    fn skip_comment(&mut self, comment: Node<'s>) -> Result {
        ensure(self.rest().starts_with('#'))?;
        self.at += self.rest().find('\n').unwrap_or(self.rest().len());
        ensure(self.at == comment.end_byte())
    }

    /// Reads the commands of a `$(…)` or `<(…)`, from its opening to its closing parenthesis.
    fn read_substitution(&mut self, node: Node<'s>) -> Result {
        ensure(self.depth < MAX_NESTED)?;
        let opening = node.child(0).ok_or(Unparsed)?;
        let outer = (self.current.take(), std::mem::take(&mut self.here_documents));
        self.at = opening.end_byte();
        self.depth += 1;
        self.read_children(node)?;
        self.depth -= 1;
        ensure(self.at == node.end_byte() && self.here_documents.is_empty())?;
        (self.current, self.here_documents) = outer;
        Ok(())
    }

    /// Passes over syntax that is not analysed, but for the substitutions in it, which denials need.
    fn read_opaque(&mut self, node: Node<'s>) -> Result {
        self.script.is_opaque = true;
        let mut unread = vec![node];
        while let Some(inner) = unread.pop() {
            if !matches!(inner.kind(), "command_substitution" | "process_substitution") {
                unread.extend(inner.children(&mut inner.walk()));
            } else if inner.child(0).is_some_and(|opening| opening.kind() == "`") {
                let text = self.source.get(inner.byte_range()).ok_or(Unparsed)?;
                self.backticks.push((text.trim().trim_matches('`'), self.depth + 1));
            } else {
                self.read_substitution(inner)?;
            }
        }
        self.at = node.end_byte();
        ensure(self.source.is_char_boundary(self.at) && self.depth < MAX_NESTED)
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Quoting {
    None,
    Double,
    /// The text of a here-document, up to this offset.
    HereDocument {
        end: usize,
    },
}

// Reading one word, by bash's rules for quotes and expansions. A word may hold commands in turn.
impl<'s> Reader<'_, 's> {
    fn is_at_end_of_word(&self) -> bool {
        let rest = self.rest();
        let is_process = rest.starts_with("<(") || rest.starts_with(">(");
        let ends = |c: char| " \t\n;&|()<>".contains(c);
        let is_continued = rest.starts_with("\\\n ") || rest.starts_with("\\\n\t");
        is_continued || (!is_process && rest.chars().next().is_none_or(ends))
    }

    fn read_word(&mut self) -> Result<Word> {
        ensure(!self.is_at_end_of_word() && !self.rest().starts_with('#'))?;
        let mut word = Word::default();
        let (mut first_brace, mut first_bracket) = (None, None);
        while let Some(c) = self.rest().chars().next().filter(|_| !self.is_at_end_of_word()) {
            match c {
                '\'' => {
                    let (inside, _) = self.rest()[1..].split_once('\'').ok_or(Unparsed)?;
                    word.text.push_str(inside);
                    self.copy_written(&mut word, inside.len() + 2);
                }
                '"' => {
                    self.copy_written(&mut word, 1);
                    self.read_quoted(&mut word, Quoting::Double)?;
                    self.copy_written(&mut word, 1);
                }
                '\\' => {
                    let escaped =
                        self.rest().chars().nth(1).filter(|c| *c != '\n').ok_or(Unparsed)?;
                    word.text.push(escaped);
                    self.copy_written(&mut word, 1 + escaped.len_utf8());
                }
                '$' | '`' | '<' | '>' => self.read_expansion(&mut word, Quoting::None)?,
                _ => {
                    let here = word.text.len();
                    match c {
                        '*' | '?' => mark_wildcard(&mut word, here),
                        '[' => first_bracket = first_bracket.or(Some(here)),
                        '{' => first_brace = first_brace.or(Some(here)),
                        _ => {}
                    }
                    word.text.push(c);
                    self.copy_written(&mut word, c.len_utf8());
                }
            }
        }
        if let Some(at) = first_bracket.filter(|at| word.text[*at..].contains(']')) {
            mark_wildcard(&mut word, at);
        }
        let is_list =
            |text: &str| text.contains('}') && (text.contains(',') || text.contains(".."));
        if let Some(at) = first_brace.filter(|at| is_list(&word.text[*at..])) {
            mark_wildcard(&mut word, at);
            word.expanded_until = Some(word.text.len());
        }
        Ok(word)
    }

    /// Reads up to the closing double quote, or to the end of a here-document.
    fn read_quoted(&mut self, word: &mut Word, quoting: Quoting) -> Result {
        loop {
            if let Quoting::HereDocument { end } = quoting
                && self.at >= end
            {
                return ensure(self.at == end);
            }
            let mut chars = self.rest().chars();
            match (chars.next().ok_or(Unparsed)?, chars.next()) {
                ('"', _) if quoting == Quoting::Double => return Ok(()),
                ('\\', Some('\n')) => self.copy_written(word, 2),
                ('\\', Some(escaped @ ('$' | '`' | '\\' | '"'))) => {
                    word.text.push(escaped);
                    self.copy_written(word, 2);
                }
                ('$' | '`', _) => self.read_expansion(word, quoting)?,
                (c, _) => {
                    word.text.push(c);
                    self.copy_written(word, c.len_utf8());
                }
            }
        }
    }

    fn copy_written(&mut self, word: &mut Word, len: usize) {
        word.written.push_str(&self.rest()[..len]);
        self.at += len;
    }

    /// Reads what begins with `$`, a backtick, `<(` or `>(`.
    fn read_expansion(&mut self, word: &mut Word, quoting: Quoting) -> Result {
        let (start, rest) = (self.at, self.rest());
        let is_bare = quoting == Quoting::None;
        let mut may_split = is_bare;
        match rest.as_bytes() {
            [b'`', ..] => self.read_backticks()?,
            [b'$', b'(', b'(', ..] => {
                self.read_opaque(self.node_opened_by(3, "arithmetic_expansion")?)?;
            }
            [b'$', b'(', ..] => {
                self.read_substitution(self.node_opened_by(2, "command_substitution")?)?;
            }
            [b'<' | b'>', ..] => {
                self.read_substitution(self.node_opened_by(2, "process_substitution")?)?;
                may_split = false;
            }
            [b'$', b'{', ..] => match plain_parameter(rest) {
                Some(inside) => {
                    self.at += inside.len() + 3;
                    if !is_bare && let Some(value) = self.values.get(inside) {
                        word.push_value(value);
                        return Ok(());
                    }
                    may_split |= inside.starts_with('@');
                }
                None => self.read_opaque(self.node_opened_by(2, "expansion")?)?,
            },
            [b'$', b'\'', ..] if is_bare => {
                let (inside, _) = rest[2..].split_once('\'').ok_or(Unparsed)?;
                ensure(!inside.ends_with('\\'))?;
                self.at += inside.len() + 3;
                may_split = false;
            }
            // Old arithmetic, a translated string, and an expansion that goes on in the next line.
            [b'$', b'[', ..] | [b'$', b'\\', b'\n', ..] => return Err(Unparsed),
            [b'$', b'"', ..] if is_bare => return Err(Unparsed),
            _ => {
                let name = parameter_name(&rest[1..]);
                if name.is_empty() {
                    word.text.push('$');
                    self.copy_written(word, 1);
                    return Ok(());
                }
                self.at += 1 + name.len();
                may_split |= name == "@";
            }
        }
        word.push_expansion(self.source.get(start..self.at).ok_or(Unparsed)?);
        word.may_split |= may_split;
        Ok(())
    }

    fn read_backticks(&mut self) -> Result {
        let (inside, _) = self.rest()[1..].split_once('`').ok_or(Unparsed)?;
        // Between backticks a backslash quotes differently.
        ensure(!inside.contains('\\') && self.depth < MAX_NESTED)?;
        self.backticks.push((inside, self.depth + 1));
        self.at += inside.len() + 2;
        Ok(())
    }

    /// The node of this kind whose first token is the next `len` bytes.
    fn node_opened_by(&self, len: usize, kind: &str) -> Result<Node<'s>> {
        let end = self.at + len;
        let token =
            self.tree.root_node().descendant_for_byte_range(self.at, end).ok_or(Unparsed)?;
        let node = token.parent().ok_or(Unparsed)?;
        ensure(token.end_byte() == end && node.kind() == kind && node.child(0) == Some(token))?;
        Ok(node)
    }
}

fn mark_wildcard(word: &mut Word, at: usize) {
    word.unknown_from = Some(word.unknown_from.map_or(at, |earlier| earlier.min(at)));
    word.may_split = true;
}
