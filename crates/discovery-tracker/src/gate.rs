//! Finds the gated skills that a path activates.
//!
//! Each pattern is indexed under the rarest literal text that a matching path must contain. One
//! pass over the path finds those literals, so a touch tries only the few patterns that could match.

use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use aho_corasick::AhoCorasick;
use foldhash::{HashMap, HashMapExt};
use skill_support::path::to_forward_slashes;
use skill_types::SkillInfo;

use crate::Workspace;
use crate::pattern::IndexedPattern;

/// How many folders above the touched path a pattern matches, or `None` if it does not. A pattern is
/// tried twice: from the folder that owns its skill, and from the working directory.
type MatchDepths = [Option<u16>; 2];

/// The `paths` patterns of one catalog. The numbers in it are indices into its own lists.
#[derive(Debug, Default)]
pub(crate) struct GateIndex {
    patterns: Vec<Pattern>,
    skills: Vec<GatedSkill>,
    literals: Option<AhoCorasick>,
    /// For each of the literals, the patterns that are indexed under it.
    patterns_by_literal: Vec<Vec<usize>>,
    /// The patterns without a literal, which every touch must try.
    unindexed: Vec<usize>,
}

/// A pattern, stored once for all the skills of one owner that have it.
#[derive(Debug)]
struct Pattern {
    matcher: IndexedPattern,
    owner: Option<PathBuf>,
    /// The skills that it can activate, which are those that do not negate it.
    activates: Vec<usize>,
}

#[derive(Debug)]
struct GatedSkill {
    position_in_catalog: usize,
    /// In the order of its frontmatter.
    patterns: Vec<PatternUse>,
}

#[derive(Debug)]
struct PatternUse {
    pattern: usize,
    is_negated: bool,
}

/// A touched path inside the project.
struct TouchedPath<'a> {
    absolute: &'a Path,
    in_project: Cow<'a, str>,
    in_cwd: Option<Cow<'a, str>>,
    is_folder: bool,
}

impl GateIndex {
    pub(crate) fn new(skills: &[Arc<SkillInfo>]) -> Self {
        let mut index = Self::default();
        let mut known = HashMap::new();
        for (position_in_catalog, skill) in skills.iter().enumerate() {
            if !skill.fields.is_gated() {
                continue;
            }
            let owner = &skill.origin.owner;
            let mut patterns = Vec::with_capacity(skill.fields.paths.len());
            for written in &skill.fields.paths {
                let text = written.as_str().strip_prefix('!').unwrap_or(written.as_str());
                let key = (owner.as_deref().map(Path::as_os_str), text);
                let pattern = *known.entry(key).or_insert(index.patterns.len());
                if pattern == index.patterns.len() {
                    let matcher = IndexedPattern::new(written);
                    index.patterns.push(Pattern {
                        matcher,
                        owner: owner.clone(),
                        activates: Vec::new(),
                    });
                }
                if !written.is_negated() {
                    index.patterns[pattern].activates.push(index.skills.len());
                }
                patterns.push(PatternUse { pattern, is_negated: written.is_negated() });
            }
            index.skills.push(GatedSkill { position_in_catalog, patterns });
        }
        index.index_by_literal();
        index
    }

    fn index_by_literal(&mut self) {
        // A pattern that is only ever negated is tried only once another has matched.
        let activating = || {
            self.patterns.iter().enumerate().filter(|(_, pattern)| !pattern.activates.is_empty())
        };
        let mut uses: HashMap<&str, usize> = HashMap::new();
        for literal in
            activating().flat_map(|(_, pattern)| pattern.matcher.literals.iter().flatten())
        {
            *uses.entry(literal).or_default() += 1;
        }
        let commonness = |any_of: &&Vec<String>| {
            let shortest = any_of.iter().map(String::len).min().unwrap_or(0);
            let uses: usize = any_of.iter().map(|literal| uses[&**literal]).sum();
            // Nearly every path holds any given single character.
            (shortest < 2, uses, std::cmp::Reverse(shortest))
        };
        let mut by_literal: HashMap<&str, Vec<usize>> = HashMap::new();
        for (index, pattern) in activating() {
            let Some(rarest) = pattern.matcher.literals.iter().min_by_key(commonness) else {
                self.unindexed.push(index);
                continue;
            };
            for literal in rarest {
                by_literal.entry(literal).or_default().push(index);
            }
        }
        let (literals, patterns): (Vec<_>, Vec<_>) = by_literal.into_iter().unzip();
        self.literals = AhoCorasick::new(literals).ok();
        if self.literals.is_none() {
            self.unindexed.extend(patterns.iter().flatten());
        }
        self.patterns_by_literal = patterns;
    }

