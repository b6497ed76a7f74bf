//! The numbers by which programs name what they have open.
//!
//! A handle is good in any actor, so it can be sent in a message. What it names belongs to the actor that used it
//! last, and is closed when that actor stops. A handle that has been closed names nothing, though its slot is reused.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::any::Any;

use super::{Attempt, Setback};
use crate::Actor;
use crate::system::{Guard, Mutex};

pub const CLOSED: Setback = Setback::Failed("it has been closed");

/// The rest of a handle counts the uses of its slot.
const INDEX_BITS: u32 = 24;
/// Handles stay among the integers that a value holds as they are.
const HANDLE_LIMIT: usize = 1 << 50;

struct Slot {
    handle: usize,
    /// An actor's creation number.
    owner: u64,
    resource: Option<Box<dyn Any + Send>>,
}

struct Table {
    slots: Vec<&'static Mutex<Slot>>,
    vacancies: Vec<usize>,
}

static TABLE: Mutex<Table> = Mutex::new(Table { slots: Vec::new(), vacancies: Vec::new() });

/// An actor's side of all this.
pub struct Belongings {
    owner: u64,
    /// The slots that it has owned, and may still.
    indexes: BTreeSet<usize>,
    /// Why its latest operation had no result.
    pub setback: Setback,
}

impl Belongings {
    pub fn of(actor: &mut Actor) -> &mut Self {
        let owner = actor.post.address.id.number;
        let new = || Box::new(Self { owner, indexes: BTreeSet::new(), setback: CLOSED }) as _;
        actor.belongings.get_or_insert_with(new).downcast_mut().expect("nothing else is kept there")
    }

    fn adopt(&mut self, slot: &mut Slot) {
        slot.owner = self.owner;
        self.indexes.insert(index_of(slot.handle));
    }
}

impl Drop for Belongings {
    fn drop(&mut self) {
        self.indexes.iter().filter_map(|&index| lock(index)).filter(|slot| slot.owner == self.owner).for_each(vacate);
    }
}

fn index_of(handle: usize) -> usize {
    handle % (1 << INDEX_BITS)
}

fn lock(index: usize) -> Option<Guard<Slot>> {
    let slot = *TABLE.lock().slots.get(index)?;
    Some(slot.lock())
}

fn find(handle: usize) -> Attempt<Guard<Slot>> {
    lock(index_of(handle)).filter(|slot| slot.handle == handle).ok_or(CLOSED)
}

fn vacate(mut slot: Guard<Slot>) {
    if slot.resource.take().is_some() {
        slot.handle = (slot.handle + (1 << INDEX_BITS)) % HANDLE_LIMIT;
        TABLE.lock().vacancies.push(index_of(slot.handle));
    }
}

pub fn open(actor: &mut Actor, resource: Box<dyn Any + Send>) -> usize {
    let slot = {
        let table = &mut *TABLE.lock();
        let index = table.vacancies.pop().unwrap_or_else(|| {
            let handle = table.slots.len();
            table.slots.push(Box::leak(Box::new(Mutex::new(Slot { handle, owner: 0, resource: None }))));
            handle
        });
        table.slots[index]
    };
    let mut slot = slot.lock();
    slot.resource = Some(resource);
    Belongings::of(actor).adopt(&mut slot);
    slot.handle
}

/// Works on what a handle names, which becomes this actor's.
pub fn with<R: Any, T>(
    actor: &mut Actor,
    handle: usize,
    work: impl FnOnce(&mut Actor, &mut R) -> Attempt<T>,
) -> Attempt<T> {
    let mut slot = find(handle)?;
    if slot.owner != actor.post.address.id.number {
        Belongings::of(actor).adopt(&mut slot);
    }
    work(actor, resource(&mut slot)?)
}

/// The same, for what many actors use at once. It stays its owner's.
pub fn with_shared<R: Any, T>(handle: usize, work: impl FnOnce(&mut R) -> Attempt<T>) -> Attempt<T> {
    work(resource(&mut *find(handle)?)?)
}

fn resource<R: Any>(slot: &mut Slot) -> Attempt<&mut R> {
    slot.resource.as_mut().and_then(|resource| resource.downcast_mut()).ok_or(CLOSED)
}

/// Closing a handle again does nothing.
pub fn close(handle: usize) {
    find(handle).into_iter().for_each(vacate);
}
