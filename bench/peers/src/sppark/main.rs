//! Times sppark's NTT and MSM. A time is printed only if the result that it belongs to is correct.

mod kernels;

use anyhow::Result;
use clap::{Parser, value_parser};
use sppark as _; // Links the library that kernels.cu calls.

/// Times sppark's NTT and G1 MSM on the first GPU, with their data on the device: the best of 3
#[derive(Parser)]
struct Options {
    /// A size, as a power of two from 20 to 27; may be repeated
    #[arg(long, required = true, value_name = "N", value_parser = value_parser!(u32).range(20..=27))]
    log_size: Vec<u32>,
}

fn main() -> Result<()> {
    let times = kernels::measure(&Options::parse().log_size)?;
    println!("{}", serde_json::to_string(&times)?);
    Ok(())
}
