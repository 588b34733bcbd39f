//! Dates in their usual spellings, with or without a time.

use jiff::civil::{Date, Time};
use jiff::{Timestamp, tz::Offset};

const EITHER_WAY: [&str; 7] =
    ["%Y %m %d", "%Y %b %d", "%Y %B %d", "%d %b %Y", "%d %B %Y", "%b %d %Y", "%B %d %Y"];
const TIMES: [&str; 4] = ["%H:%M:%S%.f", "%H:%M", "%I:%M:%S %p", "%I:%M %p"];
const WEEKDAYS: [&str; 7] = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/// Days since 1970, with the day before the month and with the month before the day.
pub(super) fn readings(text: &str) -> [Option<f64>; 2] {
    if !(6..=50).contains(&text.len()) || !text.bytes().any(|byte| byte.is_ascii_digit()) {
        return [None, None];
    }
    let days = |moment: Timestamp| moment.as_second() as f64 / 86_400.;
    if let Ok(moment) = text.parse() {
        return [Some(days(moment)); 2];
    }
    let Some((date, time)) = split_time(text) else { return [None, None] };
    dates(date).map(|date| Offset::UTC.to_timestamp(date?.to_datetime(time)).ok().map(days))
}

fn split_time(text: &str) -> Option<(&str, Time)> {
    let Some(colon) = text.find(':') else { return Some((text, Time::midnight())) };
    let date = text[..colon].trim_end_matches(|c: char| c.is_ascii_digit());
    let time = text[date.len()..].trim_end_matches(" UTC");
    let time = TIMES.iter().find_map(|format| Time::strptime(format, time).ok())?;
    Some((date.trim_end_matches(['T', ' ', ',']), time))
}

fn dates(text: &str) -> [Option<Date>; 2] {
    let text = text.to_lowercase();
    let words = text.split([' ', '-', '/', '.', ',']).filter(|word| !word.is_empty());
    let mut words: Vec<_> = words
        .skip_while(|word| WEEKDAYS.iter().any(|day| word.starts_with(day)))
        .map(|word| if word == "sept" { "sep" } else { without_ordinal(word) })
        .collect();
    // A month alone stands for its first day.
    match words[..] {
        [year, _] if is_year(year) && !text.contains(['.', ',', ' ']) => words.push("1"),
        [_, year] if is_year(year) && !text.contains(['.', ',']) => {
            words = vec![year, words[0], "1"]
        }
        _ => {}
    }
    let [first, _, last] = words[..] else { return [None, None] };
    let (year_first, text) = (is_year(first), words.join(" "));
    let parse = |format: &str| match (format.starts_with("%Y"), last.len()) {
        (true, _) if year_first => Date::strptime(format, &text).ok(),
        (false, 4) => Date::strptime(format, &text).ok(),
        (false, 2) => Date::strptime(format.replace("%Y", "%y"), &text).ok(),
        _ => None,
    };
    match EITHER_WAY.into_iter().find_map(parse) {
        Some(date) => [Some(date); 2],
        None => ["%d %m %Y", "%m %d %Y"].map(parse),
    }
}

fn is_year(word: &str) -> bool {
    word.len() == 4 && word.bytes().all(|byte| byte.is_ascii_digit())
}

/// `3rd` is `3`.
fn without_ordinal(word: &str) -> &str {
    let number = ["st", "nd", "rd", "th"].iter().find_map(|ending| word.strip_suffix(ending));
    number.filter(|number| number.parse::<u8>().is_ok()).unwrap_or(word)
}
