//! From our circuit ids and the chain's proof numbers to upstream's types.

use std::str::FromStr;

use anyhow::{Context, Error, Result, bail, ensure};
use filecoin_proofs::{MerkleTreeTrait, PoStType, SectorSize, TreeRHasher};
use filecoin_proofs_api::{RegisteredPoStProof, RegisteredSealProof, RegisteredUpdateProof};

/// Every family of proof numbers runs through the sizes in this order.
const SIZES: [&str; 5] = ["2k", "8m", "512m", "32g", "64g"];

/// The shape of a sector's Poseidon trees.
pub trait SectorTree: 'static + MerkleTreeTrait<Hasher = TreeRHasher> {}
impl<Tree: 'static + MerkleTreeTrait<Hasher = TreeRHasher>> SectorTree for Tree {}

/// Calls `function::<Tree>(arguments)` with the tree shape of a sector size. Upstream's
/// `with_shape!` would also compile every circuit for a shape that only its tests use.
macro_rules! with_tree {
    ($size:expr, $function:ident($($argument:expr),*)) => {{
        use filecoin_proofs::constants::*;
        match u64::from($size) {
            SECTOR_SIZE_64_GIB => $function::<SectorShape64GiB>($($argument),*),
            SECTOR_SIZE_32_GIB => $function::<SectorShape32GiB>($($argument),*),
            _ => $function::<SectorShapeBase>($($argument),*),
        }
    }};
}
pub(crate) use with_tree;

/// A circuit, as one of the proof types that use it.
#[derive(Clone, Copy)]
pub enum CircuitId {
    PoRep(RegisteredSealProof),
    Snap(RegisteredUpdateProof),
    Post(RegisteredPoStProof),
}

impl CircuitId {
    pub fn sector_size(self) -> SectorSize {
        match self {
            Self::PoRep(proof) => proof.sector_size(),
            Self::Snap(proof) => proof.sector_size(),
            Self::Post(proof) => proof.sector_size(),
        }
    }
}

impl FromStr for CircuitId {
    type Err = Error;

    fn from_str(id: &str) -> Result<Self> {
        let (kind, size) = id.split_once('-').context("expected KIND-SIZE")?;
        let index = SIZES.iter().position(|&name| name == size);
        let index = index.context("the size must be 2k, 8m, 512m, 32g or 64g")? as u64;
        Ok(match kind {
            "porep" => Self::PoRep(seal_proof(5 + index)?),
            "snap" => Self::Snap(update_proof(index)?),
            "wpost" => Self::Post(post_proof(10 + index, PoStType::Window)?),
            "winning" => Self::Post(post_proof(index, PoStType::Winning)?),
            _ => bail!("the kind must be porep, snap, wpost or winning"),
        })
    }
}

pub fn seal_proof(number: u64) -> Result<RegisteredSealProof> {
    variant(number).with_context(|| format!("{number} is not a registered seal proof"))
}

pub fn update_proof(number: u64) -> Result<RegisteredUpdateProof> {
    variant(number).with_context(|| format!("{number} is not a registered update proof"))
}

pub fn post_proof(number: u64, kind: PoStType) -> Result<RegisteredPoStProof> {
    let proof: RegisteredPoStProof =
        variant(number).with_context(|| format!("{number} is not a registered PoSt proof"))?;
    ensure!(
        proof.typ() == kind,
        "{number} is {proof:?}, not a {kind:?} proof"
    );
    Ok(proof)
}

/// The interactive seal proof of the same sector size as a proof number of any kind.
pub fn seal_proof_sized_like(number: u64) -> Result<RegisteredSealProof> {
    seal_proof(5 + number % SIZES.len() as u64)
}

pub fn update_proof_sized_like(number: u64) -> Result<RegisteredUpdateProof> {
    update_proof(number % SIZES.len() as u64)
}

/// Upstream declares its variants in the chain's order, and bincode encodes one as its position.
fn variant<T: serde::de::DeserializeOwned>(number: u64) -> Option<T> {
    bincode::deserialize(&u32::try_from(number).ok()?.to_le_bytes()).ok()
}
