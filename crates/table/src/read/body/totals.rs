//! Rows that sum up others: at a table's foot or head, or after each of its sections.

use crate::read::cell::unit::is_among;
use crate::read::cell::{Scale, fold};
use crate::read::records::Row;
use std::collections::HashSet;
use std::ops::Range;
use std::sync::LazyLock;

const SUMS: &str = "total totals totale totales totaal totalt subtotal sub-total subtotaal sous-total \
    sum sums summe zwischensumme summa suma somme somma soma gesamt gesamtsumme gesamtergebnis insgesamt \
    razem toplam celkem итого всего 合計 合计 总计 総計 小計 小计 합계 소계";
const MEANS: &str = "average mean mittelwert durchschnitt moyenne promedio";
/// Words that mean a total only if the numbers bear them out.
const HINTS: &str = "all overall alle ergebnis ensemble 集計 汇总";
static WORDS: LazyLock<[HashSet<&str>; 3]> =
    LazyLock::new(|| [SUMS, MEANS, HINTS].map(|list| list.split(' ').collect()));

/// A row's first text, if it has a word for a total.
struct Label {
    column: usize,
    word: &'static str,
    is_mean: bool,
    /// Whether it is that word and no more.
    is_alone: bool,
    /// The `North` of `North Total`, folded.
    section: String,
}

impl Label {
    fn of(row: &Row) -> Option<Self> {
        let mut texts =
            row.cells.iter().enumerate().filter(|(_, cell)| cell.contains(char::is_alphabetic));
        let mut next = || texts.next().and_then(|(column, text)| Self::read(column, text));
        // A section's name may stand in the cell before the word.
        next().or_else(|| next().filter(|label| !label.is_mean))
    }

    fn read(column: usize, text: &str) -> Option<Self> {
        let folded = fold(Some(text).filter(|text| text.len() < 80)?.trim_matches([':', '*', ' ']));
        let (first, after) = folded.split_once(' ').unwrap_or((&folded, ""));
        let (before, last) = folded.rsplit_once(' ').unwrap_or(("", &folded));
        [(last, before), (first, after)].into_iter().find_map(|(word, rest)| {
            let word = word.trim_end_matches([':', ',']);
            let (list, &word) =
                (0..).zip(&*WORDS).find_map(|(list, words)| Some((list, words.get(word)?)))?;
            let is_alone =
                list < 2 && (rest.is_empty() || is_among(rest, "grand general général sub"));
            Some(Self { column, word, is_mean: list == 1, is_alone, section: rest.into() })
        })
    }
}

pub(crate) fn is_label(text: &str) -> bool {
    Label::read(0, text).is_some_and(|label| label.is_alone)
}

pub(super) fn is_labelled(row: &Row) -> bool {
    Label::of(row).is_some_and(|label| label.is_alone)
}

/// A cell's number with a decimal point, and with a decimal comma.
type Amount = Option<[f64; 2]>;

/// Some of a column's numbers.
#[derive(Clone, Default)]
struct Sum {
    total: [f64; 2],
    largest: [f64; 2],
    count: usize,
    /// Those that are not zero.
    terms: usize,
}

impl Sum {
    fn add(&mut self, amount: [f64; 2]) {
        for (at, value) in amount.into_iter().enumerate() {
            self.total[at] += value;
            self.largest[at] = self.largest[at].max(value.abs());
        }
        self.count += 1;
        self.terms += usize::from(amount[0] != 0.);
    }

    /// How many terms make up `amount`, or 0 if it is not their sum, or their mean.
    fn terms_of(&self, amount: [f64; 2], is_mean: bool) -> usize {
        let fits = |at: usize| {
            let (own, largest) = (amount[at], self.largest[at]);
            let expected = self.total[at] / if is_mean { self.count as f64 } else { 1. };
            // The terms may have been rounded after they were added.
            (expected - own).abs() <= 1e-3 * own.abs()
                && if is_mean {
                    own.fract() != 0. && own.abs() < largest
                } else {
                    own.abs() > largest
                }
        };
        if fits(0) || fits(1) { self.terms } else { 0 }
    }
}

