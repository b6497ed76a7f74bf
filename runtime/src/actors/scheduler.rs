//! The rules of section 10.2 of the language, knowing nothing of threads.
//!
//! Each actor has a mailbox of turns, and one queue holds a ticket for each of those turns. Taking tickets in order
//! gives the language's single queue, yet a stopping actor finds its own turns at once.

use alloc::boxed::Box;
use alloc::collections::{BTreeSet, VecDeque};
use alloc::vec::Vec;
use core::mem::take;

use super::address::Id;
use super::debts::Debts;
use super::housekeeping::Housekeeping;
use super::timers::Timers;
use super::turn::{Event, Turn};
use super::waits::Waits;
use super::{Address, Callback, Effect, Interest, Letter, Packet, Poller, ReturnAddress, Source};
use crate::actor::OwnedActor;
use crate::heap::tidying::Next;
use crate::output::{self, Stream};
use crate::system::monotonic_nanoseconds;
use crate::{Disrupted, unheard};

/// The scheduler's record of an actor that has not stopped.
#[derive(Default)]
struct Resident {
    address: Address,
    /// There is none before its first turn, and a thread has it during each.
    actor: Option<OwnedActor>,
    running: bool,
    /// It stops once its running turn has ended.
    doomed: bool,
    /// Whether it is to have a turn for tidying.
    will_tidy: bool,
    mailbox: VecDeque<Turn>,
    /// The tickets that came up while it was running.
    owed: usize,
    /// Who waits for its answer to the latest letter that asked for one. [`Debts`] has the earlier ones.
    creditor: Option<ReturnAddress>,
    overling: Option<(Address, Option<Callback>)>,
    /// Its underlings and the actors coupled to it. Some may be repeated, or have stopped.
    dependants: Vec<Id>,
    unneeded: Option<(Callback, Option<f64>)>,
}

/// A turn that a thread has taken on, with the actor if it has had one before.
pub struct Claim {
    pub address: Address,
    pub overling: Option<Address>,
    pub actor: Option<OwnedActor>,
    pub turn: Turn,
}

pub struct Scheduler {
    residents: Vec<Option<Resident>>,
    vacancies: Vec<usize>,
    created: u64,
    tickets: VecDeque<Id>,
    pub timers: Timers,
    /// There are none until something waits for the outside world.
    waits: Option<Box<dyn Waits>>,
    debts: Debts,
    housekeeping: Housekeeping,
    /// The actors that have an `$unneeded` callback, and how many of those are on a timer.
    unneeded: BTreeSet<Id>,
    unneeded_timers: usize,
    /// How many turns are running.
    pub running: usize,
    /// Whether an underling has disrupted with no callback to hear of it.
    has_unheard_disruption: bool,
    /// The exit status, once the root has stopped.
    pub status: Option<i32>,
}

impl Scheduler {
    /// A scheduler in which the root's first turn is running.
    pub fn new(timers: Timers) -> Self {
        Self {
            residents: alloc::vec![Some(Resident { running: true, ..Resident::default() })],
            vacancies: Vec::new(),
            created: 0,
            tickets: VecDeque::new(),
            timers,
            waits: None,
            debts: Debts::default(),
            housekeeping: Housekeeping::default(),
            unneeded: BTreeSet::new(),
            unneeded_timers: 0,
            running: 1,
            has_unheard_disruption: false,
            status: None,
        }
    }

    pub fn population(&self) -> usize {
        self.residents.len() - self.vacancies.len()
    }

    #[inline]
    fn resident(&mut self, id: Id) -> Option<&mut Resident> {
        self.residents[id.place].as_mut().filter(|resident| resident.address.id.number == id.number)
    }

    /// Queues a turn. If the actor has stopped, whoever waits on the turn is told so.
    #[inline]
    pub fn queue(&mut self, id: Id, turn: Turn) {
        let Some(resident) = self.resident(id) else { return self.disappoint(turn.sender()) };
        if resident.mailbox.capacity() == 0 {
            // Most actors never have two turns waiting.
            resident.mailbox.reserve_exact(1);
        }
        resident.mailbox.push_back(turn);
        self.tickets.push_back(id);
    }

