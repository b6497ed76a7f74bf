//! What the runtime needs from whatever executes Pit code, and the start of a program.

use core::sync::atomic::{AtomicU64, Ordering};

use pit_abi::Value;

use crate::actor::{OwnedActor, Thread};
use crate::epilogue::{self, Finished};
use crate::heap::{self, nursery};
use crate::system::signals::{self, Action};
use crate::system::stack::LargeStack;
use crate::{Actor, Array, output, stone, system, text};

/// A turn ended in a disruption that nothing handled. The engine has written the [trace](Actor::begin_disruption).
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Disrupted;

/// Is shown each root, and may update it.
pub type RootVisitor<'a> = &'a mut dyn FnMut(&mut Value);

/// The interpreter, or an image's generated code. Several threads may be in it at once, each with its own actor.
pub struct Engine {
    /// How many module variables each actor has.
    pub variables: usize,
    /// Runs one turn: any function, with at most two arguments. It must root them before it first collects.
    pub call: unsafe fn(&mut Actor, function: Value, arguments: &[Value]) -> Result<Value, Disrupted>,
    /// Visits every value in the running turn's stack. It is called only from within `call`, perhaps twice for one
    /// collection, and must not allocate in the heap.
    pub visit_roots: unsafe fn(&mut Actor, RootVisitor<'_>),
}

static START: AtomicU64 = AtomicU64::new(0);

/// Monotonic nanoseconds since the program began.
pub fn elapsed_nanoseconds() -> u64 {
    system::monotonic_nanoseconds() - START.load(Ordering::Relaxed)
}

/// Runs a program, flushes its output, and gives its exit status. `root` is a static function of no parameters, and
/// `words` are those after the program on the command line.
///
/// A process runs one program. Once that has started other threads, it ends the process instead of returning.
pub fn run<'a>(engine: &'static Engine, root: Value, words: impl IntoIterator<Item = &'a [u8]>) -> i32 {
    START.store(system::monotonic_nanoseconds(), Ordering::Relaxed);
    heap::set_stress_interval(system::setting(c"PIT_GC_STRESS").unwrap_or(0));
    system::find_cap();
    // The write then reports its error instead.
    signals::set_action(libc::SIGPIPE, Action::Ignore);
    signals::set_action(libc::SIGXFSZ, Action::Ignore);

    let mut actor = OwnedActor::with_nursery(engine, nursery::CACHED);
    let arguments = Array::new(&mut actor, 0);
    for word in words {
        let word = text::from_name(&mut actor, word);
        arguments.push(&mut actor, word);
    }
    actor.post.arguments = stone(arguments.value());

    // The process is about to end, so freeing the root's heap would be wasted work.
    let mut actor = core::mem::ManuallyDrop::new(Some(actor));
    let mut status = 0;
    LargeStack::new().unwrap_or_else(|| system::out_of_memory()).run(&mut |stack| {
        let Some(root_actor) = actor.as_mut() else { return };
        let mut thread = Thread::new(stack);
        if root_actor.take_turn(&mut thread, root, &[]).is_err() {
            status = 1;
        } else if let Some(schedule) = root_actor.post.scheduler
            && let Some(root_actor) = actor.take()
        {
            status = schedule(root_actor, &mut thread);
        }
    });
    let status = epilogue::run(status, Finished::Everybody);
    output::flush();
    status
}
