//! Regular expressions in their parsed form, from which the engine's matcher and each dialect's text are made.

use std::sync::{Arc, LazyLock};

use regex_syntax::ast::{self, Ast, ClassSet, ClassSetItem};
use regex_syntax::hir::{Capture, Hir, HirKind, Look, translate::TranslatorBuilder};

use crate::error::{Error, Result, fail};

const MAX_LENGTH: usize = 100_000;
const MAX_COMPILED_BYTES: usize = 32 << 20;

#[derive(Clone, Debug)]
pub struct Pattern(Arc<Parsed>);

#[derive(Debug)]
struct Parsed {
    text: String,
    hir: Hir,
    regex: regex::Regex,
    /// The one group whose text is wanted.
    group: Option<u32>,
}

impl Pattern {
    /// `\\d+` or `\\.`, which hardly anyone writes to find a backslash.
    pub fn has_doubled_backslash(text: &str) -> bool {
        static DOUBLED: LazyLock<regex::Regex> = LazyLock::new(|| {
            regex::Regex::new(r"(^|[^\\])\\\\([bdwsDWS]($|[^\w ])|\.[^*+])").expect("the pattern is valid")
        });
        text.contains(r"\\") && DOUBLED.is_match(text)
    }

    /// Rust's syntax, except that `\d`, `\w`, `\s` and `\b` are ASCII.
    pub fn new(text: &str, full_match: bool, ignore_case: bool) -> Result<Self> {
        if text.len() > MAX_LENGTH {
            fail!(
                "the pattern has {} bytes, and the limit is {MAX_LENGTH}",
                text.len(),
                help = "use valid_values for long lists"
            );
        }
        let invalid = |cause: &dyn std::fmt::Display, span: &ast::Span| {
            let place = text[..span.start.offset].chars().count() + 1;
            Error::new(format!("the pattern '{text}' is invalid at character {place}: {cause}"))
        };
        let mut tree = ast::parse::Parser::new().parse(text).map_err(|error| invalid(error.kind(), error.span()))?;
        make_ascii(&mut tree);
        let mut translator = TranslatorBuilder::new().case_insensitive(ignore_case).build();
        let mut hir = translator.translate(text, &tree).map_err(|error| invalid(error.kind(), error.span()))?;
        if full_match {
            hir = Hir::concat(vec![Hir::look(Look::Start), hir, Hir::look(Look::End)]);
        }
        Self::compiled(text, hir, None)
    }

    /// The same, in which only this group captures. Group 0 is the whole match.
    pub fn capturing(&self, group: u32) -> Result<Self> {
        let hir = match group {
            0 => Hir::capture(Capture { index: 0, name: None, sub: Box::new(self.hir().clone()) }),
            _ if group as usize <= self.groups() => self.hir().clone(),
            _ => fail!(
                "the pattern '{}' has no group {group}",
                self.text(),
                help = "put parentheses round the part that is wanted"
            ),
        };
        Self::compiled(self.text(), hir, Some(group))
    }

    pub fn groups(&self) -> usize {
        self.hir().properties().explicit_captures_len()
    }

    /// Whether the group that it keeps can match the empty text.
    pub fn can_capture_nothing(&self) -> bool {
        fn is_in(hir: &Hir, kept: Option<u32>) -> bool {
            match hir.kind() {
                HirKind::Capture(group) if Some(group.index) == kept => hir.properties().minimum_len() == Some(0),
                kind => kind.subs().iter().any(|sub| is_in(sub, kept)),
            }
        }
        is_in(self.hir(), self.group())
    }

    pub fn group(&self) -> Option<u32> {
        self.0.group
    }

    fn compiled(text: &str, hir: Hir, group: Option<u32>) -> Result<Self> {
        let regex =
            regex::RegexBuilder::new(&written(&hir, group)).size_limit(MAX_COMPILED_BYTES).nest_limit(1000).build();
        let Ok(regex) = regex else {
            fail!(
                "the pattern '{}' is too large to compile",
                crate::text::shortened(text, 80),
                help = "lower its repeat counts"
            );
        };
        Ok(Self(Arc::new(Parsed { text: text.to_owned(), hir, regex, group })))
    }

    /// As typed, for messages.
    pub fn text(&self) -> &str {
        &self.0.text
    }

    /// The whole meaning: anchors for a full match and case folding are in it.
    pub fn hir(&self) -> &Hir {
        &self.0.hir
    }

    pub fn regex(&self) -> &regex::Regex {
        &self.0.regex
    }
}

impl PartialEq for Pattern {
    fn eq(&self, other: &Self) -> bool {
        self.regex().as_str() == other.regex().as_str()
    }
}

impl Eq for Pattern {}

impl std::hash::Hash for Pattern {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        self.regex().as_str().hash(state);
    }
}

