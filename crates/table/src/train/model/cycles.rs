//! What comes round again in a date or a time: the hour, the weekday and the season.

use crate::columns::values::Quantities;
use crate::read::cell::Scale;
use serde::{Deserialize, Serialize};
use std::f64::consts::TAU;

const YEAR: f64 = 365.2425;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Cycle {
    /// A wave over the day, and an input for each hour.
    Hour,
    /// An input for each day of the week, from Monday.
    Weekday,
    /// A wave over the year, and one over half of it.
    Season,
    /// An input for each month.
    Month,
}

impl Cycle {
    /// The cycles that a column goes through often enough to tell them from its trend.
    pub fn of(quantities: &Quantities, [low, high]: [f64; 2]) -> Vec<Self> {
        let offsets = quantities.offsets.iter().chain(std::iter::repeat(&0.));
        let local = quantities.rows.iter().zip(offsets).map(|(value, offset)| value + offset);
        let varies = |cycle: Self| {
            let mut places = local.clone().filter(|day| !day.is_nan()).map(|day| cycle.place(day));
            places.next().is_some_and(|first| places.any(|place| place != first))
        };
        let cycles: &[_] = match quantities.form.scale {
            Scale::Date => {
                &[(Self::Hour, 2.), (Self::Weekday, 13.), (Self::Season, 270.), (Self::Month, 600.)]
            }
            // Longer times are durations.
            Scale::Clock if low >= 0. && high <= 1. => &[(Self::Hour, 0.2)],
            _ => &[],
        };
        let telling = cycles.iter().filter(|&&(cycle, days)| high - low >= days && varies(cycle));
        telling.map(|&(cycle, _)| cycle).collect()
    }

    pub fn name(self) -> &'static str {
        ["time of day", "weekday", "season", "month"][self as usize]
    }

    pub fn width(self) -> usize {
        [2 + 24, 7, 4, 12][self as usize]
    }

    /// The hour, weekday or month of a moment in days since 1970, counted from 0.
    fn place(self, day: f64) -> usize {
        let second = (day * 86_400.).round() as i64;
        match self {
            Self::Hour => second.div_euclid(3600).rem_euclid(24) as usize,
            // 1970 began on a Thursday.
            Self::Weekday => (second.div_euclid(86_400) + 3).rem_euclid(7) as usize,
            Self::Season | Self::Month => jiff::Timestamp::from_second(second)
                .map_or(0, |moment| jiff::tz::Offset::UTC.to_datetime(moment).month() as usize - 1),
        }
    }

    /// `inputs` start as zeros.
    pub fn encode(self, day: f64, inputs: &mut [f32]) {
        let periods: &[f64] = match self {
            Self::Hour => &[1.],
            Self::Season => &[YEAR, YEAR / 2.],
            Self::Weekday | Self::Month => &[],
        };
        for (period, wave) in periods.iter().zip(inputs.chunks_mut(2)) {
            let (sine, cosine) = (TAU * (day / period).fract()).sin_cos();
            wave.copy_from_slice(&[sine as f32, cosine as f32]);
        }
        if self != Self::Season {
            inputs[2 * periods.len() + self.place(day)] = 1.;
        }
    }
}
