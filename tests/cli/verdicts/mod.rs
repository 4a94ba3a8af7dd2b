//! Outcomes, the judge, outages and containment.

mod against;
mod builtin_record;
mod calibrate;
mod can_fail;
mod checks;
mod cost;
mod disputes;
mod documents;
mod evidence;
mod faults;
mod invalid;
mod judge_input;
mod judge_reply;
mod judge_requests;
mod kept_files;
mod limits;
mod mocks;
mod office;
mod own_limits;
mod processes;
mod rejudge;
pub mod rig;
mod scenarios;
mod secrets;
mod trials;
