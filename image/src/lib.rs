//! Gathers atoms of code and data, strips them and lays them out.
