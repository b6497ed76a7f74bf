//! Finds, compiles and maps every unit of a program.
