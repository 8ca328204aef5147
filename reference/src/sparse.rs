//! The files of a sector that is too large to seal. Its replica is a sparse file of zeros, but for
//! some random leaves, and its tree is the true one over that.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::os::unix::fs::FileExt;
use std::path::Path;

use anyhow::Result;
use blstrs::Scalar;
use filecoin_hashers::poseidon::{PoseidonDomain as Node, PoseidonFunction};
use filecoin_hashers::{Domain, HashFunction};
use filecoin_proofs::Commitment;
use merkletree::hash::Algorithm;
use rand::Rng;
use storage_proofs_core::util::default_rows_to_discard;

const ARITY: u64 = 8;
const NODE_SIZE: u64 = 32;
const LARGEST_BASE_TREE: u64 = ARITY.pow(9);

/// A level of the tree, most of whose nodes are one and the same.
struct Level {
    width: u64,
    blank: Node,
    others: BTreeMap<u64, Node>,
}

impl Level {
    fn node(&self, index: u64) -> Node {
        self.others.get(&index).copied().unwrap_or(self.blank)
    }

    fn parents(&self) -> Self {
        let arity = self.width.min(ARITY);
        let hash = |nodes: &[Node]| PoseidonFunction::default().multi_node(nodes, 0);
        let mut others = BTreeMap::new();
        for parent in self.others.keys().map(|index| index / arity) {
            let children = (parent * arity..).take(arity as usize);
            let children = children.map(|index| self.node(index));
            others
                .entry(parent)
                .or_insert_with(|| hash(&children.collect::<Vec<_>>()));
        }
        Self {
            width: self.width / arity,
            blank: hash(&vec![self.blank; arity as usize]),
            others,
        }
    }
}

fn bytes_of(node: Node) -> [u8; 32] {
    Scalar::from(node).to_bytes_le()
}

/// Returns comm_r. No two siblings on the path of a challenged leaf are equal.
pub fn write(
    replica: &Path,
    cache: &Path,
    sector_size: u64,
    challenges: &[u64],
    rng: &mut impl Rng,
) -> Result<Commitment> {
    let width = sector_size / NODE_SIZE;
    let mut others = BTreeMap::new();
    for leaf in challenges {
        for stride in (0..=10).map(|level| ARITY.pow(level)) {
            let cousins = (0..ARITY).map(|place| (leaf ^ (place * stride)) % width);
            others.extend(cousins.map(|cousin| (cousin, Node::random(rng))));
        }
    }
    let file = File::create(replica)?;
    file.set_len(sector_size)?;
    for (index, leaf) in &others {
        file.write_all_at(leaf.as_ref(), index * NODE_SIZE)?;
    }

    let blank = Node::default();
    let mut levels = vec![Level {
        width,
        blank,
        others,
    }];
    while let Some(top) = levels.last().filter(|level| level.width > 1) {
        levels.push(top.parents());
    }
    write_tree_files(cache, &levels)?;

    let (comm_c, comm_r_last) = (Node::random(rng), levels[levels.len() - 1].node(0));
    fs::write(
        cache.join("p_aux"),
        [comm_c, comm_r_last].map(bytes_of).concat(),
    )?;
    Ok(bytes_of(PoseidonFunction::hash2(&comm_c, &comm_r_last)))
}

fn write_tree_files(cache: &Path, levels: &[Level]) -> Result<()> {
    let leaves = levels[0].width.min(LARGEST_BASE_TREE);
    let trees = levels[0].width / leaves;
    let discarded = default_rows_to_discard(leaves as usize, ARITY as usize);
    for tree in 0..trees {
        let stored = levels[discarded + 1..].iter().flat_map(|level| {
            let share = level.width / trees;
            (tree * share..(tree + 1) * share).map(|index| bytes_of(level.node(index)))
        });
        let name = match trees {
            1 => "sc-02-data-tree-r-last.dat".into(),
            _ => format!("sc-02-data-tree-r-last-{tree}.dat"),
        };
        fs::write(cache.join(name), stored.collect::<Vec<_>>().concat())?;
    }
    Ok(())
}
