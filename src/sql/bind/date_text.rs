//! Dates to text and back by a format. Both are built from simpler functions, so that every dialect's SQL gives what
//! the engine does, whatever its own parser lets through.

use super::binder::Binder;
use super::conversion::{plain_cast, shaped};
use super::date_format::{Case, DateFormat, Name, Part, Unit};
use super::literal::quoted_text;
use super::meaning::{either, integer, text};
use super::parse::{unsupported, within_limits};
use crate::error::{Result, fail};
use crate::plan::{
    Arithmetic, CastMode, Comparison, DatePart, Expr, Function, MONTHS, Node, Pattern, TimeUnit, Type, Value, WEEKDAYS,
};

fn on_text(function: Function, arguments: Vec<Expr>) -> Expr {
    Expr::call(function, arguments, Type::Text)
}

fn digits(number: Expr, width: usize) -> Expr {
    let plain = plain_cast(number, Type::Text, CastMode::Strict);
    if width > 1 { on_text(Function::PadLeft, vec![plain, integer(width as i64), text("0")]) } else { plain }
}

fn spelled(word: &str, name: Name) -> String {
    let word = if name.is_short { &word[..3] } else { word };
    let word = match name.case {
        Case::Title => word[..1].to_uppercase() + &word[1..],
        Case::Upper => word.to_uppercase(),
        Case::Lower => word.to_owned(),
    };
    if name.is_padded { format!("{word:9}") } else { word }
}

/// The word that has this number, from 1.
pub fn named(number: Expr, words: &[&str], name: Name) -> Expr {
    let branch =
        |(own, word): (i64, &&str)| (number.clone().having_value(Value::Integer(own)), text(spelled(word, name)));
    let branches = (1..).zip(words).map(branch).collect();
    Expr::new(Node::Case { branches, otherwise: Box::new(Expr::null(Type::Text)) }, Type::Text)
}

/// What the part at this position matches.
fn shape(format: &DateFormat, index: usize) -> String {
    let words = |words: &[&str], name: Name| {
        let word = |word: &&str| if name.is_short { word[..3].to_owned() } else { (*word).to_owned() };
        words.iter().map(word).collect::<Vec<_>>().join("|")
    };
    match format.parts[index] {
        Part::Literal(' ') if !format.is_exact => " +".to_owned(),
        Part::Literal(character) => regex::escape(&character.to_string()),
        Part::Number(unit, is_padded) => {
            let runs_on = matches!(format.parts.get(index + 1), Some(Part::Number(..)));
            let is_full = runs_on || format.is_exact && is_padded;
            let optional = if is_full { "" } else { "?" };
            match unit {
                Unit::Hour => format!(r"2[0-3]|[01]{optional}\d"),
                Unit::ClockHour => format!("1[0-2]|0{optional}[1-9]"),
                Unit::Month => format!("1[0-2]|0{optional}[1-9]"),
                _ => format!(r"\d{{{},{}}}", if is_full { unit.width() } else { 1 }, unit.width()),
            }
        }
        Part::Fraction(count) => format!(r"\d{{1,{}}}", if format.is_exact { count } else { 9 }),
        Part::MonthName(name) => words(&MONTHS, name),
        Part::WeekdayName(name) => words(&WEEKDAYS, name),
        Part::Meridiem(_) => "[ap]m".to_owned(),
        Part::Offset => r"Z|[+-]\d\d(?::?\d\d)?".to_owned(),
    }
}

/// The pattern of the whole format, in which the part at `wanted` is the one group.
fn pattern(format: &DateFormat, wanted: Option<usize>) -> Result<Pattern> {
    let part = |index| format!("({}{})", if wanted == Some(index) { "" } else { "?:" }, shape(format, index));
    let spaces = if format.is_exact { "" } else { " *" };
    let pattern =
        Pattern::new(&format!("{spaces}{}{spaces}", String::from_iter((0..format.parts.len()).map(part))), true, true)?;
    if wanted.is_some() { pattern.capturing(1) } else { Ok(pattern) }
}