/// The parsed form's own `Display` writes `(?:a+)?` as `a+?`, which means something else.
fn written(hir: &Hir, kept: Option<u32>) -> String {
    let written = |hir: &Hir| written(hir, kept);
    match hir.kind() {
        HirKind::Repetition(repeat) => {
            let most = repeat.max.map(|most| most.to_string()).unwrap_or_default();
            format!("(?:{}){{{},{most}}}{}", written(&repeat.sub), repeat.min, if repeat.greedy { "" } else { "?" })
        }
        HirKind::Capture(group) if Some(group.index) == kept => format!("({})", written(&group.sub)),
        HirKind::Capture(group) => written(&group.sub),
        HirKind::Concat(parts) => parts.iter().map(written).collect(),
        HirKind::Alternation(choices) => format!("(?:{})", choices.iter().map(written).collect::<Vec<_>>().join("|")),
        HirKind::Empty | HirKind::Literal(_) | HirKind::Class(_) | HirKind::Look(_) => hir.to_string(),
    }
}

fn make_ascii(tree: &mut Ast) {
    match tree {
        Ast::ClassPerl(class) => {
            let kind = ClassSet::Item(ascii_class(class));
            *tree = Ast::class_bracketed(ast::ClassBracketed { span: class.span, negated: false, kind });
        }
        Ast::ClassBracketed(class) => make_set_ascii(&mut class.kind),
        Ast::Assertion(assertion) => {
            let span = assertion.span;
            let item = |kind| ast::FlagsItem { span, kind };
            let items = vec![item(ast::FlagsItemKind::Negation), item(ast::FlagsItemKind::Flag(ast::Flag::Unicode))];
            let kind = ast::GroupKind::NonCapturing(ast::Flags { span, items });
            *tree = Ast::group(ast::Group { span, kind, ast: Box::new(tree.clone()) });
        }
        Ast::Repetition(repetition) => make_ascii(&mut repetition.ast),
        Ast::Group(group) => make_ascii(&mut group.ast),
        Ast::Alternation(alternation) => alternation.asts.iter_mut().for_each(make_ascii),
        Ast::Concat(concat) => concat.asts.iter_mut().for_each(make_ascii),
        Ast::Empty(_) | Ast::Flags(_) | Ast::Literal(_) | Ast::Dot(_) | Ast::ClassUnicode(_) => {}
    }
}

fn make_set_ascii(set: &mut ClassSet) {
    match set {
        ClassSet::Item(item) => make_item_ascii(item),
        ClassSet::BinaryOp(operation) => {
            make_set_ascii(&mut operation.lhs);
            make_set_ascii(&mut operation.rhs);
        }
    }
}

fn make_item_ascii(item: &mut ClassSetItem) {
    match item {
        ClassSetItem::Perl(class) => *item = ascii_class(class),
        ClassSetItem::Bracketed(class) => make_set_ascii(&mut class.kind),
        ClassSetItem::Union(union) => union.items.iter_mut().for_each(make_item_ascii),
        _ => {}
    }
}

fn ascii_class(class: &ast::ClassPerl) -> ClassSetItem {
    let kind = match class.kind {
        ast::ClassPerlKind::Digit => ast::ClassAsciiKind::Digit,
        ast::ClassPerlKind::Space => ast::ClassAsciiKind::Space,
        ast::ClassPerlKind::Word => ast::ClassAsciiKind::Word,
    };
    ClassSetItem::Ascii(ast::ClassAscii { span: class.span, kind, negated: class.negated })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn found(pattern: &str, text: &str) -> bool {
        Pattern::new(pattern, false, false).unwrap().regex().is_match(text)
    }

    #[test]
    fn shorthand_classes_are_ascii() {
        assert!(found(r"\d", "3") && !found(r"\d", "٣") && !found(r"[\d]", "٣") && found(r"^\D$", "٣"));
        assert!(!found(r"\w", "é") && !found(r"\s", "\u{a0}") && found(r"a\b", "aé") && found(r"\p{L}", "é"));
    }

    #[test]
    fn the_end_is_the_very_end_and_a_full_match_covers_every_alternative() {
        assert!(!found("a$", "a\n") && !found("a.b", "a\nb"));
        let whole = Pattern::new("a|ab", true, false).unwrap();
        assert!(whole.regex().is_match("ab") && !whole.regex().is_match("abc"));
    }

    #[test]
    fn a_repeat_of_a_repeat_keeps_its_meaning() {
        assert!(found("^(?:a+)?$", "") && found("^(a{2})?b$", "b") && !found("^(?:a{2})+$", "aaa"));
    }

    #[test]
    fn bad_and_huge_patterns_are_refused() {
        let message = |pattern: &str| Pattern::new(pattern, false, false).unwrap_err().to_string();
        assert_eq!(message("ab(c"), "the pattern 'ab(c' is invalid at character 3: unclosed group");
        assert!(message("((a{1000}){1000}){1000}").contains("too large"));
    }
}
