//! Links a small stand-in for the runtime for every target, then checks and runs the images.

mod damage;
mod linking;
mod objects;
mod program;
mod running;
