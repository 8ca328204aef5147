//! A request file decoded into the values that upstream's functions take.

use std::collections::HashMap;
use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use filecoin_proofs::{ChallengeSeed, Commitment, PoStType, ProverId};
use filecoin_proofs_api::seal::SealCommitPhase1Output;
use filecoin_proofs_api::{
    PartitionProofBytes, RegisteredPoStProof, RegisteredUpdateProof, SectorId,
};
use serde::de::IgnoredAny;

use crate::registry::{self, CircuitId};
use crate::request::{Bytes, Damocles, LotusBench, ProofKind, Request};

pub enum Job {
    PoRep(PoRep),
    Snap(Snap),
    Post(Post),
}

pub struct PoRep {
    /// Holds the proof type: as in cuzk, the request's own number is ignored.
    pub c1: SealCommitPhase1Output,
    pub sector_id: SectorId,
    /// A lotus-bench file has none, and a witness needs none.
    prover_id: Option<ProverId>,
}

pub struct Snap {
    pub registered_proof: RegisteredUpdateProof,
    pub partitions: Vec<PartitionProofBytes>,
    pub comm_r_old: Commitment,
    pub comm_r_new: Commitment,
    pub comm_d_new: Commitment,
}

/// A WinningPoSt, or one partition of a WindowPoSt.
pub struct Post {
    pub registered_proof: RegisteredPoStProof,
    pub sectors: Vec<Vec<u8>>,
    pub randomness: ChallengeSeed,
    pub prover_id: ProverId,
    pub partition_index: usize,
}

impl Job {
    /// Reads any of the three formats. `miner_id` stands in where the file names no miner.
    pub fn load(path: &Path, miner_id: Option<u64>) -> Result<Self> {
        let json = fs::read(path)?;
        let keys: HashMap<String, IgnoredAny> = serde_json::from_slice(&json)?;
        if keys.contains_key("c1out") {
            let file: Damocles = serde_json::from_slice(&json)?;
            Ok(Self::PoRep(PoRep {
                c1: file.c1out,
                sector_id: file.sector_id.into(),
                prover_id: Some(file.prover_id),
            }))
        } else if keys.contains_key("Phase1Out") {
            let file: LotusBench = serde_json::from_slice(&json)?;
            PoRep::unwrap(&file, file.sector_num, miner_id).map(Self::PoRep)
        } else {
            let mut request: Request = serde_json::from_slice(&json)?;
            if request.miner_id.0 == 0 {
                request.miner_id.0 = miner_id.unwrap_or(0);
            }
            Self::from_request(request)
        }
    }

    fn from_request(request: Request) -> Result<Self> {
        match request.proof_kind {
            ProofKind::Unspecified => bail!("no proofKind, Phase1Out or c1out"),
            ProofKind::PorepSealCommit => {
                let wrapper = serde_json::from_slice(&request.vanilla_proof.0);
                let wrapper = wrapper.context("vanillaProof")?;
                PoRep::unwrap(&wrapper, request.sector_number.0, Some(request.miner_id.0))
                    .map(Self::PoRep)
            }
            ProofKind::SnapDealsUpdate => Snap::new(request).map(Self::Snap),
            ProofKind::WindowPostPartition => Post::new(request, PoStType::Window).map(Self::Post),
            ProofKind::WinningPost => Post::new(request, PoStType::Winning).map(Self::Post),
        }
    }

    pub fn circuit(&self) -> CircuitId {
        match self {
            Self::PoRep(job) => CircuitId::PoRep(job.c1.registered_proof),
            Self::Snap(job) => CircuitId::Snap(job.registered_proof),
            Self::Post(job) => CircuitId::Post(job.registered_proof),
        }
    }
}

impl PoRep {
    fn unwrap(wrapper: &LotusBench, sector: u64, miner_id: Option<u64>) -> Result<Self> {
        Ok(Self {
            c1: serde_json::from_slice(&wrapper.phase1_out.0).context("Phase1Out")?,
            sector_id: sector.into(),
            prover_id: miner_id.map(prover_id),
        })
    }

    pub fn prover_id(&self) -> Result<ProverId> {
        self.prover_id
            .context("the file names no miner: give --miner-id")
    }
}

impl Snap {
    fn new(request: Request) -> Result<Self> {
        let partitions = request.vanilla_proofs.into_iter();
        Ok(Self {
            registered_proof: registry::update_proof(request.registered_proof.0)?,
            partitions: partitions
                .map(|proof| PartitionProofBytes(proof.0))
                .collect(),
            comm_r_old: bytes32(&request.comm_r_old, "commROld")?,
            comm_r_new: bytes32(&request.comm_r_new, "commRNew")?,
            comm_d_new: bytes32(&request.comm_d_new, "commDNew")?,
        })
    }
}

impl Post {
    fn new(request: Request, kind: PoStType) -> Result<Self> {
        let registered_proof = registry::post_proof(request.registered_proof.0, kind)?;
        let (count, limit) = (
            request.vanilla_proofs.len(),
            registered_proof.sector_count(),
        );
        ensure!(
            (1..=limit).contains(&count),
            "{count} sectors, but a partition of {registered_proof:?} holds 1 to {limit}"
        );
        Ok(Self {
            registered_proof,
            sectors: request
                .vanilla_proofs
                .into_iter()
                .map(|proof| proof.0)
                .collect(),
            randomness: bytes32(&request.randomness, "randomness")?,
            prover_id: prover_id(request.miner_id.0),
            partition_index: match registered_proof.typ() {
                PoStType::Window => request.partition_index as usize,
                PoStType::Winning => 0,
            },
        })
    }
}

/// The payload of the miner's id address: an unsigned LEB128, padded with zeros.
pub fn prover_id(miner_id: u64) -> ProverId {
    let mut id = [0; 32];
    let mut rest = miner_id;
    for byte in &mut id {
        *byte = (rest & 0x7f) as u8;
        rest >>= 7;
        if rest != 0 {
            *byte |= 0x80;
        }
    }
    id
}

fn bytes32(field: &Bytes, name: &str) -> Result<[u8; 32]> {
    let bytes = field.0.as_slice().try_into().ok();
    bytes.with_context(|| format!("{name} has {} bytes, not 32", field.0.len()))
}
