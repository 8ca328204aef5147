//! A small sector, really sealed by upstream in a temporary directory.
//!
//! This calls `filecoin_proofs` with the one tree shape that small sectors have. The API crate's
//! sealing functions are generic, and would be compiled here for every shape.

use std::fs::{self, File};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use filecoin_proofs::{
    Commitment, EmptySectorUpdateEncoded, PieceInfo, PoRepConfig, ProverId, SECTOR_SIZE_2_KIB,
    SECTOR_SIZE_8_MIB, SealPreCommitOutput, SectorShapeBase as Tree, SectorUpdateConfig, Ticket,
};
use filecoin_proofs_api::seal::{SealCommitPhase1Output, VanillaSealProof};
use filecoin_proofs_api::{ApiFeature, RegisteredSealProof, RegisteredUpdateProof, SectorId};
use rand::Rng;
use tempfile::TempDir;

use crate::post_task::Replica;

pub struct Sector {
    pub id: SectorId,
    registered_proof: RegisteredSealProof,
    prover_id: ProverId,
    ticket: Ticket,
    pub files: Files,
    commitments: SealPreCommitOutput,
}

impl Sector {
    pub fn seal(
        registered_proof: RegisteredSealProof,
        prover_id: ProverId,
        id: SectorId,
        rng: &mut impl Rng,
    ) -> Result<Self> {
        let config = registered_proof.as_v1_config();
        ensure!(
            config.sector_size.0 <= SECTOR_SIZE_8_MIB,
            "only 2 KiB and 8 MiB sectors can be sealed"
        );
        let files = Files::stage(&config, rng)?;
        let ticket = rng.r#gen();
        let labels = filecoin_proofs::seal_pre_commit_phase1::<_, _, _, Tree>(
            &config,
            &files.cache,
            &files.data,
            &files.replica,
            prover_id,
            id,
            ticket,
            &files.pieces,
        )?;
        let commitments =
            filecoin_proofs::seal_pre_commit_phase2(&config, labels, &files.cache, &files.replica)?;
        Ok(Self {
            id,
            registered_proof,
            prover_id,
            ticket,
            files,
            commitments,
        })
    }

    pub fn comm_r(&self) -> Commitment {
        self.commitments.comm_r
    }

    pub fn commit_phase1(&self, seed: Ticket) -> Result<SealCommitPhase1Output> {
        let config = self.registered_proof.as_v1_config();
        if config.feature_enabled(ApiFeature::SyntheticPoRep) {
            filecoin_proofs::generate_synth_proofs::<_, Tree>(
                &config,
                &self.files.cache,
                &self.files.replica,
                self.prover_id,
                self.id,
                self.ticket,
                self.commitments.clone(),
                &self.files.pieces,
            )?;
        }
        let output = filecoin_proofs::seal_commit_phase1::<_, Tree>(
            &config,
            &self.files.cache,
            &self.files.replica,
            self.prover_id,
            self.id,
            self.ticket,
            seed,
            self.commitments.clone(),
            &self.files.pieces,
        )?;
        Ok(SealCommitPhase1Output {
            registered_proof: self.registered_proof,
            vanilla_proofs: match config.sector_size.0 {
                SECTOR_SIZE_2_KIB => VanillaSealProof::StackedDrg2KiBV1(output.vanilla_proofs),
                _ => VanillaSealProof::StackedDrg8MiBV1(output.vanilla_proofs),
            },
            comm_r: output.comm_r,
            comm_d: output.comm_d,
            replica_id: output.replica_id,
            seed: output.seed,
            ticket: output.ticket,
        })
    }

    /// Encodes new data into the replica. Returns the new commitments, each partition's proof, and
    /// the new files.
    pub fn update(
        &self,
        proof: RegisteredUpdateProof,
        rng: &mut impl Rng,
    ) -> Result<(EmptySectorUpdateEncoded, Vec<Vec<u8>>, Files)> {
        let config = SectorUpdateConfig::from_porep_config(&proof.as_v1_config());
        let (old, new) = (&self.files, Files::stage(&proof.as_v1_config(), rng)?);
        let encoded = filecoin_proofs::encode_into::<Tree>(
            &config,
            &new.replica,
            &new.cache,
            &old.replica,
            &old.cache,
            &new.data,
            &new.pieces,
        )?;
        let partitions = filecoin_proofs::generate_partition_proofs::<Tree>(
            config,
            self.comm_r(),
            encoded.comm_r_new,
            encoded.comm_d_new,
            &old.replica,
            &old.cache,
            &new.replica,
            &new.cache,
        )?;
        let partitions = partitions.iter().map(bincode::serialize);
        Ok((encoded, partitions.collect::<Result<_, _>>()?, new))
    }
}

/// What upstream needs on disk to encode one replica.
pub struct Files {
    data: PathBuf,
    replica: PathBuf,
    cache: PathBuf,
    pieces: [PieceInfo; 1],
    _directory: TempDir,
}

impl Files {
    pub fn copy_to(&self, place: &Replica) -> Result<()> {
        fs::copy(&self.replica, &place.sealed_file)?;
        for entry in fs::read_dir(&self.cache)? {
            let entry = entry?;
            fs::copy(entry.path(), place.cache_dir.join(entry.file_name()))?;
        }
        Ok(())
    }

    /// Fills the sector with one piece of random data.
    fn stage(config: &PoRepConfig, rng: &mut impl Rng) -> Result<Self> {
        let directory = tempfile::tempdir()?;
        let [data, replica, cache] = ["data", "replica", "cache"].map(|n| directory.path().join(n));
        fs::create_dir(&cache)?;
        File::create(&replica)?.set_len(config.sector_size.0)?;

        let size = config.unpadded_bytes_amount();
        let mut bytes = vec![0; size.into()];
        rng.fill_bytes(&mut bytes);
        let (piece, _) = filecoin_proofs::add_piece(&bytes[..], File::create(&data)?, size, &[])?;
        Ok(Self {
            data,
            replica,
            cache,
            pieces: [piece],
            _directory: directory,
        })
    }
}
