//! Makes the [`Filter`] that passes the fewest positions of a typical text, and all that fit an [`Outline`].
//!
//! A bucket can describe only a *rectangle* of bytes: any of some high halves with any of some low halves. So `[0-9]` and
//! `[kK]` are exact, but `\s` is not. Buckets that no alternative needs are spent on splitting such sets.

use alloc::vec::Vec;

use super::outline::{Bytes, Outline};
use crate::form::{Filter, LANES, NONE, PROBES};

const BUCKETS: usize = 8;

type Bucket = [Bytes; PROBES];

pub(super) struct Estimate {
    pub filter: Filter,
    /// The share of positions that it is likely to pass.
    pub rate: f32,
}

impl Estimate {
    pub const PASS_ALL: Self = Self { filter: Filter::PASS_ALL, rate: 1.0 };
}

pub(super) fn filter(outlines: &[Outline], fewest_after: u32) -> Estimate {
    let distances = rarest_distances(outlines);
    let mut buckets: Vec<Bucket> = Vec::new();
    for outline in outlines {
        let bucket = distances.map(|distance| outline.at(distance));
        if let Err(place) = buckets.binary_search(&bucket) {
            buckets.insert(place, bucket);
        }
    }
    while buckets.len() > BUCKETS {
        merge_cheapest(&mut buckets);
    }
    while buckets.len() < BUCKETS && split_loosest(&mut buckets) {}

    let only = match buckets[..] {
        [bucket] if bucket.iter().all(|bytes| bytes.only().is_some()) => {
            bucket.map(|bytes| bytes.only().unwrap_or(NONE))
        }
        _ => [NONE; PROBES],
    };
    let (low, high) = Default::default();
    let mut filter = Filter { distances, low, high, only, fewest_after };
    for (index, bucket) in buckets.iter().enumerate() {
        for (probe, bytes) in bucket.iter().enumerate() {
            let columns = columns(bytes);
            for half in 0..LANES {
                filter.low[probe][half] |= ((columns >> half & 1) as u8) << index;
                filter.high[probe][half] |= (bytes.0[half].min(1) as u8) << index;
            }
        }
    }
    Estimate { filter, rate: buckets.iter().map(bucket_rate).sum() }
}

/// Picks one distance at a time, each the best with those before it.
fn rarest_distances(outlines: &[Outline]) -> [i32; PROBES] {
    let reaches = outlines.iter().map(Outline::reach);
    let distances = reaches.fold(0..PROBES as i32, |all, reach| all.start.min(reach.start)..all.end.max(reach.end));
    let rates_at = |distance| outlines.iter().map(|outline| rate(&outline.at(distance))).collect();
    let mut candidates: Vec<(i32, Vec<f32>)> = distances.map(|distance| (distance, rates_at(distance))).collect();
    let mut passed = alloc::vec![1.0; outlines.len()];
    let mut chosen = [i32::MAX; PROBES];
    for probe in 0..PROBES {
        let cost = |(distance, rates): &(i32, Vec<f32>)| {
            // Neighbouring characters tend to go together, so they tell less than their rates suggest.
            let bias = if chosen.iter().any(|other| other.abs_diff(*distance) == 1) { 1.5 } else { 1.0 };
            rates.iter().zip(&passed).map(|(rate, passed)| (bias * rate).min(1.0) * passed).sum::<f32>()
        };
        let (distance, rates) = candidates.remove(cheapest(candidates.iter().map(cost)));
        passed.iter_mut().zip(rates).for_each(|(passed, rate)| *passed *= rate);
        let place = chosen.partition_point(|&other| other < distance);
        chosen.copy_within(place..probe, place + 1);
        chosen[place] = distance;
    }
    chosen
}

/// The index of the first of the least.
fn cheapest(costs: impl Iterator<Item = f32>) -> usize {
    costs.enumerate().fold((0, f32::INFINITY), |best, next| if next.1 < best.1 { next } else { best }).0
}

