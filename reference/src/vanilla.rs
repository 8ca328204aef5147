//! A job's vanilla proofs as upstream's proof schemes take them, and the schemes' verifiers.

use anyhow::{Result, ensure};
use filecoin_proofs::parameters::public_params;
use filecoin_proofs::{
    DefaultPieceDomain, DefaultPieceHasher, DefaultTreeDomain, FallbackPoStSectorProof, PoStType,
    TreeRHasher, VanillaProof, VanillaSealProof, as_safe_commitment,
    single_partition_vanilla_proofs,
};
use filecoin_proofs_api::update;
use storage_proofs_core::merkle::MerkleProofTrait;
use storage_proofs_core::proof::ProofScheme;
use storage_proofs_porep::stacked::{self, StackedDrg, Tau, generate_replica_id};
use storage_proofs_post::fallback::{self, PublicSector};

use crate::blank::post_shape;
use crate::job::{Job, PoRep, Post, Snap};
use crate::registry::{SectorTree, with_tree};

pub fn check(job: Job) -> Result<()> {
    let size = job.circuit().sector_size();
    let valid = match job {
        Job::PoRep(job) => with_tree!(size, check_porep(job))?,
        Job::Snap(job) => check_snap(&job)?,
        Job::Post(job) => with_tree!(size, check_post(&job))?,
    };
    ensure!(valid, "vanilla proofs rejected");
    Ok(())
}

pub struct PoRepProofs<Tree: SectorTree> {
    pub shape: stacked::PublicParams<Tree>,
    pub inputs: stacked::PublicInputs<DefaultTreeDomain, DefaultPieceDomain>,
    pub partitions: Vec<Vec<VanillaSealProof<Tree>>>,
}

pub fn porep<Tree: SectorTree>(job: PoRep) -> Result<PoRepProofs<Tree>> {
    let c1 = job.c1;
    Ok(PoRepProofs {
        shape: public_params(&c1.registered_proof.as_v1_config())?,
        inputs: stacked::PublicInputs {
            replica_id: c1.replica_id,
            tau: Some(Tau {
                comm_d: as_safe_commitment(&c1.comm_d, "comm_d")?,
                comm_r: as_safe_commitment(&c1.comm_r, "comm_r")?,
            }),
            seed: Some(c1.seed),
            k: None,
        },
        partitions: c1.vanilla_proofs.try_into()?,
    })
}

fn check_porep<Tree: SectorTree>(job: PoRep) -> Result<bool> {
    // The vanilla verifier trusts the replica id and the partition count; `verify_seal` does not.
    let config = job.c1.registered_proof.as_v1_config();
    let replica_id = generate_replica_id::<TreeRHasher, _>(
        &job.prover_id()?,
        job.sector_id.into(),
        &job.c1.ticket,
        job.c1.comm_d,
        &config.porep_id,
    );
    ensure!(
        replica_id == job.c1.replica_id,
        "replica_id does not follow from the miner, sector, ticket, comm_d and proof type"
    );
    let PoRepProofs {
        shape,
        inputs,
        partitions,
    } = porep::<Tree>(job)?;
    let (count, expected) = (partitions.len(), usize::from(config.partitions));
    ensure!(count == expected, "{count} partitions, not {expected}");

    StackedDrg::<Tree, DefaultPieceHasher>::verify_all_partitions(&shape, &inputs, &partitions)
}

fn check_snap(job: &Snap) -> Result<bool> {
    update::verify_partition_proofs(
        job.registered_proof,
        &job.partitions,
        job.comm_r_old,
        job.comm_r_new,
        job.comm_d_new,
    )
}

pub struct PostProof<Tree: SectorTree> {
    pub shape: fallback::PublicParams,
    pub inputs: fallback::PublicInputs<DefaultTreeDomain>,
    pub partition: VanillaProof<Tree>,
}

/// Upstream verifies the sectors while it pads them to a partition, so this fails on bad ones.
pub fn post<Tree: SectorTree>(job: &Post) -> Result<PostProof<Tree>> {
    let config = job.registered_proof.as_v1_config();
    let shape = post_shape::<Tree>(&config)?;
    let proofs = job.sectors.iter().map(|bytes| bincode::deserialize(bytes));
    let proofs: Vec<FallbackPoStSectorProof<Tree>> = proofs.collect::<Result<_, _>>()?;

    let mut sectors: Vec<_> = proofs
        .iter()
        .map(|proof| PublicSector {
            id: proof.sector_id,
            comm_r: proof.comm_r,
        })
        .collect();
    if config.typ == PoStType::Winning {
        // Upstream's prover lists the sector once, and so checks only the first of its 66 paths.
        // Listing it for every slot, as the Groth16 verifier does, builds the same circuit.
        sectors = vec![sectors[0].clone(); shape.sector_count];
    }
    let inputs = fallback::PublicInputs {
        randomness: as_safe_commitment(&job.randomness, "randomness")?,
        prover_id: as_safe_commitment(&job.prover_id, "prover_id")?,
        sectors,
        k: Some(job.partition_index),
    };
    let partition = single_partition_vanilla_proofs(&config, &shape, &inputs, &proofs)?;
    Ok(PostProof {
        shape,
        inputs,
        partition,
    })
}

fn check_post<Tree: SectorTree>(job: &Post) -> Result<bool> {
    // The vanilla verifier takes comm_r_last from the paths, but the circuit from its own field.
    let sectors = post::<Tree>(job)?.partition.sectors;
    Ok(sectors
        .iter()
        .all(|sector| sector.comm_r_last == sector.inclusion_proofs[0].root()))
}
