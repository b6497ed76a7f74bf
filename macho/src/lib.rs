//! Writes a laid-out program as a signed Mach-O executable.