/// Merges the rarest bucket into the one that this harms least.
fn merge_cheapest(buckets: &mut Vec<Bucket>) {
    let rarest = buckets.remove(cheapest(buckets.iter().map(bucket_rate)));
    let merged = |other: &Bucket| core::array::from_fn(|probe| other[probe].or(rarest[probe]));
    let index = cheapest(buckets.iter().map(|other| bucket_rate(&merged(other)) - bucket_rate(other)));
    buckets[index] = merged(&buckets[index]);
}

/// Moves one pattern of a set's rows into a bucket of its own, unless that would gain nothing.
fn split_loosest(buckets: &mut Vec<Bucket>) -> bool {
    let (mut best, mut best_gain) = (None, 0.0);
    for (index, bucket) in buckets.iter().enumerate() {
        let whole = bucket_rate(bucket);
        for (probe, bytes) in bucket.iter().enumerate().filter(|(_, bytes)| **bytes != rectangle(bytes)) {
            let per_share = whole / rate(&rectangle(bytes));
            for (_, &row) in bytes.0.iter().enumerate().filter(|&(at, row)| *row != 0 && !bytes.0[..at].contains(row)) {
                let part = |is_moved| Bytes(bytes.0.map(|other| if (other == row) == is_moved { other } else { 0 }));
                let parts = [part(true), part(false)];
                let gain = whole - per_share * (rate(&parts[0]) + rate(&rectangle(&parts[1])));
                if gain > best_gain {
                    (best, best_gain) = (Some((index, probe, parts)), gain);
                }
            }
        }
    }
    let Some((index, probe, [moved, kept])) = best else { return false };
    buckets[index][probe] = moved;
    buckets.push(buckets[index]);
    buckets[index][probe] = kept;
    true
}

fn columns(bytes: &Bytes) -> u16 {
    bytes.0.iter().fold(0, |all, row| all | row)
}

/// The least rectangle that holds the bytes.
fn rectangle(bytes: &Bytes) -> Bytes {
    let columns = columns(bytes);
    Bytes(bytes.0.map(|row| if row == 0 { 0 } else { columns }))
}

fn bucket_rate(bucket: &Bucket) -> f32 {
    bucket.iter().map(|bytes| rate(&rectangle(bytes))).product()
}

/// The share of a typical text's characters that are among these.
#[inline(never)]
fn rate(bytes: &Bytes) -> f32 {
    let sum = |(row, sums): (&u16, &[[u16; 16]; 4])| -> u32 {
        (0..4).map(|quarter| u32::from(sums[quarter][usize::from(row >> (4 * quarter) & 15)])).sum()
    };
    bytes.0.iter().zip(&WEIGHT_SUMS).map(sum).sum::<u32>() as f32 / TOTAL_WEIGHT as f32
}

/// A guess at how common a byte is in a mixture of prose, logs and data.
const fn weight(byte: u8) -> u16 {
    match byte {
        b' ' => 1000,
        b'e' | b't' => 500,
        b'a' | b'i' | b'n' | b'o' | b'r' | b's' => 350,
        b'0' | b'1' | b'2' => 300,
        b'3'..=b'9' | b'c' | b'd' | b'h' | b'l' | b'm' | b'p' | b'u' | b'.' => 170,
        b'j' | b'q' | b'x' | b'z' => 20,
        b'a'..=b'z' | b'\n' | b'"' | b',' | b'-' | b'/' | b':' | b'=' => 90,
        b'A'..=b'Z' | b'\t' | b'(' | b')' | b'[' | b']' | b'_' => 25,
        b'!'..=b'~' | b'\r' => 10,
        0x80.. => 2,
        _ => 1,
    }
}

/// For each four neighbouring bytes, the weight of each subset of them.
static WEIGHT_SUMS: [[[u16; 16]; 4]; LANES] = {
    let mut sums = [[[0; 16]; 4]; LANES];
    let mut index = 0;
    while index < 256 * 16 {
        let (byte, subset) = (index / 16, index % 16);
        sums[byte / 16][byte / 4 % 4][subset] += weight(byte as u8) * (subset >> (byte % 4) & 1) as u16;
        index += 1;
    }
    sums
};

const TOTAL_WEIGHT: u32 = {
    let (mut total, mut byte) = (0, 0);
    while byte < 256 {
        total += weight(byte as u8) as u32;
        byte += 1;
    }
    total
};
