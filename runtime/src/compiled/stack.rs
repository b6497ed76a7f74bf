//! Walking the running turn's frames, and unwinding them.
//!
//! Generated code and this runtime both keep frame pointers, and no other code is ever between the two. So each frame
//! holds its caller's frame pointer, with the return address after it.

use core::arch::{asm, naked_asm};

use super::tables::{self, CallSite};
use crate::{Actor, Fault};

/// A call that generated code is in the middle of.
#[derive(Clone, Copy)]
pub struct Call {
    pub site: CallSite,
    pub frame_pointer: usize,
    return_address: usize,
}

/// The frame pointer of the function that calls this. Only a real call makes the compiler set that frame up first: it
/// may move a prologue past inline assembly.
// SAFETY: it reads one register and returns it, as the C convention has it.
#[unsafe(naked)]
pub extern "C" fn frame_pointer() -> usize {
    #[cfg(target_arch = "x86_64")]
    naked_asm!("mov rax, rbp", "ret");
    #[cfg(target_arch = "aarch64")]
    naked_asm!("mov x0, x29", "ret");
}

/// The caller's frame pointer, and the address in the caller that a frame returns to.
fn caller(frame_pointer: usize) -> [usize; 2] {
    // SAFETY: the pointer comes from the chain of live frames, each of which starts with these two words.
    unsafe { *(frame_pointer as *const [usize; 2]) }
}

/// The turn's calls that the tables describe, from the innermost out. The function that this is inlined in must not
/// return while they are in use.
#[inline(always)]
pub fn calls(actor: &Actor) -> impl Iterator<Item = Call> + Clone + use<> {
    let outermost = actor.engine_word;
    let frames =
        core::iter::successors(Some(caller(frame_pointer())), |&[frame_pointer, _]| Some(caller(frame_pointer)));
    // A deep stack is mostly a few calls over and over.
    let mut recent = [(0, None); 4];
    frames.take_while(move |&[frame_pointer, _]| frame_pointer != outermost).filter_map(
        move |[frame_pointer, return_address]| {
            let entry = &mut recent[(return_address >> 2 ^ return_address >> 4) % 4];
            if entry.0 != return_address {
                *entry = (return_address, CallSite::returning_to(return_address));
            }
            Some(Call { site: entry.1?, frame_pointer, return_address })
        },
    )
}

/// Reports a panic at one of the innermost call's checks, and disrupts.
#[cold]
#[inline(never)]
pub fn panic(actor: &mut Actor, fault: Fault, check: usize) -> ! {
    let innermost = calls(actor).next().and_then(|call| call.site.frames(check).next());
    let [_, _, left, right] = innermost.map_or([""; 4], tables::names);
    fault.report([left, right]);
    disrupt(actor, Some(fault), check)
}

/// Resumes at the nearest call that catches. If that is the start of the turn, it writes the trace first.
#[inline(never)]
pub fn disrupt(actor: &mut Actor, cause: Option<Fault>, mut check: usize) -> ! {
    let catcher = calls(actor).find_map(|call| Some((call, call.site.landing()?)));
    let Some((Call { frame_pointer, return_address, .. }, (distance, frame_size))) = catcher else {
        unreachable!("every turn starts with a call that catches")
    };
    let frames = calls(actor).flat_map(|call| call.site.frames(core::mem::take(&mut check))).map(|frame| {
        let [name, path, ..] = tables::names(frame);
        crate::Frame { name, path, line: frame.line, column: frame.column }
    });
    actor.begin_disruption(cause, caller(frame_pointer)[0] != actor.engine_word, frames);
    let (landing, stack_pointer) = (return_address.wrapping_add_signed(distance), frame_pointer - frame_size);
    // SAFETY: a call that catches expects nothing at its landing but its frame and the pinned register, and the frames
    // below it own nothing.
    unsafe {
        #[cfg(target_arch = "x86_64")]
        asm!("mov rbp, rdi", "mov rsp, rsi", "jmp rdx",
            in("rdi") frame_pointer, in("rsi") stack_pointer, in("rdx") landing, in("r15") actor, options(noreturn));
        #[cfg(target_arch = "aarch64")]
        asm!("mov x29, x0", "mov sp, x1", "br x2",
            in("x0") frame_pointer, in("x1") stack_pointer, in("x2") landing, in("x21") actor, options(noreturn));
    }
}
