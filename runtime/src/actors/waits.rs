//! Callbacks that wait for something outside the process: a descriptor, a child or a signal.
//!
//! Each such thing is a [`Source`], which counts its events. An actor reads the count, tries its operation, and if
//! that would block, asks to be woken once the count differs. So no event is lost, whichever thread sees it first, and
//! a wait takes nothing from its source, so it can always be cancelled. Being woken for nothing is harmless.

use alloc::boxed::Box;
use alloc::collections::BTreeMap;
use alloc::vec::Vec;
use core::sync::atomic::Ordering::SeqCst;
use core::sync::atomic::{AtomicBool, AtomicU32};

use smallvec::SmallVec;

use super::address::Id;
use super::{Callback, ReturnAddress};

pub struct Source {
    /// Sources are numbered densely, and never freed.
    number: u32,
    events: AtomicU32,
    is_awaited: AtomicBool,
}

impl Source {
    pub const fn new(number: u32) -> Self {
        Self { number, events: AtomicU32::new(0), is_awaited: AtomicBool::new(false) }
    }

    pub fn events(&self) -> u32 {
        self.events.load(SeqCst)
    }

    /// Counts an event, and says whether the scheduler must hear of it. A signal handler may call this.
    pub fn count_event(&self) -> bool {
        self.events.fetch_add(1, SeqCst);
        self.is_awaited.load(SeqCst)
    }
}

/// How the pool learns of events.
pub struct Poller {
    /// Waits at most so many nanoseconds, and lists the awaited sources that have had events. One thread at a time.
    pub poll: fn(u64, &mut Vec<&'static Source>),
    /// Ends that wait early.
    pub interrupt: fn(),
}

/// What an operation that would block is waiting for.
#[derive(Clone, Copy)]
pub struct Interest {
    source: &'static Source,
    seen: u32,
    /// Whether the process goes on for the sake of this wait.
    is_work: bool,
    poller: &'static Poller,
    new_waits: fn(&'static Poller) -> Box<dyn Waits>,
}

impl Interest {
    /// `seen` is the source's count from before the operation was tried.
    pub fn new(poller: &'static Poller, source: &'static Source, seen: u32) -> Self {
        let new_waits =
            |poller| Box::new(WaitTable { poller, by_source: Vec::new(), by_waiter: BTreeMap::new(), work: 0 }) as _;
        Self { source, seen, is_work: true, poller, new_waits }
    }

    /// The same, but keeping no process alive.
    pub fn in_background(self) -> Self {
        Self { is_work: false, ..self }
    }

    pub(super) fn first_waits(self) -> Box<dyn Waits> {
        (self.new_waits)(self.poller)
    }
}

/// The scheduler knows its waits only by this, so that a program which never waits links none of their code.
pub trait Waits {
    fn poller(&self) -> &'static Poller;
    /// Gives false, and adds nothing, if the event has come already.
    fn add(&mut self, waiter: ReturnAddress, interest: Interest) -> bool;
    fn cancel(&mut self, waiter: ReturnAddress);
    fn cancel_all(&mut self, actor: Id);
    /// Removes a source's waiters, and gives them in the order in which they came.
    fn wake(&mut self, source: &Source) -> Waiters;
    /// Whether any wait keeps the process alive.
    fn has_work(&self) -> bool;
    /// Whether such a wait belongs to an actor that passes the test.
    fn has_work_for(&self, test: &dyn Fn(Id) -> bool) -> bool;
}

type Waiters = SmallVec<[ReturnAddress; 1]>;

struct WaitTable {
    poller: &'static Poller,
    by_source: Vec<Waiters>,
    /// The source's number, and whether the wait is work.
    by_waiter: BTreeMap<ReturnAddress, (u32, bool)>,
    /// How many are work.
    work: usize,
}

impl WaitTable {
    /// Gives the number of the source.
    fn forget(&mut self, waiter: ReturnAddress) -> Option<usize> {
        let (source, is_work) = self.by_waiter.remove(&waiter)?;
        self.work -= usize::from(is_work);
        Some(source as usize)
    }
}

fn first_of(actor: Id) -> ReturnAddress {
    ReturnAddress { actor, callback: Callback::COMMAND_LINE }
}

impl Waits for WaitTable {
    fn poller(&self) -> &'static Poller {
        self.poller
    }

    fn add(&mut self, waiter: ReturnAddress, Interest { source, seen, is_work, .. }: Interest) -> bool {
        // Either this sees the new count, or whoever counts sees the flag.
        source.is_awaited.store(true, SeqCst);
        if source.events() != seen {
            return false;
        }
        let number = source.number as usize;
        if self.by_source.len() <= number {
            self.by_source.resize_with(number + 1, Waiters::new);
        }
        self.by_source[number].push(waiter);
        self.by_waiter.insert(waiter, (source.number, is_work));
        self.work += usize::from(is_work);
        true
    }

    fn cancel(&mut self, waiter: ReturnAddress) {
        if let Some(source) = self.forget(waiter) {
            self.by_source[source].retain(|other| *other != waiter);
        }
    }

    fn cancel_all(&mut self, actor: Id) {
        while let Some((&waiter, _)) = self.by_waiter.range(first_of(actor)..).next()
            && waiter.actor == actor
        {
            self.cancel(waiter);
        }
    }

    fn wake(&mut self, source: &Source) -> Waiters {
        source.is_awaited.store(false, SeqCst);
        let waiters = self.by_source.get_mut(source.number as usize).map(core::mem::take).unwrap_or_default();
        waiters.iter().for_each(|&waiter| _ = self.forget(waiter));
        waiters
    }

    fn has_work(&self) -> bool {
        self.work > 0
    }

    fn has_work_for(&self, test: &dyn Fn(Id) -> bool) -> bool {
        let mut from = Id::default();
        while let Some((waiter, _)) = self.by_waiter.range(first_of(from)..).find(|(_, (_, is_work))| *is_work) {
            if test(waiter.actor) {
                return true;
            }
            from = Id { number: waiter.actor.number + 1, place: 0 };
        }
        false
    }
}
