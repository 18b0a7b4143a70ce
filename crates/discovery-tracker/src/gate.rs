//! Which gated skills a path opens.
//!
//! Each pattern is filed under the rarest text that a matching path must hold. One pass over the
//! path finds those texts, so a touch tries only the few patterns that could match.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashMapExt};
use skill_support::path::to_forward_slashes;
use skill_types::SkillInfo;

use crate::Workspace;
use crate::pattern::IndexedPattern;

/// How many folders up a pattern matches, from each of the two bases.
type Levels = [Option<u16>; 2];

#[derive(Debug, Default)]
pub(crate) struct GateIndex {
    patterns: Vec<Shared>,
    skills: Vec<Gated>,
    keys: Option<AhoCorasick>,
    /// For each key, the patterns filed under it.
    filed: Vec<Vec<usize>>,
    /// Patterns that need no text in particular.
    unfiled: Vec<usize>,
}

/// A pattern, once for all the skills of one owner that have it.
#[derive(Debug)]
struct Shared {
    pattern: IndexedPattern,
    owner: Option<PathBuf>,
    /// The skills that it can open, as opposed to those in which it is negated.
    opens: Vec<usize>,
}

#[derive(Debug)]
struct Gated {
    /// Its place in the catalog.
    position: usize,
    /// Each pattern, and whether it is negated.
    rules: Vec<(usize, bool)>,
}

impl GateIndex {
    pub(crate) fn new(skills: &[Arc<SkillInfo>]) -> Self {
        let mut gate = Self::default();
        let mut known = HashMap::new();
        for (position, skill) in
            skills.iter().enumerate().filter(|(_, skill)| skill.fields.is_gated())
        {
            let owner = &skill.origin.owner;
            let mut rules = Vec::with_capacity(skill.fields.paths.len());
            for pattern in &skill.fields.paths {
                let (is_negated, written) = (pattern.is_negated(), pattern.as_str());
                let text = written.strip_prefix('!').unwrap_or(written);
                let index = *known
                    .entry((owner.as_ref().map(|o| o.as_os_str()), text))
                    .or_insert_with(|| {
                        gate.patterns.push(Shared {
                            pattern: IndexedPattern::new(pattern),
                            owner: owner.clone(),
                            opens: Vec::new(),
                        });
                        gate.patterns.len() - 1
                    });
                gate.patterns[index].opens.extend((!is_negated).then_some(gate.skills.len()));
                rules.push((index, is_negated));
            }
            gate.skills.push(Gated { position, rules });
        }
        gate.file_patterns();
        gate
    }

    fn file_patterns(&mut self) {
        let openers =
            || self.patterns.iter().enumerate().filter(|(_, shared)| !shared.opens.is_empty());
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for text in openers().flat_map(|(_, shared)| shared.pattern.needs.iter().flatten()) {
            *uses.entry(text).or_default() += 1;
        }
        let mut filed: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, shared) in openers() {
            let rarest = shared.pattern.needs.iter().min_by_key(|any_of| {
                let shortest = any_of.iter().map(String::len).min().unwrap_or(0);
                // Nearly every path holds any given single character.
                (
                    shortest < 2,
                    any_of.iter().map(|text| uses[&**text]).sum::<usize>(),
                    usize::MAX - shortest,
                )
            });
            match rarest {
                Some(any_of) => {
                    any_of.iter().for_each(|text| filed.entry(text).or_default().push(index));
                }
                None => self.unfiled.push(index),
            }
        }
        let (keys, filed): (Vec<_>, Vec<_>) = filed.into_iter().unzip();
        self.keys = AhoCorasick::new(keys).ok();
        if self.keys.is_none() {
            self.unfiled.extend(filed.iter().flatten());
        }
        self.filed = filed;
    }

    /// The catalog positions of the skills that pass `is_pending` and that an absolute path opens.
    pub(crate) fn opened_by(
        &self,
        path: &Path,
        is_folder: bool,
        workspace: &Workspace,
        is_pending: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        let Some(in_project) = relative(path, &workspace.root).filter(|_| !self.skills.is_empty())
        else {
            return Vec::new();
        };
        let mut keys: Vec<_> = self
            .keys
            .iter()
            .flat_map(|keys| keys.find_overlapping_iter(&*in_project))
            .map(|hit| hit.pattern())
            .collect();
        keys.sort_unstable();
        keys.dedup();
        let candidates = keys.into_iter().flat_map(|key| &self.filed[key]).chain(&self.unfiled);

        let in_cwd = relative(path, &workspace.cwd);
        // Where a pattern matches, relative to its owner and relative to the working directory.
        let levels = |index: usize| -> Levels {
            let Shared { pattern, owner, .. } = &self.patterns[index];
            let in_owner = owner
                .as_ref()
                .map_or(Some(Cow::Borrowed(&*in_project)), |owner| relative(path, owner));
            let other = in_cwd.as_ref().filter(|in_cwd| in_owner.as_ref() != Some(in_cwd));
            [in_owner.as_ref(), other]
                .map(|path| u16::try_from(pattern.nearest_match(path?, is_folder)?).ok())
        };
        let matched: Vec<_> = candidates
            .map(|&index| (index, levels(index)))
            .filter(|(_, levels)| *levels != [None; 2])
            .collect();
        if matched.is_empty() {
            return Vec::new();
        }
        let mut known: Vec<Option<Levels>> = vec![None; self.patterns.len()];
        matched.iter().for_each(|&(index, levels)| known[index] = Some(levels));
        let mut opens = |skill: &&Gated| {
            let mut nearest = [(u16::MAX, false); 2];
            for &(rule, is_negated) in &skill.rules {
                // A pattern that opens something and is not known by now does not match.
                let found = if is_negated {
                    Some(*known[rule].get_or_insert_with(|| levels(rule)))
                } else {
                    known[rule]
                };
                // As in gitignore, the nearest match decides, and of equals the last.
                for (nearest, level) in nearest.iter_mut().zip(found.unwrap_or_default()) {
                    *nearest = level
                        .filter(|level| *level <= nearest.0)
                        .map_or(*nearest, |level| (level, !is_negated));
                }
            }
            nearest.iter().any(|(_, opens)| *opens)
        };
        let skills = matched
            .iter()
            .flat_map(|(index, _)| &self.patterns[*index].opens)
            .map(|&at| &self.skills[at]);
        let mut opened: Vec<_> = skills
            .filter(&mut opens)
            .map(|skill| skill.position)
            .filter(|&at| is_pending(at))
            .collect();
        opened.sort_unstable();
        opened.dedup();
        opened
    }
}

/// What lies below `base`, with `/` between its parts.
fn relative<'a>(path: &'a Path, base: &Path) -> Option<Cow<'a, str>> {
    let inside = to_forward_slashes(path.strip_prefix(base).ok()?);
    if inside.is_empty() { None } else { Some(inside) }
}
