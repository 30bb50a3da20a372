//! The manual is true: generated pages are current, suites load, commands run and links lead somewhere.

use std::path::{Path, PathBuf};

use crate::support::{Folder, assert_has};

fn root() -> &'static Path {
    Path::new(env!("CARGO_MANIFEST_DIR"))
}

fn files_in(folder: &str) -> impl Iterator<Item = PathBuf> {
    std::fs::read_dir(root().join(folder)).unwrap().map(|entry| entry.unwrap().path()).filter(|path| path.is_file())
}

fn pages() -> Vec<(PathBuf, String)> {
    let paths = files_in("docs")
        .chain([root().join("README.md")])
        .filter(|path| path.extension().is_some_and(|end| end == "md"));
    paths.map(|path| (path.clone(), std::fs::read_to_string(path).unwrap())).collect()
}

/// Each fenced block's language and text.
fn blocks(page: &str) -> impl Iterator<Item = (&str, &str)> {
    page.split("\n```").skip(1).step_by(2).map(|block| block.split_once('\n').unwrap_or((block, "")))
}

#[test]
fn generated_pages_are_current() {
    for (page, arguments) in [("docs/rules.md", ["rules", "--markdown"]), ("docs/sql.md", ["rules", "sql"])] {
        let (path, current) = (root().join(page), Folder::new().run(&arguments).stdout);
        if std::env::var_os("ROWCALL_UPDATE_DOCS").is_some() {
            std::fs::write(&path, &current).unwrap();
        }
        assert!(
            std::fs::read_to_string(path).unwrap() == current,
            "{page} is stale; run ROWCALL_UPDATE_DOCS=1 cargo test"
        );
    }
}

#[test]
fn every_key_of_a_suite_is_documented() {
    fn keys(schema: &serde_json::Value, found: &mut Vec<String>) {
        for (key, inner) in schema["properties"].as_object().into_iter().flatten() {
            found.push(format!("`{key}`"));
            keys(inner, found);
            keys(&inner["additionalProperties"], found);
        }
    }
    let mut found = Vec::new();
    keys(&Folder::new().run(&["schema"]).json(), &mut found);
    assert!(found.len() > 30);
    let manual: String = pages().into_iter().map(|(_, page)| page).collect();
    assert_eq!(Vec::from_iter(found.iter().filter(|key| !manual.contains(*key))), Vec::<&String>::new());
}

#[test]
fn every_suite_in_the_manual_loads() {
    let mut loaded = 0;
    for (path, page) in pages() {
        for (_, suite) in blocks(&page).filter(|(language, text)| *language == "yaml" && text.contains("version: 1\n"))
        {
            // Asking for a check that is not there loads the suite, and opens no file or connection.
            let output = Folder::new().with("rowcall.yaml", suite).run(&["sql", "?"]);
            assert!(output.stderr.starts_with("error: no check '?'"), "{}: {}", path.display(), output.stderr);
            loaded += 1;
        }
    }
    assert!(loaded > 2);
}

/// A page's commands run in order, beside a copy of the sample. `...` stands for any text.
#[test]
fn every_command_in_the_manual_gives_the_output_shown() {
    let mut commands = 0;
    for (path, page) in pages() {
        let folder = Folder::new();
        for file in files_in("sample-data") {
            folder
                .write(&format!("sample-data/{}", file.file_name().unwrap().display()), std::fs::read(&file).unwrap());
        }
        let sessions: String =
            blocks(&page).filter(|(language, _)| *language == "console").map(|(_, text)| format!("\n{text}")).collect();
        for step in sessions.split("\n$ ").skip(1) {
            let (command, shown) = step.split_once('\n').unwrap_or((step, ""));
            let mut words = shell_words::split(command).unwrap();
            let redirected = words.iter().position(|word| word == ">").map(|at| words.split_off(at).remove(1));
            assert_eq!(words[0], "rowcall", "{}: only rowcall runs in a console block", path.display());
            let output = folder.run(&Vec::from_iter(words[1..].iter().map(String::as_str)));
            assert!(output.code < 2, "{}: {command}: {output:?}", path.display());
            redirected.iter().for_each(|file| folder.write(file, &output.stdout));
            let pieces = shown.lines().flat_map(|line| line.split("...")).map(str::trim);
            assert_has(&(output.stdout + &output.stderr), &Vec::from_iter(pieces));
            commands += 1;
        }
    }
    assert!(commands > 10);
}

#[test]
fn links_lead_to_files_and_the_readme_lists_every_page() {
    let readme = std::fs::read_to_string(root().join("README.md")).unwrap();
    for (path, page) in pages() {
        let prose: String = page.split('`').step_by(2).collect();
        let targets = prose.split("](").skip(1).filter_map(|rest| rest.split([')', '#']).next());
        for target in targets.filter(|target| !target.is_empty() && !target.contains("://")) {
            assert!(path.parent().unwrap().join(target).exists(), "{} links to {target}", path.display());
        }
        assert!(
            path.ends_with("README.md") || readme.contains(&format!("(docs/{})", path.file_name().unwrap().display())),
            "{path:?}"
        );
    }
}
