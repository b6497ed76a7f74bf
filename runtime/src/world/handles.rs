//! The numbers by which programs name what they have open.
//!
//! A handle is good in any actor, so it can be sent in a message. What it names belongs to the actor that used it
//! last, and is closed when that actor stops. A handle that has been closed names nothing, though its slot is reused.

use alloc::boxed::Box;
use alloc::collections::BTreeSet;
use alloc::vec::Vec;
use core::any::Any;
use core::array::from_fn;
use core::ptr::{from_ref, null_mut};
use core::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use core::sync::atomic::{AtomicPtr, AtomicU64, AtomicUsize};

use super::{Attempt, Setback};
use crate::Actor;
use crate::system::{Guard, Mutex, out_of_memory};

pub const CLOSED: Setback = Setback::Failed("it has been closed");

/// The rest of a handle counts the uses of its slot.
const INDEX_BITS: u32 = 24;
/// Handles stay among the integers that a value holds as they are.
const HANDLE_LIMIT: usize = 1 << 50;

type Resource = Box<dyn Any + Send>;

/// The numbers change only under the lock, but can be read without it. The lock may be held through a long read, which
/// must not hold up an actor that had the slot earlier.
struct Slot {
    handle: AtomicUsize,
    /// An actor's creation number.
    owner: AtomicU64,
    resource: Mutex<Option<Resource>>,
}

/// The slots, in pages that are never moved or freed, so that threads find them without sharing a lock.
static PAGES: [AtomicPtr<Page>; (1 << INDEX_BITS) / PAGE_LENGTH] = [const { AtomicPtr::new(null_mut()) }; _];
const PAGE_LENGTH: usize = 256;
type Page = [Slot; PAGE_LENGTH];

fn slot_at(index: usize) -> Option<&'static Slot> {
    // SAFETY: the pointer is null, or to what has been leaked.
    unsafe { PAGES[index / PAGE_LENGTH].load(Acquire).as_ref() }.map(|page| &page[index % PAGE_LENGTH])
}

struct Stock {
    page_count: usize,
    vacancies: Vec<&'static Slot>,
}

static STOCK: Mutex<Stock> = Mutex::new(Stock { page_count: 0, vacancies: Vec::new() });

impl Stock {
    fn take(&mut self) -> &'static Slot {
        if self.vacancies.is_empty() {
            let (first, place) = (self.page_count * PAGE_LENGTH, PAGES.get(self.page_count));
            let slot =
                |offset: usize| Slot { handle: (first + offset).into(), owner: 0.into(), resource: Mutex::new(None) };
            let page: &Page = Box::leak(Box::new(from_fn(slot)));
            place.unwrap_or_else(|| out_of_memory()).store(from_ref(page).cast_mut(), Release);
            self.page_count += 1;
            self.vacancies.extend(page.iter().rev());
        }
        self.vacancies.pop().expect("a page has slots")
    }
}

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

    fn adopt(&mut self, slot: &Slot) {
        slot.owner.store(self.owner, Relaxed);
        self.indexes.insert(index_of(slot.handle.load(Relaxed)));
    }
}

impl Drop for Belongings {
    fn drop(&mut self) {
        let is_ours = |slot: &Slot| slot.owner.load(Relaxed) == self.owner;
        self.indexes.iter().filter_map(|&index| Locked::when(index, is_ours)).for_each(Locked::vacate);
    }
}

fn index_of(handle: usize) -> usize {
    handle % (1 << INDEX_BITS)
}

struct Locked {
    slot: &'static Slot,
    resource: Guard<Option<Resource>>,
}

impl Locked {
    fn when(index: usize, test: impl Fn(&Slot) -> bool) -> Option<Self> {
        let slot = slot_at(index)?;
        test(slot).then(|| Self { slot, resource: slot.resource.lock() }).filter(|_| test(slot))
    }

    fn named(handle: usize) -> Attempt<Self> {
        Self::when(index_of(handle), |slot| slot.handle.load(Relaxed) == handle).ok_or(CLOSED)
    }

    fn resource<R: Any>(&mut self) -> Attempt<&mut R> {
        self.resource.as_mut().and_then(|resource| resource.downcast_mut()).ok_or(CLOSED)
    }

    fn vacate(mut self) {
        if self.resource.take().is_some() {
            let handle = self.slot.handle.load(Relaxed);
            self.slot.handle.store((handle + (1 << INDEX_BITS)) % HANDLE_LIMIT, Relaxed);
            STOCK.lock().vacancies.push(self.slot);
        }
    }
}

pub fn open(actor: &mut Actor, resource: Resource) -> usize {
    let slot = STOCK.lock().take();
    let mut held = slot.resource.lock();
    *held = Some(resource);
    Belongings::of(actor).adopt(slot);
    slot.handle.load(Relaxed)
}

/// Works on what a handle names, which becomes this actor's.
pub fn with<R: Any, T>(
    actor: &mut Actor,
    handle: usize,
    work: impl FnOnce(&mut Actor, &mut R) -> Attempt<T>,
) -> Attempt<T> {
    let mut locked = Locked::named(handle)?;
    if locked.slot.owner.load(Relaxed) != actor.post.address.id.number {
        Belongings::of(actor).adopt(locked.slot);
    }
    work(actor, locked.resource()?)
}

/// The same, for what many actors use at once. It stays its owner's.
pub fn with_shared<R: Any, T>(handle: usize, work: impl FnOnce(&mut R) -> Attempt<T>) -> Attempt<T> {
    work(Locked::named(handle)?.resource()?)
}

/// Closing a handle again does nothing.
pub fn close(handle: usize) {
    Locked::named(handle).into_iter().for_each(Locked::vacate);
}
