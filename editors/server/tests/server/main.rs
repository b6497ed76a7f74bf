//! The server, through its protocol. In a source, `§` marks the cursor. `UPDATE_EXPECT=1 cargo test -p pit-server`
//! records new answers.

mod client;
mod completion;
mod diagnostics;
mod information;
mod navigation;
mod robustness;
