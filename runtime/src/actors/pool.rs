//! The threads that take turns from the scheduler, which one lock guards.
//!
//! Handing a short turn to another core costs more than running it. So the pool times some turns, and while they are
//! short, one thread runs them all and the lock stays in its cache. A sleeping thread, the watcher, wakes now and then
//! to see whether that thread has got stuck in a long turn, and to fire timers.
//!
//! Once anything waits for the outside world, one thread that has no turn to run sleeps in the poller. So the thread
//! that hears of an event is the one that handles it.

use alloc::vec::Vec;
use core::mem::{replace, swap, take};

use pit_abi::Value;

use super::scheduler::{Claim, Scheduler};
use super::timers::Timers;
use super::{Packet, Source, threads};
use crate::actor::{OwnedActor, Thread, split_mix};
use crate::epilogue::Finished;
use crate::heap::nursery;
use crate::system::stack::Stack;
use crate::system::{self, Condition, Guard, Mutex, NANOSECONDS_PER_SECOND, monotonic_nanoseconds};
use crate::{Array, Engine, Record, output, text};

/// Turns that take fewer nanoseconds than this, on average, are not shared out.
const GRAIN: u64 = 1_000;
/// One turn counts for no more than this in the average.
const LONG_TURN: u64 = 16 * GRAIN;
/// One turn in this many is timed. It is prime, so that it does not fall in step with a program's cycles.
const SAMPLE_PERIOD: u64 = 31;
const WATCH_INTERVAL: u64 = 500_000;
/// Beside a server that keeps up with its work, each look is a cost and seldom finds anything.
const CALM_WATCH_INTERVAL: u64 = 8 * WATCH_INTERVAL;
const LONGEST_SLEEP: u64 = 3600 * NANOSECONDS_PER_SECOND;
/// Rule 4 of section 10.2: after this many turns in a row, a timer may fire.
const TIMER_PERIOD: u64 = 1_000;
/// A busy pool polls once it has run the turns that were queued at its last poll, and this many more.
const POLL_PERIOD: u64 = 32;

struct Pool {
    scheduler: Scheduler,
    engine: &'static Engine,
    thread_limit: usize,
    threads: usize,
    /// The threads that are asleep, or have been started and have yet to look for work.
    sleepers: usize,
    has_watcher: bool,
    /// Whether a sleeper is already on its way to look for work.
    waking: bool,
    turns: u64,
    /// The turns that have ended since the queue was empty or a timer had its chance.
    streak: u64,
    /// The thread that began the latest turn.
    last_claimant: usize,
    average_turn: u64,
    /// The state of the generator that picks the next turn, if `PIT_SHUFFLE` has seeded one.
    shuffler: Option<u64>,
    is_polling: bool,
    /// The count of turns at which to poll without being idle.
    next_poll: u64,
    /// The count of turns when a thread last found the pool idle, with another in the poller.
    watched_turns: u64,
    /// Room for the poller's results.
    woken: Vec<&'static Source>,
}

// SAFETY: nothing in an actor is tied to a thread between its turns, and the programs in turns are static.
unsafe impl Send for Pool {}

static POOL: Mutex<Option<Pool>> = Mutex::new(None);
static WAKE: Condition = Condition::new();

type Locked = Guard<Option<Pool>>;

#[inline(always)]
fn pool(locked: &mut Locked) -> &mut Pool {
    locked.as_mut().expect("the pool exists before any thread works")
}

/// Runs the rest of a program whose root has ended its first turn well, and gives the exit status.
pub fn run(mut root: OwnedActor, thread: &mut Thread) -> i32 {
    let shuffler = system::setting::<i128>(c"PIT_SHUFFLE").map(|seed| seed as u64);
    let thread_limit = if shuffler.is_some() { 1 } else { threads::limit() };
    let mut scheduler = Scheduler::new(Timers::new(thread_limit > 1, monotonic_nanoseconds()));
    if !root.post.receiver.is_null() {
        let words = Array::of(root.post.arguments).filter(|words| !words.is_empty());
        let message = Record::from_fields(&mut root, &[(text::short("args"), words.map_or(Value::NULL, Array::value))]);
        Packet::of(message.value()).into_iter().for_each(|packet| scheduler.queue_command_line(packet));
    }
    let engine = root.engine;
    let mut effects = take(&mut root.post.effects);
    scheduler.finish(root, &mut effects, Ok(()));
    drop(effects);

    let mut locked = POOL.lock();
    *locked = Some(Pool {
        scheduler,
        engine,
        thread_limit,
        threads: 1,
        sleepers: 0,
        has_watcher: false,
        waking: false,
        turns: 0,
        streak: 1,
        last_claimant: 0,
        average_turn: LONG_TURN,
        shuffler,
        is_polling: false,
        next_poll: POLL_PERIOD,
        watched_turns: 0,
        woken: Vec::new(),
    });
    work(locked, thread)
}

