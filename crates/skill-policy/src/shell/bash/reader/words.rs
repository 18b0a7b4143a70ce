//! Reads one word by bash's rules for quotes and expansions.

use tree_sitter::Node;

use super::{MAX_NESTED, Reader, Result, Unparsed, ensure};
use crate::shell::script::{Word, is_variable_name};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Quoting {
    None,
    Double,
    /// The text of a here-document, up to this offset.
    HereDocument {
        end: usize,
    },
}

impl<'s> Reader<'_, 's> {
    pub(super) fn is_at_end_of_word(&self) -> bool {
        let rest = self.rest();
        let is_process = rest.starts_with("<(") || rest.starts_with(">(");
        let ends = |c: char| " \t\n;&|()<>".contains(c);
        let is_continued = rest.starts_with("\\\n ") || rest.starts_with("\\\n\t");
        is_continued || (!is_process && rest.chars().next().is_none_or(ends))
    }

    pub(super) fn read_word(&mut self) -> Result<Word> {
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
    pub(super) fn read_quoted(&mut self, word: &mut Word, quoting: Quoting) -> Result {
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
                    if let Some(value) = self.values.get(inside).filter(|_| !is_bare) {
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

/// The name with which `text` begins: a variable's, a digit, or a sign such as `?`.
fn parameter_name(text: &str) -> &str {
    let len = text.bytes().take_while(|byte| byte.is_ascii_alphanumeric() || *byte == b'_').count();
    if is_variable_name(&text[..len]) {
        return &text[..len];
    }
    let is_special = text.starts_with(|c: char| c.is_ascii_digit() || "@*#?-$!".contains(c));
    &text[..usize::from(is_special)]
}

/// What stands between the braces of `${name}` or `${name:-plain text}`. Other forms can run code.
fn plain_parameter(text: &str) -> Option<&str> {
    let (inside, _) = text[2..].split_once('}')?;
    let name = parameter_name(inside);
    let is_plain = match &inside[name.len()..] {
        "" => true,
        more => more.starts_with(":-") && !more.contains(|c| "$`\\'\"(){<>\n".contains(c)),
    };
    (!name.is_empty() && is_plain).then_some(inside)
}
