//! An actor's open handles, what each needs, and when each is freed.
//!
//! A handle *needs* another if C keeps the other's pointer in it, as a statement keeps its database. What is needed
//! stays open though the program has lost it, and whatever needs a handle is closed before that handle is.

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::vec::Vec;
use core::mem::take;

use super::handle::Handle;
use crate::heap::object::{FORWARDED, Object};

/// A handle is small in the heap, whatever it holds outside. So a collection is due after this many new ones.
const BATCH: usize = 64;
/// What a handle that has outlived a collection counts for, in bytes, towards a full one.
const WEIGHT: usize = 16 << 10;

pub(crate) type Destructor = unsafe extern "C" fn(pointer: usize);

#[derive(Clone, Copy)]
pub(crate) enum Ownership {
    /// C frees it, so the program may not.
    Borrowed,
    Owned(Option<Destructor>),
}

struct Entry {
    /// Absent once the program has lost it.
    handle: Option<Handle>,
    pointer: usize,
    ownership: Ownership,
    needs: Vec<u64>,
    dependants: BTreeSet<u64>,
    /// Texts and bytes to which C keeps a pointer.
    kept: Vec<Vec<u8>>,
    /// C keeps it in something whose end we will not hear of, so being lost does not free it.
    is_pinned: bool,
}

#[derive(Default)]
pub(crate) struct Ledger {
    /// By serial number, which is the order of opening.
    entries: BTreeMap<u64, Entry>,
    /// Texts and bytes that are kept in such a thing.
    pinned_bytes: Vec<Vec<u8>>,
    pub next_serial: u64,
    /// The first serial number since the last collection.
    first_young: u64,
    /// How many have been opened since then with a destructor.
    young_count: usize,
    /// How many entries the last full collection left.
    settled_count: usize,
}

impl Ledger {
    /// The handle has the next serial number. If a collection is now due, gives the bytes to count towards a full one.
    pub fn open(&mut self, handle: Handle, ownership: Ownership) -> Option<usize> {
        let (pointer, (needs, dependants, kept, is_pinned)) = (handle.pointer(), Default::default());
        self.entries.insert(
            self.next_serial,
            Entry { handle: Some(handle), pointer, ownership, needs, dependants, kept, is_pinned },
        );
        self.next_serial += 1;
        self.young_count += usize::from(matches!(ownership, Ownership::Owned(Some(_))));
        // Waiting for the entries to double keeps a program that holds very many from collecting over and over.
        let has_doubled = self.entries.len() > 2 * (self.settled_count + BATCH);
        (self.young_count >= BATCH).then_some(if has_doubled { BATCH * WEIGHT } else { 0 })
    }

    pub fn is_borrowed(&self, serial: u64) -> bool {
        self.entries.get(&serial).is_some_and(|entry| matches!(entry.ownership, Ownership::Borrowed))
    }

    /// Does nothing unless the two are open, and differ.
    pub fn add_need(&mut self, dependant: u64, needed: u64) {
        if dependant != needed
            && self.entries.contains_key(&dependant)
            && self.entries.get_mut(&needed).is_some_and(|needed| needed.dependants.insert(dependant))
        {
            self.entries.entry(dependant).and_modify(|entry| entry.needs.push(needed));
        }
    }

    /// The entry that lasts as long as what a handle points to. A lent handle says nothing of that, unless it leads by its
    /// needs to an owned one with the same pointer.
    fn owner_of(&self, serial: u64) -> Option<u64> {
        let pointer = self.entries.get(&serial)?.pointer;
        let (mut waiting, mut seen) = (alloc::vec![serial], BTreeSet::new());
        while let Some(serial) = waiting.pop() {
            let Some(entry) = self.entries.get(&serial) else { continue };
            if entry.pointer == pointer && matches!(entry.ownership, Ownership::Owned(_)) {
                return Some(serial);
            }
            waiting.extend(entry.needs.iter().filter(|&&needed| seen.insert(needed)));
        }
        None
    }

    pub fn keep(&mut self, keeper: u64, bytes: Vec<u8>) {
        let owner = self.owner_of(keeper).and_then(|owner| self.entries.get_mut(&owner));
        owner.map_or(&mut self.pinned_bytes, |owner| &mut owner.kept).push(bytes);
    }

