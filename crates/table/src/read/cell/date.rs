//! Dates in their usual spellings, with or without a time.

use super::clock::{self, DAY};
use super::text::narrow;
use super::unit::is_among;
use jiff::civil::{Date, ISOWeekDate, Weekday};
use jiff::{Timestamp, tz::Offset};
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

/// Each month's names without their accents. Any three letters or more from the start stand for one.
const MONTHS: [&str; 12] = [
    "january januar janner janvier enero gennaio janeiro januari stycznia styczen января январь ocak",
    "february februar fevrier febrero febbraio fevereiro februari lutego luty февраля февраль subat",
    "march marz maerz mrz mars marzo marco maart mrt marts marca marzec марта mart maret",
    "april avril abril aprile kwietnia kwiecien апреля апрель nisan",
    "may mai mayo maggio maio mei maja мая маи mayıs",
    "june juni juin junio giugno junho czerwca czerwiec июня июнь haziran",
    "july juli juillet julio luglio julho lipca lipiec июля июль temmuz",
    "august aout agosto augustus augusti sierpnia sierpien августа agustos agustus",
    "september septembre septiembre setiembre settembre setembro wrzesnia wrzesien сентября сентябрь eylul",
    "october oktober octobre octubre ottobre outubro pazdziernika октября октябрь ekim",
    "november novembre noviembre novembro listopada ноября ноябрь kasım",
    "december dezember decembre diciembre dicembre dezembro desember grudnia grudzien декабря декабрь aralık",
];
const WEEKDAYS: &str = "monday tuesday wednesday thursday friday saturday sunday montag dienstag \
    mittwoch donnerstag freitag samstag sonntag lundi mardi mercredi jeudi vendredi samedi dimanche \
    lunes martes miercoles jueves viernes sabado domingo lunedi martedi mercoledi giovedi venerdi \
    sabato domenica segunda terca quarta quinta sexta feira maandag dinsdag woensdag donderdag \
    vrijdag zaterdag zondag";
/// Words within a date that say nothing.
const FILLERS: &str =
    "st nd rd th er º of de del at um a kl klo г года r 年 月 日 火 水 木 金 土 년 월 일";

/// The first of the hundred years that two digits stand for, where nothing says otherwise.
pub(crate) const FIRST_YEAR: i16 = 1969;

/// Days since 1970, with the day before the month and with the month before the day.
///
/// A year of two digits is one of the hundred from `first_year`.
pub(super) fn readings(text: &str, first_year: i16) -> [Option<f64>; 2] {
    let text = narrow(text);
    if let Some(days) = counted(&text) {
        return [Some(days); 2];
    } else if !(6..=80).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return [None, None];
    }
    if let Ok(moment) = text.parse::<Timestamp>() {
        return [Some(moment.as_second() as f64 / DAY); 2];
    }
    let text = in_order(&text);
    let (text, offset) = without_zone(&text);
    let timed = text.match_indices([' ', 't', ',', ':', '_']).find_map(|(at, _)| {
        // After a date, `18.30` is a time.
        let time = text[at + 1..].replacen(
            '.',
            ":",
            usize::from(!text.contains(':') && text.len() - at <= 6),
        );
        let seconds = clock::seconds(&time)[0].filter(|seconds| *seconds <= DAY)?;
        Some((dates(&text[..at], first_year)?, seconds.floor()))
    });
    let Some((dates, seconds)) = timed.or_else(|| Some((dates(text, first_year)?, 0.))) else {
        return [None, None];
    };
    dates.map(|date| {
        let midnight = Offset::UTC.to_timestamp(date?.at(0, 0, 0, 0)).ok()?;
        Some((midnight.as_second() as f64 + seconds - offset) / DAY)
    })
}

/// The day that a spreadsheet's serial number stands for, or a Unix time in seconds or milliseconds.
pub(crate) fn counted(text: &str) -> Option<f64> {
    let (digits, number) =
        (text.bytes().take_while(u8::is_ascii_digit).count(), text.parse::<f64>().ok()?);
    let days = match digits {
        5 => number - 25_569.,
        9 | 10 => number / DAY,
        12 | 13 => number / DAY / 1e3,
        _ => return None,
    };
    // From 1980 to 2050.
    (3_652.0..29_220.).contains(&days).then_some(days)
}

/// `text` in lower case, with the whole date first and then any time, written with colons.
fn in_order(text: &str) -> String {
    let text = text.to_lowercase();
    if let Some((day, time)) = text.split_at_checked(8).filter(|(day, _)| compact(day).is_some()) {
        let time = time.trim_start_matches(['t', '_', '-', ' ']);
        if time.len() == 6 && time.bytes().all(|byte| byte.is_ascii_digit()) {
            return format!("{day} {}:{}:{}", &time[..2], &time[2..4], &time[4..]);
        }
    }
    let mut words: Vec<_> = text.split(' ').collect();
    let is_year = |word: &str| word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit());
    match words.iter().position(|word| clock::seconds(word.trim_end_matches(','))[0].is_some()) {
        Some(0) if words[0].contains(':') => {
            let time = 1 + usize::from(words.get(1).is_some_and(|word| is_among(word, "am pm")));
            words.rotate_left(time)
        }
        // C's `Wed Mar 13 12:00:00 2024`.
        Some(time @ 1..) if words.last().is_some_and(|last| is_year(last)) => {
            words[time..].rotate_right(1)
        }
        _ => {}
    }
    words.join(" ").trim_end_matches(',').into()
}

