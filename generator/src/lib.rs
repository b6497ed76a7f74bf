//! Writes random programs, compares the back ends on them and reduces what differs.
