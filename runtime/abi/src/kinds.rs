//! Sets of the language's types.

use core::fmt;
use core::ops::{BitAnd, BitOr, BitOrAssign, Sub};

/// A set of kinds of value. Units store these bits, so their numbering is part of the unit format.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Default)]
pub struct Kinds(pub u16);

impl Kinds {
    pub const NONE: Self = Self(0);
    pub const NULL: Self = Self(1);
    pub const FALSE: Self = Self(1 << 1);
    pub const TRUE: Self = Self(1 << 2);
    pub const NUMBER: Self = Self(1 << 3);
    pub const TEXT: Self = Self(1 << 4);
    pub const ARRAY: Self = Self(1 << 5);
    pub const RECORD: Self = Self(1 << 6);
    pub const FUNCTION: Self = Self(1 << 7);
    pub const BLOB: Self = Self(1 << 8);
    pub const REGEX: Self = Self(1 << 9);
    pub const ACTOR: Self = Self(1 << 10);
    /// The box of a captured variable. A program never holds one as a value.
    pub const CELL: Self = Self(1 << 11);
    /// What an `attempt` gives in place of a result. A program never holds it as a value.
    pub const DISRUPTED: Self = Self(1 << 12);

    pub const LOGICAL: Self = Self::FALSE.or(Self::TRUE);
    /// Everything that a program can hold.
    pub const ANY: Self = Self(Self::CELL.0 - 1);
    /// The kinds that may point into the heap.
    pub const REFERENCE: Self = Self(Self::DISRUPTED.0 - Self::TEXT.0);

    const NAMES: [&str; 13] = [
        "null",
        "false",
        "true",
        "number",
        "text",
        "array",
        "record",
        "function",
        "blob",
        "regex",
        "actor",
        "cell",
        "disrupted",
    ];

    /// The union, for constant expressions.
    pub const fn or(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }

    pub const fn is_empty(self) -> bool {
        self.0 == 0
    }

    /// Whether the two sets share a kind.
    pub const fn meets(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }

    pub const fn within(self, other: Self) -> bool {
        self.0 & !other.0 == 0
    }

    /// The name of the set's first type, as panic messages give it.
    pub fn type_name(self) -> &'static str {
        if self.within(Self::LOGICAL) { "logical" } else { Self::NAMES[self.0.trailing_zeros() as usize] }
    }
}

impl BitOr for Kinds {
    type Output = Self;
    fn bitor(self, other: Self) -> Self {
        self.or(other)
    }
}

impl BitOrAssign for Kinds {
    fn bitor_assign(&mut self, other: Self) {
        self.0 |= other.0;
    }
}

impl BitAnd for Kinds {
    type Output = Self;
    fn bitand(self, other: Self) -> Self {
        Self(self.0 & other.0)
    }
}

impl Sub for Kinds {
    type Output = Self;
    fn sub(self, other: Self) -> Self {
        Self(self.0 & !other.0)
    }
}

impl fmt::Display for Kinds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::NONE => return formatter.write_str("nothing"),
            Self::ANY => return formatter.write_str("any"),
            _ => {}
        }
        let mut separator = "";
        for (bit, name) in Self::NAMES.iter().enumerate() {
            let name = match Self(1 << bit) {
                kind if !self.meets(kind) => continue,
                Self::FALSE if self.meets(Self::TRUE) => continue,
                Self::TRUE if self.meets(Self::FALSE) => "logical",
                _ => name,
            };
            write!(formatter, "{separator}{name}")?;
            separator = "|";
        }
        Ok(())
    }
}

impl fmt::Debug for Kinds {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, formatter)
    }
}
