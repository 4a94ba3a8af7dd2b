//! Reports, shards, CI, and the command line as a whole.

mod ci;
mod help;
mod hostile;
mod page;
mod plugin;
mod reports;
mod shards;
