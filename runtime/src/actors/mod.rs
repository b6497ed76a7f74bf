//! Actors: what a turn asks for, and the scheduler that carries it out. docs/runtime.md describes the design.

mod address;
#[cfg(target_os = "linux")]
mod cgroups;
mod debts;
mod housekeeping;
mod packet;
mod pool;
mod post;
mod scheduler;
mod threads;
mod timers;
mod turn;
mod waits;

pub(crate) use self::address::{Address, ReturnAddress, same_actor};
pub(crate) use self::packet::Packet;
pub(crate) use self::post::{Callback, Effect, Post};
pub(crate) use self::threads::limit as thread_limit;
pub(crate) use self::turn::Letter;
pub(crate) use self::waits::{Interest, Poller, Source};
