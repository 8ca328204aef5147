//! The file formats that carry a request.

use anyhow::Result;
use base64::prelude::{BASE64_STANDARD, Engine};
use filecoin_proofs::ProverId;
use filecoin_proofs_api::seal::SealCommitPhase1Output;
use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// cuzk's `SubmitProofRequest` in protobuf's JSON form, which leaves default values out.
#[derive(Default, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Request {
    #[serde(skip_serializing_if = "is_default")]
    pub request_id: String,
    #[serde(skip_serializing_if = "is_default")]
    pub proof_kind: ProofKind,
    #[serde(skip_serializing_if = "is_default")]
    pub sector_size: Uint64,
    #[serde(skip_serializing_if = "is_default")]
    pub registered_proof: Uint64,
    #[serde(skip_serializing_if = "is_default")]
    pub vanilla_proof: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    pub vanilla_proofs: Vec<Bytes>,
    #[serde(skip_serializing_if = "is_default")]
    pub sector_number: Uint64,
    #[serde(skip_serializing_if = "is_default")]
    pub miner_id: Uint64,
    #[serde(skip_serializing_if = "is_default")]
    pub randomness: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    pub partition_index: u32,
    #[serde(skip_serializing_if = "is_default")]
    pub comm_r_old: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    pub comm_r_new: Bytes,
    #[serde(skip_serializing_if = "is_default")]
    pub comm_d_new: Bytes,
}

impl Request {
    pub fn to_json(&self) -> Result<String> {
        Ok(serde_json::to_string(self)? + "\n")
    }
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
pub enum ProofKind {
    #[default]
    #[serde(rename = "PROOF_KIND_UNSPECIFIED")]
    Unspecified,
    PorepSealCommit,
    SnapDealsUpdate,
    WindowPostPartition,
    WinningPost,
}

/// lotus-bench's input file, which is also what a PoRep request holds in `vanilla_proof`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "PascalCase")]
pub struct LotusBench {
    pub sector_num: u64,
    pub phase1_out: Bytes,
    pub sector_size: u64,
}

/// The input file of damocles' external provers.
#[derive(Deserialize)]
pub struct Damocles {
    pub c1out: SealCommitPhase1Output,
    pub prover_id: ProverId,
    pub sector_id: u64,
}

/// Written as a decimal string.
#[derive(Default, PartialEq)]
pub struct Uint64(pub u64);

impl Serialize for Uint64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(&self.0)
    }
}

impl<'de> Deserialize<'de> for Uint64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        text.parse().map(Self).map_err(D::Error::custom)
    }
}

/// Written as standard base64.
#[derive(Default, PartialEq)]
pub struct Bytes(pub Vec<u8>);

impl Serialize for Bytes {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Bytes {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        BASE64_STANDARD
            .decode(text)
            .map(Self)
            .map_err(D::Error::custom)
    }
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
