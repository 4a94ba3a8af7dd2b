//! Writes exams for `new` and `import`, and the marker that points a reader to one.

pub mod from_session;
pub mod import;
pub mod marking;
pub mod own_exam;
