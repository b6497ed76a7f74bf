//! One object in place of the closures and cells that a call makes together, so that they run as a struct's methods do.
//!
//! ```text
//! function counter(step) {
//!   var count = 0
//!   function bump() { count += step }
//!   return {next: () => { bump(); return count }, reset() { count = 0 }}
//! }
//! ```
//!
//! A call of `counter` makes an *environment* with two words, `count` and `step`, and no cell and no closure. Its
//! *members* are those that it stands for. The value of each is the environment itself, which has a function's tag.
//!
//! Only code that knows which function it calls can use such a value. Of the closures that something has to tell from
//! other functions, the first is the *face*, whose shape the environment takes. Each of the rest is a *satellite*: an
//! object of its own, whose one word is the environment.
//!
//! The record that holds the closures may be the environment too, under a record's tag. It then has no face.

use crate::describe::described;
use crate::ids::{LayoutId, SiteId};

described! {
    /// What one function makes. It is the same in every context, and names operations by their pcs.
    pub struct Environment {
        pub layout: LayoutId,
        /// The first of the closures or the record, which dominates the rest. The environment is made there.
        pub start: u32,
        pub face: Option<u32>,
        /// The literal of the record that is the environment, and how many slots it has before the `words`.
        pub record: Option<u32>,
        pub slots: u32,
        /// In order.
        pub members: Vec<Member>,
        pub words: Vec<Word>,
    }
}

described! {
    pub struct Member {
        pub pc: u32,
        pub is_satellite: bool,
        /// For a closure, where each capture is; `None` is the environment itself. For a cell, where its value is.
        pub parts: Vec<Option<Part>>,
    }
}

described! {
    #[derive(Clone, Copy)]
    pub struct Part {
        /// That of its [`Slot`](crate::Slot).
        pub index: u32,
        /// If the word is stored to after the environment is made, the pc that names its region.
        pub variable: Option<u32>,
    }
}

described! {
    #[derive(Clone, Copy, PartialEq)]
    pub struct Word {
        /// The cell whose value it holds, or the operation whose result it holds.
        pub source: u32,
        /// The closure at which that result is stored, if it is too late for the start.
        pub stored_at: Option<u32>,
    }
}

described! {
    /// How the objects of a member's site are held.
    #[derive(Clone, Copy)]
    pub struct Membership<'facts> {
        /// A site that stands for the environments. All the members that one context makes have the same.
        pub host: SiteId,
        /// That of the environments.
        pub layout: LayoutId,
        pub is_satellite: bool,
        pub has_own_shape: bool,
        pub parts: &'facts [Option<Part>],
    }
}

impl Environment {
    pub fn member(&self, pc: u32) -> Option<&Member> {
        self.members.binary_search_by_key(&pc, |member| member.pc).ok().map(|index| &self.members[index])
    }

    /// Gives `None` for the record, which takes no word.
    pub fn word(&self, part: Part) -> Option<Word> {
        self.words.get((part.index - self.slots) as usize).copied()
    }

    pub(crate) fn bytes(&self) -> usize {
        let parts: usize = self.members.iter().map(|member| size_of_val(member.parts.as_slice())).sum();
        size_of::<Self>() + size_of_val(self.members.as_slice()) + size_of_val(self.words.as_slice()) + parts
    }
}
