//! One function's declaration, as it was written.

use pit_abi::c::Type as Machine;
use pit_diagnostics::Span;

/// The name by which a function's own result goes, in a `size` and in the record that it gives.
pub const RESULT: &str = "result";
pub const ERRNO: &str = "errno";

#[derive(Debug)]
pub struct Function {
    pub symbol: String,
    pub result: Slot,
    pub parameters: Vec<Slot>,
    /// How many parameters come before the `...`, if there is one.
    pub fixed: Option<usize>,
    pub reports_errno: bool,
}

/// A parameter, or the result.
#[derive(Debug)]
pub struct Slot {
    /// Empty if it has none.
    pub name: String,
    pub span: Span,
    pub ty: Type,
    /// Whether the argument may be null.
    pub is_optional: bool,
    pub flow: Flow,
    pub ownership: Option<Ownership>,
    /// What is passed in place of an argument.
    pub given: Option<Given>,
    /// How many bytes C may write, in a buffer of ours.
    pub room: Option<Size>,
    /// How many bytes C has given; or of a blob that goes in, how many it needs.
    pub size: Option<Size>,
    /// The C function that frees a text or a blob once it has been copied.
    pub freed_by: Option<String>,
}

#[derive(Clone, PartialEq, Eq, Debug)]
pub enum Type {
    Void,
    Bool,
    Number(Machine),
    Text,
    Blob,
    /// An address that is a constant.
    Pointer,
    Handle(String),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Flow {
    In,
    Out,
    InOut,
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Ownership {
    /// The program must free the handle that it is given.
    New,
    /// The call frees the handle.
    Free,
    /// C keeps the pointer, in another handle.
    Kept,
}

#[derive(Debug)]
pub enum Given {
    Null,
    Integer(i64),
    Text(String),
    /// The number of bytes in the parameter of this name.
    Length(String),
}

#[derive(Debug)]
pub enum Size {
    Constant(u32),
    /// A parameter, or the result.
    Named(String),
    /// What another of the library's functions gives for these parameters.
    Call(String, Vec<String>),
}

impl Size {
    pub fn callee(&self) -> Option<&String> {
        if let Self::Call(key, _) = self { Some(key) } else { None }
    }
}

impl Function {
    /// The parameters, and then the result.
    pub fn slots(&self) -> impl Iterator<Item = &Slot> + Clone {
        self.parameters.iter().chain([&self.result])
    }

    /// Its index among the [slots](Self::slots).
    pub fn find(&self, name: &str) -> Option<(usize, &Slot)> {
        self.slots().enumerate().find(|(_, slot)| slot.name == name)
    }

    /// The handle in which C keeps a pointer to this parameter: the one that the call makes, or else the first other.
    pub fn keeper_of(&self, kept: usize) -> Option<usize> {
        let made = self.slots().position(|slot| slot.ownership == Some(Ownership::New));
        let holds = |slot: &Slot| slot.takes_handle() && slot.ownership != Some(Ownership::Free);
        made.or_else(|| self.slots().enumerate().position(|(index, slot)| index != kept && holds(slot)))
    }
}

impl Slot {
    /// Whether the caller gives an argument for it.
    pub fn is_asked_for(&self) -> bool {
        self.flow != Flow::Out && self.given.is_none()
    }

    pub fn is_integer(&self) -> bool {
        matches!(self.ty, Type::Number(machine) if !machine.is_float())
    }

    pub fn is_bytes(&self) -> bool {
        matches!(self.ty, Type::Text | Type::Blob)
    }

    pub fn is_handle(&self) -> bool {
        matches!(self.ty, Type::Handle(_))
    }

    pub fn takes_handle(&self) -> bool {
        self.is_handle() && self.is_asked_for()
    }

    /// Whether the parameter may point to memory that the runtime keeps for it.
    pub fn needs_memory(&self) -> bool {
        self.flow != Flow::In || self.is_bytes()
    }

    /// Whether C gives the address of some bytes, which may be anywhere.
    pub fn points_to_bytes(&self) -> bool {
        self.flow == Flow::Out && self.is_bytes() && self.room.is_none()
    }

    /// Whether it has a part in what the function gives.
    pub fn is_given_back(&self) -> bool {
        match self.flow {
            Flow::In => false,
            Flow::Out => self.ty != Type::Void,
            Flow::InOut => self.ty != Type::Blob,
        }
    }
}
