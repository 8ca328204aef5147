//! Upstream's provers.

use anyhow::Result;
use filecoin_proofs::PoStType;
use filecoin_proofs_api::{post, seal, update};

use crate::job::{Job, Post};

pub fn prove(job: Job) -> Result<Vec<u8>> {
    match job {
        Job::PoRep(job) => {
            let prover_id = job.prover_id()?;
            Ok(seal::seal_commit_phase2(job.c1, prover_id, job.sector_id)?.proof)
        }
        Job::Snap(job) => {
            let proof = update::generate_empty_sector_update_proof_with_vanilla(
                job.registered_proof,
                job.partitions,
                job.comm_r_old,
                job.comm_r_new,
                job.comm_d_new,
            )?;
            Ok(proof.0)
        }
        Job::Post(job) => match job.registered_proof.typ() {
            PoStType::Window => window(&job),
            PoStType::Winning => winning(&job),
        },
    }
}

fn window(job: &Post) -> Result<Vec<u8>> {
    let proof = post::generate_single_window_post_with_vanilla(
        job.registered_proof,
        &job.randomness,
        job.prover_id,
        &job.sectors,
        job.partition_index,
    )?;
    Ok(proof.0)
}

fn winning(job: &Post) -> Result<Vec<u8>> {
    let proofs = post::generate_winning_post_with_vanilla(
        job.registered_proof,
        &job.randomness,
        job.prover_id,
        &job.sectors,
    )?;
    Ok(proofs.into_iter().flat_map(|(_, proof)| proof).collect())
}
