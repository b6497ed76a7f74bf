//! Refuses the declarations that parse but have no meaning. What passes can be written as a module.

use std::collections::BTreeMap;

use pit_abi::c::Type as Machine;
use pit_diagnostics::{Code, Diagnostic};

use crate::declaration::{ERRNO, Flow, Function, Given, Ownership, RESULT, Size, Slot, Type};

type Checked = Result<(), String>;

pub fn function(function: &Function, library: &BTreeMap<String, Function>) -> Result<(), Diagnostic> {
    let checker = Checker { function, library };
    function.slots().enumerate().try_for_each(|(index, slot)| {
        checker.slot(index, slot).map_err(|message| Diagnostic::new(Code::Manifest, slot.span, message))
    })
}

fn require(condition: bool, message: &str) -> Checked {
    if condition { Ok(()) } else { Err(message.to_owned()) }
}

struct Checker<'library> {
    function: &'library Function,
    library: &'library BTreeMap<String, Function>,
}

impl Checker<'_> {
    fn slot(&self, index: usize, slot: &Slot) -> Checked {
        if index < self.function.parameters.len() {
            self.parameter(index, slot)?;
        } else {
            require(slot.room.is_none(), "a result has no `room`")?;
        }
        let is_constant = slot.flow == Flow::In && slot.given.is_some();
        require(
            slot.ty != Type::Pointer || is_constant,
            "a `pointer` is a constant: give it a value, or use a handle",
        )?;
        require(slot.freed_by.is_none() || slot.points_to_bytes(), "`freed_by` is for a text or a blob that C gives")?;
        slot.ownership.map_or(Ok(()), |ownership| self.ownership(index, slot, ownership))?;
        slot.given.as_ref().map_or(Ok(()), |given| self.given(slot, given))?;
        self.sizes(slot)
    }

    fn parameter(&self, index: usize, slot: &Slot) -> Checked {
        require(slot.ty != Type::Void, "a parameter cannot be `void`")?;
        require(![RESULT, ERRNO].contains(&&*slot.name), "`result` and `errno` cannot name a parameter")?;
        let is_first = self.function.find(&slot.name).is_some_and(|(first, _)| first == index);
        require(is_first || slot.name.is_empty(), "two parameters have this name")?;
        require(!slot.name.is_empty() || !slot.is_given_back(), "this needs a name, for the record that is given")?;
        let may_be_null = slot.is_asked_for() && (slot.is_bytes() || slot.is_handle());
        require(!slot.is_optional || may_be_null, "`?` is for a text, a blob or a handle that goes in")?;
        let is_after_dots = self.function.fixed.is_some_and(|fixed| index >= fixed) && slot.flow == Flow::In;
        require(
            !is_after_dots || slot.ty != Type::Number(Machine::Float),
            "after `...` C takes a `double`, never a `float`",
        )?;
        if slot.flow != Flow::InOut {
            return Ok(());
        }
        require(matches!(slot.ty, Type::Number(_) | Type::Bool | Type::Blob), "`inout` is for a number or a blob")?;
        // The pointer may be into the blob, which can move before the bytes are copied.
        let is_safe = slot.ty != Type::Blob || !self.function.slots().any(Slot::points_to_bytes);
        require(is_safe, "a function that gives a pointer to bytes cannot take an `inout blob`: use `out blob`")
    }

    fn ownership(&self, index: usize, slot: &Slot, ownership: Ownership) -> Checked {
        match ownership {
            Ownership::New => require(
                slot.is_handle() && slot.flow == Flow::Out,
                "`new` is for a handle that C gives; for a text or a blob, write `freed_by(free)` after it",
            ),
            Ownership::Free => require(slot.takes_handle(), "`free` is for a handle that goes in"),
            Ownership::Kept => {
                let goes_in = slot.flow == Flow::In && slot.is_asked_for() && (slot.is_bytes() || slot.is_handle());
                require(goes_in, "`kept` is for a text, a blob or a handle that goes in")?;
                require(self.function.keeper_of(index).is_some(), "`kept` needs another handle, in which C keeps it")
            }
        }
    }

    fn given(&self, slot: &Slot, given: &Given) -> Checked {
        require(slot.flow != Flow::Out, "an `out` parameter takes no value")?;
        let suits = match (given, &slot.ty) {
            (Given::Null, Type::Pointer | Type::Text | Type::Handle(_)) | (Given::Integer(_), Type::Pointer) => true,
            (&Given::Integer(integer), Type::Bool) => matches!(integer, 0 | 1),
            (&Given::Integer(integer), Type::Number(machine)) => machine
                .range()
                .is_none_or(|(least, greatest)| (i128::from(least)..=greatest.into()).contains(&integer.into())),
            (Given::Text(text), Type::Text) => !text.contains('\0'),
            (Given::Length(name), _) => {
                let measured = self.named(name)?;
                require(
                    measured.is_bytes() && measured.is_asked_for(),
                    "`length` is of a text or a blob that goes in",
                )?;
                slot.is_integer()
            }
            _ => false,
        };
        require(suits, "this value does not suit the type")
    }

    fn sizes(&self, slot: &Slot) -> Checked {
        if let Some(room) = &slot.room {
            require(slot.is_bytes() && slot.flow == Flow::Out, "`room` is for an `out text` or an `out blob`")?;
            self.size_before(room)?;
        }
        match (&slot.size, slot.flow) {
            (None, _) => require(slot.ty != Type::Blob || !slot.points_to_bytes(), "this blob needs a `size(...)`"),
            (Some(size), Flow::Out) if slot.is_bytes() => self.size_after(size),
            (Some(size), _) if slot.ty == Type::Blob => self.size_before(size),
            (Some(_), _) => Err("`size` is for a blob, or for a text that C gives".to_owned()),
        }
    }

    fn size_before(&self, size: &Size) -> Checked {
        let is_known = match size {
            Size::Constant(_) => true,
            Size::Named(name) => self.named(name)?.flow != Flow::Out,
            Size::Call(..) => false,
        };
        require(is_known, "this size must be known before the call").and_then(|()| self.size_after(size))
    }

    fn size_after(&self, size: &Size) -> Checked {
        match size {
            Size::Constant(_) => Ok(()),
            Size::Named(name) => require(self.named(name)?.is_integer(), &format!("`{name}` is not an integer")),
            Size::Call(key, arguments) => self.measuring_call(key, arguments),
        }
    }

    /// It runs while the bytes are waiting to be copied, so it may neither free them nor reuse a buffer.
    fn measuring_call(&self, key: &str, arguments: &[String]) -> Checked {
        let callee =
            self.library.get(key).ok_or_else(|| format!("`{key}` is not a key of this library's functions"))?;
        let is_plain = |slot: &Slot| slot.flow == Flow::In && !slot.is_bytes() && slot.ownership.is_none();
        let measures = callee.result.is_integer() && !callee.reports_errno && callee.parameters.iter().all(is_plain);
        require(measures, &format!("`{key}` must take only numbers and handles, and give only an integer"))?;
        let arguments: Vec<_> = arguments.iter().map(|name| self.named(name)).collect::<Result<_, _>>()?;
        let wanted = callee.parameters.iter().filter(|slot| slot.is_asked_for()).map(|slot| &slot.ty);
        let is_still_good = |slot: &&Slot| slot.is_asked_for() && slot.ownership != Some(Ownership::Free);
        let suits = arguments.iter().all(is_still_good) && wanted.eq(arguments.iter().map(|slot| &slot.ty));
        require(suits, &format!("these are not the arguments that `{key}` takes"))
    }

    fn named(&self, name: &str) -> Result<&Slot, String> {
        self.function.find(name).map(|(_, slot)| slot).ok_or_else(|| format!("there is no parameter `{name}`"))
    }
}
