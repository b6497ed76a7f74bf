//! Writes a laid-out program as an ELF executable.
