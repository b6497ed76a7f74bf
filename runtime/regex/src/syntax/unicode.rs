//! Unicode's properties and cases, from the tables that `build.rs` writes.
//!
//! A table of properties is a run of entries. Each has two fields, and each field starts with its length: the names,
//! with commas between, and the steps from each bound of the set to the next.

use alloc::vec::Vec;

use super::set::Set;
use crate::form::Fold;

macro_rules! table {
    ($name:literal) => {
        include_bytes!(concat!(env!("OUT_DIR"), "/", $name))
    };
}

static BINARY: &[u8] = table!("binary");
static CATEGORIES: &[u8] = table!("categories");
static SCRIPTS: &[u8] = table!("scripts");
static SCRIPT_EXTENSIONS: &[u8] = table!("script_extensions");
pub(crate) static FOLDS: &[Fold] = &include!(concat!(env!("OUT_DIR"), "/folds.rs"));

/// The set that `\p{...}` names.
pub(super) fn property(name: &str) -> Option<Set> {
    match name.split_once('=') {
        None => find(CATEGORIES, name).or_else(|| find(BINARY, name)),
        Some(("General_Category" | "gc", value)) => find(CATEGORIES, value),
        Some(("Script" | "sc", value)) => find(SCRIPTS, value),
        Some(("Script_Extensions" | "scx", value)) => find(SCRIPT_EXTENSIONS, value),
        Some(_) => None,
    }
}

fn find(mut table: &[u8], name: &str) -> Option<Set> {
    loop {
        let (names, mut steps) = (field(&mut table)?, field(&mut table)?);
        if names.split(|&byte| byte == b',').any(|known| known == name.as_bytes()) {
            let mut bounds = Vec::new();
            while let Some(step) = number(&mut steps) {
                bounds.push(bounds.last().unwrap_or(&0) + step);
            }
            return Some(Set::from_bounds(&bounds));
        }
    }
}

fn field<'a>(bytes: &mut &'a [u8]) -> Option<&'a [u8]> {
    let length = number(bytes)?;
    bytes.split_off(..length as usize)
}

fn number(bytes: &mut &[u8]) -> Option<u32> {
    let last = bytes.iter().position(|&byte| byte < 0x80)?;
    Some(bytes.split_off(..=last)?.iter().rev().fold(0, |number, &byte| number << 7 | u32::from(byte & 0x7F)))
}

/// The set with everything that differs from one of its members only in case.
pub(super) fn with_all_cases(set: &Set) -> Set {
    let with_least = with_partners(set, |distance| [0, distance]);
    with_partners(&with_least, |distance| [distance, 0])
}

/// Adds the partner of each member. `below` says how far below a fold's code point the member and the partner are.
fn with_partners(set: &Set, below: fn(u32) -> [u32; 2]) -> Set {
    let mut partners = Vec::new();
    let end = set.bounds().last().copied().unwrap_or(0);
    for &[first, last, stride, distance] in FOLDS {
        let [member, partner] = below(distance);
        if first - member < end && set.overlaps(first - member..last - member + 1) {
            let points = (first..=last).step_by(stride as usize).filter(|point| set.contains(point - member));
            partners.extend(points.map(|point| point - partner..point - partner + 1));
        }
    }
    set.or(&Set::from_ranges(partners))
}
