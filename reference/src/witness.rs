//! The assignment that upstream's prover computes for one partition.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bellperson::{Circuit, ConstraintSystem, Index, SynthesisError, Variable};
use blstrs::Scalar;
use ff::Field;
use filecoin_proofs::{DefaultPieceHasher, PartitionProof, SectorUpdateConfig, as_safe_commitment};
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_porep::stacked::StackedCompound;
use storage_proofs_post::fallback::FallbackPoStCompound;
use storage_proofs_update::{EmptySectorUpdateCompound, PublicInputs, PublicParams};

use crate::job::{Job, PoRep, Post, Snap};
use crate::registry::{SectorTree, with_tree};
use crate::vanilla::{self, PoRepProofs, PostProof};

/// Writes the inputs, ONE first, then the aux: 32 bytes each, little-endian and canonical.
pub fn write(job: Job, k: usize, path: &Path) -> Result<()> {
    let mut recorder = Recorder {
        inputs: vec![Scalar::ONE.to_bytes_le()],
        aux: BufWriter::new(tempfile::tempfile()?),
        aux_count: 0,
    };
    let size = job.circuit().sector_size();
    match job {
        Job::PoRep(job) => with_tree!(size, porep(job, k, &mut recorder))?,
        Job::Snap(job) => with_tree!(size, snap(&job, k, &mut recorder))?,
        Job::Post(job) => with_tree!(size, post(&job, k, &mut recorder))?,
    }
    recorder
        .save(path)
        .with_context(|| format!("cannot write {}", path.display()))
}

fn porep<Tree: SectorTree>(job: PoRep, k: usize, recorder: &mut Recorder) -> Result<()> {
    let PoRepProofs {
        shape,
        inputs,
        partitions,
    } = vanilla::porep::<Tree>(job)?;
    let proof = partitions
        .get(k)
        .context("the request has no such partition")?;
    let circuit =
        StackedCompound::<Tree, DefaultPieceHasher>::circuit(&inputs, (), proof, &shape, Some(k))?;
    Ok(circuit.synthesize(recorder)?)
}

fn snap<Tree: SectorTree>(job: &Snap, k: usize, recorder: &mut Recorder) -> Result<()> {
    let config = SectorUpdateConfig::from_porep_config(&job.registered_proof.as_v1_config());
    let shape = PublicParams::from_sector_size(config.sector_size.into());
    let inputs = PublicInputs {
        k,
        comm_r_old: as_safe_commitment(&job.comm_r_old, "comm_r_old")?,
        comm_d_new: as_safe_commitment(&job.comm_d_new, "comm_d_new")?,
        comm_r_new: as_safe_commitment(&job.comm_r_new, "comm_r_new")?,
        h: config.h,
    };
    let bytes = job
        .partitions
        .get(k)
        .context("the request has no such partition")?;
    let proof: PartitionProof<Tree> = bincode::deserialize(&bytes.0)?;
    let circuit = EmptySectorUpdateCompound::circuit(&inputs, (), &proof, &shape, Some(k))?;
    Ok(circuit.synthesize(recorder)?)
}

fn post<Tree: SectorTree>(job: &Post, k: usize, recorder: &mut Recorder) -> Result<()> {
    ensure!(
        k == 0,
        "a PoSt request holds one partition: leave --partition out"
    );
    let PostProof {
        shape,
        inputs,
        partition,
    } = vanilla::post::<Tree>(job)?;
    let circuit = FallbackPoStCompound::<Tree>::circuit(
        &inputs,
        Default::default(),
        &partition,
        &shape,
        Some(0),
    )?;
    Ok(circuit.synthesize(recorder)?)
}

/// bellperson's `WitnessCS` will not do: PoSt's threaded synthesis leaves a stray ONE among its
/// inputs for every thread.
struct Recorder {
    inputs: Vec<[u8; 32]>,
    /// Up to 4 GB, which has to wait until the last input is known.
    aux: BufWriter<File>,
    aux_count: usize,
}

impl Recorder {
    fn save(self, path: &Path) -> io::Result<()> {
        let mut output = File::create(path)?;
        output.write_all(self.inputs.as_flattened())?;
        let mut aux = self.aux.into_inner()?;
        aux.rewind()?;
        io::copy(&mut aux, &mut output)?;
        Ok(())
    }
}

impl ConstraintSystem<Scalar> for Recorder {
    type Root = Self;

    fn alloc<F, A, AR>(&mut self, _name: A, value: F) -> Result<Variable, SynthesisError>
    where
        F: FnOnce() -> Result<Scalar, SynthesisError>,
    {
        self.aux.write_all(&value()?.to_bytes_le())?;
        self.aux_count += 1;
        Ok(Variable(Index::Aux(self.aux_count - 1)))
    }

    fn alloc_input<F, A, AR>(&mut self, _name: A, value: F) -> Result<Variable, SynthesisError>
    where
        F: FnOnce() -> Result<Scalar, SynthesisError>,
    {
        self.inputs.push(value()?.to_bytes_le());
        Ok(Variable(Index::Input(self.inputs.len() - 1)))
    }

    fn enforce<A, AR, LA, LB, LC>(&mut self, _name: A, _a: LA, _b: LB, _c: LC) {}

    fn push_namespace<NR, N>(&mut self, _name: N) {}

    fn pop_namespace(&mut self) {}

    fn get_root(&mut self) -> &mut Self {
        self
    }
}
