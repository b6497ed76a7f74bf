//! What the runtime calls: running one turn, with its disruptions, and showing the collector the stack.

use pit_abi::Value;
use pit_runtime::{Actor, Disrupted, Fault, Frame, Function};

use crate::interpreter::{Interpreter, Stop};
use crate::machine::Routine;
use crate::stack::{Cursor, ProgramPoint, Stack};

/// See [`pit_runtime::Engine::call`].
pub(crate) fn call(actor: &mut Actor, function: Value, arguments: &[Value]) -> Result<Value, Disrupted> {
    if actor.engine_word == 0 {
        actor.engine_word = Box::into_raw(Box::<Stack>::default()).expose_provenance();
    }
    let code = Routine::of(Function::of(function).expect("a turn calls a function")).code();
    let mut interpreter = Interpreter { actor };
    let mut at = stack(interpreter.actor).start(code);
    let arguments = interpreter.parameters(code, arguments.len(), |index| arguments[index]);
    interpreter.begin(at, function, arguments);
    loop {
        let (top, stop) = interpreter.run(at);
        let cause = match stop {
            Stop::Finished(result) => return Ok(result),
            Stop::Panic(fault) => Some(fault),
            Stop::Disrupt => None,
        };
        if let Some(fault) = cause {
            report(fault, top.place());
        }
        at = unwind(interpreter.actor, top, cause)?;
    }
}

/// See [`pit_runtime::Engine::visit_roots`].
pub(crate) fn visit_roots(actor: &mut Actor, visit: &mut dyn FnMut(&mut Value)) {
    stack(actor).visit(visit);
}

/// The stack of the thread that is running the actor's turn.
#[inline(always)]
pub(crate) fn stack(actor: &mut Actor) -> &mut Stack {
    // SAFETY: `call` made the stack before anything else could ask for it, and no other thread has its address.
    unsafe { &mut *std::ptr::with_exposed_provenance_mut(actor.engine_word) }
}

fn report(fault: Fault, place: ProgramPoint) {
    let unit = place.code.module.unit;
    fault.report(unit.operand_names(&unit.function(place.code.function), place.pc()));
}

/// Goes back to the nearest `attempt`. If there is none, writes the trace.
fn unwind(actor: &mut Actor, top: Cursor, cause: Option<Fault>) -> Result<Cursor, Disrupted> {
    // SAFETY: the stack lies outside the actor, and writing a trace does not reach it.
    let stack = unsafe { &mut *std::ptr::from_mut(stack(actor)) };
    let depth = stack.places(top).position(|place| place.code.is_guarded);
    actor.begin_disruption(cause, depth.is_some(), stack.places(top).filter_map(frame));
    let depth = depth.ok_or(Disrupted)?;
    Ok((0..=depth).fold(top, |top, _| stack.pop(top, Value::DISRUPTED).expect("a guarded function has a caller")))
}

fn frame(place: ProgramPoint) -> Option<Frame<'static>> {
    let (module, function) = (place.code.module, place.code.function);
    let position = module.unit.position(&module.unit.function(function), place.pc());
    (!module.unit.is_builtin()).then(|| Frame {
        name: module.unit.function_name(function),
        path: module.path,
        line: position.line,
        column: position.column,
    })
}
