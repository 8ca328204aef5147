//! Upstream's blank circuits: the ones without values, from which parameters are made.

use anyhow::Result;
use bellperson::Circuit;
use blstrs::Scalar;
use filecoin_proofs::parameters::{
    public_params, window_post_public_params, winning_post_public_params,
};
use filecoin_proofs::{DefaultPieceHasher, PoStConfig, PoStType};
use storage_proofs_core::compound_proof::CompoundProof;
use storage_proofs_core::parameter_cache::{CacheableParameters, ParameterSetMetadata};
use storage_proofs_porep::stacked::StackedCompound;
use storage_proofs_post::fallback::{self, FallbackPoStCompound};
use storage_proofs_update::EmptySectorUpdateCompound;

use crate::registry::{CircuitId, SectorTree, with_tree};

/// Work on a blank circuit. It is a trait because each circuit has a type of its own, and a
/// closure cannot be generic.
pub trait Visitor {
    fn visit<Cache, C, Shape>(&mut self, shape: &Shape, blank: fn(&Shape) -> C) -> Result<()>
    where
        Cache: CacheableParameters<C, Shape>,
        C: Circuit<Scalar>,
        Shape: ParameterSetMetadata;
}

pub fn visit(id: CircuitId, visitor: &mut impl Visitor) -> Result<()> {
    with_tree!(id.sector_size(), visit_with(id, visitor))
}

fn visit_with<Tree: SectorTree>(id: CircuitId, visitor: &mut impl Visitor) -> Result<()> {
    match id {
        CircuitId::PoRep(proof) => visitor
            .visit::<StackedCompound<Tree, DefaultPieceHasher>, _, _>(
                &public_params::<Tree>(&proof.as_v1_config())?,
                StackedCompound::<Tree, DefaultPieceHasher>::blank_circuit,
            ),
        CircuitId::Snap(proof) => visitor.visit::<EmptySectorUpdateCompound<Tree>, _, _>(
            &storage_proofs_update::PublicParams::from_sector_size(proof.sector_size().into()),
            EmptySectorUpdateCompound::<Tree>::blank_circuit,
        ),
        CircuitId::Post(proof) => visitor.visit::<FallbackPoStCompound<Tree>, _, _>(
            &post_shape::<Tree>(&proof.as_v1_config())?,
            FallbackPoStCompound::<Tree>::blank_circuit,
        ),
    }
}

pub fn post_shape<Tree: SectorTree>(config: &PoStConfig) -> Result<fallback::PublicParams> {
    match config.typ {
        PoStType::Window => window_post_public_params::<Tree>(config),
        PoStType::Winning => winning_post_public_params::<Tree>(config),
    }
}
