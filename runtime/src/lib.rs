//! The heap, intrinsics, core modules and actors.
