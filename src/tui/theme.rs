//! Colours for dark and light terminals, in 24 bits or 256, and the look without any.

use ratatui::style::{Color, Style};

use crate::outcome::Status;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Choice {
    /// Dark or light, as the terminal is; mono under NO_COLOR
    #[default]
    Auto,
    Dark,
    Light,
    /// No colour
    Mono,
}

/// Orange belongs to violating cells alone, so no other style here comes near it.
#[derive(Clone, Debug, PartialEq)]
pub struct Theme {
    pub choice: Choice,
    pub true_colour: bool,
    pub base: Style,
    pub dim: Style,
    pub border: Style,
    pub accent: Style,
    pub key: Style,
    pub badge: Style,
    pub fail: Style,
    pub warn: Style,
    pub pass: Style,
    /// Stand-ins for what can't be seen, and SQL's keywords.
    pub symbol: Style,
    pub number: Style,
    /// The cursor's line in the pane that has the keys, and in the others.
    pub line: Style,
    pub resting_line: Style,
    /// Behind the values that would pass, in a chart.
    pub band: Style,
    pub cursor: Style,
    pub found: Style,
    pub violation: Style,
    pub violation_cursor: Style,
    pub violation_edge: Style,
}

/// A colour in 24 bits, and its stand-in among 256.
type Ink = (u32, u8);

impl Theme {
    /// Asks the terminal for its background where the choice is left open.
    pub fn detect(choice: Choice) -> Self {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let true_colour = matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit") || cfg!(windows);
        if choice != Choice::Auto {
            return Self::new(choice, true_colour);
        }
        if !variable("NO_COLOR").is_empty() {
            return Self::new(Choice::Mono, true_colour);
        }
        let light = match terminal_colorsaurus::theme_mode(Default::default()) {
            Ok(mode) => mode == terminal_colorsaurus::ThemeMode::Light,
            Err(_) => matches!(variable("COLORFGBG").rsplit(';').next(), Some("7" | "15")),
        };
        // The terminal's own background suits the theme, so it is left to show.
        Self { base: Style::new(), ..Self::new(if light { Choice::Light } else { Choice::Dark }, true_colour) }
    }

    pub fn new(choice: Choice, true_colour: bool) -> Self {
        if choice == Choice::Mono {
            return Self::mono(true_colour);
        }
        let colour = |dark: Ink, light: Ink| {
            let (rgb, index) = if choice == Choice::Light { light } else { dark };
            if true_colour { Color::from_u32(rgb) } else { Color::Indexed(index) }
        };
        let fg = |dark, light| Style::new().fg(colour(dark, light));
        let bg = |dark, light| Style::new().bg(colour(dark, light));
        let paper = colour((0x16181f, 234), (0xfcfcfa, 231));
        let text = colour((0xd5d9e4, 253), (0x24292f, 235));
        let accent = colour((0x7fb0ff, 111), (0x0b5fd0, 26));
        Self {
            choice,
            true_colour,
            base: Style::new().fg(text).bg(paper),
            dim: fg((0x8a92a8, 246), (0x687080, 242)),
            border: fg((0x434a5e, 239), (0xbcc2cc, 250)),
            accent: Style::new().fg(accent),
            key: Style::new().fg(accent).bold(),
            badge: Style::new().fg(paper).bg(accent).bold(),
            fail: fg((0xff6b8b, 204), (0xc81e4a, 161)),
            warn: fg((0xe3d868, 185), (0x827500, 100)),
            pass: fg((0x7fd39a, 114), (0x177a3d, 28)),
            symbol: fg((0xc3a0ff, 183), (0x7d3fd0, 92)),
            number: fg((0x6fd3dc, 80), (0x0a7480, 30)),
            line: bg((0x26324f, 237), (0xdce8fb, 189)),
            resting_line: bg((0x21242f, 235), (0xeef0f3, 255)),
            band: bg((0x222c3d, 236), (0xe6edf7, 254)),
            cursor: bg((0x3f5b9c, 25), (0xa9c8f7, 153)).fg(colour((0xffffff, 231), (0x0c1a33, 16))),
            found: bg((0x6b46b5, 55), (0xdcc4ff, 183)).fg(colour((0xffffff, 231), (0x24104a, 16))),
            violation: bg((0x5c3210, 130), (0xffe0bd, 223)).fg(colour((0xffd2a1, 230), (0x7a3200, 52))),
            violation_cursor: bg((0xa85410, 202), (0xffb870, 215)).fg(colour((0xffffff, 16), (0x3d1900, 16))).bold(),
            violation_edge: fg((0xff8c1a, 208), (0xf07000, 208)),
        }
    }

    fn mono(true_colour: bool) -> Self {
        let plain = Style::new();
        Self {
            choice: Choice::Mono,
            true_colour,
            base: plain,
            dim: plain.dim(),
            border: plain.dim(),
            accent: plain,
            key: plain.bold(),
            badge: plain.reversed().bold(),
            fail: plain.bold(),
            warn: plain,
            pass: plain,
            symbol: plain.bold(),
            number: plain,
            line: plain.bold(),
            resting_line: plain,
            band: plain,
            cursor: plain.reversed(),
            found: plain.underlined(),
            violation: plain.bold(),
            violation_cursor: plain.bold().reversed(),
            violation_edge: plain,
        }
    }

    /// Plain text where it is written over another colour.
    pub fn text(&self) -> Style {
        Style::new().fg(self.base.fg.unwrap_or(Color::Reset))
    }

    pub fn next(&self) -> Self {
        let choice = match self.choice {
            Choice::Auto | Choice::Dark => Choice::Light,
            Choice::Light => Choice::Mono,
            Choice::Mono => Choice::Dark,
        };
        Self::new(choice, self.true_colour)
    }

    /// A status's sign and colour. `None` is a check that has not run.
    pub fn status(&self, status: Option<Status>) -> (&'static str, Style) {
        match status {
            Some(Status::Fail) => ("✗", self.fail),
            Some(Status::Error) => ("?", self.symbol),
            Some(Status::Warn) => ("!", self.warn),
            Some(Status::Pass) => ("✓", self.pass),
            None => ("·", self.dim),
        }
    }
}
