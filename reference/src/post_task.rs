//! A PoSt over sector files, in the form that damocles gives its processors.

use std::num::NonZero;
use std::path::PathBuf;
use std::thread;

use anyhow::Result;
use filecoin_proofs::{Commitment, PoStType};
use filecoin_proofs_api::post::{
    generate_fallback_sector_challenges, generate_single_vanilla_proof,
};
use filecoin_proofs_api::{PrivateReplicaInfo, RegisteredPoStProof, SectorId};
use serde::{Deserialize, Serialize};

use crate::job::prover_id;
use crate::request::{Bytes, ProofKind, Request, Uint64};

#[derive(Serialize, Deserialize)]
pub struct PostTask {
    pub miner_id: u64,
    pub proof_type: RegisteredPoStProof,
    pub seed: [u8; 32],
    /// In ascending order.
    pub replicas: Vec<Replica>,
}

#[derive(Serialize, Deserialize)]
pub struct Replica {
    pub sector_id: SectorId,
    pub comm_r: Commitment,
    pub cache_dir: PathBuf,
    pub sealed_file: PathBuf,
}

impl PostTask {
    /// One request for each partition, with the vanilla proofs that upstream reads from the files.
    pub fn requests(&self) -> Result<Vec<Request>> {
        let (name, proof_kind) = match self.proof_type.typ() {
            PoStType::Window => ("wdpost", ProofKind::WindowPostPartition),
            PoStType::Winning => ("winpost", ProofKind::WinningPost),
        };
        let mut proofs = self.vanilla_proofs()?.into_iter();
        let partitions = self.replicas.chunks(self.proof_type.sector_count());
        let request = |(k, partition): (u32, &[Replica])| Request {
            request_id: format!("{name}-{}-{k}", self.miner_id),
            proof_kind,
            sector_size: Uint64(self.proof_type.sector_size().into()),
            registered_proof: Uint64(self.proof_type as u64),
            vanilla_proofs: proofs.by_ref().take(partition.len()).collect(),
            miner_id: Uint64(self.miner_id),
            randomness: Bytes(self.seed.into()),
            partition_index: k,
            ..Request::default()
        };
        Ok((0..).zip(partitions).map(request).collect())
    }

    /// On every core, as lotus-worker reads them.
    fn vanilla_proofs(&self) -> Result<Vec<Bytes>> {
        let proof = self.proof_type;
        let ids: Vec<_> = self.replicas.iter().map(|r| r.sector_id).collect();
        let challenges =
            generate_fallback_sector_challenges(proof, &self.seed, &ids, prover_id(self.miner_id))?;
        let open = |r: &Replica| {
            let files = PrivateReplicaInfo::new(
                proof,
                r.comm_r,
                r.cache_dir.clone(),
                r.sealed_file.clone(),
            );
            generate_single_vanilla_proof(proof, r.sector_id, &files, &challenges[&r.sector_id])
                .map(Bytes)
        };

        let cores = thread::available_parallelism().map_or(1, NonZero::get);
        let shares = self.replicas.chunks(ids.len().div_ceil(cores).max(1));
        thread::scope(|scope| {
            let threads: Vec<_> = shares
                .map(|share| scope.spawn(|| share.iter().map(open).collect::<Vec<_>>()))
                .collect();
            threads
                .into_iter()
                .flat_map(|thread| thread.join().expect("upstream panicked"))
                .collect()
        })
    }
}
