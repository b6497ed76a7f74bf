//! Turns an optimized function into relocatable machine code.