    #[inline(never)]
    fn disappoint(&mut self, sender: Option<ReturnAddress>) {
        if let Some(sender) = sender {
            self.queue(sender.actor, Turn::Unanswered(sender.callback));
        }
    }

    /// Whether a turn could start now. This sets aside the tickets ahead of it.
    #[inline]
    pub fn has_ready_turn(&mut self) -> bool {
        while let Some(&id) = self.tickets.front() {
            match self.resident(id) {
                Some(resident) if resident.running => resident.owed += 1,
                Some(_) => return true,
                None => {}
            }
            self.tickets.pop_front();
        }
        false
    }

    /// Lets any actor that has a turn go next. Tickets name only actors, so each still has its turns in order.
    #[cold]
    pub fn shuffle(&mut self, random: u64) {
        if let Some(chosen) = random.checked_rem(self.tickets.len() as u64) {
            self.tickets.swap(0, chosen as usize);
        }
    }

    #[inline]
    pub fn claim(&mut self) -> Option<Claim> {
        let id = self.has_ready_turn().then(|| self.tickets.pop_front())??;
        let resident = self.resident(id)?;
        let turn = resident.mailbox.pop_front()?;
        resident.running = true;
        let (address, overling) = (resident.address, resident.overling.map(|(overling, _)| overling));
        let actor = resident.actor.take();
        let earlier_creditor = turn.sender().and_then(|sender| resident.creditor.replace(sender));
        if let (Some((callback, Some(seconds))), Some(_)) = (resident.unneeded, turn.letter()) {
            self.timers.set(id, callback, seconds, monotonic_nanoseconds());
        }
        if let Some(creditor) = earlier_creditor {
            let is_alive = |id: Id| self.residents[id.place].as_ref().is_some_and(|found| found.address.id == id);
            self.debts.add(id, creditor, is_alive);
        }
        self.running += 1;
        Some(Claim { address, overling, actor, turn })
    }

    /// Ends a turn: applies its effects if it went well, and stops the actor if it should.
    #[inline]
    pub fn finish(&mut self, mut actor: OwnedActor, effects: &mut Vec<Effect>, result: Result<(), Disrupted>) {
        let address = actor.post.address;
        self.running -= 1;
        if actor.post.after_tidying.is_some() || actor.is_worth_tidying() {
            self.plan_tidying(address.id, actor.post.after_tidying.take());
        }
        let Some(resident) = self.resident(address.id) else { return };
        resident.doomed |= actor.post.stop_requested;
        (resident.actor, resident.running) = (Some(actor), false);
        if result.is_err() {
            effects.clear();
            return self.stop(address.id, Event::Disrupt);
        }
        // One reading of the clock keeps a turn's timers in the order of their delays.
        let mut now = None;
        for effect in effects.drain(..) {
            self.apply(address, effect, &mut now);
        }
        let Some(resident) = self.resident(address.id) else { return };
        if resident.doomed {
            return self.stop(address.id, Event::Stop);
        }
        // One ticket at a time, or a long mailbox would be shuffled to and fro at every turn.
        if resident.owed > 0 {
            resident.owed -= 1;
            self.tickets.push_front(address.id);
        }
    }

    #[inline(never)]
    fn plan_tidying(&mut self, id: Id, after_tidying: Option<Next>) {
        let Some(resident) = self.resident(id) else { return };
        let was_planned = core::mem::replace(&mut resident.will_tidy, after_tidying != Some(Next::Never));
        match after_tidying {
            Some(next) => {
                self.housekeeping.plan(id, next);
                self.housekeeping.note_step(monotonic_nanoseconds());
            }
            None if was_planned => {}
            None => self.housekeeping.plan(id, Next::Later),
        }
    }

    /// Does any housekeeping that is due, and says whether there was some.
    pub fn keep_house(&mut self, now: u64) -> bool {
        if self.until_housekeeping(now) != Some(0) {
            return false;
        }
        self.housekeeping.run(now).into_iter().for_each(|id| self.queue(id, Turn::Tidy));
        true
    }

    pub fn until_housekeeping(&self, now: u64) -> Option<u64> {
        self.housekeeping.due().map(|due| due.saturating_sub(now))
    }

