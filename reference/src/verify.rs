//! Upstream's Groth16 verifiers, given only what the chain would know.

use std::collections::BTreeMap;

use anyhow::{Context, Result, bail, ensure};
use filecoin_proofs::{Commitment, PoStType};
use filecoin_proofs_api::{PublicReplicaInfo, SectorId, post, seal, update};

use crate::job::{Job, Post};
use crate::params;

/// Several jobs are the partitions of one WindowPoSt, and `proof` is their proofs end to end.
pub fn verify(jobs: Vec<Job>, proof: &[u8]) -> Result<()> {
    let job = jobs.into_iter().map(Ok).reduce(|a, b| join(a?, b?));
    let job = job.context("nothing to verify")??;
    params::require_verifying_key(job.circuit())?;
    let valid = is_valid(&job, proof).context("proof rejected")?;
    ensure!(valid, "proof rejected");
    Ok(())
}

fn join(first: Job, second: Job) -> Result<Job> {
    let header = |post: &Post| (post.registered_proof, post.randomness, post.prover_id);
    match (first, second) {
        (Job::Post(mut first), Job::Post(second))
            if first.registered_proof.typ() == PoStType::Window
                && header(&first) == header(&second) =>
        {
            first.sectors.extend(second.sectors);
            Ok(Job::Post(first))
        }
        _ => bail!("several requests must be a WindowPoSt of one type, miner and randomness"),
    }
}

fn is_valid(job: &Job, proof: &[u8]) -> Result<bool> {
    match job {
        Job::PoRep(job) => seal::verify_seal(
            job.c1.registered_proof,
            job.c1.comm_r,
            job.c1.comm_d,
            job.prover_id()?,
            job.sector_id,
            job.c1.ticket,
            job.c1.seed,
            proof,
        ),
        Job::Snap(job) => update::verify_empty_sector_update_proof(
            job.registered_proof,
            proof,
            job.comm_r_old,
            job.comm_r_new,
            job.comm_d_new,
        ),
        Job::Post(job) => match job.registered_proof.typ() {
            PoStType::Window => {
                let proofs = [(job.registered_proof, proof)];
                post::verify_window_post(&job.randomness, &proofs, &replicas(job)?, job.prover_id)
            }
            PoStType::Winning => {
                post::verify_winning_post(&job.randomness, proof, &replicas(job)?, job.prover_id)
            }
        },
    }
}

fn replicas(job: &Post) -> Result<BTreeMap<SectorId, PublicReplicaInfo>> {
    let mut replicas = BTreeMap::new();
    for vanilla_proof in &job.sectors {
        // A sector's vanilla proof begins with its public values.
        let (id, comm_r): (SectorId, Commitment) = bincode::deserialize(vanilla_proof)?;
        replicas.insert(id, PublicReplicaInfo::new(job.registered_proof, comm_r));
    }
    Ok(replicas)
}
