//! Rare near-copies of common values: typos, letter case and stray spaces.

use std::collections::{HashMap, HashSet};

use super::finding::{Finding, Suspects, count, idea};
use super::formats::layout;
use crate::suggest::column_sample::{ColumnSample, NO_VALUE};
use crate::suggest::sample::Sample;
use crate::yaml::Yaml;

/// Each rare value is compared with each common one.
const MOST_COMMON: usize = 300;
const MOST_RARE: usize = 3000;
const MOST_LISTED: usize = 500;
/// A value is common from this count.
const COMMON: u64 = 4;

struct Word<'a> {
    text: &'a str,
    count: u64,
    letters: Vec<char>,
    /// A bit for each character that it has.
    alphabet: u64,
}

impl<'a> Word<'a> {
    fn new((text, count): (&'a str, u64)) -> Self {
        let letters: Vec<char> = text.trim().to_lowercase().chars().collect();
        let alphabet = letters.iter().fold(0, |bits, letter| bits | 1 << (u32::from(*letter) % 64));
        Self { text, count, letters, alphabet }
    }

    /// The length of its first word that the other spells differently.
    fn word_that_differs_from(&self, other: &Self) -> usize {
        let is_gap = |letter: &char| !letter.is_alphanumeric();
        let mut words = self.letters.split(is_gap).zip(other.letters.split(is_gap));
        words.find(|(own, theirs)| own != theirs).map_or(usize::MAX, |(own, _)| own.len())
    }

    /// How many slips make it of `common`, if they are few for its length. Other digits make another value.
    fn slips_from(&self, common: &Self) -> Option<usize> {
        let most = (common.letters.len() / 4).clamp(1, 12);
        // A slip adds at most one character and removes one, and long texts share most of theirs anyway.
        let new_characters = (self.alphabet ^ common.alphabet).count_ones() as usize;
        if self.letters.len().abs_diff(common.letters.len()) > most.min(2) || new_characters > 2 * most.min(2) {
            return None;
        }
        let without_digits =
            |word: &Self| Vec::from_iter(word.letters.iter().copied().filter(|letter| !letter.is_numeric()));
        let start = self.letters.iter().zip(&common.letters).take_while(|(a, b)| a == b).count();
        let (own, theirs) = (&self.letters[start..], &common.letters[start..]);
        let end = own.iter().rev().zip(theirs.iter().rev()).take_while(|(a, b)| a == b).count();
        let (own, theirs) = (&own[..own.len() - end], &theirs[..theirs.len() - end]);
        let slips = match own.len() == theirs.len() && own.len() > 12 {
            true => own.iter().zip(theirs).filter(|(a, b)| a != b).count(),
            false if own.len() > 24 => return None,
            false => strsim::osa_distance(&String::from_iter(own), &String::from_iter(theirs)),
        };
        (slips <= most && (slips == 0 || without_digits(self) != without_digits(common))).then_some(slips)
    }
}

/// Whether one text could be a slip for the other.
pub fn is_near(text: &str, common: &str) -> bool {
    common.chars().count() > 1 && Word::new((text, 0)).slips_from(&Word::new((common, 0))).is_some()
}

/// Without letter case and extra spaces and, unless it has digits, without what only separates words.
fn folded(text: &str) -> String {
    let lower = text.to_lowercase();
    if lower.contains(char::is_numeric) || lower.chars().filter(|letter| letter.is_alphabetic()).count() < 4 {
        return Vec::from_iter(lower.split_whitespace()).join(" ");
    }
    lower.replace([' ', '\u{a0}', '.', ',', '_', '-', '\''], "")
}

pub fn find(sample: &Sample, suspects: &mut Suspects) -> Option<Finding> {
    let column = &sample.columns[suspects.column];
    let texts = suspects.other_texts(column);
    if column.is_personal || count(&texts, |text| text.contains(char::is_alphabetic)) * 2 <= column.filled {
        return None;
    }
    let mut corrections = variants(&texts);
    let rest: Vec<(&str, u64)> = texts.iter().copied().filter(|(text, _)| !corrections.contains_key(text)).collect();
    let is_own_code = |text: &str| text.chars().count() <= 3 && goes_with_another_column(sample, column, text);
    corrections.extend(typos(&rest).into_iter().filter(|(text, _)| !is_own_code(text)));
    let listed = texts.iter().filter_map(|(text, _)| Some(((*text).to_owned(), (*corrections.get(text)?).to_owned())));
    suspects.corrections = listed.take(MOST_LISTED).collect();
    let listed: HashMap<String, String> = suspects.corrections.iter().cloned().collect();
    let idea = idea(column, "valid_values", "spelling").with("corrections", as_yaml(&suspects.corrections));
    let idea = idea.because("Rare spellings of common values");
    suspects.accuse(sample, idea, 0.9, |value| value.as_text().is_some_and(|text| listed.contains_key(text)))
}

pub fn as_yaml(corrections: &[(String, String)]) -> Yaml {
    let entries = corrections.iter().map(|(wrong, right)| (wrong.clone(), Yaml::text(right))).collect();
    if corrections.len() <= 3 { Yaml::Map(entries) } else { Yaml::Block(entries) }
}

/// Whether some other column has values that mostly come with this text. Slips fall anywhere, so it is no slip.
fn goes_with_another_column(sample: &Sample, column: &ColumnSample, text: &str) -> bool {
    let Some((code, (_, count))) = (0..).zip(column.texts()).find(|(_, (own, count))| *own == text && *count >= COMMON)
    else {
        return false;
    };
    sample.columns.iter().filter(|other| other.field.name != column.field.name).any(|other| {
        let mut together: HashMap<u32, u64> = HashMap::new();
        let rows = column.codes.iter().zip(&other.codes).filter(|(own, theirs)| **own == code && **theirs != NO_VALUE);
        rows.for_each(|(_, theirs)| *together.entry(*theirs).or_default() += 1);
        let backing =
            together.iter().filter(|(theirs, rows)| **rows >= 3 && **rows * 2 > other.counts[**theirs as usize].1);
        backing.map(|(_, rows)| rows).sum::<u64>() * 10 >= count * 7
    })
}

/// Values that differ from a much commoner one only in letter case, spaces or punctuation.
fn variants<'a>(texts: &[(&'a str, u64)]) -> HashMap<&'a str, &'a str> {
    let commonest =
        texts.iter().take_while(|(_, count)| *count >= 3).map(|(text, count)| (folded(text), (*text, *count)));
    let commonest: HashMap<String, (&str, u64)> = Vec::from_iter(commonest).into_iter().rev().collect();
    if commonest.is_empty() {
        return HashMap::new();
    }
    let correction = |&(text, count): &(&'a str, u64)| {
        let (right, usual) = *commonest.get(&folded(text))?;
        let is_padded = |text: &str| text.trim() != text;
        (count * 3 <= usual && !is_padded(right) && !text.trim().is_empty()).then_some((text, right))
    };
    texts.iter().filter_map(correction).collect()
}

