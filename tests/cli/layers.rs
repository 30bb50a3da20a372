//! The shape of the code: imports run down the layers, no files import each other, and the manual lists every module.

use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;

/// A module's path from the crate's root.
type Name = Vec<String>;

struct Module {
    /// Without comments and unit tests.
    code: String,
    /// What its `use` lines name, each with whether it is re-exported.
    uses: Vec<(Name, bool)>,
}

struct Crate(BTreeMap<Name, Module>);

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn use_line() -> Regex {
    // Word boundaries in Unicode keep the engine from its fast search.
    Regex::new(r#"(pub(?:\([a-z]+\))? )?(?-u:\b)use ([^;"]+);"#).unwrap()
}

/// `a::{b, c::{d as e}}` as `a::b` and `a::c::d`.
fn expanded(tree: &str) -> Vec<String> {
    static INNERMOST: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"([[:word:]:]*)\{([^{}]*)\}").unwrap());
    let mut text = tree.to_owned();
    while let Some(found) = INNERMOST.captures(&text) {
        let items = found[2].split(',').map(str::trim).filter(|item| !item.is_empty());
        let flat: Vec<String> = items.map(|item| format!("{}{item}", &found[1])).collect();
        text.replace_range(found.get(0).unwrap().range(), &flat.join(","));
    }
    text.split(',').filter_map(|path| path.split_whitespace().next()).map(str::to_owned).collect()
}

impl Crate {
    fn read() -> Self {
        let source = root().join("src");
        let comment = Regex::new(r"(?m)^\s*//.*$").unwrap();
        let mut modules = BTreeMap::new();
        for file in glob::glob(&format!("{}/**/*.rs", glob::Pattern::escape(&source.to_string_lossy()))).unwrap() {
            let file = file.unwrap();
            let relative = file.strip_prefix(&source).unwrap().with_extension("");
            let mut name: Name = relative.iter().map(|part| part.to_string_lossy().into_owned()).collect();
            name.pop_if(|last| last == "mod" || last == "main");
            let text = std::fs::read_to_string(&file).unwrap();
            let code = comment.replace_all(text.split("#[cfg(test)]\nmod tests {").next().unwrap(), "").into_owned();
            if !name.iter().any(|part| part == "tests") {
                modules.insert(name, Module { code, uses: Vec::new() });
            }
        }
        let (mut all, use_line) = (Self(modules), use_line());
        for name in Vec::from_iter(all.0.keys().cloned()) {
            let mut uses = Vec::new();
            for found in use_line.captures_iter(&all.0[&name].code) {
                let paths = expanded(&found[2]).into_iter().filter_map(|path| all.absolute(&name, &path));
                uses.extend(paths.map(|path| (path, found.get(1).is_some())));
            }
            all.0.get_mut(&name).unwrap().uses = uses;
        }
        all
    }

    /// `None` for a path that leads out of the crate.
    fn absolute(&self, from: &Name, path: &str) -> Option<Name> {
        let parts: Name = path.split("::").map(str::to_owned).collect();
        let ups = parts.iter().take_while(|part| *part == "super").count();
        match parts[0].as_str() {
            "crate" => Some(parts[1..].to_vec()),
            "self" => Some([&from[..], &parts[1..]].concat()),
            "super" => Some([&from[..from.len() - ups], &parts[ups..]].concat()),
            _ => self.0.contains_key(&[&from[..], &parts[..1]].concat()).then(|| [&from[..], &parts].concat()),
        }
    }

    /// The module that defines an item, past those that re-export it.
    fn home(&self, path: &[String]) -> Name {
        let depth = (0..=path.len()).rev().find(|depth| self.0.contains_key(&path[..*depth])).unwrap();
        let (module, rest) = path.split_at(depth);
        let is_source = |(used, _): &&(Name, bool)| used.last() == rest.first() && used[..] != path[..=depth];
        match self.0[module].uses.iter().find(is_source) {
            Some((source, _)) => self.home(&[&source[..], &rest[1..]].concat()),
            None => module.to_vec(),
        }
    }

    fn imports(&self) -> BTreeMap<&Name, BTreeSet<Name>> {
        let (path, use_line) = (Regex::new(r"(?-u)\b\w+(?:::\w+)+").unwrap(), use_line());
        let mut imports = BTreeMap::new();
        for (name, module) in &self.0 {
            let body = use_line.replace_all(&module.code, "");
            let inline = path.find_iter(&body).filter_map(|found| self.absolute(name, found.as_str()));
            let used = module.uses.iter().filter(|(_, is_exported)| !is_exported).map(|(path, _)| path.clone());
            imports.insert(name, used.chain(inline).map(|path| self.home(&path)).filter(|home| home != name).collect());
        }
        imports
    }
}

/// The rows of the table of layers, from the top, each with the modules in its first cell.
fn documented_layers() -> Vec<Vec<String>> {
    let page = std::fs::read_to_string(root().join("docs/development.md")).unwrap();
    let rows =
        page.lines().skip_while(|line| !line.starts_with("| `src/`")).skip(2).take_while(|line| line.starts_with('|'));
    let names = |row: &str| {
        let quoted = row.split('|').nth(1).unwrap().split('`').skip(1).step_by(2);
        quoted.map(|name| name.trim_end_matches('/').trim_end_matches(".rs").to_owned()).collect()
    };
    rows.map(names).collect()
}

#[test]
fn imports_run_down_the_documented_layers_which_list_every_module() {
    let (code, layers) = (Crate::read(), documented_layers());
    let listed: BTreeSet<&String> = layers.iter().flatten().collect();
    assert_eq!(listed, code.0.keys().filter_map(|name| name.first()).collect());
    let layer = |name: &Name| name.first().and_then(|top| layers.iter().position(|layer| layer.contains(top)));
    let mut upward = Vec::new();
    for (name, imports) in code.imports() {
        let wrong = imports.iter().filter(|other| other.first() != name.first() && layer(other) <= layer(name));
        upward.extend(wrong.map(|other| format!("{} imports {}", name.join("::"), other.join("::"))));
    }
    assert_eq!(upward, Vec::<String>::new());
}

#[test]
fn no_files_import_each_other_however_indirectly() {
    let code = Crate::read();
    let mut left = code.imports();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > 1000, "the imports were not found");
    // What imports nothing that is left, or is imported by nothing that is left, is in no ring.
    loop {
        let imported: BTreeSet<Name> = left.values().flatten().cloned().collect();
        let (before, names) = (left.len(), BTreeSet::from_iter(left.keys().copied()));
        left.retain(|name, imports| imported.contains(*name) && imports.iter().any(|other| names.contains(other)));
        if left.len() == before {
            break;
        }
    }
    assert_eq!(Vec::from_iter(left.keys().map(|name| name.join("::"))), Vec::<String>::new());
}

#[test]
fn every_file_opens_with_what_it_is_for() {
    let files = glob::glob(&format!("{}/src/**/*.rs", glob::Pattern::escape(&root().to_string_lossy()))).unwrap();
    let silent = files.map(Result::unwrap).filter(|file| !std::fs::read_to_string(file).unwrap().starts_with("//! "));
    assert_eq!(Vec::from_iter(silent), Vec::<std::path::PathBuf>::new());
}
