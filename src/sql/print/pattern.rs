//! Parsed patterns in each engine's flavour of regular expressions.

use regex_syntax::hir::{Class, ClassUnicode, ClassUnicodeRange, Hir, HirKind, Look, Repetition};

use super::spelling::is_invisible;
use crate::plan::Pattern;

const WORD: &str = "[0-9A-Z_a-z]";
/// Unicode's general categories, whose hundreds of ranges are better written by name where an engine knows it.
const CATEGORIES: [&str; 10] = ["L", "Lu", "Ll", "Lo", "M", "N", "Nd", "P", "S", "Z"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Flavour {
    Re2,
    Java,
    /// PostgreSQL's advanced regular expressions.
    Are,
    /// POSIX extended ones with a few escapes, as in Snowflake.
    Posix,
}

/// The errors name the construct that the flavour lacks.
impl Flavour {
    /// A pattern that is found in the same texts.
    pub fn search_pattern(self, pattern: &Pattern) -> Result<String, String> {
        Ok(self.write(pattern, false)?.text)
    }

    /// A pattern whose matches also start and end at the same places.
    pub fn match_pattern(self, pattern: &Pattern) -> Result<String, String> {
        Ok(self.capture_pattern(pattern)?.0)
    }

    /// The same, and the number there of the group that the pattern keeps.
    pub fn capture_pattern(self, pattern: &Pattern) -> Result<(String, usize), String> {
        if matches!(self, Self::Are | Self::Posix) && !takes_longest(pattern.hir()) {
            return Err(format!(
                "{} '{}', where it would take the longest match, not the first",
                if pattern.group().is_some() { "extracting" } else { "replacing" },
                pattern.text()
            ));
        }
        self.write(pattern, true).map(|writer| (writer.text, writer.kept_number))
    }

    fn write(self, pattern: &Pattern, keeps_laziness: bool) -> Result<Writer, String> {
        let mut writer = Writer {
            flavour: self,
            keeps_laziness,
            kept: pattern.group(),
            groups: 0,
            kept_number: 0,
            text: String::new(),
        };
        match writer.write(pattern.hir()) {
            Ok(()) => Ok(writer),
            Err(construct) => Err(format!("{construct} in the pattern '{}'", pattern.text())),
        }
    }
}

struct Writer {
    flavour: Flavour,
    keeps_laziness: bool,
    /// The one group that captures.
    kept: Option<u32>,
    /// The groups so far that the flavour numbers.
    groups: usize,
    kept_number: usize,
    text: String,
}

/// The error names the construct that the flavour lacks.
type Written = Result<(), &'static str>;

impl Writer {
    fn write(&mut self, hir: &Hir) -> Written {
        match hir.kind() {
            HirKind::Empty => self.group(hir)?,
            HirKind::Literal(literal) => {
                let text = std::str::from_utf8(&literal.0).map_err(|_| "a byte that is no character")?;
                text.chars().for_each(|character| self.character(character, r"\.+*?()|[]{}^$"));
            }
            HirKind::Class(class) => self.class(&unicode(class)),
            HirKind::Look(look) => self.look(*look)?,
            HirKind::Repetition(repetition) => self.repetition(repetition)?,
            HirKind::Capture(capture) if Some(capture.index) == self.kept => {
                self.groups += 1;
                self.kept_number = self.groups;
                self.text.push('(');
                self.write(&capture.sub)?;
                self.text.push(')');
            }
            HirKind::Capture(capture) => self.write(&capture.sub)?,
            HirKind::Concat(parts) => {
                for part in parts {
                    let part = uncaptured(part, self.kept);
                    if matches!(part.kind(), HirKind::Alternation(_)) { self.group(part) } else { self.write(part) }?;
                }
            }
            HirKind::Alternation(branches) => {
                for (index, branch) in branches.iter().enumerate() {
                    self.text.push_str(if index > 0 { "|" } else { "" });
                    self.write(branch)?;
                }
            }
        }
        Ok(())
    }

    fn group(&mut self, hir: &Hir) -> Written {
        self.groups += usize::from(self.flavour == Flavour::Posix);
        self.text.push_str(if self.flavour == Flavour::Posix { "(" } else { "(?:" });
        if *hir.kind() != HirKind::Empty {
            self.write(hir)?;
        }
        self.text.push(')');
        Ok(())
    }

    fn repetition(&mut self, repetition: &Repetition) -> Written {
        let most = match self.flavour {
            Flavour::Are => 255,
            Flavour::Re2 | Flavour::Posix => 1000,
            Flavour::Java => u32::MAX,
        };
        let sub = uncaptured(&repetition.sub, self.kept);
        let is_single = match sub.kind() {
            HirKind::Literal(literal) => String::from_utf8_lossy(&literal.0).chars().count() == 1,
            kind => matches!(kind, HirKind::Class(_)),
        };
        // RE2's limit is on the product of nested counts.
        let most = if most == 1000 { (most / nested_count(sub)).max(1) } else { most };
        let (mut min, mut max) = (repetition.min, repetition.max);
        loop {
            let is_last = max.unwrap_or(min) <= most;
            let step = if is_last { (min, max) } else { (min.min(most), Some(most)) };
            if is_single { self.write(sub) } else { self.group(sub) }?;
            self.text.push_str(&match step {
                (0, None) => "*".to_owned(),
                (1, None) => "+".to_owned(),
                (0, Some(1)) => "?".to_owned(),
                (min, None) => format!("{{{min},}}"),
                (min, Some(max)) if min == max => format!("{{{min}}}"),
                (min, Some(max)) => format!("{{{min},{max}}}"),
            });
            if !repetition.greedy && self.keeps_laziness {
                self.text.push('?');
            }
            if is_last {
                return Ok(());
            }
            (min, max) = (min - step.0, max.map(|max| max - most));
        }
    }

    fn look(&mut self, look: Look) -> Written {
        let looks_around = matches!(self.flavour, Flavour::Java | Flavour::Are);
        let (after, before) = (format!("(?<={WORD})"), format!("(?={WORD})"));
        let (not_after, not_before) = (format!("(?<!{WORD})"), format!("(?!{WORD})"));
        self.text.push_str(&match look {
            Look::Start => "^".to_owned(),
            // Java's `$` also matches before a last line feed.
            Look::End => if self.flavour == Flavour::Java { r"\z" } else { "$" }.to_owned(),
            Look::StartLF if looks_around => r"(?<![^\n])".to_owned(),
            Look::EndLF if looks_around => r"(?![^\n])".to_owned(),
            Look::StartLF if self.flavour == Flavour::Re2 => "(?m:^)".to_owned(),
            Look::EndLF if self.flavour == Flavour::Re2 => "(?m:$)".to_owned(),
            Look::StartLF | Look::EndLF | Look::StartCRLF | Look::EndCRLF => return Err("a multi-line ^ or $"),
            // Their own word boundaries count accented letters as part of a word.
            Look::WordAscii if looks_around => format!("(?:{after}{not_before}|{not_after}{before})"),
            Look::WordAsciiNegate if looks_around => format!("(?:{after}{before}|{not_after}{not_before})"),
            Look::WordStartAscii if looks_around => not_after + &before,
            Look::WordEndAscii if looks_around => after + &not_before,
            Look::WordStartHalfAscii if looks_around => not_after,
            Look::WordEndHalfAscii if looks_around => not_before,
            Look::WordAscii => r"\b".to_owned(),
            Look::WordAsciiNegate => r"\B".to_owned(),
            _ => return Err("a boundary for only the start or end of a word"),
        });
        Ok(())
    }

    fn class(&mut self, class: &ClassUnicode) {
        let mut others = class.clone();
        others.negate();
        let is_negated = class.ranges().last().is_some_and(|range| range.end() == char::MAX);
        let listed = if is_negated { &others } else { class };
        match (listed.ranges(), self.flavour) {
            ([], Flavour::Are) => self.text.push_str(if is_negated { "." } else { "(?:(?!.).)" }),
            ([], _) => self.text.push_str(if is_negated { r"[\s\S]" } else { r"[^\s\S]" }),
            ([only], Flavour::Re2) if is_negated && *only == ClassUnicodeRange::new('\n', '\n') => self.text.push('.'),
            _ => {
                self.text.push_str(if is_negated { "[^" } else { "[" });
                for range in self.without_categories(listed).ranges() {
                    self.character(range.start(), r"\[]^-&");
                    if u32::from(range.end()) > u32::from(range.start()) + 1 {
                        self.text.push('-');
                    }
                    if range.end() != range.start() {
                        self.character(range.end(), r"\[]^-&");
                    }
                }
                self.text.push(']');
            }
        }
    }

    /// Writes the categories that the class holds whole, and returns the rest of it.
    fn without_categories(&mut self, class: &ClassUnicode) -> ClassUnicode {
        let mut rest = class.clone();
        if class.ranges().len() < 32 || !matches!(self.flavour, Flavour::Re2 | Flavour::Java) {
            return rest;
        }
        for name in CATEGORIES.map(|name| format!(r"\p{{{name}}}")) {
            let Ok(HirKind::Class(Class::Unicode(category))) = regex_syntax::parse(&name).map(Hir::into_kind) else {
                continue;
            };
            let mut missing = category.clone();
            missing.difference(&rest);
            if missing.ranges().is_empty() {
                rest.difference(&category);
                self.text.push_str(&name);
            }
        }
        rest
    }

    fn character(&mut self, character: char, special: &str) {
        let code = u32::from(character);
        let is_legible = !is_invisible(character) && (character.is_ascii() || character.is_alphanumeric());
        match (character, self.flavour) {
            ('\n', _) => self.text.push_str(r"\n"),
            ('\r', _) => self.text.push_str(r"\r"),
            ('\t', _) => self.text.push_str(r"\t"),
            _ if special.contains(character) => self.text.extend(['\\', character]),
            _ if is_legible || self.flavour == Flavour::Posix => self.text.push(character),
            (..='\u{ffff}', Flavour::Are) => self.text.push_str(&format!(r"\u{code:04X}")),
            (_, Flavour::Are) => self.text.push_str(&format!(r"\U{code:08X}")),
            _ => self.text.push_str(&format!(r"\x{{{code:X}}}")),
        }
    }
}

fn uncaptured(hir: &Hir, kept: Option<u32>) -> &Hir {
    match hir.kind() {
        HirKind::Capture(capture) if Some(capture.index) != kept => uncaptured(&capture.sub, kept),
        _ => hir,
    }
}

fn unicode(class: &Class) -> ClassUnicode {
    match class {
        Class::Unicode(class) => class.clone(),
        Class::Bytes(class) => class.to_unicode_class().unwrap_or_else(ClassUnicode::empty),
    }
}

fn nested_count(hir: &Hir) -> u32 {
    let inner = hir.kind().subs().iter().map(nested_count).max().unwrap_or(1);
    match hir.kind() {
        HirKind::Repetition(repetition) => inner.saturating_mul(repetition.max.unwrap_or(repetition.min).max(1)),
        _ => inner,
    }
}

/// Whether the match that Rust prefers is sure to be the longest at its place, which is the one that POSIX takes.
fn takes_longest(hir: &Hir) -> bool {
    let is_anchored = |hir: &Hir| hir.properties().look_set_suffix().contains(Look::End);
    let is_greedy = |hir: &Hir| !any_part(hir, &|kind| matches!(kind, HirKind::Repetition(it) if !it.greedy));
    let is_settled = |hir: &Hir| is_anchored(hir) || choices(hir) <= 1 || is_deterministic(hir, &ClassUnicode::empty());
    is_greedy(hir)
        && match uncaptured(hir, None).kind() {
            // Stripping both ends, as in `^\s+|\s+$`: where the first and a later branch match, they match alike.
            HirKind::Alternation(branches) if branches.iter().skip(1).all(is_anchored) => {
                branches[0].properties().look_set_prefix().contains(Look::Start) && is_settled(&branches[0])
                    || is_settled(hir)
            }
            _ => is_settled(hir),
        }
}

fn any_part(hir: &Hir, test: &impl Fn(&HirKind) -> bool) -> bool {
    test(hir.kind()) || hir.kind().subs().iter().any(|sub| any_part(sub, test))
}

/// How many repetitions can vary in length. An alternation counts as two, since it prefers by order, not by length.
fn choices(hir: &Hir) -> usize {
    let own = match hir.kind() {
        HirKind::Repetition(repetition) => usize::from(repetition.max != Some(repetition.min)),
        HirKind::Alternation(_) if hir.properties().minimum_len() != hir.properties().maximum_len() => 2,
        _ => 0,
    };
    own + hir.kind().subs().iter().map(choices).sum::<usize>()
}

/// Whether the next character settles every choice, given those that can follow.
fn is_deterministic(hir: &Hir, follow: &ClassUnicode) -> bool {
    let overlap = |a: &ClassUnicode, b: &ClassUnicode| {
        let mut both = a.clone();
        both.intersect(b);
        !both.ranges().is_empty()
    };
    match hir.kind() {
        HirKind::Capture(capture) => is_deterministic(&capture.sub, follow),
        HirKind::Repetition(repetition) => {
            let mut next = starts(&repetition.sub, &ClassUnicode::empty());
            let is_clear = repetition.max == Some(repetition.min) || !overlap(&next, follow);
            next.union(follow);
            is_clear && is_deterministic(&repetition.sub, if repetition.max == Some(1) { follow } else { &next })
        }
        HirKind::Concat(parts) => {
            let step = |next: ClassUnicode, part| is_deterministic(part, &next).then(|| starts(part, &next));
            parts.iter().rev().try_fold(follow.clone(), step).is_some()
        }
        HirKind::Alternation(branches) => {
            let mut seen = ClassUnicode::empty();
            branches.iter().all(|branch| {
                let first = starts(branch, follow);
                let is_clear = branch.properties().minimum_len() != Some(0) && !overlap(&first, &seen);
                seen.union(&first);
                is_clear && is_deterministic(branch, follow)
            })
        }
        _ => true,
    }
}

/// The characters that can come first in it and what follows it.
fn starts(hir: &Hir, follow: &ClassUnicode) -> ClassUnicode {
    let mut first = ClassUnicode::empty();
    match hir.kind() {
        HirKind::Literal(literal) => {
            String::from_utf8_lossy(&literal.0)
                .chars()
                .take(1)
                .for_each(|it| first.push(ClassUnicodeRange::new(it, it)));
        }
        HirKind::Class(class) => first = unicode(class),
        HirKind::Concat(parts) => first = parts.iter().rev().fold(follow.clone(), |next, part| starts(part, &next)),
        kind => kind.subs().iter().for_each(|sub| first.union(&starts(sub, follow))),
    }
    if hir.properties().minimum_len() == Some(0) {
        first.union(follow);
    }
    first
}

#[cfg(test)]
mod tests {
    use super::super::dialects::syntax;
    use super::*;
    use crate::error::Result;
    use crate::plan::Dialect;

    fn written(pattern: &str, dialect: Dialect) -> Result<String> {
        syntax(dialect).traits().search_pattern(&Pattern::new(pattern, false, false).unwrap())
    }

    #[test]
    fn each_flavour_gets_its_own_dot_end_and_groups() {
        assert_eq!(
            Dialect::ALL.map(|dialect| written(r"^(?i:a)(\d|x.)+?$", dialect).unwrap()),
            [
                r"^[Aa](?:[0-9]|x.)+$",
                r"^[Aa]([0-9]|x[^\n])+$",
                r"^[Aa](?:[0-9]|x[^\n])+\z",
                r"^[Aa](?:[0-9]|x.)+$",
                r"^[Aa](?:[0-9]|x[^\n])+$"
            ]
        );
    }

    #[test]
    fn long_repeats_are_split_and_categories_keep_their_names() {
        assert_eq!(written("a{3,600}", Dialect::Postgres).unwrap(), "a{3,255}a{0,255}a{0,90}");
        assert_eq!(written("a{1200,}", Dialect::DuckDb).unwrap(), "a{1000}a{200,}");
        assert_eq!(written(r"[^\p{L} ]", Dialect::BigQuery).unwrap(), r"[^\p{L} ]");
    }

    #[test]
    fn what_a_flavour_lacks_is_named() {
        let message = written("(?m)^a", Dialect::Snowflake).unwrap_err().to_string();
        assert!(message.contains("Snowflake") && message.contains("a multi-line ^ or $ in the pattern '(?m)^a'"));
    }

    #[test]
    fn a_replacement_needs_the_first_match_to_be_the_longest() {
        let is_safe = |pattern| takes_longest(Pattern::new(pattern, false, false).unwrap().hir());
        assert!([r"\s+", r"\(.*\)", r"^\s+|\s+$", r"[a-z]+@[a-z]+", "cat|mouse"].into_iter().all(is_safe));
        assert!(!["a|ab", "a+?", "a?(ab)?c?x?b"].into_iter().any(is_safe));
    }
}
