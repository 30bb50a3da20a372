//! What each format accepts, as a whole value and inside other text.

use super::codes::{COUNTRIES, CURRENCIES, iban_shapes, ibans_by_length};
use crate::error::{Result, fail};
use crate::plan::{Expr, Function, Node, Pattern, Type, Validator};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextFormat {
    Email,
    Url,
    Uuid,
    Ip,
    Phone,
    UsSsn,
    CreditCard,
    Iban,
    CountryCode,
    CurrencyCode,
    Integer,
    Number,
    Date,
    Timestamp,
    Json,
}

/// Letters and digits, with the letters of European alphabets.
const LETTERS: &str = r"A-Za-z0-9\x{C0}-\x{52F}";
const OCTET: &str = "(?:25[0-5]|2[0-4][0-9]|1[0-9][0-9]|[1-9]?[0-9])";
const HEXTET: &str = "[0-9A-Fa-f]{1,4}";
const DATE: &str = "(?:[0-9]{4}-(?:(?:0[1-9]|1[0-2])-(?:0[1-9]|1[0-9]|2[0-8])|(?:0[13-9]|1[0-2])-(?:29|30)|(?:0[13578]|1[02])-31)|\
    (?:[0-9]{2}(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)";
const CLOCK: &str = r"(?:[01][0-9]|2[0-3]):[0-5][0-9](?::[0-5][0-9](?:\.[0-9]+)?)?(?: ?(?:Z|UTC|[+-](?:0[0-9]|1[0-4])(?::?[0-5][0-9])?))?";
/// An area, a group and a serial number, none of them all zeros.
const SSN: [&str; 3] = [
    "(?:00[1-9]|0[1-9][0-9]|[1-578][0-9]{2}|6[0-57-9][0-9]|66[0-57-9])",
    "(?:0[1-9]|[1-9][0-9])",
    "(?:000[1-9]|00[1-9][0-9]|0[1-9][0-9]{2}|[1-9][0-9]{3})",
];
/// In a run of more than four groups of digits, the first finds the first four and the second the last four.
const CARDS_IN_TEXT: [&str; 2] = [
    r"[2-6][0-9]{3}(?:[ -][0-9]{4}){3}|3[0-9]{3}[ -][0-9]{6}[ -][0-9]{4,5}|\b[2-6][0-9]{12,18}\b",
    "[2-6][0-9]{3}(?:[ -][0-9]{4}){3}(?:$|[^0-9 -]|[ -](?:$|[^0-9]))",
];

impl TextFormat {
    pub const NAMED: [(&str, Self); 15] = [
        ("email", Self::Email),
        ("url", Self::Url),
        ("uuid", Self::Uuid),
        ("ip", Self::Ip),
        ("phone", Self::Phone),
        ("us_ssn", Self::UsSsn),
        ("credit_card", Self::CreditCard),
        ("iban", Self::Iban),
        ("country_code", Self::CountryCode),
        ("currency_code", Self::CurrencyCode),
        ("integer", Self::Integer),
        ("number", Self::Number),
        ("date", Self::Date),
        ("timestamp", Self::Timestamp),
        ("json", Self::Json),
    ];

