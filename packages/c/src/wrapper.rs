//! The Pit function that stands for one C function. For `size_t strlen(text s)` it is:
//!
//! ```text
//! function(a0) {
//!   if (!is_text(a0)) __c_refuse(a0, "strlen: s must be a text")
//!   def p0 = __c_copy_text(s0, a0, "strlen: s must be a text")
//!   def r1 = __call_c("strlen", "uint64:int64", p0)
//!   return r1
//! }
//! ```
//!
//! The optimizer inlines it like any other, and drops the checks that its facts make needless. Each variable is numbered
//! after its slot: `a` is the argument, `s` its memory, `n` its number of bytes, `v` a number that goes in by address, `p` what C is
//! passed, `r` what C has given, and `o` the handle, text or blob that is made of that.

use std::collections::BTreeMap;

use pit_abi::c::{Signature, Type as Machine};

use crate::declaration::{ERRNO, Flow, Function, Given, Ownership, Size, Slot, Type};

/// A function with more parameters than this takes them from `arguments`.
const PIT_PARAMETERS: usize = 4;
/// How an address is passed and given.
const ADDRESS: Machine = Machine::Int64;

#[derive(Clone, Copy)]
pub struct Surroundings<'library> {
    pub handles: &'library BTreeMap<String, String>,
    pub package: &'library str,
}

/// What the module calls a function that gives others a size. The prefix keeps it from being a keyword or an intrinsic.
pub fn measure_name(key: &str) -> String {
    format!("measure_{key}")
}

/// Gives the function's parameters and its body.
pub fn write(key: &str, function: &Function, surroundings: Surroundings<'_>) -> String {
    let mut writer = Writer { key, function, surroundings, text: String::new() };
    writer.heading();
    writer.each_parameter(Writer::check);
    writer.each_parameter(Writer::supply);
    writer.each_parameter(Writer::point);
    writer.free_dependants();
    writer.call();
    writer.settle_handles();
    writer.copy_bytes();
    writer.give();
    writer.text + "}"
}

struct Writer<'library> {
    key: &'library str,
    function: &'library Function,
    surroundings: Surroundings<'library>,
    text: String,
}

macro_rules! emit {
    ($writer:expr, $($format:tt)*) => {{
        let line = format!($($format)*);
        $writer.text.extend(["  ", &line, "\n"]);
    }};
}

/// The type of the value itself, whether or not it goes by address.
fn machine_type(ty: &Type) -> Machine {
    match ty {
        Type::Void => Machine::Void,
        Type::Bool => Machine::Uint8,
        Type::Number(machine) => *machine,
        Type::Text | Type::Blob | Type::Pointer | Type::Handle(_) => ADDRESS,
    }
}

/// The variable for the number that a parameter starts with.
fn number_in(index: usize, slot: &Slot) -> String {
    format!("{}{index}", if slot.flow == Flow::InOut { 'v' } else { 'p' })
}

/// The variable for the handle that goes in or comes out.
fn handle_in((index, slot): (usize, &Slot)) -> String {
    format!("{}{index}", if slot.flow == Flow::Out { 'o' } else { 'a' })
}

/// An expression that is 0 if the argument may be null, and is.
fn unless_null(index: usize, slot: &Slot, expression: &str) -> String {
    if slot.is_optional { format!("a{index} == null ? 0 : {expression}") } else { expression.to_owned() }
}

