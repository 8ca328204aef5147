//! Groth16 parameter files in upstream's cache, under their official names.

use anyhow::{Result, ensure};
use bellperson::Circuit;
use blstrs::Scalar;
use rand::rngs::OsRng;
use storage_proofs_core::parameter_cache::{
    CacheableParameters, ParameterSetMetadata, parameter_cache_params_path,
    parameter_cache_verifying_key_path,
};

use crate::blank::{self, Visitor};
use crate::registry::CircuitId;

/// Runs a random setup. Files that exist are kept.
pub fn generate(id: CircuitId) -> Result<()> {
    blank::visit(id, &mut Generate)
}

/// Without this check upstream would cut a key out of the `.params`, or report that file missing.
pub fn require_verifying_key(id: CircuitId) -> Result<()> {
    // The API's own `cache_verifying_key_path` will not do: for an update it names PoRep's key.
    blank::visit(id, &mut RequireKey)
}

struct Generate;

impl Visitor for Generate {
    fn visit<Cache, C, Shape>(&mut self, shape: &Shape, blank: fn(&Shape) -> C) -> Result<()>
    where
        Cache: CacheableParameters<C, Shape>,
        C: Circuit<Scalar>,
        Shape: ParameterSetMetadata,
    {
        let name = Cache::cache_identifier(shape);
        let key = parameter_cache_verifying_key_path(&name);
        ensure!(
            parameter_cache_params_path(&name).exists() || !key.exists(),
            "{} exists, and new parameters would not match it",
            key.display()
        );
        Cache::get_groth_params(Some(&mut OsRng), blank(shape), shape)?;
        Cache::get_verifying_key(Some(&mut OsRng), blank(shape), shape)?;
        Ok(())
    }
}

struct RequireKey;

impl Visitor for RequireKey {
    fn visit<Cache, C, Shape>(&mut self, shape: &Shape, _blank: fn(&Shape) -> C) -> Result<()>
    where
        Cache: CacheableParameters<C, Shape>,
        C: Circuit<Scalar>,
        Shape: ParameterSetMetadata,
    {
        let key = parameter_cache_verifying_key_path(&Cache::cache_identifier(shape));
        ensure!(key.exists(), "missing verifying key {}", key.display());
        Ok(())
    }
}
