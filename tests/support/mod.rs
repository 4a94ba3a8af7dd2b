//! Test doubles shared by the test binaries.

// Each test binary includes this module through `#[path]` and uses only a part of it.
#![allow(dead_code, unused_imports)]

pub mod guide;
pub mod model;