impl<'library> Writer<'library> {
    fn slots(&self) -> impl Iterator<Item = (usize, &'library Slot)> + Clone + use<'library> {
        self.function.slots().enumerate()
    }

    fn each_parameter(&mut self, step: fn(&mut Self, usize, &Slot)) {
        self.function.parameters.iter().enumerate().for_each(|(index, slot)| step(self, index, slot));
    }

    fn named(&self, name: &str) -> (usize, &'library Slot) {
        self.function.find(name).expect("it has been checked")
    }

    fn heading(&mut self) {
        let asked: Vec<_> =
            self.slots().filter(|(_, slot)| slot.is_asked_for()).map(|(it, _)| format!("a{it}")).collect();
        let is_variadic = asked.len() > PIT_PARAMETERS;
        let parameters = if is_variadic { "arguments".to_owned() } else { asked.join(", ") };
        self.text = format!("({parameters}) {{\n");
        for (place, name) in asked.iter().enumerate().filter(|_| is_variadic) {
            emit!(self, "def {name} = arguments[{place}]");
        }
    }

    /// A literal for the start of the panic that a bad argument draws.
    fn complaint(&self, index: usize, slot: &Slot, wanted: &str) -> String {
        let place = self.slots().take(index).filter(|(_, slot)| slot.is_asked_for()).count() + 1;
        let name = if slot.name.is_empty() { format!("argument {place}") } else { slot.name.clone() };
        format!("\"{}: {name} must be {wanted}{}\"", self.key, if slot.is_optional { " or null" } else { "" })
    }

    fn integer(&self, index: usize, slot: &Slot, value: &str) -> String {
        let machine = machine_type(&slot.ty);
        let (least, greatest) = machine.range().expect("it is a type of integers");
        let complaint = self.complaint(index, slot, &format!("a whole number from {least} to {greatest}"));
        format!("__c_integer({value}, {}, {complaint})", machine as u8)
    }

    /// A blob goes by the address of its own bytes, unless a pointer to them may outlast the call.
    fn is_copied(&self, slot: &Slot) -> bool {
        slot.ownership == Some(Ownership::Kept) || self.function.slots().any(Slot::points_to_bytes)
    }

    /// Panics unless the argument suits, and converts it.
    fn check(&mut self, index: usize, slot: &Slot) {
        if !slot.is_asked_for() {
            return;
        }
        let (argument, number) = (format!("a{index}"), number_in(index, slot));
        match &slot.ty {
            Type::Number(_) if slot.is_integer() => {
                emit!(self, "def {number} = {}", self.integer(index, slot, &argument))
            }
            Type::Number(_) => {
                self.check_kind(index, slot, "number");
                emit!(self, "def {number} = {argument}");
            }
            Type::Bool => {
                self.check_kind(index, slot, "logical");
                emit!(self, "def {number} = {argument} ? 1 : 0");
            }
            Type::Text => self.check_text(index, slot),
            Type::Blob => self.check_blob(index, slot),
            Type::Handle(_) => {
                self.check_handle(index, slot);
                emit!(self, "def p{index} = {argument}");
            }
            Type::Void | Type::Pointer => unreachable!("no argument has this type"),
        }
    }

    fn check_kind(&mut self, index: usize, slot: &Slot, kind: &str) {
        let complaint = self.complaint(index, slot, &format!("a {kind}"));
        let is_present = if slot.is_optional { format!("a{index} != null && ") } else { String::new() };
        emit!(self, "if ({is_present}!is_{kind}(a{index})) __c_refuse(a{index}, {complaint})");
    }

    /// A NUL would cut the text short, unless C is told its length.
    fn check_text(&mut self, index: usize, slot: &Slot) {
        let measures = |other: &Slot| matches!(&other.given, Some(Given::Length(name)) if *name == slot.name);
        let is_measured = self.function.slots().any(measures);
        let complaint = if is_measured { "null".to_owned() } else { self.complaint(index, slot, "a text") };
        self.check_kind(index, slot, "text");
        let copy = format!("__c_copy_text(s{index}, a{index}, {complaint})");
        emit!(self, "def p{index} = {}", unless_null(index, slot, &copy));
        if is_measured {
            emit!(self, "def n{index} = {}", unless_null(index, slot, &format!("__c_copied_size(s{index})")));
        }
    }

    fn check_blob(&mut self, index: usize, slot: &Slot) {
        let is_written = slot.flow == Flow::InOut;
        let complaint = self.complaint(index, slot, if is_written { "a mutable blob" } else { "a blob" });
        let size = format!("__c_blob_size(a{index}, {is_written}, {complaint})");
        emit!(self, "def n{index} = {}", unless_null(index, slot, &size));
        match self.is_copied(slot) {
            true => {
                emit!(
                    self,
                    "def p{index} = {}",
                    unless_null(index, slot, &format!("__c_copy_blob(s{index}, a{index})"))
                )
            }
            false => emit!(self, "def p{index} = a{index}"),
        }
    }

    fn check_handle(&mut self, index: usize, slot: &Slot) {
        let Type::Handle(ty) = &slot.ty else { return };
        let (number, complaint) =
            (self.surroundings.number_of(ty), self.complaint(index, slot, &format!("an open {ty}")));
        emit!(self, "{}", unless_null(index, slot, &format!("__c_check_handle(a{index}, {number}, {complaint})")));
        if slot.ownership == Some(Ownership::Free) {
            emit!(self, "__c_check_owned(a{index}, {})", self.complaint(index, slot, &format!("a {ty} to free")));
        }
    }

    /// Works out a parameter that the declaration gives.
    fn supply(&mut self, index: usize, slot: &Slot) {
        let value = match &slot.given {
            None => return,
            Some(Given::Null) => "0".to_owned(),
            Some(Given::Integer(integer)) => integer.to_string(),
            Some(Given::Text(text)) => {
                format!(
                    "__c_copy_text(s{index}, \"{}\", null)",
                    String::from_iter(text.chars().flat_map(char::escape_unicode))
                )
            }
            Some(Given::Length(name)) => self.integer(index, slot, &format!("n{}", self.named(name).0)),
        };
        emit!(self, "def {} = {value}", number_in(index, slot));
    }

    /// Makes a place for C to write in, or checks that a blob is as large as C takes it to be.
    fn point(&mut self, index: usize, slot: &Slot) {
        let ty = machine_type(&slot.ty) as u8;
        match (slot.flow, &slot.room, &slot.size) {
            (Flow::Out, Some(room), _) => {
                let complaint = self.complaint(index, slot, &format!("given room for 0 to {} bytes", i32::MAX));
                emit!(self, "def p{index} = __c_reserve(s{index}, {}, {complaint})", self.size_before(room));
            }
            (Flow::Out, None, _) => emit!(self, "def p{index} = (__c_store(s{index}, {ty}, 0), s{index})"),
            (Flow::InOut, ..) if slot.ty != Type::Blob => {
                emit!(self, "def p{index} = (__c_store(s{index}, {ty}, v{index}), s{index})")
            }
            (_, _, Some(size)) => {
                let (size, name) = (self.size_before(size), if slot.name.is_empty() { "a blob" } else { &slot.name });
                let complaint = format!("`{}: {name} must hold ${{{size}}} bytes`", self.key);
                let is_short = format!("a{index} != null && ({size} < 0 || n{index} < {size})");
                emit!(self, "if ({is_short}) __c_refuse(n{index}, {complaint})");
            }
            (_, _, None) => {}
        }
    }

    fn size_before(&self, size: &Size) -> String {
        match size {
            Size::Constant(constant) => constant.to_string(),
            Size::Named(name) => {
                let (index, slot) = self.named(name);
                number_in(index, slot)
            }
            Size::Call(key, arguments) => {
                let arguments = Vec::from_iter(arguments.iter().map(|name| format!("a{}", self.named(name).0)));
                format!("{}({})", measure_name(key), arguments.join(", "))
            }
        }
    }

    fn size_after(&self, size: &Size) -> String {
        match size {
            Size::Named(name) if let (index, Slot { flow: Flow::Out | Flow::InOut, .. }) = self.named(name) => {
                format!("r{index}")
            }
            _ => self.size_before(size),
        }
    }

    fn freed(&self) -> impl Iterator<Item = usize> + use<'library> {
        self.slots().filter(|(_, slot)| slot.ownership == Some(Ownership::Free)).map(|(index, _)| index)
    }

