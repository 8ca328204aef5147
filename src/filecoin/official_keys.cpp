#include "filecoin/official_keys.h"

#include "base/crypto.h"
#include "base/error.h"
#include "base/os/file.h"

namespace grotto {
namespace {

struct Published {
  struct File {
    const char* cid;
    const char* digest;
  };

  std::string_view name_hash;
  File params;
  File vk;
};

// From parameters.json of rust-fil-proofs 19, with the smallest size of each kind first.
constexpr auto kPublished = std::to_array<Published>({
    // porep
    {"032d3138d22506ec0082ed72b2dcba18df18477904e35bafee82b3793b06832f",
     {"QmWceMgnWYLopMuM4AoGMvGEau7tNe5UK83XFjH5V9B17h", "434fb1338ecfaf0f59256f30dde4968f"},
     {"QmamahpFCstMUqHi2qGtVoDnRrsXhid86qsfvoyCTKJqHr", "dc1ade9929ade1708238f155343044ac"}},
    {"ecd683648512ab1765faa2a5f14bab48f676e633467f0aa8aad4b55dcb0652bb",
     {"QmPXAPPuQtuQz7Zz3MHMAMEtsYwqM1o9H1csPLeiMUQwZH", "09e612e4eeb7a0eb95679a88404f960c"},
     {"QmYCuipFyvVW1GojdMrjK1JnMobXtT4zRCZs1CGxjizs99", "b687beb9adbd9dabe265a7e3620813e4"}},
    {"6babf46ce344ae495d558e7770a585b2382d54f225af8ed0397b8be7c3fcd472",
     {"QmYBpTt7LWNAWr1JXThV5VxX7wsQFLd1PHrGYVbrU1EZjC", "6c77597eb91ab936c1cef4cf19eba1b3"},
     {"QmWionkqH2B6TXivzBSQeSyBxojaiAFbzhjtwYRrfwd8nH", "065179da19fbe515507267677f02823e"}},
    {"82a357d2f2ca81dc61bb45f4a762807aedee1b0a53fd6c4e77b46a01bfef7820",
     {"QmengpM684XLQfG8754ToonszgEg2bQeAGUan5uXTHUQzJ", "6a388072a518cf46ebd661f5cc46900a"},
     {"Qmf93EMrADXAK6CyiSfE8xx45fkMfR3uzKEPCvZC1n2kzb", "0c7b4aac1c40fdb7eb82bc355b41addf"}},
    {"96f1b4a04c5c51e4759bbf224bbc2ef5a42c7100f16ec0637123f16a845ddfb2",
     {"QmS7ye6Ri2MfFzCkcUJ7FQ6zxDKuJ6J6B8k5PN7wzSR9sX", "1801f8a6e1b00bceb00cc27314bb5ce3"},
     {"QmehSmC6BhrgRZakPDta2ewoH9nosNzdjCqQRXsNFNUkLN", "a89884252c04c298d0b3c81bfd884164"}},
    // snap
    {"fb9e095bebdd77511c0269b967b4d87ba8b8a525edaa0e165de23ba454510194",
     {"QmYM6Hg7mjmvA3ZHTsqkss1fkdyDju5dDmLiBZGJ5pz9y9", "311f92a3e75036ced01b1c0025f1fa0c"},
     {"QmaQsTLL3nc5dw6wAvaioJSBfd1jhQrA2o6ucFf7XeV74P", "eadad9784969890d30f2749708c79771"}},
    {"92180959e1918d26350b8e6cfe217bbdd0a2d8de51ebec269078b364b715ad63",
     {"QmQiT4qBGodrVNEgVTDXxBNDdPbaD8Ag7Sx3ZTq1zHX79S", "5aedd2cf3e5c0a15623d56a1b43110ad"},
     {"QmdcpKUQvHM8RFRVKbk1yHfEqMcBzhtFWKRp9SNEmWq37i", "abd80269054d391a734febdac0d2e687"}},
    {"61fa69f38b9cc771ba27b670124714b4ea77fbeae05e377fb859c4a43b73a30c",
     {"Qma5WL6abSqYg9uUQAZ3EHS286bsNsha7oAGsJBD48Bq2q", "c3ad7bb549470b82ad52ed070aebb4f4"},
     {"QmUa7f9JtJMsqJJ3s3ZXk6WyF4xJLE8FiqYskZGgk8GCDv", "994c5b7d450ca9da348c910689f2dc7f"}},
    {"3b7f44a9362e3985369454947bc94022e118211e49fd672d52bec1cbfd599d18",
     {"QmNPc75iEfcahCwNKdqnWLtxnjspUGGR4iscjiz3wP3RtS", "1b3cfd761a961543f9eb273e435a06a2"},
     {"QmdFFUe1gcz9MMHc6YW8aoV48w4ckvcERjt7PkydQAMfCN", "3a6941983754737fde880d29c7094905"}},
    {"102e1444a7e9a97ebf1e3d6855dcc77e66c011ea66f936d9b2c508f87f2f83a7",
     {"QmUB6xTVjzBQGuDNeyJMrrJ1byk58vhPm8eY2Lv9pgwanp", "1a392e7b759fb18e036c7559b5ece816"},
     {"Qmd794Jty7k26XJ8Eg4NDEks65Qk8G4GVfGkwqvymv8HAg", "80e366df2f1011953c2d01c7b7c9ee8e"}},
    // wpost
    {"0170db1f394b35d995252228ee359194b13199d259380541dc529fb0099096b0",
     {"QmVxjFRyhmyQaZEtCh7nk2abc7LhFkzhnRX4rcHqCCpikR", "7610b9f82bfc88405b7a832b651ce2f6"},
     {"QmcS5JZs8X3TdtkEBpHAdUYjdNDqcL7fWQFtQz69mpnu2X", "0e0958009936b9d5e515ec97b8cb792d"}},
    {"5294475db5237a2e83c3e52fd6c2b03859a1831d45ed08c4f35dbf9a803165a9",
     {"QmdNEL2RtqL52GQNuj8uz6mVj5Z34NVnbaJ1yMyh1oXtBx", "c49499bb76a0762884896f9683403f55"},
     {"QmUiVYCQUgr6Y13pZFr8acWpSM4xvTXUdcvGmxyuHbKhsc", "34d4feeacd9abf788d69ef1bb4d8fd00"}},
    {"0cfb4f178bbb71cf2ecfcd42accce558b27199ab4fb59cb78f2483fe21ef36d9",
     {"QmUiRx71uxfmUE8V3H9sWAsAXoM88KR4eo1ByvvcFNeTLR", "1a7d4a9c8a502a497ed92a54366af33f"},
     {"QmfCeddjFpWtavzfEzZpJfzSajGNwfL4RjFXWAvA9TSnTV", "4dae975de4f011f101f5a2f86d1daaba"}},
    {"0377ded656c6f524f1618760bffe4e0a1c51d5a70c4509eedae8a27555733edc",
     {"QmaUmfcJt6pozn8ndq1JVBzLRjRJdHMTPd4foa8iw5sjBZ", "2cf49eb26f1fee94c85781a390ddb4c8"},
     {"QmR9i9KL3vhhAqTBGj1bPPC7LvkptxrH9RvxJxLN1vvsBE", "0f8ec542485568fa3468c066e9fed82b"}},
    {"2627e4006b67f99cef990c0a47d5426cb7ab0a0ad58fc1061547bf2d28b09def",
     {"QmeAN4vuANhXsF8xP2Lx5j2L6yMSdogLzpcvqCJThRGK1V", "3810b7780ac0e299b22ae70f1f94c9bc"},
     {"QmWV8rqZLxs1oQN9jxNWmnT1YdgLwCcscv94VARrhHf1T7", "59d2bf1857adc59a4f08fcf2afaa916b"}},
    // winning
    {"3ea05428c9d11689f23529cde32fd30aabd50f7d2c93657c1d3650bca3e8ea9e",
     {"QmcSTqDcFVLGGVYz1njhUZ7B6fkKtBumsLUwx4nkh22TzS", "82c88066be968bb550a05e30ff6c2413"},
     {"QmSTCXF2ipGA3f6muVo6kHc2URSx6PzZxGUqu7uykaH5KU", "ffd79788d614d27919ae5bd2d94eacb6"}},
    {"50c7368dea9593ed0989e70974d28024efa9d156d585b7eea1be22b2e753f331",
     {"QmU9SBzJNrcjRFDiFc4GcApqdApN6z9X7MpUr66mJ2kAJP", "700171ecf7334e3199437c930676af82"},
     {"QmbmUMa3TbbW3X5kFhExs6WgC4KeWT18YivaVmXDkB6ANG", "79ebb55f56fda427743e35053edad8fc"}},
    {"7d739b8cf60f1b0709eeebee7730e297683552e4b69cab6984ec0285663c5781",
     {"QmVgCsJFRXKLuuUhT3aMYwKVGNA9rDeR6DCrs7cAe8riBT", "827359440349fe8f5a016e7598993b79"},
     {"QmfA31fbCWojSmhSGvvfxmxaYCpMoXP95zEQ9sLvBGHNaN", "bd2cd62f65c1ab84f19ca27e97b7c731"}},
    {"559e581f022bb4e4ec6e719e563bf0e026ad6de42e56c18714a2c692b1b88d7e",
     {"Qmdtczp7p4wrbDofmHdGhiixn9irAcN77mV9AEHZBaTt1i", "d84f79a16fe40e9e25a36e2107bb1ba0"},
     {"QmZCvxKcKP97vDAk8Nxs9R1fWtqpjQrAhhfXPoCi1nkDoF", "fc02943678dd119e69e7fab8420e8819"}},
    {"b62098629d07946e9028127e70295ed996fe3ed25b0f9f88eb610a0ab4385a3c",
     {"QmVkrXc1SLcpgcudK5J25HH93QvR9tNsVhVTYHm5UymXAz", "2170a91ad5bae22ea61f2ea766630322"},
     {"QmbfQjPD7EpzjhWGmvWAsyN2mAZ4PcYhsf3ujuhU9CSuBm", "6d3789148fb6466d07ee1e24d6292fd6"}},
});
static_assert(kPublished.size() == kProofKinds.size() * SectorSize::kCount);

std::string name_prefix(const CircuitId& id) {
  const std::string tree =
      fmt::format("merkletree-poseidon_hasher-{}",
                  std::array{"8-0-0", "8-8-0", "8-8-2"}.at(id.size.tiers() - 1));
  const std::string post = "proof-of-spacetime-fallback-" + tree;
  return by_kind<std::string>(id.kind, {"stacked-proof-of-replication-" + tree + "-sha256_hasher",
                                        "empty-sector-update-" + tree, post, post});
}

std::string as_published(ByteView blake2b) { return to_hex(blake2b.first(16)); }

}  // namespace

OfficialKey OfficialKey::of(const CircuitId& id) {
  const Published& key =
      kPublished[static_cast<size_t>(id.kind) * SectorSize::kCount + id.size.index()];
  const std::string stem = fmt::format("v28-{}-{}", name_prefix(id), key.name_hash);
  return {stem,
          {stem + ".params", key.params.cid, key.params.digest},
          {stem + ".vk", key.vk.cid, key.vk.digest}};
}

bool OfficialKey::is_vk(ByteView encoding) const {
  return as_published(blake2b_512({encoding})) == vk.digest;
}

std::string digest_of_file(const std::filesystem::path& path, const Progress& progress) {
  const InputFile file(path);
  Hasher hasher = Hasher::blake2b_512();
  Bytes buffer(4 * kMiB);
  for (uint64_t offset = 0; offset < file.size();) {
    const auto piece = std::span(buffer).first(std::min(buffer.size(), file.size() - offset));
    file.read(offset, piece);
    hasher.update(piece);
    progress(offset += piece.size(), file.size());
  }
  return as_published(hasher.finish());
}

void PublishedFile::check(const std::filesystem::path& path, const Progress& progress) const {
  if (const std::string found = digest_of_file(path, progress); found != digest)
    throw bad_input("damaged: its digest is {}, not the official {}", found, digest);
}

}  // namespace grotto