/// The sums of the rows so far, by which a total is known.
#[derive(Default)]
pub(super) struct Totals {
    /// For each column: over all the rows, all but the first, and those since the last total.
    sums: Vec<[Sum; 3]>,
    rows: usize,
    /// The first row's numbers, and whether it has a label and an empty cell.
    first: (Vec<Amount>, bool, bool),
    /// Whether an ordinary row has had a total's word, as the name of a category.
    pub word_is_data: bool,
    /// The column and the word of the last total, unless an ordinary row has had them too.
    last: Option<(usize, &'static str)>,
    ordinary: HashSet<(usize, &'static str)>,
}

/// How many of a row's cells are numbers, and how many terms each has that is a sum.
struct Evidence {
    numbers: usize,
    terms: Vec<usize>,
}

impl Evidence {
    fn sums(&self, least_terms: usize) -> usize {
        self.terms.iter().filter(|&&terms| terms >= least_terms).count()
    }

    /// Whether it is enough for the first row or the last, where a total is expected.
    fn suffices_at_an_end(&self, is_labelled: bool, has_gap: bool) -> bool {
        self.sums(4) > 1 || self.sums(4) == 1 && (is_labelled || self.numbers == 1 && has_gap)
    }
}

impl Totals {
    fn evidence(&self, amounts: &[Amount], among: Range<usize>, is_mean: bool) -> Evidence {
        let terms = amounts.iter().zip(&self.sums).filter_map(|(amount, sums)| {
            let amount = (*amount)?;
            sums[among.clone()]
                .iter()
                .map(|sum| sum.terms_of(amount, is_mean))
                .max()
                .filter(|&terms| terms > 0)
        });
        let numbers = amounts.iter().flatten().filter(|amount| amount[0] != 0.).count();
        Evidence { numbers, terms: terms.collect() }
    }

    /// Whether `row` is a total, given the two `next` rows. If it is not, it joins the sums.
    pub fn judge(
        &mut self,
        row: &Row,
        width: usize,
        next: [Option<&Row>; 2],
        is_at_foot: bool,
    ) -> bool {
        let amount = |column: usize| {
            let [point, comma] = Scale::Number.readings(row.cell(column));
            Some([point.or(comma)?, comma.or(point)?])
        };
        let amounts: Vec<_> = (0..width).map(amount).collect();
        let (label, has_gap) = (Label::of(row), row.filled() < width);
        let found =
            self.evidence(&amounts, 0..3, label.as_ref().is_some_and(|label| label.is_mean));
        let by_label = |label: &Label| {
            let adds_up = found.sums(4) > 0 && 5 * found.sums(2) >= found.numbers
                || !label.is_mean && found.sums(2) > 1 && 2 * found.sums(2) > found.numbers;
            let is_in_section = |next: &Option<&Row>| {
                next.is_some_and(|next| fold(next.cell(label.column)) == label.section)
            };
            let heads_section = !label.section.is_empty() && next.iter().all(is_in_section);
            let is_foot =
                label.is_alone && is_at_foot && (self.rows >= 4 || has_gap && self.rows > 0);
            let is_like_last =
                self.last.is_some_and(|last| last == (label.column, label.word) || label.is_alone);
            let is_like_last = is_like_last && !label.is_mean;
            adds_up || heads_section || is_foot || is_like_last
        };
        let least_terms = if has_gap || label.is_some() { 4 } else { 10 };
        let is_total = !self.word_is_data && label.as_ref().is_some_and(by_label)
            || found.numbers > 1 && found.sums(least_terms) == found.numbers
            || is_at_foot && found.suffices_at_an_end(label.is_some(), has_gap)
            || label.is_some() && found.sums(4) > (found.numbers / 2).max(1);
        self.sums.resize_with(width, Default::default);
        let place = label.as_ref().map(|label| (label.column, label.word));
        if is_total {
            self.last = place.filter(|place| !self.ordinary.contains(place)).or(self.last);
            self.sums.iter_mut().for_each(|sums| sums[2] = Sum::default());
            return true;
        }
        for (sums, amount) in self.sums.iter_mut().zip(&amounts) {
            let counted = sums.iter_mut().enumerate().filter(|(at, _)| *at != 1 || self.rows > 0);
            counted.for_each(|(_, sum)| amount.iter().for_each(|&amount| sum.add(amount)));
        }
        self.word_is_data |= label.as_ref().is_some_and(|label| label.is_alone);
        self.ordinary.extend(place);
        if self.rows == 0 {
            self.first = (amounts, label.is_some(), has_gap);
        }
        self.rows += 1;
        false
    }

    /// Whether the first row sums up the rest, which only the end of the file shows.
    pub fn first_is_one(&self) -> bool {
        let (amounts, is_labelled, has_gap) = &self.first;
        self.evidence(amounts, 1..2, false).suffices_at_an_end(*is_labelled, *has_gap)
    }
}
