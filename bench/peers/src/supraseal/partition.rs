//! The first partition of a PoRep through bellperson, with SupraSeal as its back end.

use std::fs::{self, File};
use std::io::BufReader;
use std::path::Path;
use std::sync::OnceLock;
use std::thread;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail, ensure};
use bellperson::groth16::{self, SuprasealParameters, VerifyingKey};
use blstrs::Bls12;
use filecoin_proofs::DefaultPieceHasher;
use log::{LevelFilter, Log, Metadata, Record};
use rand::rngs::OsRng;
use serde::Serialize;
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::parameter_cache::{CacheableParameters, parameter_id};
use storage_proofs_porep::stacked::{StackedCircuit, StackedCompound};

use crate::job::{Job, PoRep};
use crate::registry::{SectorTree, with_tree};
use crate::vanilla::{self, PoRepProofs};

type Compound<Tree> = StackedCompound<Tree, DefaultPieceHasher>;
type Circuit<Tree> = StackedCircuit<Tree, DefaultPieceHasher>;

#[derive(Serialize)]
pub struct Times {
    load_s: f64,
    synthesis_s: f64,
    backend_s: f64,
}

pub fn measure(request: &Path, params_dir: &Path) -> Result<Times> {
    let job = Job::load(request, None);
    let job = job.with_context(|| format!("cannot load {}", request.display()))?;
    let Job::PoRep(job) = job else {
        bail!("{} is not a PoRep request", request.display());
    };
    let size = job.c1.registered_proof.sector_size();
    with_tree!(size, prove(job, params_dir))
}

fn prove<Tree: SectorTree>(job: PoRep, params_dir: &Path) -> Result<Times> {
    let PoRepProofs {
        shape,
        inputs,
        partitions,
    } = vanilla::porep::<Tree>(job)?;
    let first = partitions.first().context("the request has no partition")?;
    let circuit = Compound::<Tree>::circuit(&inputs, (), first, &shape, Some(0))?;
    let public_inputs = Compound::<Tree>::generate_public_inputs(&inputs, &shape, Some(0))?;

    let id = <Compound<Tree> as CacheableParameters<Circuit<Tree>, _>>::cache_identifier(&shape);
    let name = parameter_id(&id);
    let path = params_dir.join(name);
    let unreadable = || format!("cannot load {}", path.display());
    let key = verifying_key(&path).with_context(unreadable)?;
    let stages = Stages::listen()?;

    let load_start = Instant::now();
    let params = load(&path).with_context(unreadable)?;
    let load_s = load_start.elapsed().as_secs_f64();
    eprintln!("load time: {load_s:.3}s");

    let start = Instant::now();
    let proof = groth16::create_random_proof(circuit, &params, &mut OsRng)?;
    let (synthesized, proved) = stages.ends()?;

    let key = groth16::prepare_verifying_key(&key);
    let valid = groth16::verify_proof(&key, &proof, &public_inputs)?;
    ensure!(valid, "proof rejected");
    Ok(Times {
        load_s,
        synthesis_s: (synthesized - start).as_secs_f64(),
        backend_s: (proved - synthesized).as_secs_f64(),
    })
}

/// A parameter file begins with its verifying key.
fn verifying_key(path: &Path) -> Result<VerifyingKey<Bls12>> {
    Ok(VerifyingKey::read(BufReader::new(File::open(path)?))?)
}

/// SupraSeal returns once it has pinned its memory, and decodes the points on a thread that it
/// gives no way to join. That thread's last act is to unmap the file.
fn load(path: &Path) -> Result<SuprasealParameters<Bls12>> {
    let params = SuprasealParameters::new(path.into())?;
    let mapping = path.canonicalize()?.display().to_string();
    while fs::read_to_string("/proc/self/maps")?.contains(&mapping) {
        thread::sleep(Duration::from_millis(20));
    }
    Ok(params)
}

/// When bellperson logged the end of each stage. It runs both within one call, which goes on to
/// free 16 GiB.
#[derive(Default)]
struct Stages {
    synthesized: OnceLock<Instant>,
    proved: OnceLock<Instant>,
}

impl Stages {
    fn listen() -> Result<&'static Self> {
        let stages: &Self = Box::leak(Box::default());
        log::set_logger(stages).map_err(|error| anyhow!("{error}"))?;
        log::set_max_level(LevelFilter::Info);
        Ok(stages)
    }

    fn ends(&self) -> Result<(Instant, Instant)> {
        let ends = self.synthesized.get().zip(self.proved.get());
        let (synthesized, proved) = ends.context("bellperson did not log its stages")?;
        Ok((*synthesized, *proved))
    }
}

impl Log for Stages {
    fn enabled(&self, metadata: &Metadata) -> bool {
        metadata.target() == "bellperson::groth16::prover::supraseal"
    }

    fn log(&self, record: &Record) {
        if !self.enabled(record.metadata()) {
            return;
        }
        let message = record.args().to_string();
        let end = match message.split_once(':') {
            Some(("synthesis time", _)) => &self.synthesized,
            Some(("prover time", _)) => &self.proved,
            _ => return,
        };
        end.get_or_init(Instant::now);
        eprintln!("{message}");
    }

    fn flush(&self) {}
}
