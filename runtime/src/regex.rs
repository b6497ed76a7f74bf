//! Regexes as values. Each holds its own compiled form, so the collector frees one that nothing uses.

use alloc::boxed::Box;
use alloc::string::String;
use core::ops::Range;

use pit_abi::Value;
use pit_abi::object::{Text as TextObject, WORD};
use pit_abi::regex::Regex as Layout;
use pit_abi::value::Tag;
use pit_regex::{Compiled, Flags, Form, Limit, Text, Visitor};

use crate::heap::object::Object;
use crate::text::{self, Backed, Chars};
use crate::tuple::Tuple;
use crate::{Actor, Fault};

/// A view of a regex.
#[derive(Clone, Copy)]
pub struct Regex(Object);

type Matcher = fn(Form<'_>, &Text<'_>, usize, Visitor<'_>) -> Result<(), &'static str>;

/// The one [`Matcher`].
#[cfg_attr(feature = "compiled", unsafe(export_name = "pit_regex_matcher"))]
fn matcher(form: Form<'_>, subject: &Text<'_>, from: usize, visit: Visitor<'_>) -> Result<(), &'static str> {
    form.scan(subject, from, visit).map_err(Limit::message)
}

/// The values in a regex, in the order of its layout.
pub(crate) type Parts = [Value; Layout::LENGTH];

impl Regex {
    #[inline]
    pub fn of(value: Value) -> Option<Self> {
        Object::tagged(value, Tag::Regex).map(Self)
    }

    /// The regex with this body and these flags, unless they are not valid.
    pub fn compile(actor: &mut Actor, body: Value, flags: Value) -> Option<Self> {
        let form = text::new_apart(actor, Chars::Narrow(compiled(body, flags)?.bytes()));
        Some(Self::from_parts(actor, [body, flags, form, Value(matcher as Matcher as usize as u64)]))
    }

    /// The same, but never freed, and shared by all actors: what the linker makes of a literal.
    pub fn immortal(body: Value, flags: Value) -> Option<Self> {
        let form = text::immortal_chars(Chars::Narrow(compiled(body, flags)?.bytes()));
        let [body, flags] = [body, flags].map(|text| text::immortal_chars(text::chars(&text)));
        let (header, length, matcher) = (Layout::STATIC_HEADER, Layout::LENGTH, matcher as Matcher as usize);
        let layout = Box::leak(Box::new(Layout { header, length, body, flags, form, matcher }));
        Some(Self(Object(core::ptr::from_mut(layout) as usize)))
    }

    /// The parts must be those of another regex, or copies of them.
    #[inline]
    pub(crate) fn from_parts(actor: &mut Actor, parts: Parts) -> Self {
        Self(Tuple::new(actor, parts).0)
    }

    #[inline]
    pub(crate) fn parts(self) -> Parts {
        core::array::from_fn(|index| Tuple(self.0).get(index))
    }

    #[inline]
    pub fn value(self) -> Value {
        self.0.reference(Tag::Regex)
    }

    #[inline]
    pub fn body(self) -> Value {
        self.layout().body
    }

    #[inline]
    pub fn flags(self) -> Value {
        self.layout().flags
    }

    pub(crate) fn size(self) -> usize {
        size_of::<Layout>() + text::length(self.body()) + text::length(self.layout().form)
    }

    #[inline(always)]
    fn layout(&self) -> &Layout {
        // SAFETY: every regex has that layout, and never changes.
        unsafe { &*self.0.at(0) }
    }

    #[inline(always)]
    pub(crate) fn form(&self) -> Form<'_> {
        // SAFETY: the text's characters are a copy of compiled words, and start at a whole word of an object.
        unsafe { Form::at(Object::of(self.layout().form).at(size_of::<TextObject>() / WORD)) }
    }

    /// Visits the matches at or after `from`, left to right. A range of the subject is taken as a text of its own.
    #[inline(always)]
    pub(crate) fn scan(
        self,
        subject: Value,
        range: Option<Range<usize>>,
        from: usize,
        visit: Visitor<'_>,
    ) -> Result<(), Fault> {
        let mut short;
        let text = if let Some(backed) = Backed::of(&subject) {
            Text::narrow(range.map_or(backed, |range| backed.slice(range)).with_margin::<{ Text::MARGIN }>())
        } else {
            let range = range.unwrap_or(0..text::length(subject));
            if let Chars::Wide(points) = text::chars(&subject) {
                Text::wide(&points[range])
            } else {
                short = [0; Text::MARGIN + WORD];
                short[Text::MARGIN..].copy_from_slice(&subject.0.to_le_bytes());
                Text::narrow(&short[range.start..Text::MARGIN + range.end])
            }
        };
        // SAFETY: it is the address of `matcher`.
        let matcher = unsafe { core::mem::transmute::<usize, Matcher>(self.layout().matcher) };
        matcher(self.form(), &text, from, visit).map_err(Fault::Message)
    }
}

fn compiled(body: Value, flags: Value) -> Option<Compiled> {
    let [body, flags] =
        [body, flags].map(|text| text::chars(&text).iter().filter_map(char::from_u32).collect::<String>());
    pit_regex::compile(&body, Flags::parse(&flags)?).ok()
}
