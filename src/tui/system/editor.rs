//! Opens a file at a line in the user's editor.

use std::ffi::OsString;
use std::path::Path;
use std::process::Command;

use crate::error::io_cause;
use crate::error::{Result, fail, invalid};

pub fn edit(file: &Path, line: usize) -> Result<()> {
    let named = ["VISUAL", "EDITOR"].iter().find_map(|name| std::env::var(name).ok().filter(|e| !e.trim().is_empty()));
    let editor = named.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.to_owned());
    // An absolute path can't be taken for an option.
    let words = command_line(&editor, &std::path::absolute(file).unwrap_or_else(|_| file.to_owned()), line)?;
    match Command::new(&words[0]).args(&words[1..]).status() {
        Ok(status) if status.success() => Ok(()),
        Ok(status) => fail!("the editor '{editor}' ended with {status}", help = "press r to run the suite as it is"),
        Err(error) => fail!("can't start the editor '{editor}': {}", io_cause(&error), help = "name yours in $EDITOR"),
    }
}

fn command_line(editor: &str, file: &Path, line: usize) -> Result<Vec<OsString>> {
    let words = if Path::new(editor).is_file() { Ok(vec![editor.to_owned()]) } else { shell_words::split(editor) };
    let words = words.ok().filter(|words| !words.is_empty());
    let words = words.ok_or_else(|| invalid!("can't read the editor's command '{editor}'", help = "fix $EDITOR"))?;
    let mut file_at_line = file.as_os_str().to_owned();
    file_at_line.push(format!(":{line}"));
    let place: Vec<OsString> = match Path::new(&words[0]).file_stem().and_then(|name| name.to_str()).unwrap_or("") {
        "code" | "code-insiders" | "codium" | "cursor" => vec!["--goto".into(), file_at_line],
        "hx" | "helix" | "subl" | "zed" => vec![file_at_line],
        "vi" | "vim" | "nvim" | "gvim" | "nano" | "pico" | "emacs" | "emacsclient" | "micro" | "kak" | "joe" | "mg"
        | "gedit" | "editor" => vec![format!("+{line}").into(), file.into()],
        _ => vec![file.into()],
    };
    Ok(words.into_iter().map(OsString::from).chain(place).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_editor_gets_the_line_in_its_own_way() {
        let words = |editor| command_line(editor, Path::new("/a b.yaml"), 7).unwrap();
        assert_eq!(words("/no/such/nvim -n"), ["/no/such/nvim", "-n", "+7", "/a b.yaml"]);
        assert_eq!(words("code --wait"), ["code", "--wait", "--goto", "/a b.yaml:7"]);
        assert_eq!(words("'my editor'"), ["my editor", "/a b.yaml"]);
        assert!(command_line("'open", Path::new("a"), 1).unwrap_err().to_string().contains("$EDITOR"));
    }
}