    pub fn keep_handle(&mut self, keeper: u64, kept: u64) {
        match self.owner_of(keeper) {
            Some(owner) => self.add_need(owner, kept),
            None => _ = self.entries.entry(kept).and_modify(|entry| entry.is_pinned = true),
        }
    }

    /// Frees all that needs this handle, directly or not, each before what it needs. Chains can be long, and circular.
    pub fn free_dependants(&mut self, serial: u64) {
        let (mut path, mut is_on_path) = (alloc::vec![serial], BTreeSet::from([serial]));
        while let Some(&last) = path.last() {
            match self.entries.get_mut(&last).and_then(|entry| entry.dependants.pop_last()) {
                Some(dependant) => path.extend(is_on_path.insert(dependant).then_some(dependant)),
                None if path.len() == 1 => break,
                None => {
                    path.pop();
                    self.remove(last, true, &is_on_path);
                }
            }
        }
    }

    /// Closes a handle that C has freed, and that nothing needs.
    pub fn forget(&mut self, serial: u64, heir: Option<u64>) {
        if let Some(heir) = heir
            && let Some(entry) = self.entries.get_mut(&serial)
        {
            let (needs, kept) = (entry.needs.clone(), take(&mut entry.kept));
            needs.into_iter().for_each(|needed| self.add_need(heir, needed));
            self.entries.entry(heir).and_modify(|entry| entry.kept.extend(kept));
        }
        self.remove(serial, false, &BTreeSet::new());
    }

    /// Also frees what was open for its sake alone, apart from those that the caller will see to.
    fn remove(&mut self, serial: u64, destroys: bool, spared: &BTreeSet<u64>) {
        let (mut next, mut waiting) = (Some((serial, destroys)), Vec::new());
        while let Some((serial, destroys)) = next.take().or_else(|| Some((waiting.pop()?, true))) {
            let Some(entry) = self.entries.remove(&serial) else { continue };
            entry.handle.into_iter().for_each(Handle::mark_closed);
            if let (Ownership::Owned(Some(destructor)), true) = (entry.ownership, destroys) {
                // SAFETY: the declaration names this function for the handle's type, and the entry is gone for good.
                unsafe { destructor(entry.pointer) };
            }
            for needed in entry.needs {
                let Some(entry) = self.entries.get_mut(&needed) else { continue };
                entry.dependants.remove(&serial);
                waiting.extend((entry.is_garbage() && !spared.contains(&needed)).then_some(needed));
            }
        }
    }

    /// Follows the handles through a collection, and frees those that it has found to be lost.
    pub fn survey(&mut self, mark: u64, is_full: bool) {
        let mut garbage = Vec::new();
        for (&serial, entry) in self.entries.range_mut(if is_full { 0 } else { self.first_young }..) {
            let survivor = |object: Object| match object.has(FORWARDED) {
                true => Some(Object(object.header().payload() as usize)),
                false => object.has(mark).then_some(object),
            };
            entry.handle = entry.handle.map(Handle::object).and_then(survivor).map(Handle::at);
            garbage.extend(entry.is_garbage().then_some(serial));
        }
        garbage.into_iter().rev().for_each(|serial| self.remove(serial, true, &BTreeSet::new()));
        (self.first_young, self.young_count) = (self.next_serial, 0);
        if is_full {
            self.settled_count = self.entries.len();
        }
    }

    /// Frees everything, the newest first and the pinned last, where needs allow. It does not touch the heap, which may be gone.
    pub fn free_all(&mut self) {
        self.entries.values_mut().for_each(|entry| entry.handle = None);
        let (pinned, others): (Vec<u64>, Vec<u64>) =
            self.entries.keys().rev().partition(|&it| self.entries[it].is_pinned);
        for serial in others.into_iter().chain(pinned) {
            self.free_dependants(serial);
            self.remove(serial, true, &BTreeSet::new());
        }
    }
}

impl Entry {
    fn is_garbage(&self) -> bool {
        self.handle.is_none() && self.dependants.is_empty() && !self.is_pinned
    }
}
