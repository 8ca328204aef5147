//! Linking the crate is enough: its C objects are bundled into this static library.
extern crate blst;