/// In a column of names, many rare values are near a common one by chance. So how readily a near-copy counts as a typo
/// depends on whether most of the column's rare values are near-copies, and few of its common ones.
fn typos<'a>(texts: &[(&'a str, u64)]) -> Vec<(&'a str, &'a str)> {
    let common = texts.iter().take_while(|(_, count)| *count >= COMMON).count().min(MOST_COMMON);
    let words: Vec<Word> =
        texts.iter().take(if common == 0 { 0 } else { common + MOST_RARE }).copied().map(Word::new).collect();
    // For each word, the slips from the nearest that is much commoner, and that one's position.
    let mut sources: Vec<Option<(usize, usize)>> = Vec::new();
    for word in &words {
        let commoner = words[..common].iter().enumerate().take_while(|(_, other)| other.count >= COMMON * word.count);
        let sound = commoner.filter(|(position, _)| sources[*position].is_none());
        let nearest = sound.filter_map(|(position, other)| Some((word.slips_from(other)?, position))).min();
        sources.push(nearest.filter(|(_, position)| word.count <= 2 || word.count * 8 <= words[*position].count));
    }
    let sound: Vec<&Word> =
        words[..common].iter().zip(&sources).filter(|(_, source)| source.is_none()).map(|(word, _)| word).collect();
    let has_twin = |word: &Word| sound.iter().any(|other| other.text != word.text && word.slips_from(other) == Some(1));
    let chance = sound.iter().filter(|word| has_twin(word)).count() as f64 / sound.len().max(1) as f64;
    let near_copies = sources.iter().flatten().count();
    let unexplained =
        words.iter().zip(&sources).filter(|(word, source)| word.count < COMMON && source.is_none()).count();
    let is_closed = near_copies >= 3 && near_copies >= unexplained;
    let layouts: HashSet<String> = sound.iter().map(|word| layout(word.text)).collect();
    let is_typo = |word: &Word, slips: usize, right: &Word| {
        let length = right.letters.len();
        match length {
            _ if chance > 0.3 => false,
            ..=1 => false,
            // A code that is built like the others is another code.
            _ if word.text.contains(char::is_numeric)
                && !word.text.contains(' ')
                && layouts.contains(&layout(word.text)) =>
            {
                false
            }
            2 => is_closed && sound.len() <= 4,
            _ if is_closed => true,
            _ if slips > 1 || word.count * 5 > right.count || word.text.contains(char::is_numeric) => false,
            // A word of one or two letters is a grade or a code, as in `Type B`.
            _ if right.word_that_differs_from(word) <= 2 && word.letters.len() == length => false,
            _ if sound.len() + unexplained <= 30 => length >= 4 || word.count * 20 <= right.count,
            _ => length >= 6 && word.count * 8 <= right.count,
        }
    };
    let typo = |(word, source): (&Word<'a>, &Option<(usize, usize)>)| {
        let (slips, position) = (*source)?;
        is_typo(word, slips, &words[position]).then_some((word.text, words[position].text))
    };
    let typos: Vec<_> = words.iter().zip(&sources).filter_map(typo).collect();
    // Among hundreds of names, one is bound to be near another.
    if typos.len() * 200 < unexplained { Vec::new() } else { typos }
}
