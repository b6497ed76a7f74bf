//! The endowments and `send`. Each checks its arguments, and notes an effect for the end of the turn.

use pit_abi::Value;
use pit_abi::object::Header;
use pit_abi::value::Tag;

use crate::actors::{self, Address, Callback, Effect, Letter, Packet, ReturnAddress};
use crate::heap::object::Object;
use crate::text::Builder;
use crate::{Actor, Array, Fault, Outcome};

fn require(name: &'static str, holds: bool) -> Result<(), Fault> {
    if holds { Ok(()) } else { Err(Fault::InvalidArgument(name)) }
}

fn is_function(value: Value) -> bool {
    value.has_tag(Tag::Function)
}

fn keep_optional(actor: &mut Actor, function: Value) -> Option<Callback> {
    (!function.is_null()).then(|| actor.keep_callback(function))
}

/// The seconds of a timer, which may be absent, after checking them and its function.
fn timer_seconds(name: &'static str, function: Value, seconds: Value) -> Result<Option<f64>, Fault> {
    let number = seconds.as_number().filter(|&seconds| seconds >= 0.0);
    require(name, is_function(function) && (seconds.is_null() || number.is_some()))?;
    Ok(number)
}

#[inline]
pub fn arguments(actor: &mut Actor) -> Outcome {
    Ok(actor.post.arguments)
}

pub fn thread_limit(_: &mut Actor) -> Outcome {
    Ok(Value::integer(actors::thread_limit() as i64))
}

pub fn own_address(actor: &mut Actor) -> Outcome {
    Ok(actor.post.address.value(actor))
}

pub fn overling(actor: &mut Actor) -> Outcome {
    Ok(actor.post.overling.map_or(Value::NULL, |overling| overling.value(actor)))
}

pub fn receiver(actor: &mut Actor, function: Value) -> Outcome {
    require("$receiver", is_function(function))?;
    actor.post.receiver = function;
    actor.post.expect_more_turns();
    Ok(Value::NULL)
}

pub fn send(actor: &mut Actor, to: Value, message: Value, callback: Value) -> Outcome {
    const INVALID: Fault = Fault::InvalidArgument("send");
    require("send", callback.is_null() || is_function(callback))?;
    // Only a record can be answered.
    let callback = if message.has_tag(Tag::Record) { callback } else { Value::NULL };
    let packet = Packet::of(message).ok_or(INVALID)?;
    let letter = |actor: &mut Actor, packet| {
        let sender =
            keep_optional(actor, callback).map(|callback| ReturnAddress { actor: actor.post.address.id, callback });
        Letter { packet, sender }
    };
    let effect = match Address::of(to) {
        Some(to) if message.has_tag(Tag::Record) => Effect::Send(to.id, letter(actor, packet)),
        _ => match ReturnAddress::take_from(ReturnAddress::message(to).ok_or(INVALID)?) {
            Some(asker) if asker.callback == Callback::COMMAND_LINE => print_answer(actor, &packet),
            Some(asker) => Effect::Answer(asker, letter(actor, packet)),
            None => return Ok(Value::NULL),
        },
    };
    actor.post.request(effect);
    Ok(Value::NULL)
}

#[cold]
fn print_answer(actor: &mut Actor, packet: &Packet) -> Effect {
    let mut line = Builder::new();
    line.push_display(packet.open(actor));
    line.push('\n'.into());
    Effect::Print(line.chars().to_utf8())
}

pub fn start(actor: &mut Actor, callback: Value, program: Value, arguments: Value) -> Outcome {
    assert!(Object::of(program).has(Header::STATIC), "a program must be a static function");
    let arguments = if arguments.is_null() { Array::new(actor, 0).value() } else { arguments };
    require("$start", (callback.is_null() || is_function(callback)) && arguments.has_tag(Tag::Array))?;
    let arguments = Packet::of(arguments).ok_or(Fault::InvalidArgument("$start"))?;
    let callback = keep_optional(actor, callback);
    actor.post.request(Effect::Start { program, arguments, callback });
    Ok(Value::NULL)
}

pub fn stop_self(actor: &mut Actor) -> Outcome {
    actor.post.stop_requested = true;
    Ok(Value::NULL)
}

pub fn stop(actor: &mut Actor, other: Value) -> Outcome {
    let own = actor.post.address.id;
    match Address::of(other) {
        Some(other) if other.id == own => return stop_self(actor),
        Some(other) if other.overling == own.number => actor.post.request(Effect::Stop(other.id)),
        _ => return Err(Fault::InvalidArgument("$stop")),
    }
    Ok(Value::NULL)
}

pub fn couple(actor: &mut Actor, other: Value) -> Outcome {
    let other = Address::of(other).ok_or(Fault::InvalidArgument("$couple"))?;
    actor.post.request(Effect::Couple(other.id));
    Ok(Value::NULL)
}

/// Gives the number that [`cancel_delay`] takes.
pub fn delay(actor: &mut Actor, function: Value, seconds: Value) -> Outcome {
    let seconds = timer_seconds("$delay", function, seconds)?.unwrap_or(0.0);
    let callback = actor.keep_callback(function);
    actor.post.request(Effect::Delay(callback, seconds));
    Ok(callback.value())
}

pub fn cancel_delay(actor: &mut Actor, timer: Value) -> Outcome {
    // Generated code may have held the number as a double.
    if let Some(callback) = timer.as_number().and_then(|number| Callback::from_word(number as u64))
        && !actor.take_callback(callback).is_null()
    {
        actor.post.request(Effect::CancelDelay(callback));
    }
    Ok(Value::NULL)
}

pub fn clock(actor: &mut Actor, function: Value) -> Outcome {
    require("$clock", is_function(function))?;
    let callback = actor.keep_callback(function);
    actor.post.request(Effect::Clock(callback));
    Ok(Value::NULL)
}

pub fn unneeded(actor: &mut Actor, function: Value, seconds: Value) -> Outcome {
    let seconds = timer_seconds("$unneeded", function, seconds)?;
    let callback = actor.keep_callback(function);
    if let Some(replaced) = actor.post.unneeded.replace(callback) {
        actor.take_callback(replaced);
    }
    actor.post.request(Effect::Unneeded(callback, seconds));
    Ok(Value::NULL)
}