fn help(stack: Stack) {
    let mut locked = POOL.lock();
    pool(&mut locked).wake_up();
    work(locked, &mut Thread::new(stack));
}

/// Runs turns until the program ends.
fn work(mut locked: Locked, thread: &mut Thread) -> i32 {
    let me = core::ptr::from_mut(thread) as usize;
    // Lent to each turn, so that an idle actor holds no room for effects.
    let mut effects = Vec::new();
    let mut may_have_printed = true;
    loop {
        if pool(&mut locked).is_poll_due() {
            poll(&mut locked, 0);
        }
        let shared = pool(&mut locked);
        match shared.scheduler.status {
            // The other threads may be in turns that never end.
            Some(status) if shared.threads > 1 => system::exit_once(
                if shared.scheduler.running == 0 { Finished::Everybody } else { Finished::Root },
                status,
            ),
            Some(status) => return status,
            None => {}
        }
        let Some(Claim { address, overling, actor, turn }) = shared.claim(me) else {
            wait_for_work(&mut locked, &mut may_have_printed);
            continue;
        };
        may_have_printed = true;
        let (engine, population) = (shared.engine, shared.scheduler.population());
        let timed = shared.thread_limit > 1 && shared.turns.is_multiple_of(SAMPLE_PERIOD);
        drop(locked);

        let start = timed.then(monotonic_nanoseconds);
        let mut actor = actor.unwrap_or_else(|| {
            let mut actor = OwnedActor::with_nursery(engine, nursery::SMALLEST);
            (actor.post.address, actor.post.overling) = (address, overling);
            actor
        });
        swap(&mut actor.post.effects, &mut effects);
        let result = turn.run(&mut actor, thread);
        swap(&mut actor.post.effects, &mut effects);
        drop(turn);
        if result.is_ok() && !actor.post.stop_requested {
            actor.rest(population);
        }
        let duration = start.map(|start| monotonic_nanoseconds() - start);

        locked = POOL.lock();
        let shared = pool(&mut locked);
        shared.scheduler.finish(actor, &mut effects, result);
        shared.count_turn(duration);
    }
}

/// Fires what is due, or else sleeps until something may have changed.
fn wait_for_work(locked: &mut Locked, may_have_printed: &mut bool) {
    let shared = pool(locked);
    let (start, idle) = (monotonic_nanoseconds(), shared.scheduler.running == 0);
    if idle {
        shared.streak = 0;
        if shared.scheduler.advance(start) {
            return;
        }
    } else if shared.scheduler.fire_timer(start, false) {
        return;
    }
    if shared.scheduler.keep_house(start) {
        return;
    }
    if take(may_have_printed) {
        output::flush();
    }
    let can_poll = shared.scheduler.poller().is_some() && !shared.is_polling;
    let polls = can_poll && (idle || shared.scheduler.has_free_waiter());
    // A server falls idle after each batch of events. Waking a watcher for each would cost more than keeping one.
    let is_lull = idle && shared.is_polling && replace(&mut shared.watched_turns, shared.turns) != shared.turns;
    let is_alert = !idle || is_lull;
    let watches = (is_alert || shared.scheduler.poller().is_none()) && !replace(&mut shared.has_watcher, true);
    // The last thread to fall idle keeps the time itself, in case the watcher is between looks.
    let until_timer = shared.scheduler.timers.nanoseconds_left(start).filter(|_| idle).unwrap_or(LONGEST_SLEEP);
    let until_work = until_timer.min(shared.scheduler.until_housekeeping(start).unwrap_or(LONGEST_SLEEP));
    let sleep = until_work.min(if watches && is_alert { shared.watch_interval(start) } else { LONGEST_SLEEP });
    let (turns, next_poll) = (shared.turns, shared.next_poll);
    if polls {
        poll(locked, sleep);
    } else {
        shared.sleepers += 1;
        WAKE.wait(locked, sleep);
        pool(locked).wake_up();
    }

    let shared = pool(locked);
    shared.has_watcher &= !watches;
    if watches && !idle && (shared.turns - turns) * 2 * GRAIN < monotonic_nanoseconds() - start {
        shared.average_turn = LONG_TURN;
    }
    if watches && !idle && shared.next_poll == next_poll {
        // Nobody has polled meanwhile, and a long turn must not hold back another actor's signal.
        poll(locked, 0);
    }
}