impl Binder<'_> {
    pub(super) fn formatted(&self, moment: Expr, format: &Expr, prefers_java: bool) -> Result<Expr> {
        let format = DateFormat::read(quoted_text(format, "the format")?, self.dialect(), prefers_java)?;
        let timestamp = moment.clone().widened(Type::Timestamp);
        let part = |part| {
            let of_clock = matches!(part, DatePart::Hour | DatePart::Minute | DatePart::Second);
            Expr::call(
                Function::Extract(part),
                vec![if of_clock { timestamp.clone() } else { moment.clone() }],
                Type::Integer,
            )
        };
        let remainder = |number, by| self.arithmetic(number, Arithmetic::Remainder, integer(by));
        let plus = |number, more| self.arithmetic(number, Arithmetic::Add, integer(more));
        // The first piece makes the whole NULL with the moment, whatever the format.
        let mut pieces = vec![text("").only_where(Some(moment.clone().null_test().negated()))];
        if format.parts.iter().any(|part| matches!(part, Part::Number(..))) {
            pieces.clear();
        }
        for each in &format.parts {
            pieces.push(match *each {
                Part::Literal(character) => text(character),
                Part::Number(unit, is_padded) => {
                    let number = match unit {
                        Unit::Year => part(DatePart::Year),
                        Unit::ShortYear => remainder(part(DatePart::Year), 100)?,
                        Unit::Quarter => part(DatePart::Quarter),
                        Unit::Month => part(DatePart::Month),
                        Unit::IsoWeek => part(DatePart::Week),
                        Unit::Day => part(DatePart::Day),
                        Unit::DayOfYear => part(DatePart::DayOfYear),
                        Unit::Hour => part(DatePart::Hour),
                        Unit::ClockHour => plus(remainder(plus(part(DatePart::Hour), 11)?, 12)?, 1)?,
                        Unit::Minute => part(DatePart::Minute),
                        Unit::Second => part(DatePart::Second),
                    };
                    digits(number, if is_padded { unit.width() } else { 1 })
                }
                Part::Fraction(count) => {
                    let nine = on_text(
                        Function::Concat,
                        vec![digits(self.past(TimeUnit::Second, timestamp.clone())?, 6), text("000")],
                    );
                    on_text(Function::Left, vec![nine, integer(count.into())])
                }
                Part::MonthName(name) => named(part(DatePart::Month), &MONTHS, name),
                Part::WeekdayName(name) => named(part(DatePart::IsoDayOfWeek), &WEEKDAYS, name),
                Part::Meridiem(is_upper) => {
                    let [early, late] = if is_upper { ["AM", "PM"] } else { ["am", "pm"] };
                    either(part(DatePart::Hour).compare(Comparison::Less, integer(12)), text(early), text(late))
                }
                Part::Offset => return Err(unsupported("writing a zone's offset")),
            });
        }
        within_limits(if pieces.len() == 1 { pieces.remove(0) } else { on_text(Function::Concat, pieces) })
    }

    /// Rewrites the text year first, and casts that.
    pub(super) fn parsed(&mut self, value: Expr, typed: &Expr, ty: Type, lenient: bool) -> Result<Expr> {
        let typed = quoted_text(typed, "the format")?;
        let format = DateFormat::read(typed, self.dialect(), false)?;
        if value.ty.is_temporal() {
            self.require_written_as(&value, &format, typed)?;
            return self.converted(value, ty, crate::plan::Width::Full, lenient);
        }
        let subject = self.as_text(value)?;
        let find = |wanted: &dyn Fn(&Part) -> bool| -> Result<Option<Expr>> {
            let mut found = (0..format.parts.len()).filter(|index| wanted(&format.parts[*index]));
            let first = found.next().map(|index| pattern(&format, Some(index))).transpose()?;
            if found.next().is_some() {
                fail!("the date format '{typed}' has one part twice", help = "minutes are MI, %M or mm, by dialect");
            }
            Ok(first.map(|pattern| on_text(Function::RegexExtract(pattern), vec![subject.clone()])))
        };
        let number = |unit: Unit| find(&|part| matches!(part, Part::Number(own, _) if *own == unit));
        let whole = |digits: Expr| plain_cast(digits, Type::Integer, CastMode::Try);
        let padded = |digits: Expr, width| on_text(Function::PadLeft, vec![digits, integer(width), text("0")]);
        let lower = |word: Expr| on_text(Function::Lower, vec![word]);
        if number(Unit::Quarter)?.or(number(Unit::IsoWeek)?).or(number(Unit::DayOfYear)?).is_some() {
            return Err(unsupported("reading a quarter, a week or a day of the year"));
        }
        let year = match (number(Unit::Year)?, number(Unit::ShortYear)?) {
            (Some(year), _) => padded(year, 4),
            (None, Some(short)) => {
                let is_recent = whole(short.clone()).compare(Comparison::Less, integer(format.pivot.into()));
                on_text(Function::Concat, vec![either(is_recent, text("20"), text("19")), padded(short, 2)])
            }
            (None, None) => fail!("the date format '{typed}' has no year, and engines differ on the one to assume"),
        };
        let month = match find(&|part| matches!(part, Part::MonthName(_)))? {
            Some(name) => {
                // Each month's first three letters start at four times its number.
                let starts = MONTHS.iter().fold("  ".to_owned(), |all, month| format!("{all} {}", &month[..3]));
                let start = on_text(Function::Left, vec![lower(name), integer(3)]);
                let place = Expr::call(Function::Position, vec![text(starts), start], Type::Integer);
                digits(Expr::call(Function::Quotient, vec![place, integer(4)], Type::Integer), 1)
            }
            None => number(Unit::Month)?.unwrap_or(text("1")),
        };
        let mut pieces = vec![year, text("-"), month, text("-"), number(Unit::Day)?.unwrap_or(text("1"))];
        let hour = match (
            number(Unit::Hour)?.or(number(Unit::ClockHour)?),
            find(&|part| matches!(part, Part::Meridiem(_)))?,
        ) {
            (Some(hour), Some(half)) => {
                let added = either(lower(half).having_value(Value::Text("pm".to_owned())), integer(12), integer(0));
                Some(digits(
                    self.arithmetic(
                        self.arithmetic(whole(hour), Arithmetic::Remainder, integer(12))?,
                        Arithmetic::Add,
                        added,
                    )?,
                    1,
                ))
            }
            (hour, _) => hour,
        };
        let has_clock = hour.is_some();
        if let Some(hour) = hour {
            let [minute, second] = [number(Unit::Minute)?, number(Unit::Second)?]
                .map(|part| part.map_or(text("00"), |part| padded(part, 2)));
            pieces.extend([text(" "), hour, text(":"), minute, text(":"), second]);
            let fraction = find(&|part| matches!(part, Part::Fraction(_)))?;
            pieces.extend(
                fraction
                    .into_iter()
                    .flat_map(|fraction| [text("."), on_text(Function::Left, vec![fraction, integer(6)])]),
            );
        }
        let year_first =
            shaped(&subject, pattern(&format, None)?, on_text(Function::Concat, pieces), (!lenient).then_some(typed));
        let mode = if lenient { CastMode::Try } else { CastMode::Strict };
        let mut moment = plain_cast(year_first, if has_clock { Type::Timestamp } else { Type::Date }, mode);
        if let Some(offset) = find(&|part| *part == Part::Offset)? {
            let compact = on_text(Function::Replace, vec![offset.clone(), text(":"), text("")]);
            let piece = |start| {
                let digits = on_text(Function::Substring, vec![compact.clone(), integer(start), integer(2)]);
                Expr::call(Function::Coalesce, vec![whole(digits), integer(0)], Type::Integer)
            };
            let minutes = self.arithmetic(
                self.arithmetic(piece(2), Arithmetic::Multiply, integer(60))?,
                Arithmetic::Add,
                piece(4),
            )?;
            let is_west = Expr::call(Function::StartsWith, vec![offset, text("-")], Type::Boolean);
            let shift = self.arithmetic(minutes, Arithmetic::Multiply, either(is_west, integer(1), integer(-1)))?;
            moment = self.date_add(moment, TimeUnit::Minute, shift)?;
        }
        within_limits(if moment.ty == ty { moment } else { plain_cast(moment, ty, CastMode::Strict) })
    }

    /// A file's column may have been read as dates already. That stands only if its text is in this format.
    fn require_written_as(&self, dates: &Expr, format: &DateFormat, typed: &str) -> Result<()> {
        let (shape, mut fitting, mut is_uniform) = (pattern(format, None)?, 0u64, true);
        if let Some((table, Expr { node: Node::Column(column), .. })) = self.over_one_table(dates) {
            let read = table.inspector.each_spelling(&column.name, &mut |text| {
                fitting += 1;
                is_uniform = text.is_empty() || shape.regex().is_match(text);
                is_uniform
            });
            match read {
                Err(error) if error.is_cancelled() => return Err(error),
                read => is_uniform &= read.is_ok(),
            }
        }
        // Year first, both orders of day and month could fit, and the reader knows only one.
        let position =
            |wanted| format.parts.iter().position(|part| matches!(part, Part::Number(unit, _) if *unit == wanted));
        let is_odd = position(Unit::Year) == Some(0)
            && position(Unit::Day).zip(position(Unit::Month)).is_some_and(|(day, month)| day < month);
        if fitting == 0 || !is_uniform || is_odd || position(Unit::ShortYear).is_some() {
            fail!(
                "this is a {} already, and not text in the format '{typed}'",
                dates.ty,
                help = "drop the conversion, or make the column text in read.types"
            );
        }
        Ok(())
    }
}
