//! Parses a bash line, with tree-sitter.
//!
//! tree-sitter's grammar is made for editors: it forgives errors, and in places it ends a word or a
//! here-document elsewhere than bash does. So its tree gives the structure, while the words and the
//! gaps between its tokens are read again by bash's own rules. Every byte must be accounted for,
//! and a line on which the two readings differ cannot be parsed.

mod parameters;
mod reader;

use std::borrow::Cow;
use std::cell::RefCell;

use tree_sitter::Parser;

use self::reader::{Reader, Unparsed};
use super::parsed_line::{ParsedLine, Values};

thread_local! {
    /// Setting a parser up costs as much as parsing a short line.
    static PARSER: RefCell<Option<Parser>> = RefCell::new({
        let mut parser = Parser::new();
        parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok().map(|()| parser)
    });
}

/// `None` if the line cannot be parsed.
pub(super) fn parse(line: &str, values: &Values) -> Option<ParsedLine> {
    let mut script = ParsedLine::default();
    parse_into(&mut script, line, values, 0).ok()?;
    script.commands.retain(|command| !command.words.is_empty() || !command.assignments.is_empty());
    Some(script)
}

fn parse_into(
    script: &mut ParsedLine,
    line: &str,
    values: &Values,
    depth: usize,
) -> Result<(), Unparsed> {
    let tree =
        PARSER.with_borrow_mut(|parser| parser.as_mut()?.parse(&*mask_here_documents(line), None));
    let tree = tree.filter(|tree| !tree.root_node().has_error() && !line.contains('\0'));
    let mut reader = Reader::new(line, tree.as_ref().ok_or(Unparsed)?, values, script, depth);
    reader.read_all()?;
    // tree-sitter misjudges where backticks end, so what they hold is parsed as a line of its own.
    for (inner, depth) in reader.into_backticks() {
        parse_into(script, inner, values, depth)?;
    }
    Ok(())
}

/// tree-sitter loses its way in ordinary here-documents, such as one that begins with a backslash.
/// So it is shown letters in place of their text, unless it must find a `$(…)` there. A wrong guess
/// does no harm, since the reader checks the tree against the real line.
fn mask_here_documents(line: &str) -> Cow<'_, [u8]> {
    let mut masked = Cow::Borrowed(line.as_bytes());
    let mut from = 0;
    while let Some(found) = line[from..].find("<<") {
        // It also drops a lone dash, as in `python - <<END`.
        if let Some(before) = line[..from + found].trim_end_matches(' ').strip_suffix(" -") {
            masked.to_mut()[before.len() + 1] = b'x';
        }
        from += found + 2;
        let Some((head, text)) = line[from..].split_once('\n') else { break };
        let word = head
            .trim_start_matches(['-', ' '])
            .split(|c| " ;&|<>)".contains(c))
            .next()
            .unwrap_or_default();
        let last_line = word.trim_matches(['\'', '"', '\\']);
        let is_text =
            |text: &&str| text.trim_end_matches('\n').trim_start_matches('\t') != last_line;
        let len: usize = text.split_inclusive('\n').take_while(is_text).map(str::len).sum();
        if last_line.is_empty()
            || len == text.len()
            || (word == last_line && text[..len].contains("$("))
        {
            continue;
        }
        let start = line.len() - text.len();
        let filler = if last_line.starts_with('x') { b'y' } else { b'x' };
        for byte in &mut masked.to_mut()[start..start + len] {
            if *byte != b'\n' {
                *byte = filler;
            }
        }
        from = start + len;
    }
    masked
}
