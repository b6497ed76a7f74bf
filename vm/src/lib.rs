//! Mach, the interpreter that runs mapped units as they are.