    pub fn name(self) -> &'static str {
        Self::NAMED[self as usize].0
    }

    pub fn noun(self) -> &'static str {
        match self {
            Self::Email => "an email address",
            Self::Url => "a URL",
            Self::Uuid => "a UUID",
            Self::Ip => "an IP address",
            Self::Phone => "a phone number",
            Self::UsSsn => "a US Social Security number",
            Self::CreditCard => "a card number",
            Self::Iban => "an IBAN",
            Self::CountryCode => "a country code",
            Self::CurrencyCode => "a currency code",
            Self::Integer => "an integer",
            Self::Number => "a number",
            Self::Date => "a date as YYYY-MM-DD",
            Self::Timestamp => "a timestamp as YYYY-MM-DD hh:mm:ss",
            Self::Json => "JSON",
        }
    }

    fn definition(self) -> Result<String, Validator> {
        Ok(match self {
            Self::Email => {
                let (word, label) =
                    (format!("[{LETTERS}!#$%&'*+/=?^_|~-]+"), format!("[{LETTERS}]+(?:-+[{LETTERS}]+)*"));
                format!(r"{word}(?:\.{word})*@(?:{label}\.)+[A-Za-z\x{{C0}}-\x{{52F}}][{LETTERS}-]*[{LETTERS}]")
            }
            Self::Url => {
                let host = format!(r"(?:[{LETTERS}_-]+(?:\.[{LETTERS}_-]+)*\.?|\[[0-9A-Fa-f:.]+\])");
                format!(r"[A-Za-z][A-Za-z0-9+.-]*://(?:[^\s/?#@]+@)?{host}(?::[0-9]{{1,5}})?(?:[/?#]\S*)?")
            }
            Self::Uuid => "[0-9A-Fa-f]{8}(?:-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}".to_owned(),
            Self::Ip => format!("{}|{}|::", ipv4(), ipv6()),
            Self::Phone => {
                let (gap, area) = ("[ ./-]?", r"\([0-9]{1,5}\)");
                let plain = format!("[0-9](?:{gap}[0-9]){{6,14}}");
                let bracketed = format!("(?:[0-9]{{1,3}}{gap})?{area}(?:{gap}[0-9]){{5,12}}");
                format!(r"\+?(?:{plain}|{bracketed})(?: ?(?:x|ext\.?) ?[0-9]{{1,6}})?")
            }
            Self::UsSsn => ["-", " ", ""].map(|gap| SSN.join(gap)).join("|"),
            Self::CountryCode => COUNTRIES.to_owned(),
            Self::CurrencyCode => CURRENCIES.to_owned(),
            Self::Integer => "[+-]?[0-9]+".to_owned(),
            Self::Number => r"[+-]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?".to_owned(),
            Self::Date => DATE.to_owned(),
            Self::Timestamp => format!("{DATE}[T ]{CLOCK}"),
            Self::CreditCard => return Err(Validator::Card),
            Self::Iban => return Err(Validator::Iban),
            Self::Json => return Err(Validator::Json),
        })
    }

    /// Other things that its pattern takes: for a phone number, a float that it became, a date or an IP address.
    fn lookalikes(self) -> Result<Option<Pattern>> {
        let others = || {
            let date_last = r"[0-3]?[0-9][./-][0-3]?[0-9][./-](?:19|20)[0-9]{2}";
            format!(r"\+?[0-9]+\.0|{DATE}|{date_last}|(?:10|1[0-9]{{2}})(?:\.[12]?[0-9]{{1,2}}){{3}}")
        };
        (self == Self::Phone).then(|| Pattern::new(&others(), true, false)).transpose()
    }

    /// What a whole value matches, unless the format needs more than a pattern.
    pub fn pattern(self) -> Option<String> {
        self.definition().ok().map(|pattern| format!("^(?:{pattern})$"))
    }

    /// The test of [`TextFormat::is`], for text that is at hand.
    pub fn tester(self) -> Result<impl Fn(&str) -> bool> {
        let (shape, validator, lookalikes) = (self.shape()?, self.definition().err(), self.lookalikes()?);
        Ok(move |text: &str| {
            validator.is_none_or(|validator| validator.accepts(text))
                && shape.as_ref().is_none_or(|shape| shape.regex().is_match(text))
                && !lookalikes.iter().any(|own| own.regex().is_match(text))
        })
    }

    /// Holds where the whole text has the format.
    pub fn is(self, text: Expr) -> Result<Expr> {
        let matches = |pattern| Expr::boolean(Node::Matches(Box::new(text.clone()), pattern));
        let is_valid = |validator| Expr::call(Function::IsValid(validator), vec![text.clone()], Type::Boolean);
        let is_other = self.lookalikes()?.map(|others| matches(others).negated());
        let tests = [self.shape()?.map(matches), self.definition().err().map(is_valid), is_other];
        Ok(Expr::all(tests.into_iter().flatten()))
    }

    /// What a whole text must match, besides what its validator asks.
    fn shape(self) -> Result<Option<Pattern>> {
        let pattern = if self == Self::Iban { Some(iban_shapes()) } else { self.definition().ok() };
        pattern.map(|pattern| Pattern::new(&pattern, true, false)).transpose()
    }

    /// Holds where part of the text has it. A bare run of digits is not taken for a phone or Social Security number.
    pub fn is_in(self, text: Expr) -> Result<Expr> {
        let valid = |validator, candidates: &str| {
            let function = Function::ContainsValid(validator, Pattern::new(candidates, false, false)?);
            Result::<_>::Ok(Expr::call(function, vec![text.clone()], Type::Boolean))
        };
        let apart = |pattern: &str, edge: &str| format!("(?:^|[^{edge}])(?:{pattern})(?:$|[^{edge}])");
        let pattern = match (self, self.definition()) {
            (_, Err(Validator::Card)) => {
                let [first, last] = CARDS_IN_TEXT.map(|candidates| valid(Validator::Card, candidates));
                return Ok(Expr::any([first?, last?]));
            }
            (_, Err(Validator::Iban)) => return valid(Validator::Iban, &ibans_by_length()),
            (_, Err(Validator::Json)) => {
                fail!("any number is JSON, so it is not looked for inside text", help = "use `is: json`")
            }
            (Self::Email | Self::Url | Self::Uuid, Ok(pattern)) => pattern,
            (Self::Ip, _) => {
                let ipv4 = format!(r"(?:^|[^0-9.]|(?:^|[^0-9])\.){}(?:$|[^0-9.]|\.(?:$|[^0-9]))", ipv4());
                format!("{ipv4}|{}", apart(&ipv6(), "0-9A-Za-z:"))
            }
            (Self::Phone, _) => {
                let international = r"\+[0-9](?:[ ./()-]{0,2}[0-9]){7,14}";
                let national = r"(?:\([0-9]{3}\) ?|[0-9]{3}[ .-])[0-9]{3}[ .-][0-9]{4}|0[1-9][0-9]{0,3}(?:[ /-][0-9]{3,4} ?[0-9]{3,5}|(?:[ .][0-9]{2}){4})";
                // Britain, Japan and Australia; Switzerland; an area in brackets; and mobiles in China and India.
                let others = [
                    "0[1-9][0-9]{0,2}[ .-][0-9]{3,4}[ .-][0-9]{3,4}",
                    "0[1-9][0-9] [0-9]{3} [0-9]{2} [0-9]{2}",
                    r"\([0-9]{2,3}\) ?[0-9]{3,5}[ .-]?[0-9]{4}",
                    "1[3-9][0-9][ -][0-9]{4}[ -][0-9]{4}",
                    "[6-9][0-9]{4} [0-9]{5}",
                ];
                apart(&format!("{international}|{national}|{}", others.join("|")), "0-9")
            }
            (Self::UsSsn, _) => apart(&["-", " "].map(|gap| SSN.join(gap)).join("|"), "0-9"),
            (Self::CountryCode | Self::CurrencyCode, Ok(pattern)) => apart(&pattern, "A-Za-z"),
            (_, Ok(pattern)) => apart(&pattern, "0-9"),
        };
        Ok(Expr::boolean(Node::Matches(Box::new(text), Pattern::new(&pattern, false, false)?)))
    }
}

fn ipv4() -> String {
    format!(r"{OCTET}(?:\.{OCTET}){{3}}")
}

/// All but `::` alone.
fn ipv6() -> String {
    let mut forms =
        vec![format!("(?:{HEXTET}:){{7}}{HEXTET}"), format!("(?:{HEXTET}:){{1,7}}:"), format!(":(?::{HEXTET}){{1,7}}")];
    forms.extend((1..=6).map(|before| format!("(?:{HEXTET}:){{{before}}}(?::{HEXTET}){{1,{}}}", 7 - before)));
    forms.push(format!("(?:(?:{HEXTET}:){{6}}|::(?:{HEXTET}:){{0,5}}|(?:{HEXTET}:){{1,5}}:){}", ipv4()));
    forms.join("|")
}
