//! A fingerprint of a circuit's matrices, hashed row by row so that none is kept.
//!
//! The digest is SHA-256 over, for each row in order and each of A, B and C: the LE32 number of
//! terms, then each term as an LE32 variable (input i is i, aux j is `0x80000000 | j`) and a
//! 32-byte little-endian canonical coefficient. Like terms are merged, zero coefficients dropped,
//! and terms ascend by variable. After the last row come the LE64 numbers of constraints, inputs
//! and aux. The rows that the prover appends for the inputs are left out; ONE is an input.

use anyhow::Result;
use bellperson::{Circuit, ConstraintSystem, Index, LinearCombination, SynthesisError, Variable};
use blstrs::Scalar;
use ff::Field;
use serde::Serialize;
use sha2::{Digest, Sha256};

use crate::blank::{self, Visitor};
use crate::registry::CircuitId;

/// SHA-256 is much faster on long runs than on single terms.
const BATCH_BYTES: usize = 16 << 10;

#[derive(Serialize)]
pub struct Summary {
    constraints: usize,
    inputs: usize,
    aux: usize,
    digest: String,
}

pub fn digest(id: CircuitId) -> Result<Summary> {
    let mut hasher = RowHasher {
        constraints: 0,
        inputs: 1,
        aux: 0,
        sha: Sha256::new(),
        batch: Vec::new(),
        common: [Scalar::ONE, -Scalar::ONE, Scalar::from(2)].map(|c| (c, c.to_bytes_le())),
    };
    blank::visit(id, &mut hasher)?;

    let RowHasher {
        constraints,
        inputs,
        aux,
        mut sha,
        batch,
        ..
    } = hasher;
    sha.update(batch);
    for count in [constraints, inputs, aux] {
        sha.update((count as u64).to_le_bytes());
    }
    let digest = format!("{:x}", sha.finalize());
    Ok(Summary {
        constraints,
        inputs,
        aux,
        digest,
    })
}

struct RowHasher {
    constraints: usize,
    inputs: usize,
    aux: usize,
    sha: Sha256,
    batch: Vec<u8>,
    /// Most coefficients are one of these, and leaving Montgomery form costs a multiplication.
    common: [(Scalar, [u8; 32]); 3],
}

impl RowHasher {
    fn absorb(&mut self, combination: LinearCombination<Scalar>) {
        let terms = || combination.iter().filter(|(_, c)| **c != Scalar::ZERO);
        self.batch.extend((terms().count() as u32).to_le_bytes());

        let mut previous = None;
        for (variable, coefficient) in terms() {
            let number = match variable.get_unchecked() {
                Index::Input(i) => i as u32,
                Index::Aux(j) => 0x8000_0000 | j as u32,
            };
            // Upstream keeps terms merged and sorted, but does not promise to.
            assert!(previous < Some(number), "terms out of order");
            previous = Some(number);

            self.batch.extend(number.to_le_bytes());
            match self.common.iter().find(|(c, _)| c == coefficient) {
                Some((_, bytes)) => self.batch.extend_from_slice(bytes),
                None => self.batch.extend_from_slice(&coefficient.to_bytes_le()),
            }
        }

        if self.batch.len() >= BATCH_BYTES {
            self.sha.update(&self.batch);
            self.batch.clear();
        }
    }
}

impl Visitor for RowHasher {
    fn visit<Cache, C, Shape>(&mut self, shape: &Shape, blank: fn(&Shape) -> C) -> Result<()>
    where
        C: Circuit<Scalar>,
    {
        Ok(blank(shape).synthesize(self)?)
    }
}

impl ConstraintSystem<Scalar> for RowHasher {
    type Root = Self;

    fn alloc<F, A, AR>(&mut self, _name: A, _value: F) -> Result<Variable, SynthesisError> {
        self.aux += 1;
        Ok(Variable(Index::Aux(self.aux - 1)))
    }

    fn alloc_input<F, A, AR>(&mut self, _name: A, _value: F) -> Result<Variable, SynthesisError> {
        self.inputs += 1;
        Ok(Variable(Index::Input(self.inputs - 1)))
    }

    fn enforce<A, AR, LA, LB, LC>(&mut self, _name: A, a: LA, b: LB, c: LC)
    where
        LA: FnOnce(LinearCombination<Scalar>) -> LinearCombination<Scalar>,
        LB: FnOnce(LinearCombination<Scalar>) -> LinearCombination<Scalar>,
        LC: FnOnce(LinearCombination<Scalar>) -> LinearCombination<Scalar>,
    {
        self.constraints += 1;
        self.absorb(a(LinearCombination::zero()));
        self.absorb(b(LinearCombination::zero()));
        self.absorb(c(LinearCombination::zero()));
    }

    fn push_namespace<NR, N>(&mut self, _name: N) {}

    fn pop_namespace(&mut self) {}

    fn get_root(&mut self) -> &mut Self {
        self
    }
}
