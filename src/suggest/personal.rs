//! Columns that look personal. None of their values may go into a suite.

use super::column_sample::ColumnSample;
use crate::plan::Type;
use crate::rules::TextFormat;

const WORDS: &str = "email mail phone telephone mobile tel ssn iban passport password secret surname firstname lastname \
    fullname forename username dob birthdate birthday birth born salary street address fname lname nino wage wages income";
const PAIRS: [(&str, &str); 4] = [
    ("first last full given family middle maiden customer patient employee user contact person member", "name"),
    ("card account license licence insurance security tax national", "number no id"),
    ("credit debit", "card"),
    ("annual monthly hourly base gross net", "pay"),
];
/// These make a column about the thing, and no copy of it: `email_status`, `has_phone`.
const ABOUT: &str =
    "has is type kind status verified valid opt consent count domain provider country state city rate place";
/// These hold people where their values look like full names, and else teams or systems.
const ROLES: &str = "by manager owner author agent supervisor assignee approver reviewer driver doctor rep";
const PEOPLE: &str = "customer user person people employee patient member contact client student staff subscriber lead";

/// `nouns` say what a row is.
pub fn mark(columns: &mut [ColumnSample], nouns: &[String]) {
    let formats = [
        TextFormat::Email,
        TextFormat::CreditCard,
        TextFormat::Iban,
        TextFormat::Ip,
        TextFormat::UsSsn,
        TextFormat::Phone,
    ];
    let testers: Vec<_> = formats.into_iter().filter_map(|format| Some((format, format.tester().ok()?))).collect();
    for column in columns.iter_mut() {
        let values: Vec<String> = column.counts.iter().take(200).map(|(value, _)| value.to_string()).collect();
        let has_format = |format: TextFormat, test: &dyn Fn(&str) -> bool| {
            // Any number could be a phone or a Social Security number, and so could a date.
            let is_evident = |text: &str| match format {
                TextFormat::UsSsn => text.contains('-'),
                TextFormat::Phone => {
                    text.starts_with(['+', '('])
                        || text.len() == 12 && text.match_indices('-').map(|(at, _)| at).eq([3, 7])
                }
                _ => true,
            };
            values.iter().filter(|text| is_evident(text) && test(text)).count() * 2 > values.len()
        };
        let is_textual = column.is_discrete() && (column.field.ty == Type::Text || values.len() >= 5);
        let has_full_names = values.iter().filter(|text| is_full_name(text)).count() * 2 > values.len();
        column.is_personal = is_named(column)
            || has_full_names && (column.is_called(ROLES) || column.is_called(PEOPLE)) && !column.is_called(ABOUT)
            || is_textual && testers.iter().any(|(format, test)| has_format(*format, test));
    }
    let are_people = nouns.iter().any(|noun| PEOPLE.split(' ').any(|word| word == noun))
        || columns
            .iter()
            .any(|column| column.is_personal && column.is_called("email ssn dob birth birthdate birthday"));
    columns
        .iter_mut()
        .filter(|column| are_people && column.words == ["name"])
        .for_each(|column| column.is_personal = true);
}

fn is_full_name(text: &str) -> bool {
    let is_name = |word: &str| {
        word.starts_with(char::is_uppercase) && word.chars().all(|own| own.is_alphabetic() || "-'.".contains(own))
    };
    (2..=3).contains(&text.split(' ').count()) && text.split(' ').all(is_name) && text.contains(char::is_lowercase)
}

fn is_named(column: &ColumnSample) -> bool {
    let is_pair = |(first, second): &(&str, &str)| {
        let is_among = |word: &String, words: &str| words.split(' ').any(|own| own == word);
        column.words.windows(2).any(|pair| is_among(&pair[0], first) && is_among(&pair[1], second))
    };
    // A long name is a survey's question.
    (column.is_called(WORDS) || PAIRS.iter().any(is_pair))
        && !column.is_called(ABOUT)
        && column.words.len() <= 5
        && !matches!(column.field.ty, Type::Boolean | Type::Null)
}
