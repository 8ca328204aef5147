//! Requests for really sealed sectors, with the fields that Curio fills in.

use anyhow::{Result, ensure};
use filecoin_proofs::PoStType;
use filecoin_proofs_api::RegisteredSealProof;
use filecoin_proofs_api::post::{
    generate_fallback_sector_challenges, generate_single_vanilla_proof,
};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::job::prover_id;
use crate::registry;
use crate::request::{Bytes, LotusBench, ProofKind, Request, Uint64};
use crate::sector::Sector;

pub struct Generator {
    registered_proof: u64,
    miner_id: u64,
    last_sector: u64,
    rng: ChaCha8Rng,
}

impl Generator {
    pub fn new(registered_proof: u64, miner_id: u64, seed: u64) -> Self {
        Self {
            registered_proof,
            miner_id,
            last_sector: 0,
            rng: ChaCha8Rng::seed_from_u64(seed),
        }
    }

    pub fn porep(mut self) -> Result<Request> {
        let proof = registry::seal_proof(self.registered_proof)?;
        let sector = self.seal(proof)?;
        let wrapper = LotusBench {
            sector_num: sector.id.into(),
            phase1_out: Bytes(serde_json::to_vec(
                &sector.commit_phase1(self.rng.r#gen())?,
            )?),
            sector_size: proof.sector_size().into(),
        };
        Ok(Request {
            request_id: format!("porep-{}-{}", self.miner_id, wrapper.sector_num),
            vanilla_proof: Bytes(serde_json::to_vec(&wrapper)?),
            sector_number: Uint64(wrapper.sector_num),
            ..self.request(ProofKind::PorepSealCommit, wrapper.sector_size)
        })
    }

    pub fn snap(mut self) -> Result<Request> {
        let proof = registry::update_proof(self.registered_proof)?;
        let sector = self.seal(registry::seal_proof_sized_like(self.registered_proof)?)?;
        let (new, partitions) = sector.update(proof, &mut self.rng)?;
        Ok(Request {
            request_id: format!("snap-{}-{}", self.miner_id, u64::from(sector.id)),
            vanilla_proofs: partitions.into_iter().map(Bytes).collect(),
            sector_number: Uint64(sector.id.into()),
            comm_r_old: Bytes(sector.comm_r().into()),
            comm_r_new: Bytes(new.comm_r_new.into()),
            comm_d_new: Bytes(new.comm_d_new.into()),
            ..self.request(ProofKind::SnapDealsUpdate, proof.sector_size().into())
        })
    }

    /// One request for each partition of a PoSt over `count` sectors.
    pub fn post(mut self, kind: PoStType, count: usize) -> Result<Vec<Request>> {
        let proof = registry::post_proof(self.registered_proof, kind.clone())?;
        ensure!(
            kind == PoStType::Window || count == 1,
            "a WinningPoSt has exactly one sector"
        );
        let seal_proof = registry::seal_proof_sized_like(self.registered_proof)?;
        let sectors = (0..count).map(|_| self.seal(seal_proof));
        let sectors = sectors.collect::<Result<Vec<_>>>()?;

        let mut randomness: [u8; 32] = self.rng.r#gen();
        randomness[31] &= 0x3f; // It has to be a field element.
        let ids: Vec<_> = sectors.iter().map(|sector| sector.id).collect();
        let challenges = generate_fallback_sector_challenges(
            proof,
            &randomness,
            &ids,
            prover_id(self.miner_id),
        )?;
        let open = |sector: &Sector| {
            let replica = sector.replica_info(proof);
            generate_single_vanilla_proof(proof, sector.id, &replica, &challenges[&sector.id])
                .map(Bytes)
        };

        let (name, proof_kind) = match kind {
            PoStType::Window => ("wdpost", ProofKind::WindowPostPartition),
            PoStType::Winning => ("winpost", ProofKind::WinningPost),
        };
        let mut requests = Vec::new();
        for (k, partition) in (0..).zip(sectors.chunks(proof.sector_count())) {
            requests.push(Request {
                request_id: format!("{name}-{}-{k}", self.miner_id),
                vanilla_proofs: partition.iter().map(open).collect::<Result<_>>()?,
                randomness: Bytes(randomness.into()),
                partition_index: k,
                ..self.request(proof_kind, proof.sector_size().into())
            });
        }
        Ok(requests)
    }

    /// Sector numbers ascend, as PoSt requires, with gaps so that none passes for its position.
    fn seal(&mut self, proof: RegisteredSealProof) -> Result<Sector> {
        self.last_sector += self.rng.gen_range(2..1000);
        Sector::seal(
            proof,
            prover_id(self.miner_id),
            self.last_sector.into(),
            &mut self.rng,
        )
    }

    fn request(&self, proof_kind: ProofKind, sector_size: u64) -> Request {
        Request {
            proof_kind,
            sector_size: Uint64(sector_size),
            registered_proof: Uint64(self.registered_proof),
            miner_id: Uint64(self.miner_id),
            ..Request::default()
        }
    }
}
