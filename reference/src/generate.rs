//! Requests for really sealed sectors, with the fields that Curio fills in.

use std::fs;
use std::path::Path;

use anyhow::{Result, ensure};
use filecoin_proofs::{PoStType, SECTOR_SIZE_8_MIB};
use filecoin_proofs_api::post::generate_fallback_sector_challenges;
use filecoin_proofs_api::{RegisteredSealProof, RegisteredUpdateProof, SectorId};
use rand::{Rng, SeedableRng};
use rand_chacha::ChaCha8Rng;

use crate::job::prover_id;
use crate::post_task::{PostTask, Replica};
use crate::request::{Bytes, LotusBench, ProofKind, Request, Uint64};
use crate::sector::{Files, Sector};
use crate::{registry, sparse};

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
        Ok(self.update(&sector, proof)?.0)
    }

    /// Seals `count` sectors into a store, and updates the last `updated` of them. The request of
    /// each update is left in the store too. Sectors that are too large to seal are made sparse.
    pub fn store(
        mut self,
        store: &Path,
        kind: PoStType,
        count: usize,
        updated: usize,
    ) -> Result<PostTask> {
        let proof_type = registry::post_proof(self.registered_proof, kind.clone())?;
        ensure!(
            kind == PoStType::Window || count == 1,
            "a WinningPoSt has exactly one sector"
        );
        let mut seed: [u8; 32] = self.rng.r#gen();
        seed[31] &= 0x3f; // It has to be a field element.
        let mut task = PostTask {
            miner_id: self.miner_id,
            proof_type,
            seed,
            replicas: Vec::new(),
        };
        for remaining in (0..count).rev() {
            let replica = if proof_type.sector_size().0 > SECTOR_SIZE_8_MIB {
                ensure!(updated == 0, "only 2 KiB and 8 MiB sectors can be updated");
                self.store_sparse(store, &task)?
            } else {
                self.store_sealed(store, remaining < updated)?
            };
            task.replicas.push(replica);
        }
        Ok(task)
    }

    fn store_sealed(&mut self, store: &Path, is_updated: bool) -> Result<Replica> {
        let sector = self.seal(registry::seal_proof_sized_like(self.registered_proof)?)?;
        let mut replica = self.place_in(store, ["sealed", "cache"], sector.id)?;
        replica.comm_r = sector.comm_r();
        sector.files.copy_to(&replica)?;
        if is_updated {
            let proof = registry::update_proof_sized_like(self.registered_proof)?;
            let (request, files) = self.update(&sector, proof)?;
            let name = format!("{}.json", request.request_id);
            fs::write(store.join(name), request.to_json()?)?;
            replica = self.place_in(store, ["update", "update-cache"], sector.id)?;
            replica.comm_r.copy_from_slice(&request.comm_r_new.0);
            files.copy_to(&replica)?;
        }
        Ok(replica)
    }

    fn store_sparse(&mut self, store: &Path, task: &PostTask) -> Result<Replica> {
        let id = self.next_sector();
        let prover = prover_id(self.miner_id);
        let challenges =
            generate_fallback_sector_challenges(task.proof_type, &task.seed, &[id], prover)?;
        let mut replica = self.place_in(store, ["sealed", "cache"], id)?;
        replica.comm_r = sparse::write(
            &replica.sealed_file,
            &replica.cache_dir,
            task.proof_type.sector_size().into(),
            &challenges[&id],
            &mut self.rng,
        )?;
        Ok(replica)
    }

    /// Makes the sector's folders. Its comm_r is left to be set.
    fn place_in(&self, store: &Path, folders: [&str; 2], sector_id: SectorId) -> Result<Replica> {
        let name = format!("s-t0{}-{}", self.miner_id, u64::from(sector_id));
        let [sealed_file, cache_dir] = folders.map(|folder| store.join(folder).join(&name));
        fs::create_dir_all(store.join(folders[0]))?;
        fs::create_dir_all(&cache_dir)?;
        Ok(Replica {
            sector_id,
            comm_r: [0; 32],
            cache_dir,
            sealed_file,
        })
    }

    fn update(
        &mut self,
        sector: &Sector,
        proof: RegisteredUpdateProof,
    ) -> Result<(Request, Files)> {
        let (new, partitions, files) = sector.update(proof, &mut self.rng)?;
        let request = Request {
            request_id: format!("snap-{}-{}", self.miner_id, u64::from(sector.id)),
            registered_proof: Uint64(proof as u64),
            vanilla_proofs: partitions.into_iter().map(Bytes).collect(),
            sector_number: Uint64(sector.id.into()),
            comm_r_old: Bytes(sector.comm_r().into()),
            comm_r_new: Bytes(new.comm_r_new.into()),
            comm_d_new: Bytes(new.comm_d_new.into()),
            ..self.request(ProofKind::SnapDealsUpdate, proof.sector_size().into())
        };
        Ok((request, files))
    }

    /// Sector numbers ascend, as PoSt requires, with gaps so that none passes for its position.
    fn next_sector(&mut self) -> SectorId {
        self.last_sector += self.rng.gen_range(2..1000);
        self.last_sector.into()
    }

    fn seal(&mut self, proof: RegisteredSealProof) -> Result<Sector> {
        let id = self.next_sector();
        Sector::seal(proof, prover_id(self.miner_id), id, &mut self.rng)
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
