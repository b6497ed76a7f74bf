//! The engine of an image: `main`, and what generated code calls.
//!
//! A routine that fails does not return. It reports the panic and jumps to the nearest frame that catches, so
//! generated code tests nothing after a call. The only Rust frames that such a jump leaves behind are those of this
//! module's entry points, which own nothing by then.

mod expected_shapes;
mod helpers;
mod profile;
mod shims;
mod stack;
mod start_up;
mod tables;
mod training;

use core::ffi::{CStr, c_char, c_int};
use core::hint::black_box;

use pit_abi::Value;
use pit_abi::tables::Program;
use pit_abi::value::Tag;

use crate::{Actor, Disrupted, Engine};

unsafe extern "C" {
    /// The linker defines it in read-only memory, so reading it is always safe.
    #[link_name = "pit_program"]
    safe static PROGRAM: Program;
}

/// # Safety
///
/// The arguments must be those that the C library passes to `main`.
#[unsafe(no_mangle)]
unsafe extern "C" fn main(count: c_int, words: *const *const c_char) -> c_int {
    start_up::check_processor();
    // SAFETY: this is the first of the runtime's code to run.
    unsafe { start_up::copy_initial_values() };
    // The compiler believes that the variables had their values all along, so it must not see past this call.
    // SAFETY: the caller's promise.
    unsafe { black_box(start as unsafe fn(c_int, *const *const c_char) -> c_int)(count, words) }
}

/// # Safety
///
/// As for [`main`].
unsafe fn start(count: c_int, words: *const *const c_char) -> c_int {
    #[cfg(target_env = "musl")]
    crate::system::musl::start();
    // SAFETY: the caller's promise.
    unsafe { start_up::run_constructors(count, words) };
    let engine =
        alloc::boxed::Box::leak(alloc::boxed::Box::new(Engine { variables: PROGRAM.variables, call, visit_roots }));
    crate::system::stack::make_room_for(PROGRAM.largest_frame);
    // SAFETY: the linker lists this many values, in read-only memory.
    crate::shapes::prefer_keys(unsafe { core::slice::from_raw_parts(PROGRAM.keys, PROGRAM.key_count) });
    // SAFETY: there are `count` pointers, each to a C string that lasts as long as the process.
    let words = (1..count as usize).map(|index| unsafe { CStr::from_ptr(*words.add(index)) }.to_bytes());
    crate::run(engine, Value::reference(Tag::Function, PROGRAM.root), words)
}

/// Its frame is the outer end of every walk up the stack, so it must have one.
#[inline(never)]
unsafe fn call(actor: &mut Actor, function: Value, arguments: &[Value]) -> Result<Value, Disrupted> {
    actor.engine_word = stack::frame_pointer();
    let argument = |index| arguments.get(index).copied().unwrap_or(Value::NULL);
    let context = core::ptr::from_mut(actor).cast();
    // SAFETY: an actor starts with its context, and the caller passes a function and live values of this actor.
    let result = unsafe { (PROGRAM.enter)(context, function, argument(0), argument(1), arguments.len() as u64) };
    if result == Value::DISRUPTED { Err(Disrupted) } else { Ok(result) }
}

unsafe fn visit_roots(actor: &mut Actor, visit: &mut dyn FnMut(&mut Value)) {
    for call in stack::calls(actor) {
        for depth in call.site.roots() {
            // SAFETY: the map of a call in progress names words of its frame that hold values.
            visit(unsafe { &mut *((call.frame_pointer - depth) as *mut Value) });
        }
    }
}
