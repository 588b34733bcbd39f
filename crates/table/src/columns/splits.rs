//! The columns by which new rows may differ from the table's: times, and customers or the like.

use super::cells::Cells;
use super::frame::Frame;
use super::infer::{IDS, SERIALS, ends_in_id};
use super::roles::Positions;
use super::target::Target;
use crate::read::cell::text::name_words;
use crate::read::cell::unit::is_among;
use crate::read::cell::{Scale, excerpt};
use tealight_core::Result;
use tealight_core::internal::bail;

/// What a table may have several rows about.
const SOURCES: &str = "customer client patient subject participant person user member account household \
    student employee driver player speaker author device sensor machine engine vehicle animal store shop \
    site station school hospital company firm name kunde cliente paciente usuario utilisateur";
/// Each column that is tried costs some networks.
const MOST_TRIED: usize = 3;
/// With fewer different values, a column cannot be parted into old and new.
const LEAST_VALUES: usize = 5;
/// How many columns are searched for those that say the same of each row of a group.
const MOST_COMPARED: usize = 50;

/// A column's name, and each row's group. A row without one is a group of its own.
#[derive(Debug)]
pub(crate) struct Groups(pub String, pub Vec<u32>);

/// A column's name, and each row's time, or NaN.
#[derive(Debug)]
pub(crate) struct Times(pub String, pub Vec<f64>);

#[derive(Debug)]
pub(crate) struct Splits {
    /// Those that the user named.
    pub groups: Option<Groups>,
    pub times: Option<Times>,
    /// Those that look the part, where the user named none.
    pub likely_groups: Vec<Groups>,
    pub likely_times: Vec<Times>,
}

impl Splits {
    pub(super) fn new(frame: &Frame, positions: &Positions, target: &Target) -> Result<Self> {
        let name = |at: usize| excerpt(&frame.columns[at].name).to_owned();
        let groups = |at: usize| {
            let groups = frame.categories(at);
            let own = |(row, &place): (usize, &u32)| match groups.keys[place as usize].is_empty() {
                true => (groups.keys.len() + row) as u32,
                false => place,
            };
            Groups(name(at), groups.rows.iter().enumerate().map(own).collect())
        };
        let times = |at: usize| {
            frame
                .quantities(at, frame.scale(at).unwrap_or(Scale::Date), "")
                .map(|times| Times(name(at), times.rows))
        };
        let given = positions.time.map(times).transpose()?;
        if let Some(Times(name, times)) = &given
            && let Some(row) = target.known_rows().into_iter().find(|&row| times[row].is_nan())
        {
            bail!(
                "{}, line {}, column {name:?}: the time is missing, so --time cannot place the row; fill it in or remove the row",
                frame.name,
                frame.lines[row]
            )
        }
        let others = (0..frame.columns.len()).filter(|&at| {
            ![Some(positions.target), positions.group, positions.time].contains(&Some(at))
                && frame.columns[at].texts().nth(LEAST_VALUES - 1).is_some()
        });
        let dates = others
            .clone()
            .filter(|&at| positions.time.is_none() && frame.scale(at) == Some(Scale::Date));
        let mut sources: Vec<_> =
            others.filter(|&at| positions.group.is_none() && holds_sources(frame, at)).collect();
        sources.sort_by_key(|&at| !is_named(&frame.columns[at].name));
        Ok(Self {
            groups: positions.group.map(groups),
            times: given,
            likely_groups: sources.into_iter().take(MOST_TRIED).map(groups).collect(),
            // A column that is left out need not be readable.
            likely_times: dates.filter_map(|at| times(at).ok()).take(MOST_TRIED).collect(),
        })
    }
}

fn is_named(name: &str) -> bool {
    match &name_words(name)[..] {
        [.., before, last] if is_among(last, SERIALS) || last == "code" => {
            is_among(before, SOURCES)
        }
        [first, ..] if is_among(first, IDS) => true,
        [.., last] => is_among(last, SOURCES) || is_among(last, IDS) || ends_in_id(last),
        [] => false,
    }
}

/// Whether a column looks like customers, patients or devices that each have several rows: by its
/// name, by values that are many or like `C0042`, or by other columns that describe each of them.
fn holds_sources(frame: &Frame, position: usize) -> bool {
    let cells = &frame.columns[position];
    let counts = || cells.counts().map(|(_, count)| count);
    let (values, rows, largest) =
        (counts().count(), counts().sum::<usize>(), counts().max().unwrap_or(0));
    let is_text = frame.scale(position).is_none();
    if 10 * values > 7 * rows
        || 2 * largest > rows
        || !is_text && (frame.scale(position) != Some(Scale::Number) || !cells.are_digits())
    {
        return false;
    }
    let is_code = |text: &str| {
        text.contains(|c: char| c.is_ascii_digit()) && text.starts_with(char::is_alphabetic)
    };
    let described = || {
        let others = frame.columns.iter().enumerate().take(MOST_COMPARED);
        others.filter(|&(at, other)| at != position && describes(other, cells)).count()
    };
    is_named(&cells.name)
        || is_text
            && (values >= 10 && cells.texts().all(is_code) || values >= 50 && 10 * largest < rows)
        || values >= 20 && rows >= 3 * values && described() >= 2
}

/// Whether `other` varies, but not among the rows that share a value of `cells`.
fn describes(other: &Cells, cells: &Cells) -> bool {
    let mut seen = vec![None; cells.texts.len()];
    other.texts().nth(2).is_some()
        && cells
            .rows
            .iter()
            .zip(&other.rows)
            .all(|(&own, its)| *seen[own as usize].get_or_insert(its) == its)
}
