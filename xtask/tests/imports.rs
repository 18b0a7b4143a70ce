//! Keeps the files of every crate free of import cycles, so that each can be read after those
//! that it uses.
#![cfg(test)]

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;

use syn::visit::Visit;

/// The parts of a path. For a module it starts below the crate, so the root is empty.
type Segments = Vec<String>;

/// What one file names.
#[derive(Default)]
struct Names {
    /// Each imported name, with the path that it stands for.
    imports: BTreeMap<String, Segments>,
    /// The paths in its code, and those that it imports for its own use.
    used: Vec<Segments>,
}

impl Names {
    fn of(source: &str) -> Self {
        let mut names = Self::default();
        names.visit_file(&syn::parse_file(source).unwrap());
        names
    }

    fn import(&mut self, tree: &syn::UseTree, mut path: Segments, is_reexport: bool) {
        let (ident, alias) = match tree {
            syn::UseTree::Path(inner) => {
                path.push(inner.ident.to_string());
                return self.import(&inner.tree, path, is_reexport);
            }
            syn::UseTree::Group(group) => {
                for item in &group.items {
                    self.import(item, path.clone(), is_reexport);
                }
                return;
            }
            syn::UseTree::Glob(_) => return self.used.push(path),
            syn::UseTree::Name(name) => (&name.ident, None),
            syn::UseTree::Rename(rename) => (&rename.ident, Some(rename.rename.to_string())),
        };
        if ident != "self" {
            path.push(ident.to_string());
        }
        if !is_reexport {
            self.used.push(path.clone());
        }
        self.imports.insert(alias.or(path.last().cloned()).unwrap(), path);
    }
}

impl Visit<'_> for Names {
    fn visit_item_use(&mut self, item: &syn::ItemUse) {
        self.import(&item.tree, Vec::new(), !matches!(item.vis, syn::Visibility::Inherited));
    }

    fn visit_path(&mut self, path: &syn::Path) {
        self.used.push(path.segments.iter().map(|part| part.ident.to_string()).collect());
        syn::visit::visit_path(self, path);
    }

    // The paths in an inline module start from there, and not from the file.
    fn visit_item_mod(&mut self, _: &syn::ItemMod) {}

    // `pub(super)` holds a path, and imports nothing.
    fn visit_visibility(&mut self, _: &syn::Visibility) {}
}

#[derive(Default)]
struct Crate(BTreeMap<Segments, Names>);

impl Crate {
    fn add_folder(&mut self, folder: &Path, module: &[String]) {
        for path in folder.read_dir().unwrap().map(|entry| entry.unwrap().path()) {
            let name = path.file_stem().unwrap().to_str().unwrap();
            let mut inner = module.to_vec();
            if !["lib", "main", "mod"].contains(&name) {
                inner.push(name.to_owned());
            }
            if path.is_dir() {
                self.add_folder(&path, &inner);
            } else if path.extension().is_some_and(|extension| extension == "rs") {
                self.0.insert(inner, Names::of(&std::fs::read_to_string(&path).unwrap()));
            }
        }
    }

    /// The module that defines what `path` names in `module`, through any re-exports.
    fn definer(&self, module: &[String], path: &[String]) -> Segments {
        let Some((first, rest)) = path.split_first() else { return module.to_vec() };
        let child = [module, &path[..1]].concat();
        let import = self.0[module].imports.get(first).filter(|import| import[0] != *first);
        match (first.as_str(), import) {
            ("crate", _) => self.definer(&[], rest),
            ("self", _) => self.definer(module, rest),
            ("super", _) => self.definer(&module[..module.len() - 1], rest),
            _ if self.0.contains_key(&child) => self.definer(&child, rest),
            (_, Some(import)) => self.definer(module, &[import, rest].concat()),
            (_, None) => module.to_vec(),
        }
    }

    /// The imports that lie on a cycle, as `from -> to`.
    fn cycles(&self) -> Vec<String> {
        let mut edges = BTreeSet::new();
        for (module, names) in &self.0 {
            // A lone word that is not imported is a local name, even if a module has it too.
            let is_local =
                |path: &&Segments| path.len() == 1 && !names.imports.contains_key(&path[0]);
            for path in names.used.iter().filter(|path| !is_local(path)) {
                edges.insert((module.clone(), self.definer(module, path)));
            }
        }
        edges.retain(|(from, to)| from != to);
        let reaches = |start: &Segments, goal: &Segments| {
            let (mut seen, mut unvisited) = (BTreeSet::new(), vec![start]);
            while let Some(module) = unvisited.pop() {
                let next = edges.iter().filter(|(from, _)| from == module).map(|(_, to)| to);
                unvisited.extend(next.filter(|to| seen.insert(*to)));
            }
            seen.contains(goal)
        };
        let on_cycle = edges.iter().filter(|(from, to)| reaches(to, from));
        on_cycle.map(|(from, to)| format!("{} -> {}", from.join("/"), to.join("/"))).collect()
    }
}

#[test]
fn a_cycle_is_seen_through_a_reexport() {
    let mut sample = Crate::default();
    sample.0.insert(vec![], Names::of("mod a; mod b; pub use a::A; pub use b::B;"));
    sample.0.insert(vec!["a".into()], Names::of("use crate::B; pub struct A(B);"));
    sample.0.insert(vec!["b".into()], Names::of("pub struct B;"));
    assert_eq!(sample.cycles(), [""; 0]);
    sample.0.insert(vec!["b".into()], Names::of("pub struct B(Box<super::A>);"));
    assert_eq!(sample.cycles(), ["a -> b", "b -> a"]);
}

#[test]
fn no_crate_has_an_import_cycle() {
    let mut cycles = Vec::new();
    for folder in Path::new(env!("CARGO_MANIFEST_DIR")).join("../crates").read_dir().unwrap() {
        let (folder, mut modules) = (folder.unwrap(), Crate::default());
        modules.add_folder(&folder.path().join("src"), &[]);
        let name = folder.file_name();
        cycles.extend(modules.cycles().iter().map(|edge| format!("{}: {edge}", name.display())));
    }
    assert!(cycles.is_empty(), "{}", cycles.join("\n"));
}