/// How many days the clocks where a date was written are ahead of its value.
pub(crate) fn zone_offset(text: &str) -> f64 {
    without_zone(&in_order(&narrow(text))).1 / DAY
}

/// A date and time without the zone that ends it, and the zone's offset in seconds.
fn without_zone(text: &str) -> (&str, f64) {
    let Some(colon) = text.find(':') else { return (text, 0.) };
    let text = text[colon..].find(['[', '(']).map_or(text, |at| text[..colon + at].trim_end());
    let (text, zone) =
        text.split_at(text[colon..].find(['+', '-']).map_or(text.len(), |at| colon + at));
    let number = zone.replace(':', "").parse::<i16>().ok().map(|number| match zone.len() {
        ..=3 => f64::from(number) * 3600.,
        _ => f64::from(number / 100) * 3600. + f64::from(number % 100) * 60.,
    });
    if number.is_none() && !zone.is_empty() {
        return ("", 0.);
    }
    // A zone's name alone does not say its offset, so the time is taken as it stands.
    let text = text.trim_end().trim_end_matches('z');
    let named = text.rsplit_once(' ').filter(|(_, name)| {
        let letters = (3..=4).contains(&name.len()) && name.bytes().all(|b| b.is_ascii_lowercase());
        letters && (name.ends_with('t') || *name == "utc")
    });
    (named.map_or(text, |(rest, _)| rest), number.unwrap_or(0.))
}

/// Whether `text` is a date such as `20240309` or `20240309183000`.
pub(crate) fn is_compact(text: &str) -> bool {
    let is_digits = matches!(text.len(), 8 | 14) && text.bytes().all(|byte| byte.is_ascii_digit());
    is_digits && readings(text, FIRST_YEAR)[0].is_some()
}

fn compact(text: &str) -> Option<Date> {
    let fits = text.len() == 8 && text.bytes().all(|byte| byte.is_ascii_digit());
    (fits && ("19".."21").contains(&text))
        .then(|| date(&text[..4], &text[4..6], &text[6..], FIRST_YEAR))?
}

/// The date with the day first and with the month first, unless it is neither.
fn dates(text: &str, first_year: i16) -> Option<[Option<Date>; 2]> {
    let date = |year: &str, month: &str, day: &str| date(year, month, day, first_year);
    let text: String = text.nfd().filter(|&c| !is_combining_mark(c)).nfc().collect();
    let mut parts = Vec::new();
    for mut rest in text.split([' ', '-', '/', '.', ',', '(', ')']) {
        while let Some(first) = rest.chars().next() {
            let end = rest.find(|c: char| c.is_ascii_digit() != first.is_ascii_digit());
            let (part, more) = rest.split_at(end.unwrap_or(rest.len()));
            // A letter that comes first makes a code, as in `A-2024-03`.
            if parts.is_empty() || !is_among(part, FILLERS) {
                parts.push(part);
            }
            rest = more;
        }
    }
    // A weekday goes before a whole date. In `mar 5 mars 2024` it could pass for a month.
    let is_weekday =
        |word: &str| word.len() >= 2 && WEEKDAYS.split(' ').any(|day| day.starts_with(word));
    while parts.len() > 3 && is_weekday(parts[0]) {
        parts.remove(0);
    }
    let is_year = |word: &str| word.len() == 4 && word.parse::<u16>().is_ok();
    let is_word = |word: &str| word.starts_with(char::is_alphabetic);
    // `2024.3` and `3,2024` are numbers.
    let is_month = |month: &str| is_word(month) || !text.contains(['.', ',']);
    let only = match parts[..] {
        [digits] => compact(digits),
        [year, "q", quarter] | ["q", quarter, year] | [quarter, "q", year] if is_year(year) => {
            let month = quarter.parse::<u8>().ok().filter(|quarter| (1..=4).contains(quarter))?;
            date(year, &(3 * month - 2).to_string(), "1")
        }
        [year, "w", week] if is_year(year) => {
            let week = ISOWeekDate::new(year.parse().ok()?, week.parse().ok()?, Weekday::Monday);
            week.ok().map(|week| week.date())
        }
        // A month alone stands for its first day.
        [year, month] | [month, year] if is_year(year) && is_month(month) => date(year, month, "1"),
        // Excel's `Mar-24`.
        [month, year] if is_word(month) && text.contains('-') => date(year, month, "1"),
        [year, month, day] if is_year(year) => date(year, month, day),
        [day, month, year] | [month, day, year] if is_word(month) => date(year, month, day),
        [first, second, year] => {
            let both = [date(year, second, first), date(year, first, second)];
            return (both != [None, None]).then_some(both);
        }
        _ => None,
    };
    only.map(|date| [Some(date); 2])
}

fn date(year: &str, month: &str, day: &str, first_year: i16) -> Option<Date> {
    let small =
        |digits: &str| digits.parse::<u8>().ok().filter(|_| digits.len() <= 2).map(|n| n as i8);
    let year = match (year.len(), year.parse::<u16>().ok()? as i16) {
        (4, year) => year,
        (2, year) => first_year + (year - first_year).rem_euclid(100),
        _ => return None,
    };
    Date::new(year, small(month).or_else(|| named_month(month))?, small(day)?).ok()
}

fn named_month(word: &str) -> Option<i8> {
    let fits = |names: &str| {
        word.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(word))
    };
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| fits(names));
    months.next().filter(|_| months.next().is_none()).map(|(month, _)| month)
}
