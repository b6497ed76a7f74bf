//! Units whose imports are resolved: what the interpreter runs and the spine is built from.

use crate::{Library, Unit};

/// A closed program. Its modules are ordered by package and path, so that an edit moves none of them.
pub struct Program<'unit> {
    pub modules: Vec<Module<'unit>>,
    /// The index of the prelude, which exports every name that a `builtin` or an overload asks for.
    pub prelude: u32,
    /// The index of the root actor's program.
    pub root: u32,
    /// The C libraries that its modules stand for, in the order of those modules.
    pub libraries: Vec<&'unit Library>,
}

/// One file of a program.
#[derive(Clone, Copy)]
pub struct Module<'unit> {
    pub unit: Unit<'unit>,
    pub package: &'unit str,
    /// As traces show it: relative to the package's root, after `PACKAGE/` outside the root package.
    pub path: &'unit str,
    /// The module that each of the unit's imports names.
    pub imports: &'unit [u32],
}
