//! The patterns of regexes: an image's literals, which the linker has compiled, and those that are compiled on demand.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::string::String;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::{AtomicPtr, Ordering};

use pit_abi::Value;
use pit_regex::{Flags, Form, Limit, Text, Visitor};

use crate::system::Mutex;
use crate::text::{self, Chars};
use crate::{Actor, Fault, Regex};

#[repr(transparent)]
pub struct Pattern(pit_abi::pattern::Pattern);

type Matcher = fn(Form<'_>, Chars<'_>, usize, Visitor<'_>) -> Result<(), &'static str>;

/// The one [`Matcher`].
#[cfg_attr(feature = "compiled", unsafe(export_name = "pit_regex_matcher"))]
fn matcher(form: Form<'_>, subject: Chars<'_>, from: usize, visit: Visitor<'_>) -> Result<(), &'static str> {
    let subject = match subject {
        Chars::Narrow(units) => Text::narrow(units),
        Chars::Wide(units) => Text::wide(units),
    };
    form.scan(subject, from, visit).map_err(Limit::message)
}

impl Pattern {
    /// The pattern of a literal, from the linker's table.
    #[cfg(feature = "compiled")]
    #[inline]
    pub fn literal(body: Value, flags: Value) -> Option<&'static Self> {
        use pit_abi::pattern::{Literals, places};
        unsafe extern "C" {
            #[link_name = "pit_regex_literals"]
            safe static LITERALS: Literals;
        }
        // SAFETY: the linker puts that many patterns after the head, in read-only memory.
        let patterns = places([body, flags].map(text::hash), LITERALS.mask)
            .map(|place| unsafe { &*(&raw const LITERALS).add(1).cast::<Self>().add(place) });
        { patterns }.find(|pattern| pattern.is_spelt(body, flags))
    }

    /// The pattern of a literal, which the interpreter compiles when it first meets it.
    #[cfg(not(feature = "compiled"))]
    #[inline]
    pub fn literal(body: Value, flags: Value) -> Option<&'static Self> {
        Self::compiled(body, flags)
    }

    /// The pattern with this body and these flags, unless they are not valid.
    #[inline]
    pub fn compiled(body: Value, flags: Value) -> Option<&'static Self> {
        /// The last pattern asked for with each hash, so that asking again in a loop takes no lock.
        static RECENT: [AtomicPtr<Pattern>; 256] = [const { AtomicPtr::new(null_mut()) }; 256];
        let place = &RECENT[(text::hash(body) ^ text::hash(flags)) as usize % RECENT.len()];
        // SAFETY: a place holds null or a finished, immortal pattern.
        let recent = unsafe { place.load(Ordering::Acquire).as_ref() };
        recent.filter(|recent| recent.is_spelt(body, flags)).or_else(|| {
            let pattern = Self::interned(body, flags)?;
            place.store(from_ref(pattern).cast_mut(), Ordering::Release);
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
        let compiled = Box::leak(Box::new(pit_regex::compile(body, Flags::parse(flags)?).ok()?));
        let pattern = &*Box::leak(Box::new(Self(pit_abi::pattern::Pattern {
            body: text::immortal(body),
            flags: text::immortal(flags),
            form: compiled.words().as_ptr() as usize,
            matcher: matcher as Matcher as usize,
        })));
        all.insert(key, pattern);
        Some(pattern)
    }

    #[inline(always)]
    fn is_spelt(&self, body: Value, flags: Value) -> bool {
        text::equal(self.0.body, body) && text::equal(self.0.flags, flags)
    }

    #[inline]
    pub fn of(value: Value) -> Option<&'static Self> {
        // SAFETY: only `Self::value` makes regexes, and a message's copy keeps the address.
        Regex::of(value).map(|regex| unsafe { &*regex.pattern().cast() })
    }

    #[inline]
    pub fn value(&'static self, actor: &mut Actor) -> Value {
        Regex::new(actor, self.0.body, self.0.flags, from_ref(self).cast()).value()
    }

    #[inline]
    pub fn form(&'static self) -> Form<'static> {
        // SAFETY: the words of a compiled regex are there, and are never freed.
        unsafe { Form::at(self.0.form as *const u32) }
    }

    /// Visits a regex's matches at or after `from`, left to right.
    #[inline]
    pub fn scan(regex: Value, subject: Chars<'_>, from: usize, visit: Visitor<'_>) -> Result<(), Fault> {
        let Some(pattern) = Self::of(regex) else { return Ok(()) };
        // SAFETY: it is the address of `matcher`.
        let matcher = unsafe { core::mem::transmute::<usize, Matcher>(pattern.0.matcher) };
        matcher(pattern.form(), subject, from, visit).map_err(Fault::Message)
    }
}