/// Waits at most this long for the outside world, and queues the turns that are due. It does nothing if another
/// thread is polling, or if nothing has ever waited.
#[inline(never)]
fn poll(locked: &mut Locked, nanoseconds: u64) {
    let shared = pool(locked);
    shared.next_poll = shared.turns + POLL_PERIOD;
    let Some(poller) = shared.scheduler.poller().filter(|_| !shared.is_polling) else { return };
    shared.is_polling = true;
    let mut woken = take(&mut shared.woken);
    locked.unlocked(|| (poller.poll)(nanoseconds, &mut woken));

    let shared = pool(locked);
    (shared.is_polling, shared.waking) = (false, false);
    // Events that never pause must not keep timers waiting.
    if !woken.is_empty() {
        let now = monotonic_nanoseconds();
        while shared.scheduler.fire_timer(now, false) {}
    }
    woken.drain(..).for_each(|source| shared.scheduler.wake(source));
    shared.woken = woken;
    shared.next_poll = shared.turns + shared.scheduler.queued_turns() as u64 + POLL_PERIOD;
}

impl Pool {
    #[inline]
    fn is_poll_due(&self) -> bool {
        self.turns >= self.next_poll
    }

    fn watch_interval(&mut self, now: u64) -> u64 {
        if self.scheduler.poller().is_none() || self.scheduler.has_ready_turn() {
            return WATCH_INTERVAL;
        }
        self.scheduler.timers.nanoseconds_left(now).unwrap_or(u64::MAX).clamp(WATCH_INTERVAL, CALM_WATCH_INTERVAL)
    }

    /// The next turn for this thread, unless it is better left to another.
    #[inline]
    fn claim(&mut self, thread: usize) -> Option<Claim> {
        let shares = self.average_turn >= GRAIN;
        if !shares && self.scheduler.running > 0 && self.last_claimant != thread {
            return None;
        }
        if let Some(state) = &mut self.shuffler {
            self.scheduler.shuffle(split_mix(state));
        }
        let claim = self.scheduler.claim()?;
        self.last_claimant = thread;
        self.turns += 1;
        if self.thread_limit > 1 && !self.waking && (shares || !self.has_watcher) {
            let may_get_work = !self.scheduler.timers.is_empty() || self.scheduler.poller().is_some();
            // A lone actor's timers and events have to wait for its turn to end anyway.
            let needs_watcher = !self.has_watcher && may_get_work && self.scheduler.population() > 1;
            if needs_watcher || self.scheduler.has_ready_turn() {
                self.call_for_help();
            }
        }
        Some(claim)
    }

    #[inline]
    fn count_turn(&mut self, duration: Option<u64>) {
        if let Some(duration) = duration {
            self.average_turn = (3 * self.average_turn + duration.min(LONG_TURN)) / 4;
        }
        self.streak += 1;
        if self.streak >= TIMER_PERIOD {
            self.streak = 0;
            let now = monotonic_nanoseconds();
            while self.scheduler.fire_timer(now, false) && self.thread_limit > 1 {}
            self.scheduler.keep_house(now);
        }
    }

    /// Wakes a thread, or starts one.
    #[inline(never)]
    fn call_for_help(&mut self) {
        if self.sleepers > 0 {
            self.waking = true;
            WAKE.notify_one();
        } else if self.threads < self.thread_limit {
            if threads::start(help) {
                (self.threads, self.sleepers, self.waking) = (self.threads + 1, 1, true);
            } else {
                self.thread_limit = self.threads;
            }
        } else if let Some(poller) = self.scheduler.poller().filter(|_| self.is_polling) {
            self.waking = true;
            (poller.interrupt)();
        }
    }

    fn wake_up(&mut self) {
        self.sleepers -= 1;
        self.waking = false;
    }
}
