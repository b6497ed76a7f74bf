//! The kinds of turn, and how each becomes a call.

use pit_abi::Value;

use super::{Address, Callback, Packet, ReturnAddress};
use crate::actor::Thread;
use crate::{Actor, Disrupted, Record, stone, system, text, trace};

/// A message or an answer on its way.
pub struct Letter {
    pub packet: Packet,
    /// Who waits for an answer, or to hear that none will come.
    pub sender: Option<ReturnAddress>,
}

/// What an overling hears about an underling.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Event {
    Greet,
    Stop,
    Disrupt,
}

pub enum Turn {
    First {
        program: Value,
        arguments: Packet,
    },
    Message(Letter),
    Answer(Callback, Letter),
    /// The actor that was to answer has stopped.
    Unanswered(Callback),
    Event(Callback, Event, Address),
    Clock(Callback),
    /// For `$delay`, `$unneeded`, and a wait that is over.
    Timer(Callback),
    /// A chance to collect its heap, in which none of its code runs.
    Tidy,
}

impl Turn {
    pub fn letter(&self) -> Option<&Letter> {
        match self {
            Self::Message(letter) | Self::Answer(_, letter) => Some(letter),
            _ => None,
        }
    }

    /// Who waits for an answer to this turn's letter.
    pub fn sender(&self) -> Option<ReturnAddress> {
        self.letter()?.sender
    }

    #[inline]
    pub fn run(&self, actor: &mut Actor, thread: &mut Thread) -> Result<(), Disrupted> {
        let (function, arguments): (Value, &[Value]) = match *self {
            Self::First { program, ref arguments } => {
                actor.post.arguments = arguments.open(actor);
                (program, &[])
            }
            Self::Message(ref letter) => (actor.post.receiver, &[letter.open(actor)]),
            Self::Answer(callback, ref letter) => (actor.take_callback(callback), &[letter.open(actor)]),
            Self::Unanswered(callback) => {
                (actor.take_callback(callback), &[Value::NULL, text::from_latin1(actor, b"actor stopped")])
            }
            Self::Event(callback, event, about) => {
                let function =
                    if event == Event::Greet { actor.callback(callback) } else { actor.take_callback(callback) };
                (function, &[event.record(actor, about)])
            }
            Self::Clock(callback) => (actor.take_callback(callback), &[Value::number(system::calendar_seconds())]),
            Self::Timer(callback) => (actor.take_callback(callback), &[]),
            Self::Tidy => {
                actor.post.after_tidying = Some(actor.tidy(system::monotonic_nanoseconds()));
                return Ok(());
            }
        };
        // There is no function if the actor has no receiver, or has cancelled or replaced the callback.
        let result = if function.is_null() { Ok(()) } else { actor.take_turn(thread, function, arguments) };
        if let (Err(Disrupted), Some(letter)) = (result, self.letter()) {
            // The turn may have moved the first copy.
            trace::note_message(letter.packet.open(actor));
        }
        result
    }
}

impl Letter {
    #[inline]
    fn open(&self, actor: &mut Actor) -> Value {
        let value = self.packet.open(actor);
        if let (Some(sender), Some(message)) = (self.sender, Record::of(value)) {
            let word = sender.word(actor);
            message.0.set_word(message.shape().words as usize, word.0);
        }
        value
    }
}

impl Event {
    fn record(self, actor: &mut Actor, about: Address) -> Value {
        let name = match self {
            Self::Greet => "greet",
            Self::Stop => "stop",
            Self::Disrupt => "disrupt",
        };
        let fields = [(text::short("actor"), about.value(actor)), (text::short("type"), text::from_str(actor, name))];
        stone(Record::from_fields(actor, &fields).value())
    }
}
