//! The sources and the destination of `cp`, `mv` and their like.

use super::named_file::{FileAccess, NamedFile, Reach, operands};
use super::parsed_line::{Word, is_among};

/// Programs that read all their operands but the last, which they write.
const COPIERS: &str = "cp install rsync copy-item";
/// Programs that move or link all their operands but the last to the last.
const MOVERS: &str = "mv ln move-item";
/// With more sources than this, the destination counts as a whole.
const MAX_ENTRIES: usize = 64;

pub(super) fn is_transfer(program: &str) -> bool {
    is_among(COPIERS, program) || is_among(MOVERS, program)
}

pub(super) fn files_of_transfer(program: &str, arguments: &[Word]) -> Vec<NamedFile> {
    let mut sources = operands(arguments);
    let mut destinations = Vec::new();
    if let Some(folder) =
        target_directory(arguments).filter(|_| is_among("cp mv ln install", program))
    {
        if let Some(place) = sources.iter().position(|word| word.written == folder.written) {
            sources.remove(place);
        }
        destinations.push(folder);
    } else if program == "ln" && sources.len() == 1 {
        destinations.push(Word::literal("."));
    } else {
        destinations.extend(sources.pop().cloned());
        // In `cp a b -S .old` the last word is an option's value, and the destination is earlier.
        let is_option = |word: &Word| word.text.starts_with('-');
        if arguments.windows(2).any(|pair| !is_option(&pair[0]) && is_option(&pair[1])) {
            destinations.extend(sources.iter().skip(1).map(|word| (*word).clone()));
        }
    }
    let names: Option<Vec<_>> = sources.iter().map(|word| entry_name(program, word)).collect();
    let keeps_names = !arguments.iter().any(|word| changes_layout(program, word));
    let reach = names
        .filter(|names| keeps_names && names.len() <= MAX_ENTRIES)
        .map_or(Reach::Whole, Reach::Entries);

    let file = |word, access, reach| NamedFile { reach, ..NamedFile::named_by(word, access) };
    let access = if is_among(MOVERS, program) { FileAccess::Write } else { FileAccess::Read };
    let mut files: Vec<_> = sources.iter().map(|word| file(word, access, Reach::Whole)).collect();
    files.extend(destinations.iter().map(|word| file(word, FileAccess::Write, reach.clone())));
    files
}

/// The name that a source gets in a folder. `None` if it may be any, or its contents go there.
fn entry_name(program: &str, source: &Word) -> Option<String> {
    let path = source.text.trim_end_matches('/');
    let name = path.rsplit('/').next()?;
    let is_computed = source.expanded_until.is_some_and(|end| end > path.len() - name.len());
    let may_be_git = !source.is_literal() && name.starts_with('.');
    let gives_contents = is_among(". .. ~", name) || (program == "rsync" && path != source.text);
    (!is_computed && !may_be_git && !gives_contents).then(|| name.to_owned())
}

/// Whether an option replaces the destination itself, or puts the sources anywhere below it.
fn changes_layout(program: &str, word: &Word) -> bool {
    let letters = match program {
        "ln" => "Tnh",
        "rsync" => "R",
        _ => "T",
    };
    ["--no-t", "--no-d", "--pa", "--rel"].iter().any(|start| word.text.starts_with(start))
        || short_options(word).contains(|letter| letters.contains(letter))
}

/// The folder of `-t DIR`, `-tDIR` or `--target-directory=DIR`.
fn target_directory(arguments: &[Word]) -> Option<Word> {
    let mut options = arguments.iter().enumerate().take_while(|(_, word)| word.text != "--");
    options.find_map(|(index, word)| {
        let attached = match short_options(word).split_once('t') {
            Some((_, attached)) => attached,
            None => word.text.strip_prefix("--t")?.split_once('=').map_or("", |(_, path)| path),
        };
        match attached {
            "" => arguments.get(index + 1).cloned(),
            _ if word.is_literal() => Some(Word::literal(attached)),
            _ => Some(Word::unknown()),
        }
    })
}

/// The letters of a word such as `-rf`.
fn short_options(word: &Word) -> &str {
    word.text.strip_prefix('-').filter(|rest| !rest.starts_with('-')).unwrap_or_default()
}