    #[inline]
    fn apply(&mut self, from: Address, effect: Effect, now: &mut Option<u64>) {
        let id = from.id;
        match effect {
            Effect::Send(to, letter) => self.queue(to, Turn::Message(letter)),
            Effect::Answer(to, letter) => self.answer(id, to, letter),
            Effect::Print(line) => output::write(Stream::Output, &line),
            Effect::Stop(underling) => self.stop(underling, Event::Stop),
            // By stopping an underling that it is coupled to, an actor can stop before its last effects.
            _ if self.resident(id).is_none() => {}
            Effect::Start { program, arguments, callback } => {
                let underling = self.admit(from, callback);
                self.queue(underling, Turn::First { program, arguments });
            }
            Effect::Couple(other) if self.resident(other).is_some() => self.add_dependant(other, id),
            Effect::Couple(_) => self.resident(id).into_iter().for_each(|resident| resident.doomed = true),
            Effect::Clock(callback) => self.queue(id, Turn::Clock(callback)),
            Effect::Delay(callback, 0.0) => self.queue(id, Turn::Timer(callback)),
            Effect::Delay(callback, seconds) => {
                self.timers.set(id, callback, seconds, *now.get_or_insert_with(monotonic_nanoseconds));
            }
            Effect::Wait(callback, interest) => self.wait(ReturnAddress { actor: id, callback }, interest),
            Effect::CancelDelay(callback) => {
                self.timers.cancel(id, callback);
                self.waits.iter_mut().for_each(|waits| waits.cancel(ReturnAddress { actor: id, callback }));
            }
            Effect::Unneeded(callback, seconds) => {
                self.take_unneeded(id);
                self.set_unneeded(id, callback, seconds, *now.get_or_insert_with(monotonic_nanoseconds));
            }
        }
    }

    #[inline]
    fn answer(&mut self, from: Id, to: ReturnAddress, letter: Letter) {
        // If the actor has stopped, the asker has been told so.
        let Some(resident) = self.resident(from) else { return };
        if resident.creditor.take_if(|creditor| *creditor == to).is_none() {
            self.debts.settle(from, to);
        }
        self.queue(to.actor, Turn::Answer(to.callback, letter));
    }

    #[inline(never)]
    fn wait(&mut self, waiter: ReturnAddress, interest: Interest) {
        let waits = self.waits.get_or_insert_with(|| {
            self.timers.start_clock(monotonic_nanoseconds());
            interest.first_waits()
        });
        if !waits.add(waiter, interest) {
            self.queue(waiter.actor, Turn::Timer(waiter.callback));
        }
    }

    /// Queues the callbacks that wait for a source.
    pub fn wake(&mut self, source: &Source) {
        for waiter in self.waits.as_mut().map(|waits| waits.wake(source)).unwrap_or_default() {
            self.queue(waiter.actor, Turn::Timer(waiter.callback));
        }
    }

