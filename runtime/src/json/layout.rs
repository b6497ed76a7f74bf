//! What the JSON reader expects of a record, from the last one that it met in the same place.
//!
//! Expectations are shared by all threads and last as long as their shapes. They change only the speed of reading.

use alloc::boxed::Box;
use core::ptr::null_mut;
use core::sync::atomic::{AtomicPtr, Ordering};

use pit_abi::Value;
use pit_abi::shape::Shape;

use super::scanner::Scanner;
use crate::shapes::Cached;
use crate::text::{self, Chars, LANES, Lanes, plain_length};

/// The keys of a cached shape, in the order of its slots.
pub struct Layout {
    pub shape: &'static Shape,
    pub members: Box<[Member]>,
}

pub struct Member {
    pub key: Value,
    /// The start of the label, and a bit for each character of it that counts.
    head: (Lanes, u32),
    /// The key in quotes with its colon, after a comma unless it is the first.
    label: Box<[u8]>,
    /// For the records in this member's value.
    pub expectation: Expectation,
}

impl Member {
    /// Where the member's value starts, if the member comes next.
    #[inline(always)]
    pub fn value_after(&self, scanner: Scanner<'_>) -> Option<usize> {
        let (rest, (head, counted)) = (scanner.rest(), self.head);
        let starts_well = Lanes::starting(rest).equal(head) & counted == counted;
        if starts_well && (self.label.len() <= LANES || rest.starts_with(&self.label)) {
            Some(scanner.at + self.label.len())
        } else {
            self.value_after_space(scanner)
        }
    }

    #[inline(never)]
    fn value_after_space(&self, mut scanner: Scanner<'_>) -> Option<usize> {
        let key = match &*self.label {
            [b',', key @ ..] => (scanner.token() == b',').then_some(key)?,
            key => key,
        };
        scanner.token();
        scanner.retreat();
        scanner.rest().starts_with(key).then_some(scanner.at + key.len())
    }

    fn new(key: Value, is_first: bool) -> Option<Self> {
        // The reader sees every character beyond Latin-1 as one byte that is not ASCII.
        let Chars::Narrow(narrow) = text::chars(&key) else { return None };
        (narrow.is_ascii() && plain_length(narrow) == narrow.len()).then(|| {
            let label: Box<[u8]> = [&b",\""[usize::from(is_first)..], narrow, b"\":"].concat().into();
            let head = (Lanes::starting(&label), (1 << label.len().min(LANES)) - 1);
            Self { key, head, label, expectation: Expectation::new() }
        })
    }
}

impl Layout {
    /// A shape with a key that has no usual spelling gets no members, and is never expected.
    fn of(cached: &'static Cached) -> &'static Self {
        let mut layout = cached.layout.load(Ordering::Acquire);
        if layout.is_null() {
            let members = cached
                .keys
                .iter()
                .enumerate()
                .map(|(slot, &key)| Member::new(key, slot == 0))
                .collect::<Option<_>>()
                .unwrap_or_default();
            layout = Box::into_raw(Box::new(Self { shape: cached.shape, members }));
            // Threads that race here each leave a layout, and either will do.
            cached.layout.store(layout, Ordering::Release);
        }
        // SAFETY: layouts are never freed.
        unsafe { &*layout }
    }
}

pub struct Expectation(AtomicPtr<Layout>);

impl Expectation {
    pub const fn new() -> Self {
        Self(AtomicPtr::new(null_mut()))
    }

    /// A layout with at least one member.
    #[inline(always)]
    pub fn get(&self) -> Option<&'static Layout> {
        // SAFETY: it holds only null and pointers to finished layouts, which are never freed.
        unsafe { self.0.load(Ordering::Acquire).as_ref() }
    }

    pub fn learn(&self, cached: &'static Cached) {
        let layout = Layout::of(cached);
        if !layout.members.is_empty() {
            self.0.store(core::ptr::from_ref(layout).cast_mut(), Ordering::Release);
        }
    }
}
