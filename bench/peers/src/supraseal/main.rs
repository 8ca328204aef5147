//! Times SupraSeal. The times are printed only if its proof is valid.

mod partition;

// The reference program's way from a request to upstream's types, of which only PoRep's is used.
#[allow(dead_code)]
#[path = "../../../../reference/src"]
mod reference {
    pub mod blank;
    pub mod job;
    pub mod registry;
    pub mod request;
    pub mod vanilla;
}
use reference::{blank, job, registry, request, vanilla};

use std::path::PathBuf;

use anyhow::Result;
use clap::Parser;

/// Times the first partition of a PoRep request through bellperson and supraseal-c2
#[derive(Parser)]
struct Options {
    request: PathBuf,
    /// Holds the circuit's .params file, under its official name
    #[arg(long, value_name = "DIR")]
    params_dir: PathBuf,
}

fn main() -> Result<()> {
    let options = Options::parse();
    let times = partition::measure(&options.request, &options.params_dir)?;
    println!("{}", serde_json::to_string(&times)?);
    Ok(())
}