    pub fn poller(&self) -> Option<&'static Poller> {
        self.waits.as_ref().map(|waits| waits.poller())
    }

    /// Whether an event could give a turn to an actor that is free to take it, and not by a signal alone.
    pub fn has_free_waiter(&self) -> bool {
        let is_free = |id: Id| self.residents[id.place].as_ref().is_some_and(|resident| !resident.running);
        self.waits.as_ref().is_some_and(|waits| waits.has_work_for(&is_free))
    }

    pub fn queued_turns(&self) -> usize {
        self.tickets.len()
    }

    /// Makes an underling, and queues its greeting.
    fn admit(&mut self, overling: Address, callback: Option<Callback>) -> Id {
        let place = self.vacancies.pop().unwrap_or_else(|| {
            self.residents.push(None);
            self.residents.len() - 1
        });
        self.created += 1;
        let address = Address { id: Id { number: self.created, place }, overling: overling.id.number };
        self.residents[place] = Some(Resident { address, overling: Some((overling, callback)), ..Resident::default() });
        self.add_dependant(overling.id, address.id);
        if let Some(callback) = callback {
            self.queue(overling.id, Turn::Event(callback, Event::Greet, address));
        }
        address.id
    }

    fn add_dependant(&mut self, id: Id, dependant: Id) {
        let Some(mut dependants) = self.resident(id).map(|resident| take(&mut resident.dependants)) else { return };
        if dependants.len() == dependants.capacity() {
            self.tidy(&mut dependants);
            dependants.reserve(dependants.len());
        }
        dependants.push(dependant);
        if let Some(resident) = self.resident(id) {
            resident.dependants = dependants;
        }
    }

    /// Leaves each actor that has not stopped, once, in order of creation.
    fn tidy(&mut self, actors: &mut Vec<Id>) {
        actors.retain(|&id| self.resident(id).is_some());
        actors.sort_unstable();
        actors.dedup();
    }

    /// Stops an actor and all that depend on it. One that is running stops when its turn ends.
    fn stop(&mut self, id: Id, mut event: Event) {
        let mut stopping = alloc::vec![id];
        while let Some(id) = stopping.pop() {
            match self.resident(id) {
                None => continue,
                Some(resident) if resident.running => {
                    resident.doomed = true;
                    continue;
                }
                Some(_) if id == Id::default() => {
                    self.status.get_or_insert((event == Event::Disrupt || self.has_unheard_disruption).into());
                    return;
                }
                Some(_) => self.take_unneeded(id),
            };
            let Some(mut resident) = self.residents[id.place].take() else { continue };
            self.vacancies.push(id.place);
            self.timers.cancel_all(id);
            self.waits.iter_mut().for_each(|waits| waits.cancel_all(id));
            unheard::report(id.number);
            self.debts.take_all(id).for_each(|creditor| self.disappoint(Some(creditor)));
            self.disappoint(resident.creditor);
            resident.mailbox.iter().for_each(|turn| self.disappoint(turn.sender()));
            match resident.overling {
                Some((overling, Some(callback))) => {
                    self.queue(overling.id, Turn::Event(callback, event, resident.address));
                }
                _ if event == Event::Disrupt => self.has_unheard_disruption = true,
                _ => {}
            }
            self.tidy(&mut resident.dependants);
            stopping.extend(resident.dependants.iter().rev());
            event = Event::Stop;
        }
    }

    fn set_unneeded(&mut self, id: Id, callback: Callback, seconds: Option<f64>, now: u64) {
        let Some(resident) = self.resident(id) else { return };
        resident.unneeded = Some((callback, seconds));
        self.unneeded.insert(id);
        if let Some(seconds) = seconds {
            self.unneeded_timers += 1;
            self.timers.set(id, callback, seconds, now);
        }
    }

    fn take_unneeded(&mut self, id: Id) -> Option<Callback> {
        let (callback, seconds) = self.resident(id)?.unneeded.take()?;
        self.unneeded.remove(&id);
        if seconds.is_some() {
            self.unneeded_timers -= 1;
            self.timers.cancel(id, callback);
        }
        Some(callback)
    }

    /// Queues the earliest timer's callback, if it can fire. `idle` says that no turn is queued or running.
    pub fn fire_timer(&mut self, now: u64, idle: bool) -> bool {
        let Some(timer) = self.timers.fire(now, idle) else { return false };
        let unneeded = self.resident(timer.actor).and_then(|resident| resident.unneeded);
        if unneeded.is_some_and(|(callback, _)| callback == timer.callback) {
            self.take_unneeded(timer.actor);
        }
        self.queue(timer.actor, Turn::Timer(timer.callback));
        true
    }

    /// With no turn queued or running, moves the program on if that needs no waiting: by a timer that is ready, by an
    /// `$unneeded` callback, or by ending it.
    pub fn advance(&mut self, now: u64) -> bool {
        if self.timers.len() > self.unneeded_timers || self.waits.as_ref().is_some_and(|waits| waits.has_work()) {
            return self.fire_timer(now, true);
        }
        match self.unneeded.first().copied().and_then(|oldest| Some((oldest, self.take_unneeded(oldest)?))) {
            Some((oldest, callback)) => self.queue(oldest, Turn::Timer(callback)),
            None => self.status = Some(self.has_unheard_disruption.into()),
        }
        true
    }

    /// Queues the command line as a message to the root.
    pub fn queue_command_line(&mut self, packet: Packet) {
        let sender = ReturnAddress { actor: Id::default(), callback: Callback::COMMAND_LINE };
        self.queue(Id::default(), Turn::Message(Letter { packet, sender: Some(sender) }));
    }
}
