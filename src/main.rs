//! rowcall: a terminal workbench for data-quality triage. The crate is a binary and exports nothing.

mod backend;
mod cli;
mod engine;
mod error;
mod export;
mod history;
mod import;
mod insight;
mod learn;
mod outcome;
mod plan;
mod report;
mod rules;
mod run;
mod runtime;
mod source;
mod sql;
mod suggest;
mod suite;
mod text;
mod triage;
mod tui;
mod warehouse;
mod yaml;

#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> std::process::ExitCode {
    tui::hold_clipboard_if_asked();
    engine::silence_warnings();
    let report = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        if !runtime::panic::panic_is_contained() {
            report(panic);
        }
    }));
    cli::main()
}