    /// The catalog positions, in order, of the pending skills that an absolute path activates.
    pub(crate) fn activated_by(
        &self,
        absolute: &Path,
        is_folder: bool,
        workspace: &Workspace,
        is_pending: impl Fn(usize) -> bool,
    ) -> Vec<usize> {
        if self.skills.is_empty() {
            return Vec::new();
        }
        let Some(in_project) = relative(absolute, &workspace.root) else { return Vec::new() };
        let in_cwd = relative(absolute, &workspace.cwd);
        let path = TouchedPath { absolute, in_project, in_cwd, is_folder };

        let candidates = self.candidates(&path.in_project);
        let tried = candidates.map(|index| (index, self.patterns[index].match_depths(&path)));
        let matched: Vec<_> = tried.filter(|(_, depths)| *depths != [None; 2]).collect();
        if matched.is_empty() {
            return Vec::new();
        }
        let mut depths = vec![None; self.patterns.len()];
        for &(index, found) in &matched {
            depths[index] = Some(found);
        }

        let mut activated = Vec::new();
        for &index in matched.iter().flat_map(|(index, _)| &self.patterns[*index].activates) {
            let skill = &self.skills[index];
            if self.opens_gate(skill, &path, &mut depths) && is_pending(skill.position_in_catalog) {
                activated.push(skill.position_in_catalog);
            }
        }
        activated.sort_unstable();
        activated.dedup();
        activated
    }

    /// The patterns whose literal the path contains, and those that have none.
    fn candidates(&self, path: &str) -> impl Iterator<Item = usize> {
        let hits = self.literals.iter().flat_map(|literals| literals.find_overlapping_iter(path));
        let mut found: Vec<_> = hits.map(|hit| hit.pattern()).collect();
        found.sort_unstable();
        found.dedup();
        let indexed = found.into_iter().flat_map(|literal| &self.patterns_by_literal[literal]);
        indexed.chain(&self.unindexed).copied()
    }

    /// As in gitignore, the match nearest to the path decides, and of equally near ones the last.
    ///
    /// `depths` has an entry for each activating pattern that matches. Negated patterns are tried
    /// here, and remembered in it for the next skill.
    fn opens_gate(
        &self,
        skill: &GatedSkill,
        path: &TouchedPath<'_>,
        depths: &mut [Option<MatchDepths>],
    ) -> bool {
        let mut nearest = [u16::MAX; 2];
        let mut opens = [false; 2];
        for &PatternUse { pattern, is_negated } in &skill.patterns {
            if is_negated && depths[pattern].is_none() {
                depths[pattern] = Some(self.patterns[pattern].match_depths(path));
            }
            for (base, depth) in depths[pattern].unwrap_or_default().into_iter().enumerate() {
                if let Some(depth) = depth
                    && depth <= nearest[base]
                {
                    nearest[base] = depth;
                    opens[base] = !is_negated;
                }
            }
        }
        opens.contains(&true)
    }
}

impl Pattern {
    fn match_depths(&self, path: &TouchedPath<'_>) -> MatchDepths {
        let in_owner = match &self.owner {
            Some(owner) => relative(path.absolute, owner),
            None => Some(Cow::Borrowed(&*path.in_project)),
        };
        let in_cwd = if path.in_cwd == in_owner { None } else { path.in_cwd.as_deref() };
        let depth = |inside: Option<&str>| {
            u16::try_from(self.matcher.nearest_match(inside?, path.is_folder)?).ok()
        };
        [depth(in_owner.as_deref()), depth(in_cwd)]
    }
}

/// The part of `path` below `base`, with `/` between its parts. `None` if there is none.
fn relative<'a>(path: &'a Path, base: &Path) -> Option<Cow<'a, str>> {
    let inside = to_forward_slashes(path.strip_prefix(base).ok()?);
    if inside.is_empty() { None } else { Some(inside) }
}
