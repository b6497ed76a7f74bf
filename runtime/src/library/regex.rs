//! Compiled regexes, which all actors share and nothing frees.
//!
//! The engine is larger than all the rest of the runtime. Only [`Pattern::compiled`] names it, and matching goes
//! through a trait object, so an image holds it only if the program can make a regex.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use alloc::vec::Vec;
use core::ops::Range;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering};

use pit_abi::Value;

use super::subject::Subjects;
use crate::system::Mutex;
use crate::{Actor, Regex, text};

pub struct Pattern {
    body: Value,
    flags: Value,
    engine: Box<dyn Engine>,
}

/// Which matches are wanted.
pub struct Scan {
    /// The part of the text that is taken as the whole.
    pub within: Range<usize>,
    pub from: usize,
    pub limit: usize,
    /// Whether each match is followed by its groups.
    pub groups: bool,
}

/// Runs of characters. A group that took no part in its match has none.
pub type Spans = smallvec::SmallVec<[Option<Range<usize>>; 8]>;

trait Engine: Sync {
    fn scan(&self, subjects: &mut Subjects, text: Value, scan: Scan) -> Spans;
}

impl Pattern {
    /// The pattern with this body and these flags, unless they are not valid.
    #[inline]
    pub fn compiled(body: Value, flags: Value) -> Option<&'static Self> {
        /// The last pattern asked for with each hash, so that a literal in a loop takes no lock.
        static RECENT: [AtomicPtr<Pattern>; 256] = [const { AtomicPtr::new(null_mut()) }; 256];
        let place = &RECENT[(text::hash(body) ^ text::hash(flags)) as usize % RECENT.len()];
        // SAFETY: a place holds null or a finished, immortal pattern.
        let recent = unsafe { place.load(Ordering::Acquire).as_ref() };
        recent.filter(|recent| text::equal(recent.body, body) && text::equal(recent.flags, flags)).or_else(|| {
            let pattern = Self::interned(body, flags)?;
            place.store(core::ptr::from_ref(pattern).cast_mut(), Ordering::Release);
            Some(pattern)
        })
    }

    #[cold]
    fn interned(body: Value, flags: Value) -> Option<&'static Self> {
        static ALL: Mutex<BTreeMap<[String; 2], &Pattern>> = Mutex::new(BTreeMap::new());
        let key = [body, flags].map(|text| text::chars(&text).iter().filter_map(char::from_u32).collect::<String>());
        let mut all = ALL.lock();
        if let Some(pattern) = all.get(&key) {
            return Some(pattern);
        }
        let [body, flags] = &key;
        let engine = Box::new(compile(body, flags)?);
        let pattern = &*Box::leak(Box::new(Self { body: text::immortal(body), flags: text::immortal(flags), engine }));
        all.insert(key, pattern);
        Some(pattern)
    }

    #[inline]
    pub fn of(value: Value) -> Option<&'static Self> {
        // SAFETY: only `Self::value` makes regexes, and a message's copy keeps the address.
        Regex::of(value).map(|regex| unsafe { &*regex.pattern().cast() })
    }

    #[inline]
    pub fn value(&'static self, actor: &mut Actor) -> Value {
        Regex::new(actor, self.body, self.flags, core::ptr::from_ref(self).cast()).value()
    }

    #[inline]
    pub fn scan(&self, actor: &mut Actor, text: Value, scan: Scan) -> Spans {
        self.engine.scan(&mut actor.subjects, text, scan)
    }
}

fn compile(body: &str, flags: &str) -> Option<regress::Regex> {
    let is_valid = |(index, flag)| "gimsu".contains(flag) && !flags[..index].contains(flag);
    flags.char_indices().all(is_valid).then_some(())?;
    let flags = regress::Flags { unicode: true, ..flags.into() };
    regress::Regex::with_flags(&pit_abi::pattern::translate(body), flags).ok()
}

impl Engine for regress::Regex {
    fn scan(&self, subjects: &mut Subjects, text: Value, scan: Scan) -> Spans {
        subjects.with(text, |mut subject| {
            let mut offset = |index| subject.offset(index, text::length(text));
            let (end, start, from) = (offset(scan.within.end), offset(scan.within.start), offset(scan.from));
            let mut spans = Spans::new();
            for found in self.find_from(&subject.string[start..end], from - start).take(scan.limit) {
                let groups = if scan.groups { found.captures } else { Vec::new() };
                for span in [Some(found.range)].into_iter().chain(groups) {
                    spans.push(span.map(|span| subject.index(start + span.start)..subject.index(start + span.end)));
                }
            }
            spans
        })
    }
}
