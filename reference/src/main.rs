//! Upstream's Filecoin proofs behind a command line: the oracle for Grotto's tests.
//!
//! Everything that decides an answer is a call into the published crates, so that agreeing with
//! this program means agreeing with the network.

mod blank;
mod digest;
mod generate;
mod job;
mod params;
mod post_task;
mod prove;
mod registry;
mod request;
mod sector;
mod sparse;
mod vanilla;
mod verify;
mod witness;

use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::time::Instant;
use std::{env, fs, panic};

use anyhow::{Context, Result, ensure};
use clap::{Args, Parser, Subcommand, ValueEnum};
use filecoin_proofs::PoStType;
use serde_json::json;

use crate::generate::Generator;
use crate::job::Job;
use crate::post_task::PostTask;
use crate::registry::CircuitId;

const FORMATS: &str = "\
ID is porep, snap, wpost or winning, a hyphen, and 2k, 8m, 512m, 32g or 64g.

REQUEST is cuzk's SubmitProofRequest in protobuf's JSON form. For PoRep it may also be a
lotus-bench file {SectorNum, Phase1Out, SectorSize} or a damocles file {c1out, prover_id, sector_id}.

Parameters are kept in the directory FIL_PROOFS_PARAMETER_CACHE.
The exit status is 1 for a failure or a rejection, and 2 for a wrong command line.";

#[derive(Parser)]
#[command(about, after_help = FORMATS)]
struct Cli {
    /// Miner of a request that names none, and of generated requests (1000 unless given)
    #[arg(long, global = true, value_name = "N")]
    miner_id: Option<u64>,
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Print a circuit's counts and the SHA-256 of its matrices, as one line of JSON
    Digest { id: CircuitId },
    /// Write a partition's assignment: inputs (ONE first), then aux, 32 bytes little-endian each
    Witness {
        request: PathBuf,
        /// Which of the request's partitions; a PoSt request holds only one
        #[arg(long, value_name = "K", default_value_t = 0)]
        partition: usize,
        #[arg(short, value_name = "FILE")]
        output: PathBuf,
    },
    /// Write a random .params and its .vk under the official names, unless they exist
    Params { id: CircuitId },
    /// Seal a 2 KiB or 8 MiB sector and write its PoRep request
    Seal {
        #[command(flatten)]
        recipe: Recipe,
        #[arg(short, value_name = "REQUEST")]
        output: PathBuf,
    },
    /// Seal small sectors and write a PoSt request for each partition: PREFIX-0.json and so on
    Post {
        kind: PostKind,
        #[command(flatten)]
        recipe: Recipe,
        /// How many sectors to seal; WinningPoSt takes exactly one
        #[arg(long, value_name = "COUNT", default_value_t = 1)]
        sectors: usize,
        #[arg(short, value_name = "PREFIX")]
        output: String,
    },
    /// Fill a store with sectors, and print a PoSt task over them in damocles' form
    ///
    /// Sectors of 2 KiB and 8 MiB are really sealed. Larger ones are sparse files with true trees.
    Store {
        kind: PostKind,
        store: PathBuf,
        #[command(flatten)]
        recipe: Recipe,
        #[arg(long, value_name = "COUNT", default_value_t = 1)]
        sectors: usize,
        /// How many of the last ones to update; each leaves its request as snap-MINER-SECTOR.json
        #[arg(long, value_name = "COUNT", default_value_t = 0)]
        updated: usize,
    },
    /// Read the vanilla proofs of such a task, write its requests as `post` does, and print the time
    Vanilla {
        task: PathBuf,
        #[arg(short, value_name = "PREFIX")]
        output: String,
    },
    /// Seal and update a 2 KiB or 8 MiB sector and write its SnapDeals request
    Update {
        #[command(flatten)]
        recipe: Recipe,
        #[arg(short, value_name = "REQUEST")]
        output: PathBuf,
    },
    /// Prove a request and write the raw proof bytes
    Prove {
        request: PathBuf,
        #[arg(short, value_name = "PROOF")]
        output: PathBuf,
        /// Prove twice and print both times; upstream keeps its key open for the second
        #[arg(long)]
        json: bool,
    },
    /// Verify a proof against its request's public values; needs only the .vk
    ///
    /// Several pairs are the consecutive partitions of one WindowPoSt. For registered proofs 5 to 9
    /// they must start at partition 0, because challenges depend on a sector's position.
    Verify {
        #[arg(required = true, num_args = 2.., value_names = ["REQUEST", "PROOF"])]
        pairs: Vec<PathBuf>,
    },
    /// Check the vanilla proofs of each request
    CheckVanilla {
        #[arg(required = true, value_name = "REQUEST")]
        requests: Vec<PathBuf>,
    },
}