    fn handles_taken(&self) -> impl Iterator<Item = (usize, &'library Slot)> + use<'library> {
        self.slots().filter(|(_, slot)| slot.takes_handle())
    }

    fn handles_given(&self) -> impl Iterator<Item = (usize, &'library Slot)> + use<'library> {
        self.slots().filter(|(_, slot)| slot.is_handle() && slot.flow == Flow::Out)
    }

    /// Another argument may be among them, so those are checked again.
    fn free_dependants(&mut self) {
        for second in self.freed() {
            let complaint = self.complaint(second, &self.function.parameters[second], "a handle");
            for first in self.freed().take_while(|&first| first < second) {
                emit!(self, "__c_check_distinct(a{second}, a{first}, {complaint})");
            }
        }
        for freed in self.freed() {
            emit!(self, "__c_free_dependants(a{freed})");
            self.handles_taken()
                .filter(|&(it, _)| it != freed)
                .for_each(|(index, slot)| self.check_handle(index, slot));
        }
    }

    fn signature(&self) -> Signature {
        let Function { result, parameters, fixed, .. } = self.function;
        let passed = |(index, slot): (usize, &Slot)| match (&slot.ty, slot.flow) {
            (Type::Blob, Flow::In | Flow::InOut) if !self.is_copied(slot) => Machine::Blob,
            _ if slot.takes_handle() => Machine::Handle,
            (_, Flow::Out | Flow::InOut) => ADDRESS,
            (ty, Flow::In) if fixed.is_some_and(|fixed| index >= fixed) => machine_type(ty).promoted(),
            (ty, Flow::In) => machine_type(ty),
        };
        Signature::new(machine_type(&result.ty), &Vec::from_iter(parameters.iter().enumerate().map(passed)), *fixed)
    }

    fn call(&mut self) {
        let Function { symbol, parameters, reports_errno, .. } = self.function;
        if *reports_errno {
            emit!(self, "__c_clear_errno()");
        }
        let passed = String::from_iter((0..parameters.len()).map(|index| format!(", p{index}")));
        emit!(self, "def r{} = __call_c(\"{symbol}\", \"{}\"{passed})", parameters.len(), self.signature());
        if *reports_errno {
            emit!(self, "def {ERRNO} = __c_errno()");
        }
        for (index, slot) in parameters.iter().enumerate().filter(|(_, it)| it.is_given_back() && it.room.is_none()) {
            emit!(self, "def r{index} = __c_load(p{index}, {})", machine_type(&slot.ty) as u8);
        }
    }

    /// This comes before the copies, which can panic, so that no handle is then leaked or left to be freed twice.
    fn settle_handles(&mut self) {
        for (index, slot) in self.handles_given() {
            let Type::Handle(ty) = &slot.ty else { continue };
            let destructor = match &*self.surroundings.handles[ty] {
                _ if slot.ownership.is_none() => "null".to_owned(),
                "" => "0".to_owned(),
                name => format!("__address_c(\"{name}\")"),
            };
            emit!(self, "def o{index} = __c_handle(r{index}, {}, {destructor})", self.surroundings.number_of(ty));
        }
        // A function that frees one handle and makes another may have moved what the first kept, as `realloc` would.
        let heir = self.slots().find(|(_, slot)| slot.ownership == Some(Ownership::New)).map(handle_in);
        self.freed().for_each(|index| emit!(self, "__c_forget(a{index}, {})", heir.as_deref().unwrap_or("null")));
        // One that is only lent may be a part of any other.
        for (lent, _) in self.handles_given().filter(|(_, slot)| slot.ownership.is_none()) {
            let lenders = self.handles_taken().chain(self.handles_given().filter(|(_, it)| it.ownership.is_some()));
            lenders.for_each(|lender| emit!(self, "__c_needs(o{lent}, {})", handle_in(lender)));
        }
        for (index, slot) in self.slots().filter(|(_, slot)| slot.ownership == Some(Ownership::Kept)) {
            let keeper = self.function.keeper_of(index).and_then(|it| self.slots().nth(it));
            let keeper = handle_in(keeper.expect("it has been checked"));
            match slot.is_handle() {
                true => emit!(self, "__c_keep_handle({keeper}, a{index})"),
                false => emit!(self, "__c_keep({keeper}, s{index})"),
            }
        }
    }

    fn copy_bytes(&mut self) {
        let copied = self.slots().filter(|(_, slot)| slot.flow == Flow::Out && slot.is_bytes());
        for (index, slot) in copied.clone() {
            let (native, address) =
                (if slot.ty == Type::Text { "text" } else { "blob" }, if slot.room.is_some() { 'p' } else { 'r' });
            let size = slot.size.as_ref().or(slot.room.as_ref().filter(|_| slot.ty == Type::Blob));
            // A size that is too large for a number is null, which must not be taken for no size.
            let size = size.map_or("null".to_owned(), |size| format!("{} | -1", self.size_after(size)));
            let room = slot.room.as_ref().map_or("null".to_owned(), |room| self.size_before(room));
            emit!(self, "def o{index} = __c_{native}({address}{index}, {size}, {room})");
        }
        // One of C's pointers may be into another's bytes, so none is freed until all are copied.
        for (index, free) in copied.filter_map(|(index, slot)| Some((index, slot.freed_by.as_ref()?))) {
            emit!(
                self,
                "if (r{index} != 0) __call_c(\"{free}\", \"{}\", r{index})",
                Signature::new(Machine::Void, &[ADDRESS], None)
            );
        }
        // The bytes may be a handle's, which a collection must not have freed by now.
        if self.function.slots().any(Slot::points_to_bytes) {
            let handles = self.handles_taken().chain(self.handles_given());
            handles.for_each(|handle| emit!(self, "__c_touch({})", handle_in(handle)));
        }
    }

    /// The result alone, or a record if there is more.
    fn give(&mut self) {
        let value = |index: usize, slot: &Slot| match slot.ty {
            Type::Bool => format!("r{index} != 0"),
            Type::Text | Type::Blob | Type::Handle(_) => format!("o{index}"),
            Type::Void | Type::Number(_) | Type::Pointer => format!("r{index}"),
        };
        let Function { result, parameters, reports_errno, .. } = self.function;
        if !reports_errno && !parameters.iter().any(Slot::is_given_back) {
            return emit!(self, "return {}", value(parameters.len(), result));
        }
        let given = self.slots().filter(|(_, slot)| slot.is_given_back());
        let fields = given.map(|(index, slot)| format!("\"{}\": {}", slot.name, value(index, slot)));
        let fields = Vec::from_iter(fields.chain(reports_errno.then(|| ERRNO.to_owned())));
        emit!(self, "return {{{}}}", fields.join(", "));
    }
}
