//! Times sppark and SupraSeal, the peers that Grotto's benchmarks are compared with.
//!
//! A time is printed on standard output only if the result that it belongs to is correct.

mod kernels;
mod partition;

// The reference program's way from a request to upstream's types, of which only PoRep's is used.
#[allow(dead_code)]
#[path = "../../../reference/src"]
mod reference {
    pub mod blank;
    pub mod job;
    pub mod registry;
    pub mod request;
    pub mod vanilla;
}
use reference::{blank, job, registry, request, vanilla};

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{Parser, value_parser};

/// Times sppark and SupraSeal on the first GPU, and prints one JSON object
#[derive(Parser)]
enum Command {
    /// Time sppark's NTT and G1 MSM, with their data on the device: the best of 3 after a warm-up
    Kernels {
        /// A size, as a power of two from 20 to 27; may be repeated
        #[arg(long, required = true, value_name = "N", value_parser = value_parser!(u32).range(20..=27))]
        log_size: Vec<u32>,
    },
    /// Time the first partition of a PoRep request through bellperson and supraseal-c2
    Partition {
        request: PathBuf,
        /// Holds the circuit's .params file, under its official name
        #[arg(long, value_name = "DIR")]
        params_dir: PathBuf,
    },
}

fn run(command: Command) -> Result<String> {
    Ok(match command {
        Command::Kernels { log_size } => serde_json::to_string(&kernels::measure(&log_size)?)?,
        Command::Partition {
            request,
            params_dir,
        } => serde_json::to_string(&partition::measure(&request, &params_dir)?)?,
    })
}

fn main() -> ExitCode {
    match run(Command::parse()) {
        Ok(json) => {
            println!("{json}");
            ExitCode::SUCCESS
        }
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