#[derive(Args)]
struct Recipe {
    /// The chain's number for the proof type
    #[arg(long, value_name = "N")]
    registered_proof: u64,
    /// Fixes the data, sector numbers, tickets and randomness
    #[arg(long, value_name = "S", default_value_t = 0)]
    seed: u64,
}

#[derive(Clone, ValueEnum)]
enum PostKind {
    Window,
    Winning,
}

impl From<PostKind> for PoStType {
    fn from(kind: PostKind) -> Self {
        match kind {
            PostKind::Window => Self::Window,
            PostKind::Winning => Self::Winning,
        }
    }
}

/// Returns the seconds that reading the vanilla proofs took.
fn write_requests(task: &PostTask, prefix: &str) -> Result<f64> {
    let start = Instant::now();
    let requests = task.requests()?;
    let seconds = start.elapsed().as_secs_f64();
    for (k, request) in requests.iter().enumerate() {
        write(format!("{prefix}-{k}.json"), request.to_json()?)?;
    }
    Ok(seconds)
}

fn write(path: impl AsRef<Path>, bytes: impl AsRef<[u8]>) -> Result<()> {
    let path = path.as_ref();
    fs::write(path, bytes).with_context(|| format!("cannot write {}", path.display()))
}

fn run(cli: Cli) -> Result<()> {
    let parent_cache = tempfile::tempdir().context("cannot make a temporary directory")?;
    // SAFETY: no other thread has started yet.
    unsafe { env::set_var("FIL_PROOFS_PARENT_CACHE", parent_cache.path()) };

    let load = |path: &Path| {
        Job::load(path, cli.miner_id).with_context(|| format!("cannot load {}", path.display()))
    };
    let generator = |recipe: Recipe| {
        Generator::new(
            recipe.registered_proof,
            cli.miner_id.unwrap_or(1000),
            recipe.seed,
        )
    };

    match cli.command {
        Command::Digest { id } => println!("{}", serde_json::to_string(&digest::digest(id)?)?),
        Command::Witness {
            request,
            partition,
            output,
        } => {
            witness::write(load(&request)?, partition, &output)?;
        }
        Command::Params { id } => params::generate(id)?,
        Command::Seal { recipe, output } => write(output, generator(recipe).porep()?.to_json()?)?,
        Command::Post {
            kind,
            recipe,
            sectors,
            output,
        } => {
            let store = tempfile::tempdir()?;
            let task = generator(recipe).store(store.path(), kind.into(), sectors, 0)?;
            write_requests(&task, &output)?;
        }
        Command::Store {
            kind,
            store,
            recipe,
            sectors,
            updated,
        } => {
            let task = generator(recipe).store(&store, kind.into(), sectors, updated)?;
            println!("{}", serde_json::to_string(&task)?);
        }
        Command::Vanilla { task, output } => {
            let task = serde_json::from_slice(&fs::read(task)?)?;
            println!("{}", json!({"seconds": write_requests(&task, &output)?}));
        }
        Command::Update { recipe, output } => write(output, generator(recipe).snap()?.to_json()?)?,
        Command::Prove {
            request,
            output,
            json,
        } => {
            let timed_proof = || -> Result<f64> {
                let start = Instant::now();
                write(&output, prove::prove(load(&request)?)?)?;
                Ok(start.elapsed().as_secs_f64())
            };
            let first = timed_proof()?;
            if json {
                let second = timed_proof()?;
                let times = json!({"first_seconds": first, "seconds_with_key_loaded": second});
                println!("{times}");
            }
        }
        Command::Verify { pairs } => {
            ensure!(pairs.len() % 2 == 0, "every request needs a proof");
            let (mut jobs, mut proof) = (Vec::new(), Vec::new());
            for pair in pairs.chunks(2) {
                jobs.push(load(&pair[0])?);
                let unreadable = || format!("cannot read {}", pair[1].display());
                proof.extend(fs::read(&pair[1]).with_context(unreadable)?);
            }
            verify::verify(jobs, &proof)?;
        }
        Command::CheckVanilla { requests } => {
            for path in requests {
                vanilla::check(load(&path)?).with_context(|| path.display().to_string())?;
            }
        }
    }
    Ok(())
}

fn main() -> ExitCode {
    let cli = Cli::parse();
    // Upstream panics on some malformed input. That is a rejection too, and is already printed.
    match panic::catch_unwind(|| run(cli)) {
        Ok(Ok(())) => return ExitCode::SUCCESS,
        Ok(Err(error)) => eprintln!("error: {error:#}"),
        Err(_) => {}
    }
    ExitCode::FAILURE
}
